//! The files in which a tree differs from its source.
//!
//! They are worked out in memory, so a patch that does not apply leaves every tree as it was, and
//! undoing a patch is no more than leaving it out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::bytes::Regex;

use crate::files;
use crate::patch::{FileEdit, Patch, Reference, Series};

pub const GLUE: &str = "patches/module";
/// Where [`GLUE`] goes in Godot.
pub const MODULE: &str = "modules/gdscript/jit";

/// `None` where there is no file.
type Content = Option<Vec<u8>>;

pub struct Overlay {
    pub(crate) pristine: PathBuf,
    pub(crate) files: BTreeMap<PathBuf, Content>,
}

impl Overlay {
    pub fn on(pristine: &Path) -> Self {
        Self { pristine: pristine.to_owned(), files: BTreeMap::new() }
    }

    pub fn content(&self, path: &Path) -> Result<Content> {
        self.files.get(path).cloned().map_or_else(|| files::read_if_present(&self.pristine.join(path)), Ok)
    }

    pub fn existing(&self, path: &Path) -> Result<Vec<u8>> {
        self.content(path)?.with_context(|| format!("Godot has no file {}", path.display()))
    }

    pub fn set(&mut self, path: impl Into<PathBuf>, content: Content) {
        self.files.insert(path.into(), content);
    }

    pub fn add_folder(&mut self, folder: &Path, destination: &str) -> Result<()> {
        for path in files::list(folder)? {
            self.set(Path::new(destination).join(&path), Some(files::read(&folder.join(&path))?));
        }
        Ok(())
    }

    /// Fails with the first conflict in each file.
    pub fn apply_series(&mut self, series: &Series, reference: Reference) -> Result<()> {
        let mut conflicts = Vec::new();
        for path in series.paths() {
            match series.stages(path, self.content(path)?, reference) {
                Ok(mut stages) => self.set(path, stages.pop()),
                Err(conflict) => conflicts.push(conflict.to_string()),
            }
        }
        ensure!(conflicts.is_empty(), "{}\nNo file has been changed.", conflicts.join("\n"));
        Ok(())
    }

    /// Applies a patch of the user's, which may also add, remove and rename files.
    pub fn apply_patch(&mut self, patch: &Patch) -> Result<()> {
        patch.edits.iter().try_for_each(|edit| {
            self.apply_edit(edit).with_context(|| format!("{} does not apply to {}", patch.name, edit.path().display()))
        })
    }

    fn apply_edit(&mut self, edit: &FileEdit) -> Result<()> {
        let old = edit.old_path.as_deref().map(|path| self.existing(path)).transpose()?;
        let new = edit.apply(&old.unwrap_or_default())?;
        if let Some(path) = &edit.old_path {
            self.set(path, None);
        }
        match &edit.new_path {
            Some(path) => {
                ensure!(self.content(path)?.is_none(), "that file is there already");
                self.set(path, Some(new));
            }
            None => ensure!(new.is_empty(), "the file has more lines than the patch removes"),
        }
        Ok(())
    }

    /// Makes Debian's repack compile without Debian's own patches.
    pub fn mend_repack(&mut self) -> Result<()> {
        // The build reads this file even when the system's certificates are used.
        let certificates = Path::new("thirdparty/certs/ca-bundle.crt");
        self.set(certificates, Some(self.content(certificates)?.unwrap_or_default()));
        // The zstd.h of Debian 12 leaves out the error codes.
        let path = Path::new("core/io/delta_encoding.cpp");
        let include = Regex::new("(?m)^#include <zstd.h>\r?\n(#include <zstd_errors.h>\r?\n)?").unwrap();
        let mend = |source: Vec<u8>| include.replace(&source, b"#include <zstd.h>\n#include <zstd_errors.h>\n").into();
        self.set(path, self.content(path)?.map(mend));
        Ok(())
    }

    /// The files that differ from the source's, each with its content there.
    pub fn changes(&self) -> Result<Vec<(&Path, Content)>> {
        let mut changes = Vec::new();
        for (path, content) in &self.files {
            let present = files::read_if_present(&self.pristine.join(path))?;
            if present != *content {
                changes.push((path.as_path(), present));
            }
        }
        Ok(changes)
    }

    /// Writes the changes into the source itself, all or none, by the `rank` of their paths, and counts them.
    pub fn write_in_place<R: Ord>(&self, rank: impl Fn(&Path) -> R) -> Result<usize> {
        let put = |path: &Path, content: &Content| match content {
            Some(bytes) => files::replace(&self.pristine.join(path), bytes),
            None => files::remove_and_prune(&self.pristine, path),
        };
        let mut changes = self.changes()?;
        changes.sort_by_key(|(path, _)| rank(path));
        for (done, (path, _)) in changes.iter().enumerate() {
            if let Err(error) = put(path, &self.files[*path]) {
                changes[..done].iter().rev().try_for_each(|(path, original)| put(path, original))?;
                return Err(error.context("no file has been changed"));
            }
        }
        Ok(changes.len())
    }
}
