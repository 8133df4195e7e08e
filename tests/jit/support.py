"""Runs the engine on a throw-away project. `GODOT_BIN` is the engine and `GODOT_BUILD` is `debug` or `release`."""

import difflib
import functools
import json
import os
import re
import subprocess
import tempfile
import textwrap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import ir

DEBUG = {"debug": True, "release": False}[os.environ["GODOT_BUILD"]]
NATIVE_MODES = ("on", "eager", "stress")
# Prefixes of the variables that the engine does not inherit.
WITHHELD = ("GDSCRIPT_JIT", "RUST_BACKTRACE", "PWD")
# Only a hang takes this long.
TIMEOUT_SECONDS = 120

CONFORMANCE = Path(__file__).parent.parent / "conformance"
DRIVER = """
const T = preload("support.gd")

func _initialize():
    await main()
    print("finished")
    quit()
"""

# Lines for the body of a function with a parameter `x`. They never run, but make it too large to inline.
BULK = "    for i in 0:\n" + "        x += 1\n" * 130
# What a callee starts with, for each way in which it is called.
CALLEES = {"inlined": "", "direct": BULK}

# A source whose `hot` gets compiled in every native mode.
HOT = """
    func hot(x): return x * 2 + 1

    func main():
        var sum := 0
        for i in 1000:
            sum += hot.callv([i])
        print(sum)
"""
HOT_OUTPUT = "1000000\n"

Files = dict[str, str | bytes]


class Run(NamedTuple):
    status: int
    output: str
    errors: str
    report: dict | None

    def entries(self, name: str) -> list[dict]:
        """The report's entries for a function, of which each reload makes another."""
        return [entry for entry in self.report["functions"] if entry["name"] == name]

    def entry(self, name: str) -> dict:
        entries = self.entries(name)
        assert len(entries) == 1, f"the report has {len(entries)} entries for {name}"
        return entries[0]

    def assert_finished(self):
        finished = self.status == 0 and "finished" in self.output.splitlines()
        assert finished, f"the engine ended with status {self.status}:\n{self.output[-1000:]}\n{self.errors[-3000:]}"

    def assert_prints(self, output: str):
        """The script must finish without errors, having printed just this."""
        self.assert_finished()
        assert (self.output, self.errors) == (f"{output}finished\n", ""), f"not {output!r}:\n{self.output}{self.errors}"

    def assert_native(self, entered: str, reached: str = ""):
        """Takes lists of names. The report counts no entries for what native code inlines or calls directly."""
        for name in f"{entered} {reached}".split():
            entries = [entry for entry in self.entries(name) if entry["state"] == "compiled"]
            ran = any(entry["native_entries"] or name not in entered.split() for entry in entries)
            assert ran, f"{name} did not run natively: {self.entries(name)}"


def main_script(source: str) -> str:
    """A script that runs the source's `main`, with the conformance cases' `support.gd` as `T`."""
    return f"extends SceneTree\n{textwrap.dedent(source)}{DRIVER}"


class Launch:
    """Writes a project under `root`, and prepares a process that runs its `main.gd`.

    `settings` goes into `project.godot`, and `dump="f"` sets `GDSCRIPT_JIT_DUMP`.
    """

    def __init__(
        self,
        root: str,
        files: Files,
        mode: str,
        *,
        settings: str = "",
        folder: str = "project",
        flags: Sequence[str] = (),
        **switches: str,
    ):
        self.project = Path(root, folder)
        standard = {
            "project.godot": (CONFORMANCE / "project.godot").read_text() + settings,
            "support.gd": (CONFORMANCE / "support.gd").read_text(),
            # Without this, a project that no editor has opened prints an error.
            ".godot/global_script_class_cache.cfg": "list=[]\n",
        }
        for name, content in (standard | files).items():
            path = self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(textwrap.dedent(content).encode() if isinstance(content, str) else content)

        # Without a compiler thread, the call at which a function becomes native does not depend on timing.
        switches = {"report": str(Path(root, "report.json")), "thread": "0"} | switches
        self.report = Path(root, switches["report"])
        environment = {name: value for name, value in os.environ.items() if not name.startswith(WITHHELD)}
        environment |= {f"GDSCRIPT_JIT_{name.upper()}": value for name, value in switches.items()}
        environment |= {"GDSCRIPT_JIT": mode, "XDG_DATA_HOME": root}
        command = [Path(os.environ["GODOT_BIN"]).resolve(), "--headless", "--no-header", "--path", self.project]
        # The frame limit ends a run whose script has failed before `quit`.
        command += ["-s", "main.gd", "--fixed-fps", "60", "--quit-after", "5000", *flags]
        # For `subprocess`.
        self.arguments = {"args": command, "cwd": root, "env": environment}

    def result(self, status: int, output: str, errors: str) -> Run:
        # Scripts made at run time are named after their object's id.
        output, errors = (re.sub(r"gdscript://-?\d+", "gdscript://", text) for text in (output, errors))
        return Run(status, output, errors, json.loads(self.report.read_bytes()) if self.report.is_file() else None)


def run(files: Files, mode: str = "on", **options) -> Run:
    """Runs `main.gd` to its end. The options are those of `Launch`."""
    with tempfile.TemporaryDirectory() as root:
        launch = Launch(root, files, mode, **options)
        process = subprocess.run(
            **launch.arguments, capture_output=True, encoding="utf-8", errors="replace", timeout=TIMEOUT_SECONDS
        )
        return launch.result(process.returncode, process.stdout, process.stderr)


def run_source(source: str, mode: str = "on", **options) -> Run:
    return run({"main.gd": main_script(source)}, mode, **options)


def compare(
    source: str,
    entered: str,
    reached: str = "",
    *,
    direct: str = "",
    shows: str = "",
    error: str = "",
    files: Files | None = None,
    settings: str = "",
) -> Run:
    """Every mode must print what the VM prints, and run the named functions natively. Returns the run in `on`.

    `shows` and `error` are patterns for the VM's output and errors, which prove that the case does what it is meant to.
    `direct` names a function that has to be called directly, not inlined.
    """
    files = {"main.gd": main_script(source)} | (files or {})
    with ThreadPoolExecutor() as pool:
        start = functools.partial(pool.submit, run, files, settings=settings)
        started = {"off": start("off"), "on, with a thread": start("on", thread="1")}
        started |= {mode: start(mode, dump=direct) for mode in NATIVE_MODES}
    runs = {name: future.result() for name, future in started.items()}
    vm = runs.pop("off")
    vm.assert_finished()
    assert re.search(shows, vm.output), f"the VM does not print /{shows}/:\n{vm.output[-2000:]}{vm.errors}"
    assert re.search(error or r"\A\Z", vm.errors), f"the VM's errors are not /{error}/:\n{vm.errors}"
    for mode, native in runs.items():
        expected, found = ((ir.DUMP.sub("", each.output) + each.errors).splitlines() for each in (vm, native))
        differences = list(difflib.unified_diff(expected, found, "off", mode, lineterm=""))
        assert not differences, "\n".join([f"status {native.status}", *differences[:60]])
        native.assert_finished()
    runs["on"].assert_native(entered, reached)
    for mode in ("eager", "stress"):
        # A function that its caller inlines from the start is never entered.
        runs[mode].assert_native("", f"{entered} {reached}")
    assert not direct or ir.versions(runs["on"].output, "direct call"), f"{direct} is not called directly"
    return runs["on"]
