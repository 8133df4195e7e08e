"""Machine code shows up by name in assembly dumps, the perf map and crash backtraces."""

import re
import unittest
from pathlib import Path
from unittest import mock

from support import BULK, DEBUG, run_source

HOT = """
    func scaled(x: int): return [x * 12345]
    func other(x: int): return x
    func main(): print(range(1000).map(scaled).back(), range(1000).map(other).back())
"""


class AssemblyTest(unittest.TestCase):
    def test_the_named_function_is_listed_with_names_for_addresses(self):
        run = run_source(HOT, asm="scaled")
        self.assertEqual(re.findall(r"^assembly .*", run.output, re.M), ["assembly scaled (engine call)"])
        self.assertRegex(run.output, rf"(?s)\b{12345:#x}\b.*\bret\b.*\nend\n\[12332655\]999\n")
        self.assertRegex(run.output, r"@\w+")

    def test_without_a_disassembler_the_dump_says_so_and_the_code_runs(self):
        with mock.patch.dict("os.environ", OBJDUMP="no-such-program"):
            run = run_source(HOT, asm="scaled")
        self.assertRegex(run.output, r"assembly scaled .*\n.*no-such-program.*\nend\n\[12332655\]")
        run.assert_native("scaled")


class PerfMapTest(unittest.TestCase):
    def test_a_name_stays_one_line_of_plain_text_in_the_perf_map(self):
        source = """
            func main():
                var script := GDScript.new()
                script.source_code = "static func größe(x): return x"
                script.resource_path = "res://a\\n0 0 $(b)\\t%s.gd"
                script.reload()
                range(1000).map(script.größe)
                print(OS.get_process_id())
        """
        path = Path(f"/tmp/perf-{run_source(source, perf_map='1').output.split()[0]}.map")
        self.addCleanup(path.unlink)
        name = re.escape("res://a 0 0 $(b) %s.gd:1 größe (engine call)")
        self.assertRegex(path.read_text(encoding="utf-8"), rf"\A[0-9a-f]+ [0-9a-f]+ {name}\n\Z")


@unittest.skipUnless(DEBUG, "a release build has no crash handler")
class CrashTest(unittest.TestCase):
    def test_a_backtrace_crosses_machine_code_and_names_script_function_and_line(self):
        source = f"""\
func größe(x: int):
    if x > 0:
        crasher.callv([x == 999])
{BULK}
func inlined(x: int): größe(x)
func outer(x: int): inlined(x)
var crasher := func(now: bool):
    if now: OS.crash("on purpose")
func main(): range(1000).map(outer)
"""
        errors = run_source(source, exclude="*:<*").errors
        native, _, script = errors.partition("END OF C++ BACKTRACE")
        frames = re.findall(r"^\[\d+\] (res://.*?\)|.*)", native, re.M)
        first = frames.index("res://main.gd:2 größe (direct call)")
        self.assertEqual(frames[first + 1], "res://main.gd:138 outer (engine call)")
        self.assertTrue(any("__libc_start_main" in frame for frame in frames[first:]), native)
        levels = re.findall(r"\[\d\] (\w+) \(res://main.gd:(\d+)\)", script)
        self.assertEqual(levels[:3], [("größe", "4"), ("inlined", "137"), ("outer", "138")])
