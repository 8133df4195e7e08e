"""Times every builtin operation and language construct on two engines, and lists them by speed-up."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from math import inf
from pathlib import Path
from statistics import geometric_mean, quantiles

import api
import constructs

HERE = Path(__file__).parent
SIZES = {"small": 4, "large": 400}
# A run that seems slower than this is measured again, since noise only ever adds time.
TOLERATED = 0.95
RETRIES = 6


@dataclass
class Run:
    label: str
    script: str
    size: int
    changes_first: bool
    stock_ns: float = inf
    jit_ns: float = inf

    @property
    def speedup(self) -> float:
        return self.stock_ns / self.jit_ns


def write_project(project: Path, tree: Path, only: str) -> list[Run]:
    (project / "cases").mkdir()
    for source in (HERE / "base.gd", HERE / "driver.gd", HERE.parent / "project.godot"):
        shutil.copy(source, project)
    runs = []
    for number, case in enumerate(case for case in constructs.cases() + api.cases(tree) if only in case.name):
        for style in ("typed", "untyped"):
            script = f"cases/{style}_{number}.gd"
            (project / script).write_text(case.script(style == "typed"))
            for name, size in SIZES.items() if case.has_size else [("", SIZES["small"])]:
                runs.append(Run(f"{case.name}  [{style} {name}".strip() + "]", script, size, case.changes_first))
    return runs


def drive(godot: str, project: Path, runs: list[Run], *options: str) -> list[str]:
    """What each run printed. After a crash, the engine starts again at the next run."""
    printed: list[str] = []
    while len(printed) < len(runs):
        jobs = [[run.script, run.size, run.changes_first] for run in runs[len(printed) :]]
        (project / "runs.json").write_text(json.dumps(jobs))
        command = [godot, "--headless", "--path", str(project), "-s", "driver.gd", "--", "runs.json", *options]
        environment = os.environ | {"GDSCRIPT_JIT": "on", "GDSCRIPT_JIT_THREAD": "0"}
        done = subprocess.run(command, env=environment, capture_output=True, errors="replace", check=False)
        sections = done.stderr.split("@start\n")[1:]
        if not sections:
            sys.exit(f"{godot} did not run the driver:\n{done.stderr}")
        printed += sections[: len(jobs)] if len(sections) > len(jobs) else [*sections[:-1], "crashed"]
    return printed


def measure(godot: str, project: Path, runs: list[Run]) -> list[float]:
    times = []
    for run, printed in zip(runs, drive(godot, project, runs), strict=True):
        try:
            times.append(float(printed))
        except ValueError:
            sys.exit(f"{run.label} failed on {godot}: {printed[:400]}")
    return times


def report(runs: list[Run], skipped: int, top: int) -> None:
    print(f"{'speed-up':>9} {'stock ns':>10} {'gdjit ns':>10}  operation")
    for run in sorted(runs, key=lambda run: run.speedup)[:top]:
        print(f"{run.speedup:8.2f}x {run.stock_ns:10.1f} {run.jit_ns:10.1f}  {run.label}")
    ratios = [run.speedup for run in runs]
    # `quantiles` refuses a single value.
    quartiles = ", ".join(f"{ratio:.2f}x" for ratio in quantiles(ratios * 2))
    print(f"\n{len(runs)} runs; {skipped} more raise errors on their standard operands, and are left out.")
    print(f"Geometric mean {geometric_mean(ratios):.2f}x, quartiles {quartiles}.")
    print(f"{sum(ratio < TOLERATED for ratio in ratios)} are more than 5% slower than stock.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="sweep", description=__doc__)
    parser.add_argument("--godot", required=True, metavar="BIN", help="the engine to measure")
    parser.add_argument("--baseline", required=True, metavar="BIN", help="the stock engine")
    parser.add_argument("--tree", required=True, type=Path, metavar="DIR", help="Godot's source, for its API")
    parser.add_argument("--only", default="", metavar="TEXT", help="the operations whose names contain this")
    parser.add_argument("--top", type=int, metavar="N", help="list only the N that gain least")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        project = Path(temporary)
        every = write_project(project, args.tree, args.only)
        complaints = drive(args.baseline, project, every, "probe")
        runs = doubtful = [run for run, complaint in zip(every, complaints, strict=True) if not complaint]
        if not runs:
            sys.exit(f"no operation that runs has {args.only!r} in its name")
        for _ in range(1 + RETRIES):
            times = (measure(godot, project, doubtful) for godot in (args.baseline, args.godot))
            for run, stock, jit in zip(doubtful, *times, strict=True):
                run.stock_ns, run.jit_ns = min(run.stock_ns, stock), min(run.jit_ns, jit)
            doubtful = [run for run in doubtful if run.speedup < TOLERATED]
    report(runs, len(every) - len(runs), args.top)


main()
