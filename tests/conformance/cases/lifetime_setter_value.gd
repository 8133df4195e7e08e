extends SceneTree
## A value that is set from outside outlives the setter's frame, even if the setter drops every other reference.

const T = preload("../support.gd")

var source


class Target:
	var holder
	var with_local:
		set(_value):
			var _local = T.Tag.new("local")
			holder.source = null
	var overwriting:
		set(value):
			holder.source = null
			value = null
			T.note("set")


func set_with_local(target) -> void:
	target.with_local = source


func set_overwriting(target) -> void:
	target.overwriting = source


func run(method: String) -> void:
	var target = Target.new()
	target.holder = self
	source = T.Tag.new("value")
	call(method, target)


func _init() -> void:
	for method in ["set_with_local", "set_overwriting"]:
		T.probe(run, [method], [])
	quit()
