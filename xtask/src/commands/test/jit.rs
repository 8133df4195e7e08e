//! The Python tests of `tests/jit/`.

use anyhow::Result;
use regex::Regex;
use xshell::{Shell, cmd};

use super::Subject;
use super::tally::Counts;
use crate::engine;
use crate::prerequisites::PYTHON_PROGRAM;
use crate::process;

pub fn run(sh: &Shell, subject: &Subject, filter: Option<&str>) -> Result<Counts> {
    let filter = filter.map(|text| format!("-k={text}"));
    let unittest = engine::without_switches(cmd!(sh, "{PYTHON_PROGRAM} -m unittest discover -s tests/jit {filter...}"))
        .env("GODOT_BIN", &subject.binary)
        .env("GODOT_BUILD", subject.target.kind());
    let mut output = String::new();
    let status = process::stream(unittest, |line| {
        println!("{line}");
        output.extend([line, "\n"]);
    })?;
    Ok(count(&output).of_runner(status))
}

fn count(output: &str) -> Counts {
    let closing = Regex::new(r"(?m)^Ran (\d+) tests? in .*\n\n(.*)").unwrap();
    let Some(closing) = closing.captures_iter(output).last() else {
        return Counts::default();
    };
    let sum = |kinds: &str| -> usize {
        let figure = Regex::new(&format!(r"(?:\(|, )(?:{kinds})=(\d+)")).unwrap();
        figure.captures_iter(&closing[2]).filter_map(|found| found[1].parse::<usize>().ok()).sum()
    };
    let failed = sum("failures|errors|unexpected successes");
    // Each subtest counts as a failure or a skip, so these can outnumber the tests.
    Counts { passed: closing[1].parse::<usize>().unwrap_or(0).saturating_sub(failed + sum("skipped")), failed }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_tests_do_not_pass_and_errors_fail() {
        let output = "Ran 9 tests in 0.1s\n\nFAILED (failures=1, errors=2, skipped=2, expected failures=1)\n";
        assert_eq!(count(output), Counts { passed: 4, failed: 3 });
        assert_eq!(count("Ran 1 test in 0.0s\n\nOK\n"), Counts { passed: 1, failed: 0 });
    }
}
