//! `cargo xtask test`

pub(super) mod benchmarks;
pub(super) mod conformance;
mod cross;
mod jit;
pub(super) mod mode;
mod rust;
pub(super) mod suite;
pub(super) mod tally;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::Shell;

use self::mode::Mode;
use self::suite::Suite;
use self::tally::Tally;
use crate::cross::Port;
use crate::engine::{self, BuildArgs, Engine, Flavor, Patches, Target};
use crate::progress::step;
use crate::{Cache, Project, prerequisites};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The workspace's Rust tests
    Rust,
    /// The engine's own test scripts, against a stock build
    Suite,
    /// tests/conformance
    Conformance,
    /// The checksums of benchmarks/
    Benchmarks,
    /// tests/jit
    Jit,
}

#[derive(clap::Args)]
pub struct Args {
    /// The parts to run [default: all]
    #[arg(long = "only", value_name = "PART", value_delimiter = ',')]
    parts: Vec<Part>,
    /// The headless builds to test
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',')]
    #[arg(default_values = ["template_debug", "template_release"])]
    targets: Vec<Target>,
    /// The modes for the suite and the conformance cases [default: all that suit each]
    #[arg(long = "mode", value_name = "MODE", value_delimiter = ',')]
    modes: Vec<Mode>,
    /// Run only Rust tests, conformance cases and tests of tests/jit with this in their name
    #[arg(long, value_name = "TEXT", requires = "parts")]
    filter: Option<String>,
    /// Test this headless binary instead of building one; needs its --target
    #[arg(long, value_name = "BIN", conflicts_with = "no_fast_paths")]
    godot: Option<PathBuf>,
    /// Test these other platforms instead, on Debian [default: all]
    #[arg(long, value_name = "PORT", value_delimiter = ',', num_args = 0.., conflicts_with_all = ["godot", "targets", "scons"])]
    cross: Option<Vec<Port>>,
    #[command(flatten)]
    build: BuildArgs,
}

impl Args {
    fn wants(&self, part: Part) -> bool {
        self.parts.is_empty() || self.parts.contains(&part)
    }

    /// The JIT must not come to depend on the fast paths, so a release build is also checked without them.
    fn also_without_fast_paths(&self, target: Target) -> bool {
        let builds_them = self.godot.is_none() && self.build.patches.select() == Patches::JitAndFastPaths;
        builds_them && target == Target::TemplateRelease
    }

    fn modes_or<'a>(&'a self, default: &'a [Mode]) -> &'a [Mode] {
        if self.modes.is_empty() { default } else { &self.modes }
    }
}

/// A build with the JIT, under test.
struct Subject {
    target: Target,
    binary: PathBuf,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    let given = args.godot.as_deref().map(|binary| engine::given_binary(binary, &args.targets)).transpose()?;
    let custom = args.build.custom()?;
    let source = args.build.source.select(project, cache)?;
    let flavor = Flavor::headless(args.build.patches.select());
    prerequisites::ensure(&flavor.needs(&source))?;
    if let Some(ports) = &args.cross {
        return cross::run(project, cache, args, &source, ports);
    }
    let prepare = |flavor| Engine::prepare(project, cache, &source, flavor);
    let sh = Shell::new()?;
    sh.change_dir(project.root());
    let filter = args.filter.as_deref();
    let mut total = Tally::default();

    if args.wants(Part::Rust) {
        let engine = prepare(flavor)?;
        total.section("Rust tests", || rust::run(&sh, engine.root(), filter))?;
    }
    let runs_engine = args.parts.is_empty() || args.parts.iter().any(|&part| part != Part::Rust);
    for &target in args.targets.iter().filter(|_| runs_engine) {
        let binary = match &given {
            Some(binary) => binary.clone(),
            None => prepare(flavor)?.build_with(target, &custom)?.binary,
        };
        let subject = Subject { target, binary };
        let title = |part: &str| format!("{}: {part}", target.name());
        if args.wants(Part::Suite) {
            let stock = prepare(Flavor::STOCK_HEADLESS)?;
            let binary = stock.build_with(target, &custom)?.binary;
            let mut suite = Suite::copy(&sh, cache, stock.root(), target)?;
            suite.record(&binary).context("cannot run the scripts on stock Godot")?;
            for &mode in args.modes_or(Mode::value_variants()) {
                total.section(&title(&format!("engine scripts, {mode}")), || suite.compare(&subject, mode))?;
            }
        }
        if args.wants(Part::Conformance) {
            let mut check = |subject: &Subject, part: &str| {
                args.modes_or(Mode::PUBLIC).iter().try_for_each(|&mode| {
                    total.section(&title(&format!("{part}, {mode}")), || conformance::run(&sh, subject, mode, filter))
                })
            };
            check(&subject, "conformance")?;
            if args.also_without_fast_paths(target) {
                let binary = prepare(Flavor::headless(Patches::JitOnly))?.build_with(target, &custom)?.binary;
                check(&Subject { target, binary }, "conformance without fast paths")?;
            }
        }
        if args.wants(Part::Benchmarks) {
            total.section(&title("benchmark checksums"), || benchmarks::run(&sh, &subject))?;
        }
        if args.wants(Part::Jit) {
            total.section(&title("tests/jit"), || jit::run(&sh, &subject, filter))?;
        }
    }

    step!("Finished");
    total.conclude()
}
