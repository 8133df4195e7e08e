extends SceneTree
## A call that gives a stored function state fails without `await`, after it has had its effects.

const T = preload("../support.gd")

signal done


class Box:
	static func take():
		T.note("taken")
		return shelf_of().pop_back()

	static func shelf_of() -> Array:
		return T.trace[0]


func wait(_value):
	await done


func last(array):
	return array.back() != null


func first(array: Array):
	T.note("first")
	return array[0]


func through_script(array: Array) -> int:
	return int(first(array) != null) + 1


func through_class(array: Array):
	T.note(array)
	return [Box.take() != null, array.size()]


func _init() -> void:
	var states := [1].map(wait)
	for fn: Callable in [last, through_script, through_class]:
		T.once(fn, [[RefCounted.new()]], [[states], [states], [states], [states], [states], [states]])
	done.emit()
	quit()
