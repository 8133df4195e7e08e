extends SceneTree
## A function that calls itself from its loops, where every variable takes many types.

const T = preload("../support.gd")


func describe(value) -> String:
	if value is Dictionary:
		return "{%s %s}" % [describe(value.keys()), describe(value.values())]
	if value is not Array:
		return value.name if value is T.Tag else var_to_str(value)
	var text := "["
	for item in value:
		text += describe(item) + ","
	return text + "]"


func _init() -> void:
	var mixed := [1, "a", [2.5, [null, T.Tag.new("tag")], Basis()], {"key": [true]}, PackedByteArray([1])]
	T.probe(describe, [[1, [2, [3]]]], [[mixed], [[]], [{}]])
	quit()
