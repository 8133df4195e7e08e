//! A patch file: a text that says what it is for, then a git-style diff, which `git2` parses.

mod edit;
pub mod hunk;
mod series;

use std::path::{Component, Path};

use anyhow::{Context, Result, anyhow, ensure};
use git2::{Delta, Diff, DiffFile};
use regex::bytes::Regex;

pub use self::edit::FileEdit;
use self::hunk::Hunk;
pub use self::series::{FAST_PATHS, HOOK_LINE_LIMIT, HOOKS, Reference, Series};
use crate::files;

pub struct Patch {
    pub name: String,
    pub purpose: String,
    pub edits: Vec<FileEdit>,
}

impl Patch {
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        Self::parse(name, &files::read(path)?).with_context(|| format!("{} is not a usable patch", path.display()))
    }

    fn parse(name: &str, text: &[u8]) -> Result<Self> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let start = Regex::new("(?m-u)^diff --git .*").unwrap().find(text);
        let start = start.context("it has no `diff --git` line; make it with `git diff` or `git format-patch`")?;
        let (purpose, diff) = text.split_at(start.start());
        // A CR on git's own line shows that the whole file has been converted.
        let mut diff = if start.as_bytes().ends_with(b"\r") { hunk::with_lf(diff) } else { diff.to_vec() };
        if !diff.ends_with(b"\n") {
            diff.push(b'\n');
        }
        let diff = Diff::from_buffer(&diff)
            .map_err(|error| anyhow!("{}, counting from the first `diff --git` line", error.message()))?;
        let edits = (0..diff.deltas().len()).map(|index| parse_edit(&diff, index)).collect::<Result<_>>()?;
        let purpose = String::from_utf8_lossy(&hunk::with_lf(purpose)).trim().to_owned();
        Ok(Self { name: name.to_owned(), purpose, edits })
    }

    pub fn text(&self) -> Result<Vec<u8>> {
        let mut text = format!("{}\n\n", self.purpose).into_bytes();
        self.edits.iter().try_for_each(|edit| edit.write(&mut text))?;
        Ok(text)
    }
}

fn parse_edit(diff: &Diff, index: usize) -> Result<FileEdit> {
    let patch = git2::Patch::from_diff(diff, index)?.context("it holds a binary diff")?;
    let delta = patch.delta();
    let path = |file: DiffFile| -> Result<_> {
        let path = file.path().context("a diff names no file")?;
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_inside, "it names {}, which is outside Godot's folder", path.display());
        ensure!(!delta.flags().is_binary(), "it holds a binary diff of {}; commit it and use --ref", path.display());
        Ok(path.to_owned())
    };
    ensure!(delta.status() != Delta::Copied, "it copies a file; make it without git's --find-copies");
    Ok(FileEdit {
        old_path: (delta.status() != Delta::Added).then(|| path(delta.old_file())).transpose()?,
        new_path: (delta.status() != Delta::Deleted).then(|| path(delta.new_file())).transpose()?,
        hunks: Hunk::all_of(&patch)?,
    })
}
