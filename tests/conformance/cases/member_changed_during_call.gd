extends SceneTree
## The engine gets a member's own address from a validated call, and so sees what a script puts there meanwhile.
## A checked call copies its arguments.

const T = preload("../support.gd")

signal changed(value)

var rare := false
var label := "first"
var amount := 0
var items := []
var test: Callable
var method := &"visit"
var parent := Visitor.new()


class Visitor extends Node:
	var hook: Callable

	func visit(...values) -> void:
		T.note(["visit", values])
		hook.call()

	func leave(...values) -> void:
		T.note(["leave", values])


class Printed:
	var hook: Callable

	func _to_string() -> String:
		hook.call()
		return "printed"


func disturb() -> void:
	if rare:
		label = "second"
		amount += 1
		items = [7, 8, 9]
		test = func(_item): return true
		method = &"leave"
		T.note("disturbed")


func reset(is_rare: bool) -> void:
	rare = is_rare
	label = "first"
	amount = 0
	items = [1, 2, 3]
	test = refuse
	method = &"visit"


func refuse(item) -> bool:
	T.note(item)
	disturb()
	return false


func propagates(is_rare: bool):
	reset(is_rare)
	parent.propagate_call(method, items, true)


func propagates_checked(is_rare: bool):
	reset(is_rare)
	var untyped = parent
	untyped.propagate_call(method, items, true)


func searches(is_rare: bool):
	reset(is_rare)
	return [items.find_custom(refuse, 0), items]


func searches_checked(is_rare: bool):
	reset(is_rare)
	return [items.find_custom(refuse), items]


func filters(is_rare: bool):
	reset(is_rare)
	var local := [1, 2, 3]
	return local.filter(test)


func formats(is_rare: bool):
	reset(is_rare)
	var printed := Printed.new()
	printed.hook = disturb
	items = [printed, 2, 3]
	var kept := items
	return ["%s %s %s" % items, kept.size()]


func frees_the_old_value(is_rare: bool):
	reset(is_rare)
	items = [1, 2, T.Tag.new("old")]
	return items.find_custom(refuse, 0)


func emits(is_rare: bool):
	reset(is_rare)
	changed.emit(label)
	rare = false
	changed.emit(amount)
	rare = is_rare
	changed.emit(amount)


func _init() -> void:
	parent.add_child(Visitor.new())
	parent.hook = disturb
	parent.get_child(0).hook = disturb
	changed.connect(refuse)
	changed.connect(T.note)
	for function in [propagates, propagates_checked, searches, searches_checked, filters, formats, frees_the_old_value, emits]:
		T.once(function, [false], [[true]])
	parent.free()
	test = Callable()
	quit()
