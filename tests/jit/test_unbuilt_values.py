"""Seeded programs with short-lived arrays, ranges, records, lambdas and texts, whose contents log their end."""

import random
import unittest

import support
from grammar import FUNCTIONS, SEEDS, expand, main_calling

PRELUDE = """
class Tag:
    var log: Array
    var id: int
    func _init(p_log, p_id):
        log = p_log
        id = p_id
    func _notification(what):
        if what == NOTIFICATION_PREDELETE: log[0] = (log[0] * 31 + id) % 1000003

class Box:
    var item
    var label: String
    var size := 1
    func _init(p_item, p_label = "box"):
        item = p_item
        label = p_label
    func next(by: int) -> Box:
        var other := Box.new(item, label)
        other.size = size + by
        return other

class Bag extends Box:
    var items := [1, 2]
    func _init(p_item):
        super(p_item, "bag")
        items.append(p_item)

var log := [0]
var kept = null
var word := "w"
var lasting := Tag.new(log, 99)
var table := {"w1": 1, "1,2": 2, &"ab": 3, "": 4}
var numbers := [3, 1, 2]

func note(n):
    log[0] = (log[0] * 17 + n) % 1000003
    return n
func tag(n): return Tag.new(log, n)
func pair(x, y): return [x, y]
func either(x, y, first):
    if first: return [x, y]
    return [y, x]
func record(x, n): return {"item": x, "n": n}
func adder(n): return func(x): return x + n
func weigh(x):
    if x is Tag: return x.id
    return x.length() if x is String else int(x != null)

func drive(function: Callable):
    var total = 0
    for tick in 420:
        total += function.callv([tick, tick % 7])
        note(1)
    kept = null
    print("sum ", total, " ", log[0], " ", word.length())
"""

GRAMMAR = {
    "int": "n | i | 2 | note(i) | weigh({item}) | {array}.size() | {record}.n | {text}.length() | {lambda}.call({int})"
    " | table.get({text}, 0) | {box}.size | int({condition}) | {range}.size() | range(n, 9)[i] | len({text})"
    " | numbers.reduce(func(s, x): return s + x * n, {int}) | numbers.map({lambda})[i] | {record}.get(<none>, 5)",
    "item": "n | tag({int}) | tag(i) | lasting | word | null | {text} | {array}[0] | {array}[i & 1] | {array}.back()"
    " | {record}.item | {record}[<item>] | {box}.item | [n] | {range} | Transform2D(0.0, Vector2(n, i))",
    "text": "word | <ab> | <> | str({int}) | ({text} + {text}) | str({int}, <,>, {text}) | {box}.label"
    " | word.repeat(tick / 9) | (<format> % [{text}, {int}]) | ({text} + &<ab>)",
    "array": "a | a | [{item}, {item}] | pair({item}, {int}) | either({item}, {item}, {condition})",
    "range": "range({int} & 3) | range(n, i, -2) | range(-1, n, 1 + i) | range(i, 5)",
    "record": "r | r | record({item}, {int}) | @(<item>: {item}, <n>: {int})@",
    "lambda": "f | f | adder({int}) | (func(x): return x + n) | (func(x): return note(x) + weigh(held)) | note",
    "box": "b | b | Box.new({item}) | Box.new({item}, {text}) | {box}.next({int}) | Bag.new({item})",
    "condition": "i & 1 == 0 | tick > 350 | tick == 400 | {text} == {text} | {text} < {text} | {int} in {range}"
    " | {int} in [n, 2, i] | {text} in [word, <ab>] | {text} in table | {record}.has(<n>) | numbers.any({lambda})",
    "value": "{array} | {record} | {lambda} | {box} | {range} | {text}",
    "statement": "sum += {int} | {simple} | {simple} | {simple} | if {condition}: {simple} | if {condition}: continue"
    " | for x in {array}: sum += weigh(x) | for x in {range}: sum += x | if tick > 405: kept = {value}"
    " | if tick == 390: return weigh({item})",
    "simple": "sum += {int} | a = {array} | r = {record} | f = {lambda} | b = {box} | a[0] = {item} | a[i & 1] = {item}"
    " | r.item = {item} | r.n += 1 | b.item = {item} | held = {item} | note(3) | word = {text}.right(5)"
    " | table[{text}] = n | table.erase({text}) | s += {text} + <.>"
    " | numbers.sort_custom(func(x, y): return x * (i - 1) < y * (i - 1))",
}
# Braces belong to the grammar, and quotes would crowd it.
SPELLINGS = {"@(": "{", ")@": "}", "<,>": '","', "<.>": '"."', "<>": '""', "<format>": '"é%s,%d"'} | {
    f"<{word}>": f'"{word}"' for word in ["ab", "item", "n", "none"]
}
LOCALS = ["a = [tag(1), n]", "r = record(tag(2), n)", "f = adder(n)", "b = Box.new(tag(3))"]


def program(seed):
    generator = random.Random(seed)
    lines = []
    for name in FUNCTIONS:
        outside = generator.sample(LOCALS, generator.randint(0, len(LOCALS)))
        lines += [f"func {name}(tick, n):", "    var sum = 0", "    var held = null", '    var s := ""']
        lines += [f"    var {local}" for local in outside] + ["    for i in 3:"]
        lines += [f"        var {local}" for local in LOCALS if local not in outside]
        lines += ["        " + expand("{statement}", GRAMMAR, generator) for _ in range(generator.randint(2, 5))]
        lines += ["    note(2)", "    return sum + s.hash() % 7"]
    text = "\n".join(lines) + "\n"
    for short, spelling in SPELLINGS.items():
        text = text.replace(short, spelling)
    return PRELUDE + text + main_calling("drive")


class UnbuiltValueTest(unittest.TestCase):
    def test_random_programs_print_what_the_vm_prints(self):
        for seed in SEEDS:
            with self.subTest(seed):
                support.compare(program(seed), " ".join(FUNCTIONS), shows="sum")
