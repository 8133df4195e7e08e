## A loop frees what an earlier one left in its counter before it looks at its container. A typed one also frees what
## was left in its variable before it reads the first element.
extends SceneTree

const T = preload("../support.gd")


class Spoiler:
	var action: Callable

	func _init(p_action: Callable) -> void:
		action = p_action

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE:
			action.call()


func keyed(action: Callable) -> Dictionary:
	return {Spoiler.new(action): 0}


func listed(action: Callable) -> Array:
	return [Spoiler.new(action)]


func counter_fills(container):
	var seen := []
	for key in keyed(func(): container.append(7)):
		key = null
	for element in container:
		seen.append(element)
	return seen


func counter_empties(container):
	var seen := []
	for key in keyed(func(): container.clear()):
		key = null
	for element in container:
		seen.append(element)
	return seen


func counter_typed(array: Array):
	var seen := []
	for key in keyed(func(): array.push_front(7)):
		key = null
	for element in array:
		seen.append(element)
	return seen


func variable_array(array: Array):
	var seen := []
	for spoiler in listed(func(): array[0] = 99):
		pass
	for element in array:
		seen.append(element)
	return seen


func variable_packed(array: PackedInt32Array):
	var seen := []
	for spoiler in listed(func(): array[0] = 99):
		pass
	for element in array:
		seen.append(element)
	return seen


func variable_untyped(container):
	var seen := []
	for spoiler in listed(func(): container[0] = 99):
		pass
	for element in container:
		seen.append(element)
	return seen


func _init() -> void:
	T.probe(counter_fills, [[]], [[PackedInt32Array()]])
	T.probe(counter_empties, [{1: 2}], [[[1, 2]]])
	T.probe(counter_typed, [[1, 2]], [[[]]])
	T.probe(variable_array, [[1, 2]], [])
	T.probe(variable_packed, [PackedInt32Array([1, 2])], [])
	T.probe(variable_untyped, [[1, 2]], [[PackedInt32Array([1, 2])]])
	quit()
