//! The options that say which engine to build.

use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Custom, Patches, Target};
use crate::source;

#[derive(clap::Args)]
pub struct PatchArgs {
    /// Leave out the engine's fast paths (patches/fast-paths), and keep the JIT
    #[arg(long)]
    no_fast_paths: bool,
}

impl PatchArgs {
    pub fn select(&self) -> Patches {
        if self.no_fast_paths { Patches::JitOnly } else { Patches::JitAndFastPaths }
    }
}

#[derive(clap::Args)]
pub struct BuildArgs {
    #[command(flatten)]
    pub patches: PatchArgs,
    #[command(flatten)]
    pub source: source::Args,
    /// Options for SCons, such as `production=yes` or `custom_modules=DIR`
    #[arg(last = true, value_name = "SCONS_OPTION", help_heading = "Arguments")]
    pub scons: Vec<String>,
}

impl BuildArgs {
    pub fn custom(&self) -> Result<Custom> {
        Custom::parse(&self.scons, self.source.godot_dir())
    }
}

/// Checks the value of `--godot`, which takes the place of a build, and makes it absolute.
pub fn given_binary(binary: &Path, targets: &[Target]) -> Result<PathBuf> {
    ensure!(binary.is_file(), "--godot: there is no file {}", binary.display());
    ensure!(targets.len() == 1, "--godot needs one --target, to say what kind of build it is");
    Ok(path::absolute(binary)?)
}
