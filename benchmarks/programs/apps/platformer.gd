extends RefCounted
## A platformer's frame loop on physics bodies: a state machine, enemies, pickups, recorded input. Mixed.

enum Action { LEFT = 1, RIGHT = 2, JUMP = 4, DASH = 8 }

const FRAMES := 1200
const SECTIONS := 14
const STEP := 1.0 / 60.0
const TILE := 16.0
const GRAVITY := 980.0
const KILL_DEPTH := 400.0
const WORLD_LAYER := 1
const TRIGGER_LAYER := 2

var _state := 1
var _level: Node2D
var _player: Player
var _enemies: Array[Enemy] = []
var _camera := Vector2.ZERO
var _stats := {}


class Recording:
	var _runs := []
	var _cursor := 0
	var _frames_left := 0
	var _held := 0
	var _previous := 0

	func add(buttons, frames):
		_runs.append({"buttons": buttons, "frames": frames})

	func advance():
		_previous = _held
		if _frames_left == 0:
			var entry = _runs[_cursor % _runs.size()]
			_cursor += 1
			_held = entry.buttons
			_frames_left = entry.frames
		_frames_left -= 1

	func is_pressed(button: int) -> bool:
		return _held & button != 0

	func is_just_pressed(button: int) -> bool:
		return is_pressed(button) and _previous & button == 0

	func get_axis() -> float:
		return float(is_pressed(Action.RIGHT)) - float(is_pressed(Action.LEFT))


class Actor extends CharacterBody2D:
	var size := Vector2(10, 14)
	var facing := 1.0
	var grounded := false
	var wall_side := 0.0

	func _ready() -> void:
		collision_layer = 0
		collision_mask = WORLD_LAYER
		var collider := CollisionShape2D.new()
		collider.shape = RectangleShape2D.new()
		collider.shape.size = size
		add_child(collider)

	func get_hitbox() -> Rect2:
		return Rect2(position - size / 2.0, size)

	# move_and_slide() takes its step from the real frame time, which would make the checksum vary.
	func slide(delta: float) -> void:
		grounded = false
		wall_side = 0.0
		var motion := velocity * delta
		for attempt in max_slides:
			var collision := move_and_collide(motion)
			if collision == null:
				break
			var normal := collision.get_normal()
			if normal.dot(up_direction) > cos(floor_max_angle):
				grounded = true
			elif absf(normal.x) > 0.9:
				wall_side = -signf(normal.x)
			velocity = velocity.slide(normal)
			motion = collision.get_remainder().slide(normal)
			if motion.is_zero_approx():
				break

	func ray_hits(from: Vector2, to: Vector2) -> bool:
		var query := PhysicsRayQueryParameters2D.create(from, to, WORLD_LAYER)
		return not get_world_2d().direct_space_state.intersect_ray(query).is_empty()


class State:
	var player: Player

	func enter() -> void:
		pass

	func update(_delta: float) -> StringName:
		return &""


class GroundState extends State:
	func enter() -> void:
		player.can_dash = true

	func update(delta: float) -> StringName:
		player.steer(Player.ACCELERATION, delta)
		if player.try_jump() or not player.grounded:
			return &"air"
		return &"dash" if player.wants_dash() else &""


class AirState extends State:
	func update(delta: float) -> StringName:
		player.steer(Player.ACCELERATION * 0.6, delta)
		if player.try_jump():
			return &""
		if player.velocity.y < 0.0 and not player.input.is_pressed(Action.JUMP):
			player.velocity.y *= 0.8
		if player.grounded:
			return &"ground"
		if player.wall_side != 0.0 and player.velocity.y > 0.0:
			return &"wall"
		return &"dash" if player.wants_dash() else &""


class WallState extends State:
	func update(delta: float) -> StringName:
		player.steer(Player.ACCELERATION, delta)
		player.velocity.y = minf(player.velocity.y, 50.0)
		if player.jump_buffer > 0.0:
			player.jump_buffer = 0.0
			player.velocity = Vector2(-player.wall_side * 90.0, -Player.JUMP_SPEED)
			return &"air"
		return &"air" if player.grounded or player.wall_side == 0.0 else &""


