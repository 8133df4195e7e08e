extends RefCounted
## Bouncing particles, each unpacked into an object for its step.

const COUNT := 1000
const STEPS := 200
const DT := 0.125
const GRAVITY := 0.5


class Particle:
	var x: float
	var y: float
	var vx: float
	var vy: float

	func _init(p_x: float, p_y: float, p_vx: float, p_vy: float) -> void:
		x = p_x
		y = p_y
		vx = p_vx
		vy = p_vy

	func moved() -> Particle:
		return Particle.new(x + vx * DT, y + vy * DT, vx, vy - GRAVITY)

	func bounce() -> void:
		if y < 0.0:
			y = -y
			vy = -vy


func run(seed_value: int, _tree: SceneTree) -> int:
	var particles := PackedVector4Array()
	var x := seed_value
	for i in COUNT:
		x = x * 48271 % 2147483647
		particles.append(Vector4(x & 63, x >> 6 & 63, x >> 12 & 7, x >> 15 & 7))
	for step in STEPS:
		for i in COUNT:
			var stored := particles[i]
			var particle := Particle.new(stored.x, stored.y, stored.z, stored.w).moved()
			particle.bounce()
			particles[i] = Vector4(particle.x, particle.y, particle.vx, particle.vy)
	var checksum := 0
	for i in COUNT:
		checksum = (checksum * 31 + int((particles[i].x + particles[i].y) * 128.0)) % 1000000007
	return checksum
