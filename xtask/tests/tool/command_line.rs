//! The program as a user runs it, with a shell script in the place of SCons.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};

use crate::fixture::{Fixture, HOOK, HOOKED_SOURCE, VM, assert_mentions};

const TREE: &str = "cache/trees/submodule-patched-headless";

/// Logs its runs, fails if the file `broken` is there, and makes an engine that answers the demo.
const SCONS: &str = r#"
[ "$1" = --version ] && exit
echo run >> ../../../scons.log
[ -e ../../../broken ] && echo 'vm.cpp:1: error: broken' && exit 2
mkdir -p bin
for arch in x86_64 arm64; do cp ../../../engine bin/godot.linuxbsd.template_release.$arch; done"#;

const ENGINE: &str = r#"
echo '{"functions": [{"script": "res://demo.gd", "native_entries": 1}]}' > "$GDSCRIPT_JIT_REPORT"
if [ "$GDSCRIPT_JIT" = off ]; then echo 'result 7 in 90000 usec'; else echo 'result 7 in 5000 usec'; fi"#;

const BUILD_SCRIPT: &str = r#"fn main() {
    let out = std::env::var("GDJIT_BRIDGE_OUT").unwrap();
    std::fs::write(format!("{out}/drift.txt"), "Vector3::slide\n").unwrap();
    println!("cargo::rerun-if-env-changed=GDJIT_BRIDGE_OUT");
}"#;

fn write_project(fixture: &Fixture, folder: &str) {
    let write = |path: &str, content: &str| fixture.write(&format!("{folder}/{path}"), content);
    fixture.write_godot(&format!("{folder}/godot-submodule"));
    write("patches/hooks/10-vm.patch", HOOK);
    write("patches/fast-paths/10-vm.patch", &HOOK.replace("+hook", "+hurry").replace(" fetch", " hook"));
    write("patches/module/SCsub", "");
    write("tests/engine-suite/gdscript_suite/SCsub", "");
    write("Cargo.toml", "[workspace]\nmembers = ['cxx-bridge', 'jit-core', 'ssa-backend']\nresolver = '3'\n");
    for name in ["cxx-bridge", "jit-core", "ssa-backend"] {
        let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n[lib]\ncrate-type = ['staticlib']\n");
        write(&format!("{name}/Cargo.toml"), &manifest);
        write(&format!("{name}/src/lib.rs"), "");
    }
    write("cxx-bridge/build.rs", BUILD_SCRIPT);
}

fn buildable() -> Fixture {
    let fixture = Fixture::new();
    write_project(&fixture, "project");
    fixture.write_program("cache/scons/bin/scons", SCONS);
    fixture.write_program("engine", ENGINE);
    fixture
}

fn build_godot(fixture: &Fixture, project: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command
        .args(["build-godot", "--headless", "--target", "template_release", "--source", "upstream"])
        .env("CARGO_MANIFEST_DIR", fixture.path(project).join("xtask"))
        .env("GDJIT_CACHE", fixture.path("cache"))
        .stdin(Stdio::null());
    command
}

/// Gives standard output and standard error.
#[track_caller]
fn run(command: &mut Command, succeeds: bool) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(status.success(), succeeds, "{stdout}{stderr}");
    (stdout, stderr)
}

fn scons_runs(fixture: &Fixture) -> usize {
    fixture.read("scons.log").lines().count()
}

#[test]
fn a_build_shows_both_times_and_ends_with_the_binary() {
    let fixture = buildable();
    let (stdout, stderr) = run(&mut build_godot(&fixture, "project"), true);
    assert_mentions(&stdout, &["90.0 ms", "5.0 ms, 18.0x"]);
    assert_eq!(fs::read_to_string(stdout.lines().last().unwrap()).unwrap(), fixture.read("engine"));
    assert_mentions(&stderr, &["Notice", "Vector3::slide"]);
    assert_eq!(fixture.read(&format!("{TREE}/{VM}")), HOOKED_SOURCE.replace("hook();\n", "hook();\nhurry();\n"));
    assert!(fixture.path(&format!("{TREE}/modules/gdscript/jit/gen/libgdjit.a")).exists());
}

