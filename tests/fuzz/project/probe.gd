## What programs report to, preloaded by each as `T`.

const MAX_EVENTS = 200

## False while a program is taken apart, when its destructors must not touch its state.
static var live := false
static var bus := Bus.new()
static var trace := PackedStringArray()
static var ids := PackedInt64Array()


class Bus:
	signal ticked(value)


## Returns a number for the object that does not depend on earlier programs.
static func born(object: Object) -> int:
	ids.append(object.get_instance_id())
	return ids.size()


static func note(value):
	if trace.size() < MAX_EVENTS:
		trace.append(show(value))
	return value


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
	for i in 200:
		if bus.ticked.has_connections():
			flush(-1)
	live = false
	_wipe(statics)
	for id in ids:
		var object := instance_from_id(id)
		if object is RefCounted:
			_wipe(object)
		elif object:
			object.free()
	ids.clear()
	trace.clear()


static func _wipe(object: Object) -> void:
	if object == null:
		return
	for property in object.get_property_list():
		# Only plain members and statics: accessors would run the program again.
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and not property.name.begins_with("p"):
			var value = object.get(property.name)
			match typeof(value):
				TYPE_ARRAY, TYPE_DICTIONARY:
					if not value.is_read_only():
						value.clear()
				TYPE_OBJECT:
					object.set(property.name, null)
				TYPE_CALLABLE:
					object.set(property.name, Callable())
