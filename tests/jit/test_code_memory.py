"""Code memory stays under its cap, and what is thrown away is freed, but never from under a thread."""

import unittest

from support import run_source

CAPPED = "code memory has reached its cap of 1 MiB"
# 1 MiB has room for at most 256 versions.
RELOADS = """
    var plugin := GDScript.new()
    func use(x): return plugin.scaled(x) + 1
    func reload_plugin(times: int, frames: bool):
        for generation in times:
            plugin.source_code = "static func scaled(x): return x * %d" % generation
            plugin.reload()
            if range(400).map(use).back() != 399 * generation + 1:
                print("wrong")
            if frames:
                await process_frame
"""


class CodeMemoryTest(unittest.TestCase):
    def test_functions_past_the_cap_stay_on_the_vm_with_the_reason(self):
        source = "".join(f"func add{n}(x): return x + {n}\n" for n in range(300))
        source += (
            'func main(): print(range(300).map(func(n): return range(400).map(get("add%d" % n)).back() - n).min())'
        )
        for options in ({"code_mib": "1"}, {"settings": "[gdscript]\njit/code_mib=1\n"}):
            run = run_source(source, **options)
            run.assert_prints("399\n")
            run.assert_native("add0")
            self.assertEqual(run.entry("add299")["reason"], CAPPED)
            self.assertLessEqual(run.report["totals"]["compiled"], 256)
        run_source(source).assert_native("add299")

    def test_a_caller_s_old_versions_are_freed_between_frames(self):
        run = run_source(RELOADS + "    func main(): await reload_plugin(600, true)", code_mib="1")
        run.assert_prints("")
        run.assert_native("use")
        self.assertGreater(run.entry("use")["native_entries"], 599 * 290)

    def test_without_frames_the_cap_bounds_them(self):
        run = run_source(RELOADS + "    func main(): await reload_plugin(600, false)", code_mib="1")
        run.assert_prints("")
        self.assertEqual(run.entry("use")["reason"], CAPPED)

    def test_code_is_freed_with_its_function(self):
        source = """
            func main():
                for generation in 600:
                    range(400).map(rewritten("static func once(x): return x + %d" % generation).once)
            var plugin := GDScript.new()
            func rewritten(text: String) -> GDScript:
                plugin.source_code = text
                plugin.reload()
                return plugin
        """
        run = run_source(source, code_mib="1", exclude="*main.gd")
        self.assertEqual([entry["state"] for entry in run.entries("once")], ["compiled"] * 600)

    def test_code_that_another_thread_is_in_outlasts_the_frame(self):
        source = """
            var arrived := Semaphore.new()
            var released := Semaphore.new()
            func hold(now: bool):
                if now:
                    arrived.post()
                    released.wait()
            func work(turns: int, pause: Callable):
                var sum := 0
                for i in turns:
                    pause.callv([i == 500])
                    sum += i
                return sum
            func main():
                T.heat(work, [5, hold], 400)
                var thread := Thread.new()
                thread.start(work.bind(1000, hold))
                arrived.wait()
                # This throws all code away.
                T.compile("func count(o): return o.get_reference" + "_count()")
                for i in 3:
                    await process_frame
                released.post()
                print(thread.wait_to_finish())
        """
        run = run_source(source)
        run.assert_prints("499500\n")
        self.assertIn("invalidated", [site["reason"] for site in run.entry("work")["exits"]])
