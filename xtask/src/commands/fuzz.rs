//! `cargo xtask fuzz`, which hands a build to the fuzzer in `tests/fuzz/`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::engine::{self, Custom, Engine, Flavor, Target};
use crate::prerequisites::PYTHON_PROGRAM;
use crate::progress::step;
use crate::{Cache, Project, prerequisites, process, source};

#[derive(clap::Args)]
pub struct Args {
    /// The headless builds to test
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',')]
    #[arg(default_values = ["template_debug", "template_release"])]
    targets: Vec<Target>,
    /// The seed of the first program; the others follow it
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// How many programs to run on each build
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    programs: u32,
    /// Test this headless binary instead of building one; needs its --target
    #[arg(long, value_name = "BIN")]
    godot: Option<PathBuf>,
    #[command(flatten)]
    source: source::Args,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    let binaries = match &args.godot {
        Some(binary) => vec![engine::given_binary(binary, &args.targets)?],
        None => {
            let source = args.source.select(project, cache)?;
            prerequisites::ensure(&Flavor::PATCHED_HEADLESS.needs(&source))?;
            let engine = Engine::prepare(project, cache, &source, Flavor::PATCHED_HEADLESS)?;
            args.targets
                .iter()
                .map(|&target| Ok(engine.build_with(target, &Custom::default())?.binary))
                .collect::<Result<_>>()?
        }
    };
    let builds = || args.targets.iter().zip(&binaries);
    let debug = builds().find(|(target, _)| **target != Target::TemplateRelease).map(|(_, binary)| binary);
    let (seed, programs) = (args.seed.to_string(), args.programs.to_string());
    let sh = Shell::new()?;
    sh.change_dir(project.root());

    let mut passed = true;
    for (&target, binary) in builds() {
        step!("Fuzzing {}", target.name());
        let build = target.kind();
        let fuzzer = cmd!(
            sh,
            "{PYTHON_PROGRAM} tests/fuzz --godot {binary} --build {build} --seed {seed} --programs {programs}"
        )
        .args(debug.iter().flat_map(|debug| ["--screen".as_ref(), debug.as_os_str()]));
        passed &= process::stream(engine::without_switches(fuzzer), |line| println!("{line}"))?.success();
    }
    ensure!(passed, "the fuzzer failed");
    Ok(())
}
