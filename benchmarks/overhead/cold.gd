extends SceneTree
## Calls every function of every script, too seldom for any to get warm.

const Probe = preload("probe.gd")
const ROUNDS := 45


func _initialize() -> void:
	var actors := Probe.actor_paths().map(func(path): return load(path).new())
	var started := Time.get_ticks_usec()
	for lap in ROUNDS:
		propagate(actors, "_process", [0.1])
	propagate(actors, "describe", [])
	print(JSON.stringify({"usec": Time.get_ticks_usec() - started}))
	propagate(actors, "free", [])
	quit()


func propagate(actors: Array, method: StringName, arguments: Array) -> void:
	for actor: Object in actors:
		actor.callv(method, arguments)
