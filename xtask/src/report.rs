//! Reading the file that `GDSCRIPT_JIT_REPORT` names.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::files;

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    // The cause can quote the file.
    serde_json::from_str(&files::read_text(path)?)
        .map_err(|cause| anyhow!("{} is not a JIT report: {}", path.display(), plain(&cause.to_string())))
}

/// What the harness reads of a report.
#[derive(Deserialize)]
pub struct Report {
    pub functions: Vec<Function>,
}

#[derive(Deserialize)]
pub struct Function {
    pub script: String,
    pub native_entries: u64,
}

impl Report {
    pub fn read(path: &Path) -> Result<Self> {
        read_json(path)
    }

    /// The functions whose machine code was entered, not merely made.
    pub fn native(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.native_entries > 0)
    }
}

/// Spells out the characters that would steer a terminal, break the line or reorder it.
pub fn plain(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.into() }).collect()
}
