extends RefCounted
## An inventory screen on Controls: stacks, sorting, filters, tooltips, drag and drop, crafting. Mixed.

enum Category { MATERIAL, FOOD, WEAPON, ARMOUR }
enum SortMode { NAME, VALUE, CATEGORY }

const ACTIONS := 1500
const METALS := ["copper", "iron", "silver", "mithril"]
const RARITY_NAMES := ["Common", "Uncommon", "Rare", "Epic"]
const RARITY_COLOURS := [Color.WHITE, Color.LIME_GREEN, Color.DODGER_BLUE, Color.MEDIUM_PURPLE]
const SEARCHES := ["", "", "ore", "Iron", "sword", "br"]

var _state := 1
var _items: Dictionary[String, Item] = {}
var _recipes := []


class Item extends Resource:
	@export var id := ""
	@export var title := ""
	@export var category := Category.MATERIAL
	@export var rarity := 0
	@export var value := 1
	@export var weight := 0.5
	@export var max_stack := 20
	@export var stats := {}


class Stack:
	var item: Item
	var count: int

	func _init(p_item: Item, p_count: int) -> void:
		item = p_item
		count = p_count

	func room() -> int:
		return item.max_stack - count


class Inventory:
	signal slot_changed(index: int)
	signal changed

	var slots: Array[Stack] = []

	func _init(size: int) -> void:
		slots.resize(size)

	func set_slot(index: int, stack: Stack) -> void:
		slots[index] = stack if stack and stack.count > 0 else null
		slot_changed.emit(index)

	## Returns how many did not fit.
	func add(item: Item, amount: int) -> int:
		for i in slots.size():
			var stack := slots[i]
			if amount > 0 and stack and stack.item == item and stack.room() > 0:
				var moved := mini(amount, stack.room())
				stack.count += moved
				amount -= moved
				slot_changed.emit(i)
		while amount > 0 and slots.has(null):
			var moved := mini(amount, item.max_stack)
			set_slot(slots.find(null), Stack.new(item, moved))
			amount -= moved
		changed.emit()
		return amount

	func remove(id: String, amount: int) -> void:
		for i in range(slots.size() - 1, -1, -1):
			var stack := slots[i]
			if stack and stack.item.id == id:
				var taken := mini(amount, stack.count)
				stack.count -= taken
				amount -= taken
				set_slot(i, stack)
				if amount == 0:
					break
		changed.emit()

	func count_of(id: String) -> int:
		var total := 0
		for stack in slots:
			if stack and stack.item.id == id:
				total += stack.count
		return total

	func stacks() -> Array:
		return slots.filter(func(stack): return stack != null)

	func sort(mode: SortMode) -> void:
		var sorted := stacks()
		sorted.sort_custom(_comes_before.bind(mode))
		for i in slots.size():
			set_slot(i, sorted[i] if i < sorted.size() else null)
		changed.emit()

	func _comes_before(a: Stack, b: Stack, mode: SortMode) -> bool:
		if mode == SortMode.VALUE and a.item.value != b.item.value:
			return a.item.value > b.item.value
		if mode == SortMode.CATEGORY and a.item.category != b.item.category:
			return a.item.category < b.item.category
		if a.item != b.item:
			return a.item.title.naturalnocasecmp_to(b.item.title) < 0
		return a.count > b.count


class SlotView extends PanelContainer:
	signal hovered(stack: Stack)

	var inventory: Inventory
	var index := 0
	var icon := ColorRect.new()
	var count_label := Label.new()
	var stack: Stack:
		get:
			return inventory.slots[index]

	func _ready() -> void:
		custom_minimum_size = Vector2(48, 48)
		count_label.horizontal_alignment = HORIZONTAL_ALIGNMENT_RIGHT
		add_child(icon)
		add_child(count_label)
		mouse_entered.connect(func(): hovered.emit(stack))

	func refresh(filter: Callable) -> void:
		if stack == null:
			icon.color = Color.TRANSPARENT
			count_label.text = ""
			tooltip_text = ""
			modulate.a = 1.0
			return
		icon.color = RARITY_COLOURS[stack.item.rarity]
		count_label.text = str(stack.count) if stack.count > 1 else ""
		tooltip_text = stack.item.title
		modulate.a = 1.0 if filter.call(stack.item) else 0.25

	func make_drag_data(split: bool) -> Variant:
		if stack == null:
			return null
		return {"source": self, "count": ceili(stack.count / 2.0) if split else stack.count}

	func _can_drop_data(_at_position: Vector2, data: Variant) -> bool:
		if not data is Dictionary or data.source == self:
			return false
		var dragged = data.source.stack
		return stack == null or stack.item == dragged.item or data.count == dragged.count

	func _drop_data(_at_position: Vector2, data: Variant) -> void:
		var source = data.source
		var dragged = source.stack
		var target = stack if stack else Stack.new(dragged.item, 0)
		if target.item == dragged.item:
			var moved = min(data.count, target.room())
			target.count += moved
			dragged.count -= moved
			inventory.set_slot(index, target)
			source.inventory.set_slot(source.index, dragged)
		else:
			inventory.set_slot(index, dragged)
			source.inventory.set_slot(source.index, target)
		inventory.changed.emit()
		if source.inventory != inventory:
			source.inventory.changed.emit()


