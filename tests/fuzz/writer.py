"""Writes random expressions and statements.

Placeholders in templates:

| `{int}`  | an expression of that kind, or a helper of `expressions.py` |
| `{~int}` | the same, with the static type Variant |
| `{&fn}`  | the same, to be called |
| `{$int}` | something to assign to |
| `{@int}` | a plain variable or member; the same one throughout the template |
| `{+int}` | a new local that the template's blocks see; `{!int}` and `{!int2}` if they must not assign to it |
| `{:int}` | a type annotation, or nothing |
| `{late}`, `{rare}` | conditions that first hold once the code is hot; the second in one round only |
| `{block}`, `{loop}`, `{leave}` | statements, the body of a loop, and `return`, `break` or `continue` |
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from expressions import EXPRESSIONS, HAZARDS, HELPERS
from kinds import CONVERTED, KINDS, is_a
from model import Function, Scope, Variable
from statements import CONTROL, FAILING, SIMPLE
from style import Style

PLACEHOLDER = re.compile(r"(\t*)\{([~&$@+!:]?)([a-z]\w*)\}")
ATOM = re.compile(r'[A-Za-z_][\w.]*|[\d.]+|&?"[^"]*"')
# Lambdas have rank 1, so only code above that may call a callable.
LAMBDA_RANK = 1
CALLABLES = frozenset({"fn", "fns"})
MAX_NESTING = 3


@cache
def kinds_in(template: str) -> frozenset[str]:
    return frozenset(name for _, _, name in PLACEHOLDER.findall(template) if name in KINDS)


def indent(text: str) -> str:
    return "\t" + text.replace("\n", "\n\t")


def wrap(text: str) -> str:
    """Every compound expression is in parentheses, which is also how the shrinker finds it."""
    return text if ATOM.fullmatch(text) else f"({text})"


class Writer(ABC):
    def __init__(self, style: Style) -> None:
        self.style = style
        self.rng = style.rng
        self.names = 0

    @abstractmethod
    def member(self, scope: Scope, kind: str, depth: int, plain: bool) -> str:
        """A member or static of exactly this kind. A plain one is reached without running any code."""

    @abstractmethod
    def call(self, scope: Scope, kind: str | None, depth: int, awaited: bool = False) -> str | None:
        """A call of a script function, if one fits here."""

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def some_kind(self, scope: Scope) -> str:
        if scope.variables and self.chance(0.4):
            return self.rng.choice(scope.variables).kind
        return self.rng.choice(sorted(scope.kinds))

    def annotation(self, kind: str, prefix: str = ": ") -> str:
        name = KINDS[kind].annotation
        return prefix + name if name and self.chance(self.style.typed) else ""

    def pick(self, scope: Scope, templates: Sequence[str]) -> str | None:
        fitting = [template for template in templates if template and kinds_in(template) <= scope.kinds]
        if scope.function.rank <= LAMBDA_RANK:
            fitting = [template for template in fitting if "{&" not in template]
        if not scope.has_self:
            fitting = [template for template in fitting if "func(" not in template]
        return self.rng.choice(fitting) if fitting else None

    def fill(self, scope: Scope, template: str, depth: int) -> str:
        bound: dict[str, str] = {}
        declared: list[Variable] = []

        def expand(found: re.Match[str]) -> str:
            tabs, sign, name = found.groups()
            if sign in ("@", "+", "!"):
                if sign + name not in bound:
                    bound[sign + name] = self.variable(scope, name) if sign == "@" else self.fresh("v")
                    if sign != "@":
                        declared.append(
                            Variable(bound[sign + name], "int" if name == "int2" else name, writable=sign == "+")
                        )
                text = bound[sign + name]
            elif name in ("block", "loop"):
                inner = replace(scope, variables=(*scope.variables, *declared), nesting=scope.nesting + 1)
                if name == "loop":
                    inner = replace(inner, repeats=scope.repeats * 4, in_loop=True)
                text = self.block(inner, self.rng.randint(1, 3))
            else:
                text = self.operand(scope, sign, name, depth)
            return tabs + text.replace("\n", "\n" + tabs)

        return PLACEHOLDER.sub(expand, template)

    def operand(self, scope: Scope, sign: str, name: str, depth: int) -> str:
        if sign == ":":
            return self.annotation(name)
        if sign == "$":
            return self.place(scope, name, depth)
        if name == "leave":
            return self.rng.choice(["break", "continue"]) if scope.in_loop and self.chance(0.7) else self.exit(scope)
        if name in ("late", "rare"):
            return self.style.late_condition(once=name == "rare")
        if name in HELPERS:
            text = wrap(self.fill(scope, self.rng.choice(HELPERS[name]), depth))
            return self.endanger(scope, text, name, 4) if name in HAZARDS else text
        text = self.expression(scope, name, depth)
        return f"({text} as Variant)" if sign == "~" else text

    def endanger(self, scope: Scope, text: str, hazard: str, weight: int) -> str:
        if scope.literals_only or not self.chance(self.style.hazards * weight):
            return text
        wrong = self.rng.choice(HAZARDS[hazard])
        wrong = f"S.opaque({wrong})" if hazard == "value" else wrong
        return f"({wrong} if {self.style.late_condition(once=True)} else {text})"

    def literal(self, scope: Scope, kind: str, depth: int) -> str:
        included = [other for other in KINDS[kind].includes if other in scope.kinds]
        if not KINDS[kind].literals or (included and self.chance(0.85)):
            return self.literal(scope, self.rng.choice(included or KINDS[kind].includes[:1]), depth)
        if kind == "fn" and not scope.literals_only:
            inner, parameter = self.lambda_scope(scope)
            return f"(func({parameter}): return {self.expression(inner, 'any', depth)})"
        return wrap(self.fill(scope, self.rng.choice(KINDS[kind].literals), depth - 1))

    def lambda_scope(self, scope: Scope) -> tuple[Scope, str]:
        name = self.fresh("x")
        function = Function("", min(scope.function.rank, LAMBDA_RANK), "any", ["int"], 1, False, False)
        # A freed object among the captures is an error.
        captures = tuple(replace(v, writable=False) for v in scope.variables if v.kind != "node")
        variables = (*captures, Variable(name, "int"))
        inner = replace(scope, function=function, variables=variables, kinds=scope.kinds - {"node"})
        return replace(inner, in_loop=False, overrides=False, nesting=MAX_NESTING - 1), name + self.annotation("int")

    def variable(self, scope: Scope, kind: str) -> str:
        names = [v.name for v in scope.variables if v.kind == kind and v.writable]
        return self.rng.choice(names) if names and self.chance(0.7) else self.member(scope, kind, 0, plain=True)

    def place(self, scope: Scope, kind: str, depth: int) -> str:
        if depth > -2 and self.chance(0.35):
            wholes = sorted(scope.kinds)
            parts = [(w, suffix) for w in wholes for suffix, part in KINDS[w].parts.items() if part == kind]
            if parts:
                whole, suffix = self.rng.choice(parts)
                return self.place(scope, whole, depth - 1) + self.fill(scope, suffix, 0)
        names = [v.name for v in scope.variables if v.kind == kind and v.writable]
        if names and self.chance(self.style.local):
            return self.rng.choice(names)
        return self.member(scope, kind, depth, plain=False)

    def expression(self, scope: Scope, kind: str, depth: int) -> str:
        if scope.literals_only:
            return self.literal(scope, kind, 0)
        return self.endanger(scope, self.sound_expression(scope, kind, depth), "value", 1)

    def sound_expression(self, scope: Scope, kind: str, depth: int) -> str:
        narrower = [other for other in KINDS[kind].includes if other in scope.kinds]
        if narrower and self.chance(0.35):
            return self.sound_expression(scope, self.rng.choice(narrower), depth)
        if depth > 0 and self.chance(0.75) and (text := self.compound(scope, kind, depth - 1)):
            return wrap(text)
        names = [v.name for v in scope.variables if is_a(v.kind, kind)]
        if scope.has_self and scope.owner.kind and is_a(scope.owner.kind, kind) and self.chance(0.3):
            return "self"
        if names and self.chance(self.style.local):
            return self.rng.choice(names)
        if kind in scope.kinds and depth > -2 and self.chance(0.6):
            return wrap(self.place(scope, kind, depth - 1))
        return self.literal(scope, kind, depth)

    def compound(self, scope: Scope, kind: str, depth: int) -> str | None:
        if self.chance(self.style.calls) and (call := self.call(scope, kind, depth)):
            return call
        if self.chance(0.2 if KINDS[kind].includes else 0.06):
            condition = self.rng.choice(["{late}", "{bool}"])
            return self.fill(scope, f"{{{kind}}} if {condition} else {{{kind}}}", depth)
        template = self.pick(scope, EXPRESSIONS[kind])
        return self.fill(scope, template, depth) if template and self.chance(0.85) else None

    def exit(self, scope: Scope) -> str:
        result, declared = scope.function.result, scope.function.declares_result
        return f"return {self.converted(scope, result, declared, self.style.depth)}" if result else "return"

    def block(self, scope: Scope, count: int, closing: Callable[[Scope], str] | None = None) -> str:
        lines, outer = [], len(scope.variables)
        for _ in range(count):
            scope.function.cost += scope.repeats
            if self.chance(0.28):
                variable = Variable(self.fresh("v"), self.some_kind(scope))
                lines.append(self.declaration(scope, variable))
                scope = replace(scope, variables=(*scope.variables, variable))
            else:
                lines.append(self.statement(scope))
        if closing:
            lines.append(closing(scope))
        elif scope.variables[outer:] and self.chance(0.4):
            lines.append(self.note_of(scope.variables[outer:]))
        return "\n".join(lines)

    def note_of(self, variables: Sequence[Variable]) -> str:
        """Shows most of the variables. The others are dead, which is a case of its own."""
        return f"T.note([{', '.join(v.name for v in variables if self.chance(0.7))}])"

    def declaration(self, scope: Scope, variable: Variable) -> str:
        start = f"var {variable.name}{self.annotation(variable.kind)}"
        if variable.kind == "fn" and self.chance(0.5):
            inner, parameter = self.lambda_scope(scope)
            return f"{start} = func({parameter}):\n{indent(self.block(inner, 2, self.exit))}"
        if variable.kind in ("any", "opt") and self.chance(0.1):
            return start
        if scope.function.awaits and scope.repeats == 1 and self.chance(0.3):
            call = self.call(scope, variable.kind, 1, awaited=True)
            return f"{start} = await {call or self.expression(scope, variable.kind, 1)}"
        if scope.function.awaits and scope.repeats <= 4 and variable.kind == "int" and self.chance(0.4):
            return f"{start} = {self.expression(scope, 'int', 1)} + (await T.bus.ticked)"
        return f"{start} = {self.expression(scope, variable.kind, self.style.depth)}"

    def statement(self, scope: Scope) -> str:
        style, template = self.style, None
        if scope.function.awaits and scope.repeats <= 4 and self.chance(0.25):
            return "await T.bus.ticked"
        if self.chance(style.calls / 2) and (call := self.call(scope, None, style.depth - 1)):
            return call
        if self.chance(style.notes):
            return f"T.note({self.expression(scope, self.some_kind(scope), 1)})"
        if scope.nesting < MAX_NESTING and self.chance(style.hazards * 4):
            template = self.pick(scope, FAILING)
        elif style.extras and self.chance(0.15):
            template = self.pick(scope, style.extras)
        elif scope.nesting < MAX_NESTING and self.chance(style.control / (1 + scope.nesting)):
            template = self.pick(scope, CONTROL)
        elif self.chance(0.45):
            template = self.pick(scope, SIMPLE)
        return self.fill(scope, template, style.depth - 1) if template else self.assignment(scope)

    def assignment(self, scope: Scope) -> str:
        kind = self.some_kind(scope)
        if self.chance(0.12) and scope.nesting < MAX_NESTING:
            # A copy must outlive what it was copied from.
            place, copy = self.place(scope, kind, 0), Variable(self.fresh("v"), kind)
            inner = replace(scope, variables=(*scope.variables, copy), nesting=scope.nesting + 1)
            overwrite = f"{place} = {self.expression(inner, kind, 1)}\n" * self.chance(0.6)
            start = f"var {copy.name}{self.annotation(kind)} = {place}"
            return f"{start}\n{overwrite}{self.block(inner, 1)}\nT.note({copy.name})"
        if self.chance(0.1):
            first, second = (self.place(scope, kind, 0) for _ in range(2))
            old = self.fresh("v")
            return f"var {old}{self.annotation(kind)} = {first}\n{first} = {second}\n{second} = {old}"
        return self.fill(scope, f"{{${kind}}} = {{{kind}}}", self.style.depth)

    def converted(self, scope: Scope, kind: str, declared: bool, depth: int) -> str:
        """A value for something that converts what it is given, if its type is declared."""
        if declared and CONVERTED.get(kind) in scope.kinds and self.chance(0.4):
            return self.operand(scope, self.rng.choice(["", "~"]), CONVERTED[kind], depth)
        return self.expression(scope, kind, depth)
