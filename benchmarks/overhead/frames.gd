extends SceneTree
## Three nodes of each script warm up side by side, and one heavy loop comes last. Times the scripts' part of each frame.

const Probe = preload("probe.gd")
const FRAMES := 1200

var started := 0
var usec: Array[int] = []


class Last extends Node:
	var noise := 1

	func _process(_delta: float) -> void:
		for i in 50_000:
			noise = noise * 48271 % 2147483647
		get_tree().end_frame()


func _initialize() -> void:
	Engine.max_fps = 60
	for path in Probe.actor_paths():
		for copy in 3:
			root.add_child(load(path).new())
	root.add_child(Last.new())
	process_frame.connect(func(): started = Time.get_ticks_usec())


func end_frame() -> void:
	usec.append(Time.get_ticks_usec() - started)
	if usec.size() == FRAMES:
		print(JSON.stringify({"usec": usec}))
		quit()
