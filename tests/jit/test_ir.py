"""Source in, IR out. The tests state properties of the optimised IR, so tuning the backend leaves them alone."""

import re
import unittest

import ir
from ir_checks import (
    CALL,
    COUNTING,
    MEMORY,
    all_alike,
    all_different,
    at_most,
    check,
    counts,
    has,
    lacks,
    like,
    summing,
)

INT_TAG = 2


def check_untyped(typed: str, arguments: str):
    untyped = re.sub(r"(?:: | -> )(?:int|float|[A-Z]\w+(?:\[\w+\])?)\b", "", typed).replace(":=", "=")
    check(untyped, arguments, like(typed, arguments, lambda procedure: procedure.loop.operations()))


class LazyVariantTest(unittest.TestCase):
    def test_a_scalar_loop_touches_no_memory(self):
        source = """
            func f(n: int, x: float) -> float:
                var odd := false
                for i in n:
                    odd = not odd
                    x = x * 0.5 + i if odd else sqrt(absf(x))
                return x
        """
        check(source, "8, 1.5", lacks(MEMORY, "loop"), lacks(r"store\S* \[stack"))

    def test_a_member_that_keeps_its_type_gets_only_its_payload_stored(self):
        source = """
            var total := 0
            func f(n: int):
                total += n
        """
        check(source, "8", has(r"store\.i64"), lacks(rf"store\.u32 \S+, {INT_TAG} "))

    def test_a_scratch_variant_gets_its_tag_once(self):
        source = """
            func f(list: Array, n: int):
                return list.count(n) + list.count(n + 1) + list.count(n + 2)
        """
        check(source, "[1], 8", has(CALL), all_different(rf"store\.u32 \[(stack\S*)\], {INT_TAG} "))

    def test_a_scratch_variant_gets_a_new_tag_for_a_new_type(self):
        source = """
            func f(list: Array, n: int, x: float):
                return list.count(n) + list.count(x)
        """
        check(source, "[1], 8, 0.5", *(has(rf"store\.u32 \[stack\S*, {tag} ") for tag in (INT_TAG, INT_TAG + 1)))

    def test_a_typed_engine_call_takes_the_payload_alone(self):
        source = """
            func f(random: RandomNumberGenerator, n: int):
                random.set_seed(n + 1)
        """
        check(source, "RandomNumberGenerator.new(), 8", has(CALL), lacks(rf"store\.u32 \[stack\S*, {INT_TAG} "))


class EngineCallTest(unittest.TestCase):
    @staticmethod
    def calls(count: int) -> str:
        lines = (f"    target.set_meta(&'key', n * {factor + 3})\n" for factor in range(count))
        return "func f(target: Resource, n: int):\n" + "".join(lines)

    def test_successive_calls_share_their_argument_array(self):
        check(self.calls(3), "Resource.new(), 8", all_alike(3, r"call\S* @call_method\w*\(.*?(stack.*stack[+\d]*)"))

    def test_further_calls_take_no_further_stack_slots(self):
        def slots(procedure: ir.Procedure) -> int:
            return len(set(procedure.hot.matching(r"store\S* \[(stack\S*)\]")))

        check(self.calls(9), "Resource.new(), 8", like(self.calls(2), "Resource.new(), 8", slots))

    def test_a_method_bind_is_an_immediate(self):
        check(self.calls(1), "Resource.new(), 8", has(r"call\S* @\w+\(@method"), lacks(r"call\S* v\d+"))

    def test_utilities_evaluators_and_builtin_methods_are_immediates(self):
        source = """
            func f(x: float, text: String):
                return sin(x) + ease(x, 2.0) + (text + text).to_float()
        """
        check(source, "0.5, '1'", counts("hot", r"call\S* (?:@|\d)", range(4, 99)), lacks(r"call\S* v\d+"))

    def test_binding_and_setting_a_character_are_direct_calls(self):
        source = """
            func f(action: Callable, text: String):
                text[1] = "x"
                return action.bind(text, 2)
        """
        check(source, "f, 'text'", has(r"call\S* @set_character"), has(r"call\S* @bind"))

    def test_a_member_is_emitted_without_a_step(self):
        source = """
            signal changed(value)
            var health := 3
            func f(): changed.emit(health)
        """
        check(source, "", has(r"call\S* @emit_signal"))

    def test_constants_are_immediates(self):
        check(summing("n: int", "i * 7919 + Base.LIMIT", "n"), "8", has(r"mul\.i64 .*7919"), lacks(MEMORY, "loop"))


class FoldingTest(unittest.TestCase):
    def test_a_product_of_known_locals_is_stored_as_a_constant(self):
        for declare in (":=", "="):
            with self.subTest(declare):
                check(
                    f"func f():\n    var a {declare} 6\n    var b {declare} 7\n    var c = a * b\n    return c * a\n",
                    "",
                    has(r"store\.i64 \S+, 252 "),
                    at_most(2, "store"),
                    lacks(rf"mul|shl|{CALL}|.*stack"),
                )

    def test_division_by_a_constant_does_not_divide(self):
        check("func f(n: int): return n / 7 + n % 10\n", "8", lacks(rf"\w?(?:div|rem|mod)|{CALL}"))


