//! `cargo xtask build-godot`

pub(super) mod demo;

use anyhow::Result;

use crate::engine::{BuildArgs, Engine, Flavor, Patches, Target};
use crate::{Cache, Project, prerequisites};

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
    build: BuildArgs,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    let patches = if args.stock { Patches::Stock } else { args.build.patches.select() };
    let flavor = Flavor { patches, headless: args.headless };
    let custom = args.build.custom()?;
    let source = args.build.source.select(project, cache)?;
    prerequisites::ensure(&flavor.needs(&source))?;
    let engine = Engine::prepare(project, cache, &source, flavor)?;
    let builds = args.targets.iter().map(|&target| engine.build_with(target, &custom)).collect::<Result<Vec<_>>>()?;
    if let Some(built) = builds.last() {
        demo::show(built, patches.has_jit())?;
    }
    for built in builds {
        println!("{}", built.binary.display());
    }
    Ok(())
}
