"""When a function is compiled, and what becomes of one that cannot or should not be."""

import unittest

import ir
import support
from support import HOT, HOT_OUTPUT, run_source

SLOWER = "it would be slower compiled"


class RefusalTest(unittest.TestCase):
    def test_a_failed_compilation_leaves_the_function_on_the_vm_with_the_reason(self):
        reasons = {"panic": "panicked", "unknown-opcode": "opcode", "no-executable-memory": "(?i)executable memory"}
        for failure, reason in reasons.items():
            for mode in support.NATIVE_MODES:
                with self.subTest(failure=failure, mode=mode):
                    run = run_source(HOT, mode, test=failure)
                    run.assert_prints(HOT_OUTPUT)
                    self.assertEqual(run.report["totals"]["compiled"], 0)
                    self.assertRegex(run.entry("hot")["reason"], reason)

    def test_an_oversized_function_stays_on_the_vm_while_its_caller_is_compiled(self):
        source = "func huge(x: int):\n" + "    x += 1\n" * 20000 + "    return x\n"
        source += "func caller(x): return huge(x) + 1\nfunc main():\n    T.heat(caller, [1], 400)\n    print(caller(1))"
        run = run_source(source)
        run.assert_prints("20002\n")
        self.assertEqual(run.entry("huge")["state"], "interpreted")
        self.assertIn("too large", run.entry("huge")["reason"])
        run.assert_native("caller")


class TieringTest(unittest.TestCase):
    SLOW = """
        func work(idle: int, busy: int):
            var sum := 0
            for _turn in Vector2(0, idle): pass
            for i in busy: sum += i
            return sum
        func caller(idle: int, busy: int): return work(idle, busy)
        func main():
            T.heat(caller, [50, 1], 1000)
            print(caller(0, %d))
    """

    def test_a_function_that_would_be_slower_stays_on_the_vm_and_is_not_inlined(self):
        run = run_source(self.SLOW % 10)
        run.assert_prints("45\n")
        self.assertEqual((run.entry("work")["reason"], run.entry("work")["native_entries"]), (SLOWER, 0))
        run.assert_native("caller")

    def test_such_a_function_is_compiled_once_it_turns_to_other_work(self):
        run = run_source(self.SLOW % 1000000)
        run.assert_prints("499999500000\n")
        run.assert_native("work")

    def test_a_function_that_only_awaits_stays_on_the_vm(self):
        source = "func idle(x):\n" + "    await x\n" * 6 + "func once(x): return await x + 1\n"
        run = run_source(source + "func main():\n    range(5000).map(idle)\n    print(range(5000).map(once).back())")
        run.assert_prints("5000\n")
        self.assertEqual((run.entry("idle")["reason"], run.entry("idle")["native_entries"]), (SLOWER, 0))
        run.assert_native("once")

    def test_a_function_that_is_called_once_is_entered_from_its_hot_loop(self):
        loops = {
            "range": "for i in 5000: sum += i",
            "array": "for i in range(5000).duplicate(): sum += i",
            "while": "while sum < 12497500: sum += 2500",
            "nested": "for i in 5000:\n        for j in 2: sum += i * j",
        }
        for name, loop in loops.items():
            with self.subTest(name):
                run = run_source(f"func main():\n    var sum := 0\n    {loop}\n    print(sum)\n", dump="main")
                run.assert_native("main")
                self.assertTrue(ir.versions(run.output, r"frame at [1-9]\d*"))
                self.assertIn("\n12497500\n", run.output)

    def test_short_loops_get_no_entries_of_their_own(self):
        source = "func loops(x: int):\n" + "    for i in 3: x += i\n" * 100 + "    return x\n"
        run = run_source(source + "func main(): print(range(10).map(loops).back())", dump="loops")
        self.assertIn("\n309\n", run.output)
        self.assertEqual((len(ir.versions(run.output)), len(ir.versions(run.output, "engine call"))), (1, 1))

    def test_a_site_that_keeps_meeting_new_types_stops_being_recompiled(self):
        source = """
            func same(box): return box[0] == box[1]
            func main():
                var matches := 0
                for lap in %d:
                    for type in range(TYPE_BOOL, TYPE_MAX):
                        var value = type_convert(null, type)
                        for i in 400:
                            matches += int(same.callv([[value, value]]))
                print(matches)
        """
        short, long = (run_source(source % laps, dump="same") for laps in (2, 4))
        long.assert_native("same")
        self.assertIn(f"\n{4 * 38 * 400}\n", long.output)
        self.assertIn(len(ir.versions(short.output)), range(2, 11))
        self.assertEqual(len(ir.versions(long.output)), len(ir.versions(short.output)))
        self.assertEqual(long.entry("same")["exits"], short.entry("same")["exits"])
