extends SceneTree
## A `range()` that is not a loop's is an untyped array like any other.

const T = preload("../support.gd")


func looked_at(first, end, step) -> Array:
	var numbers := range(first, end, step)
	var sum := 0
	for number in numbers:
		sum += number
	return [numbers.size(), sum, numbers[-1] if not numbers.is_empty() else null]


func searched(value, end: int) -> Array:
	return [value in range(2, end), range(0, end, 2).has(value), value in [1, end], value in ["3", &"name"]]


func changed(end: int, late: bool) -> Array:
	var numbers := range(end)
	var same := numbers
	if late:
		numbers.append("text")
		same[0] = 1.5
	return [numbers.size(), same.back(), numbers.front()]


func _init() -> void:
	var big := 1 << 40
	var edges := [[5, 5, 1], [5, 0, 1], [0, 5, -1], [9, 0, -4], [0, 1, 7], [big, big + 9, 4], [0, big, big / 3], [0.5, 3.9, 1]]
	T.probe(looked_at, [1, 10, 3], edges)
	T.probe(searched, [3, 6], [[6, 6], [1, 0], [2, 3], [3.0, 6], ["name", 1], [&"3", 1], [T.INT_MIN, 6], [null, 6]])
	T.probe(changed, [3, false], [[1, true]])
	quit()
