"""Quick seeded runs of the fuzzer in `tests/fuzz`. `GODOT_BIN` is the engine, `GODOT_BUILD` `debug` or `release`."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FUZZER = Path(__file__).parent.parent / "fuzz"
# The first seeds of batches in `eager`, `stress` and `on`, and of one that reads reference counts.
EAGER, STRESS, ON, COUNTING = 0, 50, 100, 350


def fuzz(seed: int, programs: int, planted: str = "") -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as out:
        engine = ["--godot", os.environ["GODOT_BIN"], "--build", os.environ["GODOT_BUILD"]]
        options = ["--seed", str(seed), "--programs", str(programs), "--shrinks", "0", "--out", out]
        command, environment = [sys.executable, FUZZER, *engine, *options], os.environ | {"GDSCRIPT_JIT_TEST": planted}
        return subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")


class FuzzTest(unittest.TestCase):
    def test_random_programs_behave_as_on_the_vm(self) -> None:
        for seed in (EAGER, STRESS, ON, COUNTING):
            done = fuzz(seed, 20)
            self.assertEqual(
                done.returncode, 0, f"\n{done.stdout}{done.stderr}`cargo xtask fuzz --seed N` shrinks one."
            )

    def test_planted_miscompiles_are_caught(self) -> None:
        planted = dict.fromkeys(
            ["wrong-comparison", "wrong-default", "narrow-exit", "leaking-exit", "stale-code"], EAGER
        )
        for name, seed in (planted | {"hidden-counts": COUNTING}).items():
            with self.subTest(name):
                failed = (done for start in range(seed, seed + 50, 5) if (done := fuzz(start, 5, name)).returncode)
                first = next(failed, None)
                self.assertIsNotNone(first, "no program shows the miscompile")
                self.assertRegex(first.stdout + first.stderr, r"FAIL seed \d+")
