extends SceneTree
## An object cannot be freed during a call on it, which lasts until the callee's locals have gone.

const T = preload("../support.gd")


class Killer:
	var victim
	var kills := false

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE and kills:
			victim.free()


class Worker extends Node:
	func work(killers: Array, rare: bool):
		var killer = killers.pop_back()
		if rare:
			return str(killer != null)
		return 1


func employ(worker, killers: Array, rare: bool):
	worker.work(killers, rare)


func call_worker(kills: bool, rare: bool):
	var worker := Worker.new()
	var killers := [Killer.new()]
	killers[0].victim = worker
	killers[0].kills = kills
	employ(worker, killers, rare)
	var survived := is_instance_valid(worker)
	if survived:
		worker.free()
	return survived


func _init() -> void:
	T.once(call_worker, [false, false], [[true, false], [true, true]])
	quit()
