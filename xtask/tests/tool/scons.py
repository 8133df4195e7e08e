#!/usr/bin/env python3
"""Stands in for SCons in a tree of the fixture's cache. It runs the module's real builders."""

import importlib
import json
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

FIXTURE = Path("../../..")


class Environment(dict[str, object]):
    msvc = False

    def Dir(self, _name: str) -> SimpleNamespace:
        return SimpleNamespace(abspath=os.getcwd())

    def subst(self, _name: str) -> str:
        return "g++"


def main() -> int:
    if "--version" in sys.argv:
        return 0
    with (FIXTURE / "scons.log").open("a") as log:
        print(json.dumps(sys.argv[1:]), file=log)
    if (FIXTURE / "broken").exists():
        print("vm.cpp:1: error: broken")
        return 2
    has_colour = (os.environ.get("CI") or os.environ.get("CLICOLOR_FORCE")) and not os.environ.get("NO_COLOR")
    print("\x1b[34m" if has_colour else "", "Compiling vm.cpp ...", sep="")
    env = Environment(arch=os.uname().machine.replace("aarch64", "arm64"), precision="single")
    env.update(argument.partition("=")[::2] for argument in sys.argv[1:] if "=" in argument)
    env["disable_path_overrides"] = env["disable_path_overrides"] == "yes"

    if Path("modules/gdscript/jit/compiler_builders.py").exists():
        sys.path.insert(0, "modules/gdscript/jit")
        library = SimpleNamespace(abspath=os.path.abspath("modules/gdscript/jit/gen/libgdjit.a"))
        workspace = SimpleNamespace(read=lambda: os.environ["GDJIT_COMPILER"])
        if importlib.import_module("compiler_builders").build_library([library], [workspace], env):
            return 2

    tag = ".jit" if env.get("gdscript_jit_version") == "yes" else ""
    llvm = ".llvm" if env.get("use_llvm") == "yes" else ""
    extension = ".exe" if env["platform"] == "windows" else ""
    env["PROGSUFFIX"] = f".{env['platform']}.{env['target']}.{env['arch']}{llvm}{tag}{extension}"
    Path(".scons_env.json").write_text(json.dumps(env))
    version = {"MAJOR": 4, "MINOR": 6, "PATCH": 3, "STATUS": '"stable"', "MODULE_CONFIG": f'"{tag}"'}
    for folder in ("bin", "core"):
        os.makedirs(folder, exist_ok=True)
    defines = (f"#define GODOT_VERSION_{name} {value}\n" for name, value in version.items())
    Path("core/version_generated.gen.h").write_text("".join(defines))
    binary = shutil.copy(FIXTURE / "engine", f"bin/godot{env['PROGSUFFIX']}")
    with open(binary, "a") as file:
        print("#", env["target"], file=file)
    return 0


sys.exit(main())
