"""The environment variables, the report, and what becomes of functions that cannot be compiled."""

import unittest

import ir
import support
from support import run_source

HOT = """
    func hot(x): return x * 2 + 1

    func main():
        var sum := 0
        for i in 1000:
            sum += hot.call(i)
        print(sum)
"""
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
        for switch in ("test", "seed", "thread", "perf_map"):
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
        source = "func once(): return 1\nfunc main(): once.call()\n"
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


class ReportTest(unittest.TestCase):
    def test_the_report_describes_each_warm_function_and_sums_them_up(self):
        source = """\
            func mixed(x):
                var lambda := func(): return 1
                return x + x
            func warm(): pass
            func cold(): pass
            func main():
                for i in 1000: mixed.call(i)
                mixed.call(0.5)
                for i in 220: warm.call()
                cold.call()
        """
        run = run_source(source)
        mixed, totals = run.entry("mixed"), run.report["totals"]
        self.assertGreater(mixed.pop("native_entries"), 500)
        expected = {"script": "res://main.gd", "name": "mixed", "line": 2, "state": "compiled", "reason": None}
        expected["stepped"] = [{"line": 3, "opcode": "CREATE_LAMBDA"}]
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

    def test_a_site_that_keeps_meeting_new_types_stops_being_recompiled(self):
        source = """
            func same(box): return box[0] == box[1]
            func main():
                var matches := 0
                for lap in %d:
                    for type in range(TYPE_BOOL, TYPE_MAX):
                        var value = type_convert(null, type)
                        for i in 400:
                            matches += int(same.call([value, value]))
                print(matches)
        """
        short, long = (run_source(source % laps, dump="same") for laps in (2, 4))
        long.assert_native("same")
        self.assertIn(f"\n{4 * 38 * 400}\n", long.output)
        self.assertIn(len(ir.versions(short.output)), range(2, 11))
        self.assertEqual(len(ir.versions(long.output)), len(ir.versions(short.output)))
        self.assertEqual(long.entry("same")["exits"], short.entry("same")["exits"])


class SavedScriptTest(unittest.TestCase):
    def test_line_ends_and_byte_order_marks_change_nothing(self):
        text = support.main_script(HOT)
        plain = run_source(HOT).entry("hot")
        saved = {"CRLF": text.replace("\n", "\r\n"), "BOM": "\ufeff" + text, "no last newline": text.rstrip()}
        for name, variant in saved.items():
            with self.subTest(name):
                run = support.run({"main.gd": variant.encode()})
                run.assert_native("hot")
                self.assertEqual((run.output, run.entry("hot")), (HOT_OUTPUT, plain))

    def test_a_project_may_lie_in_a_folder_with_spaces_and_accents(self):
        run = run_source(HOT, folder="My Games/jeu d'été (2)")
        self.assertEqual(run.output, HOT_OUTPUT)
        run.assert_native("hot")
