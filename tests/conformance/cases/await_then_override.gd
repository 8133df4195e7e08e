extends SceneTree
## A base class's coroutine still calls the override after it resumes.

const T = preload("../support.gd")

signal tick


class Base:
	func weight() -> int:
		return 1

	func work(source: Signal, seen: Array) -> void:
		seen.append(weight())
		await source
		for i in 2:
			seen.append(weight())


class Derived:
	extends Base

	func weight() -> int:
		return 1000


func both() -> Array:
	var seen := []
	var workers := [Base.new(), Derived.new()]
	for worker in workers:
		worker.work(tick, seen)
	tick.emit()
	return seen


func _init() -> void:
	T.probe(both, [], [])
	quit()
