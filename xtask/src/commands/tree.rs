//! `cargo xtask tree`

use anyhow::Result;

use crate::engine::{Engine, Flavor};
use crate::{Cache, Project, prerequisites, source};

pub fn run(project: &Project, cache: &Cache, args: &source::Args) -> Result<()> {
    let source = args.select(project, cache)?;
    prerequisites::ensure(&Flavor::PATCHED_HEADLESS.needs(&source))?;
    println!("{}", Engine::prepare(project, cache, &source, Flavor::PATCHED_HEADLESS)?.root().display());
    Ok(())
}
