extends RefCounted
## Saves and loads a world as dictionaries, JSON and binary, with migration and validation. Mixed.

const VERSION := 3
const ROUNDS := 9
const REGIONS := 5
const ENTITIES_PER_REGION := 40
const REGION_TILES := 32 * 32
const ITEM_IDS := ["coin", "arrow", "torch", "rope", "herb", "gem", "key", "bread"]
const JOBS := ["smith", "farmer", "guard", "trader"]

var _state := 1


class Entity:
	var id := 0
	var position := Vector2.ZERO
	var tags: Array[String] = []

	func get_type() -> String:
		return "prop"

	func to_dict() -> Dictionary:
		return {"type": get_type(), "id": id, "position": [position.x, position.y], "tags": tags.duplicate()}

	func from_dict(data: Dictionary) -> void:
		id = int(data.id)
		position = Vector2(data.position[0], data.position[1])
		tags.assign(data.get("tags", []))


class Chest extends Entity:
	var locked := false
	var items := {}

	func get_type() -> String:
		return "chest"

	func to_dict() -> Dictionary:
		var data := super()
		data["locked"] = locked
		data["items"] = items.duplicate()
		return data

	func from_dict(data: Dictionary) -> void:
		super(data)
		locked = data.get("locked", false)
		for item in data.items:
			items[item] = int(data.items[item])


class Villager extends Entity:
	const SAVED_PROPERTIES := ["job", "level", "home_id"]

	var job := ""
	var level := 1
	var home_id := 0
	var health := 100
	var max_health := 100
	var tint := Color.WHITE
	var home: Entity

	func get_type() -> String:
		return "villager"

	func to_dict() -> Dictionary:
		var data := super()
		for property in SAVED_PROPERTIES:
			data[property] = get(property)
		data["health"] = {"current": health, "max": max_health}
		data["tint"] = tint.to_html(false)
		return data

	func from_dict(data: Dictionary) -> void:
		super(data)
		for property in SAVED_PROPERTIES:
			set(property, type_convert(data[property], typeof(get(property))))
		max_health = int(data.health.max)
		health = clampi(int(data.health.current), 0, max_health)
		tint = Color.from_string(data.tint, Color.WHITE)


class Region:
	var coords := Vector2i.ZERO
	var tiles := PackedByteArray()
	var entities: Array[Entity] = []

	func encode_tiles() -> Array:
		var runs := []
		var start := 0
		for i in range(1, tiles.size() + 1):
			if i == tiles.size() or tiles[i] != tiles[start]:
				runs.append_array([tiles[start], i - start])
				start = i
		return runs

	func decode_tiles(runs: Array) -> void:
		for i in range(0, runs.size(), 2):
			for j in int(runs[i + 1]):
				tiles.append(int(runs[i]))


class World:
	var day := 1
	var flags := {}
	var regions: Array[Region] = []

	func to_dict() -> Dictionary:
		var saved_regions := {}
		for region in regions:
			saved_regions["%d,%d" % [region.coords.x, region.coords.y]] = {
				"tiles": region.encode_tiles(),
				"entities": region.entities.map(func(entity): return entity.to_dict()),
			}
		return {"version": VERSION, "day": day, "flags": flags.duplicate(), "regions": saved_regions}

	static func create_entity(type: String) -> Entity:
		match type:
			"chest":
				return Chest.new()
			"villager":
				return Villager.new()
		return Entity.new()

	static func from_dict(data: Dictionary) -> World:
		var world := World.new()
		world.day = int(data.day)
		world.flags = data.flags.duplicate()
		var by_id := {}
		for key: String in data.regions:
			var region := Region.new()
			var parts := key.split(",")
			region.coords = Vector2i(parts[0].to_int(), parts[1].to_int())
			region.decode_tiles(data.regions[key].tiles)
			for entry in data.regions[key].entities:
				var entity := create_entity(entry.type)
				entity.from_dict(entry)
				region.entities.append(entity)
				by_id[entity.id] = entity
			world.regions.append(region)
		for entity in by_id.values():
			if entity is Villager and by_id.get(entity.home_id) is Chest:
				entity.home = by_id[entity.home_id]
		return world


