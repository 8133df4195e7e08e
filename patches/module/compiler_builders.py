"""The SCons actions that build the JIT's compiler with Cargo, for the platform that the engine is built for."""

from __future__ import annotations

import filecmp
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

# Godot's architectures that the backend has, by Rust's names for them.
ARCHITECTURES = {"x86_64": "x86_64", "arm64": "aarch64"}
# iOS, visionOS and the web forbid generated code.
PLATFORMS = {
    "linuxbsd": ("x86_64", "arm64"),
    "windows": ("x86_64",),
    "macos": ("x86_64", "arm64"),
    "android": ("x86_64", "arm64"),
}
# What Rust's standard library links to.
SYSTEM_LIBRARIES = {
    "linuxbsd": ["m", "dl", "pthread"],
    "android": ["m", "dl"],
    "windows": ["kernel32", "ntdll", "userenv", "ws2_32", "dbghelp"],
}
MATHS = "cbrt ceil copysign fabs fdim floor fma fmax fmin fmod rint round sqrt trunc"


def has_backend(env: Any) -> bool:
    return env["arch"] in PLATFORMS.get(env["platform"], ())


def rust_target(env: Any, host: str) -> str:
    """The target triple for the engine's platform, on a machine whose own is `host`."""
    if env.get("gdscript_jit_target"):
        return str(env["gdscript_jit_target"])
    if env["platform"] == "windows":
        system = "pc-windows-" + ("msvc" if env.msvc else "gnullvm" if env["use_llvm"] else "gnu")
    else:
        # Godot's linuxbsd is whichever system builds it: glibc, musl or a BSD.
        system = {"macos": "apple-darwin", "android": "linux-android"}.get(env["platform"], host.split("-", 1)[1])
    return f"{ARCHITECTURES[env['arch']]}-{system}"


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout.strip()


def fail(message: str) -> int:
    print(f"ERROR: {message}", file=sys.stderr)
    return 1


def cargo_variables(env: Any, triple: str, generated: Path) -> dict[str, str]:
    tree = env.Dir("#").abspath
    variables = {"CARGO_TARGET_DIR": os.path.join(tree, "bin", "obj", "gdjit"), **os.environ}
    variables.update(GDJIT_GODOT_TREE=tree, GDJIT_MODULE=str(generated.parent), GDJIT_BRIDGE_OUT=str(generated))
    suffix = triple.replace("-", "_")
    if not env.msvc:
        # The bridge has a C++ half, which must agree with the engine's compiler.
        variables.setdefault(f"CXX_{suffix}", env.subst("$CXX"))
    elif env["use_static_cpp"]:
        variables.setdefault(f"CARGO_TARGET_{suffix.upper()}_RUSTFLAGS", "-Ctarget-feature=+crt-static")
    return variables


def build_library(target: list[Any], source: list[Any], env: Any) -> int:
    """Make the library `target[0]`, and the headers beside it, from the workspace that `source[0]` names."""
    library = Path(target[0].abspath)
    rustc, cargo = os.environ.get("RUSTC", "rustc"), os.environ.get("CARGO", "cargo")
    if not shutil.which(rustc) or not shutil.which(cargo):
        return fail("The GDScript JIT needs Rust. Install it, or pass gdscript_jit=no to build without the JIT.")
    triple = rust_target(env, output_of(rustc, "--print", "host-tuple"))
    variables = cargo_variables(env, triple, library.parent)
    has_std = os.path.isdir(output_of(rustc, "--print", "target-libdir", "--target", triple))
    if not has_std and "CARGO_UNSTABLE_BUILD_STD" not in variables:
        return fail(f"Rust lacks the target {triple}. Run `rustup target add {triple}`, or pass gdscript_jit=no.")

    started = time.time()
    command = [cargo, "build", "--release", "--locked", "--package", "cxx-bridge", "--target", triple]
    command.append("--message-format=json-render-diagnostics")
    done = subprocess.run(command, cwd=source[0].read(), env=variables, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        return fail("Cargo could not build the JIT's compiler; its messages are above.")
    messages = map(json.loads, done.stdout.splitlines())
    built = next(each["filenames"][0] for each in messages if "staticlib" in each.get("target", {}).get("kind", ()))
    if not library.exists() or not filecmp.cmp(built, library, shallow=False):
        shutil.copyfile(built, library)

    # Cargo watches the header, and would take its own build script's output for an edit.
    header = library.with_name("ffi.h")
    if header.stat().st_mtime > started:
        os.utime(header, (started - 2, started - 2))
    if drifted := library.with_name("drift.txt").read_text(encoding="utf-8").splitlines():
        print("Notice: these engine functions differ from the versions that the JIT inlines, so it calls them instead:")
        print("\n".join(f"    {function}" for function in drifted))
    return 0


def prepare_library(target: list[Any], source: list[Any], env: Any) -> int:
    """Copy the library without Rust's own C maths functions, which the linker would give to the engine."""
    # Rust brings none for MinGW, whose objcopy also refuses the library.
    if env["platform"] in ("windows", "macos"):
        shutil.copyfile(source[0].abspath, target[0].abspath)
        return 0
    compiler = env.subst("$CXX")
    command = [compiler] if os.path.isfile(compiler) else shlex.split(compiler, posix=os.name != "nt")
    objcopy = output_of(*command, "-print-prog-name=" + ("llvm-objcopy" if env["platform"] == "android" else "objcopy"))
    hidden = [f"--localize-symbol={name}{suffix}" for name in MATHS.split() for suffix in ("", "f")]
    return subprocess.run([objcopy, *hidden, source[0].abspath, target[0].abspath], check=False).returncode
