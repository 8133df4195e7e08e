"""The kinds of value that programs use.

A kind is what the generator knows about a value, whether or not the script declares it. Each keeps an invariant
that lets any expression of the kind stand anywhere without a failing check:

- sequences other than `stack` have at least three elements, and strings at least one character;
- dictionaries have the keys "a" and "b";
- `any` holds no container that can hold `any`, so containers form no cycles.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Kind:
    # The type that a declaration may give.
    annotation: str | None
    # Templates that need no variable.
    literals: tuple[str, ...] = ()
    # The kinds whose values are of this kind too.
    includes: tuple[str, ...] = ()
    # Assignable parts: the suffix that selects each, and its kind.
    parts: dict[str, str] = field(default_factory=dict)
    # For a sequence, the kind of its elements.
    element: str | None = None


def choices(text: str) -> tuple[str, ...]:
    return tuple(text.split(" | "))


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def fields(kind: str, names: str) -> dict[str, str]:
    return {name if name.startswith("[") else f".{name}": kind for name in names.split()}


def sequence(annotation: str, element: str) -> Kind:
    items = ", ".join([f"{{{element}}}"] * 3)
    form = "{0}([{1}])" if annotation.startswith("Packed") else "[{1}]" if annotation == "Array" else "[{1}] as {0}"
    return Kind(annotation, (form.format(annotation, items),), parts={"[{index}]": element}, element=element)


INTS = "0 | 1 | 2 | 3 | 5 | 7 | -1 | -2 | 12 | 100 | 255 | -129 | 2147483647 | 4294967297 | 9223372036854775807"
FLOATS = "0.0 | 1.0 | 0.5 | -1.5 | 2.0 | 0.1 | 3.25 | -7.75 | 1000.3 | 16777217.0"
LEAVES = words("int float bool str name v2 v3 v2i v4 color rect t2 t3 basis aabb proj v3i plane path live")

KINDS = {
    "int": Kind("int", choices(INTS)),
    "float": Kind("float", choices(FLOATS)),
    "bool": Kind("bool", choices("true | false")),
    "str": Kind("String", choices('"a" | "b" | "xyz" | "12" | "é世"')),
    "name": Kind("StringName", choices('&"a" | &"b" | &"other"')),
    "v2": Kind("Vector2", ("Vector2({float}, {float})",), parts=fields("float", "x y [0] [1]")),
    "v3": Kind("Vector3", ("Vector3({float}, {float}, {float})",), parts=fields("float", "x y z [{lane}]")),
    "v2i": Kind("Vector2i", ("Vector2i({int}, {int})",), parts=fields("int", "x y")),
    "v4": Kind("Vector4", ("Vector4({float}, 1, {float}, 2)",), parts=fields("float", "x w [{lane}]")),
    "color": Kind("Color", ("Color({float}, {float}, 0.5)",), parts=fields("float", "r b a")),
    "rect": Kind("Rect2", ("Rect2({v2}, {v2})",), parts=fields("v2", "position size end")),
    "t2": Kind("Transform2D", ("Transform2D({v2}, {v2}, {v2})",), parts=fields("v2", "x origin [{lane}]")),
    "basis": Kind("Basis", ("Basis({v3}, Vector3.UP, {v3})", "Basis()"), parts=fields("v3", "x z [{lane}]")),
    "t3": Kind("Transform3D", ("Transform3D({basis}, {v3})",), parts={".origin": "v3", ".basis": "basis"}),
    "aabb": Kind("AABB", ("AABB({v3}, {v3})",), parts=fields("v3", "position size")),
    "proj": Kind("Projection", ("Projection({v4}, {v4}, Vector4.ONE, Vector4.ZERO)",), parts=fields("v4", "x w")),
    "v3i": Kind("Vector3i", ("Vector3i({int}, 2, {int})",), parts=fields("int", "x z [{lane}]")),
    "plane": Kind("Plane", ("Plane({v3}, {float})",), parts={".normal": "v3", ".d": "float", ".y": "float"}),
    "path": Kind("NodePath", choices('^"a" | ^"a/b:c"')),
    "chars": Kind("String", ('""',), includes=("str",)),
    "pcolor": sequence("PackedColorArray", "color"),
    "pv4": sequence("PackedVector4Array", "v4"),
    "anys": sequence("Array[Variant]", "any"),
    "opts": sequence("Array[A]", "opt"),
    "fns": sequence("Array[Callable]", "fn"),
    "bytes": sequence("PackedByteArray", "int"),
    "p32": sequence("PackedInt32Array", "int"),
    "p64": sequence("PackedInt64Array", "int"),
    "pf32": sequence("PackedFloat32Array", "float"),
    "pf64": sequence("PackedFloat64Array", "float"),
    "pstr": sequence("PackedStringArray", "str"),
    "pv2": sequence("PackedVector2Array", "v2"),
    "pv3": sequence("PackedVector3Array", "v3"),
    "ints": sequence("Array[int]", "int"),
    "floats": sequence("Array[float]", "float"),
    "strs": sequence("Array[String]", "str"),
    "t3s": sequence("Array[Transform3D]", "t3"),
    "tags": sequence("Array[Tag]", "tag"),
    "objs": sequence("Array[A]", "obj"),
    "nums": sequence("Array", "num"),
    "list": sequence("Array", "any"),
    "grid": sequence("Array[Array]", "list"),
    "rows": sequence("Array", "seq"),
    "stack": Kind("Array", choices("[] | [{any}]")),
    "dict": Kind(
        "Dictionary",
        choices('{"a": {any}, "b": {any}} | {a = {any}, b = {any}} | {"b": {any}, 1: {any}, "a": {any}}'),
        parts=fields("any", 'a b ["a"] [&"b"]'),
    ),
    # Any of its keys may come and go.
    "table": Kind("Dictionary", choices("{} | { {key}: {any} } | {1: {any}, 2: {any}, 3: {any}, 4: {any}}")),
    "counts": Kind(
        "Dictionary[String, int]",
        ('{"a": {int}, "b": {int}} as Dictionary[String, int]',),
        parts=fields("int", '["a"] ["b"] a'),
    ),
    "record": Kind(
        "Dictionary",
        ('{"a": {seq}, "b": {str}, "c": {t2}}',),
        parts={".a": "seq", '["b"]': "str", ".c": "t2"},
    ),
    "owners": Kind(
        "Dictionary[StringName, Tag]",
        ('{&"a": {tag}, &"b": {tag}} as Dictionary[StringName, Tag]',),
        parts=fields("tag", '["a"] [&"b"] a'),
    ),
    "tag": Kind("Tag", choices("Tag.new() | Tag.new({int}) | Mark.new()")),
    # An uncounted object that lasts to the end.
    "live": Kind("N", choices("N.new() | M.new()")),
    "obj": Kind("A", choices("A.new() | B.new() | C.new() | S.make({int})")),
    "opt": Kind("A", ("null",), includes=("obj",)),
    # An object whose script is swapped for one with another layout.
    "shifter": Kind(None, choices("X.new() | Y.new()"), parts={".label": "str", ".items": "ints", ".pose": "t2"}),
    # An instance of a script that is reloaded.
    "plugin": Kind(None, ("T.plugin.new()",), parts={".label": "str"}),
    # An uncounted object, which may have been freed.
    "node": Kind(None, ("N.new()",)),
    # Takes an int and returns `any`.
    "fn": Kind("Callable", ("func(x): return x",)),
    "num": Kind(None, includes=words("int float")),
    "text": Kind(None, includes=words("str name")),
    "scalable": Kind(None, includes=words("float v2 v3 v4 color t2 t3 basis")),
    "seq": Kind(None, includes=words("p32 ints p64 bytes"), parts={"[{index}]": "int"}, element="int"),
    "duck": Kind("Object", includes=words("tag obj live shifter")),
    "any": Kind(
        "Variant", ("null",), includes=LEAVES + words("num tag obj opt seq p32 pstr pv2 ints strs tags counts")
    ),
    "top": Kind("Variant", includes=words("any list dict grid stack record t3s objs")),
}

# What a declared type converts to each kind.
CONVERTED = {"float": "num", "int": "num", "str": "text", "name": "text", "v2": "v2i", "v3i": "v3", "p32": "ints"}
ALWAYS = frozenset(words("int bool"))
# Making one of these makes an object.
CREATING = frozenset(words("tag tags obj objs node duck live owners shifter plugin"))
HOLDING_OBJECTS = CREATING | frozenset(words("opt opts fn fns any anys top list grid stack dict table"))
# A program picks some of these, so that its few kinds meet often.
THEMES = [
    words(theme)
    for theme in (
        "float num nums",
        "float",
        "ints p32",
        "chars str strs",
        "str name text strs pstr",
        "str any list",
        "float v2 v2i rect pv2 scalable",
        "float v3 v4 color pv3 scalable any",
        "float v3 basis t3 t3s aabb any",
        "float v2 t2 scalable any list",
        "seq p32 p64 bytes ints rows",
        "float pf32 pf64 floats",
        "any list grid stack top",
        "any dict str counts top",
        "record seq p32 ints str t2 v2 float",
        "tag tags any list",
        "tag any",
        "tag obj opt duck",
        "obj objs opt any",
        "node tag",
        "table any str",
        "table any tag",
        "str chars",
        "fn any str obj tag",
        "fn any ints t2 v2 float",
        "shifter duck str ints t2 v2 float",
        "plugin str any",
        "live duck obj float v2 t2",
        "live node any",
        "float v4 proj pv4 color pcolor any",
        "float v3 v3i plane num",
        "chars str path name any",
        "owners tag dict any str",
        "obj opt opts anys any",
        "fn fns any obj",
        "fn any tag",
    )
]


def is_a(kind: str, wanted: str) -> bool:
    return kind == wanted or any(is_a(kind, included) for included in KINDS[wanted].includes)
