"""Runs many programs in one engine process, and tells their outputs apart."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

PROJECT = Path(__file__).parent / "project"
# A process that prints nothing for this long hangs. Every round of a program prints.
PATIENCE_S = 20
MAX_OUTPUT_BYTES = 1 << 28
# Addresses and ids depend on what the process has run before.
OBJECT_ID = re.compile(r"(#|gdscript://)-?\d{6,}")
PROGRAM_PATH = re.compile(r"res://program_(\d+)\.gd")
# The reasons for staying on the VM that are no fault.
HARMLESS = re.compile(r"not hot enough|excluded by|slower compiled|thrown away|too large: over")
# With glibc, freed memory is overwritten at once, so that a use after the last release shows.
POISON = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
# Code that is the same in every program, and that each would have compiled afresh.
HARNESS = "*driver.gd,*:run,*:when,*:finish,*:_wipe,*:_members,*probe.gd:<*,*:main,*:@static_initializer"
TRACKING = "settings/gdscript/always_track_call_stacks"


@dataclass
class Outcome:
    output: str
    # How the process ended, if it did so in this program.
    death: str | None = None
    # Why the compiler gave up on functions.
    refusals: list[str] = field(default_factory=list)
    native_entries: int = 0
    # What the program left allocated. Only debug builds count.
    bytes_left: int = 0

    @property
    def has_errors(self) -> bool:
        return "ERROR:" in self.output

    def is_defined(self, errors: bool) -> bool:
        """Whether a run on the VM is within the promise."""
        return self.death is None and "Failed to load script" not in self.output and (errors or not self.has_errors)


@dataclass
class Batch:
    outcomes: list[Outcome]
    # What followed the last program: leaks, and crashes at exit.
    ending: str

    def ends_worse_than(self, other: "Batch") -> bool:
        """The VM leaks the slots of a cancelled coroutine, of which compiled code fills fewer."""
        return not set(self.ending.splitlines()) <= set(other.ending.splitlines())


@dataclass(frozen=True)
class Mode:
    name: str
    seed: int = 0
    # Compiling on a thread makes the moment at which code arrives, and so a failure, hard to repeat.
    threaded: bool = False

    def settings(self) -> dict[str, str]:
        switches = {"": self.name, "_SEED": str(self.seed), "_THREAD": str(int(self.threaded)), "_EXCLUDE": HARNESS}
        return {f"GDSCRIPT_JIT{name}": value for name, value in switches.items()}

    def __str__(self) -> str:
        return " ".join(f"{name}={shlex.quote(value)}" for name, value in self.settings().items())


OFF = Mode("off")


def tracks_calls(programs: Sequence[str]) -> bool:
    """Whether a release build has to keep call stacks, as a debug build always does."""
    return any("get_stack" in program for program in programs)


def wait(process: subprocess.Popen[bytes], log: Path) -> str | None:
    """Returns why the process failed, if it did."""
    size, changed = 0, time.monotonic()
    while True:
        try:
            status = process.wait(0.5)
            return f"exit status {status}" if status else None
        except subprocess.TimeoutExpired:
            if log.stat().st_size != size:
                size, changed = log.stat().st_size, time.monotonic()
            if time.monotonic() - changed > PATIENCE_S or size > MAX_OUTPUT_BYTES:
                return "a hang"


def add_report(report: Path, outcomes: list[Outcome]) -> None:
    if not outcomes or not report.exists():
        return
    for function in json.loads(report.read_bytes())["functions"]:
        found = PROGRAM_PATH.match(function["script"])
        outcome = outcomes[min(int(found[1]), len(outcomes) - 1) if found else 0]
        outcome.native_entries += function["native_entries"] if found else 0
        if function["reason"] and not HARMLESS.search(function["reason"]):
            outcome.refusals.append(f"{function['reason']} (in {function['name']})")


def outcome_of(section: str) -> Outcome:
    output, _, bytes_left = section.partition("@@end\n")[0].partition("@@bytes ")
    return Outcome(output, bytes_left=int(bytes_left.partition("\n")[0] or 0))


def run_process(godot: Path, mode: Mode, programs: Sequence[str]) -> Batch:
    """The outcomes stop at the program in which the process died."""
    with tempfile.TemporaryDirectory(prefix="gdjit-fuzz-") as name:
        folder = Path(shutil.copytree(PROJECT, name, dirs_exist_ok=True))
        names = [f"program_{number}.gd" for number in range(len(programs))]
        for file, program in zip(names, programs, strict=True):
            (folder / file).write_text(program, encoding="utf-8")
        if tracks_calls(programs):
            (folder / "override.cfg").write_text(f"[debug]\n{TRACKING}=true\n", encoding="utf-8")
        log, report = folder / "output.txt", folder / "report.json"
        settings = mode.settings() | {"GDSCRIPT_JIT_REPORT": str(report)}
        command = [str(godot), "--headless", "--quit", "--path", name, "-s", "driver.gd", "--", *names]
        with log.open("wb") as sink:
            environment = os.environ | POISON | settings
            process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
        try:
            death = wait(process, log)
        finally:
            process.kill()
            process.wait()

        text = log.read_text(encoding="utf-8", errors="replace")
        start, *sections = PROGRAM_PATH.sub("res://program.gd", OBJECT_ID.sub(r"\1id", text)).split("@@begin\n")
        if not sections:
            raise RuntimeError(f"{godot} ran no program ({death or 'exit status 0'}):\n{start}")
        outcomes = [outcome_of(section) for section in sections]
        _, finished, ending = sections[-1].partition("@@end\n")
        if not finished:
            outcomes[-1].death = death or "an early exit"
        elif death:
            ending += death
        add_report(report, outcomes)
        return Batch(outcomes, ending)


def run(godot: Path, mode: Mode, programs: Sequence[str]) -> Batch:
    """Gives every program an outcome, starting a new process after each that dies."""
    batch = Batch([], "")
    while len(batch.outcomes) < len(programs):
        part = run_process(godot, mode, programs[len(batch.outcomes) :])
        batch = Batch(batch.outcomes + part.outcomes, part.ending)
    return batch
