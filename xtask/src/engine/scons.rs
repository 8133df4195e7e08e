//! Installing and running SCons.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use xshell::{Shell, cmd};

use super::Target;
use crate::progress::step;
use crate::{Cache, files, prerequisites, process};

const REQUIREMENT: &str = "scons>=4.8,<5";
/// SCons drops the objects that were used longest ago beyond this. Godot keeps binaries out of the cache.
const OBJECTS_LIMIT: &str = "cache_limit=10";
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// Builds `target`, unless its binary is the one made from these `options` and `inputs`: SCons itself
/// takes a quarter of a minute to find that out.
pub fn build(cache: &Cache, tree: &Path, target: Target, options: &[String], inputs: &str) -> Result<PathBuf> {
    let sh = Shell::new()?;
    sh.change_dir(tree);
    let arch = if ARCH == "aarch64" { "arm64" } else { ARCH };
    let binary = tree.join(format!("bin/godot.linuxbsd.{}.{arch}", target.name()));
    let linker = prerequisites::on_path("mold").then_some("linker=mold");
    let compiler = cmd!(sh, "g++ --version").read()?;
    let state = || format!("{options:?}\n{linker:?}\n{compiler}\n{inputs}\n{}\n", files::stamp(&binary));
    let stamp = tree.join(format!(".gdjit/{}.stamp", target.name()));
    if files::holds(&stamp, state()) {
        return Ok(binary);
    }

    // SCons trusts its records over the file, so it would keep a binary that is cut short.
    files::remove(&binary)?;
    let scons = install(&sh, cache).context("cannot install SCons")?;
    let jobs = thread::available_parallelism().map_or(1, usize::from).to_string();
    let objects = cache.path("objects");
    let command = cmd!(sh, "{scons} -j{jobs} {options...} {linker...} cache_path={objects} {OBJECTS_LIMIT}");
    let mut progress = Progress::new();
    let status = process::stream(command.env("PYTHONUNBUFFERED", "1"), |line| progress.take(line))?;
    ensure!(status.success(), "SCons failed ({status}); its messages are above");
    ensure!(binary.exists(), "SCons did not make {}", binary.display());
    step!("Done: {}", progress.counts());
    files::write_if_changed(&stamp, state())?;
    Ok(binary)
}

fn install(sh: &Shell, cache: &Cache) -> Result<PathBuf> {
    let venv = cache.path("scons");
    let scons = venv.join("bin/scons");
    // Trying it also finds an interrupted installation, a moved cache and a Python that is gone.
    if cmd!(sh, "{scons} --version").quiet().output().is_err() {
        step!("Installing SCons in {}", venv.display());
        cmd!(sh, "python3 -m venv --clear {venv}").quiet().run()?;
        let python = venv.join("bin/python3");
        cmd!(sh, "{python} -m pip install --quiet --disable-pip-version-check {REQUIREMENT}").quiet().run()?;
    }
    Ok(scons)
}

/// Condenses the line that SCons prints for each file, and lets warnings and errors through.
struct Progress {
    routine: Regex,
    compiled: usize,
    reused: usize,
    last_shown: Instant,
}

impl Progress {
    fn new() -> Self {
        let routine = "^(?:(Compiling )|(Retrieved `.*\\.o')|Retrieved |Generating |Linking |Ranlib |SCU: |SCons cache \
                       |Current cache |Using linker |Building for |INFO: Time |scons: (?:Reading|done|Building))";
        Self { routine: Regex::new(routine).unwrap(), compiled: 0, reused: 0, last_shown: Instant::now() }
    }

    fn take(&mut self, line: &str) {
        let Some(kind) = self.routine.captures(line) else {
            return eprintln!("{line}");
        };
        self.compiled += usize::from(kind.get(1).is_some());
        self.reused += usize::from(kind.get(2).is_some());
        if self.last_shown.elapsed() >= PROGRESS_INTERVAL {
            self.last_shown = Instant::now();
            step!("{}; {line}", self.counts());
        }
    }

    fn counts(&self) -> String {
        format!("{} compiled, {} from the cache", self.compiled, self.reused)
    }
}
