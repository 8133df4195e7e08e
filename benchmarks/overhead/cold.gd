extends SceneTree
## Calls every function of every script, too seldom for any to get warm.

const Probe = preload("probe.gd")
const ROUNDS := 45


func _initialize() -> void:
	var actors := Node.new()
	for script: GDScript in Probe.actor_paths().map(load):
		actors.add_child(script.new())
	var started := Time.get_ticks_usec()
	for lap in ROUNDS:
		actors.propagate_call("_process", [0.1])
	actors.propagate_call("describe")
	print(JSON.stringify({"usec": Time.get_ticks_usec() - started}))
	actors.free()
	quit()
