#!/usr/bin/env python3
"""Run the GDScript conformance cases and compare them with the stock VM's output."""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIMEOUT_S = 60
BANNER = re.compile(r"\AGodot Engine v.*\n\n?")
# Release builds report at start-up that the project was never imported.
NOT_IMPORTED = re.compile(r"\AERROR: Could not load global script cache\.\n.*\n")
ENGINE_LOCATION = re.compile(r"at: .*\(\S+\.(?:cpp|h|inc):\d+\)$", re.MULTILINE)
BUILD_PROBE = """extends SceneTree
func _init():
\tprint("debug" if OS.is_debug_build() else "release")
\tquit()
"""


def run(godot: str, suite: Path, script: str, mode: str, report: Path | None = None) -> tuple[str, str | None]:
    """Return the normalised output, and a reason if the process did not end cleanly."""
    env = {key: value for key, value in os.environ.items() if key != "GDSCRIPT_JIT"}
    if mode != "default":
        env["GDSCRIPT_JIT"] = mode
    if report:
        env["GDSCRIPT_JIT_REPORT"] = str(report.resolve())
    try:
        done = subprocess.run(
            [godot, "--headless", "--path", str(suite), "-s", script],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=TIMEOUT_S,
            check=False,
        )
        raw = done.stdout
        problem = f"exit status {done.returncode}" if done.returncode else None
    except subprocess.TimeoutExpired as expired:
        raw, problem = expired.stdout or b"", f"timed out after {TIMEOUT_S} s"
    text = raw.decode(errors="replace").replace("\r\n", "\n")
    text = NOT_IMPORTED.sub("", BANNER.sub("", text))
    return ENGINE_LOCATION.sub("at: <engine>", text), problem


def is_release(godot: str, suite: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder, "probe.gd")
        probe.write_text(BUILD_PROBE, encoding="utf-8")
        output, problem = run(godot, suite, str(probe), "off")
    builds = {"debug", "release"}.intersection(output.splitlines())
    if problem or len(builds) != 1:
        sys.exit(f"cannot tell the build type of {godot}: {problem}\n{output}")
    return "release" in builds


def record(case: Path, output: str, release: bool) -> None:
    """Write the .out, or on release a .release.out only where it differs from that."""
    common, special = case.with_suffix(".out"), case.with_suffix(".release.out")
    if release and common.exists() and common.read_text(encoding="utf-8") == output:
        special.unlink(missing_ok=True)
    else:
        (special if release else common).write_text(output, encoding="utf-8")


def compare(case: Path, output: str, release: bool) -> str:
    """Return the differences from the expected output, empty if there are none."""
    special = case.with_suffix(".release.out")
    expected = special if release and special.exists() else case.with_suffix(".out")
    if not expected.exists():
        return f"{expected.name} is missing\n"
    wanted = expected.read_text(encoding="utf-8").splitlines(keepends=True)
    got = output.splitlines(keepends=True)
    return "".join(difflib.unified_diff(wanted, got, expected.name, "actual", n=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--godot", required=True, metavar="BIN")
    parser.add_argument("--suite", type=Path, default=Path(__file__).parent, metavar="DIR")
    parser.add_argument(
        "--mode",
        nargs="+",
        action="extend",
        help="values of GDSCRIPT_JIT: default (unset), off, on, eager, stress",
    )
    parser.add_argument("--only", default="", metavar="NAME", help="part of a case name")
    parser.add_argument("--reports", type=Path, metavar="DIR", help="keep each run's JIT report as DIR/CASE.MODE.json")
    parser.add_argument("--record", action="store_true", help="rewrite the expected output")
    args = parser.parse_args()
    modes: list[str] = args.mode or ["default"]
    if args.record and len(modes) > 1:
        parser.error("--record takes a single mode")
    suite: Path = args.suite.resolve()
    cases = [case for case in sorted(suite.glob("cases/*.gd")) if args.only in case.stem]
    if not cases:
        parser.error(f"no matching case in {suite / 'cases'}")
    try:
        release = is_release(args.godot, suite)
    except OSError as error:
        parser.error(str(error))
    runnable = [case for case in cases if not (release and case.stem.endswith("_debug"))]

    if args.reports:
        args.reports.mkdir(parents=True, exist_ok=True)

    def check(job: tuple[Path, str]) -> str:
        case, mode = job
        report = args.reports / f"{case.stem}.{mode}.json" if args.reports else None
        output, problem = run(args.godot, suite, f"res://cases/{case.name}", mode, report)
        if args.record and not problem:
            record(case, output, release)
        differences = compare(case, output, release)
        if not problem and not differences:
            return ""
        return f"FAIL {case.stem} [{mode}]: {problem or 'wrong output'}\n{differences}"

    jobs = [(case, mode) for case in runnable for mode in modes]
    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for report in filter(None, pool.map(check, jobs)):
            failed += 1
            print(report, flush=True)
    if len(runnable) < len(cases):
        print(f"release build: {len(cases) - len(runnable)} debug-only cases skipped")
    print(f"{len(jobs) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
