"""Templates of expressions, by the kind of their result. `writer.py` explains the placeholders."""

from kinds import KINDS, choices

_TABLE = {
    "int": """{int} + {int} | {int} - {int} | {int} * {int} | {int} & {int} | {int} ^ {int} | -{int} | ~{int}
        {int} + 1 | {int} / {divisor} | {int} % {divisor} | {int} % 7 | {int} / -4 | ({int} & 255) << ({int} & 31)
        ({int} & 65535) >> ({int} & 7) | mini({int}, {int}) | max({int}, {int}) | clampi({int}, -9, 99) | absi({int})
        posmod({int}, 5) | int({bool}) | int(clampf({float}, -1e9, 1e9)) | {str}.length() | len({text})
        {str}.unicode_at(0) | {str}.find({str}) | {text}.hash() | typeof({top}) | typeof({any})
        {dict}.size() | {stack}.size() | {tag}.id | {obj}.id | {duck}.id | {duck}.poke({int}) | {duck}.shared
        {@opt}.id if {@opt} else -1 | {@node}.id if is_instance_valid({@node}) else -1 | {counts}.get({str}, 3)
        {list}.find({any}) | {ints}.max() | {v2i}.length_squared() | {~num} as int | S.tick | {obj}.get("id")
        {ints}.duplicate().reduce(func(a, b): return a + b * {@int}, 0) | {tag}.get_meta(&"k", 2) | {obj}.virtual
        {chars}.length() | {path}.get_name_count() | {owners}.size() | S.Level.HIGH | {obj}.LIMIT | S.FROZEN[{index}]
        S.TABLE[{bool}] | {int} ** 2 & 1023 | signi({int}) | wrapi({int}, -3, 9) | {live}.get_child_count()
        {live}.get_index() | {~seq}.size() | int(clamp({num}, -99, 99)) | S.PACKED[{index}] | {duck}.LIMIT
        {int} / {constant} | {int} % {constant} | {int} * {constant} | {int} + {constant} | {constant} - {int}
        {int} & {constant} | ({int} + {constant}) + ({int} + {constant}) | {int}|{int} | {int} * {int} + {int}
        ({int} & 9223372036854775807) >> {shift} | ({int} & 4294967295) << {shift} | floori(clampf({float}, -9, 9))
        maxi({int}, {constant}) | 1 if {bool} else 0 | randi_range(3, 3) | hash({int}) | {v2i}[{int} & 1]
        {plugin}.scaled({int}) | {plugin}.FACTOR | {shifter}.poke({int}) | {shifter}.shared
        {duck}.total | Mark.total | C.count({int}) | {duck}.count(1) | {color}.r8 | {v3}.max_axis_index()
        {bytes}.decode_u16(1) | {p32}.find({int}) | {ints}.count({int}) | {live}.z_index | absi({num})
        Engine.get_physics_ticks_per_second() | Engine.max_fps | nearest_po2({int} & 255) | {strs}.find({text})""",
    "float": """{float} + {float} | {float} - {num} | {num} * {float} | {float} / {float} | -{float} | float({int})
        sqrt(absf({float})) | minf({float}, {float}) | floorf({float}) | lerpf({float}, {float}, 0.25) | sin({float})
        fmod({float}, 8.0) | {v2}.length() | {v2}.dot({v2}) | {v3}.dot({v3}) | {v3}.distance_to({v3}) | {int} * 0.5
        {basis}.determinant() | {rect}.get_area() | {~num} as float | clampf({num}, -4.0, 4.0)
        {float} * {float} + {float} | {float} + 0.0 | {float} * 1.0 | {float} / 4.0 | 0.0 - {float} | {float} - {int}
        maxf({float}, {float}) | signf({float}) | snappedf({float}, 0.25) | move_toward({float}, {float}, 0.5)
        pow({float}, 2) | {v2}.cross({v2}) | {v2}.angle() | {color}.v | {live}.get_position().x | roundf({float})
        {duck}.ratio | {live}.get_rotation() | {color}.get_luminance() | {t2}.get_rotation() | atan2({num}, {num})
        {plane}.distance_to({v3}) | {aabb}.get_volume() | ease({num}, 2) | {v2}.distance_to({v2i}) | float({bool})""",
    "bool": """{chars} < {chars} | {chars} >= {chars} | {str} > {chars} | {table}.has({key}) | {table}.erase({key})
        {int} < {int} | {int} == {int} | {int} >= {int} | {int} & 1 == 0 | {num} <= {num} | {float} > {float}
        {float} != {float} | not {bool} | {bool} and {bool} | {bool} or {bool} | {late} | not {any} | {any} and {top}
        {str} == {text} | {str} < {str} | {str} in {str} | {name} != {name} | {v2} == {v2} | {t3} == {t3} | {v3} < {v3}
        {~any} == null | {~opt} != null | {opt} == {opt} | {tag} == {tag} | {~duck} != {duck} | is_same({any}, {any})
        {~any} is int | {~any} is String | {~any} is Tag | {~any} is B | {~top} is Array | {~top} is Array[int]
        {~any} is RefCounted | {~any} is Transform3D | {~top} is Dictionary[String, int] | {~num} is float
        {~opt} is C | {~duck} is A | {~any} is not Node | is_instance_valid({node}) | is_instance_valid({any})
        {node} == null | not {node} | {key} in {dict} | {dict}.has({key}) | {counts}.has({str}) | {any} in {list}
        {stack}.is_empty() | {list} == {list} | {dict} == {dict} | {dict}.erase({spare_key}) | {str}.is_empty()
        {duck}.has_method("poke") | is_instance_of({any}, A) | {fn}.is_valid()
        {chars} == {chars} | not {chars} | {chars}.is_empty() | {~any} is N | {~duck} is Node2D | {~duck} is Mark
        {live} == {live} | {live}.is_inside_tree() | {path} == {path} | {tag} in {dict} | {int} in [1, 2, 3]
        {int} in S.FROZEN | {node} == {node} | {~opt} == {~duck} | not {opt} | not {stack} | not {dict} | not {v2}
        {~seq} is PackedInt32Array | {p32} == {p32} | {str} not in {strs}
        {int} < {constant} | {int} + 1 > {int} | {int} != {constant} | {int} >= 0 and {int} < 3 | {int} <= {float}
        not ({float} < {float}) | {float} >= {float} | {float} == {float} | is_nan({float}) | {bool} == {bool}
        {int} % 2 == 0 | {str}[0] == "a" | {str}[-1] != {str}[0] | {chars} != "" | {str}.begins_with({chars})""",
    "str": """({str} + {str}).left(12) | {str} + "k" | str({int}) | str({any}).left(16) | {str}[0] | {str}[-1]
        "%d:%s" % [{int}, {bool}] | {str}.to_upper() | String({name}) | {str}.right(3) | "-".join({pstr}).left(9)
        str({tag}) | char(65 + ({int} & 15)) | {duck}.get_class() | str({bool}, {num})
        {plugin}.title() | {plugin}.TITLE | {plugin}.label | {shifter}.label
        String.num_int64({int}) | ("%s" % {duck}).left(9) | str([{duck}]).left(9) | {str}.replace("a", "bb").left(9)
        {str}.lpad(3) | type_string(typeof({any})) | "{0}".format([{duck}]) | {name} + {str}.left(2)""",
    "name": "StringName({str})",
    "chars": """({chars} + {chars} + {chars}).left(12) | ({@chars} + "-" + {@chars} + {str}).right(12)
        ("é" + str({int}) + {chars}).left(12) | "" + {chars} + "" | {chars} + "k" + "l"
        {str}.substr({int} & 3) | ({chars} + {chars}).left(9) | {chars}.strip_edges() | {tag}.resource_name
        {live}.editor_description | {~chars} as String | String({path})""",
    "path": "NodePath({str})",
    "proj": "{proj} * {proj} | Projection.IDENTITY",
    "v3i": "{v3i} + {v3i} | {v3i} % 5 | -{v3i}",
    "plane": "-{plane} | {plane}.normalized()",
    "fn": '{fn}.bind({int}).unbind(1) | S.opaque | S.host.poke | Callable(S.spare, "poke")',
    "num": "{num} + {num} | {num} * {num} | {num} - {num} | -{num} | abs({num}) | min({num}, {num}) | {num} / 2",
    "scalable": "{scalable} * {float} | {scalable} * 2",
    "v2": """{v2} + {v2} | {v2} * {num} | {v2} - {v2} | {t2} * {v2} | {v2}.normalized() | Vector2({v2i}) | -{v2}
        {v2}.lerp({v2}, {float}) | {v2}.rotated({float}) | {rect}.get_center()
        Vector2.from_angle({num}) | {live}.get_position() | {live}.to_global({v2}) | {v2}.limit_length()
        {t2}.get_scale() | Vector2({num}, {num}) | {v2}.snappedf({num}) | {v2} / {float} | {v2}.move_toward({v2}, 1)""",
    "v3": """{v3} + {v3} | {v3} * {num} | {v3}.cross({v3}) | {t3} * {v3} | {basis} * {v3} | {v3}.abs()
        {aabb}.get_center()""",
    "v2i": "{v2i} + {v2i} | {v2i} * 3 | {v2i} / 2 | {v2i}.abs()",
    "v4": "{v4} + {v4} | {v4} * {float} | {proj} * {v4}",
    "color": "{color} * {color} | {color}.lerp({color}, 0.5) | {color}.darkened({num}) | {live}.get_modulate()",
    "rect": "{rect}.grow({float}) | {rect}.abs()",
    "t2": """{t2} * {t2} | {t2}.translated({v2}) | {t2}.rotated({float}) | Transform2D.IDENTITY
        {live}.get_transform() | {live}.transform | Transform2D({float}, {v2}) | {t2}.orthonormalized()""",
    "basis": "{basis} * {basis} | {basis}.transposed() | {basis}.scaled({v3}) | Basis.from_euler({v3})",
    "t3": "{t3} * {t3} | {t3}.translated({v3}) | {t3}.scaled({v3}) | Transform3D.IDENTITY | S.POSE",
    "aabb": "{aabb}.grow({float}) | {aabb}.abs() | {t3} * {aabb}",
    "p32": """PackedInt32Array({ints}) | PackedInt32Array({p32}) | {~p32} as PackedInt32Array
        ({p32} + {p32}).slice(1, 5)""",
    "pstr": "PackedStringArray({strs}) | PackedStringArray({pstr})",
    "ints": '{~ints} as Array[int] | Array({ints}, TYPE_INT, &"", null)',
    "nums": "range(3 + ({int} & 3)) | Array({p32})",
    "list": "{nums}.duplicate() | {list}.duplicate(true) | range(3).map(S.opaque({&fn})) | [{any}, 1, {any}, {any}]",
    "stack": "{dict}.values() | {list}.slice({int} & 3) | {list}.duplicate().filter(func(x): return x)",
    "dict": "{dict}.duplicate() | {dict}.merged({dict})",
    "counts": "{counts}.duplicate()",
    "opt": "{~duck} as A | {~opt} as B | {~obj} as C | weakref({obj}).get_ref()",
    "table": "{table}.duplicate() | {dict}.duplicate()",
    "any": """{table}.get({key}) | {table}.get({key}, {any}) | {@table}[1] if 1 in {@table} else {any}
        (func(a, b = 2): return b if a else {@any}).call({bool}) | (func(): return {@any}).call()
        {dict}.get({key}) | {dict}.get({key}, {any}) | {&fn}.call({int}) | {&fn}.callv([{int}])
        {&fn}.bind({int}).call() | {stack}.pop_back() | {@stack}.back() if {@stack} else null | T.note({any})
        {dict}.get_or_add({key}, {any}) | {~duck} as Tag | [{any}, {any}][{int} & 1] | {stack}.pop_front()
        {~duck} as Node | {~duck} as RefCounted | {dict}.values().back() | S.opaque({any}) | {owners}.get(&"c")""",
}

