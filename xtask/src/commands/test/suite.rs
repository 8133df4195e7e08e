//! The engine's own GDScript test scripts, run through `tests/engine-suite/`.
//!
//! The reference is what the stock build of the same target prints. The `.out` files that Godot ships
//! are an editor's with every module, which a release template does not match.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use similar::TextDiff;
use xshell::{Cmd, Shell};

use super::Subject;
use super::mode::Mode;
use super::tally::{Counts, Outcome};
use crate::engine::{self, Target};
use crate::patch::hunk;
use crate::process::{self, Finished};
use crate::report::Report;
use crate::{Cache, files};

const EXCLUSIONS: &str = "tests/engine-suite/exclusions.txt";
const LIMIT: Duration = Duration::from_mins(2);
/// The share of the called functions that must run natively in eager mode.
const NATIVE_PERCENT: usize = 90;

/// What each script printed, by its path.
type Outputs = BTreeMap<PathBuf, String>;

pub struct Suite<'a> {
    sh: &'a Shell,
    /// A copy of the scripts. It stays in the cache, so that a failed run can be repeated in a debugger.
    scripts: PathBuf,
    originals: PathBuf,
    target: Target,
    stock: Outputs,
}

impl<'a> Suite<'a> {
    pub fn copy(sh: &'a Shell, cache: &Cache, tree: &Path, target: Target) -> Result<Self> {
        let scripts = cache.path("suite").join(target.name());
        files::empty_folder(&scripts)?;
        let originals = tree.join("modules/gdscript/tests/scripts");
        let exclusions = sh.read_file(EXCLUSIONS)?;
        for path in files::list(&originals)? {
            if !excludes(&exclusions, &path, target) {
                files::write_if_changed(&scripts.join(&path), files::read(&originals.join(&path))?)?;
            }
        }
        Ok(Self { sh, scripts, originals, target, stock: Outputs::new() })
    }

    fn is_as_shipped(&self, script: &Path, output: &str) -> bool {
        files::read(&self.originals.join(script).with_extension("out"))
            .is_ok_and(|shipped| hunk::with_lf(&shipped) == output.as_bytes())
    }

    /// Runs the scripts on the stock build.
    pub fn record(&mut self, binary: &Path) -> Result<()> {
        let (finished, outputs) = self.run(self.command(binary))?;
        if let Some(failure) = &finished.failure {
            bail!("{failure}\n{}", last_lines(&finished));
        }
        ensure!(!outputs.is_empty(), "no script ran\n{}", last_lines(&finished));
        println!(
            "{}: comparing {} scripts with the stock build, where {} give the output that Godot ships",
            self.target.name(),
            outputs.len(),
            outputs.iter().filter(|(script, output)| self.is_as_shipped(script, output)).count()
        );
        self.stock = outputs;
        Ok(())
    }

    /// Holds one build to itself: its VM to the outputs that Godot ships, and its JIT to its VM.
    pub fn outcomes(&self, binary: &Path) -> Result<[Outcome; 2]> {
        let run = |mode: Mode| self.run(self.command(binary).env(mode.variable(), mode.to_string()));
        let (vm, jit) = (run(Mode::Off)?, run(Mode::Eager)?);
        let judge = |(finished, outputs): &(Finished, Outputs), passes: &dyn Fn(&Path, &String) -> bool| {
            let failed = outputs.iter().filter(|(script, output)| !passes(script, output));
            let mut failed: BTreeSet<_> = failed.map(|(script, _)| files::portable(script)).collect();
            let passed = outputs.len() - failed.len();
            // The scripts that come after are not to blame.
            if let Some(failure) = &finished.failure {
                let script = last_lines(finished).lines().next().unwrap_or("its start").to_owned();
                failed.insert(format!("the run stopped at {script} ({failure})"));
            }
            Outcome { passed, failed }
        };
        Ok([
            judge(&vm, &|script, output| self.is_as_shipped(script, output)),
            judge(&jit, &|script, output| vm.1.get(script).is_none_or(|expected| expected == output)),
        ])
    }

