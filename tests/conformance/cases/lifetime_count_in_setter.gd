extends SceneTree
## The engine holds a copy of the value while it runs another object's setter.

const T = preload("../support.gd")


class Holder:
	var counted := 0
	var value:
		set(new):
			counted = new.get_reference_count()


var holder := Holder.new()


func assigned() -> int:
	var object := RefCounted.new()
	holder.value = object
	return holder.counted


func _init() -> void:
	T.probe(assigned, [], [])
	quit()
