extends RefCounted
## Generates and meshes voxel chunks on two threads: noise, biomes, caves, structures. Mostly typed.

enum Block { AIR, STONE, DIRT, GRASS, SAND, SNOW, WATER, LOG, LEAVES, CACTUS, ORE, BRICK }

const WORKERS := 2
const SIZE := 12
const HEIGHT := 28
const SEA_LEVEL := 9
const VIEW_DISTANCE := 1
const STOPS := 3

var _checksum := 0
var _atlas := {}


class Random:
	var _state: int

	func _init(seed_value: int) -> void:
		_state = posmod(seed_value, 2147483646) + 1

	func below(limit: int) -> int:
		_state = _state * 48271 % 2147483647
		return _state % limit


class Biome:
	var title: String
	var climate: Vector2
	var surface: Block
	var soil: Block
	var roughness: float
	var structures: Array

	func _init(p_title: String, settings: Dictionary) -> void:
		title = p_title
		climate = settings.climate
		surface = settings.get("surface", Block.GRASS)
		soil = settings.get("soil", Block.DIRT)
		roughness = settings.get("roughness", 4.0)
		structures = settings.get("structures", [])


class Chunk:
	var coords: Vector2i
	var blocks := PackedByteArray()
	var heights := PackedInt32Array()
	var biomes: Array[Biome] = []
	var landmarks := []
	var surfaces := {}

	func _init(p_coords: Vector2i) -> void:
		coords = p_coords
		blocks.resize(SIZE * SIZE * HEIGHT)

	func contains(at: Vector3i) -> bool:
		return at.x >= 0 and at.x < SIZE and at.z >= 0 and at.z < SIZE and at.y >= 0 and at.y < HEIGHT

	func get_block(at: Vector3i) -> int:
		if not contains(at):
			return Block.STONE if at.y < 0 else Block.AIR
		return blocks[(at.y * SIZE + at.z) * SIZE + at.x]

	func set_block(at: Vector3i, block: int) -> void:
		if contains(at):
			blocks[(at.y * SIZE + at.z) * SIZE + at.x] = block

	func to_world(at: Vector3i) -> Vector3i:
		return at + Vector3i(coords.x, 0, coords.y) * SIZE


