extends SceneTree
## Times functions that consist of what machine code leaves to the VM.

const CASES := ["lambdas", "typed_dictionaries", "idle_awaits", "rest_arguments", "vector_loop", "calls_vector_loop"]


func lambdas(x):
	var one := func(): return 1
	return [one, func(): return x]


func typed_dictionaries(_x):
	var a: Dictionary[int, int] = {}
	var b: Dictionary[int, int] = a
	var c: Dictionary[int, int] = b
	var _d: Dictionary[int, int] = c


func idle_awaits(x):
	await x
	await x
	await x
	await x
	await x
	await x


func rest_arguments(...rest):
	return rest


func vector_loop(_x):
	for _turn in Vector2(0, 32):
		pass


func calls_vector_loop(x):
	vector_loop(x)


func _initialize() -> void:
	var inputs := range(10_000)
	var best := {}
	for case in CASES:
		for lap in 40:
			var started := Time.get_ticks_usec()
			inputs.map(Callable(self, case))
			best[case] = mini(best.get(case, 1 << 60), Time.get_ticks_usec() - started)
	print(JSON.stringify(best, "", false))
	quit()
