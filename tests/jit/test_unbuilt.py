"""Seeded programs whose short-lived objects are aliased, changed, leaked and caught by exits."""

import random
import unittest

import support
from grammar import FUNCTIONS, SEEDS, expand, main_calling

PRELUDE = """
class P:
    var x = 1
    var y: float = 2.0
    var v := Vector2.ONE
    var capped := 0:
        set(value): capped = value if value < 50 else 50
    func _init(p_x = 3, p_y = 0.5):
        x = p_x
        if p_y > 4: self.y = p_y * 2
        v.x += y
    func plus(other: P) -> P: return P.new(x + other.x, other.y)
    func grow(by):
        x += by
        v.y -= 1
        return self
    func size(): return x + y

class Q extends P:
    var z := 7
    func _init(p_x):
        super(p_x, p_x)
        z += x
    func size(): return super() + z

class Noisy:
    func _notification(what):
        if what == NOTIFICATION_PREDELETE: print("freed")

var kept = P.new()
var weak = weakref(null)

func drive(function: Callable):
    var total = 0
    for tick in 420:
        total += function.callv([tick, tick % 7 if tick < 380 or tick & 1 else 2.5])
    print(total, " ", kept.size(), " ", kept.v, " ", weak.get_ref() != null)
"""
# Each object that is built takes the next id. This stops before the late ticks, which leak the objects.
COUNT_BUILT = """
func next_id(): return (RefCounted.new().get_instance_id() >> 24) & 0xffffffff

func count_built(function: Callable):
    for tick in 340:
        function.callv([tick, tick % 7])
    var before = next_id()
    function.callv([340, 3])
    print(next_id() - before - 1)
"""

NUMBERS = "n | i | 3 | {object}.x | {object}.y | {object}.v.x | {object}.size() | {object}.capped | n + {number}"
OBJECTS = "{name} | {name} | {name} | P.new({number}) | Q.new({number}) | {name}.plus({object}) | {object}.grow(1)"
CONDITIONS = "i & 1 | tick > 350 | tick == 400 | {name} == {name} | {name} is Q | {number} > 9"
STATEMENTS = (
    "sum += {number} | sum += {number} | {name}.x = {number} | {name}.y += 1 | {name}.v.x = {number}"
    " | {name}.capped = int({number}) | {name}.grow({number}) | c = {object} | if {condition}: {name}.x += 1"
    " | if {condition}: sum += {number} | if {condition}: continue | if tick == 390: {leak} | if tick > 405: {leak}"
)
LEAKS = "kept = {object} | weak = weakref({name}) | a = {object} | noisy = null | sum += int(weak.get_ref() != null)"
GRAMMAR = {
    "number": NUMBERS,
    "object": OBJECTS,
    "name": "a | b | c",
    "condition": CONDITIONS,
    "statement": STATEMENTS,
    "leak": LEAKS,
}


def program(seed: int, driver: str = "drive") -> str:
    generator = random.Random(seed)
    lines = []
    for name in FUNCTIONS:
        typed = generator.choice(["", ": P"])
        lines += [f"func {name}(tick, n):", "    var sum = 0", f"    var a{typed} = P.new(n)"]
        lines += ["    var noisy = Noisy.new() if tick == 390 else null", "    for i in 3:"]
        lines += [f"        var b{typed} = {generator.choice('PQ')}.new(i)", "        var c = b"]
        lines += ["        " + expand("{statement}", GRAMMAR, generator) for _ in range(generator.randint(2, 6))]
        lines += ["    return sum + a.x"]
    return PRELUDE + "\n".join(lines) + "\n" + main_calling(driver)


class UnbuiltObjectTest(unittest.TestCase):
    def test_random_programs_print_what_the_vm_prints(self):
        for seed in SEEDS:
            with self.subTest(seed):
                support.compare(program(seed), " ".join(FUNCTIONS), shows="freed")

    def test_most_of_the_functions_build_no_object(self):
        def built(mode: str) -> list[int]:
            run = support.run_source(program(0, "count_built") + COUNT_BUILT, mode)
            run.assert_finished()
            return [int(line) for line in run.output.splitlines()[:-1]]

        self.assertNotIn(0, built("off"))
        self.assertGreater(built("on").count(0), len(FUNCTIONS) // 2)
