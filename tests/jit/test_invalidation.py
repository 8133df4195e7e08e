"""Scripts change under compiled code, which must go on as the VM does."""

import textwrap
import unittest
from unittest import mock

from support import CALLEES, DEBUG, compare

# `total` is hot when it calls `change`, at its last turn but ten.
CHANGING_LOOP = """
signal resumed
var target

func rewrite(script: GDScript, from: String, to: String):
    script.source_code = script.source_code.replace(from, to)
    print("reload: ", script.reload(true))

func hook(now: bool):
    if now:
        change()

func total(turns: int, changing: bool):
    var sum = 0
    for i in turns:
        hook(changing and i == turns - 10)
        sum += use(i)
    return sum

func suspended(results: Array):
    var sum = use(1)
    await resumed
    results.append(sum + use(2))

func while_running():
    print(total(5000, true))

func while_suspended():
    var results := []
    for i in 500:
        suspended.call(results)
        resumed.emit()
    suspended.call(results)
    change()
    resumed.emit()
    print(results.slice(-2))

func main():
    prepare()
    T.heat(total, [20, false], 400)
    var before = total(20, false)
    MOMENT()
    var after = total(20, false)
    T.heat(total, [20, false], 400)
    print([before, after, total(20, false)], " changed" if before != after else "")
"""