    pub(super) fn compare(&self, subject: &Subject, mode: Mode) -> Result<Counts> {
        let report = self.scripts.with_extension(format!("{mode}.json"));
        files::remove(&report)?;
        let command = self.command(&subject.binary);
        let shown = format!("{}={mode} {command}", mode.variable());
        let (finished, outputs) =
            self.run(command.env(mode.variable(), mode.to_string()).env("GDSCRIPT_JIT_REPORT", &report))?;

        let mut counts = compare_outputs(&self.stock, &outputs);
        match &finished.failure {
            Some(failure) => counts.check(false, format_args!("{failure}\n{}", last_lines(&finished))),
            None => check_report(&report, mode, &mut counts),
        }
        if counts.failed > 0 {
            println!("To repeat: {shown}");
        }
        Ok(counts)
    }

    fn command(&self, binary: &Path) -> Cmd<'a> {
        engine::command(self.sh, binary, &self.scripts).args(["--main-loop", "GDScriptSuite"])
    }

    fn output_files(&self) -> Result<impl Iterator<Item = PathBuf>> {
        Ok(files::list(&self.scripts)?.into_iter().filter(|path| path.extension().is_some_and(|end| end == "out")))
    }

    fn run(&self, command: Cmd) -> Result<(Finished, Outputs)> {
        // An output left from before would pass for a script that never ran.
        self.output_files()?.try_for_each(|path| files::remove(&self.scripts.join(path)))?;
        let finished = process::run_within(command, LIMIT)?;
        let read = |path: PathBuf| {
            let bytes = files::read(&self.scripts.join(&path))?;
            Ok((path.with_extension("gd"), String::from_utf8_lossy_owned(bytes)))
        };
        Ok((finished, self.output_files()?.map(read).collect::<Result<_>>()?))
    }
}

fn excludes(exclusions: &str, script: &Path, target: Target) -> bool {
    exclusions.lines().map(str::split_whitespace).any(|mut words| {
        words.next().is_some_and(|first| script == Path::new(first)) && words.any(|word| word == target.name())
    })
}

/// The runner prints each script's name before it starts, so the end names the one that stopped it.
fn last_lines(finished: &Finished) -> String {
    let lines: Vec<_> = finished.output.lines().collect();
    let last_script = lines.iter().rposition(|line| line.ends_with(".gd") && !line.contains(' '));
    lines[last_script.unwrap_or(0)..].join("\n")
}

fn compare_outputs(stock: &Outputs, patched: &Outputs) -> Counts {
    let mut counts = Counts::default();
    let mut not_run = 0;
    for (script, expected) in stock {
        let Some(actual) = patched.get(script) else {
            not_run += 1;
            continue;
        };
        let diff = TextDiff::from_lines(expected, actual);
        let complaint =
            format!("{}\n{}", script.display(), diff.unified_diff().context_radius(1).header("stock", "JIT"));
        counts.check(actual == expected, complaint);
    }
    if not_run > 0 {
        println!("FAIL {not_run} scripts gave no output");
        counts.failed += not_run;
    }
    counts
}

fn check_report(path: &Path, mode: Mode, counts: &mut Counts) {
    if !matches!(mode, Mode::Off | Mode::Eager) {
        return;
    }
    let (native, called) = match Report::read(path) {
        Ok(report) => (report.native().count(), report.functions.len()),
        Err(error) => return counts.check(false, format_args!("{error:#}")),
    };
    if mode == Mode::Eager {
        println!("{native} of {called} functions ran natively");
        let enough = native > 0 && native * 100 >= called * NATIVE_PERCENT;
        counts.check(enough, format_args!("fewer than {NATIVE_PERCENT}% ran natively; see {}", path.display()));
    } else {
        counts.check(native == 0, format_args!("{native} functions ran natively with the JIT off"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_fails_if_its_output_differs_or_is_missing() {
        let outputs = |pairs: &[(&str, &str)]| pairs.iter().map(|&(name, text)| (name.into(), text.into())).collect();
        let stock = outputs(&[("same.gd", "1\n"), ("differs.gd", "2\n"), ("missing.gd", "3\n")]);
        let patched = outputs(&[("same.gd", "1\n"), ("differs.gd", "2.0\n")]);
        assert_eq!(compare_outputs(&stock, &patched), Counts { passed: 1, failed: 2 });
    }
}
