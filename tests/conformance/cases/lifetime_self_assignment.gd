extends SceneTree
## A member that is assigned its own value keeps it, although it was the only holder.

var held
var turn := 0


func fresh(kind: int):
	turn += 1
	var text := "name_%d" % turn
	match kind:
		0:
			return NodePath(text)
		1:
			return StringName(text)
		2:
			return Callable(self, text)
		3:
			return Signal(self, text)
	return text


func keep_path():
	held = self.held


func keep_name():
	held = self.held


func keep_callable():
	held = self.held


func keep_signal():
	held = self.held


func keep_text():
	held = self.held


func _init() -> void:
	var keepers := [keep_path, keep_name, keep_callable, keep_signal, keep_text]
	for kind in keepers.size():
		var lost := 0
		for i in 500:
			held = fresh(kind)
			keepers[kind].call()
			var other = fresh(kind)
			lost += int(not str(held).ends_with("name_%d" % (turn - 1)) or held == other)
		print(type_string(typeof(held)), " lost ", lost)
	quit()
