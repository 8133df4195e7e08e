"""What the Rust library may not change about the engine that links it."""

import os
import subprocess
import unittest


class LinkingTest(unittest.TestCase):
    def test_maths_functions_still_come_from_the_c_library(self):
        listing = subprocess.check_output(["nm", "--dynamic", "--undefined-only", os.environ["GODOT_BIN"]], text=True)
        imported = {line.split()[-1].partition("@")[0] for line in listing.splitlines()}
        # Rust's runtime defines these too, and the engine calls them.
        self.assertEqual({"cbrtf", "fmod", "fmodf", "round", "roundf"} - imported, set())
