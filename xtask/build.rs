//! Lists the project's files for a release build to carry, so that an installed `gdjit` needs no checkout.
//!
//! `cargo xtask` is a debug build. It reads its checkout, and is not recompiled when a patch changes.

use std::path::PathBuf;
use std::{env, fs};

use walkdir::WalkDir;

const SHIPPED: &[&str] = &[
    ".gitmodules",
    "Cargo.lock",
    "Cargo.toml",
    "LICENSE",
    "benchmarks",
    "cxx-bridge",
    "jit-core",
    "patches",
    "scripts",
    "ssa-backend",
    "tests",
    "xtask",
];
const LEFT_OUT: &[&str] = &[".godot", ".mypy_cache", ".ruff_cache", "__pycache__"];

fn main() {
    let folder = |name| PathBuf::from(env::var_os(name).expect("Cargo names this folder"));
    let mut root = folder("CARGO_MANIFEST_DIR");
    root.pop();
    println!("cargo::rerun-if-changed=build.rs");

    let mut rows = String::new();
    for top in SHIPPED.iter().filter(|_| env::var("PROFILE").is_ok_and(|profile| profile == "release")) {
        println!("cargo::rerun-if-changed=../{top}");
        let walk = WalkDir::new(root.join(top)).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| LEFT_OUT.iter().all(|name| entry.file_name() != *name)) {
            let path = entry.expect("the project's files can be listed").into_path();
            if path.is_file() {
                let name = path.strip_prefix(&root).expect("the file is in the project");
                rows += &format!("({name:?}, include_bytes!({path:?})),\n");
            }
        }
    }
    fs::write(folder("OUT_DIR").join("shipped.rs"), format!("&[{rows}]")).expect("OUT_DIR can be written");
}
