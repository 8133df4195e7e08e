//! The commands that build, as a user runs them, with a script in the place of SCons.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::fixture::{Fixture, HOOK, HOOKED_SOURCE, RELEASE, VM, assert_mentions, real_project, run};

pub const BUILD: &str = "build-godot --headless --target template_release --source upstream";
const TREE: &str = "cache/trees/submodule-patched-headless";
const LIBRARY: &str = "modules/gdscript/jit/gen/libgdjit.a";

const BUILD_SCRIPT: &str = r#"fn main() {
    let out = std::env::var("GDJIT_BRIDGE_OUT").unwrap();
    std::fs::create_dir_all(&out).unwrap();
    std::fs::write(format!("{out}/drift.txt"), "Vector3::slide\n").unwrap();
    std::fs::write(format!("{out}/ffi.h"), "").unwrap();
    println!("cargo::rerun-if-changed={out}/ffi.h");
}"#;

/// Has the stand-in for SCons run Cargo, as the real one does.
fn add_builders(fixture: &Fixture, project: &str) {
    let builders = "patches/module/compiler_builders.py";
    fixture.write(&format!("{project}/{builders}"), fs::read(real_project().path(builders)).unwrap());
    fixture.write(&format!("{project}/cxx-bridge/build.rs"), BUILD_SCRIPT);
}

fn has(options: &[String], wanted: &str) -> bool {
    options.iter().any(|option| option == wanted)
}

#[test]
fn a_build_shows_both_times_and_ends_with_the_binary() {
    let fixture = Fixture::buildable();
    add_builders(&fixture, "project");
    let (stdout, stderr) = run(&mut fixture.xtask(BUILD), true);
    assert_mentions(&stdout, &["90.0 ms", "5.0 ms, 18.0x"]);
    assert_mentions(&fs::read_to_string(stdout.lines().last().unwrap()).unwrap(), &[&fixture.read("engine")]);
    assert_mentions(&stderr, &["Notice", "Vector3::slide", "Compiling cxx-bridge"]);
    assert_eq!(fixture.read(&format!("{TREE}/{VM}")), HOOKED_SOURCE.replace("leave", "hurry"));
    assert!(fixture.path(TREE).join(LIBRARY).exists());

    let next_target = fixture.succeeds(&BUILD.replace("release", "debug"));
    assert!(!next_target.contains("Compiling cxx-bridge"), "{next_target}");
}

#[test]
fn files_are_counted_where_godot_would_colour_its_output() {
    for variable in ["CI", "CLICOLOR_FORCE"] {
        let fixture = Fixture::buildable();
        let (_, stderr) = run(fixture.xtask(BUILD).env(variable, "1").env_remove("NO_COLOR"), true);
        assert_mentions(&stderr, &["Done: 1 compiled"]);
    }
}

#[test]
fn a_build_without_fast_paths_keeps_the_jit_in_a_tree_of_its_own() {
    let fixture = Fixture::buildable();
    fixture.succeeds(&format!("{BUILD} --no-fast-paths"));
    assert_eq!(fixture.read(&format!("cache/trees/submodule-jit-only-headless/{VM}")), HOOKED_SOURCE);
    assert!(!fixture.path(TREE).exists());
}

#[test]
fn a_fast_path_that_does_not_apply_names_the_way_around_it() {
    let fixture = Fixture::buildable();
    fixture.edit(&format!("project/godot-submodule/{VM}"), "leave", "depart");
    fixture.fails(BUILD, &["patches/fast-paths/10-vm.patch", "--no-fast-paths"]);
}

#[test]
fn scons_runs_only_when_an_input_or_the_binary_has_changed() {
    let fixture = Fixture::buildable();
    let build = || run(&mut fixture.xtask(BUILD), true).0;
    build();
    let binary = build().lines().last().unwrap().to_owned();
    assert_eq!(fixture.scons_runs().len(), 1);

    fixture.write("project/patches/module/glue.cpp", "");
    build();
    fixture.write("project/cxx-bridge/src/lib.rs", "fn added() {}");
    build();
    fs::write(binary, "cut short").unwrap();
    build();
    assert_eq!(fixture.scons_runs().len(), 4);
}

