"""Builds a whole program: classes whose members and functions appear as the code asks for them."""

from dataclasses import replace

from kinds import CREATING, HOLDING_OBJECTS, is_a
from model import Class, Function, Scope, Variable
from style import Style
from writer import Writer, indent

TOP_RANK = 5
MAX_CALL_COST = 150

PROLOGUE = """extends SceneTree
const T = preload("probe.gd")
func _init():
	main()
	quit()
static func main():
	S.setup()
	T.live = true
	for tick in {rounds}:
		S.tick = tick
		S.step(tick)
		S.observe()
		T.flush(tick)
	T.live = false"""
STATICS = """class S:
	const FROZEN = [1, 2, 3]
	static var tick: int
	static var host: A
	static var spare: Tag
	static var freed
	static func opaque(value):
		return value"""
SETUP = ["host = B.new()", "spare = Tag.new()", "freed = Object.new()", "freed.free()"]
IDENTITY = """var id: int = T.born(self)
var shared{annotation} = 0
func _to_string():
	return "{name}%d" % id
func poke(amount{annotation}):
	shared += amount
	return shared + {bonus}"""
DYNAMIC = """signal changed(value)
func _init():
	changed.connect(poke)
func _get(property):
	return shared + 1 if property == &"virtual" else null
func _set(property, value):
	if property == &"virtual":
		shared = value
	return property == &"virtual\""""
STEPS = """class Steps:
	var count
	func _init(limit):
		count = limit
	func _iter_init(state):
		state[0] = 0
		return count > 0
	func _iter_next(state):
		state[0] += 1  # bound
		return state[0] < count  # bound
	func _iter_get(state):
		return state"""


