extends SceneTree
## A name that a constant string turns into has a lifetime of its own, whichever variables hold the string.

const T = preload("../support.gd")
const NAME = "some name"


func same(value):
	return value


func name_of(holder) -> StringName:
	same(NAME)
	var first = holder.NAME
	var second = first
	holder.get_class()
	same(first)
	return second


func as_name() -> Array:
	var result = name_of(self)
	return [result, typeof(result), NAME]


func _init() -> void:
	T.probe(as_name, [], [])
	quit()