#[test]
fn a_build_without_fast_paths_keeps_the_jit_in_a_tree_of_its_own() {
    let fixture = buildable();
    run(build_godot(&fixture, "project").arg("--no-fast-paths"), true);
    let tree = "cache/trees/submodule-jit-only-headless";
    assert_eq!(fixture.read(&format!("{tree}/{VM}")), HOOKED_SOURCE);
    assert!(fixture.path(&format!("{tree}/modules/gdscript/jit/gen/libgdjit.a")).exists());
    assert!(!fixture.path(TREE).exists());
}

#[test]
fn a_fast_path_that_does_not_apply_names_the_way_around_it() {
    let fixture = buildable();
    fixture.write("project/patches/fast-paths/10-vm.patch", HOOK.replace(" fetch", " gone"));
    let (_, stderr) = run(&mut build_godot(&fixture, "project"), false);
    assert_mentions(&stderr, &["10-vm.patch", "--no-fast-paths"]);
}

#[test]
fn scons_runs_only_when_an_input_or_the_binary_has_changed() {
    let fixture = buildable();
    let build = || run(&mut build_godot(&fixture, "project"), true).0;
    build();
    let binary = build().lines().last().unwrap().to_owned();
    assert_eq!(scons_runs(&fixture), 1);

    fixture.write("project/patches/module/glue.cpp", "");
    build();
    fixture.write("project/cxx-bridge/src/lib.rs", "#[unsafe(no_mangle)] pub extern \"C\" fn added() {}");
    build();
    fs::write(binary, "cut short").unwrap();
    build();
    assert_eq!(scons_runs(&fixture), 4);
}

#[test]
fn a_second_checkout_gets_its_own_library_in_the_same_tree() {
    let fixture = buildable();
    write_project(&fixture, "older");
    fixture.write("older/cxx-bridge/src/lib.rs", "#[unsafe(no_mangle)] pub extern \"C\" fn from_older() {}");
    let first = run(&mut build_godot(&fixture, "project"), true).0;
    let (second, progress) = run(&mut build_godot(&fixture, "older"), true);
    assert_eq!(first, second);
    assert!(!progress.contains("Files changed"), "{progress}");
    let library = fs::read(fixture.path(&format!("{TREE}/modules/gdscript/jit/gen/libgdjit.a"))).unwrap();
    assert!(regex::bytes::Regex::new("from_older").unwrap().is_match(&library));
}

#[test]
fn a_failed_build_shows_the_compiler_message_and_is_tried_again() {
    let fixture = buildable();
    fixture.write("broken", "");
    let (_, stderr) = run(build_godot(&fixture, "project").arg("--stock"), false);
    assert_mentions(&stderr, &["vm.cpp:1: error: broken", "cannot build template_release"]);
    fs::remove_file(fixture.path("broken")).unwrap();
    run(build_godot(&fixture, "project").arg("--stock"), true);
    assert_eq!(scons_runs(&fixture), 2);
}

#[test]
fn a_run_waits_for_the_one_that_holds_the_cache() {
    let fixture = buildable();
    let held = fixture.cache();
    let mut command = build_godot(&fixture, "project");
    let mut child = command.arg("--stock").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_mentions(&progress.next().unwrap().unwrap(), &["Waiting for another run"]);
    assert!(!fixture.path("cache/trees").exists());
    drop(held);
    assert!(child.wait().unwrap().success());
}

/// Runs on a machine whose only programs are `id` and an `apt-get` that logs and does nothing.
fn run_on_bare_machine(fixture: &Fixture, user_id: u32) -> String {
    fixture.write_program("bare/id", &format!("echo {user_id}"));
    fixture.write_program("bare/apt-get", r#"echo "$*" >> "$0.log""#);
    run(build_godot(fixture, "project").arg("--stock").env("PATH", fixture.path("bare")), false).1
}

#[test]
fn missing_prerequisites_stop_a_user_at_once_with_the_install_command() {
    let fixture = buildable();
    assert_mentions(&run_on_bare_machine(&fixture, 1000), &["sudo apt-get install g++ pkg-config python3-venv\n"]);
    assert!(!fixture.path("bare/apt-get.log").exists());
    assert!(!fixture.path("cache/trees").exists());
}

#[test]
fn root_gets_missing_prerequisites_installed_and_checked() {
    let fixture = buildable();
    assert_mentions(&run_on_bare_machine(&fixture, 0), &["still not found"]);
    assert_mentions(&fixture.read("bare/apt-get.log"), &["update\n", "install --yes", "g++ pkg-config python3-venv\n"]);
}
