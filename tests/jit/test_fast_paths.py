"""What the engine's fast paths must leave as it is. Every expected output is that of stock Godot."""

import textwrap
import unittest

import support


class FastPathTest(unittest.TestCase):
    def check(self, source: str, expected: str):
        for mode in ("off", "eager"):
            with self.subTest(mode):
                run = support.run_source(source, mode)
                run.assert_finished()
                self.assertEqual(run.output, textwrap.dedent(expected).lstrip() + "finished\n")
                if mode == "eager":
                    run.assert_native("", "main")


class ObjectTest(FastPathTest):
    def test_counts_and_destruction_order(self):
        self.check(
            """
            class Counted:
                var child = T.Tag.new("child")

                func _init():
                    print("in _init ", get_reference_count())

            func main():
                var object = Counted.new()
                var weak = weakref(object)
                var copies = [object, object, object]
                print(object.get_reference_count())
                copies.clear()
                print(object.get_reference_count())
                print(object.reference(), " ", object.unreference(), " ", object.init_ref(), " ", object.unreference())
                object = null
                print(weak.get_ref(), " ", T.trace)
            """,
            """
            in _init 2
            4
            1
            true false true false
            <null> ["~child"]
            """,
        )

    def test_each_object_takes_one_id_and_a_freed_id_finds_nothing(self):
        self.check(
            """
            class Plain extends Object:
                func ping():
                    pass

            func serial(object):
                return (object.get_instance_id() >> 24) & 0xffffffff

            func main():
                var first = Plain.new()
                var callable = first.ping
                var start = serial(first)
                first.free()
                var second = Plain.new()
                print(serial(second) - start, " ", serial(T.Tag.new("")) - start, " ", serial(RefCounted.new()) - start)
                print(is_instance_valid(first), " ", callable.is_valid(), " ", callable.get_object())
                var many = range(40000).map(func(_index): return RefCounted.new())
                print(many.all(is_instance_valid), " ", second.ping.is_valid())
                second.free()
            """,
            """
            1 2 3
            false false <Object#null>
            true true
            """,
        )

    def test_a_script_knows_its_instances(self):
        self.check(
            """
            func main():
                var script = T.compile("var value = 1")
                var derived = T.compile("extends Node")
                var objects = [script.new(), script.new(), script.new()]
                print(objects.map(script.instance_has))
                print(derived.instance_has(objects[0]), " ", script.instance_has(null))
                objects[1].set_script(null)
                print(objects.map(script.instance_has), " ", script.reload())
                objects.clear()
                print(script.reload())
            """,
            """
            [true, true, true]
            false false
            [true, false, true] 22
            0
            """,
        )

    def test_a_failed_constructor_leaves_no_instance(self):
        self.check(
            r"""
            func make(script):
                return script.new("surplus")

            func main():
                for base in ["RefCounted", "Node"]:
                    var script = T.compile("extends %s\nfunc _init(): pass" % base)
                    var objects = Performance.get_monitor(Performance.OBJECT_COUNT)
                    make(script)
                    print(Performance.get_monitor(Performance.OBJECT_COUNT) - objects, " ", script.reload())
            """,
            """
            0.0 0
            0.0 0
            """,
        )

    @unittest.skipUnless(support.DEBUG, "only debug builds move members")
    def test_a_reload_keeps_members_by_name(self):
        self.check(
            r"""
            func reload(script, source):
                script.source_code = source
                return script.reload(true)

            func main():
                var script = T.compile("var a = 1\nvar b = 2")
                var old = script.new()
                print(reload(script, "var b = 0\nvar c = 3\nvar a = 0"), " ", [old.a, old.b, old.c])
                var young = script.new()
                print(reload(script, "var ("), " ", reload(script, "var c\nvar a"))
                print([old.a, old.c], " ", [young.a, young.c])
            """,
            """
            0 [1, 2, <null>]
            43 0
            [1, <null>] [0, 3]
            """,
        )

    def test_notifications_reach_each_class_in_order(self):
        self.check(
            """
            class Base extends Object:
                func _notification(what):
                    print("base ", what)

            class Silent extends Base:
                pass

            class Leaf extends Silent:
                func _notification(what):
                    print("leaf ", what)

            func main():
                for object in [Silent.new(), Leaf.new()]:
                    object.notification(9000)
                    object.notification(9001, true)
                    object.free()
            """,
            """
            base 9000
            base 9001
            base 1
            base 3
            base 9000
            leaf 9000
            leaf 9001
            base 9001
            leaf 1
            base 1
            leaf 3
            base 3
            """,
        )

    def test_a_reload_can_add_and_remove_the_notification_handler(self):
        self.check(
            """
            func main():
                var script = T.compile("")
                var object = script.new()
                for source in ["", "func _notification(what): print(what)", ""]:
                    script.source_code = source
                    script.reload(true)
                    object.notification(9000)
            """,
            """
            9000
            """,
        )


