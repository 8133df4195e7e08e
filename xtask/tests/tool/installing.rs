//! The installed `gdjit` program. The tests that make one need a release build: run them with `--ignored`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use xtask::Project;

use crate::fixture::{Fixture, assert_mentions, real_project, run};

#[test]
fn each_version_is_unpacked_on_its_own_and_mended() {
    let fixture = Fixture::new();
    let cache = fixture.cache();
    let unpack = |content: &str| Project::unpack(&cache, &[("patches/one.patch", content.as_bytes())]).unwrap();
    let (older, newer) = (unpack("older"), unpack("newer"));
    assert_ne!(older.root(), newer.root());
    fs::write(older.path("patches/one.patch"), "old").unwrap();
    assert_eq!(fs::read_to_string(unpack("older").path("patches/one.patch")).unwrap(), "older");
    assert!(!older.is_checkout());
}

/// The fixture's Godot lacks the real files, so a program with the real patches names them.
fn check_carries_the_project(fixture: &Fixture, program: &Path) {
    fixture.write_godot("godot");
    let mut gdjit = Command::new(program);
    gdjit.args(["patch", "--check", "--offline", "--godot-dir", "godot"]).current_dir(fixture.path(""));
    let (_, messages) = run(gdjit.env_remove("CARGO_MANIFEST_DIR").env("GDJIT_CACHE", fixture.path("cache")), false);
    assert_mentions(&messages, &["patches/hooks/01-build.patch does not apply"]);
    let unpacked = fs::read_dir(fixture.path("cache/projects")).unwrap().next().unwrap().unwrap().path();
    assert!(Project::at(unpacked).compiler_files().unwrap().iter().any(|file| file.ends_with("jit-core/src/lib.rs")));
}

#[test]
#[ignore = "makes a release build"]
fn cargo_installs_it_from_git_without_the_submodule() {
    let fixture = Fixture::new();
    run(Command::new("git").arg("clone").arg(real_project().root()).arg(fixture.path("clone")), true);
    // Fetching the submodule from here would fail the installation.
    fixture.git("clone", "config --file .gitmodules submodule.godot-submodule.url /nonexistent");
    fixture.commit("clone");
    let url = format!("file://{}", fixture.path("clone").display()).replace(' ', "%20");
    let mut cargo = Command::new("cargo");
    cargo.args(["install", "--locked", "--git", &url, "--root"]).arg(fixture.path("prefix"));
    assert_mentions(&run(cargo.current_dir(fixture.path("")), true).1, &["Skipping git submodule"]);
    check_carries_the_project(&fixture, &fixture.path("prefix/bin/gdjit"));
}

#[test]
#[ignore = "makes a release build"]
fn the_archive_holds_a_program_that_needs_no_checkout() {
    let fixture = Fixture::new();
    let (path, _) = run(fixture.xtask("dist --output .").env("CARGO_MANIFEST_DIR", env!("CARGO_MANIFEST_DIR")), true);
    let path = Path::new(path.trim_end());
    zip::ZipArchive::new(File::open(path).unwrap()).unwrap().extract(fixture.path("")).unwrap();
    check_carries_the_project(&fixture, &path.with_extension("").join("gdjit"));
}
