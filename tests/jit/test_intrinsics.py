"""Runs every maths intrinsic, typed and untyped, against the engine's own evaluator.

The rows come from `intrinsics/rows.txt`, which a test in `jit-core` keeps equal to the table.
An engine built with `precision=double` needs `GODOT_PRECISION=double`, and one built with MinGW `GODOT_COMPILER=mingw`.
"""

import math
import os
import random
import re
import unittest
from pathlib import Path
from typing import NamedTuple

import support
from intrinsics import values
from intrinsics.values import INT32_MIN, INT_MIN, Value
from variants import encode

SUPPORT = Path(__file__).parent / "intrinsics"
SEED = int(os.environ.get("INTRINSICS_SEED", "1"))
CASES_PER_ROW = int(os.environ.get("INTRINSICS_CASES", "160"))
LEAVING_CASES = 12

SCRIPT_TYPES = {"Bool": "bool", "Int": "int", "Float": "float", "Aabb": "AABB", "Nil": "Variant"}
BINARY = {
    "Equal": "==",
    "NotEqual": "!=",
    "Less": "<",
    "LessEqual": "<=",
    "Greater": ">",
    "GreaterEqual": ">=",
    "Add": "+",
    "Subtract": "-",
    "Multiply": "*",
    "Divide": "/",
    "Modulo": "%",
    "ShiftLeft": "<<",
    "ShiftRight": ">>",
    "BitAnd": "&",
    "BitOr": "|",
    "BitXor": "^",
    "And": "and",
    "Or": "or",
}
# GDScript has no syntax for Xor.
OPERATORS = {"Negate": "-a", "Positive": "+a", "BitNegate": "~a", "Not": "not a", "Xor": "(not a) != (not b)"}
OPERATORS |= {name: f"a {symbol} b" for name, symbol in BINARY.items()}

Case = list[Value]


class Row(NamedTuple):
    text: str
    kind: str
    subject: str
    types: list[str]
    guarded: bool

    def learning_exits(self) -> set[str]:
        """Where values pick the branch or the result's type, the recording can miss one that the warm-up then meets."""
        if self.subject in ("And", "Or") or self.kind == "Truth":
            return {"unreached"}
        return {"type"} if self.subject in ("min", "max", "clamp") and len(set(self.types)) > 1 else set()

    def source(self, name: str, typed: bool) -> str:
        # The analyser refuses a subscript on a typed quaternion.
        typed &= not (self.kind.endswith("Index") and self.types[0] == "Quaternion")
        names = "abcde"[: len(self.types)]
        annotated = [f"{n}: {SCRIPT_TYPES.get(t, t)}" for n, t in zip(names, self.types, strict=True)]
        body = {
            "Operator": f"return {OPERATORS.get(self.subject)}",
            "Construct": f"return {SCRIPT_TYPES.get(self.subject, self.subject)}({', '.join(names)})",
            "Method": f"return a.{self.subject}({', '.join(names[1:])})",
            "Utility": f"return {self.subject}({', '.join(names)})",
            "Get": f"return a.{self.subject}",
            "Set": f"a.{self.subject} = b; return a",
            "GetIndex": "return a[b]",
            "SetIndex": "a[b] = c; return a",
            "Truth": "return true if a else false",
        }[self.kind]
        return f"func {name}({', '.join(annotated if typed else names)}):\n\t{body}\n"


def read_rows(debug: bool) -> list[Row]:
    rows = []
    for line in (SUPPORT / "rows.txt").read_text().splitlines():
        kind, subject, types, guard = re.fullmatch(r"(\w+) ?(\w*) \((.*)\) ?(.*)", line).groups()
        guarded = guard == "guarded" or (debug and guard == "guarded-in-debug")
        rows.append(Row(line, kind, subject, re.findall(r"\w+", types), guarded))
    return rows


def wrapped(number: int, least: int) -> int:
    return (number - least) % (-2 * least) + least


def is_unit(value: Value) -> bool:
    return abs(math.hypot(*value.lanes) - 1) < 0.00045


def is_clearly_invertible(value: Value) -> bool:
    m = value.lanes
    if value.type == "Transform2D":
        terms = [m[0] * m[3], -m[1] * m[2]]
    else:
        terms = [s * m[i] * m[3 + (i + s) % 3] * m[6 + (i - s) % 3] for i in range(3) for s in (1, -1)]
    return all(abs(lane) < 1e6 for lane in m) and abs(sum(terms)) > 1e-4 * (1 + sum(map(abs, terms)))


