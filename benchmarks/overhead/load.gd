extends SceneTree
## Loads every script.

const Probe = preload("probe.gd")


func _initialize() -> void:
	var paths := Probe.actor_paths()
	var kib := Probe.resident_kib()
	var started := Time.get_ticks_usec()
	var scripts := paths.map(load)
	var usec := Time.get_ticks_usec() - started
	assert(not scripts.has(null))
	print(JSON.stringify({"usec": usec, "kib": Probe.resident_kib() - kib}))
	quit()
