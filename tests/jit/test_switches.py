"""The switches, the report, and what becomes of functions that cannot be compiled."""

import bisect
import re
import unittest

import ir
import support
from support import run_source

HOT = """
    func hot(x): return x * 2 + 1

    func main():
        var sum := 0
        for i in 1000:
            sum += hot.callv([i])
        print(sum)
"""
SLOWER = "it would be slower compiled"
HOT_OUTPUT = "1000000\nfinished\n"


class SwitchTest(unittest.TestCase):
    def test_an_unknown_mode_is_an_error_that_lists_the_modes(self):
        for mode in ("fast", "ON", "1"):
            with self.subTest(mode):
                run = run_source(HOT, mode)
                self.assertIn(f'GDSCRIPT_JIT is "{mode}"; it must be one of: off, on, eager, stress', run.errors)
                self.assertGreater(run.status, 0)
                self.assertEqual(run.output, "")

    def test_bad_values_of_the_other_switches_are_errors_that_name_them(self):
        for switch in ("test", "seed", "thread", "perf_map", "code_mib", "bisect"):
            with self.subTest(switch):
                self.assertIn(f'GDSCRIPT_JIT_{switch.upper()} is "what"', run_source(HOT, **{switch: "what"}).errors)

    def test_an_empty_mode_is_on(self):
        run_source(HOT, "").assert_native("hot")

    def test_the_compiler_thread_finishes_its_work_for_the_report(self):
        run = run_source(HOT, thread="1")
        self.assertEqual(run.output, HOT_OUTPUT)
        run.assert_native("", "hot")

    def test_off_compiles_nothing_and_the_report_says_why(self):
        run = run_source(HOT, "off")
        self.assertEqual(run.output, HOT_OUTPUT)
        self.assertIn("off", run.report["disabled"])
        self.assertEqual(set(run.report["totals"].values()), {0})

    def test_tracking_local_variables_leaves_the_jit_on(self):
        run = run_source(HOT, settings="[debug]\nsettings/gdscript/always_track_local_variables=true\n")
        self.assertEqual(run.output, HOT_OUTPUT)
        run.assert_native("hot")

    def test_only_eager_and_stress_compile_at_the_first_call(self):
        source = "func once(): return 1\nfunc main(): once.callv([])\n"
        self.assertEqual(run_source(source).report["totals"]["compiled"], 0)
        run_source(source, "eager").assert_native("once")
        run_source(source, "stress").assert_native("once")

    def test_stress_forces_exits_that_depend_only_on_the_seed(self):
        def exits(seed: str) -> list[dict]:
            run = run_source(HOT, "stress", seed=seed)
            self.assertEqual(run.output, HOT_OUTPUT)
            return [site for entry in run.report["functions"] for site in entry["exits"] if site["reason"] == "forced"]

        by_seed = [exits(seed) for seed in "1234"]
        self.assertTrue(any(by_seed))
        self.assertEqual(exits("1"), by_seed[0])
        self.assertNotEqual(by_seed, by_seed[:1] * 4)


class SourceTest(unittest.TestCase):
    OFF = '[gdscript]\njit/mode="off"\n'

    def test_a_flag_turns_the_jit_off_whatever_the_variable_says(self):
        run = run_source(HOT, "on", flags=["--gdscript-jit=off"])
        self.assertEqual((run.output, run.report["disabled"]), (HOT_OUTPUT, "the mode is off"))

    def test_a_project_setting_turns_it_off_unless_a_flag_turns_it_on(self):
        self.assertEqual(run_source(HOT, "", settings=self.OFF).report["disabled"], "the mode is off")
        run_source(HOT, "", settings=self.OFF, flags=["--gdscript-jit=on"]).assert_native("hot")

    def test_a_project_setting_follows_feature_tags(self):
        run = run_source(HOT, "", settings='[gdscript]\njit/mode.debug="off"\n')
        self.assertEqual(bool(run.report["disabled"]), support.DEBUG)

    def test_the_game_s_own_arguments_are_no_flags(self):
        run_source(HOT, flags=["--", "--gdscript-jit=off"]).assert_native("hot")

    def test_bad_flags_and_settings_are_errors_that_name_them(self):
        cases = {
            'the flag "--gdscript-jit" must be': {"flags": ["--gdscript-jit", "off"]},
            '--gdscript-jit is "no"': {"flags": ["--gdscript-jit=no"]},
            'the project setting gdscript/jit/mode is "false"': {"settings": "[gdscript]\njit/mode=false\n"},
            'the project setting gdscript/jit/code_mib is "-1"': {"settings": "[gdscript]\njit/code_mib=-1\n"},
        }
        for message, options in cases.items():
            with self.subTest(message):
                run = run_source(HOT, "", **options)
                self.assertEqual((run.status, run.output), (1, ""))
                self.assertIn(message, run.errors)


