extends SceneTree
## A script sees the VM's counts when the method's name is in a constant container.

const T = preload("../support.gd")

const METHODS = {"counts": [&"get_reference_count"]}

var kept := RefCounted.new()


func ask(object, what):
	return object.call(METHODS[what][0])


func count(what):
	var first = kept
	var second = first
	return ask(second, what)


func _init() -> void:
	T.probe(count, ["counts"], [])
	quit()
