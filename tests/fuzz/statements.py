"""Templates of statements. `writer.py` explains the placeholders; `;` ends a line, and `>` indents one.

The shrinker does not delete a line that ends in `# bound`, since its loop would then never end.
"""

import re

from kinds import KINDS

_CONTROL = """
if {bool}:; >{block}
if {bool}:; >{block}; else:; >{block}
if {late}:; >{block}
if {late}:; >{block}; elif {bool}:; >{block}; else:; >{block}
if {any}:; >{block}; else:; >{block}
if {bool}:; >{leave}
if {bool}:; >{block}; >{leave}
for {+int}{:int} in {trips}:; >{loop}
for {+int} in range({trips}):; >{loop}
for {+int} in range({trips}, -1, -1):; >{loop}
for {+int} in range(1, 6, 2 + ({int} & 1)):; >{loop}
for {+int} in (450 if S.tick == 1 else 2):; >{loop}
for {+int} in Vector2i(1, 3):; >{loop}
for {+float} in 2.5:; >{loop}
for {+any} in [{any}, {any}]:; >{loop}
for {+str} in {str}.left(3):; >{loop}
for {+int} in Steps.new({trips}):; >{loop}
var {!int}{:int} = 0; while {!int} < 3 and {bool}:  # bound; >{!int} += 1  # bound; >{loop}
var {!int}{:int} = 0; while true:  # bound; >{!int} += 1  # bound; >if {!int} > 3: break  # bound; >{loop}
var {!int} = 0; for {+any} in {dict}:; >{!int} += 1  # bound; >if {!int} > 4: break  # bound; >{loop}
var {!int} = 0; for {!any} in {@table}:; >{!int} += 1  # bound; >if {!int} > 5: break  # bound; >T.note({!any}); >{loop}
for {!any} in {@table}:; >if S.tick % 3 == 0:; >>{@table}.erase({!any}); >T.note({@table}.get({!any}))
var {!table}{:table} = {table}; for {!any} in {!table}:; >{!table}[{!any}] = [{!table}[{!any}], {!any}][S.tick & 1]
var {!counts}{:counts} = {counts}; for {!str}{:str} in {!counts}:; >{!counts}[{!str}] += {!str}.length()
for {+any} in {stack}:; >{loop}
for {+str} in {counts}.keys():; >{loop}
match {int} & 3:; >0:; >>{block}; >1, 2:; >>{block}; >_:; >>{block}
match {~any}:; >1, "a", null:; >>{block}; >1.0, true:; >>{block}; >var {!any} when {bool}:; >>{block}
match {~top}:; >[var {!any}, _, ..]:; >>{block}; >{"a": var {!any}, ..}:; >>{block}
match {int} % 9:; >0:; >>{block}; >1:; >>{leave}; >2, -1:; >>{block}; >3, 4, 5:; >>pass; >S.Level.HIGH, 1:; >>{block}
match {~num}:; >0, 1, 2:; >>{block}; >3, 5, 7 when {bool}:; >>{block}; >2.0, 12:; >>{block}; >_:; >>{block}
match {text}:; >"a":; >>{block}; >&"b":; >>{block}
match typeof({any}):; >TYPE_INT, TYPE_OBJECT:; >>{block}; >_:; >>{block}
var {!obj}{:obj} = {opt}; if {!obj}:; >{block}
var {!obj} = {~any}; if {!obj} is A:; >{block}
var {!tag} = {~any}; if {!tag} is Tag:; >{block}
var {!num} = {~any}; if {!num} is int or {!num} is float:; >{block}
var {!t3} = {~any}; if typeof({!t3}) == TYPE_TRANSFORM3D:; >{block}
var {+float}: float = {num}; if {bool}:; >{block}
var {+int}: int = {~num}; if {bool}:; >{block}
var {+name}: StringName = {text}; if {bool}:; >{block}
var {+v2}: Vector2 = {~v2i}; if {bool}:; >{block}
var {+chars}{:chars} = ""; for {!int} in {trips}:; >{+chars} += {str}; >{loop}
var {+stack}{:stack} = []; for {!int} in {trips}:; >{+stack}.append({any}); >{loop}
var {+int} := int({int}); var {+bool} := bool({bool}); if {bool}:; >{block}
for {+float}: float in {nums}:; >{loop}
for {+str} in {chars}.left(2):; >{loop}
for {+int} in S.FROZEN:; >{loop}
for {+tag}{:tag} in {owners}.values():; >{loop}
for {+int} in range({int} & 3, {int} & 3, {divisor}):; >{loop}
for {+num} in ({trips} if {bool} else [1.5, 2]):; >{loop}
var {+p64}: PackedInt64Array = {~ints}; if {bool}:; >{block}
"""

