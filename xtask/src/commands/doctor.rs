//! `cargo xtask doctor`, which installs and downloads nothing.

use anyhow::{Result, ensure};
use xshell::Shell;

use crate::Cache;
use crate::engine::{Flavor, Patches};
use crate::prerequisites::{self, Need, Probe};
use crate::source::debian::Debian;
use crate::source::{Choice, Origin};

/// A windowed tree with all three targets, and their objects.
const NEEDED_GIGABYTES: u64 = 6;

#[derive(clap::Args)]
pub struct Args {
    /// Check only what headless builds need
    #[arg(long)]
    headless: bool,
    /// The source to check for
    #[arg(long, default_value = "upstream")]
    source: Choice,
}

pub fn run(args: &Args) -> Result<()> {
    let flavor = Flavor { patches: Patches::JitAndFastPaths, headless: args.headless };
    let required = match args.source {
        Choice::Debian => flavor.needs_of(&Origin::Debian(Debian::pinned())),
        Choice::Upstream => [flavor.common_needs(), vec![prerequisites::GIT]].concat(),
    };
    let optional = [(prerequisites::LUAJIT, "for `bench`"), (Need(Probe::Program("mold"), "mold"), "relinks sooner")];

    let sh = Shell::new()?;
    for Need(probe, package) in &required {
        match probe.succeeds(&sh) {
            true => println!("ok       {}", probe.describe()),
            false => println!("MISSING  {} ({package})", probe.describe()),
        }
    }
    for (Need(probe, _), purpose) in optional {
        println!("{} {} ({purpose})", if probe.succeeds(&sh) { "ok      " } else { "optional" }, probe.describe());
    }

    let folder = Cache::default_folder()?;
    Cache::check_writable(&folder)?;
    let free = fs4::available_space(&folder)? / 1_000_000_000;
    let verdict = if free < NEEDED_GIGABYTES { "LOW     " } else { "ok      " };
    println!("{verdict} {free} GB free for the cache, {}", folder.display());

    let missing = prerequisites::missing_packages(&sh, &required);
    ensure!(missing.is_empty(), "missing packages: {}\n{}", missing.join(" "), prerequisites::advice(&missing));
    Ok(())
}
