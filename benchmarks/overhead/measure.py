#!/usr/bin/env python3
"""Measures what the JIT costs a game, against a stock engine. The machine must be idle."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).parent
SCRIPTS = 2000
SCRIPTS_IN_SCENE = 300
THREADLESS = "--gdscript-jit-thread=0"


@dataclass
class Bench:
    godot: Path
    stock: Path
    project: Path
    runs: int
    reloads: int
    missed: bool = False

    def output(self, engine: Path, program: str, count: int, *flags: str) -> str:
        command = [str(engine), "--headless", "--path", str(self.project), "-s", f"{program}.gd", *flags]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GDSCRIPT_JIT")}
        done = subprocess.run([*command, "--", str(count)], env=environment, capture_output=True, text=True)
        if done.returncode or done.stderr:
            sys.exit(f"error: {program}.gd failed on {engine} with status {done.returncode}:\n{done.stderr}")
        return done.stdout

    def run(self, engine: Path, program: str, count: int, *flags: str) -> Any:
        return json.loads(self.output(engine, program, count, *flags).splitlines()[-1])

    def reported(self, program: str, count: int, *flags: str) -> tuple[Any, Any]:
        report = self.project / "report.json"
        figures = self.run(self.godot, program, count, f"--gdscript-jit-report={report}", *flags)
        return figures, json.loads(report.read_bytes())

    def show(self, what: str, value: float, limit: float, unit: str, detail: str) -> None:
        self.missed |= value > limit
        verdict = "MISSED" if value > limit else "ok"
        print(f"{what:38} {value:7.2f}{unit:4} limit {limit:g}{unit:4} {verdict:7}{detail}", flush=True)

    def compare(self, program: str, limits: dict[str, float]) -> None:
        """Takes the least of each figure, from runs in turn."""
        pairs = [[self.run(engine, program, SCRIPTS) for engine in (self.stock, self.godot)] for _ in range(self.runs)]
        for key in pairs[0][0]:
            stock, patched = (min(figures[key] for figures in side) for side in zip(*pairs, strict=True))
            limit = limits.get(key, limits["usec"])
            self.show(f"{program}: {key}", (patched / stock - 1) * 100, limit, " %", f"{patched} against {stock}")


def warm_up(bench: Bench, program: str, count: int) -> None:
    stock = bench.run(bench.stock, program, count)["usec"]
    figures, report = bench.reported(program, count)
    totals = report["totals"]
    detail = f"{totals['compiled']} functions compiled, {totals['interpreted']} warm ones not"
    bench.show(f"{program}: most JIT work in one", totals["frame_usec"] / 1000, 0.5, " ms", detail)
    for name, usec in (("stock", stock), ("gdjit", figures["usec"])):
        medians = " ".join(f"{median(usec[start : start + 120]):.0f}" for start in range(0, len(usec), 120))
        print(f"    {name}, usec of script in a frame: worst {max(usec[1:])}; median of each 120: {medians}")
    print("    gdjit, its first frames:", *figures["usec"][:12])


def frames(bench: Bench) -> None:
    warm_up(bench, "frames", SCRIPTS_IN_SCENE)


def long_frames(bench: Bench) -> None:
    warm_up(bench, "long_frames", 5000)


def cold(bench: Bench) -> None:
    bench.compare("cold", {"usec": 2})


def load(bench: Bench) -> None:
    bench.compare("load", {"usec": 5, "kib": 10})


def slower(bench: Bench) -> None:
    bench.compare("slower", {"usec": 5})


def reloads(bench: Bench) -> None:
    """Without a compiler thread, each generation is compiled before the next comes."""
    flags = ("--fixed-fps", "60", THREADLESS)
    states = {it["state"] for it in bench.reported("reloads", 100, *flags)[1]["functions"] if it["name"] == "use"}
    if states != {"compiled"}:
        sys.exit("error: the caller of the reloaded script is not compiled")
    # A report lists each function that has ever been, so the long run has none.
    stock, kib = (bench.run(engine, "reloads", bench.reloads, *flags)["kib"] for engine in (bench.stock, bench.godot))
    detail = f"KiB at each tenth: {kib}; stock grows by {stock[-1] - stock[0]} KiB"
    bench.show(f"reloads: growth over {bench.reloads}", (kib[-1] - kib[0]) / 1024, 1, " MiB", detail)


def large(bench: Bench) -> None:
    """Compile time and memory for ten times the lines."""
    costs = []
    for lines in (500, 5000):
        figures, report = bench.reported("large", lines, THREADLESS)
        if not any(it["name"] == "long" and it["native_entries"] for it in report["functions"]):
            sys.exit(f"error: the function of {lines} lines did not run natively")
        # The longer one has more rare branches, and so is compiled more often.
        versions = bench.output(bench.godot, "large", lines, THREADLESS, "--gdscript-jit-dump=long").count(
            "function long"
        )
        costs.append({"usec a version": report["totals"]["compile_usec"] // versions, **figures})
    for key, small in costs[0].items():
        bench.show(f"large: growth of {key}", costs[1][key] / small, 20, " x", f"{small} and {costs[1][key]}")


def size(bench: Bench) -> None:
    sizes = []
    for engine in (bench.stock, bench.godot):
        subprocess.run(["strip", "-o", bench.project / "stripped", engine], check=True)
        sizes.append((bench.project / "stripped").stat().st_size)
    bench.show("size: added when stripped", (sizes[1] - sizes[0]) / 1e6, 3, " MB", f"{sizes[1]} against {sizes[0]}")


MEASURES = {measure.__name__: measure for measure in (frames, long_frames, cold, load, slower, reloads, large, size)}


def write_project(folder: Path) -> None:
    for file in [*HERE.glob("*.gd"), HERE.parent / "project.godot"]:
        shutil.copy(file, folder)
    for name in ("actors", ".godot"):
        (folder / name).mkdir()
    # Without this, a project that no editor has opened prints an error.
    (folder / ".godot/global_script_class_cache.cfg").write_text("list=[]\n")
    actor = (HERE / "actor.gd.in").read_text()
    for number in range(SCRIPTS):
        (folder / f"actors/{number}.gd").write_text(actor.replace("NUMBER", str(number)))


def binary(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--godot", type=binary, required=True, metavar="BIN", help="a release template with the JIT")
    parser.add_argument("--stock", type=binary, required=True, metavar="BIN", help="the same without it")
    parser.add_argument("--only", choices=MEASURES, action="append", help="may be repeated")
    parser.add_argument("--runs", type=int, default=9, metavar="N", help="for cold, load and slower")
    parser.add_argument("--reloads", type=int, default=100_000, metavar="N")
    args = parser.parse_args()
    if args.runs < 1 or args.reloads < 10:
        parser.error("it takes at least 1 run and 10 reloads")
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder))
        bench = Bench(args.godot, args.stock, Path(folder), args.runs, args.reloads)
        for name in args.only or MEASURES:
            MEASURES[name](bench)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
