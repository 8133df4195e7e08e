extends SceneTree
## Joined strings compare and look up the same, whatever their length and pieces.

const T = preload("../support.gd")

var table := {"": 0, "1,2": 12, &"-1,é": 3, "x".repeat(300) + ",0": 4}
var text := ""


func as_key(left, right) -> Array:
	return [table.get(str(left) + "," + str(right)), (str(left, right) + "").length(), str(left) + "" in table]


func compared(left: String, right: String) -> Array:
	return [left + right == right + left, left + right < right + "a", left + right != "", len(left + left)]


func appended(start: String, count: int) -> Array:
	var local := start
	text = start
	for i in count:
		local += local + str(i) + local
		text += str(text.length(), text)
	return [local, text, start]


func formatted(number, word) -> Array:
	return ["é%d%s" % [number, word], "%s" % word, "%s and %s." % [word, number], "100%% %s" % [word]]


func with_names(word: String, name: StringName) -> Array:
	var path: NodePath = word
	var back: String = name
	return [word + name, name + name, word == name, name != word, str(name, 1), path, back]


func _init() -> void:
	T.probe(as_key, [1, 2], [[-1, "é"], ["", ""], [T.INT_MIN, T.INT_MAX], ["x".repeat(300), 0], [1.5, null]])
	T.probe(compared, ["a", "b"], [["", ""], ["ab", "abab"], ["y".repeat(99), "z"], ["y".repeat(200), "y"]])
	T.probe(appended, ["s", 2], [["", 1], ["", 0], ["é", 3]])
	T.probe(formatted, [1, "a"], [[T.INT_MIN, ""], [-5, &"name"], [2.7, 3], [0, null], [1, Vector2.ONE]])
	T.probe(with_names, ["a", &"b"], [["", &""], ["same", &"same"], ["x", &""]])
	quit()
