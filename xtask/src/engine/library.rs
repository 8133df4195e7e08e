//! The Rust library's side of a build. The module's SCsub runs Cargo; this gives it the project and the cache.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::{env, fs};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::project::CRATES;
use crate::{Cache, Project, files, network};

/// Gives the variables for SCons, and a text that changes whenever the library's inputs do.
pub fn prepare(project: &Project, cache: &Cache) -> Result<(Vec<(String, OsString)>, String)> {
    let sh = Shell::new()?;
    sh.change_dir(project.root());
    let target_dir = cache.path("cargo");
    let mut variables = vec![
        ("GDJIT_COMPILER".to_owned(), project.root().into()),
        ("CARGO_TARGET_DIR".to_owned(), (&target_dir).into()),
    ];
    variables.extend(network::cargo_variable().map(|(name, value)| (name.to_owned(), value.into())));

    // Cargo goes by relative paths and file times, so it takes another checkout's output for this one's.
    let last_checkout = cache.path("cargo-checkout");
    let checkout = project.root().as_os_str().as_encoded_bytes();
    if target_dir.exists() && !files::holds(&last_checkout, checkout) {
        let folders = fs::read_dir(&target_dir)?.flatten().filter(|entry| entry.path().join("release").is_dir());
        let triples = folders.map(|entry| Some(format!("--target={}", entry.file_name().display())));
        let packages = &CRATES.map(|name| format!("--package={name}"));
        for triple in triples.chain([None]) {
            let clean = cmd!(sh, "cargo clean --quiet --release {packages...} {triple...}");
            clean.envs(variables.iter().cloned()).quiet().run()?;
        }
    }
    files::write_if_changed(&last_checkout, checkout)?;

    let mut inputs = cmd!(sh, "rustc --version").read()?;
    inputs.extend(project.compiler_files()?.iter().map(|path| files::stamp(&project.path(path))));
    let sways_the_build = |name: &str| name.starts_with("CARGO_PROFILE_") || name.ends_with("RUSTFLAGS");
    let settings = env::vars_os().filter(|(name, _)| sways_the_build(&name.to_string_lossy()));
    inputs += &format!("{:?}", settings.collect::<BTreeMap<_, _>>());
    Ok((variables, files::sha256(inputs)))
}
