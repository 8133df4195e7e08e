"""Decides which programs are within the promise, and whether the JIT kept it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from os.path import commonprefix
from pathlib import Path

from engine import OFF, Mode, Outcome, run

# The JIT keeps a little for each script. A value that leaks in every round soon comes to more.
MAX_KEPT_BYTES = 2500


@dataclass(frozen=True)
class Fault:
    # Faults with the same symptom may be the same fault.
    symptom: str
    detail: str


def compare(expected: Outcome, actual: Outcome) -> Fault | None:
    if actual.death:
        return Fault("hang" if actual.death == "a hang" else "crash", f"ends with {actual.death}")
    if actual.refusals:
        reason = actual.refusals[0]
        return Fault(re.sub(r"\d+|\(in .*\)$", "", reason.splitlines()[0]), reason)
    for wanted, got in zip_longest(expected.output.splitlines(), actual.output.splitlines(), fillvalue=""):
        if wanted != got:
            start = max(0, len(commonprefix([wanted, got])) - 60)
            return Fault("output", f"off: {wanted[start : start + 160]}\njit: {got[start : start + 160]}")
    if (leaked := actual.bytes_left - expected.bytes_left) > MAX_KEPT_BYTES:
        return Fault("leak", f"leaves {leaked} bytes more allocated than the VM")
    return None


@dataclass(frozen=True)
class Judge:
    godot: Path
    debug: bool
    # A debug build, which shows the failing checks that a release build leaves out.
    screen: Path | None

    def expectations(self, programs: Sequence[str], errors: bool) -> dict[int, Outcome]:
        """What the VM does, for each program whose behaviour is defined."""
        defined = dict(enumerate(programs))
        outcomes: dict[int, Outcome] = {}
        for godot in [self.screen, self.godot] if self.screen and not self.debug else [self.godot]:
            results = zip(defined, run(godot, OFF, list(defined.values())).outcomes, strict=True)
            outcomes = {number: o for number, o in results if o.is_defined(errors)}
            defined = {number: programs[number] for number in outcomes}
        return outcomes

    def faults(self, programs: Sequence[str], mode: Mode, errors: bool) -> dict[int, Fault]:
        expected = self.expectations(programs, errors)
        actual = run(self.godot, mode, [programs[number] for number in expected]).outcomes
        verdicts = zip(expected, map(compare, expected.values(), actual), strict=True)
        return {number: fault for number, fault in verdicts if fault}

    def is_sound(self, program: str) -> bool:
        """Whether the program's behaviour is defined, and the same each time."""
        # Two processes, since the VM can read an address as a number.
        first, second = (self.expectations([program], errors=self.debug) for _ in range(2))
        return bool(first and second) and compare(first[0], second[0]) is None
