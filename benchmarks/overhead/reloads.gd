extends SceneTree
## Reloads a script once a frame, and heats it under a caller that stays.

const Probe = preload("probe.gd")
const SAMPLES := 10

var plugin := GDScript.new()
var reloads := OS.get_cmdline_user_args()[0].to_int()
var done := 0
var kib: Array[int] = []


func use(x: int) -> int:
	return plugin.scaled(x) + 1


func _process(_delta: float) -> bool:
	done += 1
	plugin.source_code = "static func scaled(x): return x * %d" % done
	plugin.reload()
	if range(400).map(use).back() != 399 * done + 1:
		quit(1)
	if done % (reloads / SAMPLES) == 0:
		kib.append(Probe.resident_kib())
	if done == reloads:
		print(JSON.stringify({"kib": kib}))
	return done == reloads
