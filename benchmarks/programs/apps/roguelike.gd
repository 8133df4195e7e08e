extends RefCounted
## A roguelike's turn engine: dungeon, field of view, energy scheduler, AI, items, effects, log. Mixed.

const FLOORS := 6
const TICKS_PER_FLOOR := 150
const ACTION_COST := 100
const SIGHT := 7
const DIRECTIONS: Array[Vector2i] = [Vector2i.UP, Vector2i.RIGHT, Vector2i.DOWN, Vector2i.LEFT]
const MONSTERS := {
	"rat": {"hp": 6, "power": 3, "speed": 120, "coward": true},
	"goblin": {"hp": 12, "power": 5, "speed": 100, "coward": true},
	"spider": {"hp": 9, "power": 3, "speed": 130, "inflicts": "poison"},
	"ghoul": {"hp": 18, "power": 5, "speed": 80, "inflicts": "slow"},
	"ogre": {"hp": 30, "power": 9, "speed": 60, "inflicts": "stun"},
}
const ITEMS := [
	{"name": "healing potion", "use": "heal", "amount": 25},
	{"name": "troll tonic", "use": "effect", "effect": "regeneration"},
	{"name": "quicksilver", "use": "effect", "effect": "haste"},
	{"name": "scroll of fire", "use": "blast", "amount": 10},
	{"name": "whetstone", "use": "sharpen", "amount": 1},
]

var _dice: Dice
var _dungeon: Dungeon
var _log: MessageLog
var _hero: Creature
var _creatures: Array[Creature] = []
var _loot := {}
var _experience := 0


class Dice:
	var _state: int

	func _init(seed_value: int) -> void:
		_state = seed_value

	func between(low: int, high: int) -> int:
		_state = _state * 48271 % 2147483647
		return low + _state % (high - low + 1)

	func chance(percent: int) -> bool:
		return between(1, 100) <= percent

	func pick(options: Array):
		return options[between(0, options.size() - 1)]

	func point_in(room: Rect2i) -> Vector2i:
		return room.position + Vector2i(between(0, room.size.x - 1), between(0, room.size.y - 1))


class MessageLog:
	const CAPACITY = 50

	var entries = []
	var digest = 0

	func add(text):
		text = text[0].to_upper() + text.substr(1)
		digest = (digest * 31 + text.hash()) % 1000000007
		if not entries.is_empty() and entries.back().text == text:
			entries.back().count += 1
			return
		entries.append({"text": text, "count": 1})
		if entries.size() > CAPACITY:
			entries.pop_front()

	func render(line_count):
		var lines = PackedStringArray()
		for entry in entries.slice(-line_count):
			lines.append(entry.text if entry.count == 1 else "%s (x%d)" % [entry.text, entry.count])
		return "\n".join(lines)


class Dungeon:
	enum Tile { WALL, FLOOR }

	const BOUNDS := Rect2i(0, 0, 56, 36)
	const OCTANTS := [
		[1, 0, 0, 1], [0, 1, 1, 0], [0, -1, 1, 0], [-1, 0, 0, 1],
		[-1, 0, 0, -1], [0, -1, -1, 0], [0, 1, -1, 0], [1, 0, 0, -1],
	]

	var rooms: Array[Rect2i] = []
	var visible := {}
	var explored := {}
	var occupants: Dictionary[Vector2i, Creature] = {}
	var _tiles: Array[int] = []
	var _astar := AStarGrid2D.new()

	func _init(dice: Dice) -> void:
		_tiles.resize(BOUNDS.get_area())
		_tiles.fill(Tile.WALL)
		_astar.region = BOUNDS
		_astar.diagonal_mode = AStarGrid2D.DIAGONAL_MODE_NEVER
		_astar.update()
		_astar.fill_solid_region(BOUNDS)
		for attempt in 50:
			var size := Vector2i(dice.between(4, 10), dice.between(4, 8))
			var room := Rect2i(dice.point_in(Rect2i(Vector2i.ONE, BOUNDS.size - size - Vector2i.ONE)), size)
			if rooms.any(func(other): return other.grow(1).intersects(room)):
				continue
			_carve(room)
			if not rooms.is_empty():
				_connect_rooms(rooms.back().get_center(), room.get_center())
			rooms.append(room)

	func is_wall(cell: Vector2i) -> bool:
		return not BOUNDS.has_point(cell) or _tiles[cell.y * BOUNDS.size.x + cell.x] == Tile.WALL

	func is_free(cell: Vector2i) -> bool:
		return not is_wall(cell) and not occupants.has(cell)

	func find_path(from: Vector2i, to: Vector2i) -> Array[Vector2i]:
		return _astar.get_id_path(from, to)

	# Breadth-first search for the first step towards the nearest cell that satisfies is_goal.
	func step_to_nearest(from: Vector2i, is_goal: Callable) -> Vector2i:
		var first_steps := {from: Vector2i.ZERO}
		var frontier: Array[Vector2i] = [from]
		while not frontier.is_empty():
			var cell: Vector2i = frontier.pop_front()
			if is_goal.call(cell):
				return first_steps[cell]
			for direction in DIRECTIONS:
				var next := cell + direction
				if not is_wall(next) and next not in first_steps:
					first_steps[next] = direction if cell == from else first_steps[cell]
					frontier.append(next)
		return Vector2i.ZERO

	func update_view(origin: Vector2i) -> void:
		visible = {origin: true}
		for octant in OCTANTS:
			_cast_light(origin, 1, 1.0, 0.0, octant)
		explored.merge(visible)

	func _cast_light(origin: Vector2i, row: int, start: float, end: float, octant: Array) -> void:
		if start < end:
			return
		var next_start := start
		for distance in range(row, SIGHT + 1):
			var blocked := false
			var dy := -distance
			for dx in range(-distance, 1):
				var left := (dx - 0.5) / (dy + 0.5)
				var right := (dx + 0.5) / (dy - 0.5)
				if start < right:
					continue
				if end > left:
					break
				var cell := origin + Vector2i(dx * octant[0] + dy * octant[1], dx * octant[2] + dy * octant[3])
				if dx * dx + dy * dy <= SIGHT * SIGHT:
					visible[cell] = true
				if is_wall(cell):
					if not blocked:
						_cast_light(origin, distance + 1, start, left, octant)
					blocked = true
					next_start = right
				elif blocked:
					blocked = false
					start = next_start
			if blocked:
				break

	func _connect_rooms(from: Vector2i, to: Vector2i) -> void:
		var corner := Vector2i(to.x, from.y)
		_carve(Rect2i(from.min(corner), (from - corner).abs() + Vector2i.ONE))
		_carve(Rect2i(to.min(corner), (to - corner).abs() + Vector2i.ONE))

	func _carve(area: Rect2i) -> void:
		_astar.fill_solid_region(area, false)
		for y in range(area.position.y, area.end.y):
			for x in range(area.position.x, area.end.x):
				_tiles[y * BOUNDS.size.x + x] = Tile.FLOOR


