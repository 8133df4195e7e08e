"""The main thread counts what only it uses without atomic operations. Other threads must be able to join in."""

import unittest

import support

SOURCE = """
class Cell:
    var freed: Array
    func _init(p_freed): freed = p_freed
    func _notification(what):
        if what == NOTIFICATION_PREDELETE: freed.append(1)

func churn(values: Array, rounds: int):
    var holders = [null, null, null, null]
    for round in rounds:
        for i in values.size(): holders[(i + round) & 3] = values[i]

func share(count: int, rounds: int):
    var freed = []
    var values = []
    for i in count: values.append_array([Cell.new(freed), [Cell.new(freed)], {0: Cell.new(freed)}])
    churn(values, 20)
    var threads = [Thread.new(), Thread.new()]
    for thread in threads: thread.start(churn.bind(values, rounds))
    while threads.any(func(thread): return thread.is_alive()): churn(values, 10)
    for thread in threads: thread.wait_to_finish()
    var early = freed.size()
    values.clear()
    return [early, freed.size() - 3 * count]

func main():
    churn([[], {}, RefCounted.new()], 1000)
    var outcomes = {}
    for attempt in %d: outcomes[share(%d, %d)] = true
    print(outcomes.keys())
"""


class SharedCountTest(unittest.TestCase):
    def check(self, attempts, values, rounds):
        run = support.run_source(SOURCE % (attempts, values, rounds))
        # How many objects were freed too early, and how many too late.
        run.assert_prints("[[0, 0]]\n")
        run.assert_native("churn")

    def test_no_count_is_lost_while_other_threads_take_it_back(self):
        self.check(60, 2, 2000)

    def test_no_count_is_lost_once_too_many_have_been_taken_back(self):
        self.check(2, 600, 30)
