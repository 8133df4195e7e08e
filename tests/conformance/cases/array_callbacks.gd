extends SceneTree
## `map` and its kin read the array afresh for each element, and report a failed call in the engine's words.

const T = preload("../support.gd")

var items := []
var victim: Node


class Helper extends Node:
	func halve(x: int) -> int:
		return x >> 1


func add(x, y = 100):
	return x + y


func each_kind(values: Array, by) -> Array:
	var sorted := values.duplicate()
	sorted.sort_custom(func(a: int, b: int): return a * by < b * by)
	return [
		values.map(func(x: int): return x * by),
		values.filter(func(x: int): return x & 1),
		values.reduce(func(sum: int, x: int): return sum + x),
		values.reduce(add, by),
		values.any(func(x: int): return x > 2),
		values.all(func(x: int): return x),
		sorted,
	]


func with_callable(kind: int) -> Array:
	var callable: Callable = [add, add.bind(5), add.bind(1, 2), add.unbind(2), str, Callable(), func(): pass][kind]
	return [1, 2].map(callable)


func keeps_type(limit: int) -> Array:
	var typed: Array[int] = [1, 5, limit]
	var small := typed.filter(func(x): return x < limit)
	return [small, small.get_typed_builtin(), typed.map(add).is_typed()]


func changing(at: int) -> Array:
	items = [1, 2, 3, 4]
	var shrink := func(x):
		if x == at:
			items.pop_back()
		return x
	var mapped := items.map(shrink)
	var replace := func(sum, x):
		if x == at:
			items = [10, 20, 30, 40, 50]
		return sum + x
	return [mapped, items.reduce(replace, 0)]


func freed_capture(at: int) -> Array:
	var node := Node.new()
	victim = node
	var probe := func(x):
		if x == at:
			victim.free()
		return node != null
	var seen := [1, 2, 3].map(probe)
	if is_instance_valid(node):
		node.free()
	return seen


func lost_method(last: int) -> Array:
	var helper := Helper.new()
	var halves := [2, 4].map(helper.halve)
	var halve := helper.halve
	helper.free()
	# A release build would crash.
	return [halves, [last].map(halve) if last == 0 and OS.is_debug_build() else []]


func sorting(kind: int) -> Array:
	var values := range(20)
	if kind == 1:
		values.make_read_only()
	values.sort_custom(func(a, b): return a > b or kind == 2)
	return values


func results_die(count: int) -> void:
	var verdicts := range(count).filter(func(x): return T.Tag.new(str(x)))
	T.note(verdicts.size())
	range(count).reduce(func(_old, x): return T.Tag.new("sum" + str(x)), 0)
	T.note("end")


func _init() -> void:
	T.once(each_kind, [[3, 1, 2], 2], [[[], 1], [[0], -1], [[1, "two"], 1], [[1.5, 2], 3]])
	T.once(with_callable, [0], [[1], [2], [3], [4], [5], [6]])
	T.probe(keeps_type, [3], [[0], [9]])
	T.probe(changing, [0], [[1], [3]])
	T.once(freed_capture, [0], [[1], [3]])
	T.once(lost_method, [1], [[0]])
	T.once(sorting, [0], [[1], [2]])
	T.probe(results_die, [2], [[0], [3]])
	quit()
