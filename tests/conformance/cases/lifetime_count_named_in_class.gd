extends SceneTree
## A script sees the VM's counts when the method's name is a constant that no function holds.

const T = preload("../support.gd")


class Names:
	const COUNT = "get_reference_count"


var names = Names.new()
var kept := RefCounted.new()


func count():
	var first = kept
	var second = first
	return ask(second)


func ask(object):
	return object.call(names.COUNT)


func _init() -> void:
	T.probe(count, [], [])
	quit()
