//! The Rust static library, and the files that its build script generates for the C++ module.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::MODULE;
use crate::progress::step;
use crate::{Cache, Project, files};

/// Puts the library where the module's SCsub finds it, and gives a stamp of all that is there.
pub fn build(project: &Project, cache: &Cache, tree: &Path) -> Result<String> {
    step!("Building the Rust library");
    let sh = Shell::new()?;
    sh.change_dir(project.root());
    let target_dir = cache.path("cargo");
    sh.set_var("CARGO_TARGET_DIR", &target_dir);
    let generated = tree.join(MODULE).join("gen");
    let drift = generated.join("drift.txt");

    // Cargo goes by relative paths and file times, so it takes another checkout's output for this
    // one's. Nor does it know that the build script's output is gone.
    let last_checkout = cache.path("cargo-checkout");
    let checkout = project.root().as_os_str().as_bytes();
    if target_dir.exists() && !(files::holds(&last_checkout, checkout) && drift.exists()) {
        cmd!(sh, "cargo clean --quiet --release -p cxx-bridge -p jit-core -p ssa-backend").quiet().run()?;
    }
    files::write_if_changed(&last_checkout, checkout)?;

    sh.create_dir(&generated)?;
    let cargo = cmd!(sh, "cargo build --release -p cxx-bridge");
    cargo.env("GDJIT_GODOT_TREE", tree).env("GDJIT_BRIDGE_OUT", &generated).quiet().run()?;
    let library = files::read(&target_dir.join("release/libcxx_bridge.a"))?;
    files::write_if_changed(&generated.join("libgdjit.a"), library)?;

    let drifted = files::read_text(&drift)?;
    if !drifted.trim().is_empty() {
        step!(
            "Notice: these engine functions differ from the versions that the JIT inlines, so it calls them instead:"
        );
        drifted.lines().for_each(|function| eprintln!("    {function}"));
    }
    Ok(files::list(&generated)?.iter().map(|path| files::stamp(&generated.join(path))).collect())
}
