extends SceneTree
## Runs each generated function on its cases, after making it hot, and prints the results' bytes.
## `jobs.bin` holds the jobs, each [function, warm-up cases, cases].

const Rows = preload("rows.gd")
const CALLS_UNTIL_COMPILED = 320
## Enough for a case that leaves native code to get its function recompiled.
const FURTHER_PASSES = 5


func _init() -> void:
	var jobs: Array = bytes_to_var(FileAccess.get_file_as_bytes("res://jobs.bin"))
	var rows := Rows.new()
	for job: Array in jobs:
		var function := Callable(rows, job[0])
		var warm_up: Array = job[1]
		for i in CALLS_UNTIL_COMPILED + FURTHER_PASSES * warm_up.size():
			function.callv(warm_up[i % warm_up.size()])
	for job: Array in jobs:
		var function := Callable(rows, job[0])
		var results := []
		for operands: Array in job[2]:
			results.append(function.callv(operands))
		print(var_to_bytes(results).hex_encode())
	print("finished")
	quit()