# Operands with a narrower range than a kind.
_HELPERS = {
    "index": "0 | 1 | 2 | -1 | -3 | {int} & 1 | posmod({int}, 3) | {int} % 3",
    "lane": "0 | 1 | 2 | {int} & 1",
    "divisor": "({int} & 7) + 1 | 3 | -2 - ({int} & 3)",
    "key": '"a" | &"b" | {spare_key}',
    "spare_key": '"c" | &"c" | 1 | 1.0 | {int} & 3 | Vector2i({int} & 1, 0) | null | {bool} | S.spare | Basis()',
    "constant": "2 | 3 | 8 | 10 | -2 | -7 | 256 | 1000003 | 2147483648 | -2147483649 | 4611686018427387904",
    "shift": "0 | 1 | 3 | 31 | 32 | 63",
    "trips": "2 | 3 | {int} & 3",
}

# What programs with errors put in place of a helper or a value, in a few late rounds.
HAZARDS = {
    "index": choices("40 | -40"),
    "lane": choices("7 | -9"),
    "divisor": ("0",),
    "value": choices('null | 1.5 | 3 | "s" | Vector2.ONE | S.spare | S.FROZEN | [] | {} | Basis()'),
}


def parse(text: str) -> list[str]:
    return [template for line in text.splitlines() for template in choices(line.strip())]


EXPRESSIONS = {kind: parse(_TABLE.get(kind, "")) for kind in KINDS}
HELPERS = {name: parse(text) for name, text in _HELPERS.items()}

for _name, _kind in KINDS.items():
    if _kind.element:
        _it, _item = f"{{{_name}}}", f"{{{_kind.element}}}"
        EXPRESSIONS[_name] += [f"{_it}.duplicate()", f"{_it}.slice(0, 4)"]
        EXPRESSIONS["int"] += [f"{_it}.size()", f"len({_it})"]
        EXPRESSIONS["bool"] += [f"{_it}.has({_item})", f"{_it}.is_empty()"]
        EXPRESSIONS[_kind.element] += [f"{_it}[{{index}}]", f"{{@{_name}}}[{{@{_name}}}.size() - 1]", f"{_it}.get(1)"]
        if (_kind.annotation or "").startswith("Array"):
            EXPRESSIONS[_kind.element] += [f"{_it}.back()", f"{_it}.front()"]
            EXPRESSIONS[_kind.element].append(f"{{@{_name}}}.pop_back() if {{@{_name}}}.size() > 3 else {_item}")
