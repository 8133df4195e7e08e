//! Each benchmark must give its checksum with the JIT on.

use anyhow::{Context, Result};
use serde::Deserialize;
use xshell::{Shell, cmd};

use super::Subject;
use super::tally::Counts;
use crate::engine;

#[derive(Deserialize)]
struct Comparison {
    programs: Vec<Program>,
}

#[derive(Deserialize)]
struct Program {
    name: String,
    error: Option<String>,
}

pub fn run(sh: &Shell, subject: &Subject) -> Result<Counts> {
    let binary = &subject.binary;
    let compare = cmd!(sh, "python3 benchmarks/compare.py --godot {binary} --jit-only --iterations 1 --json");
    let output = engine::without_switches(compare).ignore_status().read()?;
    let comparison: Comparison = serde_json::from_str(&output).context("benchmarks/compare.py gave no results")?;
    let mut counts = Counts::default();
    for Program { name, error } in comparison.programs {
        counts.check(error.is_none(), format_args!("{name}: {}", error.as_deref().unwrap_or_default()));
    }
    Ok(counts)
}
