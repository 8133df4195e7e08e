## An untyped operator, a constructor and a loop over an array free what their output held before they read any element.
extends SceneTree

const T = preload("../support.gd")


class Spoiler:
	var target
	var one = 1

	func _init(p_target) -> void:
		target = p_target

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE:
			target[1] = 99


func search(array):
	return [Spoiler.new(array).one, 99 in array]


func join(array):
	return [Spoiler.new(array).one, array + array]


func copy(array: PackedInt32Array):
	return [Spoiler.new(array).one, PackedInt32Array(array)]


func walk(array: Array):
	array[0] = Spoiler.new(array)
	var seen := []
	for element in array:
		array[0] = 0
		seen.append(element if element is int else -1)
	return seen


func _init() -> void:
	T.probe(search, [[1, 2]], [])
	T.probe(join, [[1, 2]], [])
	T.probe(copy, [PackedInt32Array([1, 2])], [])
	T.probe(walk, [[1, 2, 3]], [])
	quit()
