extends SceneTree
## A suspended function holds its parameters and locals, even those that it never reads again.

const T = preload("../support.gd")

signal tick


class Worker:
	func work(source: Signal) -> void:
		var _keep := self
		await source
		T.note("resumed")


func wait(_unread) -> void:
	await tick
	T.note("resumed")


func holds_self() -> void:
	Worker.new().work(tick)
	T.note("suspended")
	tick.emit()


func holds_argument(name: String) -> void:
	wait(T.Tag.new(name))
	wait([T.Tag.new("element")])
	T.note("suspended")
	tick.emit()


func _init() -> void:
	T.probe(holds_self, [], [])
	T.probe(holds_argument, ["argument"], [])
	quit()