#[test]
fn a_second_checkout_gets_its_own_library_in_the_same_tree() {
    let fixture = Fixture::buildable();
    fixture.write_project("older");
    fixture.write("older/cxx-bridge/src/lib.rs", "#[unsafe(no_mangle)] pub extern \"C\" fn from_older() {}");
    add_builders(&fixture, "older");
    add_builders(&fixture, "project");
    let first = run(&mut fixture.xtask(BUILD), true).0;
    let (second, progress) = run(fixture.xtask(BUILD).env("CARGO_MANIFEST_DIR", fixture.path("older/xtask")), true);
    assert_eq!(first, second);
    assert!(!progress.contains("Files changed"), "{progress}");
    let library = fs::read(fixture.path(TREE).join(LIBRARY)).unwrap();
    assert!(regex::bytes::Regex::new("from_older").unwrap().is_match(&library));
}

#[test]
fn a_failed_build_shows_the_compiler_message_and_is_tried_again() {
    let fixture = Fixture::buildable();
    fixture.write("broken", "");
    fixture.fails(BUILD, &["vm.cpp:1: error: broken", "cannot build template_release", "run this again"]);
    fs::remove_file(fixture.path("broken")).unwrap();
    fixture.succeeds(BUILD);
    assert_eq!(fixture.scons_runs().len(), 2);
}

#[test]
fn a_compile_error_in_the_library_fails_the_build() {
    let fixture = Fixture::buildable();
    add_builders(&fixture, "project");
    fixture.write("project/cxx-bridge/src/lib.rs", "not Rust");
    fixture.fails(BUILD, &["src/lib.rs:1", "Cargo could not build"]);
}

#[test]
fn options_for_scons_replace_the_defaults_and_may_rename_the_binary() {
    let fixture = Fixture::buildable();
    fixture.write("my modules/config.py", "");
    let build = || {
        let mut command = fixture.xtask(&format!("{BUILD} -- use_llvm=yes scu_build=no linker=bfd"));
        run(command.arg("custom_modules=my modules"), true).0
    };
    assert!(build().ends_with(".llvm\n"));
    build();
    let runs = fixture.scons_runs();
    assert_eq!(runs.len(), 2, "only SCons can tell whether a custom module has changed");
    assert!(has(&runs[0], &format!("custom_modules={}", fixture.path("my modules").display())));
    assert!(has(&runs[0], "scu_build=no") && !has(&runs[0], "scu_build=yes") && !has(&runs[0], "linker=mold"));

    fixture.fails(&format!("{BUILD} -- target=editor"), &["--target"]);
    fixture.fails(&format!("{BUILD} -- build_profile=gone.gdbuild"), &["gone.gdbuild"]);
}

#[test]
fn a_build_for_another_platform_is_not_run() {
    let output = Fixture::buildable().succeeds(&format!("{BUILD} -- platform=windows"));
    assert_mentions(&output, &[".exe\n", "no demo"]);
}

#[test]
fn the_sweep_gets_both_engines_the_source_and_its_arguments() {
    let fixture = Fixture::buildable();
    fixture.write("project/benchmarks/sweep/__main__.py", "import sys\nprint(*sys.argv[1:], sep='|')");
    let output = fixture.succeeds("bench --source upstream --sweep --scons use_llvm=yes -- --only Array");
    assert_mentions(
        &output,
        &["submodule-patched-headless/bin/", ".llvm|--baseline|", "submodule-stock-headless/bin/"],
    );
    assert_mentions(&output, &[".llvm|--tree|", "godot-submodule|--only|Array\n"]);
}

