//! What the harness reads of the file that `GDSCRIPT_JIT_REPORT` names.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::files;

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
        serde_json::from_slice(&files::read(path)?).with_context(|| format!("{} is not a JIT report", path.display()))
    }

    /// The functions whose machine code was entered, not merely made.
    pub fn native(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.native_entries > 0)
    }
}
