extends SceneTree
## One function of the given number of lines warms up while the game runs.

const FRAMES := 600

var instance := preload("large.gd").make(OS.get_cmdline_user_args()[0].to_int())
var usec: Array[int] = []


func _initialize() -> void:
	Engine.max_fps = 60


func _process(_delta: float) -> bool:
	if Engine.get_process_frames() == 0:
		return false
	var started := Time.get_ticks_usec()
	for i in 3:
		instance.callv("long", [usec.size() + i, 0.5, Vector2.ONE])
	usec.append(Time.get_ticks_usec() - started)
	if usec.size() == FRAMES:
		print(JSON.stringify({"usec": usec}))
	return usec.size() == FRAMES
