//! `cargo xtask build-godot`

mod demo;

use anyhow::{Context, Result};

use crate::engine::{Engine, Flavor, PatchArgs, Patches, Target};
use crate::{Cache, Project, prerequisites, source};

#[derive(clap::Args)]
pub struct Args {
    /// What to build; may be given several times
    #[arg(long = "target", value_name = "TARGET", default_value = "editor")]
    targets: Vec<Target>,
    /// Build a small engine without windows or sound, which runs `--path DIR -s FILE`
    #[arg(long)]
    headless: bool,
    /// Leave the JIT and the fast paths out, for a baseline
    #[arg(long)]
    stock: bool,
    #[command(flatten)]
    patches: PatchArgs,
    #[command(flatten)]
    source: source::Args,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    let patches = if args.stock { Patches::Stock } else { args.patches.select() };
    let flavor = Flavor { patches, headless: args.headless };
    let source = args.source.select(project, cache)?;
    prerequisites::ensure(&flavor.needs(&source))?;
    let binaries = Engine::prepare(project, cache, &source, flavor)?.build(&args.targets)?;
    if let Some(binary) = binaries.last() {
        demo::show(binary, patches.has_jit())
            .with_context(|| format!("{} is built, but fails the demo", binary.display()))?;
    }
    for binary in binaries {
        println!("{}", binary.display());
    }
    Ok(())
}