class DashState extends State:
	var _time_left := 0.0

	func enter() -> void:
		_time_left = 0.15
		player.can_dash = false

	func update(delta: float) -> StringName:
		player.velocity = Vector2(player.facing * 360.0, 0.0)
		_time_left -= delta
		return &"air" if _time_left <= 0.0 else &""


class Player extends Actor:
	signal state_changed(state_name: StringName)
	signal died

	const SPEED := 170.0
	const ACCELERATION := 1100.0
	const JUMP_SPEED := 340.0
	const COYOTE_TIME := 0.1
	const JUMP_BUFFER_TIME := 0.12

	var input: Recording
	var checkpoint := Vector2.ZERO
	var can_dash := true
	var coyote := 0.0
	var jump_buffer := 0.0
	var invincible := 0.0
	var health := 3:
		set(value):
			health = clampi(value, 0, 3)
			if health == 0:
				died.emit()

	var _states := {
		&"ground": GroundState.new(),
		&"air": AirState.new(),
		&"wall": WallState.new(),
		&"dash": DashState.new(),
	}
	var _current: State = _states[&"air"]

	func _init() -> void:
		for state in _states.values():
			state.player = self

	func tick(delta: float) -> void:
		coyote = COYOTE_TIME if grounded else coyote - delta
		jump_buffer = JUMP_BUFFER_TIME if input.is_just_pressed(Action.JUMP) else jump_buffer - delta
		invincible = maxf(invincible - delta, 0.0)
		velocity.y = minf(velocity.y + GRAVITY * delta, 420.0)
		var next := _current.update(delta)
		if not next.is_empty():
			_current = _states[next]
			_current.enter()
			state_changed.emit(next)
		slide(delta)
		if position.y > KILL_DEPTH:
			health = 0

	func steer(acceleration: float, delta: float) -> void:
		var axis := input.get_axis()
		if axis != 0.0:
			facing = axis
		velocity.x = move_toward(velocity.x, axis * SPEED, acceleration * delta)

	func try_jump() -> bool:
		if jump_buffer <= 0.0 or coyote <= 0.0:
			return false
		velocity.y = -JUMP_SPEED
		jump_buffer = 0.0
		coyote = 0.0
		grounded = false
		return true

	func wants_dash() -> bool:
		return can_dash and input.is_just_pressed(Action.DASH)

	func hurt(source: Vector2) -> void:
		if invincible > 0.0:
			return
		invincible = 1.0
		velocity = source.direction_to(position) * 140.0 + Vector2.UP * 120.0
		health -= 1


class Enemy extends Actor:
	var speed := 35.0

	func tick(delta: float, target: Player) -> void:
		velocity.y += GRAVITY * delta
		if grounded:
			think(delta, target)
		slide(delta)

	func think(_delta: float, _target: Player) -> void:
		var ahead := position + Vector2(facing * size.x, 0.0)
		if wall_side == facing or not ray_hits(ahead, ahead + Vector2.DOWN * TILE):
			facing = -facing
		velocity.x = facing * speed


class Hopper extends Enemy:
	var cooldown = 0.5

	func think(delta: float, target: Player) -> void:
		cooldown -= delta
		var is_close = position.distance_to(target.position) < TILE * 6
		if cooldown <= 0.0 and is_close and not ray_hits(position, target.position):
			facing = -1.0 if target.position.x < position.x else 1.0
			velocity = Vector2(facing * speed * 2.0, -220.0)
			cooldown = 1.2
		else:
			super(delta, target)


class Trigger extends Area2D:
	signal touched

	var kind := ""


func run(seed_value: int, tree: SceneTree) -> int:
	_state = seed_value
	_stats = {}
	_camera = Vector2.ZERO
	var viewport := SubViewport.new()
	tree.root.add_child(viewport)
	_level = Node2D.new()
	viewport.add_child(_level)
	_build_level()
	_spawn_player()

	var sensor := PhysicsShapeQueryParameters2D.new()
	sensor.shape = _player.get_child(0).shape
	sensor.collision_mask = TRIGGER_LAYER
	sensor.collide_with_areas = true
	var checksum := 0
	for frame in FRAMES:
		_player.input.advance()
		_player.tick(STEP)
		_update_enemies()
		sensor.transform = _player.global_transform
		for hit in _level.get_world_2d().direct_space_state.intersect_shape(sensor):
			hit.collider.touched.emit()
		_camera = _camera.lerp(_player.position + Vector2(_player.facing * 40.0, -20.0), 0.1)
		checksum = (checksum * 31 + absi(roundi(_camera.x + _camera.y)) + _player.health) % 1000000007
	for enemy in _enemies:
		checksum = (checksum * 31 + absi(roundi(enemy.position.x))) % 1000000007
	_enemies.clear()
	viewport.free()
	return (checksum + JSON.stringify(_stats).hash()) % 1000000007


