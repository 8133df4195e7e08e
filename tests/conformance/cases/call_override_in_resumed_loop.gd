extends SceneTree
## A base class's loop calls the override, however the loop's types change on the way.

const T = preload("../support.gd")


class Base:
	func weight() -> int:
		return 1

	func total(first, count: int):
		var sum = first + 1
		for i in count:
			sum += weight()
		return sum


class Derived:
	extends Base

	func weight() -> int:
		return 1000


func both(first, count: int) -> Array:
	return [Base.new().total(first, count), Derived.new().total(first, count)]


func _init() -> void:
	T.probe(both, [1, 3], [[0.5, 400], [1.5, 400], [2, 400]])
	quit()
