extends SceneTree
## Each evaluation of an array literal is a new array, wherever a script can get hold of it or of an element.

const T = preload("../support.gd")

signal tick


func walked(extra: int) -> Array:
	var seen := []
	for x in [-1, 0.5, "a", &"b", Vector2i.UP, Transform2D.IDENTITY, null]:
		seen.append(x)
		x = extra
	for x: float in [1, 2]:
		seen.append(x)
	for x: Vector2i in [Vector2i.UP, Vector2i.LEFT]:
		x.y += extra
		seen.append(x)
	for x in []:
		seen.append(x)
	for x in [1, extra]:
		seen.append(x)
	return seen


func named(extra: int) -> Array:
	var items := [1, 2]
	for x in items:
		if items.size() < 4:
			items.append(x + extra)
	return items


func nested(extra: int) -> Array:
	var seen := []
	for row in [[1], [2], PackedInt32Array()]:
		row.append(extra)
		seen.append(row)
	return seen


func searched(value) -> Array:
	return [value in [1, 2.5, "a", null], value not in [&"b", 3], [1, 2] in [value]]


func suspended(seen: Array) -> void:
	for x in ["first", "second"]:
		await tick
		seen.append(x)


func interleaved() -> Array:
	var seen := []
	suspended(seen)
	tick.emit()
	suspended(seen)
	tick.emit()
	tick.emit()
	return seen


func _init() -> void:
	T.probe(walked, [3], [[4]])
	T.probe(named, [3], [[4]])
	T.probe(nested, [3], [[4]])
	T.probe(searched, [1], [[1.0], [2.5], [&"a"], ["b"], [null], [[1, 2]]])
	T.probe(interleaved, [], [])
	quit()
