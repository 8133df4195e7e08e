extends SceneTree
## Heats one function of the given number of lines.

const Probe = preload("probe.gd")
const HEAD := """
var total := 0
var list := [1, 2, 3, 4]
var table := {"a": 1}
func next(x): return x + 1
func long(a: int, b: float, v: Vector2):
	var s := 0
	var t := 0.0
"""
const STATEMENTS := [
	"\ts += a * K ^ s >> 3\n",
	"\tt = t * 0.5 + b * K\n",
	"\tif s & K:\n\t\ttotal += K\n\telse:\n\t\tt -= K\n",
	"\tlist[s & 3] += K\n",
	"\tv = v * 0.5 + Vector2(K, t)\n",
	"\tfor i in 3:\n\t\ts += list[i] + K\n",
	"\ts += next(K) + table.a\n",
]


static func make(lines: int) -> RefCounted:
	var script := GDScript.new()
	var source := HEAD
	var random := 1
	while lines > 0:
		random = random * 48271 % 2147483647
		var statement: String = STATEMENTS[random % STATEMENTS.size()]
		source += statement.replace("K", str(random % 97 + 1))
		lines -= statement.count("\n")
	script.source_code = source + "\treturn s + t + v.x\n"
	script.reload()
	return script.new()


func _initialize() -> void:
	var instance := make(OS.get_cmdline_user_args()[0].to_int())
	var kib := Probe.resident_kib("VmRSS")
	for i in 500:
		instance.callv("long", [i, 0.5, Vector2.ONE])
	print(JSON.stringify({"peak kib": Probe.resident_kib("VmHWM") - kib}))
	quit()
