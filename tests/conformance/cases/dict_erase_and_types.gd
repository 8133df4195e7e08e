extends SceneTree
## `erase` frees the value at once, and a typed dictionary matches only its own types.

const T = preload("../support.gd")

var table := {}


func erased(key, holds_object: bool) -> Array:
	table = {1: 0, "a": 0, &"b": 0, Vector2i.ONE: 0, 1.5: 0}
	table[key] = T.Tag.new("value") if holds_object else str(key) + "!"
	var text = table[key] if not holds_object else null
	var outcome := [table.erase(key), table.erase(key)]
	T.note("erased")
	return [outcome, text, table.size()]


func erased_while_walking(size: int) -> Array:
	var words := {}
	for i in size:
		words["word" + str(i)] = i
	var gone := []
	for word in words.keys():
		words.erase(word)
		gone.append(word)
	return gone


func typed(scores: Dictionary[String, int]) -> Dictionary[String, int]:
	var same: Dictionary[String, int] = scores
	return same


func kinds(which: int) -> Array:
	var numbers: Dictionary[String, int] = {"a": 1}
	var nodes: Dictionary[int, Node] = {}
	var tags: Dictionary[int, T.Tag] = {}
	var loose: Dictionary[String, Variant] = {}
	var value = [numbers, nodes, tags, loose, {}, 3][which]
	return [
		value is Dictionary[String, int],
		value is Dictionary[int, Node],
		value is Dictionary[int, T.Tag],
		value is Dictionary[String, Variant],
		typed(numbers),
	]


func _init() -> void:
	var keys := [[7, false], ["b", false], [&"a", false], [Vector2i.ONE, false], [1.5, false], [1, true], ["a", true]]
	T.probe(erased, [1, false], keys)
	T.probe(erased_while_walking, [2], [[0], [5]])
	T.probe(kinds, [0], [[1], [2], [3], [4], [5]])
	quit()
