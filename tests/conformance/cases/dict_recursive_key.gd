## A key that holds itself prints one error each time the VM hashes it, in the frame that uses it.
extends SceneTree

const T = preload("../support.gd")


func store(dictionary, keys):
	dictionary[keys[0]] = 1
	return dictionary.size()


func fetch(dictionary, keys):
	return dictionary.get(keys[0], 0) + dictionary.get(keys[0], 0)


func ignore(dictionary, keys):
	var _found = dictionary.has(keys[0])


func literal(_dictionary, keys):
	return {0: 0, keys[0]: 1}.size()


func with_key(use: Callable, holds_itself):
	var key := []
	key.append(key if holds_itself else [])
	var result = use.call({1: 2}, [key])
	key.clear()
	return result


func _init() -> void:
	for use in [store, fetch, ignore, literal]:
		T.once(with_key, [use, false], [[use, true]])
	quit()
