extends SceneTree
## An untyped operator keeps the unchecked evaluator for the first types that it meets, and checks all others.


func remainder(left, right):
	return left % right


func contains(left, right):
	return left in right


func ordinary():
	return [remainder(7, 2), contains("a", "abc")]


func _init() -> void:
	print(ordinary())
	var odd := ["%d", "a", Node.new()]
	odd[2].free()
	print(remainder(odd[0], odd[1]))
	print(contains(odd[0], odd[2]))
	quit()
