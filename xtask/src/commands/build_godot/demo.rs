//! The script that a new binary runs, on the VM and natively, to show that it works.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use xshell::Shell;

use crate::engine::Built;
use crate::progress::step;
use crate::report::Report;
use crate::{engine, process};

const LIMIT: Duration = Duration::from_mins(1);

struct Run {
    result: String,
    milliseconds: f64,
}

pub fn show(built: &Built, patched: bool) -> Result<()> {
    if !built.runs_here() || !built.runs_any_project {
        step!("This build cannot run a loose script on this machine, so there is no demo");
        return Ok(());
    }
    let binary = &built.binary;
    compare(binary, patched).with_context(|| format!("{} is built, but fails the demo", binary.display()))
}

fn compare(binary: &Path, patched: bool) -> Result<()> {
    step!("Running a script that draws the Mandelbrot set");
    let sh = Shell::new()?;
    let folder = tempfile::tempdir()?;
    sh.change_dir(folder.path());
    sh.write_file("project.godot", "config_version=5\n")?;
    sh.write_file("demo.gd", include_str!("demo.gd"))?;

    let vm = run(&sh, binary, "off")?;
    println!("On the VM: {:7.1} ms", vm.milliseconds);
    if !patched {
        return Ok(());
    }
    let jit = run(&sh, binary, "on")?;
    ensure!(jit.result == vm.result, "the VM computes {}, but the JIT {}", vm.result, jit.result);
    let report = folder.path().join("on.json");
    if !report.exists() {
        println!("This engine has no JIT, so its scripts run on the VM");
    } else if Report::read(&report)?.native().next().is_some() {
        println!("Natively:  {:7.1} ms, {:.1}x as fast", jit.milliseconds, vm.milliseconds / jit.milliseconds);
    } else {
        println!(
            "JIT on:    {:7.1} ms, but nothing ran natively; GDSCRIPT_JIT_REPORT=FILE tells why",
            jit.milliseconds
        );
    }
    Ok(())
}

fn run(sh: &Shell, binary: &Path, mode: &str) -> Result<Run> {
    let folder = sh.current_dir();
    let command = engine::command(sh, binary, &folder)
        .args(["-s", "demo.gd"])
        .env("GDSCRIPT_JIT", mode)
        .env("GDSCRIPT_JIT_REPORT", folder.join(format!("{mode}.json")));
    let process::Finished { output, failure } = process::run_within(command, LIMIT)?;
    if let Some(failure) = failure {
        bail!("GDSCRIPT_JIT={mode}: {failure}\n{output}");
    }
    let line = Regex::new(r"(?m)^result (\d+) in (\d+) usec$").unwrap().captures(&output);
    let line = line.with_context(|| format!("GDSCRIPT_JIT={mode}: no result\n{output}"))?;
    Ok(Run { result: line[1].to_owned(), milliseconds: line[2].parse::<f64>()? / 1000.0 })
}
