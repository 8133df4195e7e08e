//! `cargo xtask bench`

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::engine::{self, Engine, Flavor, PatchArgs, Target};
use crate::progress::step;
use crate::{Cache, Project, prerequisites, source};

#[derive(clap::Args)]
pub struct Args {
    /// The headless build to measure
    #[arg(long, default_value = "template_release")]
    target: Target,
    #[command(flatten)]
    patches: PatchArgs,
    #[command(flatten)]
    source: source::Args,
    /// Arguments for benchmarks/compare.py, such as `--group kernel` or `--only mandelbrot`
    #[arg(last = true)]
    compare: Vec<OsString>,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    let source = args.source.select(project, cache)?;
    let flavor = Flavor::headless(args.patches.select());
    prerequisites::ensure(&[flavor.needs(&source), vec![prerequisites::LUAJIT]].concat())?;
    let build = |flavor| Engine::prepare(project, cache, &source, flavor)?.build_one(args.target);
    let (stock, patched) = (build(Flavor::STOCK_HEADLESS)?, build(flavor)?);

    step!("Running the benchmarks");
    let sh = Shell::new()?;
    let (script, extra) = (project.path("benchmarks/compare.py"), &args.compare);
    let compare = cmd!(sh, "python3 {script} --godot {patched} --baseline {stock} --twins {extra...}");
    let status =
        std::process::Command::from(engine::without_switches(compare)).status().context("cannot run python3")?;
    ensure!(status.success(), "benchmarks/compare.py failed ({status})");
    Ok(())
}
