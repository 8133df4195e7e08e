extends SceneTree
## A store under a key that holds itself prints the errors of one hashing, also while it is recorded.

const T = preload("../support.gd")


func store(dictionary: Dictionary, keys: Array):
	dictionary[keys[0]] = 1


func store_under(key, holds_itself):
	if holds_itself:
		key.append(key)
	var dictionary := {2: 2}
	store(dictionary, [key])
	if holds_itself:
		key.clear()
	return dictionary.size()


func _init() -> void:
	T.once(store_under, [1, false], [[[], true]])
	quit()