class Migrator:
	func migrate(data):
		while data.version < VERSION:
			var step = "_upgrade_from_v%d" % data.version
			for region in data.regions.values():
				for entity in region.entities:
					call(step, entity)
			data.version += 1

	func _upgrade_from_v1(entity):
		entity["position"] = [entity.x, entity.y]
		entity.erase("x")
		entity.erase("y")
		entity["tags"] = Array(entity.tags.split(";", false))

	func _upgrade_from_v2(entity):
		if entity.type == "npc":
			entity["type"] = "villager"
			entity["health"] = {"current": entity.hp, "max": 100}
			entity.erase("hp")


class Validator:
	const SCHEMAS = {
		"prop": {},
		"chest": {"locked": TYPE_BOOL, "items": TYPE_DICTIONARY},
		"villager": {"job": TYPE_STRING, "level": TYPE_INT, "health": TYPE_DICTIONARY, "tint": TYPE_STRING},
	}
	const COMMON = {"id": TYPE_INT, "position": TYPE_ARRAY, "tags": TYPE_ARRAY}

	var problems: Array[String] = []
	var _seen_ids = {}

	## Drops the entities that cannot be loaded, and notes why.
	func repair(data):
		_seen_ids.clear()
		for key in data.regions:
			var entities = data.regions[key].entities
			for i in range(entities.size() - 1, -1, -1):
				var problem = _check(entities[i])
				if problem != "":
					problems.append("regions/%s/%d: %s" % [key, i, problem])
					entities.remove_at(i)

	func _check(entity) -> String:
		if not SCHEMAS.has(entity.get("type")):
			return "unknown type '%s'" % entity.get("type")
		var schema = COMMON.merged(SCHEMAS[entity.type])
		for field in schema:
			if field not in entity:
				return "missing " + field
			if not _has_type(entity[field], schema[field]):
				return "%s should be %s" % [field, type_string(schema[field])]
		if int(entity.id) in _seen_ids:
			return "duplicate id %d" % entity.id
		_seen_ids[int(entity.id)] = true
		return ""

	func _has_type(value, type) -> bool:
		# JSON has no integers.
		if type == TYPE_INT and value is float:
			return value == floorf(value)
		return typeof(value) == type


class BinaryFormat:
	enum Tag { NULL, BOOL, INT, FLOAT, STRING, STRING_REF, ARRAY, DICTIONARY }

	const MAGIC := 0x45564153

	var _buffer := StreamPeerBuffer.new()
	var _string_ids: Dictionary[String, int] = {}
	var _strings := PackedStringArray()

	func encode(data: Dictionary) -> PackedByteArray:
		_write(data)
		var body := _buffer.data_array
		var header := PackedByteArray()
		header.resize(8)
		header.encode_u32(0, MAGIC)
		header.encode_u32(4, adler32(body))
		return header + body

	func decode(bytes: PackedByteArray) -> Variant:
		if bytes.size() < 8 or bytes.decode_u32(0) != MAGIC:
			return null
		var body := bytes.slice(8)
		if adler32(body) != bytes.decode_u32(4):
			return null
		_buffer.data_array = body
		return _read()

	static func adler32(bytes: PackedByteArray) -> int:
		var low := 1
		var high := 0
		for byte in bytes:
			low = (low + byte) % 65521
			high = (high + low) % 65521
		return high << 16 | low

	func _write(value: Variant) -> void:
		match typeof(value):
			TYPE_BOOL:
				_buffer.put_u8(Tag.BOOL)
				_buffer.put_u8(int(value))
			TYPE_INT:
				_buffer.put_u8(Tag.INT)
				_buffer.put_32(value)
			TYPE_FLOAT:
				_buffer.put_u8(Tag.FLOAT)
				_buffer.put_float(value)
			TYPE_STRING when _string_ids.has(value):
				_buffer.put_u8(Tag.STRING_REF)
				_buffer.put_u16(_string_ids[value])
			TYPE_STRING:
				_string_ids[value] = _string_ids.size()
				_buffer.put_u8(Tag.STRING)
				_buffer.put_utf8_string(value)
			TYPE_ARRAY:
				_buffer.put_u8(Tag.ARRAY)
				_buffer.put_u16(value.size())
				for element in value:
					_write(element)
			TYPE_DICTIONARY:
				_buffer.put_u8(Tag.DICTIONARY)
				_buffer.put_u16(value.size())
				for key in value:
					_write(key)
					_write(value[key])
			_:
				_buffer.put_u8(Tag.NULL)

	func _read() -> Variant:
		match _buffer.get_u8():
			Tag.BOOL:
				return _buffer.get_u8() != 0
			Tag.INT:
				return _buffer.get_32()
			Tag.FLOAT:
				return _buffer.get_float()
			Tag.STRING:
				_strings.append(_buffer.get_utf8_string())
				return _strings[-1]
			Tag.STRING_REF:
				return _strings[_buffer.get_u16()]
			Tag.ARRAY:
				var array := []
				for i in _buffer.get_u16():
					array.append(_read())
				return array
			Tag.DICTIONARY:
				var dictionary := {}
				for i in _buffer.get_u16():
					var key = _read()
					dictionary[key] = _read()
				return dictionary
		return null


