//! Installing and running SCons.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};
use xshell::{Shell, cmd};

use super::options::HOST_PLATFORM;
use super::{Built, Custom, Target};
use crate::prerequisites::{self, PYTHON_PROGRAM};
use crate::progress::step;
use crate::{Cache, files, network, process};

const REQUIREMENT: &str = "scons>=4.8,<5";
/// SCons drops the objects that were used longest ago beyond this. Godot keeps binaries out of the cache.
const OBJECTS_LIMIT: &str = "cache_limit=10";
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// The last good build of a target.
#[derive(Serialize, Deserialize)]
struct Stamp {
    inputs: String,
    binary: String,
    built: Built,
}

/// Builds `target`, unless its binary is the one made from these options and `inputs`: SCons itself
/// takes a quarter of a minute to find that out.
pub fn build(
    cache: &Cache,
    tree: &Path,
    target: Target,
    mut defaults: Vec<String>,
    custom: &Custom,
    inputs: &str,
) -> Result<Built> {
    let sh = Shell::new()?;
    sh.change_dir(tree);
    let is_native = custom.value("platform").is_none_or(|name| name == HOST_PLATFORM) && custom.value("CXX").is_none();
    if cfg!(target_os = "linux") && is_native && prerequisites::on_path("mold") {
        defaults.push("linker=mold".to_owned());
    }
    defaults.extend([format!("cache_path={}", cache.path("objects").display()), OBJECTS_LIMIT.to_owned()]);
    let options = custom.after(defaults);
    let compiler = cmd!(sh, "g++ --version").ignore_stderr().read().unwrap_or_default();
    let naming =
        ["BUILD_NAME", "GODOT_VERSION_STATUS", "SCRIPT_AES256_ENCRYPTION_KEY", "SCONSFLAGS"].map(std::env::var_os);
    let inputs = files::sha256(format!("{options:?}\n{compiler}\n{naming:?}\n{inputs}"));

    let stamp_path = tree.join(format!(".gdjit/{}.stamp", target.name()));
    if let Some(last) = files::read(&stamp_path).ok().and_then(|text| serde_json::from_slice::<Stamp>(&text).ok()) {
        // The user's options can name files that only SCons knows of.
        let knows_inputs = custom.options.is_empty() && !tree.join("custom.py").exists();
        if last.binary != files::stamp(&last.built.binary) && last.built.binary.is_file() {
            // SCons trusts its records over the file, so it would keep a binary that is cut short.
            files::remove(&last.built.binary)?;
        } else if knows_inputs && last.inputs == inputs && last.built.binary.exists() {
            return Ok(last.built);
        }
    }

    let scons = install(&sh, cache).context("cannot install SCons")?;
    let jobs = thread::available_parallelism().map_or(1, usize::from).to_string();
    let command = cmd!(sh, "{scons} -j{jobs} {options...}").envs(custom.variables.iter().cloned());
    let mut progress = Progress::new();
    // In CI, Godot would colour the lines that `Progress` reads, and change a flag that the cache's keys include.
    let command = command.env("NO_COLOR", "1").env("PYTHONUNBUFFERED", "1");
    let status = process::stream(command, |line| progress.take(line))?;
    ensure!(status.success(), "SCons failed ({status}). Mend the first error above, and run this again to go on");
    let built = Built::read(tree)?;
    step!("Done: {}", progress.counts());
    let stamp = Stamp { inputs, binary: files::stamp(&built.binary), built };
    files::write_if_changed(&stamp_path, serde_json::to_vec(&stamp)?)?;
    Ok(stamp.built)
}

fn install(sh: &Shell, cache: &Cache) -> Result<PathBuf> {
    let venv = cache.path("scons");
    let programs = venv.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let scons = programs.join("scons");
    // Trying it also finds an interrupted installation, a moved cache and a Python that is gone.
    if cmd!(sh, "{scons} --version").quiet().output().is_err() {
        network::allow("SCons")?;
        step!("Installing SCons in {}", venv.display());
        cmd!(sh, "{PYTHON_PROGRAM} -m venv --clear {venv}").quiet().run()?;
        let python = programs.join(PYTHON_PROGRAM);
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
                       |Current cache |Using linker |Checking the JIT|Building for |INFO: Time |scons: (?:Reading|done|Building))";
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
