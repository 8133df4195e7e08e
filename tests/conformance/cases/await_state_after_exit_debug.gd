extends SceneTree
## A call that gives a stored function state fails without `await`, also when the callee has just taken a new path.

const T = preload("../support.gd")

signal done


func wait(_value):
	await done


func pick(array: Array):
	if array.size() > 1:
		T.note("second")
		return array[1]
	return array[0]


func through_one(array: Array) -> int:
	return int(pick(array) != null) + 1


func pass_on(array: Array):
	var tag := T.Tag.new("passing")
	return [pick(array), tag.name]


func through_two(array: Array):
	return [pass_on(array), "went on"]


func ignored(array: Array):
	pick(array)
	T.note("unused")


func _init() -> void:
	var states := [0] + [1].map(wait)
	for fn: Callable in [through_one, through_two, ignored]:
		T.once(fn, [[1]], [[states], [states]])
	done.emit()
	quit()
