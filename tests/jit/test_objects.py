"""Lifetimes, dispatch and the scene tree, compared with the VM."""

import textwrap
import unittest

from support import compare


class LifetimeTest(unittest.TestCase):
    def check(self, source: str, reached: str = "", shows: str = "~"):
        """The source has `f(rare)`, where `rare` leads to code that has not run, and so out of native code."""
        compare(source + "\n            func main(): T.probe(f, [false], [[true]])", "f", reached, shows=shows)

    def test_an_argument_outlives_the_member_that_it_came_from(self):
        source = """
            var held
            func use(tag, rare):
                held = null
                if rare: T.note("rare")
                T.note(tag.name)
            func f(rare):
                held = T.Tag.new("member")
                use(held, rare)
                T.note("after")
        """
        self.check(source, "use", '"member", "~member", "after"')

    def test_a_receiver_outlives_the_member_that_it_came_from(self):
        source = """
            class Leaver extends T.Tag:
                func leave(owner, rare):
                    owner.held = null
                    if rare: T.note("rare")
                    T.note(name)
            var held
            func f(rare):
                held = Leaver.new("receiver")
                held.leave(self, rare)
                T.note("after")
        """
        self.check(source, "leave", '"receiver", "~receiver", "after"')

    def test_a_loop_element_outlives_its_place_in_the_array(self):
        source = """
            func f(rare):
                var tags := [T.Tag.new("a"), T.Tag.new("b"), T.Tag.new("c")]
                var index := 0
                for tag in tags:
                    tags[index] = null
                    index += 1
                    if rare: tags.clear()
                    T.note(tag.name)
                T.note("after")
        """
        self.check(source)

    def test_an_inlined_frame_releases_its_slots_in_order(self):
        source = """
            func pick(first, second, rare):
                var third := T.Tag.new("third")
                var fourth := T.Tag.new("fourth", first)
                if rare: return fourth
                return second
            func f(rare):
                T.note(pick(T.Tag.new("first"), T.Tag.new("second"), rare).name)
                pick(T.Tag.new("fifth"), T.Tag.new("sixth"), rare)
                T.note("after")
        """
        self.check(source, "pick")

    def test_walking_a_list_frees_each_link_as_it_is_left(self):
        source = """
            func f(rare):
                var link = T.Tag.new("a", T.Tag.new("b", T.Tag.new("c", T.Tag.new("d") if rare else null)))
                while link:
                    link = link.held
                    T.note("step")
        """
        self.check(source, shows='"~a", "step", "~b"')

    def test_a_destructor_can_change_what_the_running_code_has_read(self):
        source = """
            class Meddler:
                var owner
                func _notification(what):
                    if what == NOTIFICATION_PREDELETE:
                        owner.list = [T.Tag.new("new")]
                        owner.count += 10
            var list: Array
            var count := 0
            var held
            func f(rare):
                list = [T.Tag.new("old")]
                count = 1
                held = Meddler.new()
                held.owner = self
                var before = list[0].name + str(count)
                held = 1 if rare else null
                return [before, list[0].name, count]
        """
        self.check(source, shows='"old1", "new", 11')


class ReferenceCountTest(unittest.TestCase):
    CALLERS = """
        class Item:
            func look(probe): return probe.call(self)
        func pass_on(item, probe): return item.look(probe)
        func counts(probe: Callable):
            var items := [Item.new()]
            var alias = items[0]
            var found := [probe.call(alias), pass_on(alias, probe)]
            for item in items:
                found.append(pass_on(item, probe))
            return found
    """

    def check(self, main: str, files: dict[str, str] | None = None):
        run = compare(self.CALLERS + main, "counts", "pass_on look", shows=r"\[[2-9], \d+, \d+\]", files=files)
        self.assertIn("get_reference_count", str(run.report["dropped_assumptions"]))

    def test_counts_are_exact_through_inlined_frames(self):
        self.check("\n        func main(): T.probe(counts, [func(o): return o.get_reference_count()], [])")

    def test_counts_are_exact_when_the_method_is_named_in_a_string(self):
        self.check("\n        func main(): T.probe(counts, [func(o): return o.call('get_reference_count')], [])")

    def test_counts_are_exact_for_a_script_that_is_loaded_after_the_code_is_hot(self):
        main = """
        func main():
            T.heat(counts, [func(o): return 0])
            T.probe(counts, [load("res://po" + "ol.gd").count], [])
        """
        self.check(main, {"pool.gd": "static func count(o): return o.get_reference_count()\n"})

    def test_counts_are_exact_for_a_script_that_is_loaded_while_the_code_runs(self):
        main = """
        var path := ""
        func late(o): return load(path).count(o) if path else 0
        func main():
            T.heat(counts, [late])
            path = "res://pool.gd"
            print(counts.call(late))
        """
        self.check(main, {"pool.gd": "static func count(o): return o.get_reference_count()\n"})