class SelectionTest(unittest.TestCase):
    FILES = {
        "main.gd": support.main_script("""
            const Lib = preload("add ons/größe, v2.gd")
            func outer(x): return Lib.twice(x) + Lib.thrice(x)
            func main(): print(range(1000).map(outer).back())
        """),
        "add ons/größe, v2.gd": "static func twice(x): return x * 2\nstatic func thrice(x): return x * 3\n",
    }

    def compiled(self, **options) -> str:
        self.last = support.run(self.FILES, **options)
        self.assertEqual(self.last.output, "4995\nfinished\n")
        return " ".join(name for name in ("outer", "twice", "thrice") if not self.last.entry(name)["reason"])

    def test_a_pattern_excludes_scripts_or_functions_even_from_inlining(self):
        self.assertEqual(self.compiled(), "outer twice thrice")
        self.assertEqual(self.compiled(exclude="res://add ons/*"), "outer")
        self.assertEqual(self.last.entry("twice")["reason"], "excluded by the pattern res://add ons/*")
        self.last.assert_native("outer")
        self.assertEqual(self.compiled(exclude="*:twice, res://main.gd"), "thrice")
        self.assertEqual(self.compiled(flags=["--gdscript-jit-exclude=*gr??e*:t?rice"]), "outer twice")
        self.assertEqual(self.compiled(exclude="twice,[,*:(.*)"), "outer twice thrice")

    def test_a_project_s_patterns_may_hold_commas(self):
        for value in ('PackedStringArray("none", "*e, v2.gd")', '"*e, v2.gd"'):
            self.assertEqual(self.compiled(settings=f"[gdscript]\njit/exclude={value}\n"), "outer")

    def test_each_step_of_a_bisection_admits_one_more_function(self):
        def listing() -> list[tuple[str, ...]]:
            return sorted(re.findall(r"^bisect (\d+) (\w+) res://.*:\d+ (\w+)$", self.last.errors, re.M))

        self.assertEqual(self.compiled(bisect="0"), "")
        numbered = [(number, name) for number, _, name in listing()]
        self.assertEqual(len(numbered), 3)
        for count, (limit, _) in enumerate(numbered, 1):
            admitted = {name for _, name in numbered[:count]}
            self.assertEqual(set(self.compiled(bisect=limit).split()), admitted)
            self.assertEqual(listing(), [(n, "jit" if name in admitted else "vm", name) for n, name in numbered])

    def test_bisection_finds_a_miscompiled_function(self):
        source = "".join(f"func fine{n}(x: int): return x + {n}\n" for n in range(8))
        source += "func wrong(x: int): return x < 999\nfunc main():\n"
        source += "".join(
            f"    print(range(1000).map({f}).back())\n" for f in ["wrong", *map("fine{}".format, range(8))]
        )
        right = run_source(source, bisect="0")
        numbered = sorted(re.findall(r"^bisect (\d+) .* (\w+)$", right.errors, re.M))

        def differs(candidate: tuple[str, str]) -> bool:
            return run_source(source, bisect=candidate[0], test="wrong-comparison").output != right.output

        self.assertEqual(numbered[bisect.bisect_left(numbered, True, key=differs)][1], "wrong")


