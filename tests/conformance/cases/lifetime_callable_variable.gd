extends SceneTree
## A loop's variable keeps its Callable, and what that has bound, until the next element takes its place.

const T = preload("../support.gd")

var queue := []


func show(tag: T.Tag) -> String:
	return tag.name


func fill(names: Array) -> void:
	var made := {}
	queue = names.map(func(name): return made[name] if name in made else made.get_or_add(name, show.bind(T.Tag.new(name))))


func untyped(names: Array) -> void:
	fill(names)
	var index := 0
	for action in queue:
		queue[index] = null
		index += 1
		T.note(action.call())
	T.note("end")


func typed(names: Array) -> void:
	fill(names)
	var index := 0
	for action: Callable in queue:
		queue[index] = null
		index += 1
		T.note([action.get_bound_arguments_count(), action.unbind(1).bind(index).call()])
	T.note("end")


func _init() -> void:
	for fn: Callable in [untyped, typed]:
		T.probe(fn, [["a", "b", "c"]], [[["a", "a", "b", "a"]], [["a"]], [[]]])
	quit()
