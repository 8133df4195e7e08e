extends RefCounted
## Birds that keep apart, fly alike and stay together, and flee from a hawk.

const SIGHT := 26.0
const ELBOW_ROOM := 9.0
const SLOWEST := 70.0
const FASTEST := 150.0
const FEAR_RADIUS := 110.0
const MARGIN := 70.0


class Bird:
	var position: Vector2
	var velocity: Vector2
	## The next bird in the same cell of the grid.
	var next: Bird


var birds: Array[Bird] = []

var _size: Vector2
var _columns: int
var _rows: int
var _cells: Array[Bird] = []
var _random := RandomNumberGenerator.new()


func _init(size: Vector2) -> void:
	_size = size
	_columns = ceili(size.x / SIGHT)
	_rows = ceili(size.y / SIGHT)
	_cells.resize(_columns * _rows)
	_random.seed = 7


func resize(count: int) -> void:
	while birds.size() < count:
		var bird := Bird.new()
		bird.position = _size * Vector2(_random.randf(), _random.randf())
		bird.velocity = Vector2.from_angle(_random.randf() * TAU) * SLOWEST
		birds.append(bird)
	birds.resize(count)


func step(delta: float, hawk: Vector2) -> void:
	_cells.fill(null)
	for bird in birds:
		var cell := _cell_of(bird.position)
		bird.next = _cells[cell.y * _columns + cell.x]
		_cells[cell.y * _columns + cell.x] = bird
	for bird in birds:
		var velocity := bird.velocity + (_follow(bird) + _avoid(bird.position, hawk)) * delta
		bird.velocity = velocity.normalized() * clampf(velocity.length(), SLOWEST, FASTEST)
	for bird in birds:
		bird.position += bird.velocity * delta
		bird.next = null


func _cell_of(position: Vector2) -> Vector2i:
	return Vector2i(clampi(int(position.x / SIGHT), 0, _columns - 1), clampi(int(position.y / SIGHT), 0, _rows - 1))


func _follow(bird: Bird) -> Vector2:
	var apart := Vector2.ZERO
	var alike := Vector2.ZERO
	var together := Vector2.ZERO
	var seen := 0
	var cell := _cell_of(bird.position)
	for row in range(maxi(cell.y - 1, 0), mini(cell.y + 2, _rows)):
		for column in range(maxi(cell.x - 1, 0), mini(cell.x + 2, _columns)):
			var other := _cells[row * _columns + column]
			while other:
				var offset := other.position - bird.position
				var distance := offset.length()
				if distance > 0.0 and distance < SIGHT:
					seen += 1
					alike += other.velocity
					together += offset
					if distance < ELBOW_ROOM:
						apart -= offset * (1.0 / distance - 1.0 / ELBOW_ROOM)
				other = other.next
	if seen == 0:
		return Vector2.ZERO
	return apart * 700.0 + (alike / seen - bird.velocity) * 4.0 + together / seen * 5.0


func _avoid(position: Vector2, hawk: Vector2) -> Vector2:
	var inward := position.clamp(Vector2.ONE * MARGIN, _size - Vector2.ONE * MARGIN) - position
	var fear := maxf(FEAR_RADIUS - position.distance_to(hawk), 0.0)
	return inward * 7.0 + hawk.direction_to(position) * fear * 22.0
