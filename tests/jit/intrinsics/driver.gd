extends SceneTree
## Runs each generated function on its cases, after making it hot, and writes the results' bytes.
## Arguments: the file of jobs, each [function, warm-up cases, cases], and the file to write.

const Rows = preload("rows.gd")
const WARM_UP_CALLS = 400


func _init() -> void:
	var arguments := OS.get_cmdline_user_args()
	var jobs: Array = bytes_to_var(FileAccess.get_file_as_bytes(arguments[0]))
	var rows := Rows.new()
	for job: Array in jobs:
		var function := Callable(rows, job[0])
		var warm_up: Array = job[1]
		for i in WARM_UP_CALLS:
			function.callv(warm_up[i % warm_up.size()])
	var output := FileAccess.open(arguments[1], FileAccess.WRITE)
	for job: Array in jobs:
		var function := Callable(rows, job[0])
		var results := []
		for operands: Array in job[2]:
			results.append(function.callv(operands))
		output.store_var(results)
	output.close()
