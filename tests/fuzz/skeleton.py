"""The parts that every program has."""

from model import Variable

NATIVE_PROPERTIES = [
    Variable("position", "v2"),
    Variable("rotation", "float"),
    Variable("visible", "bool"),
    Variable("modulate", "color"),
    Variable("process_priority", "int"),
]

PROLOGUE = """extends SceneTree
const T = preload("probe.gd")
func _init():
	main()
	T.finish(S)
	quit()
static func main():
	T.run(S, {rounds})"""
STATICS = """class S:
	enum Level {LOW, HIGH = 6}
	const FROZEN = [1, 2, 3]
	const TABLE = {true: 4, false: -4}
	const PACKED: PackedInt32Array = [4, 5, 6]
	const POSE = Transform3D(Basis.FLIP_X, Vector3.ONE)
	static var node: N
	static var tick: int
	static var host: A
	static var spare: Tag
	static func opaque(value):
		return value"""
SETUP = ["host = B.new()", "spare = Tag.new()", "node = N.new()"]
IDENTITY = """const LIMIT = {bonus}
var id: int = T.born(self)
var shared{annotation} = 0
var ratio: float
static var total: int
static func count(amount):
	total += amount
	return total
func _to_string():
	shared += 1
	return "{name}%d" % id
func poke(amount{annotation}):
	shared += amount
	return shared + {bonus}"""
DYNAMIC = """signal changed(value)
signal relayed(value)
signal carried(value)
func _init():
	changed.connect(poke)
	carried.connect(receive)
	carried.connect(T.note)
func receive(value):
	if value:
{meddling}
func _get(property):
	if property == &"virtual":
{meddling}
	return shared + 1 if property == &"virtual" else null
func _set(property, value):
	if property == &"virtual":
		shared = value
	return property == &"virtual\""""
SUBCLASSES = [("C", "B"), ("D", "A"), ("E", "C"), ("F", "A"), ("G", "D"), ("H", "B")]
FACTORY = """static func make(number):
	return [{names}][(number + tick) % {count}].new()"""
TAG_CONSTRUCTOR = """func _init(start{annotation} = 0):
	shared = start
	if T.live:
{meddling}"""
SHIFTING_MEMBERS = ['var label = "new"', "var items: Array[int] = [1, 2, 3]", "var pose := Transform2D()"]
DESTRUCTOR = """func _notification(what):
	if what == NOTIFICATION_PREDELETE and T.live:
		T.note(-id)"""
STEPS = """class Steps:
	var count
	func _init(limit):
		count = limit
	func _iter_init(state):
		state[0] = 0
		return count > 0
	func _iter_next(state):
		state[0] += 1  # bound
{meddling}
		return state[0] < count  # bound
	func _iter_get(state):
		return state"""
