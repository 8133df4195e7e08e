"""Runs batches of programs in every mode, and saves what fails."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine import OFF, PROJECT, TRACKING, Mode, run, tracks_calls
from generate import generate
from judge import Fault, Judge, compare
from shrink import shrink
from statements import COUNTING, TRACING

BATCH = 50
# The batches take these in turn. The lengths share no factor, so every pair comes up.
MODES = ["eager", "stress", "on", "eager", "on", "eager", "stress"]
EXTRAS = [[], [], [], TRACING, [], [], [], COUNTING]


def mode_of(seed: int) -> Mode:
    turn = seed // BATCH
    name = MODES[turn % len(MODES)]
    return Mode(name, turn, threaded=name == "on" and turn % 3 == 1)


def program_of(seed: int, debug: bool) -> str:
    return generate(seed, errors=debug, long=mode_of(seed).name == "on", extras=EXTRAS[seed // BATCH % len(EXTRAS)])


def batches(seeds: range) -> Iterator[range]:
    for start in range(seeds.start - seeds.start % BATCH, seeds.stop, BATCH):
        yield range(max(start, seeds.start), min(start + BATCH, seeds.stop))


@dataclass
class Campaign:
    judge: Judge
    folder: Path
    shrink_seconds: float
    # How many programs of each symptom are shrunk.
    shrinks: int
    clean: int = 0
    discarded: int = 0
    symptoms: Counter[str] = field(default_factory=Counter)

    def run_batch(self, seeds: range) -> None:
        judge, mode = self.judge, mode_of(seeds.start)
        # From the first program that reloads a script, the process does without an optimisation.
        cases = sorted(((seed, program_of(seed, judge.debug)) for seed in seeds), key=lambda it: '"reload"' in it[1])
        while True:
            # A program can leave the engine's call stack askew, so both modes have to run the same ones before it.
            vm = run(judge.godot, OFF, [program for _, program in cases])
            kept = [case for case, it in zip(cases, vm.outcomes, strict=True) if it.is_defined(errors=judge.debug)]
            if kept == cases:
                break
            self.discarded += len(cases) - len(kept)
            cases = kept
        programs = [program for _, program in cases]
        batch = run(judge.godot, mode, programs)
        failures = 0
        for (seed, program), expected, actual in zip(cases, vm.outcomes, batch.outcomes, strict=True):
            if fault := compare(expected, actual):
                failures += 1
                self.examine(seed, program, mode, fault, expected.has_errors)
        self.clean += len(programs) - failures
        if failures:
            return
        if batch.ends_worse_than(vm):
            self.examine_ending(seeds, programs, mode)
        if programs and not mode.threaded and not any(outcome.native_entries for outcome in batch.outcomes):
            self.announce(f"seeds from {seeds.start}", mode, Fault("idle", "no machine code ran"))

    def announce(self, subject: str, mode: Mode, fault: Fault) -> None:
        self.symptoms[fault.symptom] += 1
        print(f"FAIL {subject}, {mode}\n{fault.detail}", flush=True)

    def examine(self, seed: int, program: str, mode: Mode, fault: Fault, errors: bool) -> None:
        if not self.judge.is_sound(program):
            self.discarded += 1
            return
        self.announce(f"seed {seed}", mode, fault)

        def still_failing(candidates: Sequence[str]) -> set[int]:
            faults = self.judge.faults(candidates, mode, errors)
            return {number for number, other in faults.items() if other.symptom == fault.symptom}

        if not still_failing([program]):
            fault = Fault(fault.symptom, f"{fault.detail}\nIt fails only after the earlier programs of its batch.")
        elif self.symptoms[fault.symptom] <= self.shrinks:
            smaller = shrink(program, still_failing, self.shrink_seconds)
            if alone := self.judge.faults([smaller], mode, errors).get(0):
                program, fault = smaller, alone
        self.save(seed, program, mode, fault)

    def examine_ending(self, seeds: range, programs: list[str], mode: Mode) -> None:
        """Finds by halving the program that leaks, or that crashes the engine at exit."""
        godot = self.judge.godot

        def differs(part: list[str]) -> bool:
            return run(godot, mode, part).ends_worse_than(run(godot, OFF, part))

        fault = Fault("ending", "at exit: " + run(godot, mode, programs).ending[:400])
        self.announce(f"seeds from {seeds.start}", mode, fault)
        while programs[1:]:
            half = len(programs) // 2
            programs = programs[:half] if differs(programs[:half]) else programs[half:]
        program = programs[0]
        if self.symptoms[fault.symptom] <= self.shrinks and differs(programs):

            def still_failing(candidates: Sequence[str]) -> set[int]:
                return {n for n in self.judge.expectations(candidates, self.judge.debug) if differs([candidates[n]])}

            program = shrink(program, still_failing, self.shrink_seconds)
        self.save(seeds.start, program, mode, fault)

    def save(self, seed: int, program: str, mode: Mode, fault: Fault) -> None:
        build = "debug" if self.judge.debug else "release"
        shutil.copytree(PROJECT, self.folder, dirs_exist_ok=True)
        path = self.folder / f"{build}_{seed}.gd"
        # The remarks come last, to keep the line numbers that they may quote.
        remarks = [f"{build} build, {mode}", *fault.detail.splitlines()]
        remarks += [f"It needs the project setting debug/{TRACKING}."] * tracks_calls([program])
        path.write_text(program + "".join(f"# {line}\n" for line in remarks), encoding="utf-8")
        print(f"saved {path} ({len(program.splitlines())} lines)", flush=True)
