//! The cases of `tests/conformance/`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use regex::Regex;
use xshell::{Shell, cmd};

use super::Subject;
use super::mode::Mode;
use super::tally::{Counts, Outcome};
use crate::prerequisites::PYTHON_PROGRAM;
use crate::report::Report;
use crate::{engine, files, process};

pub(super) fn run(sh: &Shell, subject: &Subject, mode: Mode, filter: Option<&str>) -> Result<Counts> {
    check(sh, &subject.binary, mode, filter, |line| println!("{line}"))
}

pub fn outcome(sh: &Shell, binary: &Path, mode: Mode) -> Result<Outcome> {
    let failure = Regex::new(r"^FAIL (\S+) \[").unwrap();
    let mut failed = BTreeSet::new();
    let counts = check(sh, binary, mode, None, |line| {
        eprintln!("{line}");
        failed.extend(failure.captures(line).map(|found| found[1].to_owned()));
    })?;
    if counts.failed > failed.len() {
        failed.insert("some cases did not run, or not natively".to_owned());
    }
    Ok(Outcome { passed: counts.passed, failed })
}

fn check(sh: &Shell, binary: &Path, mode: Mode, filter: Option<&str>, mut show: impl FnMut(&str)) -> Result<Counts> {
    let folder = tempfile::tempdir()?;
    let reports = folder.path();
    let only = filter.map(|text| format!("--only={text}"));
    let check = cmd!(sh, "{PYTHON_PROGRAM} tests/conformance/check.py --godot {binary} --reports {reports} {only...}");
    let check = engine::without_switches(check);
    let check = if Mode::PUBLIC.contains(&mode) {
        check.arg(format!("--mode={mode}"))
    } else {
        check.env(mode.variable(), mode.to_string())
    };

    let closing = Regex::new(r"^(\d+) passed, (\d+) failed$").unwrap();
    let mut counts = Counts::default();
    let status = process::stream(check, |line| match closing.captures(line) {
        Some(numbers) => {
            counts = Counts { passed: numbers[1].parse().unwrap_or(0), failed: numbers[2].parse().unwrap_or(1) };
        }
        None => show(line),
    })?;
    if matches!(mode, Mode::Off | Mode::Eager) {
        check_reports(reports, mode, &mut counts, show)?;
    }
    Ok(counts.of_runner(status))
}

/// Right output proves nothing about the JIT if the VM produced it.
fn check_reports(folder: &Path, mode: Mode, counts: &mut Counts, mut show: impl FnMut(&str)) -> Result<()> {
    let names = files::list(folder)?;
    let runs = counts.passed + counts.failed;
    counts.check_with(
        &mut show,
        names.len() == runs,
        format_args!("{runs} cases ran, but {} wrote a report", names.len()),
    );
    for name in names {
        let report = Report::read(&folder.join(&name))?;
        let case = name.with_extension("").with_extension("gd");
        if mode == Mode::Eager {
            let ran = report.native().any(|function| Path::new(&function.script).ends_with(&case));
            counts.check_with(&mut show, ran, format_args!("{}: none of its functions ran natively", case.display()));
        } else {
            let none_ran = report.native().next().is_none();
            counts.check_with(
                &mut show,
                none_ran,
                format_args!("{}: functions ran natively with the JIT off", case.display()),
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failures(mode: Mode, script: &str, native_entries: u64) -> usize {
        let folder = tempfile::tempdir().unwrap();
        let report = serde_json::json!({ "functions": [{ "script": script, "native_entries": native_entries }] });
        std::fs::write(folder.path().join(format!("int_pow.{mode}.json")), report.to_string()).unwrap();
        let mut counts = Counts { passed: 1, failed: 0 };
        check_reports(folder.path(), mode, &mut counts, |_| ()).unwrap();
        counts.failed
    }

    #[test]
    fn eager_mode_must_enter_machine_code_of_the_case_itself() {
        assert_eq!(failures(Mode::Eager, "res://cases/int_pow.gd", 1), 0);
        assert_eq!(failures(Mode::Eager, "res://cases/int_pow.gd", 0), 1);
        assert_eq!(failures(Mode::Eager, "res://support.gd", 1), 1);
    }

    #[test]
    fn nothing_may_run_natively_with_the_jit_off() {
        assert_eq!(failures(Mode::Off, "res://support.gd", 0), 0);
        assert_eq!(failures(Mode::Off, "res://support.gd", 1), 1);
    }
}
