extends SceneTree
## A script whose path another has taken over lives until its running function returns.

const T = preload("../support.gd")

const SOURCE = """
static func drop(holder: Array, watch: WeakRef):
	holder.clear()
	return watch.get_ref() != null
"""


func cached(path: String) -> GDScript:
	var script := GDScript.new()
	script.source_code = SOURCE
	script.resource_path = path
	script.reload()
	return script


func _init() -> void:
	var holder := [cached("res://first.gd")]
	var watch: WeakRef = weakref(holder[0])
	var drop := Callable(holder[0], "drop")
	T.heat(drop, [[], watch])
	cached("res://second.gd").take_over_path("res://first.gd")
	print(drop.call(holder, watch))
	quit()
