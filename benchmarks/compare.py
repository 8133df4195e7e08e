#!/usr/bin/env python3
"""Compare the GDScript VM with the JIT, and optionally with C++ and LuaJIT, on a benchmark suite."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

GROUPS = ("kernel", "untyped", "game", "logic", "runtime", "engine", "struct", "apps")
DEFAULT_SEED = 20250917
TIMEOUT_SECONDS = 300
CXX = ("g++", "-std=c++17", "-O2", "-ffp-contract=off")


class Failure(Exception):
    """A program crashed, logged an error or computed the wrong checksum."""


@dataclass
class Run:
    checksum: str | None
    best_ms: float
    first_ms: float


@dataclass
class Row:
    group: str
    name: str
    vm: Run | None = None
    jit: Run | None = None
    cpp: Run | None = None
    lua: Run | None = None
    error: str | None = None

    def speedup(self, column: str) -> float | None:
        """How many times faster than the VM the run in `column` was."""
        run: Run | None = getattr(self, column)
        return self.vm.best_ms / run.best_ms if self.vm and run and not self.error else None


def execute(label: str, command: list[str], env: dict[str, str] | None = None, cwd: Path | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            env=env,
            cwd=cwd,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(f"{label}: {error}") from error
    errors = [line for line in (done.stdout + done.stderr).splitlines() if "SCRIPT ERROR" in line]
    if errors:
        raise Failure(f"{label}: {errors[0]}")
    if done.returncode != 0:
        raise Failure(f"{label}: exit status {done.returncode}: {' '.join(done.stderr.split())[-300:]}")
    return done.stdout


def parse_run(label: str, output: str, expected: str | None, may_skip: bool = False) -> Run:
    try:
        result = json.loads([line for line in output.splitlines() if line.startswith("{")][-1])
        run = Run(result["checksum"], max(min(result["usec"]), 1) / 1000, result["usec"][0] / 1000)
    except (LookupError, ValueError) as error:
        raise Failure(f"{label}: no result line") from error
    if expected is not None and run.checksum != expected and not (may_skip and run.checksum is None):
        raise Failure(f"{label}: checksum {run.checksum}, expected {expected}")
    return run


def run_engine(args: argparse.Namespace, row: Row, seed: int, expected: str | None, jit: bool) -> Run:
    # Some platforms have the JIT off by default.
    env = os.environ | {"GDSCRIPT_JIT": "on" if jit else "off"}
    label, binary = ("JIT", args.godot) if jit else ("VM", args.baseline or args.godot)
    command = [
        binary,
        "--headless",
        "--path",
        str(args.suite),
        "-s",
        "run.gd",
        "--",
        f"{row.group}/{row.name}",
        str(args.iterations),
        str(seed),
    ]
    return parse_run(label, execute(label, command, env), expected)


def run_twins(args: argparse.Namespace, row: Row, seed: int, expected: str, build: Path) -> None:
    twins, name = args.suite / "twins", row.name.removesuffix("_untyped")
    arguments = [str(seed), str(args.iterations)]
    if (twins / f"{name}.cpp").exists():
        if not (build / name).exists():
            execute("C++ build", [*CXX, str(twins / f"{name}.cpp"), "-o", str(build / name)])
        row.cpp = parse_run("C++", execute("C++", [str(build / name), *arguments]), expected)
    if (twins / f"{name}.lua").exists():
        output = execute("LuaJIT", ["luajit", f"{name}.lua", *arguments], cwd=twins)
        row.lua = parse_run("LuaJIT", output, expected, may_skip=True)


def measure(args: argparse.Namespace, row: Row, seed: int, expected: str | None, build: Path) -> None:
    if args.record:
        row.vm = run_engine(args, row, seed, None, jit=False)
        return
    if expected is None:
        raise Failure("not in expected.json (use --record)")
    if not args.jit_only:
        row.vm = run_engine(args, row, seed, expected, jit=False)
    row.jit = run_engine(args, row, seed, expected, jit=True)
    if args.twins:
        run_twins(args, row, seed, expected, build)


def geomean(rows: list[Row], column: str) -> float | None:
    ratios = [ratio for row in rows if (ratio := row.speedup(column))]
    return geometric_mean(ratios) if ratios else None


def times(ratio: float | None) -> str:
    return f"{ratio:.2f}x" if ratio else "-"


def table_line(title: str, cells: list[str], twins: bool) -> str:
    return (f"{title:<30}" + "".join(f"{cell:>11}" for cell in cells[: 7 if twins else 5])).rstrip()


def format_row(row: Row, twins: bool) -> str:
    if row.error:
        return f"{row.group + '/' + row.name:<30} FAILED {row.error}"
    vm, jit, cpp, lua = (f"{run.best_ms:.2f}" if run else "-" for run in (row.vm, row.jit, row.cpp, row.lua))
    vm_first, jit_first = (f"{run.first_ms:.2f}" if run else "-" for run in (row.vm, row.jit))
    cells = [vm, vm_first, jit, jit_first, times(row.speedup("jit")), cpp, lua]
    return table_line(f"{row.group}/{row.name}", cells, twins)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--godot", required=True, metavar="BIN", help="the engine to measure")
    parser.add_argument("--suite", type=Path, default=Path(__file__).parent, metavar="DIR", help="suite to run")
    parser.add_argument("--group", choices=GROUPS, help="run one group")
    parser.add_argument("--only", metavar="NAME", help="run one program")
    parser.add_argument("--iterations", type=int, default=5, metavar="N", help="calls of run() per process")
    parser.add_argument("--baseline", metavar="BIN", help="engine for the VM columns (default: --godot, JIT off)")
    parser.add_argument("--jit-only", action="store_true", help="skip the VM, as when only checksums matter")
    parser.add_argument("--twins", action="store_true", help="also run the C++ and LuaJIT twins")
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of the table")
    parser.add_argument("--min-speedup", type=float, default=0.0, metavar="X", help="fail below this geomean")
    parser.add_argument("--record", action="store_true", help="rewrite expected.json from the baseline")
    args = parser.parse_args()
    if args.iterations < 1:
        parser.error("--iterations must be at least 1")
    args.suite = args.suite.resolve()
    return args


def main() -> int:
    args = parse_arguments()
    programs = [
        Row(group, path.stem) for group in GROUPS for path in sorted((args.suite / "programs" / group).glob("*.gd"))
    ]
    rows = [
        row
        for row in programs
        if args.group in (None, row.group) and args.only in (None, row.name, f"{row.group}/{row.name}")
    ]
    if not rows:
        sys.exit(f"no matching program in {args.suite}")
    expected_path = args.suite / "expected.json"
    expected = json.loads(expected_path.read_text()) if expected_path.exists() else {}
    seed, checksums = expected.get("seed", DEFAULT_SEED), expected.get("checksums", {})

    def show(line: str) -> None:
        if not args.json:
            print(line, flush=True)

    header = ["VM ms", "VM first", "JIT ms", "JIT first", "speed-up", "C++ ms", "LuaJIT ms"]
    show(table_line("program", header, args.twins))
    with tempfile.TemporaryDirectory() as build:
        for row in rows:
            try:
                measure(args, row, seed, checksums.get(row.name), Path(build))
            except Failure as failure:
                row.error = str(failure)
            show(format_row(row, args.twins))

    failed, overall = sum(row.error is not None for row in rows), geomean(rows, "jit")
    means = {
        group: {column: geomean(members, column) for column in ("jit", "cpp", "lua")}
        for group in GROUPS
        if (members := [row for row in rows if row.group == group])
    }
    if args.record:
        ok = not failed
        if ok:
            checksums |= {row.name: row.vm.checksum for row in rows if row.vm}
            kept = {row.name: checksums[row.name] for row in programs if row.name in checksums}
            expected_path.write_text(json.dumps({"seed": seed, "checksums": kept}, indent=2) + "\n")
        outcome = "expected.json " + ("written" if ok else "left alone")
    else:
        ok = not failed and (overall or 0.0) >= args.min_speedup
        outcome = f"geomean speed-up {times(overall)}"
        outcome += f" (required {times(args.min_speedup)})" if args.min_speedup else ""
        show("\n" + table_line("geomean speed-up over the VM", [""] * 4 + ["JIT", "C++", "LuaJIT"], args.twins))
        for group, ratios in means.items():
            show(table_line(group, [""] * 4 + [times(ratio) for ratio in ratios.values()], args.twins))
    show(f"\n{'OK' if ok else 'FAILED'}: {len(rows)} programs, {failed} failed, {outcome}")
    if args.json:
        results = [asdict(row) | {"speedup": row.speedup("jit")} for row in rows]
        print(json.dumps({"ok": ok, "failed": failed, "geomean": overall, "groups": means, "programs": results}))
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main())
