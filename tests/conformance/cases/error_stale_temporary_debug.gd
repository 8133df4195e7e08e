extends SceneTree
## A failed constructor's message quotes the string that was last in its temporary. A null that an untyped getter gives to
## typed code reads as zeros, where the temporary has held nothing else.

const T = preload("../support.gd")


class Settings:
	static var count: int: get = get_nothing
	static var place: Vector3: get = get_nothing
	static var title: String: get = get_nothing

	static func get_nothing():
		pass


func converted(prefix: String, values: Array) -> String:
	if prefix.to_upper() == "A":
		T.note(prefix)
	return String(values[0])


func counted() -> int:
	return Settings.count + 3


func placed() -> AABB:
	return AABB(Vector3.UP, Settings.place)


func titled() -> String:
	return Settings.title + "!"


func _init() -> void:
	T.once(converted, ["a", [&"name"]], [["left over", [[]]]])
	for fn: Callable in [counted, placed, titled]:
		T.probe(fn, [], [])
	quit()