#[test]
fn the_benchmarks_turn_the_jit_on_whatever_the_platforms_default() {
    let fixture = Fixture::new();
    fixture.write("suite/programs/kernel/sieve.gd", "");
    fixture.write("suite/expected.json", r#"{"checksums": {"sieve": "on"}}"#);
    fixture.write_program("engine", r#"printf '{"checksum": "%s", "usec": [1]}' "$GDSCRIPT_JIT""#);
    let mut compare = Command::new("python3");
    compare.arg(real_project().path("benchmarks/compare.py")).current_dir(fixture.path(""));
    run(compare.args(["--godot", "./engine", "--suite", "suite", "--jit-only"]), true);
}

#[test]
fn no_exported_switch_of_the_jit_reaches_a_runner() {
    let fixture = Fixture::buildable();
    let runner = "import os\nprint('switches:', [name for name in os.environ if 'GDSCRIPT_JIT' in name])";
    fixture.write("project/benchmarks/sweep/__main__.py", runner);
    let mut bench = fixture.xtask("bench --source upstream --sweep");
    bench.env("GDSCRIPT_JIT", "off").env("GDSCRIPT_JIT_EXCLUDE", "*");
    assert_mentions(&run(&mut bench, true).0, &["switches: []"]);
}

#[test]
fn a_package_has_the_templates_where_its_editor_looks_and_in_a_bundle() {
    let fixture = Fixture::buildable();
    fixture.write("out/editor_data/editor_settings.tres", "mine");
    let output =
        fixture.succeeds("package --source upstream --output out --template-option disable_3d=yes -- lto=full");
    assert_mentions(&output, &[&format!("{}\n", fixture.path("out/godot").display())]);
    assert_mentions(&fixture.read("out/godot"), &["# editor"]);
    assert!(fixture.path("out/._sc_").exists());
    assert_eq!(fixture.read("out/editor_data/editor_settings.tres"), "mine");

    let runs = fixture.scons_runs();
    let having = |option| runs.iter().map(|options| has(options, option)).collect::<Vec<_>>();
    assert_eq!(having("lto=full"), [true, true, true]);
    assert_eq!(having("disable_3d=yes"), [false, true, true]);
    assert_eq!(having("disable_path_overrides=yes"), [false, true, true]);

    let bundle = File::open(fixture.path("out/godot-4.6.3.stable.jit-templates.tpz")).unwrap();
    zip::ZipArchive::new(bundle).unwrap().extract(fixture.path("bundle")).unwrap();
    let arch = std::env::consts::ARCH.replace("aarch64", "arm64");
    for folder in ["out/editor_data/export_templates/4.6.3.stable.jit", "bundle/templates"] {
        assert_eq!(fixture.read(&format!("{folder}/version.txt")), "4.6.3.stable.jit\n");
        for kind in ["debug", "release"] {
            let template = format!("{folder}/linux_{kind}.{arch}");
            assert_mentions(&fixture.read(&template), &[&format!("# template_{kind}")]);
            assert!(which::which(fixture.path(&template)).is_ok(), "{template} must be executable");
        }
    }
}

#[test]
fn templates_that_the_editor_would_not_find_are_refused() {
    let fixture = Fixture::buildable();
    let package = "package --source upstream --template-option";
    fixture.fails(&format!("{package} precision=double"), &["4.6.3.stable.jit.double", "for both"]);
    fixture.fails(&format!("{package} platform=web"), &["web", "patch --apply"]);
}

#[test]
fn offline_uses_the_cache_and_names_what_it_lacks() {
    let fixture = Fixture::buildable();
    fixture.succeeds(&format!("{BUILD} --offline"));
    fixture.succeeds("patch --check --offline --source debian");
    fs::remove_dir_all(fixture.path(RELEASE)).unwrap();
    fixture
        .fails("patch --check --offline --source debian", &["Godot 4.6.3+ds is not in the cache", "without --offline"]);
    fs::remove_dir_all(fixture.path("cache/scons")).unwrap();
    fixture.fails(&format!("{BUILD} --offline --stock"), &["SCons is not in the cache"]);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn offline_cross_tests_install_nothing() {
    let fixture = Fixture::buildable();
    // As with an installed `gdjit`, these copies are not executable.
    for script in ["scripts/cross-tools", "scripts/debian-packages"] {
        fixture.write(&format!("project/{script}"), fs::read(real_project().path(script)).unwrap());
    }
    for installer in ["apt-get", "sudo", "rustup"] {
        fixture.write_program(&format!("tools/{installer}"), "exit 9");
    }
    fixture.write_program("tools/rustc", r#"[ "$1" = --version ] && echo 'rustc 9.0.0' || echo "$0.std""#);
    let path = format!("{}:{}", fixture.path("tools").display(), std::env::var("PATH").unwrap());
    let lacks = |what: &str| {
        let mut test = fixture.xtask("test --cross arm64 --offline --source upstream");
        assert_mentions(&run(test.env("PATH", &path), false).1, &[what, "without --offline"]);
    };
    fixture.write_program("tools/dpkg-query", "exit 1");
    lacks("qemu-user");
    fixture.write_program("tools/dpkg-query", "echo installed");
    lacks("aarch64-unknown-linux-gnu");
    fs::create_dir(fixture.path("tools/rustc.std")).unwrap();
    lacks("libthirdparty.a");
}

#[test]
fn clean_frees_the_cache_and_follows_no_link() {
    let fixture = Fixture::buildable();
    fixture.succeeds(BUILD);
    fixture.write("shared/object", "");
    std::os::unix::fs::symlink(fixture.path("shared"), fixture.path("cache/objects")).unwrap();
    fixture.succeeds("clean --keep-downloads");
    assert!(!fixture.path("cache/trees").exists() && fixture.path(RELEASE).exists());
    assert!(fixture.path("shared/object").exists());
    assert_mentions(&fixture.succeeds("clean"), &["Freed"]);
    assert_eq!(
        fixture.snapshot("cache").into_keys().collect::<Vec<_>>(),
        ["cache", "cache/lock"].map(|p| fixture.path(p))
    );
}

#[test]
fn clean_leaves_a_folder_that_is_more_than_a_cache() {
    let fixture = Fixture::buildable();
    fixture.write("cache/projects/game/main.gd", "");
    fixture.write("cache/notes.txt", "");
    fixture.fails("clean", &["notes.txt", "GDJIT_CACHE"]);
    assert!(fixture.path("cache/projects/game/main.gd").exists());
}

#[test]
fn a_run_waits_for_the_one_that_holds_the_cache() {
    let fixture = Fixture::buildable();
    let held = fixture.cache();
    let mut child = fixture.xtask(BUILD).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_mentions(&progress.next().unwrap().unwrap(), &["Waiting for another run"]);
    assert!(!fixture.path("cache/trees").exists());
    drop(held);
    assert!(child.wait().unwrap().success());
}

/// Runs on a machine whose only programs are `id` and an `apt-get` that logs and does nothing.
fn run_on_bare_machine(fixture: &Fixture, user_id: u32, words: &str) -> String {
    fixture.write_program("bare/id", &format!("echo {user_id}"));
    fixture.write_program("bare/apt-get", r#"echo "$*" >> "$0.log""#);
    <[String; 2]>::from(run(fixture.xtask(words).env("PATH", fixture.path("bare")), false)).concat()
}

#[test]
fn missing_prerequisites_stop_a_user_at_once_with_the_install_command() {
    let fixture = Fixture::buildable();
    let output = run_on_bare_machine(&fixture, 1000, &format!("{BUILD} --stock"));
    assert_mentions(&output, &["sudo apt-get install g++ pkg-config python3-venv\n"]);
    assert!(!fixture.path("bare/apt-get.log").exists());
    assert!(!fixture.path("cache/trees").exists());
}

#[test]
fn root_gets_missing_prerequisites_installed_and_checked() {
    let fixture = Fixture::buildable();
    assert_mentions(&run_on_bare_machine(&fixture, 0, &format!("{BUILD} --stock")), &["still not found"]);
    assert_mentions(&fixture.read("bare/apt-get.log"), &["update\n", "install --yes", "g++ pkg-config python3-venv\n"]);
}

#[test]
fn doctor_lists_what_is_missing_and_installs_nothing() {
    let fixture = Fixture::buildable();
    let output = run_on_bare_machine(&fixture, 0, "doctor --source debian");
    assert_mentions(&output, &["MISSING  g++", "MISSING  Rust", "libharfbuzz-dev", "rustup", "GB free"]);
    assert!(!fixture.path("bare/apt-get.log").exists());
    assert_mentions(&fixture.succeeds("doctor --source upstream"), &["ok       g++", "ok       Rust"]);
}

#[test]
fn a_series_stays_out_of_thirdparty() {
    let fixture = Fixture::buildable();
    fixture.write("project/patches/hooks/20-zlib.patch", HOOK.replace("modules/gdscript", "thirdparty/zlib"));
    fixture.fails(BUILD, &["20-zlib.patch", "leave thirdparty/ alone"]);
}
