extends SceneTree
## A search compares types strictly, except for strings and names, and takes NaNs and freed objects as equal.

const T = preload("../support.gd")

var tag := T.Tag.new("kept")
var objects := []
var nodes := []


func searched(values: Array, value) -> Array:
	return [value in values, values.has(value), values.find(value)]


func among_objects(which: int) -> Array:
	return [objects.find(objects[which]), objects[which] in nodes]


func typed(value) -> Array:
	var halves: Array[float] = [0.5, 1.0]
	var names: Array[StringName] = [&"a", &"1"]
	return [halves.duplicate().find(value) if value is not String else -2, names.duplicate().has(str(value))]


func by_constant_name(target, found) -> Array:
	return [target.is_in_group("group"), target.has_node("."), target.has_method("free"), found.call("text")]


func _init() -> void:
	var mixed := [1.0, 1, "one", &"two", Vector2(1, 1), Vector2i(1, 1), NAN, null, [1], true]
	var values := [1.0, 2, &"one", "two", "", Vector2i(1, 1), Vector2(1, 1), NAN, null, [1], true, {}]
	T.probe(searched, [[3, 1], 1], [[[], 1]] + values.map(func(value): return [mixed, value]))

	nodes = [Node.new()]
	objects = [null, tag, Node.new(), nodes[0], Node.new(), T.Tag.new("other")]
	objects[2].free()
	objects[4].free()
	T.probe(among_objects, [1], [[0], [2], [3], [4], [5]])
	T.probe(typed, [0.5], [[1], ["a"]])

	nodes[0].add_to_group("group")
	for i in T.HOT:
		var seen := by_constant_name(nodes[0] if i & 1 else root, func(name: StringName): return typeof(name))
		if i >= T.HOT - 2:
			print(seen)
	nodes[0].free()
	objects.clear()
	quit()
