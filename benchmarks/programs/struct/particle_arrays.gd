extends RefCounted
## Bouncing particles, in one packed array for each field.

const COUNT := 1000
const STEPS := 200
const DT := 0.125
const GRAVITY := 0.5


func run(seed_value: int, _tree: SceneTree) -> int:
	var xs := PackedFloat32Array()
	var ys := PackedFloat32Array()
	var vxs := PackedFloat32Array()
	var vys := PackedFloat32Array()
	var x := seed_value
	for i in COUNT:
		x = x * 48271 % 2147483647
		xs.append(x & 63)
		ys.append(x >> 6 & 63)
		vxs.append(x >> 12 & 7)
		vys.append(x >> 15 & 7)
	for step in STEPS:
		for i in COUNT:
			xs[i] += vxs[i] * DT
			ys[i] += vys[i] * DT
			vys[i] -= GRAVITY
			if ys[i] < 0.0:
				ys[i] = -ys[i]
				vys[i] = -vys[i]
	var checksum := 0
	for i in COUNT:
		checksum = (checksum * 31 + int((xs[i] + ys[i]) * 128.0)) % 1000000007
	return checksum