class ReportTest(unittest.TestCase):
    def test_the_report_describes_each_warm_function_and_sums_them_up(self):
        source = """\
            func mixed(x):
                await x
                return x + x
            func warm(): pass
            func cold(): pass
            func main():
                for i in 1000: mixed.callv([i])
                mixed.callv([0.5])
                for i in 220: warm.callv([])
                cold.callv([])
        """
        run = run_source(source)
        mixed, totals = run.entry("mixed"), run.report["totals"]
        self.assertGreater(mixed.pop("native_entries"), 500)
        expected = {"script": "res://main.gd", "name": "mixed", "line": 2, "state": "compiled", "reason": None}
        expected["stepped"] = [{"line": 3, "opcode": "AWAIT"}]
        self.assertEqual({field: mixed[field] for field in expected}, expected)
        self.assertEqual((run.entry("warm")["state"], run.entry("warm")["reason"]), ("interpreted", "not hot enough"))
        self.assertEqual(run.entries("cold"), [])

        states = [entry["state"] for entry in run.report["functions"]]
        for state in ("compiled", "interpreted"):
            self.assertEqual(totals[state], states.count(state))
        exits = [site for entry in run.report["functions"] for site in entry["exits"]]
        self.assertEqual(totals["deopts"], sum(site["count"] for site in exits))
        self.assertGreater(totals["code_bytes"], 0)
        self.assertGreater(totals["compile_usec"], 0)
        self.assertEqual(run.report["disabled"], None)
        # `support.gd` reloads a script.
        self.assertEqual(run.report["dropped_assumptions"], ["destructors reload no script: a script names reload"])

    def test_exits_are_counted_by_reason_and_line(self):
        source = """\
            func first(list, rare):
                var x = list[0] + 1
                if rare:
                    x *= 2
                return x
            func main():
                T.heat(first, [[1], false])
                T.heat(first, [[0.5], false], 2)
                T.heat(first, [[1], true], 1)
        """
        expected = [{"reason": "type", "line": 3, "count": 2}, {"reason": "unreached", "line": 5, "count": 1}]
        self.assertEqual(run_source(source).entry("first")["exits"], expected)

    def test_an_unwritable_path_is_an_error_after_the_game_has_run(self):
        run = run_source(HOT, report="no such folder/report.json")
        self.assertEqual((run.status, run.output), (0, HOT_OUTPUT))
        self.assertRegex(run.errors, "cannot write the JIT report to .*no such folder/report.json")

    def test_a_relative_path_starts_in_the_working_directory(self):
        run = run_source(HOT, report="jit report é.json")
        self.assertIsNotNone(run.report, "the report is not in the working directory")
        run.assert_native("hot")

    def test_names_survive_in_any_alphabet_and_with_quotes(self):
        path = "données/敵 \"boss\" '1'.gd"
        source = f'func main(): T.heat(load("""res://{path}""").größe_計算, [1])\n'
        run = support.run({"main.gd": support.main_script(source), path: "static func größe_計算(x): return x + 1\n"})
        run.assert_native("größe_計算")
        self.assertEqual(run.entry("größe_計算")["script"], f"res://{path}")


class RefusalTest(unittest.TestCase):
    def test_a_failed_compilation_leaves_the_function_on_the_vm_with_the_reason(self):
        reasons = {"panic": "panicked", "unknown-opcode": "opcode", "no-executable-memory": "(?i)executable memory"}
        for failure, reason in reasons.items():
            for mode in support.NATIVE_MODES:
                with self.subTest(failure=failure, mode=mode):
                    run = run_source(HOT, mode, test=failure)
                    self.assertEqual((run.status, run.output, run.errors), (0, HOT_OUTPUT, ""))
                    self.assertEqual(run.report["totals"]["compiled"], 0)
                    self.assertRegex(run.entry("hot")["reason"], reason)

    def test_an_oversized_function_stays_on_the_vm_while_its_caller_is_compiled(self):
        source = "func huge(x: int):\n" + "    x += 1\n" * 20000 + "    return x\n"
        source += "func caller(x): return huge(x) + 1\nfunc main():\n    T.heat(caller, [1], 400)\n    print(caller(1))"
        run = run_source(source)
        self.assertEqual((run.status, run.output, run.errors), (0, "20002\nfinished\n", ""))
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
        self.assertEqual(run.output, "45\nfinished\n")
        self.assertEqual((run.entry("work")["reason"], run.entry("work")["native_entries"]), (SLOWER, 0))
        run.assert_native("caller")

    def test_such_a_function_is_compiled_once_it_turns_to_other_work(self):
        run = run_source(self.SLOW % 1000000)
        self.assertEqual(run.output, "499999500000\nfinished\n")
        run.assert_native("work")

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
