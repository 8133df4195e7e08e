extends SceneTree
## Setting a character changes that one variable, and no copy of it. An empty text removes the character.

const T = preload("../support.gd")

var text := ""


func in_local(start: String, index: int, with: String) -> Array:
	var local := start + "."
	var before := local
	local[index] = with
	local[0] = local
	return [start, before, local, local.length()]


func in_member(start, index, with) -> Array:
	text = start + "."
	var before := text
	var first := text[0]
	text[index] = with
	var between := text[0]
	text[0] = "#"
	return [before, first, between, text, text.length()]


func in_loop(words: Array, with: String) -> Array:
	var changed := []
	for word: String in words:
		word[0] = with
		changed.append(word)
	for character in "ab":
		character[0] = with
		changed.append(character)
	return [words, changed, "ab"[0]]


func after_pop(start: String) -> Array:
	var stack := []
	stack.append(start + ".")
	var peeked = stack[0]
	var top = stack.pop_back()
	top[0] = "#"
	return [peeked, top]


func _init() -> void:
	var edges := [["abc", 0, "世界"], ["abc", -1, "x"], ["abc", 3, ""], ["a", 0, ""], ["é", -2, "\U01f600"]]
	T.probe(in_local, ["abc", 1, "x"], edges)
	T.probe(in_member, ["abc", 1, "x"], edges)
	T.probe(in_loop, [["one", "one", "two"], "x"], [[["a", "a"], ""], [[], "yz"]])
	T.probe(after_pop, ["abc"], [[""]])
	quit()
