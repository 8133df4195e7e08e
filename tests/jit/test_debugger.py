"""The editor's debugger sees compiled code as it sees the VM.

A script stops itself with `EngineDebugger.debug()`, so that the editor's messages arrive at a known point.
"""

import unittest
from collections.abc import Callable
from mmap import PAGESIZE

import ir
from editor import Editor, Stop, debug
from support import CALLEES, DEBUG, Files, Run, main_script
from variants import OBJECT

CALLS = """
func leaf(x: int) -> int:
BULK
    var doubled := x * 2
    return doubled + 1

func middle(x: int) -> int:
    var before := x + 10
    var result := leaf(before)
    return result + before

func outer(x: int) -> int:
    var first := middle(x)
    var second := middle(first)
    return first + second

func main():
    T.heat(outer, [1])
    EngineDebugger.debug()
    print(outer(5))
"""

# `leaf` runs STATEMENT when `x` is 7, under callers that hold locals of many types.
LOCALS = """
class Item:
    var weight := 3

func leaf(x: int, victim) -> int:
BULK
    var half := x * 0.5
    var unread := Vector2i(x, -x)
    if x == 7:
        STATEMENT
    return x + int(half)

func middle(x: int, scale: float) -> float:
    var big := x << 40
    var flag := x > 3
    var flat := Vector2(x, scale)
    var point := Vector3(x, 2, 3) * scale
    var moved := Transform3D(Basis.IDENTITY, point)
    var tint := Color(scale, 0, 1)
    var overwritten := x + 1
    overwritten = x + 2
    var result := leaf(x, null)
    return result + moved.origin.x

func outer(x: int) -> float:
    var text := "item %d" % x
    var list := [x, text, [0.25]]
    var typed: Array[int] = [x, x + 1]
    var table := {"key": x}
    var item := Item.new()
    item.weight = x * 3
    var alias := item
    var loose = x if x & 1 else "even"
    var sum := 0.0
    for i in 3:
        var inner := i * x
        sum += middle(x if i == 2 else 1, 1.5)
    return sum

func main():
    EngineDebugger.debug()
    for i in 2000:
        outer.call(WARM_UP)
    EngineDebugger.debug()
    print(outer(7))
    print(outer(2))
"""
LOCALS_AT_SEVEN = [
    {"x": 7, "victim": None, "half": 3.5, "unread": (7, -7)},
    {
        "x": 7,
        "scale": 1.5,
        "big": 7 << 40,
        "flag": True,
        "flat": (7, 1.5),
        "point": (10.5, 3, 4.5),
        "moved": (1, 0, 0, 0, 1, 0, 0, 0, 1, 10.5, 3, 4.5),
        "tint": (1.5, 0, 1, 1),
        "overwritten": 9,
        "result": None,
    },
    {
        "x": 7,
        "text": "item 7",
        "list": [7, "item 7", [0.25]],
        "typed": [7, 8],
        "table": {"key": 7},
        "item": OBJECT,
        "alias": OBJECT,
        "loose": 7,
        "sum": 5,
        "i": 2,
        "@counter_pos": 2,
        "@container_pos": 3,
        "inner": 14,
    },
]

# Only the debugger ends this loop. It prints at each power of two, so its code has met every line long before `HOT`.
ENDLESS = """
var running := true

func stop():
    running = false

func triple(x: int) -> int:
BULK
    return x * 3

func spin():
    var turns := 0
    var tripled := 0
    var mark := 1
    while running:
        turns += 1
        tripled = triple(turns)
        if turns == mark:
            print(turns)
            mark *= 2
    print("consistent: ", tripled == turns * 3)

func main():
    spin()
"""
HOT = str(1 << 19)


def exits(run: Run, name: str, reason: str) -> int:
    return sum(each["count"] for entry in run.entries(name) for each in entry["exits"] if each["reason"] == reason)


