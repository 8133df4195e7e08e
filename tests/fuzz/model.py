"""What the generator knows about the program so far."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str
    writable: bool = True
    # It has accessors, which run script.
    computed: bool = False


@dataclass
class Function:
    name: str
    # A function calls only those of lower rank, so every program ends.
    rank: int
    result: str | None
    parameters: list[str]
    required: int
    recursive: bool
    awaits: bool
    # A guess at the statements that one call runs.
    cost: int = 0
    declares_result: bool = False
    # The positions of the parameters that have a declared type.
    declared: set[int] = field(default_factory=set)


@dataclass
class Class:
    """A class, together with those that extend it. Members and functions are added when code first wants them."""

    # The kind of its instances; None for the class of statics.
    kind: str | None
    # The kinds that its members may have.
    member_kinds: frozenset[str]
    # The source of the class itself, then of each subclass.
    sources: list[list[str]]
    members: list[Variable] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)


@dataclass(frozen=True)
class Scope:
    owner: Class
    function: Function
    kinds: frozenset[str]
    variables: tuple[Variable, ...] = ()
    # How often this code runs in one call.
    repeats: int = 1
    nesting: int = 0
    in_loop: bool = False
    # False in destructors, where `self` is a null object.
    has_self: bool = True
    # The code is an override, and may call `super`.
    overrides: bool = False
    # The code runs before the program's state exists.
    literals_only: bool = False
