"""Builds a whole program: classes whose members and functions appear as the code asks for them."""

from collections.abc import Sequence
from dataclasses import replace

from kinds import CREATING, HOLDING_OBJECTS, is_a
from model import Class, Function, Scope, Variable
from skeleton import (
    DESTRUCTOR,
    DYNAMIC,
    FACTORY,
    IDENTITY,
    NATIVE_PROPERTIES,
    PROLOGUE,
    SETUP,
    SHIFTING_MEMBERS,
    STATICS,
    STEPS,
    SUBCLASSES,
    TAG_CONSTRUCTOR,
)
from statements import CHANGING
from style import Style
from writer import CALLABLES, MAX_NESTING, Writer, indent

TOP_RANK = 5
MAX_CALL_DEPTH = 2048
MAX_CALL_COST = 150


class Generator(Writer):
    def __init__(self, style: Style) -> None:
        super().__init__(style)
        kinds = style.kinds
        self.statics = Class(None, kinds, [[STATICS]])
        self.objects = Class("obj", kinds - {"obj", "objs", "duck"}, [["class A:"], ["class B extends A:"]])
        subclasses = SUBCLASSES[: self.rng.choice([1, 1, 1, len(SUBCLASSES)])]
        self.objects.sources += [[f"class {name} extends {base}:"] for name, base in subclasses]
        names = ", ".join(["A", "B", *(name for name, _ in subclasses)])
        self.add(self.statics, FACTORY.format(names=names, count=len(subclasses) + 2))
        # A destructor may drop a tag while one of its members is being assigned, so those release no objects.
        self.tags = Class(
            "tag", kinds - HOLDING_OBJECTS, [["class Tag extends Resource:"], ["class Mark extends Tag:"]]
        )
        self.nodes = Class("live", kinds - HOLDING_OBJECTS, [["class N extends Node2D:"], ["class M extends N:"]])
        self.nodes.members += NATIVE_PROPERTIES
        self.classes = [self.objects, self.tags] + [self.nodes] * ("live" in kinds)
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
        return {"obj": "S.host.", "tag": "S.spare.", "live": "S.node."}[owner.kind]

    def some_class(self, scope: Scope, classes: list[Class]) -> Class:
        weights = [(4 if c is scope.owner else 1) + (2 if c.kind in scope.kinds else 0) for c in classes]
        return self.rng.choices(classes, weights)[0]

    def member(self, scope: Scope, kind: str, depth: int, plain: bool) -> str:
        able = [self.statics, *(c for c in self.classes if kind in c.member_kinds)]
        # Few members, so that what one function reads is what another overwrites.
        having = [c for c in able if any(m.kind == kind for m in c.members)]
        owner = self.some_class(scope, having if having and self.chance(0.88) else able)
        plain = plain or scope.function.rank == 0
        members = [m for m in owner.members if m.kind == kind and not (plain and m.computed)]
        if not members or self.chance(0.1 / len(members) ** 2):
            members = [self.new_member(owner, kind)]
            if not plain and self.chance(self.style.accessors):
                members = [self.new_property(owner, members[0])]
        return self.receiver(scope, owner, depth, plain) + self.rng.choice(members).name

    def leaf_scope(self, owner: Class, result: str | None, kinds: frozenset[str]) -> Scope:
        return Scope(owner, Function("", 0, result, [], 0, False, False), kinds - CALLABLES, nesting=2)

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
        static, annotation = "" if owner.kind else "static ", self.annotation(member.kind)
        start, store = f"{static}var {member.name}{annotation}", backing.name

        def getter() -> str:
            return indent(self.block(getting, self.rng.randint(0, 1), lambda _: f"return {store}"))

        def setter() -> str:
            return indent(self.block(setting, self.rng.randint(0, 1), lambda _: f"{store} = value"))

        if owner.kind and member.kind not in HOLDING_OBJECTS and self.chance(0.35):
            store = member.name
            accessor = f"get:\n{getter()}" if self.chance(0.3) else f"set(value):\n{setter()}"
            value = self.expression(replace(getting, kinds=owner.member_kinds, literals_only=True), member.kind, 0)
            self.add(owner, f"{start} = {value}:\n{indent(accessor)}")
        elif self.chance(0.4):
            self.add(owner, f"{start}: get = get_{member.name}, set = set_{member.name}")
            # An untyped getter that fails gives null, which the VM would read as the property's type.
            returns = annotation.replace(": ", " -> ") if self.style.hazards else ""
            for level in range(min(len(owner.sources), self.rng.randint(1, 2))):
                self.add(owner, f"{static}func get_{member.name}(){returns}:\n{getter()}", level)
                self.add(owner, f"{static}func set_{member.name}(value{annotation}):\n{setter()}", level)
        else:
            self.add(owner, f"{start}:\n" + indent(f"get:\n{getter()}\nset(value):\n{setter()}"))
        owner.members.append(member)
        return member

    def call(self, scope: Scope, kind: str | None, depth: int, awaited: bool = False) -> str | None:
        caller = scope.function
        if scope.overrides and not caller.awaits and self.fits(caller, kind, awaited) and self.chance(0.5):
            return f"super({self.arguments(scope, caller, depth, '0')})" if scope.repeats == 1 else None
        owner = self.some_class(scope, [self.statics, self.objects, *self.classes])
        known = [f for f in owner.functions if f.rank < caller.rank and self.fits(f, kind, awaited)]
        if caller.rank > 0 and self.functions_left > 0 and (not known or self.chance(0.4)):
            known = [self.new_function(scope, owner, kind, awaited)]
        if not known:
            return None
        callee = self.rng.choice(known)
        if callee.cost * scope.repeats > MAX_CALL_COST and (scope.repeats > 1 or caller.rank < TOP_RANK):
            return None
        caller.cost += callee.cost * scope.repeats
        receiver = self.receiver(scope, owner, depth, plain=False)
        arguments = self.arguments(scope, callee, depth, self.fill(scope, "{trips}", 0))
        if callee.awaits and not awaited:
            waits = caller.awaits and scope.repeats == 1
            return f"{'await ' if waits else ''}{receiver}{callee.name}({arguments})"
        if owner.kind and callee.result and self.chance(0.08):
            return f'{receiver}call("{callee.name}", {arguments})'
        return f"{receiver}{callee.name}({arguments})"

    @staticmethod
    def fits(function: Function, kind: str | None, awaited: bool) -> bool:
        has_value = awaited or not function.awaits
        return kind is None or (function.result is not None and has_value and is_a(function.result, kind))

    def arguments(self, scope: Scope, callee: Function, depth: int, levels: str) -> str:
        count = self.rng.randint(callee.required, len(callee.parameters))
        values = [self.converted(scope, callee.parameters[n], n in callee.declared, depth) for n in range(count)]
        return ", ".join([levels] * callee.recursive + values)

    def new_function(self, caller: Scope, owner: Class, result: str | None, awaited: bool) -> Function:
        self.functions_left -= 1
        rng, style = self.rng, self.style
        awaits = awaited or (result is None and self.chance(style.awaits))
        if result is None and self.chance(0.5):
            result = self.some_kind(caller)
        kinds = [self.some_kind(caller) for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 3, 7]))]
        required = rng.randint(0, len(kinds)) if self.chance(0.25) else len(kinds)
        rank = max(0, caller.function.rank - rng.choice([1, 1, 2]))
        function = Function(self.fresh("f"), rank, result, kinds, required, not awaits and self.chance(0.12), awaits)

        scope = Scope(owner, function, style.kinds)
        parameters = [f"levels{self.annotation('int')}"] * function.recursive
        for position, kind in enumerate(kinds):
            name = self.fresh("a")
            default = ""
            if position >= required:
                default = " = " + self.expression(replace(scope, literals_only=kind in CALLABLES), kind, 0)
            if annotation := self.annotation(kind):
                function.declared.add(position)
            parameters.append(name + annotation + default)
            scope = replace(scope, variables=(*scope.variables, Variable(name, kind)))
        if self.chance(0.04):
            parameters.append("...rest")
        returns = self.annotation(result, " -> ") if result else " -> void" * self.chance(style.typed)
        function.declares_result = bool(returns)
        header = f"{'' if owner.kind else 'static '}func {function.name}({', '.join(parameters)}){returns}:"
        for level in range(len(owner.sources)):
            if level == 0 or self.chance(0.35 if level < 3 else 0.15):
                self.add(owner, f"{header}\n{indent(self.body(replace(scope, overrides=level > 0)))}", level)
        owner.functions.append(function)
        return function

    def body(self, scope: Scope) -> str:
        function = scope.function

        def closing(inner: Scope) -> str:
            lines = []
            if function.recursive:
                again = f"{function.name}({self.arguments(inner, function, 1, 'levels - 1')})"
                if function.result and function.result not in CALLABLES:
                    again = f"{self.place(inner, function.result, 0)} = {again}"
                lines.append(f"if levels > 0 and levels < 4:  # bound\n\t{again}  # bound")
                function.cost *= 3
            if inner.variables and self.chance(0.6):
                lines.append(self.note_of(inner.variables))
            return "\n".join([*lines, self.exit(inner)])

        text = self.block(scope, self.rng.randint(self.style.statements // 3, self.style.statements), closing)
        if not function.awaits:
            return text
        # A coroutine whose object goes away is cancelled, and leaks its locals.
        return ("var keep = self\n" if scope.owner.kind else "") + self.rng.choice(["await T.bus.ticked\n", ""]) + text

    def meddling(self, owner: Class) -> str:
        """Code for places where the engine runs script in the middle of an instruction."""
        lines = ["pass"]
        if self.chance(self.style.meddling):
            # A value that is being released is in no state to be read, so this keeps to kinds without objects.
            scope = replace(self.leaf_scope(owner, None, self.style.kinds - HOLDING_OBJECTS), has_self=False)
            lines = [self.block(replace(scope, nesting=MAX_NESTING), self.rng.randint(1, 3))]
            for holder, prefix in ((self.objects, "S.host."), (self.statics, "S.")):
                tags = [m for m in holder.members if m.kind == "tag" and not m.computed]
                lines += [f"{prefix}{m.name} = S.spare" for m in tags if self.chance(0.4)]
        return indent(indent("\n".join(lines)))

    def shifter(self, name: str, bonus: int) -> Class:
        identity = IDENTITY.format(name=name, bonus=bonus, annotation=self.annotation("int"))
        parts = self.rng.sample([*SHIFTING_MEMBERS, identity], len(SHIFTING_MEMBERS) + 1)
        return Class("shifter", frozenset(), [[f"class {name}:", *map(indent, parts)]])

    def program(self) -> str:
        step = Function("step", TOP_RANK, None, ["int"], 1, False, False)
        scope = Scope(self.statics, step, self.style.kinds, (Variable("now", "int", writable=False),))

        def calls(inner: Scope) -> str:
            lines = []
            for _ in range(3):
                kind = None if self.chance(0.4) else self.some_kind(inner)
                if call := self.call(inner, kind, 1):
                    lines.append(f"T.note({call})" if kind else call)
            return "\n".join(lines or ["pass"])

        # The calls come first, while there are functions left to make.
        body = f"{calls(scope)}\n{self.block(scope, 2)}"
        if change := self.pick(scope, CHANGING):
            body = f"{self.fill(scope, change, 0)}\n{body}"
        if self.chance(0.1):
            # Only here is no function of the object running, whose instance would go from under it.
            body = f"if {self.style.late_condition(once=True)}:\n\tS.spare.set_script(Mark)\n{body}"
        if self.chance(self.style.hazards * 4):
            levels = self.rng.randint(MAX_CALL_DEPTH - 24, MAX_CALL_DEPTH - 9)
            body = f"if {self.style.late_condition(once=True)}:\n\tT.dive({levels}, step.bind(now))\n{body}"
        self.add(self.statics, f"static func step(now: int):\n{indent(body)}")
        for bonus, (owner, name) in enumerate(((self.objects, "A"), (self.tags, "Tag"), (self.nodes, "N"))):
            self.add(owner, IDENTITY.format(name=name, bonus=bonus, annotation=self.annotation("int")))
            if self.style.kinds & CREATING:
                self.add(owner, f"{DESTRUCTOR}\n{self.meddling(owner)}")
        self.add(self.nodes, 'func die():\n\tcall("free")')
        self.add(
            self.tags, TAG_CONSTRUCTOR.format(annotation=self.annotation("int"), meddling=self.meddling(self.tags))
        )
        self.add(self.objects, DYNAMIC.format(meddling=self.meddling(self.objects)))
        steps = STEPS.format(meddling=self.meddling(Class(None, frozenset(), [])))

        self.add(self.statics, "static func setup():\n" + indent("\n".join(self.setup)))
        used = [self.statics, self.objects, self.tags, self.nodes]
        if "shifter" in self.style.kinds:
            used += [self.shifter(name, bonus) for bonus, name in enumerate("XY")]
        classes = ["\n".join(source if source[1:] else [*source, "\tpass"]) for c in used for source in c.sources]
        return "\n".join([PROLOGUE.format(rounds=self.style.rounds), *classes, steps]).rstrip() + "\n"


def generate(seed: int, errors: bool, long: bool, extras: Sequence[str]) -> str:
    """With `errors` the program may fail checks, a `long` one gets hot in `on`, and `extras` are further statements."""
    return Generator(Style(seed, errors, long, extras)).program()
