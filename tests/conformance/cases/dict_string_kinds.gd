extends SceneTree
## A String and a StringName with the same text are one key.

const T = preload("../support.gd")


func by_name(record: Dictionary, key: StringName) -> Array:
	return [record.get(key, "none"), record.hp]


func by_text(record: Dictionary, key: String) -> Array:
	return [record.get(key, "none"), record["hp"]]


func _init() -> void:
	var texts := {"hp": 1, "": 2, "né": 3}
	var names := {&"hp": 4, &"": 5, &"né": 6}
	T.probe(by_name, [texts, &"hp"], [[texts, &""], [texts, &"né"], [texts, &"h"], [names, &""]])
	T.probe(by_text, [names, "hp"], [[names, ""], [names, "né"], [names, "h"], [texts, ""]])
	quit()
