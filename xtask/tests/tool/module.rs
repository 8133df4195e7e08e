//! The project's real patches and module.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use regex::Regex;
use xtask::checkout;
use xtask::patch::{FAST_PATHS, HOOK_LINE_LIMIT, HOOKS, Series};

use crate::fixture::{Fixture, assert_mentions, real_project, run};

#[test]
fn the_hooks_stay_within_their_limit_and_every_patch_says_what_it_is_for() {
    let series = Series::read(&real_project(), &[HOOKS, FAST_PATHS]).unwrap();
    assert!((1..=HOOK_LINE_LIMIT).contains(&series.hook_lines()), "{} lines", series.hook_lines());
    assert!(series.patches.iter().all(|patch| !patch.purpose.is_empty()));
}

#[test]
fn an_engine_without_the_compiler_defines_every_hook() {
    let names = |file: &str, pattern: &str| -> BTreeSet<String> {
        let source = fs::read_to_string(real_project().path("patches/module").join(file)).unwrap();
        Regex::new(pattern).unwrap().captures_iter(&source).map(|found| found[1].to_owned()).collect()
    };
    let declared = names("hooks.h", r"(?m)^[\w:<>]+ [*&]?(\w+)\(.*\);");
    assert!(declared.contains("start"));
    assert_eq!(names("vm_only.cpp", r"(?m)^[\w:<>]+ [*&]?(\w+)\(.*\) \{"), declared);
}

#[test]
fn each_platform_gets_its_rust_target_or_the_vm() {
    let script = "
import sys, compiler_builders as builders
class Environment(dict): pass
for platform, arch, tools in map(str.split, sys.argv[1:]):
    env = Environment(platform=platform, arch=arch, use_llvm=tools == 'llvm')
    env.msvc = tools == 'msvc'
    print(builders.rust_target(env, 'x86_64-unknown-linux-musl') if builders.has_backend(env) else 'VM')";
    let table = [
        ("linuxbsd arm64 gcc", "aarch64-unknown-linux-musl"),
        ("windows x86_64 gcc", "x86_64-pc-windows-gnu"),
        ("windows x86_64 llvm", "x86_64-pc-windows-gnullvm"),
        ("windows x86_64 msvc", "x86_64-pc-windows-msvc"),
        ("macos arm64 llvm", "aarch64-apple-darwin"),
        ("android arm64 llvm", "aarch64-linux-android"),
        ("linuxbsd x86_32 gcc", "VM"),
        ("linuxbsd rv64 gcc", "VM"),
        ("ios arm64 llvm", "VM"),
        ("web wasm32 llvm", "VM"),
    ];
    let mut python = Command::new("python3");
    python.args(["-Bc", script]).args(table.map(|row| row.0)).current_dir(real_project().path("patches/module"));
    assert_eq!(run(&mut python, true).0.lines().collect::<Vec<_>>(), table.map(|row| row.1));
}

#[test]
fn the_compiler_in_a_checkout_is_a_workspace_with_a_true_lock_file() {
    let fixture = Fixture::new();
    fixture.write_godot("fork");
    let no_patches = Series::of(Vec::new()).unwrap();
    let overlay = checkout::with_jit(&fixture.path("fork"), &real_project(), &no_patches, &|| unreachable!()).unwrap();
    checkout::write_applied(&overlay).unwrap();
    let mut cargo = Command::new("cargo");
    cargo.args(["update", "--workspace", "--locked", "--offline", "--dry-run"]);
    let (_, messages) = run(cargo.current_dir(fixture.path("fork/modules/gdscript/jit/compiler")), true);
    assert_mentions(&messages, &["Locking 0 packages"]);
}
