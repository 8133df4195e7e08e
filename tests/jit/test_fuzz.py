"""A quick seeded run of the fuzzer in `tests/fuzz`. `GODOT_BIN` is the engine, `GODOT_BUILD` `debug` or `release`."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FUZZER = Path(__file__).parent.parent / "fuzz"
PROGRAMS = 20


class FuzzTest(unittest.TestCase):
    def test_random_programs_behave_as_on_the_vm(self) -> None:
        with tempfile.TemporaryDirectory() as out:
            engine = ["--godot", os.environ["GODOT_BIN"], "--build", os.environ["GODOT_BUILD"]]
            command = [sys.executable, str(FUZZER), *engine, "--programs", str(PROGRAMS), "--shrinks", "0"]
            done = subprocess.run([*command, "--out", out], capture_output=True, text=True, errors="replace")
        self.assertEqual(done.returncode, 0, f"\n{done.stdout}{done.stderr}`cargo xtask fuzz --seed N` shrinks one.")


if __name__ == "__main__":
    unittest.main()