func _build_level() -> void:
	var cursor := Vector2(-TILE * 3, 0.0)
	for section in SECTIONS:
		var width := (10 + _randi() % 8) * TILE
		_add_block(Rect2(cursor, Vector2(width, TILE * 8)))
		_add_trigger("checkpoint", cursor + Vector2(TILE * 2, -TILE * 2), TILE * 2)
		if _randi() % 2 == 0:
			_add_block(Rect2(cursor + Vector2(width / 2.0, -TILE * 3), Vector2(TILE * 3, 6.0)), true)
		if _randi() % 3 == 0:
			_add_trigger("spring", cursor + Vector2(width - TILE, -4.0), 6.0)
		for i in 5:
			_add_trigger("coin", cursor + Vector2(TILE * (4 + i), -TILE * (1 + _randi() % 3)), 5.0)
		var enemy: Enemy = Hopper.new() if _randi() % 3 == 0 else Enemy.new()
		enemy.position = cursor + Vector2(width * 0.7, -TILE)
		enemy.speed += _randi() % 20
		_level.add_child(enemy)
		_enemies.append(enemy)
		cursor += Vector2(width + _randi() % 3 * TILE, (_randi() % 3 - 1) * TILE)


func _add_block(rect: Rect2, one_way := false) -> void:
	var collider := CollisionShape2D.new()
	collider.shape = RectangleShape2D.new()
	collider.shape.size = rect.size
	collider.one_way_collision = one_way
	var body := StaticBody2D.new()
	body.position = rect.get_center()
	body.add_child(collider)
	_level.add_child(body)


func _add_trigger(kind: String, at: Vector2, radius: float) -> void:
	var collider := CollisionShape2D.new()
	collider.shape = CircleShape2D.new()
	collider.shape.radius = radius
	var trigger := Trigger.new()
	trigger.kind = kind
	trigger.position = at
	trigger.collision_layer = TRIGGER_LAYER
	trigger.touched.connect(_on_trigger_touched.bind(trigger))
	trigger.add_child(collider)
	_level.add_child(trigger)


func _spawn_player() -> void:
	var recording := Recording.new()
	for i in 60:
		var direction: int = Action.LEFT if _randi() % 9 == 0 else Action.RIGHT
		recording.add(direction, 6 + _randi() % 20)
		recording.add(direction | Action.JUMP, 8 + _randi() % 16)
		if _randi() % 3 == 0:
			recording.add(direction | Action.DASH, 4)
	_player = Player.new()
	_player.input = recording
	_player.position = Vector2(0.0, -TILE)
	_player.checkpoint = _player.position
	_player.state_changed.connect(_count)
	_player.died.connect(_on_player_died)
	_level.add_child(_player)


func _update_enemies() -> void:
	for enemy: Enemy in _enemies.duplicate():
		enemy.tick(STEP, _player)
		var is_dead := enemy.position.y > KILL_DEPTH
		if enemy.get_hitbox().intersects(_player.get_hitbox()):
			if _player.velocity.y > 0.0 and _player.position.y < enemy.position.y:
				_player.velocity.y = -240.0
				_count("stomp")
				is_dead = true
			else:
				_player.hurt(enemy.position)
		if is_dead:
			_enemies.erase(enemy)
			enemy.free()


func _on_trigger_touched(trigger: Trigger) -> void:
	_count(trigger.kind)
	match trigger.kind:
		"coin":
			trigger.collision_layer = 0
			trigger.hide()
		"spring":
			_player.velocity.y = -460.0
		"checkpoint":
			_player.checkpoint = trigger.position


func _on_player_died() -> void:
	_count("death")
	_player.position = _player.checkpoint
	_player.velocity = Vector2.ZERO
	_player.health = 3


func _count(event: String) -> void:
	_stats[event] = _stats.get(event, 0) + 1


func _randi() -> int:
	_state = _state * 48271 % 2147483647
	return _state