class Generator(Writer):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        kinds = style.kinds
        self.statics = Class(None, kinds, [[STATICS]])
        self.objects = Class("obj", kinds - {"obj", "objs", "duck"}, [["class A:"], ["class B extends A:"]])
        self.objects.sources.append(["class C extends B:"])
        # A destructor may drop a tag while one of its members is being assigned, so those release no objects.
        self.tags = Class("tag", kinds - HOLDING_OBJECTS, [["class Tag:"]])
        self.setup = list(SETUP)
        self.functions_left = style.functions

    def add(self, owner: Class, text: str, level: int = 0) -> None:
        owner.sources[level].append(indent(text))

    def receiver(self, scope: Scope, owner: Class, depth: int, plain: bool) -> str:
        """The text before the name of a member or function."""
        if owner is scope.owner and self.chance(0.75):
            return "self." if owner.kind and scope.has_self and self.chance(0.15) else ""
        if owner.kind is None:
            return "S."
        if not plain and owner.kind in scope.kinds and depth > -2 and self.chance(0.8):
            return self.expression(scope, owner.kind, depth - 1) + "."
        return "S.host." if owner is self.objects else "S.spare."

    def some_class(self, scope: Scope, classes: list[Class]) -> Class:
        weights = [(4 if c is scope.owner else 1) + (2 if c.kind in scope.kinds else 0) for c in classes]
        return self.rng.choices(classes, weights)[0]

    def member(self, scope: Scope, kind: str, depth: int, plain: bool) -> str:
        owner = self.some_class(
            scope, [self.statics, *(c for c in (self.objects, self.tags) if kind in c.member_kinds)]
        )
        plain = plain or scope.function.rank == 0
        members = [m for m in owner.members if m.kind == kind and not (plain and m.computed)]
        if not members or self.chance(0.15 / len(members)):
            members = [self.new_member(owner, kind)]
            if not plain and self.chance(self.style.accessors):
                members = [self.new_property(owner, members[0])]
        return self.receiver(scope, owner, depth, plain) + self.rng.choice(members).name

    def leaf_scope(self, owner: Class, result: str | None, kinds: frozenset[str]) -> Scope:
        return Scope(owner, Function("", 0, result, [], 0, False, False), kinds - {"fn"}, nesting=2)

    def new_member(self, owner: Class, kind: str) -> Variable:
        member = Variable(self.fresh("m"), kind)
        scope = replace(self.leaf_scope(owner, None, owner.member_kinds), literals_only=True)
        declaration, value = f"var {member.name}{self.annotation(kind)}", self.expression(scope, kind, 0)
        if owner.kind:
            self.add(owner, f"{declaration} = {value}")
        else:
            self.add(owner, f"static {declaration}")
            self.setup.append(f"{member.name} = {value}")
        owner.members.append(member)
        return member

    def new_property(self, owner: Class, backing: Variable) -> Variable:
        member = Variable(self.fresh("p"), backing.kind, computed=True)
        getting = self.leaf_scope(owner, member.kind, self.style.kinds)
        setting = replace(self.leaf_scope(owner, None, self.style.kinds), variables=(Variable("value", member.kind),))
        getter = self.block(getting, self.rng.randint(0, 1), lambda _: f"return {backing.name}")
        setter = self.block(setting, self.rng.randint(0, 1), lambda _: f"{backing.name} = value")
        accessors = f"get:\n{indent(getter)}\nset(value):\n{indent(setter)}"
        static = "" if owner.kind else "static "
        self.add(owner, f"{static}var {member.name}{self.annotation(member.kind)}:\n{indent(accessors)}")
        owner.members.append(member)
        return member

    def call(self, scope: Scope, kind: str | None, depth: int) -> str | None:
        caller = scope.function
        if scope.overrides and not caller.awaits and self.fits(caller, kind) and self.chance(0.5):
            return f"super({self.arguments(scope, caller, depth, '0')})" if scope.repeats == 1 else None
        owner = self.some_class(scope, [self.statics, self.objects, self.objects, self.tags])
        known = [f for f in owner.functions if f.rank < caller.rank and self.fits(f, kind)]
        if caller.rank > 0 and self.functions_left > 0 and (not known or self.chance(0.4)):
            known = [self.new_function(scope, owner, kind)]
        if not known:
            return None
        callee = self.rng.choice(known)
        if callee.cost * scope.repeats > MAX_CALL_COST and (scope.repeats > 1 or caller.rank < TOP_RANK):
            return None
        caller.cost += callee.cost * scope.repeats
        receiver = self.receiver(scope, owner, depth, plain=False)
        arguments = self.arguments(scope, callee, depth, self.fill(scope, "{trips}", 0))
        if callee.awaits:
            waits = caller.awaits and scope.repeats == 1
            return f"{'await ' if waits else ''}{receiver}{callee.name}({arguments})"
        if owner.kind and callee.result and self.chance(0.08):
            return f'{receiver}call("{callee.name}", {arguments})'
        return f"{receiver}{callee.name}({arguments})"

    @staticmethod
    def fits(function: Function, kind: str | None) -> bool:
        return kind is None or (function.result is not None and not function.awaits and is_a(function.result, kind))

    def arguments(self, scope: Scope, callee: Function, depth: int, levels: str) -> str:
        count = self.rng.randint(callee.required, len(callee.parameters))
        values = [self.expression(scope, kind, depth) for kind in callee.parameters[:count]]
        return ", ".join([levels] * callee.recursive + values)

    def new_function(self, caller: Scope, owner: Class, result: str | None) -> Function:
        self.functions_left -= 1
        rng, style = self.rng, self.style
        awaits = result is None and self.chance(style.awaits)
        if result is None and self.chance(0.5):
            result = self.some_kind(caller)
        kinds = [self.some_kind(caller) for _ in range(rng.randint(0, 3))]
        required = rng.randint(0, len(kinds)) if self.chance(0.25) else len(kinds)
        rank = max(0, caller.function.rank - rng.choice([1, 1, 2]))
        function = Function(self.fresh("f"), rank, result, kinds, required, not awaits and self.chance(0.12), awaits)

        scope = Scope(owner, function, style.kinds)
        parameters = [f"levels{self.annotation('int')}"] * function.recursive
        for position, kind in enumerate(kinds):
            name = self.fresh("a")
            default = ""
            if position >= required:
                default = " = " + self.expression(replace(scope, literals_only=kind == "fn"), kind, 0)
            parameters.append(name + self.annotation(kind) + default)
            scope = replace(scope, variables=(*scope.variables, Variable(name, kind)))
        if self.chance(0.04):
            parameters.append("...rest")
        returns = self.annotation(result, " -> ") if result else " -> void" * self.chance(style.typed)
        header = f"{'' if owner.kind else 'static '}func {function.name}({', '.join(parameters)}){returns}:"
        for level in range(len(owner.sources)):
            if level == 0 or self.chance(0.35):
                self.add(owner, f"{header}\n{indent(self.body(replace(scope, overrides=level > 0)))}", level)
        owner.functions.append(function)
        return function

    def body(self, scope: Scope) -> str:
        function = scope.function

        def closing(inner: Scope) -> str:
            lines = []
            if function.recursive:
                again = f"{function.name}({self.arguments(inner, function, 1, 'levels - 1')})"
                if function.result and function.result != "fn":
                    again = f"{self.place(inner, function.result, 0)} = {again}"
                lines.append(f"if levels > 0 and levels < 4:  # bound\n\t{again}  # bound")
                function.cost *= 3
            shown = [v.name for v in inner.variables if v.kind != "fn" and self.chance(0.5)]
            if shown and self.chance(0.5):
                lines.append(f"T.note([{', '.join(shown)}])")
            return "\n".join([*lines, self.exit(inner)])

        text = self.block(scope, self.rng.randint(0, self.style.statements), closing)
        if not function.awaits:
            return text
        # A coroutine whose object goes away is cancelled, and leaks its locals.
        return ("var keep = self\n" if scope.owner.kind else "") + self.rng.choice(["await T.bus.ticked\n", ""]) + text

    def destructor(self, owner: Class) -> str:
        lines = ["T.note(-id)"]
        if self.chance(self.style.meddling):
            # The value that is being released is in no state to be read, so this keeps to kinds without objects.
            scope = replace(self.leaf_scope(owner, None, self.style.kinds - HOLDING_OBJECTS), has_self=False)
            lines.append(self.block(scope, self.rng.randint(1, 3)))
            for holder, prefix in ((self.objects, "S.host."), (self.statics, "S.")):
                tags = [m for m in holder.members if m.kind == "tag" and not m.computed]
                lines += [f"{prefix}{m.name} = S.spare" for m in tags if self.chance(0.4)]
        body = indent(indent("\n".join(lines)))
        return f"func _notification(what):\n\tif what == NOTIFICATION_PREDELETE and T.live:\n{body}"

    def program(self) -> str:
        step = Function("step", TOP_RANK, None, ["int"], 1, False, False)
        scope = Scope(self.statics, step, self.style.kinds, (Variable("now", "int", writable=False),))

        def calls(inner: Scope) -> str:
            lines = []
            for _ in range(3):
                kind = None if self.chance(0.4) else self.observable(self.some_kind(inner))
                if call := self.call(inner, kind, 1):
                    lines.append(f"T.note({call})" if kind else call)
            return "\n".join(lines or ["pass"])

        self.add(self.statics, f"static func step(now: int):\n{indent(self.block(scope, 3, calls))}")
        nodes = Class("node", frozenset(), [["class N extends Node:"]])
        for bonus, (owner, name) in enumerate(((self.objects, "A"), (self.tags, "Tag"), (nodes, "N"))):
            self.add(owner, IDENTITY.format(name=name, bonus=bonus, annotation=self.annotation("int")))
            if owner is not nodes and self.style.kinds & CREATING:
                self.add(owner, self.destructor(owner))
        self.add(self.objects, DYNAMIC)

        holders = ((self.statics, ""), (self.objects, "host."), (self.tags, "spare."))
        state = [at + m.name for c, at in holders for m in c.members if m.kind != "fn" and not m.computed]
        self.add(self.statics, f"static func observe():\n\tif tick % 4 == 3:\n\t\tT.note([{', '.join(state)}])")
        self.add(self.statics, "static func setup():\n" + indent("\n".join(self.setup)))
        used = [self.statics, self.objects, self.tags] + [nodes] * ("node" in self.style.kinds)
        classes = ["\n".join(source if source[1:] else [*source, "\tpass"]) for c in used for source in c.sources]
        text = "\n".join([PROLOGUE.format(rounds=self.style.rounds), *classes])
        return f"{text}\n{STEPS}\n" if "Steps." in text else f"{text}\n"


def generate(seed: int, errors: bool, counts: bool) -> str:
    """With `errors` the program may fail checks, and with `counts` it may read reference counts."""
    return Generator(Style(seed, errors, counts)).program()