class InventoryPanel extends VBoxContainer:
	signal slot_hovered(stack: Stack)

	var inventory: Inventory
	var search := LineEdit.new()
	var grid := GridContainer.new()
	var summary := Label.new()
	var category := -1:
		set(value):
			category = value
			_refresh_slots()

	func _init(p_inventory: Inventory) -> void:
		inventory = p_inventory

	func _ready() -> void:
		grid.columns = 8
		for child in [search, grid, summary]:
			add_child(child)
		for i in inventory.slots.size():
			var view := SlotView.new()
			view.inventory = inventory
			view.index = i
			view.hovered.connect(slot_hovered.emit)
			grid.add_child(view)
		search.text_changed.connect(_refresh_slots.unbind(1))
		inventory.slot_changed.connect(_on_slot_changed)
		inventory.changed.connect(_on_inventory_changed)

	func _passes_filter(item: Item) -> bool:
		if category != -1 and item.category != category:
			return false
		return search.text.is_empty() or search.text.to_lower() in item.title.to_lower()

	func _refresh_slots() -> void:
		for view in grid.get_children():
			view.refresh(_passes_filter)

	func _on_slot_changed(index: int) -> void:
		grid.get_child(index).refresh(_passes_filter)

	func _on_inventory_changed() -> void:
		var stacks := inventory.stacks()
		var weight := 0.0
		for stack in stacks:
			weight += stack.item.weight * stack.count
		var worth = stacks.reduce(func(sum, stack): return sum + stack.item.value * stack.count, 0)
		summary.text = "%d/%d slots, %.1f kg, %d gold" % [stacks.size(), inventory.slots.size(), weight, worth]
		summary.self_modulate = Color.ORANGE_RED if weight > 150.0 else Color.WHITE


class Tooltip extends PanelContainer:
	var label := Label.new()

	func _ready():
		add_child(label)

	func show_stack(stack):
		visible = stack != null
		if not visible:
			return
		var item = stack.item
		var lines = [item.title, RARITY_NAMES[item.rarity] + " " + Category.keys()[item.category].to_lower()]
		for stat in item.stats:
			lines.append("%+d %s" % [item.stats[stat], stat.capitalize()])
		lines.append("Sells for {each} ({all} in all)".format({"each": item.value, "all": item.value * stack.count}))
		label.text = "\n".join(lines)
		label.self_modulate = RARITY_COLOURS[item.rarity]


class RecipeRow extends HBoxContainer:
	signal crafted(item: Item)

	var recipe: Dictionary
	var inventory: Inventory
	var label := Label.new()
	var button := Button.new()

	func _ready() -> void:
		add_child(label)
		add_child(button)
		button.text = "Craft"
		button.pressed.connect(_on_button_pressed)
		inventory.changed.connect(_refresh)
		_refresh()

	func _refresh() -> void:
		var parts := PackedStringArray()
		var can_craft := true
		for id in recipe.needs:
			var owned := inventory.count_of(id)
			can_craft = can_craft and owned >= recipe.needs[id]
			parts.append("%s %d/%d" % [id.replace("_", " "), owned, recipe.needs[id]])
		label.text = recipe.result.title + ": " + ", ".join(parts)
		button.disabled = not can_craft

	func _on_button_pressed() -> void:
		for id in recipe.needs:
			inventory.remove(id, recipe.needs[id])
		inventory.add(recipe.result, 1)
		crafted.emit(recipe.result)


