## A failed `seed` quotes the string left in its temporary, and an error in hashing a key names the line of the look-up.
extends SceneTree

const T = preload("../support.gd")


func reseed(seeds, words):
	seed(seeds[words[0].length() - 3])


func has(dictionary: Dictionary, keys):
	return dictionary.has(keys[0])


func look_up(holds_itself):
	var key := []
	if holds_itself:
		key.append(key)
	var found = has({1: 2}, [key])
	key.clear()
	return found


func _init() -> void:
	T.once(reseed, [[1], ["old"]], [[["x"], ["old"]]])
	T.once(look_up, [false], [[true]])
	quit()
