//! `cargo xtask test --cross`
//!
//! What the VM prints depends on the platform, so each build is held to its own VM.

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use super::mode::Mode;
use super::suite::Suite;
use super::tally::Tally;
use super::{Args, Part, Subject, conformance, jit, rust};
use crate::cross::{Platform, Port};
use crate::engine::{self, Engine, Flavor, Target};
use crate::prerequisites::PYTHON_PROGRAM;
use crate::source::Source;
use crate::{Cache, Project, files};

const CONFORMANCE: &str = "tests/conformance";
const MODES: &[Mode] = &[Mode::On, Mode::Eager, Mode::Stress];

pub fn run(project: &Project, cache: &Cache, args: &Args, source: &Source, ports: &[Port]) -> Result<()> {
    let engine = Engine::prepare(project, cache, source, Flavor::headless(args.build.patches.select()))?;
    let mut total = Tally::default();
    for &port in if ports.is_empty() { Port::value_variants() } else { ports } {
        let platform = Platform::set_up(project, cache, port)?;
        test(project, cache, args, (&engine, source), &platform, &mut total)?;
    }
    total.conclude()
}

fn test(
    project: &Project,
    cache: &Cache,
    args: &Args,
    (engine, source): (&Engine, &Source),
    platform: &Platform,
    total: &mut Tally,
) -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(project.root());
    platform.variables().into_iter().for_each(|(name, value)| sh.set_var(name, value));
    let (filter, title) = (args.filter.as_deref(), |part: &str| format!("{}: {part}", platform.name));

    if let Some(target) = platform.rust_target().filter(|_| args.wants(Part::Rust)) {
        let cargo = cmd!(
            sh,
            "cargo test --package ssa-backend --tests --target {target} --no-fail-fast --quiet -- {filter...}"
        );
        total.section(&title("the backend's tests"), || rust::count(cargo))?;
    }
    if ![Part::Suite, Part::Conformance, Part::Jit].into_iter().any(|part| args.wants(part)) {
        return Ok(());
    }
    let [binary, vm] = platform.build(engine, source)?;
    let subject = Subject { target: Target::TemplateDebug, binary };
    if args.wants(Part::Suite) {
        let mut suite = Suite::copy(&sh, cache, engine.root(), subject.target)?;
        suite.record(&vm).context("cannot run the scripts on the VM")?;
        for &mode in args.modes_or(MODES) {
            total.section(&title(&format!("engine scripts, {mode}")), || suite.compare(&subject, mode))?;
        }
    }
    if args.wants(Part::Conformance) {
        let (originals, copy) = (project.path(CONFORMANCE), platform.folder.join(CONFORMANCE));
        files::empty_folder(&copy)?;
        for path in files::list(&originals)? {
            files::write_if_changed(&copy.join(&path), files::read(&originals.join(&path))?)?;
        }
        let _in_copy = sh.push_dir(&platform.folder);
        let only = filter.map(|text| format!("--only={text}"));
        let record = cmd!(sh, "{PYTHON_PROGRAM} {CONFORMANCE}/check.py --godot {vm} --record {only...}");
        engine::without_switches(record).quiet().run().context("cannot run the cases on the VM")?;
        for &mode in args.modes_or(MODES) {
            total.section(&title(&format!("conformance, {mode}")), || conformance::run(&sh, &subject, mode, filter))?;
        }
    }
    if args.wants(Part::Jit) {
        total.section(&title("tests/jit"), || jit::run(&sh, &subject, filter.or(Some("intrinsics"))))?;
    }
    Ok(())
}