class Creature:
	signal died(creature: Creature)
	signal effect_ended(creature: Creature, effect: String)

	var title: String
	var data: Dictionary
	var cell: Vector2i
	var hp: int
	var max_hp: int
	var power: int
	var energy := 0
	var effects := {}
	var pack := []
	var last_seen = null
	var speed: int:
		get:
			var result: float = data.speed
			if "haste" in effects:
				result *= 1.5
			if "slow" in effects:
				result *= 0.6
			return int(result)

	func _init(p_title: String, p_data: Dictionary) -> void:
		title = p_title
		data = p_data
		max_hp = data.hp
		hp = max_hp
		power = data.power

	func is_alive() -> bool:
		return hp > 0

	func heal(amount: int) -> void:
		hp = mini(hp + amount, max_hp)

	func take_damage(amount: int) -> void:
		if not is_alive():
			return
		hp -= amount
		if hp <= 0:
			died.emit(self)

	func tick_effects() -> void:
		for effect in effects.keys():
			match effect:
				"poison", "burning":
					take_damage(1)
				"regeneration" when is_alive():
					heal(2)
			effects[effect] -= 1
			if effects[effect] <= 0:
				effects.erase(effect)
				effect_ended.emit(self, effect)


func run(seed_value: int, _tree: SceneTree) -> int:
	_dice = Dice.new(seed_value)
	_log = MessageLog.new()
	_experience = 0
	_hero = Creature.new("the hero", {"hp": 80, "power": 7, "speed": 100})
	_hero.died.connect(_on_hero_died)
	_hero.effect_ended.connect(_on_effect_ended)
	var checksum := 0
	for depth in FLOORS:
		_enter_floor(depth)
		for tick in TICKS_PER_FLOOR:
			_tick()
			var status := "HP %d/%d  XP %d\n%s" % [_hero.hp, _hero.max_hp, _experience, _log.render(4)]
			checksum = (checksum * 31 + status.hash() + _dungeon.explored.size()) % 1000000007
	return (checksum + _log.digest) % 1000000007


func _enter_floor(depth: int) -> void:
	_dungeon = Dungeon.new(_dice)
	_creatures.clear()
	_loot.clear()
	_place(_hero, _dungeon.rooms[0].get_center())
	for room: Rect2i in _dungeon.rooms.slice(1):
		_loot[_dice.point_in(room)] = _dice.pick(ITEMS)
		for i in _dice.between(1, 3):
			var cell := _dice.point_in(room)
			if not _dungeon.is_free(cell):
				continue
			var kind: String = _dice.pick(MONSTERS.keys())
			var monster := Creature.new("the " + kind, MONSTERS[kind])
			monster.power += depth
			monster.died.connect(_on_monster_died)
			monster.effect_ended.connect(_on_effect_ended)
			_place(monster, cell)
	_dungeon.update_view(_hero.cell)
	_log.add("the hero descends to floor %d." % (depth + 1))


