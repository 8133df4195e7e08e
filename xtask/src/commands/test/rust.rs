//! The workspace's Rust tests.

use std::path::Path;

use anyhow::Result;
use regex::Regex;
use xshell::{Cmd, Shell, cmd};

use super::tally::Counts;
use crate::{network, process};

pub fn run(sh: &Shell, tree: &Path, filter: Option<&str>) -> Result<Counts> {
    let cargo = cmd!(sh, "cargo test --workspace --no-fail-fast --quiet -- {filter...}");
    count(cargo.env("GDJIT_GODOT_TREE", tree).env_remove("GDJIT_BRIDGE_OUT"))
}

/// Runs a `cargo test --quiet`.
pub fn count(cargo: Cmd) -> Result<Counts> {
    let result = Regex::new(r"^test result: \w+\. (\d+) passed; (\d+) failed").unwrap();
    let mut counts = Counts::default();
    let status = process::stream(cargo.envs(network::cargo_variable()), |line| match result.captures(line) {
        Some(numbers) => {
            counts.passed += numbers[1].parse().unwrap_or(0);
            counts.failed += numbers[2].parse().unwrap_or(1);
        }
        None if line.is_empty() || line == "running 0 tests" => {}
        None => println!("{line}"),
    })?;
    Ok(counts.of_runner(status))
}
