## Builtin methods that leave their receiver alone can still run script, whose effects show at once.
extends SceneTree

const T = preload("../support.gd")


class Counting extends Resource:
	static var calls := 0

	func _init() -> void:
		calls += 1

	func _to_string() -> String:
		calls += 1
		return "counting"


class HasRid:
	func get_rid() -> RID:
		Counting.calls += 1
		return RID()


class Units extends Translation:
	func _get_message(message: StringName, _context: StringName) -> StringName:
		Counting.calls += 1
		return message


func deep_slice(array: Array) -> int:
	var before := Counting.calls
	var _copy := array.slice(0, 1, 1, true)
	return Counting.calls - before


func count(array: Array, value) -> int:
	var before := Counting.calls
	var _found := array.count(value)
	return Counting.calls - before


func search(array: Array, value: Array) -> int:
	var before := Counting.calls
	var _found := value in array
	return Counting.calls - before


func humanize(size: int) -> int:
	var before := Counting.calls
	var _text := String.humanize_size(size)
	return Counting.calls - before


func _init() -> void:
	var rids: Array[RID] = [RID()]
	var lists: Array[PackedStringArray] = [PackedStringArray()]
	T.probe(deep_slice, [[Counting.new()]], [])
	T.probe(count, [rids, HasRid.new()], [[lists, [Counting.new()]]])
	T.probe(search, [lists, [Counting.new()]], [])
	var units := Units.new()
	units.locale = TranslationServer.get_locale()
	TranslationServer.add_translation(units)
	T.probe(humanize, [5], [])
	TranslationServer.remove_translation(units)
	quit()