func _place(creature: Creature, cell: Vector2i) -> void:
	creature.cell = cell
	_dungeon.occupants[cell] = creature
	_creatures.append(creature)


func _tick() -> void:
	for creature in _creatures:
		creature.energy += creature.speed
	var queue := _creatures.filter(func(creature): return creature.energy >= ACTION_COST)
	queue.sort_custom(func(a, b): return a.energy > b.energy)
	for creature: Creature in queue:
		while creature.is_alive() and creature.energy >= ACTION_COST:
			creature.energy -= ACTION_COST
			creature.tick_effects()
			if not creature.is_alive() or creature.effects.has("stun"):
				continue
			if creature == _hero:
				_take_hero_turn()
			else:
				_take_monster_turn(creature)


func _take_hero_turn() -> void:
	var foes := _creatures.filter(func(other): return other != _hero and other.cell in _dungeon.visible)
	for item in _hero.pack:
		if _try_item(item, foes):
			_hero.pack.erase(item)
			return
	if foes.is_empty():
		_move(_hero, _dungeon.step_to_nearest(_hero.cell, _is_worth_a_visit))
	else:
		foes.sort_custom(_is_nearer)
		_approach(_hero, foes[0].cell)
	if _loot.has(_hero.cell):
		_hero.pack.append(_loot[_hero.cell])
		_log.add("the hero picks up a {name}.".format(_loot[_hero.cell]))
		_loot.erase(_hero.cell)
	_dungeon.update_view(_hero.cell)


func _is_worth_a_visit(cell: Vector2i) -> bool:
	return _loot.has(cell) or not _dungeon.explored.has(cell)


func _is_nearer(a: Creature, b: Creature) -> bool:
	return a.cell.distance_squared_to(_hero.cell) < b.cell.distance_squared_to(_hero.cell)


func _try_item(item, foes) -> bool:
	match item.use:
		"heal" when _hero.hp < _hero.max_hp * 0.5:
			_hero.heal(item.amount)
		"effect" when not foes.is_empty():
			_hero.effects[item.effect] = 10
		"blast" when foes.size() >= 2:
			for foe in foes:
				foe.effects["burning"] = 4
				foe.take_damage(item.amount)
		"sharpen" when foes.is_empty():
			_hero.power += item.amount
		_:
			return false
	_log.add("the hero uses the %s." % item.name)
	return true


func _take_monster_turn(monster: Creature) -> void:
	if _dungeon.visible.has(monster.cell):
		if monster.last_seen == null:
			_log.add(monster.title + " notices the hero.")
		monster.last_seen = _hero.cell
	elif monster.last_seen == monster.cell:
		monster.last_seen = null

	if monster.last_seen == null:
		_move(monster, _dice.pick(DIRECTIONS))
	elif monster.data.get("coward", false) and monster.hp * 3 < monster.max_hp:
		var away := monster.cell - _hero.cell
		_move(monster, Vector2i(signi(away.x), 0) if absi(away.x) > absi(away.y) else Vector2i(0, signi(away.y)))
	else:
		_approach(monster, monster.last_seen)


func _approach(creature: Creature, goal: Vector2i) -> void:
	var path := _dungeon.find_path(creature.cell, goal)
	if path.size() > 1:
		_move(creature, path[1] - creature.cell)


func _move(creature: Creature, direction: Vector2i) -> void:
	var target := creature.cell + direction
	var other: Creature = _dungeon.occupants.get(target)
	if other and (other == _hero) != (creature == _hero):
		_attack(creature, other)
	elif _dungeon.is_free(target):
		_dungeon.occupants.erase(creature.cell)
		_dungeon.occupants[target] = creature
		creature.cell = target


func _attack(attacker: Creature, defender: Creature) -> void:
	if _dice.chance(20):
		_log.add("%s misses %s." % [attacker.title, defender.title])
		return
	var damage := _dice.between(1, attacker.power)
	_log.add("%s hits %s for %d." % [attacker.title, defender.title, damage])
	if attacker.data.has("inflicts") and _dice.chance(30):
		defender.effects[attacker.data.inflicts] = _dice.between(2, 5)
		_log.add("%s suffers %s!" % [defender.title, attacker.data.inflicts])
	defender.take_damage(damage)


func _on_monster_died(monster: Creature) -> void:
	_log.add(monster.title + " dies.")
	_dungeon.occupants.erase(monster.cell)
	_creatures.erase(monster)
	_experience += monster.max_hp
	if _dice.chance(30):
		_loot[monster.cell] = _dice.pick(ITEMS)


func _on_hero_died(hero: Creature) -> void:
	_log.add("an amulet shatters, and the hero rises again.")
	hero.hp = hero.max_hp


func _on_effect_ended(creature: Creature, effect: String) -> void:
	if creature.cell in _dungeon.visible:
		_log.add("the %s wears off %s." % [effect, creature.title])