class UntypedTest(unittest.TestCase):
    def test_numbers_reach_the_typed_loop(self):
        source = """
            func f(n: int, step: float) -> float:
                var x := 0.0
                var i := 0
                while i < n:
                    x = x * step + i
                    i += 1
                return x
        """
        check_untyped(source, "8, 0.5")

    def test_vectors_reach_the_typed_loop(self):
        source = """
            func f(n: int, velocity: Vector3) -> Vector3:
                var position := Vector3()
                for i in n:
                    position += velocity * position.dot(velocity)
                return position
        """
        check_untyped(source, "8, Vector3.ONE")

    def test_packed_arrays_reach_the_typed_loop(self):
        check_untyped(summing("a: PackedInt32Array", "a[i]", "a.size()"), "PackedInt32Array(range(8))")


class VectorTest(unittest.TestCase):
    def test_a_field_is_updated_in_registers(self):
        for ty in ("Vector2", "Vector3", "Vector3i", "Vector4"):
            with self.subTest(ty):
                source = f"func f(v: {ty}, n: int):\n    for i in n:\n        v.y += 1\n    return v\n"
                check(source, f"{ty}.ONE, 8", lacks(MEMORY, "loop"), has(r"\w?add", "loop"))

    def test_a_transform_takes_nothing_from_the_pool(self):
        source = """
            func f(step: Transform3D, n: int):
                var t := Transform3D()
                for i in n:
                    t = t * step
                    t.origin.y += 1
                return t.origin
        """
        check(source, "Transform3D(), 8", lacks(MEMORY, "loop"), lacks(CALL))


class ArrayTest(unittest.TestCase):
    FILL = "func f(a: {}):\n    for i in a.size():\n        a[i] = i\n"

    def test_a_packed_read_loads_only_the_element(self):
        source = summing("a: PackedInt64Array", "a[i]", "a.size()")
        check(source, "PackedInt64Array(range(8))", at_most(1, MEMORY, "loop"))

    def test_copy_on_write_is_checked_before_the_loop(self):
        source = self.FILL.format("PackedInt64Array")
        check(source, "PackedInt64Array(range(8))", has("store", "loop"), at_most(1, MEMORY, "loop"))

    def test_read_only_state_and_element_type_are_checked_before_the_loop(self):
        # The one load is of the tag that is overwritten.
        properties = has("store", "loop"), at_most(1, "load", "loop"), lacks(CALL, "loop")
        check(self.FILL.format("Array[int]"), "Array(range(8), TYPE_INT, &'', null)", *properties)

    def test_an_index_that_counts_up_to_the_size_has_no_range_check_in_the_loop(self):
        source = summing("a: PackedInt64Array", "a[i]", "a.size()")
        check(source, "PackedInt64Array(range(8))", lacks("guard", "loop"))

    def test_a_row_of_a_nested_array_is_fetched_before_the_loop(self):
        source = summing("grid: Array, row: int", "grid[row][i]")
        check(source, "[range(8)], 0", at_most(2, MEMORY, "loop"))

    def test_a_literal_that_is_only_walked_or_searched_is_never_built(self):
        source = """
            func f(n: int):
                for step: Vector2i in [Vector2i.UP, Vector2i.LEFT]:
                    for weight in [1, 2, 3]:
                        n += step.x * weight
                return n in [4, 5]
        """
        check(source, "8", lacks(r"call\S* @(?:new|build)_array"), lacks(COUNTING, "loop"))

    def test_a_stack_is_pushed_and_popped_inline(self):
        source = """
            func f(a: Array, n: int):
                a.append(n)
                return a.back() + a.pop_back() + a.size() + int(a.is_empty())
        """
        check(source, "range(5), 8", lacks(CALL))


