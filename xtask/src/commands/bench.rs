//! `cargo xtask bench`

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::engine::{self, Custom, Engine, Flavor, PatchArgs, Target};
use crate::prerequisites::PYTHON_PROGRAM;
use crate::progress::step;
use crate::{Cache, Project, prerequisites, source};

#[derive(clap::Args)]
pub struct Args {
    /// The headless build to measure
    #[arg(long, default_value = "template_release")]
    target: Target,
    /// Run benchmarks/sweep in place of the programs
    #[arg(long)]
    sweep: bool,
    /// An option for SCons, such as `production=yes`; may be given several times
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    scons: Vec<String>,
    #[command(flatten)]
    patches: PatchArgs,
    #[command(flatten)]
    source: source::Args,
    /// Arguments for benchmarks/compare.py, such as `--group kernel` or `--only mandelbrot`, or for the sweep
    #[arg(last = true, help_heading = "Arguments")]
    compare: Vec<OsString>,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    let custom = Custom::parse(&args.scons, args.source.godot_dir())?;
    let source = args.source.select(project, cache)?;
    let flavor = Flavor::headless(args.patches.select());
    let mut needs = flavor.needs(&source);
    needs.extend((!args.sweep).then_some(prerequisites::LUAJIT));
    prerequisites::ensure(&needs)?;
    let build = |flavor| Engine::prepare(project, cache, &source, flavor)?.build_with(args.target, &custom);
    let (stock, patched) = (build(Flavor::STOCK_HEADLESS)?.binary, build(flavor)?.binary);

    step!("Running the benchmarks");
    let sh = Shell::new()?;
    let name = if args.sweep { "benchmarks/sweep" } else { "benchmarks/compare.py" };
    let script = project.path(name);
    let compare = cmd!(sh, "{PYTHON_PROGRAM} {script} --godot {patched} --baseline {stock}");
    let compare =
        if args.sweep { compare.arg("--tree").arg(source.origin.folder(cache)) } else { compare.arg("--twins") };
    let compare = compare.args(&args.compare);
    let status =
        std::process::Command::from(engine::without_switches(compare)).status().context("cannot run Python")?;
    ensure!(status.success(), "{name} failed ({status})");
    Ok(())
}
