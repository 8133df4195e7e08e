extends RefCounted
## Bouncing particles, each a Vector4 of its position and velocity.

const COUNT := 1000
const STEPS := 200
const DT := 0.125
const GRAVITY := 0.5


func run(seed_value: int, _tree: SceneTree) -> int:
	var particles := PackedVector4Array()
	var x := seed_value
	for i in COUNT:
		x = x * 48271 % 2147483647
		particles.append(Vector4(x & 63, x >> 6 & 63, x >> 12 & 7, x >> 15 & 7))
	for step in STEPS:
		for i in COUNT:
			var stored := particles[i]
			var particle := Vector4(stored.x + stored.z * DT, stored.y + stored.w * DT, stored.z, stored.w - GRAVITY)
			if particle.y < 0.0:
				particle.y = -particle.y
				particle.w = -particle.w
			particles[i] = particle
	var checksum := 0
	for i in COUNT:
		checksum = (checksum * 31 + int((particles[i].x + particles[i].y) * 128.0)) % 1000000007
	return checksum
