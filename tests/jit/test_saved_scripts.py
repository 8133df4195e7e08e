"""Scripts as people save and export them behave as on the VM, and keep their names and lines."""

import base64
import unittest

import support
from support import DEBUG, Files, compare

SCRIPT = """\
extends Node
# Größe, 大きさ
var größe := 2

func 計算(x):
\tvar text := \"""a
b\"""
\tif x < 0:
\t\tpush_error("négatif")
\treturn x * größe \\
\t\t+ text.length()
"""
DRIVER = """
    func main():
        var node = load("res://%s")
        node = node.instantiate() if node is PackedScene else node.new()
        print(range(1000).map(node.計算).back(), " ", node.計算(-1))
        node.free()
"""


class SavedScriptTest(unittest.TestCase):
    def check(self, files: Files, loaded: str, script: str = "", result: str = "2001 1"):
        error = r"négatif" + r"[^$]*計算 \(res://.*:9\)" * DEBUG
        run = compare(DRIVER % loaded, "計算", files=files, shows=result, error=error)
        entry = run.entry("計算")
        self.assertEqual((entry["script"], entry["line"]), (f"res://{script or loaded}", 5))
        self.assertEqual([(site["reason"], site["line"]) for site in entry["exits"]], [("unreached", 8)])

    def test_line_ends_marks_and_indentation_change_nothing(self):
        saved = {
            "plain": SCRIPT,
            "BOM": "\ufeff" + SCRIPT,
            "no last newline": SCRIPT.rstrip(),
            "spaces": SCRIPT.replace("\t", "  "),
            "@tool": "@tool " + SCRIPT,
        }
        for name, text in saved.items():
            with self.subTest(name):
                self.check({"it.gd": text.encode()}, "it.gd")

    def test_windows_line_ends_with_and_without_a_mark(self):
        for mark in ("", "\ufeff"):
            self.check({"it.gd": (mark + SCRIPT.replace("\n", "\r\n")).encode()}, "it.gd", result=r"200\d [12]")

    def test_a_path_may_hold_spaces_and_any_alphabet(self):
        self.check({"mes scripts/敵 (1).gd": SCRIPT.encode()}, "mes scripts/敵 (1).gd")

    def test_a_project_may_lie_in_a_folder_with_spaces_and_accents(self):
        files = {"main.gd": support.main_script(DRIVER % "it.gd"), "it.gd": SCRIPT.encode()}
        run = support.run(files, folder="My Games/jeu d'été (2)")
        self.assertEqual(run.output, "2001 1\nfinished\n")
        run.assert_native("計算")

    def test_a_script_that_is_built_into_a_scene(self):
        source = SCRIPT.replace("\\", "\\\\").replace('"', '\\"')
        scene = f'[gd_scene format=3]\n[sub_resource type="GDScript" id="GDScript_a"]\nscript/source = "{source}"\n'
        scene += '[node name="It" type="Node"]\nscript = SubResource("GDScript_a")\n'
        self.check({"it.tscn": scene.encode()}, "it.tscn", "it.tscn::GDScript_a")

    def test_binary_tokens_as_an_export_has_them(self):
        for compress in ("false", "true"):
            with self.subTest(compress=compress):
                tokens = f'GDScriptSuite.tokenize(FileAccess.get_file_as_string("it.txt"), {compress})'
                main = support.main_script(f"func main(): print(Marshalls.raw_to_base64({tokens}))")
                made = support.run({"main.gd": main, "it.txt": SCRIPT.encode()}, "off")
                made.assert_finished()
                remap = '[remap]\npath="res://it.gdc"\n'
                self.check({"it.gdc": base64.b64decode(made.output.split()[0]), "it.gd.remap": remap}, "it.gd")
