extends SceneTree
## `new` runs the initialisers from the base down, then `_init`, and only then replaces what the variable held.

const T = preload("../support.gd")

signal go

var argument := 1


class Base:
	var first = Base.noted("base initialiser")
	var items: Array[int] = [1]

	static func noted(event: String) -> bool:
		T.note(event)
		return true

	func _init(value: float, other: T.Tag = null) -> void:
		T.note([value, other.name if other else ""])


class Derived extends Base:
	var second = Base.noted("derived initialiser")


class Quiet extends Node:
	var label := "quiet"
	var tag: T.Tag

	func _init(value, p_tag) -> void:
		label += str(value + value)
		tag = p_tag


class Meddler:
	static var target
	var done = meddle()

	func meddle() -> bool:
		target.argument += 1
		return true

	func _init(value) -> void:
		T.note(value)


class Waiter:
	var stage := 0

	func _init(ready: Signal, waits: bool) -> void:
		if waits:
			await ready
		stage = 1


func in_order(value) -> void:
	var held = T.Tag.new("old")
	held = Derived.new(value, T.Tag.new("argument"))
	T.note(held.items)


func node_with_members(value) -> String:
	var node := Quiet.new(value, T.Tag.new("member"))
	var label := node.label + node.get_class()
	node.free()
	T.note("freed")
	return label


func changed_argument(start: int) -> void:
	argument = start
	var _meddler := Meddler.new(argument)


func suspended(waits: bool) -> Array:
	var script: GDScript = Waiter
	var waiter = script.new(go, waits)
	var before = waiter.stage
	go.emit()
	return [before, waiter.stage]


func by_variable(which: int):
	var script = [Base, Derived][which]
	return script.new(2).items


func _init() -> void:
	Meddler.target = self
	T.probe(in_order, [1], [[2.5], [true]])
	T.probe(node_with_members, [1], [["a"], [Vector2.ONE]])
	T.probe(changed_argument, [1], [[5]])
	T.probe(suspended, [false], [[true]])
	T.probe(by_variable, [0], [[1]])
	Meddler.target = null
	quit()
