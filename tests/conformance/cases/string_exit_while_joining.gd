extends SceneTree
## An exit in the middle of a chain of `+` keeps the strings that were being joined.

const T = preload("../support.gd")

var text := ""


func clear(values: Array) -> String:
	text = ""
	return str(values[0])


func joined(start: String, values: Array) -> Array:
	text = start + "."
	var kept := text
	var all := kept + "-" + clear(values)
	return [kept, all, start + "!"]


func _init() -> void:
	T.probe(joined, ["abc", [1]], [["abc", [1.5]], ["abd", ["x"]]])
	quit()