class ScriptCallTest(unittest.TestCase):
    def test_small_callees_are_inlined(self):
        for callee in ("o.scaled(7919)", "o.scaled()", "o.doubled", "Base.triple(o.health)"):
            for receiver in ("Base", "Derived"):
                with self.subTest(callee=callee, receiver=receiver):
                    check(f"func f(o): return {callee}\n", f"{receiver}.new()", has(r"mul\.i64 .*7919"), lacks(CALL))

    def test_constants_fold_through_inlined_calls(self):
        source = """
            func square(x): return x * x
            func fourth(x): return square(square(x))
            func f(): return fourth(5)
        """
        check(source, "", has(r"store\.i64 \S+, 625 "), lacks(rf"mul|{CALL}"))

    def test_a_site_with_two_classes_inlines_both(self):
        source = summing("all: Array", "i.scaled()", "all")
        check(source, "[Base.new(), Derived.new(), Base.new(), Derived.new()]", lacks(CALL, "loop"))

    def test_new_inlines_init(self):
        source = """
            class Unit extends Resource:
                var health := 0
                func _init(level: int): health = level * 7919
            func f(n): return Unit.new(n)
        """
        check(source, "3", has("call @new_object"), has(r"mul\.i64 \S+, 7919"))

    def test_the_callable_of_a_method_is_inlined(self):
        source = "func scale(x): return x * 7919\nfunc f(callable, n): return callable.call(n)\n"
        check(source, "scale, 3", has(r"mul\.i64 \S+, 7919"))

    def test_recursion_passes_numbers_in_registers(self):
        source = "func f(n: int) -> int: return n if n < 2 else f(n - 1) + f(n - 2)\n"

        def passes_the_difference_itself(procedure: ir.Procedure):
            self.assertRegex(procedure.text, r"(?s)\b(v\d+) = (?:add|sub)\.i64 v\d+, -?[1-9]\n.*@0\([^)]*, \1\)")

        check(source, "6", passes_the_difference_itself, entry="direct call")

    def test_a_match_on_integers_is_a_jump_table(self):
        arms = "".join(f"            {i}: sum = sum * {i + 3} + 1\n" for i in range(8))
        source = f"func f(n: int):\n    var sum := 0\n    for i in n:\n        match i:\n{arms}    return sum\n"
        check(source, "9", has("switch", "loop"))


class BorrowingTest(unittest.TestCase):
    def test_self_is_not_counted(self):
        source = """
            class Counter:
                var count := 0
                func bump(): count += 1
                func twice():
                    self.bump()
                    bump()
            func f(counter): counter.twice()
        """
        check(source, "Counter.new()", lacks(COUNTING))

    def test_arguments_are_not_counted(self):
        source = """
            func measure(o, text, list, table): return o.health + text.length() + list.size() + table.size()
            func f(o: Base, text: String, list: Array, table: Dictionary): return measure(o, text, list, table)
        """
        check(source, "Base.new(), 'text', [1], {1: 2}", lacks(COUNTING))

    def test_loop_elements_are_not_counted(self):
        check(summing("all: Array", "i.health", "all"), "[Base.new(), Base.new(), Base.new()]", lacks(COUNTING))

    def test_temporaries_are_not_counted(self):
        check(summing("all: Array", "all[0].label.length()"), "[Base.new()]", lacks(COUNTING))

    def test_engine_calls_in_a_loop_count_nothing(self):
        # The engine's caller may lose its arguments during a call, so the entry takes one count for each.
        source = summing("random: RandomNumberGenerator, list: Array", "random.randi() + list.size()")
        check(source, "RandomNumberGenerator.new(), [1]", has(CALL, "loop"), lacks(COUNTING, "loop"))

    def test_a_loop_variable_that_needs_a_count_swaps_it_in_one_call(self):
        source = summing("all: Array", "int(i.is_valid())", "all")
        check(source, "[f, f, main]", has(r"call\S* @assign", "loop"), lacks(COUNTING, "loop"))
        source = summing("all: Array[PackedByteArray]", "typeof(bytes_to_var(i))", "all")
        arrays = "Array([var_to_bytes(1), var_to_bytes(2)], TYPE_PACKED_BYTE_ARRAY, &'', null)"
        check(source, arrays, has(r"call\S* @assign", "loop"), lacks(r"call\S* @retain", "loop"))

    def test_self_and_arguments_are_not_counted_around_a_direct_call(self):
        source = "func f(o: Base, n: int) -> int: return o.health if n == 0 else f(o, n - 1) + o.health\n"
        check(source, "Base.new(), 6", has(CALL), lacks(COUNTING), entry="direct call")


class ObjectTest(unittest.TestCase):
    def test_members_of_other_objects_take_no_call(self):
        for parameter in ("o: Base", "o"):
            with self.subTest(parameter):
                check(f"func f({parameter}):\n    o.speed += o.health\n", "Base.new()", has("store"), lacks(CALL))

    def test_one_script_guard_covers_all_members(self):
        source = "func f(o):\n    o.health += 1\n    o.speed += o.health\n"
        check(source, "Base.new()", all_alike(1, r"(?:eq|ne)\.i64 .*(@script)"))

    def test_statics_and_constants_take_no_call(self):
        check("func f(o):\n    Base.population += o.LIMIT + o.population % 2\n", "Base.new()", lacks(CALL))

    def test_type_tests_casts_and_null_tests_take_no_call(self):
        tests = "o is Base", "o is Node", "o is int", "(o as Base).health", "o == null", "not o", "is_instance_valid(o)"
        for test in tests:
            with self.subTest(test):
                check(f"func f(o): return {test}\n", "Derived.new()", lacks(CALL))

    def test_an_engine_property_is_read_and_written_through_pointer_calls(self):
        source = "func f(o):\n    o.seed += 1\n"
        check(source, "RandomNumberGenerator.new()", all_alike(2, r"call\S* (@call_method_raw)"))
