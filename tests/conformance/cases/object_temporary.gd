extends SceneTree
## A short-lived object is a real one: it has an identity, a lifetime and one run of its constructor.

const T = preload("../support.gd")

var kept: Array


class Point:
	var x = 1
	var y: float = 2.0
	var cell := Vector2i.ONE

	func _init(p_x, p_y = 0.5) -> void:
		x = p_x
		self.y = p_y * 2
		cell.x += 1

	func plus(other: Point) -> Point:
		return Point.new(x + other.x, y + other.y)

	func grow(by):
		x += 1
		y += by
		return self


class Clamped:
	extends Point
	var level := 3:
		set(value):
			level = value if value < 10 else 10

	func _init(p_x) -> void:
		super(p_x, 4)
		level = p_x


class Counted:
	static var made := 0
	var value

	func _init(p_value) -> void:
		self.made += 1
		value = p_value + 1


class Wide:
	var m0 = 0
	var m1 = 1
	var m2 = 2
	var m3 = 3
	var m4 = 4
	var m5 = 5
	var m6 = 6
	var m7 = 7
	var m8 = 8
	var m9 = 9
	var m10 = 10
	var last = "counted"


class Noisy:
	var value := 1

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE:
			T.note("freed")


func sums(a, b) -> Vector3:
	var sum := Point.new(a).plus(Point.new(b, b))
	return Vector3(sum.x, sum.y, sum.cell.x)


func aliases(by) -> Vector4:
	var first := Point.new(1)
	var second = first.grow(by)
	var third := Point.new(1)
	second.x += by
	return Vector4(first.x, first.y, int(first == second), int(first == third))


func inherits(value) -> Vector4:
	var point: Point = Clamped.new(value)
	return Vector4(point.y, point.level, int(point is Clamped), point.x)


func carried(count: int) -> float:
	var previous := Point.new(0)
	var total := Point.new(0)
	for i in count:
		var next := Point.new(i).plus(previous)
		total.x += next.x - previous.x
		previous = next
	return total.x + previous.y


func leaks(how: int):
	var point := Point.new(how)
	var other := point
	point.x += 1
	if how == 1:
		kept = [point]
		other.x += 10
		return kept.pop_back().x
	if how == 2:
		var weak: WeakRef = weakref(other)
		other = null
		var held := weak.get_ref() != null
		point = null
		return [held, weak.get_ref() != null]
	if how == 3:
		point.x = "text"
	return other.x


func constructs_once(value) -> int:
	var before := Counted.made
	var counted := Counted.new(value)
	return (Counted.made - before) * 100 + counted.value


func wide() -> String:
	return Wide.new().last + str(Point.new(1).x)


func notifies() -> int:
	return Noisy.new().value


func _init() -> void:
	T.probe(sums, [1, 2], [[1.5, 2], [1, 2.5]])
	T.probe(aliases, [1], [[0.5]])
	T.probe(inherits, [4], [[40], [2.5]])
	T.probe(carried, [4], [[0], [1]])
	T.probe(leaks, [0], [[1], [2], [3]])
	T.probe(constructs_once, [1], [[1.5]])
	T.probe(notifies, [], [])
	T.probe(wide, [], [])
	quit()
