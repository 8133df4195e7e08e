//! The functions that the user keeps on the VM: by pattern, or in a search for the one that makes a difference.

use std::hash::BuildHasher;
use std::io::Write;

use rustc_hash::FxBuildHasher;
use wildmatch::WildMatch;

use super::Settings;
use super::dump::describe;
use crate::engine::Snapshot;

const BISECT_NUMBERS: u64 = 1_000_000;

/// Fails with the reason if the function is kept on the VM.
pub fn admit(settings: &Settings, function: &Snapshot) -> Result<(), String> {
    let Snapshot { source, name, line, .. } = function;
    let excludes = |pattern: &&WildMatch| pattern.matches(source) || pattern.matches(&format!("{source}:{name}"));
    if let Some(pattern) = settings.exclude.iter().find(excludes) {
        return Err(format!("excluded by the pattern {pattern}"));
    }
    let Some(limit) = settings.bisect else { return Ok(()) };
    // The order in which functions get warm differs from run to run, so the number comes from the name.
    let number = FxBuildHasher.hash_one((source, name, line)) % BISECT_NUMBERS + 1;
    let tier = if number <= limit { "jit" } else { "vm" };
    // A closed output is no reason to stop the game.
    let _ = writeln!(std::io::stderr(), "bisect {number:07} {tier} {}", describe(source, *line, name));
    if number <= limit { Ok(()) } else { Err(format!("its number, {number}, is above the bisect limit")) }
}