class DispatchTest(unittest.TestCase):
    def check_classes(self, count: int, main: str):
        source = "class Base:\n    func apply(x): return -x\n"
        for n in range(count):
            source += f"class C{n} extends Base:\n" + "".join(f"    var padding{i}\n" for i in range(n % 4))
            source += f"    var value = {n if n % 5 else n + 0.5}\n"
            source += f"    func apply(x): return x * {n} + value\n" if n % 3 else ""
        source += f"var all := [{', '.join(f'C{n}.new()' for n in range(count))}]\n"
        source += "func use(o):\n    o.value += 1\n    return o.apply(2) + o.value + int(o is C1)\n"
        return compare(source + textwrap.dedent(main), "use", "apply")

    def test_a_site_goes_on_meeting_new_classes(self):
        main = """
            func main():
                for known in all.size():
                    var sum = 0
                    for i in 400:
                        sum += use.callv([all[i % (known + 1)]])
                    print(sum)
        """
        self.check_classes(40, main)

    def test_a_site_with_many_classes_looks_up_no_names(self):
        main = "func main(): print(range(8000).reduce(func(sum, i): return sum + use.callv([all[i % all.size()]])))"
        for count in (3, 16, 40):
            with self.subTest(count):
                self.assertEqual(self.check_classes(count, main).entry("use")["stepped"], [])

    def test_a_site_serves_engine_classes_scripts_and_values_alike(self):
        source = """
            class Sized:
                var x := 4
                func size(): return 5
            class Dynamic:
                func _get(property): return 6 if property == &"x" else null
                func size(): return 7
            func size_of(o): return o.size()
            func x_of(o): return o.x
            func class_of(o): return o.get_class()
            func main():
                T.probe(size_of, [Sized.new()], [[Dynamic.new()], [[1]], [{}], [PackedByteArray([1, 2])]])
                T.probe(x_of, [Sized.new()], [[Dynamic.new()], [Vector2i.ONE], [{"x": 8}], [Basis()]])
                T.probe(class_of, [Sized.new()], [[Resource.new()], [RefCounted.new()], [root], [Engine], [Sized]])
        """
        compare(source, "size_of x_of class_of", shows="GDScript")


class SceneTest(unittest.TestCase):
    def test_an_autoload_is_read_written_and_called_without_the_vm(self):
        files = {
            "state.gd": "extends Node\nvar score := 0\nfunc add(points): score += points\n",
            "player.gd": "static func play():\n    State.add(2)\n    State.score += 1\n    return State.score\n",
        }
        source = """
            func main():
                var play: Callable = load("res://player.gd").play
                T.probe(play, [], [])
                root.get_node("State").score = -5
                print(play.call())
        """
        settings = '[autoload]\nState="*res://state.gd"\n'
        run = compare(source, "play", "add", shows="\n-2\n", files=files, settings=settings)
        self.assertEqual(run.entry("play")["stepped"], [])

    def test_a_node_path_finds_whichever_node_is_there_now(self):
        source = """
            class Parent extends Node2D:
                func nudge():
                    $Child.position.y += 1
                    position.x += 2
                    return [$Child.position.y, position.x]
            class Pinned extends Node2D:
                func _set(property, _value): return property == &"position"
            func main():
                var parent := Parent.new()
                for child in [Node2D.new(), Sprite2D.new(), Control.new(), Pinned.new(), Node2D.new()]:
                    child.name = "Child"
                    parent.add_child(child)
                    print(parent.nudge.call())
                    T.heat(parent.nudge, [], 500)
                    print(parent.nudge.call())
                    child.free()
                parent.free()
        """
        compare(source, "nudge", shows=r"\[502.0, (?s:.*)\[0.0, ")

    def test_the_engine_enters_native_code_for_frames_and_notifications(self):
        source = """
            class Base extends Node:
                var digest := 0
                func _notification(what): digest = (digest * 31 + what) % 1000003
            class Actor extends Base:
                var time := 0.0
                func _process(delta): time += delta
                func _physics_process(delta: float): time *= 1.0 - delta
                func _notification(what): digest += what
                func _ready(): digest += 1
            func main():
                var actors := range(50).map(func(_i): return Actor.new())
                actors.map(root.add_child)
                for frame in 60:
                    await process_frame
                    if frame % 10 == 9:
                        var actor: Actor = actors.pop_back()
                        print(T.show([actor.time, actor.digest]))
                        actor.queue_free()
        """
        run = compare(source, "_process _physics_process _notification")
        for entry in run.entries("_process") + run.entries("_physics_process") + run.entries("_notification"):
            self.assertGreater(entry["native_entries"], 2000, entry)
