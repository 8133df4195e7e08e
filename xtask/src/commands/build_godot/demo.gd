extends SceneTree

const SIZE := 300
const MAX_STEPS := 100
const ROUNDS := 3


func _initialize() -> void:
	var result := 0
	var best := 0
	for attempt in ROUNDS:
		var start := Time.get_ticks_usec()
		result = total_steps(SIZE)
		var elapsed := Time.get_ticks_usec() - start
		best = elapsed if attempt == 0 else mini(best, elapsed)
	print("result %d in %d usec" % [result, best])
	quit()


func total_steps(size: int) -> int:
	var total := 0
	for row in size:
		var imaginary := 2.0 * row / size - 1.0
		for column in size:
			var real := 2.0 * column / size - 1.5
			var x := 0.0
			var y := 0.0
			var steps := 0
			while steps < MAX_STEPS and x * x + y * y <= 4.0:
				var next_x := x * x - y * y + real
				y = 2.0 * x * y + imaginary
				x = next_x
				steps += 1
			total += steps
	return total
