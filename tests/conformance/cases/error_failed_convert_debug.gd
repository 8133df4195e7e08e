extends SceneTree
## A failed `convert` writes no result, so its message quotes the string left in its temporary.

const T = preload("../support.gd")


func change(words, values):
	return [words[0].length(), convert(values[0], TYPE_VECTOR2)]


func _init() -> void:
	T.once(change, [["old"], [Vector2i.ONE]], [[["old"], [1]]])
	quit()