_SIMPLE = """
{$int} += {int}
{$int} -= {int}
{$int} *= {int}
{$int} ^= {int}
{$int} %= {divisor}
{$float} += {num}
{$float} *= {float}
{$num} += {num}
{$scalable} *= {float}
{$str} += "z"
{$v2} += {v2}
{$v3} -= {v3}
{$t2} *= {t2}
{$t3} *= {t3}
{$basis} *= {basis}
{$opt} = null
{$any} = null
if {@chars}.length() < 9:; >{@chars} += {@chars}
if {@str}.length() < 20:; >{@str} = {@str} + {str}
{@str}[0] = "q"
var {!str} = {@str}; {@str}[-1] = {str}; T.note({!str})
if {@chars}.length() > 1:; >{@chars}[{int} & 1] = {chars}
{@str}[0] = {@str}
var {!strs} = [str({int})]; var {!chars} = {!strs}[0]; var {!str} = {!strs}.pop_back(); {!str}[0] = ""; T.note({!chars})
var {!chars} = {@chars}; T.note({!chars} + "-" + str({int})); T.note({!chars})
T.note([{$tag}.id, Tag.new({int})])
var {!fn} = {&fn}; if not T.bus.ticked.is_connected({!fn}):; >T.bus.ticked.connect({!fn}, CONNECT_ONE_SHOT)
if {late}:; >{@shifter}.set_script(X if {bool} else Y)
if {rare}:; >{shifter}.set_script(Y)
T.when({rare}, {@shifter}, "set_script", [Y]); T.note({@shifter}.poke(1))
if {rare}:; >T.rewrite({int} & 3, "reload"); >T.note({plugin}.title())
if {rare}:; >T.rewrite({int} & 3, "reload"); >T.note({plugin}.scaled(2))
{duck}.ratio = {num}
{~duck}.ratio += {int}
{duck}.total *= {float}
{duck}.total = {num}
B.total += {int}
{duck}.count({int})
{live}.rotate({num})
{live}.set_position({v2})
{live}.translate({v2i})
{live}.set_z_index({int} & 7)
{live}.transform.origin.x = {num}
{live}.set_visible({bool})
{live}.set_meta(&"k", {str})
{bytes}.encode_u8(1, {int})
{p32}.sort()
{pstr}.sort()
if {@p32}.size() < 6:; >{@p32}.append_array({p32})
if {@list}.size() < 6:; >{@list} += {list}
if {@ints}.size() < 6:; >{@ints}.push_front({int})
{stack}.erase({any})
{table}[{key}] = {any}
{table}[{int} & 15] = {any}
{table}.erase({key})
{table}.clear()
if {@chars}.length() < 20:; >{@chars} = {@chars} + {chars} + {@chars}
if {@chars}.length() < 20:; >{@chars} += {chars}
{$chars} = ""
S.host.carried.emit({any})
{obj}.carried.emit({any})
S.host.carried.emit({tag})
if not {@obj}.relayed.has_connections():; >{@obj}.relayed.connect({&fn}, CONNECT_ONE_SHOT * ({int} & 1))
if {&fn}.is_valid():; >{obj}.relayed.emit({int})
{obj}.emit_signal(&"changed", {int})
{obj}.set_block_signals({bool})
var {!obj} = {obj}; if not {!obj}.changed.is_connected(S.spare.poke):; >{!obj}.changed.connect(S.spare.poke)
var {!obj} = {obj}; if {!obj}.changed.is_connected({!obj}.poke):; >{!obj}.changed.disconnect({!obj}.poke)
var {!tag} = {tag}; S.host.changed.connect({!tag}.poke, CONNECT_REFERENCE_COUNTED)
{$chars} += {str}.left(1)
{tag}.resource_name = {chars}
{live}.editor_description = {chars}
{~floats}.set(0, {int})
{~floats}[{index}] = {num}
{~pf32}[{index}] = {num}
{~strs}[{index}] = {text}
{owners}[&"c"] = {tag}
{owners}.erase(&"c")
if {@dict}.size() < 5:; >{@dict}[{tag}] = {any}
{duck}.shared = {int}
{duck}.shared += {int}
{obj}.virtual = {int}
{obj}.set("shared", {int})
{obj}.changed.emit({int})
{tag}.set_meta(&"k", {int})
{dict}[{key}] = {any}
{dict}.erase({spare_key})
{dict}.merge({dict}, true)
{counts}[{str}.left(1)] = {int}
{stack}.clear()
{stack}.resize({int} & 3)
{stack}.assign({list})
{stack}.pop_back()
if {@stack}.size() < 6:; >{@stack}.push_back({any})
while {@stack}.size() > 1:  # bound; >T.note({@stack}.pop_back())  # bound
{list}.assign({list}.duplicate())
{ints}.sort()
{ints}.duplicate().sort_custom(func(a, b): return a < b)
var {!ints} = {ints}; var {!any} = func(x):; >{@ints} = {!ints}; >return x > 2; T.note({@ints}.find_custom({!any}))
{&fn}.call({int})
if is_instance_valid({@node}):; >{@node}.free()
if is_instance_valid({@node}):; >{@node}.shared += {@node}.poke(2)
if {@node}:; >{@node}.process_priority += 1; >T.note({@node}.get_process_priority())
if not is_instance_valid({@node}):; >{@node} = N.new()
"""