@unittest.skipUnless(DEBUG, "release builds have no script debugger")
class DebuggerTest(unittest.TestCase):
    maxDiff = None

    def compare(
        self,
        source: str,
        session: Callable[[Editor], None],
        entered: str,
        reached: str = "",
        *flags: str,
        files: Files | None = None,
        **switches: str,
    ) -> Run:
        """The session must show and print what it does on the VM, and the named functions must run natively."""
        files = {"main.gd": main_script(source)} | (files or {})
        vm, expected = debug(files, "off", session, *flags)
        vm.assert_finished()
        run, transcript = debug(files, "on", session, *flags, **switches)
        run.assert_finished()
        # As text, because 1, 1.0 and True are equal.
        self.assertEqual(list(map(repr, transcript)), list(map(repr, expected)))
        self.assertEqual(ir.DUMP.sub("", run.output) + run.errors, vm.output + vm.errors)
        run.assert_native(entered, reached)
        return run

    def compare_callees(self, source: str, session: Callable[[Editor], None], entered: str = "outer", **options):
        """Compares once with `leaf` inlined, and once with it called directly."""
        for kind, bulk in CALLEES.items():
            with self.subTest(kind):
                run = self.compare(source.replace("BULK\n", bulk), session, entered, "leaf", dump="leaf", **options)
                self.assertEqual(bool(ir.versions(run.output, "direct call")), kind == "direct")

    def warm_up_without_stops(self, editor: Editor):
        """Runs from the first stop to the second. The engine counts the `breakpoint` keyword as an error."""
        editor.arrive()
        editor.send("set_ignore_error_breaks", True)
        editor.send("continue")
        editor.arrive()
        editor.send("set_ignore_error_breaks", False)

    def assert_locals_at_seven(self, editor: Editor, stop: Stop):
        self.assertEqual(stop.functions, ["leaf", "middle", "outer", "main", "_initialize"])
        self.assertEqual([frame.locals for frame in stop.frames[:3]], LOCALS_AT_SEVEN)
        self.assertEqual(editor.evaluate("[item.weight, item == alias]", level=2), [21, True])

    def test_code_runs_natively_with_a_debugger_attached(self):
        run = self.compare(CALLS.replace("BULK\n", ""), Editor.wait, "outer", "middle leaf")
        self.assertIsNone(run.report["disabled"])
        self.assertGreater(run.entry("outer")["native_entries"], 3000)
        self.assertEqual(run.output, "215\nfinished\n")

    def test_a_breakpoint_from_the_command_line_stops_a_function_that_is_hot_by_then(self):
        source = """
        func neighbour(x: int) -> int:
            return x + 1

        func rare(x: int) -> int:
            if x == 3999:
                return -1
            return x

        func outer(x: int) -> int:
            return rare(x) + neighbour(x)

        func main():
            for i in 4000:
                outer.callv([i])
        """

        def session(editor: Editor):
            stop = editor.wait()
            self.assertEqual((stop.reason, stop.place), ("Breakpoint", ("rare", "return -1")))
            self.assertEqual([frame.locals for frame in stop.frames[:2]], [{"x": 3999}, {"x": 3999}])

        line = main_script(source).splitlines().index("        return -1") + 1
        self.compare(source, session, "outer", "neighbour", "--breakpoints", f"res://main.gd:{line}")

    def test_a_breakpoint_set_before_its_function_is_warm_stops_under_native_callers(self):
        def session(editor: Editor):
            editor.arrive()
            editor.set_breakpoint("half += 0.0")
            editor.go()
            self.assert_locals_at_seven(editor, editor.go())

        source = LOCALS.replace("BULK\n", "").replace("STATEMENT", "half += 0.0").replace("WARM_UP", "i & 3")
        self.compare(source, session, "outer", "middle")

    def test_a_breakpoint_set_in_a_compiled_function_stops_it(self):
        def session(editor: Editor):
            editor.arrive()
            editor.set_breakpoint("var second := middle(first)")
            stop = editor.go()
            self.assertEqual(stop.place, ("outer", "var second := middle(first)"))
            self.assertEqual(stop.frames[0].locals, {"x": 5, "first": 46, "second": None})

        self.compare(CALLS.replace("BULK\n", ""), session, "outer")

    def test_a_breakpoint_set_in_a_compiled_callee_stops_each_call(self):
        def session(editor: Editor):
            editor.arrive()
            editor.set_breakpoint("return doubled + 1")
            first, second = editor.go(), editor.go()
            self.assertEqual(first.functions, ["leaf", "middle", "outer", "main", "_initialize"])
            self.assertEqual(first.frames[0].locals, {"x": 15, "doubled": 30})
            self.assertEqual(second.frames[2].code, "var second := middle(first)")

        self.compare_callees(CALLS, session)

    def test_a_function_is_compiled_again_each_time_that_its_breakpoint_is_removed(self):
        # More rounds than the JIT allows a function whose code keeps being thrown away.
        rounds, calls = 50, 3000
        source = f"""
        func leaf(x: int) -> int:
            return x + 1

        func outer(x: int) -> int:
            return leaf(x) * 2

        func main():
            for round in {rounds}:
                T.heat(outer, [round], {calls})
                EngineDebugger.debug()
                print(outer(round))
        """

        def session(editor: Editor):
            for index in range(rounds):
                if index:
                    editor.send("continue")
                editor.arrive()
                code = "return leaf(x) * 2" if index % 3 else "return x + 1"
                editor.set_breakpoint(code)
                editor.send("continue")
                self.assertEqual(editor.arrive(), "Breakpoint")
                editor.set_breakpoint(code, False)

        run = self.compare(source, session, "outer", "leaf", dump="outer")
        self.assertGreaterEqual(len(ir.versions(run.output)), rounds)
        self.assertGreater(run.entry("outer")["native_entries"], rounds * calls // 2)

    def test_stepping_goes_into_over_and_out_of_compiled_functions(self):
        def session(editor: Editor):
            editor.arrive()
            editor.set_breakpoint("var first := middle(x)")
            editor.go()
            for command, place in [
                ("step", ("middle", "var before := x + 10")),
                ("next", ("middle", "var result := leaf(before)")),
                ("next", ("middle", "return result + before")),
                ("step", ("outer", "var second := middle(first)")),
                ("step", ("middle", "var before := x + 10")),
                ("out", ("outer", "return first + second")),
            ]:
                stop = editor.go(command)
                self.assertEqual(stop.place, place)
            self.assertEqual(stop.frames[0].locals, {"x": 5, "first": 46, "second": 169})

        self.compare_callees(CALLS, session)

    def stop_at_seven(self, statement: str, warm_up: str, then: Callable):
        """Runs `LOCALS` until `statement` stops it under native callers. It stops nothing during the warm-up."""

        def session(editor: Editor):
            self.warm_up_without_stops(editor)
            stop = editor.go()
            self.assertEqual(stop.place, ("leaf", statement))
            self.assert_locals_at_seven(editor, stop)
            then(editor, stop)

        self.compare_callees(LOCALS.replace("STATEMENT", statement).replace("WARM_UP", warm_up), session)

    def test_the_breakpoint_keyword_on_a_line_that_has_never_run_shows_the_locals_of_every_level(self):
        self.stop_at_seven("breakpoint", "i & 3", lambda _, stop: self.assertEqual(stop.reason, "Breakpoint Statement"))

    def test_the_breakpoint_keyword_in_compiled_code_shows_the_locals_of_every_level(self):
        self.stop_at_seven("breakpoint", "i & 7", lambda _, stop: self.assertTrue(stop.can_continue))

    def test_stepping_out_stops_in_each_caller_that_was_native(self):
        def step_out(editor: Editor, _):
            self.assertEqual(editor.go("out").place, ("middle", "return result + moved.origin.x"))
            stop = editor.go("out")
            self.assertEqual((stop.place, stop.frames[0].locals["sum"]), (("outer", "return sum"), 25.5))
            self.assertEqual(editor.go("out").place, ("main", "print(outer(2))"))

        self.stop_at_seven("breakpoint", "i & 7", step_out)

    def test_stepping_over_a_return_stops_in_each_caller_that_was_native(self):
        def step_over(editor: Editor, _):
            self.assertEqual([editor.go("next").place[0] for _ in range(3)], ["leaf", "middle", "outer"])

        self.stop_at_seven("breakpoint", "i & 7", step_over)

    def test_a_breakpoint_set_in_a_native_caller_during_a_stop_is_hit_on_the_way_back(self):
        def return_to_caller(editor: Editor, _):
            editor.set_breakpoint("return result + moved.origin.x")
            self.assertEqual(editor.go().frames[0].locals, LOCALS_AT_SEVEN[1] | {"result": 10})
            editor.set_breakpoint("return result + moved.origin.x", False)

        self.stop_at_seven("breakpoint", "i & 7", return_to_caller)

    def test_a_script_error_stops_with_the_locals_of_every_level(self):
        def check(_, stop):
            self.assertIn("Nonexistent function 'explode' in base 'Nil'", stop.reason)
            self.assertFalse(stop.can_continue)

        self.stop_at_seven("victim.explode()", "i & 3", check)

    def test_an_error_on_a_hot_line_stops_with_the_values_from_before_it(self):
        source = """
func leaf(x: int, divisor: int) -> int:
BULK
    var quotient := x + 1
    quotient = x / divisor
    return quotient

func outer(divisor: int) -> int:
    var unread := Vector3(divisor, 1, 2)
    return leaf(12, divisor) + 1

func main():
    T.heat(outer, [3])
    print(outer(0))
"""

        def session(editor: Editor):
            stop = editor.wait()
            self.assertIn("Division by zero", stop.reason)
            self.assertEqual(stop.frames[0].locals, {"x": 12, "divisor": 0, "quotient": 13})
            self.assertEqual(stop.frames[1].locals, {"divisor": 0, "unread": (0, 1, 2)})

        self.compare_callees(source, session)

    def test_locals_that_reuse_the_slots_of_finished_blocks_show_what_the_vm_shows(self):
        source = """
func leaf(x: int) -> int:
BULK
    breakpoint
    return x

func outer(x: int) -> int:
    if x > 0:
        var early := Vector2(x, 1)
        var text := str(early)
        x += text.length()
    var sum := 0
    for i in 2:
        var late := leaf(i) + x
        var last := late * 0.5
        sum += late
    return sum

func main():
    EngineDebugger.debug()
    T.heat(outer, [1])
    EngineDebugger.debug()
    print(outer(2))
"""

        def session(editor: Editor):
            self.warm_up_without_stops(editor)
            self.assertEqual([editor.go().frames[1].locals["sum"] for _ in range(2)], [0, 12])

        self.compare_callees(source, session)

    def test_a_resumed_coroutine_shows_the_locals_from_before_its_await(self):
        source = """
        signal resumed

        func waiter(x: int):
            var unread := Vector2(x, 0.5)
            var text := str(x)
            await resumed
            var after := x + 1
            if x < 0:
                breakpoint

        func main():
            for i in 2000:
                waiter.call(i)
                resumed.emit()
            waiter.call(-4)
            resumed.emit()
        """

        def session(editor: Editor):
            self.assertEqual(editor.wait().frames[0].locals, {"x": -4, "unread": (-4, 0.5), "text": "-4", "after": -3})

        self.compare(source, session, "waiter")

    def test_a_breakpoint_stops_compiled_code_on_another_thread(self):
        source = """
func leaf(x: int) -> int:
BULK
    return x + 1

func outer(x: int) -> int:
    var unread := x * 0.5
    var result := leaf(x)
    return result

func main():
    T.heat(outer, [1])
    EngineDebugger.debug()
    var thread := Thread.new()
    thread.start(outer.bind(5))
    print(thread.wait_to_finish())
"""

        def session(editor: Editor):
            editor.arrive()
            editor.set_breakpoint("return x + 1")
            self.assertEqual(editor.go().functions, ["leaf", "outer"])
            self.assertEqual(editor.go("out").frames[0].locals, {"x": 5, "unread": 2.5, "result": 6})

        self.compare_callees(source, session)

    def test_native_callers_see_what_the_evaluator_changes_during_a_stop(self):
        source = """
var offset := 1

func leaf(x: int):
BULK
    breakpoint

func outer(list: Array) -> int:
    var before: int = offset + list.size()
    leaf(before)
    return before * 100 + offset + list.size()

func main():
    EngineDebugger.debug()
    T.heat(outer, [[1]])
    EngineDebugger.debug()
    var result := outer([1])
    breakpoint
"""

        def session(editor: Editor):
            self.warm_up_without_stops(editor)
            editor.go()
            editor.evaluate("set('offset', 20)")
            editor.evaluate("list.append(2)", level=1)
            self.assertEqual(editor.go().frames[0].locals, {"result": 222})

        self.compare_callees(source, session)

    def interrupt_endless_loop(self, interrupt: Callable[[Editor], None]):
        """The turn at which a message arrives varies, so there is no transcript to compare."""

        def session(editor: Editor):
            editor.wait_for_output(HOT)
            interrupt(editor)
            editor.evaluate("stop()")

        for kind, bulk in CALLEES.items():
            with self.subTest(kind):
                run, _ = debug({"main.gd": main_script(ENDLESS.replace("BULK\n", bulk))}, "on", session)
                run.assert_finished()
                self.assertIn("consistent: true", run.output)
                run.assert_native("spin", "triple")
                self.assertGreater(exits(run, "spin", "debugger") + exits(run, "triple", "debugger"), 0)

    def test_an_endless_native_loop_can_be_paused(self):
        def pause(editor: Editor):
            editor.go("break")
            # The engine shows no stack for a pause until the first step.
            stop = editor.go("step")
            self.assertEqual(stop.functions[-3:], ["spin", "main", "_initialize"])
            self.assertGreaterEqual(stop.frames[-3].locals["turns"], int(HOT))

        self.interrupt_endless_loop(pause)

    def test_endless_native_recursion_without_a_loop_can_be_paused(self):
        source = """
        var running := true
        var calls := 0
        var mark := 1

        func stop():
            running = false

        func branch(depth: int):
            calls += 1
            if calls == mark:
                print(calls)
                mark *= 2
            if running and depth > 0:
                branch(depth - 1)
                branch(depth - 1)

        func main():
            T.heat(branch, [3], 100)
            branch(50)
        """

        def session(editor: Editor):
            editor.wait_for_output(HOT)
            editor.go("break")
            self.assertEqual(editor.go("step").place[0], "branch")
            editor.evaluate("stop()")

        run, _ = debug({"main.gd": main_script(source)}, "on", session)
        run.assert_finished()
        run.assert_native("branch")

    def test_a_breakpoint_set_in_a_running_native_loop_stops_each_turn(self):
        def stop_twice(editor: Editor):
            editor.set_breakpoint("if turns == mark:")
            first, second = editor.wait().frames[0].locals, editor.go().frames[0].locals
            self.assertEqual(first["tripled"], first["turns"] * 3)
            self.assertEqual(second["turns"], first["turns"] + 1)
            editor.set_breakpoint("if turns == mark:", False)

        self.interrupt_endless_loop(stop_twice)

    def test_a_breakpoint_set_in_the_callee_of_a_running_native_loop_stops_it(self):
        def stop_in_callee(editor: Editor):
            editor.set_breakpoint("return x * 3")
            callee, loop, *_ = editor.wait().frames
            self.assertEqual((callee.function, loop.code), ("triple", "tripled = triple(turns)"))
            self.assertEqual(callee.locals["x"], loop.locals["turns"])
            self.assertEqual(loop.locals["tripled"], (loop.locals["turns"] - 1) * 3)
            editor.set_breakpoint("return x * 3", False)

        self.interrupt_endless_loop(stop_in_callee)

    def test_the_profiler_counts_every_call_of_compiled_functions(self):
        def session(editor: Editor):
            editor.arrive()
            editor.start_profiler()
            editor.go()
            calls = editor.stop_profiler()
            self.assertEqual([calls[name] for name in ("outer", "middle", "leaf")], [2001, 4002, 4002])

        self.compare_callees(CALLS + "    T.heat(outer, [1], 2000)\n    EngineDebugger.debug()\n", session)

    def test_code_is_compiled_once_the_profiler_stops(self):
        def session(editor: Editor):
            editor.arrive()
            editor.start_profiler()
            editor.go()
            self.assertEqual(editor.stop_profiler()["outer"], 4000)

        source = CALLS.replace("BULK\n", "").replace("main():\n", "main():\n    EngineDebugger.debug()\n")
        self.compare(source + "    T.heat(outer, [1])\n", session, "outer", "leaf")

    def test_monitors_show_code_memory_compiled_functions_and_exits(self):
        source = """
        func twice(x): return x * 2 if x < 1000 else 0

        func main():
            range(1002).map(twice)
            OS.delay_msec(1100)
            await process_frame
            await process_frame
            EngineDebugger.debug()
        """

        def session(editor: Editor):
            editor.transcript.append(editor.monitors())
            editor.arrive()

        names = [f"GDScript JIT/{name}" for name in ("Code Memory", "Compiled Functions", "Exits")]
        for mode, values in {"off": [0, 0, 0], "on": [PAGESIZE, 1, 2]}.items():
            _, transcript = debug({"main.gd": main_script(source)}, mode, session)
            self.assertEqual(transcript, [dict(zip(names, values, strict=True))])

    def test_hot_reload_replaces_compiled_code_and_keeps_members(self):
        source = """
        var target = preload("target.gd").new()

        func outer(x: int) -> int:
            return target.leaf(x) + 1

        func main():
            target.offset = 100
            for round in 3:
                var first := outer(5)
                T.heat(outer, [5])
                print(first, " ", outer(5))
                EngineDebugger.debug()
                await process_frame
                await process_frame
        """

        def session(editor: Editor):
            editor.arrive()
            editor.reload("target.gd", "x * 2", "x * 3")
            editor.go()
            # This moves the member to another index.
            editor.reload("target.gd", "var offset", "var added := 1\nvar offset")
            editor.go()

        for kind, bulk in CALLEES.items():
            with self.subTest(kind):
                target = f"var offset := 0\nfunc leaf(x: int) -> int:\n{bulk}    return x * 2 + offset\n"
                run = self.compare(source, session, "outer", "leaf", files={"target.gd": target})
                self.assertEqual(run.output, "111 111\n116 116\n116 116\nfinished\n")
                self.assertEqual([entry["state"] for entry in run.entries("leaf")], ["compiled"] * 3)
