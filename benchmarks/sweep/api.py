"""A case for each operator, constructor, member, builtin method and utility in the engine's class reference."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, parse

from case import VALUES, Case

# These write output, or pile up work for later.
SKIPPED = ("print", "push_", "call_deferred", "rpc", "assert", "preload", "load", "get_stack")


def parameters(entry: Element) -> tuple[str, ...]:
    """The types of those that have no default. A variable list gets two integers."""
    required = tuple(
        parameter.attrib["type"] for parameter in entry.findall("param") if "default" not in parameter.attrib
    )
    return required + ("int", "int") * ("vararg" in entry.get("qualifiers", ""))


def letters(first: int, count: int) -> str:
    return ", ".join(chr(ord("a") + first + index) for index in range(count))


def make(name: str, entry: Element, expression: str, operands: tuple[str, ...], changes_first: bool = False) -> Case:
    returned = entry.find("return")
    result = "void" if returned is None else returned.attrib["type"]
    statement = expression if result == "void" else f"result = {expression}"
    return Case(name, statement, operands or ("int",), result if result in VALUES else "Variant", "", changes_first)


def operator(owner: str, entry: Element) -> Iterator[Case]:
    symbol, right = entry.attrib["name"].removeprefix("operator "), parameters(entry)
    expression = {"[]": "a[b]", "unary-": "-a", "unary+": "+a", "~": "~a"}.get(symbol, f"a {symbol} b")
    name = " ".join([owner, symbol, *right])
    yield make(name, entry, expression, (owner, *right))
    if symbol == "[]":
        element = make(name, entry, "", ()).result
        changes = owner == "Dictionary" or owner.endswith("Array")
        yield Case(f"{name} =", "a[b] = c", (owner, *right, element), changes_first=changes)


def function(owner: str, entry: Element) -> Case:
    name, given, qualifiers = entry.attrib["name"], parameters(entry), entry.get("qualifiers", "")
    if entry.tag == "constructor" or owner.startswith("@"):
        return make(f"{name}({', '.join(given)})", entry, f"{name}({letters(0, len(given))})", given)
    if "static" in qualifiers:
        return make(f"{owner}.{name}", entry, f"{owner}.{name}({letters(0, len(given))})", given)
    changes = "const" not in qualifiers and (owner == "Dictionary" or owner.endswith("Array"))
    return make(f"{owner}.{name}", entry, f"a.{name}({letters(1, len(given))})", (owner, *given), changes)


def describe(path: Path) -> Iterator[Case]:
    root = parse(path).getroot()
    owner = root.attrib["name"]
    for entry in root.findall("operators/operator"):
        yield from operator(owner, entry)
    for entry in root.findall("constructors/constructor") + root.findall("methods/method"):
        if not (owner[0] == "@" or owner == "Callable") or not entry.attrib["name"].startswith(SKIPPED):
            yield function(owner, entry)
    for entry in root.findall("members/member") if owner in VALUES else []:
        name, kind = entry.attrib["name"], entry.attrib["type"]
        yield Case(f"{owner}.{name}", f"result = a.{name}", (owner,), kind)
        yield Case(f"{owner}.{name} =", f"a.{name} = b\nresult = a", (owner, kind), owner)


def cases(tree: Path) -> list[Case]:
    owners = [name for name in VALUES if name not in ("Variant", "Object")] + ["@GlobalScope"]
    paths = [tree / "doc/classes" / f"{owner}.xml" for owner in owners]
    paths.append(tree / "modules/gdscript/doc_classes/@GDScript.xml")
    return [case for path in paths for case in describe(path) if all(operand in VALUES for operand in case.operands)]