class Generator:
	var _seed: int
	var _terrain: FastNoiseLite
	var _heat: FastNoiseLite
	var _rain: FastNoiseLite
	var _caves: FastNoiseLite
	var _biomes: Array[Biome] = [
		Biome.new("plains", {"climate": Vector2(0.1, 0.0), "structures": ["tree", "ruin"]}),
		Biome.new("forest", {"climate": Vector2(0.0, 0.3), "roughness": 7.0, "structures": ["tree"]}),
		Biome.new("desert", {
			"climate": Vector2(0.3, -0.3),
			"surface": Block.SAND,
			"soil": Block.SAND,
			"structures": ["cactus", "cactus", "ruin"],
		}),
		Biome.new("peaks", {"climate": Vector2(-0.3, -0.1), "surface": Block.SNOW, "roughness": 13.0}),
	]

	func _init(seed_value: int) -> void:
		_seed = seed_value
		var random := Random.new(seed_value)
		_terrain = _make_noise(random, 0.035, 4)
		_heat = _make_noise(random, 0.02, 2)
		_rain = _make_noise(random, 0.025, 2)
		_caves = _make_noise(random, 0.09, 1)

	func generate(coords: Vector2i) -> Chunk:
		var chunk := Chunk.new(coords)
		var random := Random.new(_seed ^ (coords.x * 73856093) ^ (coords.y * 19349663))
		for z in SIZE:
			for x in SIZE:
				_fill_column(chunk, x, z)
		_add_ore_veins(chunk, random)
		_add_structures(chunk, random)
		return chunk

	func _make_noise(random: Random, frequency: float, octaves: int) -> FastNoiseLite:
		var noise := FastNoiseLite.new()
		noise.seed = random.below(1000000)
		noise.frequency = frequency
		noise.fractal_octaves = octaves
		return noise

	func _fill_column(chunk: Chunk, x: int, z: int) -> void:
		var world := chunk.to_world(Vector3i(x, 0, z))
		var climate := Vector2(_heat.get_noise_2d(world.x, world.z), _rain.get_noise_2d(world.x, world.z))
		var biome: Biome
		var best_weight := 0.0
		var total_weight := 0.0
		var roughness := 0.0
		for candidate in _biomes:
			var weight := 1.0 / (climate.distance_squared_to(candidate.climate) + 0.01)
			roughness += candidate.roughness * weight
			total_weight += weight
			if weight > best_weight:
				best_weight = weight
				biome = candidate
		var relief := _terrain.get_noise_2d(world.x, world.z) * roughness / total_weight
		var height := clampi(SEA_LEVEL + 2 + roundi(relief * 1.5), 2, HEIGHT - 8)
		chunk.heights.append(height)
		chunk.biomes.append(biome)

		for y in maxi(height, SEA_LEVEL) + 1:
			var block := Block.STONE
			if y > height:
				block = Block.WATER
			elif y == height:
				block = biome.surface if y > SEA_LEVEL else Block.SAND
			elif y > height - 3:
				block = biome.soil
			elif y > 0 and _caves.get_noise_3d(world.x, y * 1.5, world.z) > 0.35:
				block = Block.AIR
			chunk.set_block(Vector3i(x, y, z), block)

	func _add_ore_veins(chunk: Chunk, random: Random) -> void:
		for vein in 4:
			var at := Vector3i(random.below(SIZE), random.below(SEA_LEVEL), random.below(SIZE))
			for i in 4 + random.below(6):
				if chunk.get_block(at) == Block.STONE:
					chunk.set_block(at, Block.ORE)
				at[random.below(3)] += random.below(2) * 2 - 1

	func _add_structures(chunk: Chunk, random: Random) -> void:
		for attempt in 3:
			var x := 2 + random.below(SIZE - 4)
			var z := 2 + random.below(SIZE - 4)
			var base := Vector3i(x, chunk.heights[z * SIZE + x] + 1, z)
			var options := chunk.biomes[z * SIZE + x].structures
			if options.is_empty() or chunk.get_block(base) != Block.AIR:
				continue
			var kind = options[random.below(options.size())]
			match kind:
				"tree":
					_grow_tree(chunk, base, 3 + random.below(3))
				"cactus":
					for y in 2 + random.below(2):
						chunk.set_block(base + Vector3i.UP * y, Block.CACTUS)
				"ruin":
					_build_ruin(chunk, base, random)
			chunk.landmarks.append({"kind": kind, "position": chunk.to_world(base)})

	func _grow_tree(chunk: Chunk, base: Vector3i, trunk: int) -> void:
		var crown := base + Vector3i.UP * trunk
		for y in range(-1, 3):
			for z in range(-2, 3):
				for x in range(-2, 3):
					var offset := Vector3i(x, y, z)
					if offset.length() < 2.4 and chunk.get_block(crown + offset) == Block.AIR:
						chunk.set_block(crown + offset, Block.LEAVES)
		for y in trunk:
			chunk.set_block(base + Vector3i.UP * y, Block.LOG)

	func _build_ruin(chunk, base, random):
		for z in range(-2, 3):
			for x in range(-2, 3):
				chunk.set_block(base + Vector3i(x, -1, z), Block.BRICK)
				if abs(x) == 2 or abs(z) == 2:
					for y in random.below(4):
						chunk.set_block(base + Vector3i(x, y, z), Block.BRICK)


class Surface:
	var vertices := PackedVector3Array()
	var normals := PackedVector3Array()
	var colours := PackedColorArray()
	var indices := PackedInt32Array()

	func add_quad(origin: Vector3, corners: Array, normal: Vector3, colour: Color) -> void:
		var first := vertices.size()
		for corner: Vector3 in corners:
			vertices.append(origin + corner)
			normals.append(normal)
			colours.append(colour)
		indices.append_array([first, first + 1, first + 2, first, first + 2, first + 3])


class Mesher:
	const FACES := {
		Vector3i.UP: [Vector3(0, 1, 0), Vector3(1, 1, 0), Vector3(1, 1, 1), Vector3(0, 1, 1)],
		Vector3i.DOWN: [Vector3(0, 0, 1), Vector3(1, 0, 1), Vector3(1, 0, 0), Vector3(0, 0, 0)],
		Vector3i.LEFT: [Vector3(0, 1, 0), Vector3(0, 1, 1), Vector3(0, 0, 1), Vector3(0, 0, 0)],
		Vector3i.RIGHT: [Vector3(1, 1, 1), Vector3(1, 1, 0), Vector3(1, 0, 0), Vector3(1, 0, 1)],
		Vector3i.FORWARD: [Vector3(1, 1, 0), Vector3(0, 1, 0), Vector3(0, 0, 0), Vector3(1, 0, 0)],
		Vector3i.BACK: [Vector3(0, 1, 1), Vector3(1, 1, 1), Vector3(1, 0, 1), Vector3(0, 0, 1)],
	}
	const COLOURS := {
		Block.STONE: Color.GRAY,
		Block.DIRT: Color.SADDLE_BROWN,
		Block.GRASS: Color.LAWN_GREEN,
		Block.SAND: Color.KHAKI,
		Block.SNOW: Color.SNOW,
		Block.WATER: Color.STEEL_BLUE,
		Block.LOG: Color.SIENNA,
		Block.LEAVES: Color.FOREST_GREEN,
		Block.CACTUS: Color.OLIVE_DRAB,
		Block.ORE: Color.GOLD,
		Block.BRICK: Color.FIREBRICK,
	}

	static func build(chunk: Chunk) -> void:
		chunk.surfaces = {"solid": Surface.new(), "water": Surface.new()}
		for y in HEIGHT:
			for z in SIZE:
				for x in SIZE:
					var at := Vector3i(x, y, z)
					var block := chunk.get_block(at)
					if block != Block.AIR:
						_add_block(chunk, at, block)

	static func _add_block(chunk: Chunk, at: Vector3i, block: int) -> void:
		var surface: Surface = chunk.surfaces["water" if block == Block.WATER else "solid"]
		for direction: Vector3i in FACES:
			var neighbour := chunk.get_block(at + direction)
			if neighbour == block or not _is_see_through(neighbour):
				continue
			var depth := chunk.heights[at.z * SIZE + at.x] - at.y
			var colour: Color = COLOURS[block].darkened(clampf(depth * 0.08, 0.0, 0.7))
			surface.add_quad(at, FACES[direction], direction, colour)

	static func _is_see_through(block: int) -> bool:
		return block == Block.AIR or block == Block.WATER


