extends RefCounted
## What every case's script inherits.

signal changed

static var shared_node := Node2D.new()


class Unit:
	var level: int

	func _init(p_level: int) -> void:
		level = p_level

	static func doubled(x: int) -> int:
		return 2 * x


func inherited(x: int) -> int:
	return x + 1


func table(keys: Array) -> Dictionary:
	var made := {}
	for key in keys:
		made[key] = key
	return made