class SignalTest(FastPathTest):
    def test_an_emit_keeps_its_own_list_of_handlers(self):
        self.check(
            """
            signal fired(depth)

            func first(depth):
                print("first ", depth)
                if depth == 0:
                    fired.disconnect(second)
                    fired.connect(third.bind("bound"))
                    fired.emit(1)

            func second(depth):
                print("second ", depth)

            func third(depth, extra):
                print("third ", depth, " ", extra)

            func main():
                fired.connect(first)
                fired.connect(second)
                fired.emit(0)
                print(fired.get_connections().map(func(entry): return entry.callable.get_method()))
            """,
            """
            first 0
            first 1
            third 1 bound
            second 0
            [&"first", &"third"]
            """,
        )

    def test_handlers_of_an_object_freed_during_the_emit_are_skipped(self):
        self.check(
            """
            signal fired

            class Target extends Object:
                func plain():
                    print("plain")

                func bound(_extra):
                    print("bound")

            func main():
                var target = Target.new()
                fired.connect(target.plain)
                fired.connect(func(): target.free(), CONNECT_ONE_SHOT)
                fired.connect(target.bound.bind(1))
                fired.connect(func(): print("last"))
                fired.emit()
                print(fired.get_connections().size())
            """,
            """
            plain
            last
            1
            """,
        )

    def test_the_source_outlives_its_emit(self):
        self.check(
            """
            class Source extends T.Tag:
                signal fired

            var source = Source.new("source")

            func drop():
                print(source.get_reference_count())
                source = null

            func main():
                source.fired.connect(drop)
                source.fired.connect(func(): print(T.trace))
                source.fired.emit()
                print(T.trace)
            """,
            """
            3
            []
            ["~source"]
            """,
        )

    def test_connection_flags(self):
        self.check(
            """
            signal fired(value)

            func once(value):
                print("once ", value)
                fired.emit(value + 10)

            func later(value):
                print("later ", value)

            func counted(value, source):
                print("counted ", value, " ", source == self)

            func main():
                fired.connect(once, CONNECT_ONE_SHOT)
                fired.connect(later, CONNECT_DEFERRED)
                for i in 2:
                    fired.connect(counted, CONNECT_REFERENCE_COUNTED | CONNECT_APPEND_SOURCE_OBJECT)
                print(fired.get_connections().map(func(entry): return entry.flags), " ", fired.connect(later))
                for i in 3:
                    fired.emit(i)
                    if fired.is_connected(counted):
                        fired.disconnect(counted)
                await process_frame
                await process_frame
            """,
            """
            [4, 1, 24] 31
            once 0
            counted 10 true
            counted 0 true
            counted 1 true
            later 10
            later 0
            later 1
            later 2
            """,
        )


