"""What `GDSCRIPT_JIT_REPORT` writes, and where."""

import unittest

import support
from support import HOT, HOT_OUTPUT, run_source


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
        self.assertEqual((run.status, run.output), (0, HOT_OUTPUT + "finished\n"))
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
