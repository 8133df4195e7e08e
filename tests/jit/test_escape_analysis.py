"""Values that stay inside one procedure are never built."""

import unittest

from ir_checks import CALL, MEMORY, at_most, check, has, lacks, summing


class UnbuiltTest(unittest.TestCase):
    def test_a_returned_pair_stays_in_registers(self):
        source = """
static func ordered(a, b):
    if a < b: return [a, b]
    return [b, a]
"""
        check(source + summing("n", "ordered(i, n)[1]"), "4", lacks(MEMORY, "loop"))

    def test_a_literal_is_walked_and_searched_without_being_built(self):
        source = """
            func f(n: int):
                var sum := 0
                for i in 8:
                    for step in [i, n, sum & 1]: sum += step
                    if n in [i, sum]: sum += 1
                return sum
        """
        check(source, "4", lacks(MEMORY, "loop"))

    def test_a_literal_is_matched_without_being_built(self):
        source = """
            func f(x: int, y: int):
                match [x & 1, y]:
                    [0, var other]: return other
        """
        check(source, "4, 5", lacks(CALL))

    def test_a_range_is_three_numbers(self):
        check(summing("n", "range(i, 20, n)[1] + int(n in range(i))"), "3", lacks(MEMORY, "loop"))

    def test_a_record_stays_in_registers(self):
        source = 'static func measure(x): return {"odd": x & 1, "half": x >> 1}\n'
        check(source + summing("", 'measure(i).odd + measure(sum)["half"]'), "", lacks(MEMORY, "loop"))

    def test_a_local_lambda_is_inlined_with_its_captures(self):
        check(summing("n", "(func(x): return x * i + n).call(sum)"), "3", lacks(MEMORY, "loop"))

    def test_a_lambda_for_map_is_not_built(self):
        check(
            "func f(list, n): return list.map(func(x): return x + n)",
            "[1], 3",
            has(r"call @map_array"),
            lacks("call @build"),
        )

    def test_a_joined_key_is_not_built(self):
        source = summing("table", 'table.get(str(i) + "," + str(sum), 1)')
        check(source, "{}", has(r"call\S* @show_text"), lacks(r"call @(build|release)", "loop"))

    def test_a_chain_of_joins_makes_one_string(self):
        source = 'func f(n, name): return "<" + name + str(n) + ">"'
        check(source, '1, "a"', has("call @build_text"), at_most(1, r"call @(build|append)"))

    def test_an_object_is_carried_from_one_iteration_to_the_next(self):
        source = """
            class Point:
                var x: int
                func _init(p_x): x = p_x
            func f(n: int) -> Point:
                var point := Point.new(0)
                for i in n: point = Point.new(point.x * 3 + i)
                return point
        """
        check(source, "8", lacks(MEMORY, "loop"), has("call @build_object"))

    def test_objects_that_stay_in_one_function_live_in_registers(self):
        source = """
            class Point:
                var x = 0.0
                var y = 0.0
                func _init(x, y = 1.0):
                    self.x = x
                    self.y = y
                func add(other: Point) -> Point:
                    x += other.x
                    y += other.y
                    return self

            func f(n: int):
                var total := Point.new(0.0)
                for i in n:
                    var point = Point.new(i * 0.5).add(total)
                    if i & 1: point.x = -point.x
                    total.x += point.x
                    total.y = point.y
                return total.x + total.y
        """
        check(source, "8", lacks(MEMORY, "loop"), lacks(CALL))