class AwaitTest(FastPathTest):
    def test_the_connection_is_the_bound_callback_of_the_state(self):
        self.check(
            """
            signal fired

            func wait():
                print("got ", await fired)
                return 7

            func main():
                wait()
                var state = fired.get_connections()[0].callable.get_bound_arguments()[0]
                var entry = fired.get_connections()[0]
                var callable = entry.callable
                print(state.get_class(), " ", state.get_reference_count(), " ", entry.flags, " ", callable)
                print(callable == Callable(state, "_signal_callback").bind(state))
                print(callable.get_object_id() == state.get_instance_id())
                print(callable.get_bound_arguments() == [state], " ", callable.is_valid(), " ", callable.is_custom())
                print(fired.is_connected(Callable(state, "_signal_callback")))
                print(state.get_incoming_connections().size())
                state.completed.connect(func(result): print("completed ", result))
                fired.disconnect(Callable(state, "_signal_callback"))
                print(callable.call(5), " ", state.is_valid(), " ", fired.has_connections())
            """,
            """
            GDScriptFunctionState 2 4 GDScriptFunctionState::_signal_callback
            true
            true
            true true true
            true
            1
            got 5
            completed 7
            7 false false
            """,
        )

    def test_signal_arguments_become_the_result(self):
        self.check(
            """
            signal fired

            func wait():
                for i in 3:
                    print(await fired)

            func main():
                wait()
                fired.emit()
                fired.emit(1)
                fired.emit(1, 2)
            """,
            """
            <null>
            1
            [1, 2]
            """,
        )

    def test_a_resumed_function_can_emit_what_it_awaited(self):
        self.check(
            """
            signal fired(value)

            func wait(name):
                var value = await fired
                print(name, " ", value)
                fired.emit(value + 1)
                print(name, " again ", await fired)

            func main():
                wait("a")
                wait("b")
                fired.emit(0)
                fired.emit(10)
            """,
            """
            a 0
            b 0
            a again 1
            b again 10
            """,
        )

    def test_freeing_an_object_cancels_its_coroutines(self):
        self.check(
            """
            signal fired

            class Waiter extends Object:
                signal own

                func wait(awaited, name):
                    var _local = T.Tag.new(name)
                    await awaited
                    print("resumed ", name)

            func main():
                var waiter = Waiter.new()
                waiter.wait(fired, "freed")
                waiter.wait(waiter.own, "own")
                waiter.free()
                print(T.trace, " ", fired.has_connections())

                var victim = Waiter.new()
                fired.connect(func(): victim.free(), CONNECT_ONE_SHOT)
                victim.wait(fired, "during emit")
                fired.emit()
                print(T.trace)
            """,
            """
            [] false
            ["~during emit"]
            """,
        )


class ThreadTest(FastPathTest):
    def test_threads_share_objects_signals_and_scripts(self):
        self.check(
            """
            class Item:
                signal done(value)
                static var lock = Mutex.new()
                static var deaths = 0
                var total = 0

                func wait():
                    total += await done

                func _notification(what):
                    if what == NOTIFICATION_PREDELETE:
                        lock.lock()
                        deaths += 1
                        lock.unlock()

            func work(shared: Array, weak: Array):
                var total = 0
                var kept = []
                while shared:
                    var item = Item.new()
                    item.wait()
                    item.done.emit(1)
                    total += item.total
                    kept.append(item)
                    shared.pop_back()
                    weak[shared.size()].get_ref()
                return [total, kept]

            func main():
                var shared = range(20000).map(func(_index): return Item.new())
                var weak = shared.map(weakref)
                var copies = range(4).map(func(_index): return shared.duplicate())
                shared.clear()
                var threads = []
                for copy in copies:
                    threads.append(Thread.new())
                    threads[-1].start(work.bind(copy, weak))
                print(threads.map(func(thread): return thread.wait_to_finish()[0]))
                threads.clear()
                print(Item.deaths, " ", weak.any(func(entry): return entry.get_ref() != null))
            """,
            """
            [20000, 20000, 20000, 20000]
            100000 false
            """,
        )