class Screen extends HBoxContainer:
	var bag := InventoryPanel.new(Inventory.new(32))
	var chest := InventoryPanel.new(Inventory.new(24))
	var tooltip := Tooltip.new()
	var recipe_list := VBoxContainer.new()
	var toasts := VBoxContainer.new()

	func _ready() -> void:
		for child in [bag, chest, recipe_list, tooltip, toasts]:
			add_child(child)
		bag.slot_hovered.connect(tooltip.show_stack)
		chest.slot_hovered.connect(tooltip.show_stack)

	func add_recipe(recipe: Dictionary) -> void:
		var row := RecipeRow.new()
		row.recipe = recipe
		row.inventory = bag.inventory
		row.crafted.connect(func(item): toast("Crafted " + item.title))
		recipe_list.add_child(row)

	func toast(text: String) -> void:
		var label := Label.new()
		label.text = text
		toasts.add_child(label)
		if toasts.get_child_count() > 4:
			toasts.get_child(0).free()


func run(seed_value: int, tree: SceneTree) -> int:
	_state = seed_value
	_build_database()
	var screen := Screen.new()
	tree.root.add_child(screen)
	for recipe in _recipes:
		screen.add_recipe(recipe)
	var checksum := 0
	for i in ACTIONS:
		_play_action(screen)
		var shown := screen.bag.summary.text + screen.chest.summary.text + screen.tooltip.label.text
		checksum = (checksum * 31 + shown.hash()) % 1000000007
		if i % 50 == 0:
			checksum = _digest(screen, checksum)
	screen.free()
	return checksum


func _build_database() -> void:
	_items.clear()
	_recipes.clear()
	for id in ["oak_plank", "leather", "coal", "wheat"]:
		_define(id, Category.MATERIAL, 0)
	_define("apple", Category.FOOD, 0, {"health": 5})
	_recipes.append({"result": _define("bread", Category.FOOD, 0, {"health": 15}), "needs": {"wheat": 3}})
	for tier in METALS.size():
		var metal: String = METALS[tier]
		var ore := _define(metal + "_ore", Category.MATERIAL, tier)
		var bar := _define(metal + "_bar", Category.MATERIAL, tier)
		var sword := _define(metal + "_sword", Category.WEAPON, tier, {"damage": 4 + tier * 3, "crit_chance": tier})
		_define(metal + "_helm", Category.ARMOUR, tier, {"defence": 2 + tier, "move_speed": -1})
		_recipes.append({"result": bar, "needs": {ore.id: 2, "coal": 1}})
		_recipes.append({"result": sword, "needs": {bar.id: 3, "oak_plank": 1}})


func _define(id: String, category: Category, rarity: int, stats := {}) -> Item:
	var item := Item.new()
	item.id = id
	item.title = id.capitalize()
	item.category = category
	item.rarity = rarity
	item.stats = stats
	item.value = (1 + _randi() % 12) * (rarity + 1)
	item.weight = 0.25 * (1 + _randi() % 8)
	item.max_stack = 1 if category >= Category.WEAPON else 20
	_items[id] = item
	return item


func _play_action(screen: Screen) -> void:
	var panel := screen.chest if _randi() % 3 == 0 else screen.bag
	var view: SlotView = _pick(panel.grid.get_children())
	match _randi() % 14:
		0, 1, 2:
			var item: Item = _pick(_items.values())
			if panel.inventory.add(item, 1 + _randi() % item.max_stack) > 0:
				screen.toast("No room for " + item.title)
		3, 4, 5:
			var target: SlotView = _pick(_pick([screen.bag, screen.chest]).grid.get_children())
			var data = view.make_drag_data(_randi() % 4 == 0)
			if target._can_drop_data(Vector2.ZERO, data):
				target._drop_data(Vector2.ZERO, data)
		6, 7:
			view.mouse_entered.emit()
		8:
			var rows := screen.recipe_list.get_children().filter(func(row): return not row.button.disabled)
			if not rows.is_empty():
				_pick(rows).button.pressed.emit()
		9:
			panel.inventory.sort(_pick(SortMode.values()))
		10:
			panel.search.text = _pick(SEARCHES)
			panel.search.text_changed.emit(panel.search.text)
			panel.category = _pick([-1, -1] + Category.values())
		_:
			if view.stack:
				screen.toast("Sold %d x %s" % [view.stack.count, view.stack.item.title])
				panel.inventory.remove(view.stack.item.id, view.stack.count)


func _digest(node: Node, checksum: int) -> int:
	if node is Label:
		checksum = (checksum * 31 + node.text.hash()) % 1000000007
	elif node is SlotView:
		checksum += int(node.modulate.a * 4.0) + node.tooltip_text.length()
	for child in node.get_children():
		checksum = _digest(child, checksum)
	return checksum


func _pick(options: Array):
	return options[_randi() % options.size()]


func _randi() -> int:
	_state = _state * 48271 % 2147483647
	return _state
