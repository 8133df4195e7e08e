extends SceneTree
## A method's Callable and a Signal name a short-lived object, but neither are that object nor keep it alive.

const T = preload("../support.gd")


class Point:
	signal moved
	var held

	func _init(p_held) -> void:
		held = p_held

	func length() -> int:
		return 1


func returned(_n: int):
	var point = Point.new(1)
	return point.length


func merged(n: int):
	var point = Point.new(n)
	var method = point.length if n > 0 else null
	return typeof(method)


func outlived(n: int):
	var point = Point.new(n)
	var moved = point.moved
	point = Point.new(n + 1)
	if n > 5:
		return [moved.get_object() == null, point.held]
	return point.held


func _init() -> void:
	T.probe(returned, [1], [])
	T.probe(merged, [1], [[0]])
	T.probe(outlived, [1], [[7]])
	quit()
