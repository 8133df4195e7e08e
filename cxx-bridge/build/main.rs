//! Reads what the compiler must know from the Godot tree, and builds the C++ half of the bridge.
//!
//! `GDJIT_GODOT_TREE` names the tree. Without it the library knows no opcode, which is enough for lints.
//! `GDJIT_MODULE` names the folder of the C++ glue, where that is not `patches/module`.
//! `GDJIT_BRIDGE_OUT` names the folder that gets the header for the engine's glue, and `drift.txt`.
//! With `GDJIT_REFRESH_FINGERPRINTS` set, `fingerprints.txt` is rewritten from the tree.

mod enums;
mod fingerprint;

use std::path::{Path, PathBuf};
use std::{env, fs};

const MODULE: &str = "../patches/module";
const FINGERPRINTS: &str = "fingerprints.txt";

fn variable(name: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).map(PathBuf::from)
}

fn read(path: &Path) -> String {
    println!("cargo::rerun-if-changed={}", path.display());
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
    String::from_utf8_lossy_owned(bytes)
}

/// Leaves an unchanged file alone, so that nothing is rebuilt for it.
fn write(path: &Path, text: &str) {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::write(path, text).unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
    }
}

fn drift(tree: &Path) -> String {
    let mut list = read(Path::new(FINGERPRINTS));
    for file in fingerprint::files(&list) {
        println!("cargo::rerun-if-changed={}", tree.join(file).display());
    }
    if variable("GDJIT_REFRESH_FINGERPRINTS").is_some() {
        list = fingerprint::refreshed(tree, &list);
        write(Path::new(FINGERPRINTS), &list);
    }
    fingerprint::drifted(tree, &list).iter().map(|name| format!("{name}\n")).collect()
}

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let tree = variable("GDJIT_GODOT_TREE");
    let drifted = tree.as_deref().map(drift).unwrap_or_default();
    write(&out.join("enums.rs"), &tree.as_deref().map_or_else(|| "&[]".into(), |tree| enums::table(tree, &drifted)));
    write(&out.join("drift.txt"), &drifted);

    let module = variable("GDJIT_MODULE").unwrap_or_else(|| MODULE.into());
    let abi = bindgen::builder().header_contents("abi.h", &read(&module.join("abi.h"))).allowlist_type("Gdjit.*");
    // Clang's own `stdint.h` then serves, so a cross build needs no headers of the target.
    let abi = abi.clang_arg("-ffreestanding");
    let abi = abi.prepend_enum_name(false).generate_comments(false).generate().expect("bindgen reads abi.h");
    write(&out.join("abi.rs"), &abi.to_string());

    println!("cargo::rerun-if-changed=src/ffi.rs");
    println!("cargo::rerun-if-changed={}", module.join("bridge.h").display());
    let mut glue: cc::Build = cxx_build::bridge("src/ffi.rs");
    glue.include(module).std("c++17").compile("gdjit-bridge");

    if let Some(folder) = variable("GDJIT_BRIDGE_OUT") {
        let generated = out.join("cxxbridge/include");
        fs::create_dir_all(folder.join("rust")).expect("GDJIT_BRIDGE_OUT can be created");
        for (from, to) in [("cxx-bridge/src/ffi.rs.h", "ffi.h"), ("rust/cxx.h", "rust/cxx.h")] {
            write(&folder.join(to), &fs::read_to_string(generated.join(from)).expect("cxx has written its headers"));
        }
        write(&folder.join("drift.txt"), &drifted);
        println!("cargo::rerun-if-changed={}", folder.join("ffi.h").display());
    }
}
