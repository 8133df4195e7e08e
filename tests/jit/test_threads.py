"""Many threads share the runtime, and the engine can end at any point of a compilation."""

import unittest

from support import compare, run_source

# Threads call `shared` on kinds of object that come and go, so its code is compiled, thrown away and freed under them.
# A thread reloads only its own script, and under a lock, as the engine needs.
CROWD = '''
const PLUGIN = """
var bias = %d
func apply(x): return x * 2 + bias
"""

var lock := Mutex.new()

static func step(value, by):
    return value + by

func shared(target, start, turns: int):
    var sum = start
    for i in turns:
        sum = step(sum, target.apply(i))
    return sum

func remake(plugin: GDScript, bias: int):
    lock.lock()
    plugin.source_code = PLUGIN % bias
    plugin.reload()
    var target = plugin.new()
    lock.unlock()
    return target

func work(index: int, plugin: GDScript, laps: int) -> int:
    var wrong := 0
    for lap in laps:
        var target = remake(plugin, index + lap)
        for call in 30:
            var start = 0.5 if (index + lap) % 3 == 0 else 1
            wrong += int(shared(target, start, 40) != start + 40 * 39 + 40 * (index + lap))
        target = null
    return wrong

func main():
    var plugins := range(8).map(func(_index): return GDScript.new())
    # The first run of an untyped operator is not thread-safe in the VM.
    var wrong := work(0, plugins[0], 2)
    for wave in 10:
        var threads := range(8).map(func(_index): return Thread.new())
        for index in 8:
            threads[index].start(work.bind(index, plugins[index], 6))
        while threads.any(func(thread): return thread.is_alive()):
            OS.delay_usec(2000)
            await process_frame
        for thread in threads:
            wrong += thread.wait_to_finish()
        await process_frame
    print("wrong: ", wrong)
'''

# Each function takes the compiler some milliseconds, and all are asked for just before the end.
BACKLOG = "".join(
    f"func long{n}(x: int):\n" + "    if x & 1: x = x * 3 + 1\n    x >>= 1\n" * 60 + "    return x\n" for n in range(30)
)
BACKLOG += """
func main():
    for lap in 3:
        for n in 30:
            range(300).map(get("long%d" % n))
    OS.delay_usec(DELAY)
"""

# The pause lets the compiler's thread finish with the crowd, and go to sleep.
CROWDED_THEN_LONG_FRAME = """
func main():
    await process_frame
    await process_frame
    for n in 100:
        range(205).map(get("short%d" % n))
    await process_frame
    OS.delay_msec(200)
    for lap in 100:
        range(1000).map(long)
        OS.delay_msec(10)
"""


