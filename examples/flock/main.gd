extends Node2D
## Moves and draws the flock, and shows how long its script takes each frame.
##
## After `--`, `--frames=N` quits after that many frames and prints the time, and `--screenshot=FILE` saves the last.

const Flock := preload("res://flock.gd")

const FIRST_COUNT := 3000
const COUNT_STEP := 1000
const STEP_SECONDS := 1.0 / 60.0
## A transform and a colour, as `MultiMesh.buffer` has them.
const FLOATS_PER_BIRD := 12
const TIMED_FRAMES := 60

var _flock: Flock
var _buffer := PackedFloat32Array()
var _frame := 0
var _times: Array[int] = []
var _options: Dictionary[String, String] = {}
var _follows_mouse := false

@onready var _multimesh := MultiMesh.new()


func _ready() -> void:
	for argument in OS.get_cmdline_user_args():
		_options[argument.get_slice("=", 0)] = argument.substr(argument.find("=") + 1)
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = PackedVector2Array([Vector2(5.5, 0), Vector2(-3.5, 2.2), Vector2(-3.5, -2.2)])
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	_multimesh.mesh = mesh
	_multimesh.use_colors = true
	$Birds.multimesh = _multimesh
	_flock = Flock.new(get_viewport_rect().size)
	_set_count(FIRST_COUNT)


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton:
		_follows_mouse = event.pressed
	elif event.is_action_pressed("ui_up"):
		_set_count(_flock.birds.size() + COUNT_STEP)
	elif event.is_action_pressed("ui_down"):
		_set_count(maxi(_flock.birds.size() - COUNT_STEP, COUNT_STEP))


func _process(_delta: float) -> void:
	var start := Time.get_ticks_usec()
	_flock.step(STEP_SECONDS, _hawk())
	_fill_buffer()
	_times.append(Time.get_ticks_usec() - start)
	if _times.size() > TIMED_FRAMES:
		_times.pop_front()

	_multimesh.buffer = _buffer
	var sorted := _times.duplicate()
	sorted.sort()
	%Time.text = "%.1f ms of script per frame" % (sorted[sorted.size() >> 1] / 1000.0)
	queue_redraw()
	_frame += 1
	if _frame == _options.get("--frames", "0").to_int():
		_finish()


func _draw() -> void:
	draw_circle(_hawk(), 16.0, Color(1, 1, 1, 0.12), true, -1.0, true)
	draw_circle(_hawk(), 7.0, Color.WHITE, true, -1.0, true)


func _hawk() -> Vector2:
	if _follows_mouse:
		return get_local_mouse_position()
	var time := _frame * STEP_SECONDS
	return get_viewport_rect().size * Vector2(0.5 + 0.33 * sin(time * 0.5), 0.5 + 0.28 * sin(time * 0.8))


func _set_count(count: int) -> void:
	_flock.resize(count)
	_multimesh.instance_count = count
	_buffer.resize(count * FLOATS_PER_BIRD)
	%Count.text = "%d birds (Up, Down). Drag to lead the hawk." % count


func _fill_buffer() -> void:
	var at := 0
	for bird in _flock.birds:
		var heading := bird.velocity.normalized()
		_buffer[at] = heading.x
		_buffer[at + 1] = -heading.y
		_buffer[at + 3] = bird.position.x
		_buffer[at + 4] = heading.y
		_buffer[at + 5] = heading.x
		_buffer[at + 7] = bird.position.y
		_buffer[at + 8] = 0.62 + 0.38 * heading.x
		_buffer[at + 9] = 0.66 + 0.26 * heading.y
		_buffer[at + 10] = 0.72 - 0.28 * heading.x - 0.12 * heading.y
		_buffer[at + 11] = 1.0
		at += FLOATS_PER_BIRD


func _finish() -> void:
	print("%s; the first bird is at %s" % [%Time.text, _flock.birds[0].position])
	var error := OK
	if "--screenshot" in _options:
		await RenderingServer.frame_post_draw
		error = get_viewport().get_texture().get_image().save_png(_options["--screenshot"])
	get_tree().quit(error)
