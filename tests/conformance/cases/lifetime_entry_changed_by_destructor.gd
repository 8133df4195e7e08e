## A look-up in a `Dictionary` variable frees what its output held before it reads the value: by an integer in any build,
## and by another key in a release build.
extends SceneTree

const T = preload("../support.gd")


class Spoiler:
	var target
	var one = 1

	func _init(p_target) -> void:
		target = p_target

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE:
			for key in target:
				target[key] = 99


func by_text(dictionary: Dictionary):
	return [Spoiler.new(dictionary).one, dictionary["a"]]


func by_number(dictionary: Dictionary):
	return [Spoiler.new(dictionary).one, dictionary[1]]


func by_name(dictionary: Dictionary):
	return [Spoiler.new(dictionary).one, dictionary.a]


func by_method(dictionary: Dictionary):
	return [Spoiler.new(dictionary).one, dictionary.get("a")]


func untyped(dictionary):
	return [Spoiler.new(dictionary).one, dictionary["a"]]


func _init() -> void:
	for look_up in [by_text, by_number, by_name, by_method, untyped]:
		T.probe(look_up, [{"a": 0, 1: 0}], [])
	quit()