class ThreadTest(unittest.TestCase):
    def test_eight_threads_run_compile_invalidate_and_free_the_same_functions(self):
        for mode, thread in (("on", "1"), ("on", "0"), ("eager", "1"), ("stress", "0")):
            with self.subTest(mode=mode, thread=thread):
                run = run_source(CROWD, mode, thread=thread, flags=["--quit-after", "1000000"])
                run.assert_prints("wrong: 0\n")
                run.assert_native("" if thread == "1" else "shared", "shared step")
                self.assertGreater(len(run.entries("apply")), 400)

    def test_threads_run_compile_and_invalidate_the_same_functions(self):
        source = """
            class Base:
                var value = 1
                func apply(x): return x + value
            class Other extends Base:
                func apply(x): return x - value
            func depth(n: int) -> int: return 0 if n == 0 else depth(n - 1) + 1
            func step(o, x): return o.apply(x) + depth(3)
            func work(index: int, turns: int):
                var sum = 0
                var objects := [Base.new(), Other.new(), shared]
                for i in turns:
                    var phase := (i >> 9) + index
                    sum += step(objects[phase % 3], 0.5 if phase % 5 == 4 else i)
                    if i % 700 == 699:
                        # Taking a script from a live object throws away all code that rests on that script.
                        objects[phase % 2].set_script(null)
                        objects[phase % 2].set_script(Other if phase % 2 else Base)
                return sum
            var shared := Base.new()
            func main():
                # The first run of an untyped operator is not thread-safe in the VM.
                work(0, 1)
                work(1, 1)
                var threads := range(8).map(func(_i): return Thread.new())
                for index in threads.size():
                    threads[index].start(work.bind(index, 3000))
                print(threads.map(func(thread): return thread.wait_to_finish()))
        """
        compare(source, "work", "step apply depth")

    def test_scripts_are_reloaded_on_one_thread_while_others_run_native_code(self):
        source = """
            var lock := Mutex.new()
            var plugin := T.compile("func apply(x): return x")
            var instance = plugin.new()
            func use(i: int) -> int:
                lock.lock()
                var result: int = instance.apply(i)
                lock.unlock()
                return result
            func work():
                var sum := 0
                for i in 30000:
                    sum += use(i)
                return sum
            func main():
                var threads := range(6).map(func(_i): return Thread.new())
                threads.map(func(thread): thread.start(work))
                for generation in 12:
                    for i in 1000: use(i)
                    lock.lock()
                    plugin.source_code = "var padding%d\\nfunc apply(x): return x" % generation
                    plugin.reload(true)
                    lock.unlock()
                print(threads.map(func(thread): return thread.wait_to_finish()))
        """
        compare(source, "work", "use apply", shows="449985000")

    def test_the_engine_ends_cleanly_while_the_compiler_is_at_work(self):
        for delay in (0, 300, 1000, 3000, 10000):
            with self.subTest(delay):
                # With a report the compiler would finish its queue. The dump shows that it has begun.
                run = run_source(BACKLOG.replace("DELAY", str(delay)), thread="1", report="", dump="long0")
                self.assertEqual((run.status, run.errors), (0, ""))
                self.assertIn("function long0", run.output)
                self.assertIn("finished", run.output)

    def test_functions_are_deleted_while_they_wait_for_the_compiler_or_are_in_it(self):
        source = """
            func main():
                var plugin := GDScript.new()
                for generation in 200:
                    var lines := "    x += x >> 3\\n".repeat(50)
                    plugin.source_code = "static func add(x: int):\\n" + lines + "    return x"
                    plugin.reload()
                    range(305).map(plugin.add)
                    OS.delay_usec(generation * 5)
                print(range(2000).map(plugin.add)[7])
        """
        run = run_source(source, thread="1")
        run.assert_prints("7\n")
        run.assert_native("", "add")

    def test_long_functions_are_deleted_while_they_wait_to_be_decoded_or_are_being_decoded(self):
        source = """
            func main():
                var plugin := GDScript.new()
                for generation in 60:
                    await process_frame
                    await process_frame
                    var lines := "    x += x >> 3\\n".repeat(600) + "    for name in ['a', 'b']: x += name.length()\\n"
                    plugin.source_code = "static func add(x: int):\\n" + lines + "    return x"
                    plugin.reload()
                    range(68).map(plugin.add)
                    OS.delay_usec(generation * 10)
                    if generation < 59:
                        plugin.reload()
                for frame in 400:
                    range(20).map(plugin.add)
                    OS.delay_usec(1000)
                    await process_frame
                print(plugin.add(7))
        """
        run = run_source(source, thread="1")
        run.assert_prints("9\n")
        run.assert_native("", "add")

    def test_a_long_function_that_gets_warm_in_a_crowded_frame_is_compiled_if_that_frame_goes_on(self):
        lengths = {f"short{n}": 20 for n in range(100)} | {"long": 300}
        source = "".join(
            f"func {name}(x: int):\n" + "    x += x >> 3\n" * length + "    return x\n"
            for name, length in lengths.items()
        )
        run = run_source(source + CROWDED_THEN_LONG_FRAME, thread="1")
        run.assert_prints("")
        run.assert_native("", "long")
