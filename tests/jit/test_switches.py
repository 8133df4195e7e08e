"""The switches, as variables, flags and project settings."""

import bisect
import re
import unittest

import support
from support import HOT, HOT_OUTPUT, run_source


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
        run.assert_prints(HOT_OUTPUT)
        run.assert_native("", "hot")

    def test_off_compiles_nothing_and_the_report_says_why(self):
        run = run_source(HOT, "off")
        run.assert_prints(HOT_OUTPUT)
        self.assertIn("off", run.report["disabled"])
        self.assertEqual(set(run.report["totals"].values()), {0})

    def test_tracking_local_variables_leaves_the_jit_on(self):
        run = run_source(HOT, settings="[debug]\nsettings/gdscript/always_track_local_variables=true\n")
        run.assert_prints(HOT_OUTPUT)
        run.assert_native("hot")

    def test_only_eager_and_stress_compile_at_the_first_call(self):
        source = "func once(): return 1\nfunc main(): once.callv([])\n"
        self.assertEqual(run_source(source).report["totals"]["compiled"], 0)
        run_source(source, "eager").assert_native("once")
        run_source(source, "stress").assert_native("once")

    def test_stress_forces_exits_that_depend_only_on_the_seed(self):
        def exits(seed: str) -> list[dict]:
            run = run_source(HOT, "stress", seed=seed)
            run.assert_prints(HOT_OUTPUT)
            return [site for entry in run.report["functions"] for site in entry["exits"] if site["reason"] == "forced"]

        by_seed = [exits(seed) for seed in "1234"]
        self.assertTrue(any(by_seed))
        self.assertEqual(exits("1"), by_seed[0])
        self.assertNotEqual(by_seed, by_seed[:1] * 4)


class SourceTest(unittest.TestCase):
    OFF = '[gdscript]\njit/mode="off"\n'

    def test_a_flag_turns_the_jit_off_whatever_the_variable_says(self):
        run = run_source(HOT, "on", flags=["--gdscript-jit=off"])
        run.assert_prints(HOT_OUTPUT)
        self.assertEqual(run.report["disabled"], "the mode is off")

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
