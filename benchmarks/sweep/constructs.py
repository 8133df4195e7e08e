"""A case for each construct of the language. `base.gd` has what they share."""

from case import Case

ITERATOR = """class Counter:
\tfunc _iter_init(state: Array) -> bool:
\t\tstate[0] = 0
\t\treturn true
\tfunc _iter_next(state: Array) -> bool:
\t\tstate[0] += 1
\t\treturn state[0] < 4
\tfunc _iter_get(state: Variant) -> Variant: return state
var counter := Counter.new()"""
DYNAMIC = """class Dynamic:
\tvar stored: Variant = 1
\tfunc _get(_name: StringName) -> Variant: return stored
\tfunc _set(_name: StringName, value: Variant) -> bool:
\t\tstored = value
\t\treturn true
var dynamic: Object = Dynamic.new()"""
TWICE = "func twice(x: int, by: int = 2) -> int: return x * by"
UNIT = "var unit := Unit.new(1)"
NODE = "var node: Node2D = shared_node"

# The name, the statement, and what it needs declared.
STATEMENTS = [
    ("if", "if a > 1: result = 1\nelif a < 0: result = 2", ""),
    ("and, or, not", "result = a > 1 and not a > 5 or a == 9", ""),
    ("ternary", "result = a if a > 1 else 0.5", ""),
    ("while", "while a < 6: a += 1\nresult = a", ""),
    ("for over a range", "for i in range(a, 9, 2): result = i", ""),
    ("for over a vector", "for i in Vector2i(0, a): result = i", ""),
    ("for over an iterator", "for i in counter: result = i", ITERATOR),
    ("match on a number", "match a:\n\t0, 1: result = 1\n\t2 when a > 1: result = 2", ""),
    ("match on a string", 'match label:\n\t"one": result = 1\n\t"two": result = a', 'var label := "two"'),
    ("match on an array", "match pair:\n\t[1, var x, ..]: result = x + a", "var pair := [1, 2]"),
    ("match on a dictionary", 'match entry:\n\t{"k": var x}: result = x + a', 'var entry := {"k": 1}'),
    ("assert", "assert(a > 0)", ""),
    ("enum", "result = Mode.SECOND if a > 1 else Mode.FIRST", "enum Mode { FIRST, SECOND }"),
    ("static variable", "total += a", "static var total := 0"),
    ("setter and getter", "health = health + a", "var health: int:\n\tget: return health\n\tset(x): health = x & 63"),
    ("call", "result = twice(a, a)", TWICE),
    ("call with a default", "result = twice(a)", TWICE),
    ("call with a conversion", "result = half(a)", "func half(x: float) -> float: return x / 2"),
    ("call with a rest parameter", "result = count(a, a)", "func count(...rest: Array) -> int: return rest.size()"),
    ("call of a static function", "result = Unit.doubled(a)", ""),
    ("call of super", "result = inherited(a)", "func inherited(x: int) -> int: return super(x) + 1"),
    ("call by name", 'result = call(&"twice", a)', TWICE),
    ("call of a bound Callable", "result = bound.call(a)", f"{TWICE}\nvar bound := twice.bind(3)"),
    ("call of a lambda", "result = kept.call(a)", "var kept := func(x: int) -> int: return x + 1"),
    ("lambda", "result = func() -> int: return a", ""),
    ("await without suspending", "result = await twice(a)", TWICE),
    ("await of a signal", "wait()\nchanged.emit()", "func wait() -> void: await changed"),
    ("emit", "ticked.emit(a)", f"signal ticked(x: int)\n{TWICE}\nfunc _init() -> void: ticked.connect(twice)"),
    ("new", "result = Unit.new(a)", ""),
    ("new of an engine class", "result = RefCounted.new()", ""),
    ("member of an object", "unit.level = unit.level & a", UNIT),
    ("member by index", 'unit["level"] = a\nresult = unit["level"]', UNIT),
    ("member by get and set", 'unit.set(&"level", a)\nresult = unit.get(&"level")', UNIT),
    ("_get and _set", "dynamic.anything = dynamic.other", DYNAMIC),
    ("in on an object", 'result = "level" in unit', UNIT),
    ("has_method", 'result = unit.has_method(&"doubled")', UNIT),
    ("is", "result = thing is Unit or thing is Node", "var thing: Variant = Unit.new(1)"),
    ("as", "result = thing as Unit", "var thing: Variant = Unit.new(1)"),
    ("as on a string", "result = thing as String", 'var thing: Variant = "text"'),
    ("engine method", "result = node.get_child_count()", NODE),
    ("engine property", "node.position.x = a", NODE),
    ("engine property with an index", "result = box.content_margin_left", "var box := StyleBoxEmpty.new()"),
    ("engine singleton", "result = Engine.get_process_frames()", ""),
    ("engine static method", "result = Thread.is_main_thread()", ""),
    ("get_node", 'result = node.get_node(^".")', NODE),
    ("array literal", "result = [a, a, 1]", ""),
    ("typed array literal", "var made: Array[Unit] = [unit]\nresult = made", UNIT),
    ("dictionary literal", 'result = {"x": a, a: 1}', ""),
    ("typed dictionary", 'var made: Dictionary[String, int] = {"x": a}\nresult = made["x"]', ""),
    (
        "typed dictionary argument",
        "result = look(scores, a)",
        "var scores: Dictionary[int, int] = {1: 1}\n"
        "func look(from: Dictionary[int, int], key: int) -> int: return from[key]",
    ),
    ("String to StringName", "var key: StringName = label\nresult = key", 'var label := "two"'),
    ("format", 'result = "%d of %s" % [a, "many"]', ""),
]
CONTAINERS = ["String", "Array", "Dictionary", "PackedInt32Array", "PackedStringArray"]


def cases() -> list[Case]:
    plain = [Case(name, statement, declarations=declarations) for name, statement, declarations in STATEMENTS]
    loops = [Case(f"for over {kind}", "for item in a: result = item", (kind,)) for kind in CONTAINERS]
    searches = [
        Case(f"in {kind}", "result = b in a", (kind, "String" if "String" in kind else "int")) for kind in CONTAINERS
    ]
    return plain + loops + searches
