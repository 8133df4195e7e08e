extends SceneTree
## A temporary keeps its old object until `new` has returned, even if the constructor drops every other reference.

const T = preload("../support.gd")

var box


class Box:
	var size = 1
	var tag = T.Tag.new("box")


class Dropper:
	func _init(holder) -> void:
		holder.box = null
		T.note("init")


func after_property(holder) -> void:
	var _pair = [holder.box.size, Dropper.new(holder)]


func after_comparison(holder) -> void:
	var _pair = [holder.box != null, Dropper.new(holder)]


func after_condition(holder) -> void:
	var _made = Dropper.new(holder) if holder.box else null


func run(method: String) -> void:
	box = Box.new()
	call(method, self)


func _init() -> void:
	for method in ["after_property", "after_comparison", "after_condition"]:
		T.probe(run, [method], [])
	quit()
