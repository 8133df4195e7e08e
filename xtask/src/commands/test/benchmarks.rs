//! Each benchmark must give its checksum with the JIT on.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use xshell::{Shell, cmd};

use super::Subject;
use super::tally::Counts;
use crate::engine;
use crate::prerequisites::PYTHON_PROGRAM;

#[derive(Deserialize)]
struct Comparison {
    programs: Vec<Program>,
}

#[derive(Deserialize)]
pub struct Program {
    pub group: String,
    pub name: String,
    pub vm: Option<Run>,
    pub jit: Option<Run>,
    pub error: Option<String>,
}

#[derive(Deserialize)]
pub struct Run {
    pub best_ms: f64,
}

/// Runs `benchmarks/compare.py` with `arguments`.
pub fn measure(sh: &Shell, binary: &Path, arguments: &[&str]) -> Result<Vec<Program>> {
    let compare = cmd!(sh, "{PYTHON_PROGRAM} benchmarks/compare.py --godot {binary} --json {arguments...}");
    let output = engine::without_switches(compare).ignore_status().read()?;
    let comparison: Comparison = serde_json::from_str(&output).context("benchmarks/compare.py gave no results")?;
    Ok(comparison.programs)
}

pub(super) fn run(sh: &Shell, subject: &Subject) -> Result<Counts> {
    let mut counts = Counts::default();
    for Program { name, error, .. } in measure(sh, &subject.binary, &["--jit-only", "--iterations=1"])? {
        counts.check(error.is_none(), format_args!("{name}: {}", error.as_deref().unwrap_or_default()));
    }
    Ok(counts)
}
