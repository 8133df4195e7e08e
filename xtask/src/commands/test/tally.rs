//! Counting results.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};

use crate::progress::step;

#[derive(Debug, Default, PartialEq)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
}

/// The results of some tests, with the names of those that failed.
#[derive(Default)]
pub struct Outcome {
    pub passed: usize,
    pub failed: BTreeSet<String>,
}

impl Counts {
    pub fn check(&mut self, holds: bool, complaint: impl Display) {
        self.check_with(|line| println!("{line}"), holds, complaint);
    }

    /// As [`Self::check`], with the line of a failure going to `show`.
    pub fn check_with(&mut self, show: impl FnOnce(&str), holds: bool, complaint: impl Display) {
        if holds {
            self.passed += 1;
        } else {
            show(&format!("FAIL {complaint}"));
            self.failed += 1;
        }
    }

    /// A runner that dies before it has counted a failure has failed all the same.
    pub fn of_runner(self, status: ExitStatus) -> Self {
        Self { failed: self.failed.max(usize::from(!status.success())), ..self }
    }
}

#[derive(Default)]
pub struct Tally {
    counts: Counts,
    failed_sections: Vec<String>,
}

impl Tally {
    pub fn section(&mut self, title: &str, run: impl FnOnce() -> Result<Counts>) -> Result<()> {
        step!("{title}");
        let Counts { passed, failed } = run().with_context(|| title.to_owned())?;
        let summary = format!("{title}: {passed} of {} passed", passed + failed);
        println!("{} {summary}", if failed == 0 { "ok  " } else { "FAIL" });
        if failed > 0 {
            self.failed_sections.push(summary);
        }
        self.counts.passed += passed;
        self.counts.failed += failed;
        Ok(())
    }

    pub fn conclude(self) -> Result<()> {
        let Counts { passed, failed } = self.counts;
        println!("{passed} passed, {failed} failed");
        ensure!(failed == 0, "these parts failed:\n    {}", self.failed_sections.join("\n    "));
        ensure!(passed > 0, "no test ran");
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_runner_that_crashes_after_passing_tests_has_failed() {
        let counts = Counts { passed: 3, failed: 0 }.of_runner(ExitStatus::from_raw(11));
        assert_eq!(counts, Counts { passed: 3, failed: 1 });
    }
}
