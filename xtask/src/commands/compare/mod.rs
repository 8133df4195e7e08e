//! `cargo xtask compare`: does a change to Godot break or slow scripts?

mod summary;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use self::summary::{Summary, Timings};
use super::test::mode::Mode;
use super::test::suite::Suite;
use super::test::tally::Outcome;
use super::test::{benchmarks, conformance};
use crate::engine::{BuildArgs, Engine, Flavor, Target};
use crate::progress::step;
use crate::{Cache, Project, files, prerequisites};

/// Chance alone gives a verdict up to one time in 10 after three rounds, and one in 3,000 after this many.
const CONFIRMING_ROUNDS: u32 = 12;

#[derive(clap::Args)]
pub struct Args {
    /// The branch, tag or commit that the change is meant for [default: the repository's default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The headless builds to test; the benchmarks run on the last
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',')]
    #[arg(default_values = ["template_debug", "template_release"])]
    targets: Vec<Target>,
    /// Run only this benchmark; may be given several times
    #[arg(long = "benchmark", value_name = "NAME", value_delimiter = ',')]
    benchmarks: Vec<String>,
    /// How often the benchmarks run on each side, at least; 0 runs only the tests
    #[arg(long, value_name = "N", default_value_t = 3)]
    rounds: u32,
    #[command(flatten)]
    build: BuildArgs,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    ensure!(args.build.source.names_a_change(), "name a change with --pr, --ref or --extra-patch");
    for name in &args.benchmarks {
        // A script further down than GROUP/NAME.gd is one that a program preloads.
        let is_named = |path: &PathBuf| path.iter().count() == 2 && path.ends_with(format!("{name}.gd"));
        let exists = files::list(&project.path("benchmarks/programs"))?.iter().any(is_named);
        ensure!(exists, "there is no benchmark `{name}`; benchmarks/programs has them");
    }
    let custom = args.build.custom()?;
    let change = args.build.source.select(project, cache)?;
    let base = change.base(cache, args.base.as_deref())?;
    let flavor = Flavor::headless(args.build.patches.select());
    prerequisites::ensure(&[flavor.needs(&base), flavor.needs(&change)].concat())?;
    let sh = Shell::new()?;
    sh.change_dir(project.root());

    // Both are patched first, so that a conflict shows before any long build.
    let sides = [("the base", &base), ("the change", &change)];
    let [before, after] = sides.map(|(side, source)| Engine::prepare(project, cache, source, flavor).context(side));
    let engines = [before?, after?];
    let mut summary = Summary::new(base.title(), change.title());
    let mut binaries = [PathBuf::new(), PathBuf::new()];
    for (side, engine) in engines.iter().enumerate() {
        for &target in &args.targets {
            binaries[side] = engine.build_with(target, &custom).context(sides[side].0)?.binary;
            step!("Testing {} of {}", target.name(), sides[side].0);
            for (title, outcome) in test(&sh, cache, engine.root(), target, &binaries[side])? {
                summary.add_tests(side, format!("{title} ({})", target.name()), outcome);
            }
        }
    }

    let chosen: Vec<_> = args.benchmarks.iter().map(|name| Some(name.as_str())).collect();
    for round in 1..=args.rounds {
        step!("Running the benchmarks, round {round} of {}", args.rounds);
        for &only in if chosen.is_empty() { &[None] } else { chosen.as_slice() } {
            time(&sh, &binaries, only, &mut summary)?;
        }
    }
    for round in args.rounds..CONFIRMING_ROUNDS {
        for name in summary.differing() {
            step!("Checking the difference in {name}, round {}", round + 1);
            time(&sh, &binaries, Some(&name), &mut summary)?;
        }
    }

    print!("{summary}");
    ensure!(summary.broken().is_empty(), "the change breaks scripts; the summary lists them");
    Ok(())
}

/// One round of one benchmark, or of all. The sides take turns, so that a slow spell of the machine falls on both.
fn time(sh: &Shell, binaries: &[PathBuf; 2], only: Option<&str>, summary: &mut Summary) -> Result<()> {
    let filter = only.map(|name| format!("--only={name}"));
    let arguments: Vec<&str> = filter.as_deref().into_iter().chain(["--iterations=3"]).collect();
    for (side, binary) in binaries.iter().enumerate() {
        for program in benchmarks::measure(sh, binary, &arguments)? {
            let timings: &mut Timings = summary.benchmark(side, format!("{}/{}", program.group, program.name));
            timings.vm.extend(program.vm.map(|run| run.best_ms));
            timings.jit.extend(program.jit.map(|run| run.best_ms));
            timings.failed |= program.error.inspect(|error| eprintln!("FAIL {}: {error}", program.name)).is_some();
        }
    }
    Ok(())
}

fn test(sh: &Shell, cache: &Cache, tree: &Path, target: Target, binary: &Path) -> Result<Vec<(&'static str, Outcome)>> {
    let [shipped, native] = Suite::copy(sh, cache, tree, target)?.outcomes(binary)?;
    let mut outcomes = vec![
        ("Conformance, VM", conformance::outcome(sh, binary, Mode::Off)?),
        ("Conformance, JIT", conformance::outcome(sh, binary, Mode::Eager)?),
    ];
    // The outputs that Godot ships have the warnings and errors of a debug build.
    if target != Target::TemplateRelease {
        outcomes.push(("Godot's scripts, VM", shipped));
    }
    outcomes.push(("Godot's scripts, JIT against VM", native));
    Ok(outcomes)
}
