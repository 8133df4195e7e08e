//! The patches of `patches/hooks/` and `patches/fast-paths/`, in the order in which they apply.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::{FileEdit, Patch};
use crate::{Project, files};

pub const HOOKS: &str = "patches/hooks";
pub const FAST_PATHS: &str = "patches/fast-paths";
/// The added and removed lines that the hooks may have. Each is one more that a fork must carry.
pub const HOOK_LINE_LIMIT: usize = 350;

/// Gives the folder of the Godot that the patches were made for.
pub type Reference<'a> = &'a dyn Fn() -> Result<PathBuf>;

pub struct Series {
    /// Each is named by its path in the project.
    pub patches: Vec<Patch>,
}

impl Series {
    /// The `.patch` files of the project's `folders`, in the order of their names.
    pub fn read(project: &Project, folders: &[&str]) -> Result<Self> {
        let mut patches = Vec::new();
        for folder in folders {
            for file in files::list(&project.path(folder))? {
                if file.extension().is_some_and(|end| end == "patch") {
                    let name = format!("{folder}/{}", files::portable(&file));
                    patches.push(Patch::read(&project.path(&name), &name)?);
                }
            }
        }
        Self::of(patches)
    }

    pub fn of(patches: Vec<Patch>) -> Result<Self> {
        for (name, edit) in patches.iter().flat_map(|patch| patch.edits.iter().map(|edit| (&patch.name, edit))) {
            let path = edit.path().display();
            ensure!(
                edit.old_path == edit.new_path,
                "{name} adds, removes or renames {path}; patches only edit files, and new ones belong in patches/module/"
            );
            ensure!(!edit.hunks.is_empty(), "{name} has no hunk for {path}");
            ensure!(!edit.path().starts_with("thirdparty"), "{name} edits {path}; patches leave thirdparty/ alone");
        }
        Ok(Self { patches })
    }

    pub fn paths(&self) -> BTreeSet<&Path> {
        self.patches.iter().flat_map(|patch| &patch.edits).map(FileEdit::path).collect()
    }

    pub fn hook_lines(&self) -> usize {
        let hooks = self.patches.iter().filter(|patch| patch.name.starts_with(HOOKS));
        hooks.flat_map(|patch| &patch.edits).map(FileEdit::changed_lines).sum()
    }

    /// The file `path` before any patch, and after each.
    pub fn stages(&self, path: &Path, content: Option<Vec<u8>>, reference: Reference) -> Result<Vec<Vec<u8>>> {
        let edits = || {
            let numbered = self.patches.iter().enumerate();
            numbered
                .flat_map(|(at, patch)| patch.edits.iter().map(move |edit| (at, edit)))
                .filter(|e| e.1.path() == path)
        };
        let exists = content.is_some();
        let mut stages = vec![content.unwrap_or_default(); self.patches.len() + 1];
        for (done, (at, edit)) in edits().enumerate() {
            let base = || {
                let original = files::read(&reference()?.join(path))?;
                edits().take(done).try_fold(original, |content, (_, earlier)| earlier.apply(&content))
            };
            let patched = (exists.then_some(&stages[at + 1]).context("Godot has no such file"))
                .and_then(|content| edit.merge(content, &base))
                .map_err(|cause| conflict(&self.patches[at], path, &cause))?;
            stages[at + 1..].fill(patched);
        }
        Ok(stages)
    }
}

fn conflict(patch: &Patch, path: &Path, cause: &anyhow::Error) -> anyhow::Error {
    let purpose = if patch.purpose.is_empty() { "(the patch does not say)" } else { &patch.purpose };
    let way_around = if patch.name.starts_with(FAST_PATHS) { ", or leave it out with --no-fast-paths" } else { "" };
    anyhow!(
        "{} does not apply to {}: {cause:#}\n    What the patch is for: {}\n    Adapt the patch to this engine{way_around}.",
        patch.name,
        path.display(),
        purpose.replace('\n', "\n    ")
    )
}
