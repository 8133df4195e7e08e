## A native method's argument stays as it was read, though the method runs a script that overwrites its source.
extends SceneTree


class Target extends Resource:
	var source: Array

	func _set(_property: StringName, _value) -> bool:
		source[0] = 0
		source.fill(Transform3D.FLIP_Y)
		return false


func hand_over(target: Target, values: Array):
	target.source = values
	var value = values[0]
	target.set(&"metadata/kept", value)
	return target.get_meta(&"kept")


func _init() -> void:
	var target := Target.new()
	# With this many types, the value stays a Variant.
	for i in 1000:
		for value in [1, "text", [], 1.5, Transform3D.IDENTITY]:
			hand_over(target, [value, 0])
	print(hand_over(target, [Transform3D.IDENTITY, 0]))
	quit()
