extends SceneTree
## Times the runs that a JSON file lists, each as `[script, size, changes_first]`, and prints a line for each.
## With `probe`, it only tries each one, so that those whose operands raise errors can be left out.

const WARM_CALLS = 8
const WARM_ITERATIONS = 80
const MIN_USEC = 100
const MAX_ITERATIONS = 8192
const REPEATS = 4


func elapsed(case: RefCounted, size: int, changes_first: bool, iterations: int) -> int:
	var operands: Array = case.operands(size, range(size))
	var pool := []
	pool.resize(iterations)
	pool.fill(operands[0])
	if changes_first:
		for i in iterations:
			pool[i] = operands[0].duplicate()
	operands[0] = pool
	var start := Time.get_ticks_usec()
	case.callv(&"run", operands)
	return Time.get_ticks_usec() - start


func nanoseconds(case: RefCounted, size: int, changes_first: bool) -> float:
	for i in WARM_CALLS:
		elapsed(case, 4, changes_first, WARM_ITERATIONS)
	var iterations := 8
	var limit := MAX_ITERATIONS * 4 / size if changes_first else MAX_ITERATIONS
	while true:
		var best := INF
		for i in REPEATS:
			best = minf(best, elapsed(case, size, changes_first, iterations))
		if best >= MIN_USEC or iterations >= limit:
			return maxf(best, 1.0) * 1000.0 / iterations
		iterations = mini(limit, ceili(iterations * 1.5 * MIN_USEC / maxf(best, 1.0)))
	return NAN


func _init() -> void:
	var arguments := OS.get_cmdline_user_args()
	for run: Array in JSON.parse_string(FileAccess.get_file_as_string(arguments[0])):
		printerr("@start")
		var script: GDScript = load(run[0])
		if not script.can_instantiate():
			continue
		if "probe" in arguments:
			elapsed(script.new(), run[1], run[2], 3)
		else:
			printerr(nanoseconds(script.new(), run[1], run[2]))
	printerr("@start")
	preload("base.gd").shared_node.free()
	quit()
