"""Compiles a function `f`, and checks properties of its optimised IR."""

import textwrap
from collections.abc import Callable

import ir
import support

Property = Callable[[ir.Procedure], None]

CALL = r"(?:tail_)?call"
MEMORY = r"load|store|atomic|fence|call"
COUNTING = r"atomic|call\S* @(?:retain|release)"

CLASSES = """
class Base:
    var health := 3
    var speed := 0.5
    var label := "base"
    var doubled: int:
        get: return health * 7919
    static var population := 5
    const LIMIT = 11
    func scaled(by: int = 7919) -> int: return health * by
    static func triple(x: int) -> int: return x * 7919

class Derived extends Base:
    func scaled(by: int = 7919) -> int: return super(by) + 1
"""


def compile_f(source: str, arguments: str, entry: str = "engine call") -> ir.Procedure:
    driver = f"func main():\n    var arguments = [{arguments}]\n    for i in 1000: f.callv(arguments)\n"
    run = support.run_source(textwrap.dedent(source) + CLASSES + driver, dump="f")
    run.assert_finished()
    assert not run.errors, run.errors
    run.assert_native("f")
    stepped = [entry for entry in run.report["functions"] if entry["stepped"] and entry["name"] != "main"]
    assert not stepped, f"the VM runs some instructions: {stepped}"
    assert not run.entry("f")["exits"], f"native code was left: {run.entry('f')}"
    return ir.versions(run.output, entry)[-1]


def check(source: str, arguments: str, *properties: Property, entry: str = "engine call"):
    """Makes the source's `f` hot. It must run natively with no step and no exit, and its IR have the properties."""
    procedure = compile_f(source, arguments, entry)
    for holds in properties:
        try:
            holds(procedure)
        except AssertionError as error:
            raise AssertionError(f"{error}\n\n{procedure.text}") from None


def counts(part: str, pattern: str, allowed: range) -> Property:
    def holds(procedure: ir.Procedure):
        found = getattr(procedure, part).matching(pattern)
        assert len(found) in allowed, f"the {part} code has {len(found)} of /{pattern}/: {found}"

    return holds


def has(pattern: str, part: str = "hot") -> Property:
    return counts(part, pattern, range(1, 1 << 30))


def at_most(count: int, pattern: str, part: str = "hot") -> Property:
    return counts(part, pattern, range(count + 1))


def lacks(pattern: str, part: str = "hot") -> Property:
    return at_most(0, pattern, part)


def all_alike(count: int, pattern: str) -> Property:
    def holds(procedure: ir.Procedure):
        found = procedure.hot.matching(pattern)
        assert len(found) == count and len(set(found)) == 1, f"expected {count} alike of /{pattern}/: {found}"

    return holds


def all_different(pattern: str) -> Property:
    def holds(procedure: ir.Procedure):
        found = procedure.hot.matching(pattern)
        assert found and len(set(found)) == len(found), f"expected no repeat of /{pattern}/: {found}"

    return holds


def like(source: str, arguments: str, measure: Callable[[ir.Procedure], object]) -> Property:
    def holds(procedure: ir.Procedure):
        found, expected = measure(procedure), measure(compile_f(source, arguments))
        assert found == expected, f"{found} is not {expected}"

    return holds


def summing(parameters: str, term: str, over: str = "8") -> str:
    return f"func f({parameters}):\n    var sum := 0\n    for i in {over}:\n        sum += {term}\n    return sum\n"
