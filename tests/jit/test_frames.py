"""Inlined and directly called frames show in stacks, errors and limits as the VM's do."""

import textwrap
import unittest

from support import BULK, CALLEES, DEBUG, compare

TRACKING = "[debug]\nsettings/gdscript/always_track_call_stacks=true\n"

# `outer` calls `large` directly, which inlines `small` and, through it, a getter and `leaf`.
CHAIN = f"""
var request
var property:
    get: return leaf(request)
func small():
    var unused := 1
    return property
func large(x):
{BULK}
    return [x, small()]
func outer(argument):
    request = argument
    var first = small()
    return [first, large(1)]
func main(): T.once(outer, [1], [[0], [0], [0], [0], [0], [0]])
"""


def through_chain(leaf: str, **expected: str):
    """Runs `leaf`, whose argument is nearly always 1 and otherwise 0."""
    source = f"func leaf(x):\n    {leaf}\n{CHAIN}"
    compare(source, "outer", "large small leaf", direct="large", settings=TRACKING, **expected)


class StackTest(unittest.TestCase):
    def test_get_stack_lists_inlined_and_direct_frames_with_their_lines(self):
        frames = "get_stack().map(func(frame): return '%s:%d' % [frame.function, frame.line])"
        for leaf in (f"return {frames}", f"return null if x else {frames}"):
            with self.subTest(leaf):
                through_chain(leaf, shows=r'leaf:3", "@property_getter:\d+", "small:\d+", "large:\d+", "outer')

    def test_a_captured_backtrace_lists_them(self):
        through_chain("return null if x else Engine.capture_script_backtraces()[0].format()", shows="small.*\n.*large")

    def test_a_pushed_error_lists_them(self):
        through_chain("if not x: push_error('pushed')", error=r"pushed(?s:.*)small.*\n.*large")

    def test_an_error_in_a_builtin_method_lists_them(self):
        through_chain("return [1, 2].slice(0, 2, x)", error=r"step(?s:.*)small.*\n.*large")

    @unittest.skipUnless(DEBUG, "a release build does not check divisors")
    def test_a_script_error_lists_them_and_ends_only_the_callee(self):
        through_chain("return 10 / x", shows=r"\[null, \[1, null\]\]", error=r"zero(?s:.*)small.*\n.*large")

    def test_a_destructor_sees_the_frames_that_released_it(self):
        source = """
            class Witness:
                func _notification(what):
                    if what == NOTIFICATION_PREDELETE:
                        T.note(get_stack().map(func(frame): return "%s:%d" % [frame.function, frame.line]))
            var held
            func drop():
                held = null
            func local():
                var witness := Witness.new()
                return 1
            func outer():
                held = Witness.new()
                drop()
                return local()
            func main(): T.probe(outer, [], [])
        """
        compare(source, "outer", "drop local", shows=r'drop:\d+", "outer', settings=TRACKING)


class DepthTest(unittest.TestCase):
    def check(self, step: str, reached: str = "", settings: str = ""):
        """Recurses through `step` to just below, at and past the limit."""
        source = f"""
            var deepest := 0
            var onward: int:
                get: return descend(deepest + 1)
            var limit := 0
            func one() -> int: return 1
            func two() -> int: return one() + 1
            func relay(depth: int) -> int: return descend(depth)
            func descend(depth: int) -> int:
                deepest = depth
                return 0 if depth == limit else {step}
            func main():
                limit = 10
                T.heat(descend, [0], 400)
                Engine.print_error_messages = false
                for each in range(1020, 1025) + range(2038, 2050) + [10]:
                    limit = each
                    print([descend.call(0), deepest == limit, deepest])
        """
        compare(source, "descend", reached, shows="true(?s:.*)false(?s:.*)true", settings=settings)

    def test_inlined_frames_count_towards_the_limit(self):
        self.check("descend(depth + 1) + two()", "one two")

    def test_mutual_recursion_stops_at_the_limit(self):
        self.check("relay(depth + 1) + 1", "relay")

    def test_recursion_through_a_getter_stops_at_the_limit(self):
        self.check("onward + 1", "@onward_getter")

    def test_recursion_through_the_engine_stops_at_the_limit(self):
        self.check("descend.call(depth + 1) + two()", "one two")

    def test_the_limit_is_the_same_while_stacks_are_tracked(self):
        self.check("descend(depth + 1) + two()", "one two", TRACKING + "settings/gdscript/max_call_stack=2047\n")


class LoggerTest(unittest.TestCase):
    LOGGER = """
        extends Logger
        var owner
        func _log_error(function, _file, _line, _code, _rationale, _notify, _type, backtraces):
            owner.heard(backtraces[0].format() if backtraces else function)
        func install(): OS.add_logger(self)
        func uninstall(): OS.remove_logger(self)
    """

    def check(self, faulty: str, error: str):
        """The logger changes a member and frees the array that the loop is reading, in the middle of an expression."""
        source = f"""
            var bonus := 1
            var list := [10]
            func heard(where):
                T.note(where)
                bonus += 100
                list = [bonus]
            func faulty(x: int): return {faulty}
            func total(x: int):
                var sum := 0
                for i in 3:
                    sum += bonus + list[0]
                    faulty(x if i == 1 else 1)
                    sum += bonus + list[0]
                return sum
            func main():
                T.heat(total, [1])
                var logger = load("res://log" + "ger.gd").new()
                logger.owner = self
                logger.install()
                T.once(total, [1], [[0], [0], [0], [0], [0], [0]])
                logger.uninstall()
        """
        files = {"logger.gd": self.LOGGER}
        run = compare(source, "total", "faulty", shows="trace", error=error, files=files, settings=TRACKING)
        self.assertIn("add_logger", str(run.report["dropped_assumptions"]))

    @unittest.skipUnless(DEBUG, "a release build has no maths checks")
    def test_a_logger_hears_a_failed_check_in_an_inline_method(self):
        self.check("Vector2.ONE.slide(Vector2(x, 0))", "must be normalized")

    def test_a_logger_hears_an_error_in_a_maths_utility(self):
        self.check("posmod(5, x)", "Division by zero")

    def test_a_logger_hears_an_error_in_a_builtin_method(self):
        self.check("'12'.substr(0, 1).repeat(x - 1)", "(?i)count")


@unittest.skipUnless(DEBUG, "only a debug build locks an object during a call")
class LockTest(unittest.TestCase):
    def test_an_object_cannot_be_freed_during_a_call_on_it(self):
        for kind, bulk in CALLEES.items():
            with self.subTest(kind):
                source = f"""
class Victim extends Object:
    var age := 0
    func visit(killer, kill, x = 0):
{textwrap.indent(bulk, "    ")}
        killer.strike(self, kill)
        age += 1
func strike(victim, kill):
    if kill:
        victim.free()
func attempt(kill):
    var victim := Victim.new()
    victim.visit(self, kill)
    var age := victim.age
    victim.free()
    return [age, is_instance_valid(victim)]
func main(): T.once(attempt, [false], [[true], [true], [true], [true], [true], [true]])
"""
                direct = "visit" if bulk else ""
                compare(source, "attempt", "visit strike", direct=direct, shows=r"true\] -> \[1, false", error="locked")