class InvalidationTest(unittest.TestCase):
    def check(self, source: str, reached: str = "", **options):
        """The source has `prepare()`, `use(i)`, and a `change()` that alters what `use` returns."""
        for moment in ("while_running", "while_suspended"):
            with self.subTest(moment):
                script = textwrap.dedent(source) + CHANGING_LOOP.replace("MOMENT", moment)
                entered = "total suspended" if moment == "while_suspended" else "total"
                compare(script, entered, f"use {reached}", shows="changed", **options)

    def check_reload(self, plugin: str, use: str, old: str, new: str, reached: str = "", direct: str = ""):
        source = f"""
            const Plugin = preload("plugin.gd")
            func prepare(): target = Plugin.new()
            func use(i): return {use}
            func change(): rewrite(Plugin, {old!r}, {new!r})
        """
        self.check(source, reached, files={"plugin.gd": plugin}, direct=direct)

    def test_a_reloaded_method_runs_its_new_body(self):
        for kind, bulk in CALLEES.items():
            with self.subTest(kind):
                plugin = f"func apply(x):\n{bulk}    return x * 2\n"
                self.check_reload(plugin, "target.apply(i)", "* 2", "* 2.5", "apply", direct="apply" if bulk else "")

    def test_a_reloaded_static_function_runs_its_new_body(self):
        self.check_reload("static func apply(x): return x * 2\n", "Plugin.apply(i)", "* 2", "* 3", "apply")

    def test_a_reload_moves_members_and_changes_constants(self):
        plugin = "const C = 3\nvar a = 1\nvar b = 2\n"
        self.check_reload(plugin, "target.b * target.C", "3\nvar a = 1", "4")

    def test_a_reload_gives_a_member_a_getter(self):
        self.check_reload("var a = 1\n", "target.a", "= 1", "= 1:\n    get: return 5")

    def test_a_reload_moves_static_variables(self):
        self.check_reload("static var a = 1\n", "target.a", "static var a = 1", "static var b = 9\nstatic var a = 4")

    def test_a_reload_changes_default_arguments(self):
        self.check_reload("func apply(x, y = 1): return x + y\n", "target.apply(i)", "y = 1", "z = 2, y = z", "apply")

    def test_a_reloaded_base_class_changes_inherited_and_super_calls(self):
        source = """
            func prepare(): target = load("derived.gd").new()
            func use(i): return target.inherited(i) + target.extended(i)
            func change(): rewrite(load("base.gd"), "* 2", "* 5")
        """
        for kind, bulk in CALLEES.items():
            with self.subTest(kind):
                files = {
                    "base.gd": "".join(
                        f"func {name}(x):\n{bulk}    return x * 2\n" for name in ("inherited", "extended")
                    ),
                    "derived.gd": 'extends "base.gd"\nfunc extended(x): return super(x) + 1\n',
                }
                self.check(source, "inherited extended", files=files, direct="inherited" if bulk else "")

    def test_a_reload_adds_an_override_between_a_class_and_its_base(self):
        source = """
            func prepare(): target = load("derived.gd").new()
            func use(i): return target.apply(i)
            func change(): rewrite(load("middle.gd"), "unrelated", "apply")
        """
        files = {
            "base.gd": "func apply(x): return x\n",
            "middle.gd": 'extends "base.gd"\nfunc unrelated(x): return -x\n',
            "derived.gd": 'extends "middle.gd"\n',
        }
        self.check(source, "apply", files=files)

    def test_set_script_changes_members_and_methods(self):
        source = """
            class First:
                var value = 1
                func apply(x): return x + value
            class Second:
                var padding = "padding"
                var value = 0.5
                func apply(x): return x - value
            func prepare(): target = First.new()
            func use(i): return target.apply(i) * target.value + int(target is First)
            func change(): target.set_script(Second)
        """
        self.check(source, "apply")

    def test_set_script_adds_an_override_to_an_object_that_had_no_script(self):
        source = """
            class Loud extends Resource:
                func _get(property): return true if property == &"resource_local_to_scene" else null
            func prepare(): target = Resource.new()
            func use(i): return int(target.resource_local_to_scene)
            func change(): target.set_script(Loud)
        """
        self.check(source)

    def test_a_subclass_that_is_loaded_later_overrides_a_call_on_self(self):
        source = """
            const Base = preload("base.gd")
            var typed: Base
            func prepare(): typed = Base.new()
            func use(i): return typed.outer(i)
            func change(): typed = load("res://der" + "ived.gd").new()
        """
        files = {
            "base.gd": "func inner(x): return x\nfunc outer(x): return inner(x) + 1\n",
            "derived.gd": 'extends "base.gd"\nfunc inner(x): return x * 3\n',
        }
        self.check(source, "outer inner", files=files)

    def test_a_freed_script_is_not_mistaken_for_one_at_its_address(self):
        # The engine keeps top-level scripts for good, but frees an inner class that a reload has dropped.
        source = """
            func use(o): return o.apply(3) + o.value
            func main():
                var holder := T.compile("")
                for generation in 8:
                    var members := "    var padding\\n".repeat(generation % 2) + "    var value = %d\\n" % generation
                    var name := "Inner%d" % generation
                    var method := "    func apply(x): return x * %d\\n" % generation
                    holder.source_code = "class %s:\\n" % name + members + method
                    holder.reload()
                    var inner: WeakRef = weakref(holder.get(name))
                    var instance = inner.get_ref().new()
                    T.heat(use, [instance], 500)
                    print(use.call(instance))
                    instance = null
                    holder.source_code = ""
                    holder.reload()
                    print("freed: ", inner.get_ref() == null)
        """
        compare(source, "use", "apply", shows="28\nfreed: true")

    def test_a_class_that_a_reload_has_dropped_outlives_the_class_that_held_it(self):
        source = """
            func rewrite(script: GDScript, text: String):
                script.source_code = text
                script.reload()
            func main():
                var file := T.compile("class Holder:\\n    class Inner:\\n        func apply(x): return x * 2")
                var instance = file.Holder.Inner.new()
                var holder: WeakRef = weakref(file.Holder)
                rewrite(file, "class Holder:\\n    pass")
                rewrite(file, "extends RefCounted")
                await process_frame
                T.heat(instance.apply, [1], 500)
                var sum := 0
                for i in 1000:
                    sum += instance.apply(i)
                print(sum, " freed: ", holder.get_ref() == null)
        """
        with mock.patch.dict("os.environ", MALLOC_PERTURB_="165"):
            compare(source, "apply", shows="999000 freed: true")

    @unittest.skipUnless(DEBUG, "a release build does not report a missing method")
    def test_a_script_that_no_longer_parses_has_no_methods_until_it_is_mended(self):
        source = """
            func use(o): return o.apply(3)
            func main():
                var plugin := T.compile("func apply(x): return x * 2")
                var instance = plugin.new()
                for text in ["func apply(x): return x *", "func apply(x): return x * 3"]:
                    if plugin.can_instantiate():
                        T.heat(use, [instance])
                    plugin.source_code = text
                    plugin.reload(true)
                    print(use.call(instance))
        """
        compare(source, "use", "apply", shows="<null>\n9", error="Nonexistent function 'apply'")

    def test_a_reload_cancels_the_coroutines_that_are_suspended_in_it(self):
        source = """
            signal resumed
            func main():
                var plugin := T.compile("func wait(source, log):\\n    await source\\n    log.append(1)")
                var instance = plugin.new()
                var results := []
                for lap in 2:
                    for i in 500:
                        instance.wait.call(resumed, results)
                        resumed.emit()
                    instance.wait.call(resumed, results)
                    plugin.source_code = plugin.source_code.replace("1", "2")
                    plugin.reload(true)
                    resumed.emit()
                    print(results.size(), " ", results.back())
        """
        compare(source, "wait", shows="500 1\n1000 2", error="(?i)cancel" if DEBUG else "")

    def test_a_callee_that_is_reloaded_over_and_over_stays_right(self):
        source = """
            func use(o): return o.apply(3)
            func main():
                var plugin := T.compile("func apply(x): return 0")
                var instance = plugin.new()
                for generation in 80:
                    plugin.source_code = "func apply(x): return x * %d" % generation
                    plugin.reload(true)
                    T.heat(use, [instance], 400)
                    print(use.call(instance))
        """
        run = compare(source, "use", "apply", shows="234\n237")
        # Each generation is recorded, and then runs natively without an exit.
        self.assertGreater(run.entry("use")["native_entries"], 79 * 290)
        self.assertEqual(run.entry("use")["exits"], [])