class Streamer:
	signal chunk_loaded(chunk: Chunk)
	signal chunk_unloaded(chunk: Chunk)

	var chunks: Dictionary[Vector2i, Chunk] = {}
	var _generator: Generator
	var _threads: Array[Thread] = []
	var _mutex := Mutex.new()
	var _work_posted := Semaphore.new()
	var _work_done := Semaphore.new()
	var _requests: Array[Vector2i] = []
	var _finished := {}

	func start(generator: Generator) -> void:
		_generator = generator
		for i in WORKERS:
			var thread := Thread.new()
			thread.start(_work)
			_threads.append(thread)

	func stop() -> void:
		_work_posted.post(_threads.size())
		for thread in _threads:
			thread.wait_to_finish()
		_threads.clear()

	func move_to(centre: Vector2i) -> void:
		var view := Rect2i(centre, Vector2i.ONE).grow(VIEW_DISTANCE)
		for coords: Vector2i in chunks.keys():
			if not view.has_point(coords):
				chunk_unloaded.emit(chunks[coords])
				chunks.erase(coords)
		var wanted: Array[Vector2i] = []
		for y in range(view.position.y, view.end.y):
			for x in range(view.position.x, view.end.x):
				if not chunks.has(Vector2i(x, y)):
					wanted.append(Vector2i(x, y))
		if wanted.is_empty():
			return
		wanted.sort_custom(func(a, b): return a.distance_squared_to(centre) < b.distance_squared_to(centre))

		_mutex.lock()
		_requests.append_array(wanted)
		_mutex.unlock()
		_work_posted.post(wanted.size())
		for i in wanted.size():
			_work_done.wait()
		# Announce the chunks in the order asked for, whichever thread finished first.
		for coords in wanted:
			chunks[coords] = _finished[coords]
			chunk_loaded.emit(chunks[coords])
		_finished.clear()

	func _work() -> void:
		while true:
			_work_posted.wait()
			_mutex.lock()
			var coords = _requests.pop_front()
			_mutex.unlock()
			if coords == null:
				return
			var chunk := _generator.generate(coords)
			Mesher.build(chunk)
			_mutex.lock()
			_finished[coords] = chunk
			_mutex.unlock()
			_work_done.post()


func run(seed_value: int, _tree: SceneTree) -> int:
	_checksum = 0
	_atlas = {}
	var random := Random.new(seed_value)
	var streamer := Streamer.new()
	streamer.chunk_loaded.connect(_on_chunk_loaded)
	streamer.chunk_unloaded.connect(func(chunk): _mix(chunk.landmarks.size()))
	streamer.start(Generator.new(seed_value))
	var centre := Vector2i(random.below(100), random.below(100))
	for stop in STOPS:
		streamer.move_to(centre)
		centre += Vector2i(1, random.below(2) * 2 - 1)
	streamer.stop()
	_mix(JSON.stringify(_atlas).hash())
	return _checksum


func _on_chunk_loaded(chunk: Chunk) -> void:
	_mix(hash(chunk.blocks))
	for surface: Surface in chunk.surfaces.values():
		_mix(surface.indices.size())
		for i in range(0, surface.vertices.size(), 37):
			_mix(int(surface.vertices[i].dot(Vector3(1, 17, 289))) + surface.colours[i].g8)
	for biome in chunk.biomes:
		_atlas[biome.title] = _atlas.get(biome.title, 0) + 1
	for landmark in chunk.landmarks:
		_atlas.get_or_add(landmark.kind, []).append(str(landmark.position))


func _mix(value: int) -> void:
	_checksum = posmod(_checksum * 31 + value, 1000000007)
