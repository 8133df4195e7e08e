//! The files in which a tree differs from the pristine source.
//!
//! They are worked out in memory, so a patch that does not apply leaves every tree as it was, and
//! undoing a patch is no more than leaving it out.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::bytes::Regex;

use crate::files;
use crate::patch::Patch;

pub struct Overlay {
    pub(crate) pristine: PathBuf,
    pub(crate) files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Overlay {
    pub fn on(pristine: &Path) -> Self {
        Self { pristine: pristine.to_owned(), files: BTreeMap::new() }
    }

    fn content(&self, path: &Path) -> Option<Vec<u8>> {
        self.files.get(path).cloned().or_else(|| fs::read(self.pristine.join(path)).ok())
    }

    pub fn add_folder(&mut self, folder: &Path, destination: &str) -> Result<()> {
        for path in files::list(folder)? {
            self.files.insert(Path::new(destination).join(&path), files::read(&folder.join(&path))?);
        }
        Ok(())
    }

    /// Applies the `.patch` files of `folder` in the order of their names.
    pub fn apply_series(&mut self, folder: &Path) -> Result<()> {
        for path in files::list(folder)?.iter().filter(|path| path.extension().is_some_and(|end| end == "patch")) {
            let patch = Patch::read(&folder.join(path))?;
            for edit in &patch.edits {
                let edited = patch.apply(edit, self.content(&edit.path).as_deref())?;
                self.files.insert(edit.path.clone(), edited);
            }
        }
        Ok(())
    }

    /// Makes Debian's repack compile without Debian's own patches.
    pub fn mend_repack(&mut self) -> Result<()> {
        // The build reads this file even when the system's certificates are used.
        self.files.insert("thirdparty/certs/ca-bundle.crt".into(), Vec::new());
        // The zstd.h of Debian 12 leaves out the error codes.
        let path = Path::new("core/io/delta_encoding.cpp");
        let source = files::read(&self.pristine.join(path))?;
        let include = Regex::new("(?m)^#include <zstd.h>\n").unwrap();
        self.files.insert(path.into(), include.replace(&source, b"${0}#include <zstd_errors.h>\n").into_owned());
        Ok(())
    }
}
