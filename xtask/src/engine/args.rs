//! The options that say which engine to build.

use anyhow::Result;

use super::{Custom, Patches};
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
