extends SceneTree
## An assignment frees an old value of another type first, and reads its source afterwards.

const T = preload("../support.gd")

static var shared = 0
var member = 0
var other


class Meddler:
	var field = 1
	var action: Callable

	func _init(p_action: Callable) -> void:
		action = p_action

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE:
			action.call()


func second(_first, value):
	return value


func from_member(before, after):
	member = before
	var local = Meddler.new(func(): member = after)
	local = member
	return local


func between_members(before, after):
	member = before
	other = Meddler.new(func(): member = after)
	other = member
	return other


func from_static(before, after):
	shared = before
	var action := func(): shared = after
	return second(Meddler.new(action).field, shared)


func from_containers(before, after) -> Array:
	var list := [before]
	var table := {0: before}
	var change_list := func(): list[0] = after
	var change_table := func(): table[0] = after
	return [second(Meddler.new(change_list).field, list[0]), second(Meddler.new(change_table).field, table[0])]


func _init() -> void:
	for function: Callable in [from_member, between_members, from_static, from_containers]:
		T.probe(function, [1, 1], [[1, 2], [1, "text"], [Transform2D.IDENTITY, Transform2D.FLIP_X]])
	quit()