# Valid only in programs with errors. None calls a freed object, which the VM checks only under a debugger.
_FAILING = """
assert(not ({rare}))
if {rare}:; >push_error({int})
T.note((T.freed if {rare} else {duck}).shared)
(T.freed if {rare} else {duck}).shared = {int}
T.note((T.freed if {rare} else {~duck}) is Tag)
var {!tag}: Tag = (T.freed if {rare} else {tag})
{tags}.set(0, T.freed if {rare} else {tag})
if {rare}:; >{list}.make_read_only()
if {rare}:; >{dict}.make_read_only()
if {rare}:; >{ints}.clear()
if {rare}:; >{p32}.clear()
if {rare}:; >{dict}.erase("a")
if {rare}:; >{~tag}.free()
if {rare} and is_instance_valid({@node}):; >{@node}.die()
T.note({str}.unicode_at(40 if {rare} else 0))
T.note({int} << (-1 if {rare} else 2))
"""
# Every program with these kinds starts its rounds with one of these, so that a script does change under hot code.
_CHANGING = """
T.when({rare}, T, "rewrite", [{int} & 3, "reload"]); T.note([{plugin}.FACTOR, {plugin}.title()])
var {!plugin} = {plugin}; T.when({rare}, T, "rewrite", [S.tick & 3, "reload"]); T.note({!plugin}.TITLE)
for {!int} in 3:; >T.note({@plugin}.FACTOR); >T.when({rare} and {!int} == 1, T, "rewrite", [7, "reload"])
T.note({@shifter}.label); T.when({rare}, {@shifter}, "set_script", [X]); T.note({@shifter}.pose)
for {!int} in 3:; >T.note({@shifter}.poke(2)); >T.when({rare} and {!int} == 1, {@shifter}, "set_script", [Y])
"""
# Each of these changes how the whole process runs, so only some batches have them.
COUNTING = ["T.note({tag}.get_reference_count())", "T.note({obj}.get_reference_count())"]
TRACING = ["T.note(get_stack().map(func(frame): return frame.line))"]


def parse(text: str) -> list[str]:
    lines = text.strip().splitlines()
    return [re.sub(r"; (>*)", lambda found: "\n" + "\t" * len(found[1]), line) for line in lines]


CONTROL = parse(_CONTROL)
SIMPLE = parse(_SIMPLE)
FAILING = parse(_FAILING)
CHANGING = parse(_CHANGING)

for _name, _kind in KINDS.items():
    if _kind.element:
        _it, _same, _item = f"{{{_name}}}", f"{{@{_name}}}", f"{{{_kind.element}}}"
        CONTROL += parse(f"for {{+{_kind.element}}}{{:{_kind.element}}} in {_it}:; >{{loop}}") * 2
        # Loops whose index a compiler may prove to be in range. In the failing ones that proof would be wrong.
        _own, _each = f"{{!{_name}}}", f"{{+{_kind.element}}}"
        _start, _read = f"var {_own}{{:{_name}}} = {_it}; ", f">var {_each} = {_own}[{{!int2}}]; "
        _counted = f"{_start}for {{!int2}} in "
        _while = f"{_start}var {{!int2}}{{:int}} = 0; while {{!int2}} < {_own}.size():  # bound; "
        CONTROL += parse(f"""
{_counted}3:; {_read}>{{loop}}; >{_own}[{{!int2}}] = {_each}
{_counted}range(2, -1, -1):; >{_own}[{{!int2}}] = {_own}[{{!int2}} - 1]; >{{loop}}
{_counted}{_own}.size():; >{_own}[{{!int2}}] = {_own}[{{!int2}} - 1]
{_counted}range(1, {_own}.size()):; >{_own}[{{!int2}} - 1] = {_own}[{{!int2}}]
{_while}{_read}>{{!int2}} += 1  # bound; >{{loop}}
""")
        FAILING += parse(f"""
{_counted}{_own}.size():; {_read}>if {{rare}}:; >>{_own}.resize(1); >{{loop}}
{_counted}range(-9 if {{rare}} else 0, {_own}.size() + int({{rare}})):; {_read}>{{loop}}
""")
        SIMPLE += parse(f"""
{_it}[{{index}}] = {_item}
{_same}[{{index}}] = {_same}[{{index}}]
{_it}.set(1, {_item})
{_it}.reverse()
{_it}.fill({_item})
if {_same}.size() < 6:; >{_same}.append({_item})
if {_same}.size() < 6:; >{_same}.insert(1, {_item})
if {_same}.size() > 3:; >{_same}.remove_at(0)
{_it}.resize(3)
""")