def division_outcome(row: Row, dividend: Value, divisor: Value, debug: bool) -> str:
    if divisor.type == "Float":
        return "native" if divisor.lanes[0] != 0 else "may leave"
    least = INT_MIN if dividend.type == "Int" else INT32_MIN
    divisors = [wrapped(lane, least) for lane in divisor.lanes] * (len(dividend.lanes) // len(divisor.lanes))
    if 0 in divisor.lanes and (debug or row.subject == "posmod"):
        return "may leave"
    return "undefined" if 0 in divisors or (least, -1) in zip(dividend.lanes, divisors, strict=True) else "native"


def outcome(row: Row, case: Case, debug: bool) -> str:
    """Whether a case must stay in native code, may leave it, or is undefined in the VM itself."""
    if not row.guarded:
        return "native"
    if row.subject in ("Divide", "Modulo", "posmod"):
        return division_outcome(row, *case, debug)
    if row.subject in ("wrap", "wrapi"):
        x, low, high = (value.lanes[0] for value in case)
        traps = (wrapped(x - low, INT_MIN), wrapped(high - low, INT_MIN)) == (INT_MIN, -1)
        return "undefined" if traps else "native"
    if row.kind in ("GetIndex", "SetIndex"):
        count = {"Transform2D": 3, "Basis": 3, "Projection": 4}.get(case[0].type, len(case[0].lanes))
        return "native" if 0 <= case[1].lanes[0] < count else "may leave" if debug else "undefined"
    if row.subject in ("ShiftLeft", "ShiftRight"):
        holds = all(value.lanes[0] >= 0 for value in case)
    elif "Quaternion" in row.types:
        holds = is_unit(case[row.types.index("Quaternion")])
    elif row.subject in ("slide", "bounce", "reflect"):
        holds = is_unit(case[1])
    elif row.subject in ("inverse", "affine_inverse"):
        holds = is_clearly_invertible(case[0])
    elif row.types[0] in ("Rect2", "Rect2i", "Aabb"):
        boxes = [value.lanes for value in case if value.type == row.types[0]]
        holds = not any(side < 0 for box in boxes for side in box[len(box) // 2 :])
    else:
        raise AssertionError(f"say here when the guard of `{row.text}` holds")
    return "native" if holds else "may leave"


def make_cases(row: Row, pools: dict[str, list[Value]], debug: bool) -> tuple[list[Case], list[Case]]:
    """The cases that must run natively, and those that may not."""
    rng = random.Random(f"{SEED} {row.text}")
    if len([t for t in row.types if t != "Nil"]) <= 1 and not row.guarded:
        count = max((len(pools[t]) for t in row.types), default=1)
        return [[pools[t][i % len(pools[t])] for t in row.types] for i in range(count)], []
    found = {"native": [], "may leave": [], "undefined": []}
    while len(found["native"]) < CASES_PER_ROW:
        case = [rng.choice(pools[t]) for t in row.types]
        for i in range(1, len(case)):
            if case[i].type == case[i - 1].type and rng.random() < 0.2:
                case[i] = values.neighbour(case[i - 1], rng)
        found[outcome(row, case, debug)].append(case)
    return found["native"], found["may leave"][:LEAVING_CASES]


class Job(NamedTuple):
    function: str
    row: Row
    cases: list[Case]
    may_leave: bool


def encode_cases(cases: list[Case]) -> bytes:
    return encode([[value.encoded for value in case] for case in cases])


def make_project(debug: bool) -> tuple[support.Files, list[Job]]:
    """Cases that may leave get functions of their own, since leaving gets a site recompiled as a step."""
    pools = {name: values.pool(name, random.Random(f"{SEED} {name}")) for name in values.SHAPES}
    jobs, sources, records = [], [], []
    for number, row in enumerate(read_rows(debug)):
        native, leaving = make_cases(row, pools, debug)
        warm_up = encode_cases(native)
        for cases, suffix in [(native, ""), (leaving, "_leaving")][: 2 if leaving else 1]:
            data = encode_cases(cases)
            for typing in ("typed", "untyped"):
                name = f"{typing}_{number}{suffix}"
                jobs.append(Job(name, row, cases, cases is leaving))
                sources.append(row.source(name, typing == "typed"))
                records.append([name, warm_up, data])
    driver = (SUPPORT / "driver.gd").read_bytes()
    return {"main.gd": driver, "rows.gd": "\n".join(sources), "jobs.bin": encode(records)}, jobs


def results_of(run: support.Run) -> list[bytes]:
    run.assert_finished()
    return [bytes.fromhex(line) for line in run.output.splitlines()[:-1]]


class IntrinsicsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        files, cls.jobs = make_project(support.DEBUG)
        cls.vm = support.run(files, "off")
        cls.jit = support.run(files, "on")

    def assert_none(self, faults: list[str]):
        if faults:
            self.fail(f"{len(faults)} functions, seed {SEED}:\n" + "\n".join(faults[:40]))

    def test_results_have_the_same_bits(self):
        faults = []
        for job, vm, jit in zip(self.jobs, results_of(self.vm), results_of(self.jit), strict=True):
            if vm != jit:
                results = zip(job.cases, values.decode_array(vm), values.decode_array(jit), strict=True)
                wrong = [f"{case} gives {got}, not {expected}" for case, expected, got in results if got != expected]
                faults += [f"{job.function}, {job.row.text}: {first}" for first in wrong[:1]]
        self.assert_none(faults)

    def test_errors_are_the_same(self):
        self.assertEqual(self.vm.errors.splitlines(), self.jit.errors.splitlines())

    def test_every_row_runs_natively(self):
        functions = {entry["name"]: entry for entry in self.jit.report["functions"]}

        def ran_natively(job: Job) -> bool:
            entry = functions.get(job.function)
            if entry is None or job.may_leave:
                return entry is not None and entry["native_entries"] > 0
            # MinGW's rounding is not inlined, and the form that takes a Variant has no direct call.
            may_step = os.environ.get("GODOT_COMPILER") == "mingw" and job.row.text.startswith("Utility round (")
            exits = {site["reason"] for site in entry["exits"]}
            stayed = (may_step or not entry["stepped"]) and exits <= job.row.learning_exits()
            return entry["state"] == "compiled" and entry["native_entries"] >= len(job.cases) and stayed

        slow = [job for job in self.jobs if not ran_natively(job)]
        self.assert_none([f"{job.function}, {job.row.text}: {functions.get(job.function)}" for job in slow])