func run(seed_value: int, _tree: SceneTree) -> int:
	_state = seed_value
	var world := _generate_world()
	var validator := Validator.new()
	var checksum := 0
	for i in ROUNDS:
		_play_day(world)
		var text := JSON.stringify(world.to_dict(), "\t")
		world = _load(JSON.parse_string(text), validator)

		var bytes := BinaryFormat.new().encode(world.to_dict())
		var torn := bytes.slice(0, bytes.size() - 1 - _randi() % 100)
		for slot in [torn, bytes]:
			var data = BinaryFormat.new().decode(slot)
			if data != null:
				world = _load(data, validator)
				break
			validator.problems.append("damaged save, trying the backup")

		var old_save := var_to_bytes(_as_damaged_v1(world.to_dict()))
		world = _load(bytes_to_var(old_save), validator)
		checksum = (checksum * 31 + text.hash() + bytes.decode_u32(4)) % 1000000007
	var report := JSON.stringify(world.to_dict()) + "\n".join(validator.problems)
	return (checksum + report.hash()) % 1000000007


func _load(data: Dictionary, validator: Validator) -> World:
	Migrator.new().migrate(data)
	validator.repair(data)
	return World.from_dict(data)


func _generate_world() -> World:
	var world := World.new()
	for index in REGIONS:
		var region := Region.new()
		region.coords = Vector2i(index - 2, _randi() % 5)
		var tile := 0
		for i in REGION_TILES:
			if _randi() % 12 == 0:
				tile = _randi() % 6
			region.tiles.append(tile)
		for i in ENTITIES_PER_REGION:
			var entity := World.create_entity(_pick(["prop", "chest", "villager"]))
			entity.id = index * ENTITIES_PER_REGION + i
			entity.position = Vector2(_randi() % 2048, _randi() % 2048) / 4.0
			entity.tags.append(_pick(["quest", "hidden", "persistent"]))
			if entity is Villager:
				entity.job = _pick(JOBS)
				entity.home_id = _randi() % (REGIONS * ENTITIES_PER_REGION)
				entity.tint = Color.from_rgba8(_randi() % 256, _randi() % 256, _randi() % 256)
			elif entity is Chest:
				entity.locked = _randi() % 4 == 0
			region.entities.append(entity)
		world.regions.append(region)
	return world


func _play_day(world: World) -> void:
	world.day += 1
	world.flags["quest_%02d_done" % (_randi() % 40)] = true
	for region in world.regions:
		region.tiles[_randi() % REGION_TILES] = 6
		for entity in region.entities:
			if entity is Villager:
				entity.health -= _randi() % 8
				if entity.home:
					entity.position = entity.position.move_toward(entity.home.position, 24.0).snappedf(0.25)
					entity.level += 1
			elif entity is Chest and not entity.locked:
				var item = _pick(ITEM_IDS)
				entity.items[item] = entity.items.get(item, 0) + 1 + _randi() % 9


# The save as the first release wrote it, with a few broken entries.
func _as_damaged_v1(data: Dictionary) -> Dictionary:
	data["version"] = 1
	for region in data.regions.values():
		for entity in region.entities:
			entity["x"] = entity.position[0]
			entity["y"] = entity.position[1]
			entity["tags"] = ";".join(entity.tags)
			entity.erase("position")
			if entity.type == "villager":
				entity["type"] = "npc"
				entity["hp"] = entity.health.current
				entity.erase("health")
			match _randi() % 200:
				0:
					entity.erase("id")
				1:
					entity["type"] = "modded_lamp"
				2:
					entity["id"] = _pick([1, "none"])
	return data


func _pick(options: Array):
	return options[_randi() % options.size()]


func _randi() -> int:
	_state = _state * 48271 % 2147483647
	return _state
