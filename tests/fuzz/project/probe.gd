## What programs report to, preloaded by each as `T`.

const MAX_EVENTS = 200
const PLUGIN = """const FACTOR = %d
const TITLE = "version %d"
var label = TITLE
func title():
	return TITLE
static func scaled(amount):
	return amount * FACTOR
"""

## False while a program is taken apart, when its destructors must not touch its state.
static var live := false
static var diving := false
static var bus := Bus.new()
static var trace := PackedStringArray()
## Calls go through this so that `show` is not compiled into every program.
static var shower: Callable = show
static var members := {}
## An object that has been freed.
static var freed
static var plugin := GDScript.new()
static var ids := PackedInt64Array()


class Bus:
	signal ticked(value)


## Returns a number for the object that does not depend on earlier programs.
static func born(object: Object) -> int:
	ids.append(object.get_instance_id())
	return ids.size()


static func note(value):
	if trace.size() < MAX_EVENTS:
		trace.append(shower.call(value))
	return value


## Runs a program, given its class of statics. Every fourth round shows all its state.
static func run(statics: GDScript, rounds: int) -> void:
	freed = Object.new()
	freed.free()
	rewrite(5, "daoler".reverse())
	statics.setup()
	live = true
	for tick in rounds:
		statics.tick = tick
		statics.call("step", tick)
		if tick % 4 == 3:
			for holder in [statics, statics.get("host"), statics.get("spare"), statics.get("node")]:
				note(_members(holder).map(holder.get) if holder else null)
		flush(tick)


## Reloads `plugin` with other constants, under its instances and callers.
## The JIT gives up an optimisation once it sees the method's name, so only programs that need it spell it out.
static func rewrite(version: int, method: String) -> void:
	plugin.source_code = PLUGIN % [version, version]
	plugin.call(method, true)


## Calls the method in one round only. The caller has no branch, so its code is running when a script changes.
static func when(due: bool, receiver, method: String, arguments: Array) -> void:
	if due:
		receiver.callv(method, arguments)


## Makes the call near the limit of the call depth, unless it is there already.
static func dive(levels: int, call: Callable) -> void:
	if not diving:
		diving = true
		_descend(levels, call)
		diving = false


static func _descend(levels: int, call: Callable) -> void:
	if levels > 0:
		_descend(levels - 1, call)
	else:
		call.call()


## Ends a round: wakes the coroutines and prints the events.
static func flush(tick: int) -> void:
	bus.ticked.emit(tick)
	print(tick, ": ", " ".join(trace))
	trace.clear()


## Text that tells types apart. All NaNs look alike.
static func show(value) -> String:
	var type := typeof(value)
	if type == TYPE_FLOAT and value == 0.0:
		return "0.0" if 1.0 / value > 0.0 else "-0.0"
	if type == TYPE_CALLABLE:
		return "callable"
	if type == TYPE_OBJECT:
		return str(value)
	if type == TYPE_DICTIONARY:
		return "{%s %s}" % [show(value.keys()), show(value.values())]
	if type != TYPE_ARRAY:
		return var_to_str(value)
	var text := "%d[" % value.get_typed_builtin() if value.is_typed() else "["
	for item in value:
		text += show(item) + ","
	return text + "]"


## Breaks the program's cycles and frees its uncounted objects, so that what is left has leaked.
static func finish(statics) -> void:
	for i in 2000:
		if bus.ticked.has_connections():
			flush(-1)
	live = false
	bus = Bus.new()
	_wipe(statics)
	for id in ids:
		var object := instance_from_id(id)
		if object is RefCounted:
			for connection in object.get_signal_connection_list("relayed"):
				object.disconnect("relayed", connection.callable)
			_wipe(object)
		elif object:
			object.free()
	ids.clear()
	members.clear()
	trace.clear()


static func _wipe(object: Object) -> void:
	for member in _members(object):
		var value = object.get(member)
		match typeof(value):
			TYPE_ARRAY, TYPE_DICTIONARY:
				object.set(member, value.slice(0, 0) if value is Array else _emptied(value))
			# The room that a long string has to spare depends on how it grew.
			TYPE_STRING:
				object.set(member, "")
			TYPE_OBJECT:
				object.set(member, null)
			TYPE_CALLABLE:
				object.set(member, Callable())


static func _emptied(dictionary: Dictionary) -> Dictionary:
	var copy := dictionary.duplicate()
	copy.clear()
	return copy


## The names of plain members or statics. Those with accessors start with "p", and would run the program.
static func _members(object: Object) -> Array:
	var key = object if object is Script else [object.get_script()]
	if key not in members:
		var is_plain := func(it): return it.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and not it.name.begins_with("p")
		members[key] = object.get_property_list().filter(is_plain).map(func(it): return it.name)
	return members[key]
