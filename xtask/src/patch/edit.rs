//! A patch's changes to one file, and the three ways of placing them in a file that has changed since.
//!
//! `git2`'s own `apply` takes a hunk only at the very line that it names, which any edit further up breaks.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::MergeFileInput;

use super::hunk::{self, Hunk, Kind, Line};
use crate::files;

/// Gives the file that an edit was made for. It is asked only if a hunk has no sure place.
pub type Base<'a> = &'a dyn Fn() -> Result<Vec<u8>>;

pub struct FileEdit {
    /// `None` for a new file.
    pub old_path: Option<PathBuf>,
    /// `None` for a removed file.
    pub new_path: Option<PathBuf>,
    pub hunks: Vec<Hunk>,
}

impl FileEdit {
    /// The edit from `old` to `new`, with as little context as leaves no doubt where each hunk goes.
    pub fn between(path: &Path, old: &[u8], new: &[u8]) -> Result<Self> {
        let mut edit = Self { old_path: Some(path.to_owned()), new_path: Some(path.to_owned()), hunks: Vec::new() };
        for context in 2..=8 {
            edit.hunks = Hunk::between(old, new, context)?;
            let mut file = hunk::lines(old);
            let mut is_sure = |(index, hunk): (usize, &Hunk)| {
                let sure = hunk.matches(&file).len() == edit.twins(index);
                hunk.make(&mut file, hunk.new_start);
                sure
            };
            if edit.hunks.iter().enumerate().all(&mut is_sure) {
                break;
            }
        }
        Ok(edit)
    }

    pub fn path(&self) -> &Path {
        self.new_path.as_deref().or(self.old_path.as_deref()).unwrap_or(Path::new(""))
    }

    pub fn changed_lines(&self) -> usize {
        self.hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.0 != Kind::Context).count()
    }

    /// Whether every hunk matches at the line that it names.
    pub fn fits(&self, content: &[u8]) -> bool {
        let file = hunk::lines(content);
        self.hunks.iter().all(|hunk| hunk.matches(&file).contains(&hunk.old_start))
    }

    /// How many hunks from `index` on have the same old lines, and so must find as many places.
    fn twins(&self, index: usize) -> usize {
        self.hunks[index..].iter().filter(|other| other.old_lines().eq(self.hunks[index].old_lines())).count()
    }

    fn describe(&self, index: usize) -> String {
        format!("hunk {} ({})", index + 1, self.hunks[index].header())
    }

    /// Puts each hunk at its nearest exact match, as git does.
    pub fn apply(&self, content: &[u8]) -> Result<Vec<u8>> {
        self.apply_first(self.hunks.len(), content)
    }

    fn apply_first(&self, count: usize, content: &[u8]) -> Result<Vec<u8>> {
        let mut file = Cursor::on(content);
        for (index, hunk) in self.hunks[..count].iter().enumerate() {
            let at =
                file.nearest(hunk).with_context(|| format!("the lines of {} are not there", self.describe(index)))?;
            file.make(hunk, at);
        }
        Ok(file.lines.concat())
    }

    /// Puts each hunk at its one exact match, wherever that has moved, or else merges it three ways.
    pub fn merge(&self, content: &[u8], base: Base) -> Result<Vec<u8>> {
        let mut file = Cursor::on(content);
        for (index, hunk) in self.hunks.iter().enumerate() {
            let matches = hunk.matches(&file.lines);
            if matches.len() == self.twins(index) {
                file.make(hunk, matches[0]);
            } else if matches.contains(&file.expected(hunk)) {
                file.make(hunk, file.expected(hunk));
            } else {
                let what = self.describe(index);
                let base = base().with_context(|| format!("{what} needs a three-way merge, which has no base"))?;
                let (before, after) = (self.apply_first(index, &base)?, self.apply_first(index + 1, &base)?);
                ensure!(merge_into(&mut file.lines, &before, &after)?, "{what} conflicts with a change to its lines");
            }
        }
        Ok(file.lines.concat())
    }

    /// Whether some hunk is plainly not made in `content`.
    pub fn is_undone(&self, content: &[u8]) -> bool {
        let file = hunk::lines(content);
        self.hunks.iter().any(|hunk| hunk.reversed().matches(&file).is_empty() && !hunk.matches(&file).is_empty())
    }

    /// Takes the edit out again, and keeps what has been changed around it. A hunk that is gone already is skipped.
    pub fn undo(&self, content: &[u8]) -> Result<Vec<u8>> {
        let mut file = Cursor::on(content);
        for (index, made) in self.hunks.iter().enumerate() {
            let hunk = made.reversed();
            if let Some(at) = file.nearest(&hunk) {
                file.make(&hunk, at);
            } else if file.nearest(made).is_none() {
                let all = usize::MAX;
                let (part, at) = [(1, 1), (0, all), (all, 0), (all, all)]
                    .into_iter()
                    .map(|(above, below)| hunk.trimmed(above, below))
                    .find_map(|part| <[usize; 1]>::try_from(part.matches(&file.lines)).ok().map(|[at]| (part, at)))
                    .with_context(|| format!("the lines of {} have been edited", self.describe(index)))?;
                file.make(&part, at);
            }
        }
        Ok(file.lines.concat())
    }

    /// Writes an edit to an existing file as a git diff.
    pub fn write(&self, text: &mut Vec<u8>) -> Result<()> {
        if !self.hunks.is_empty() {
            let path = files::portable(self.path());
            writeln!(text, "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}")?;
        }
        self.hunks.iter().try_for_each(|hunk| hunk.write(text))
    }
}

/// A file in which hunks are being made, and how far from its own line the last one was.
struct Cursor {
    lines: Vec<Line>,
    shift: isize,
}

impl Cursor {
    fn on(content: &[u8]) -> Self {
        Self { lines: hunk::lines(content), shift: 0 }
    }

    fn expected(&self, hunk: &Hunk) -> usize {
        hunk.new_start.saturating_add_signed(self.shift)
    }

    fn nearest(&self, hunk: &Hunk) -> Option<usize> {
        hunk.matches(&self.lines).into_iter().min_by_key(|at| at.abs_diff(self.expected(hunk)))
    }

    fn make(&mut self, hunk: &Hunk, at: usize) {
        hunk.make(&mut self.lines, at);
        self.shift = at.wrapping_sub(hunk.new_start).cast_signed();
    }
}

/// Makes the change from `before` to `after` in `file`, whose other lines keep their endings. False on a conflict.
fn merge_into(file: &mut Vec<Line>, before: &[u8], after: &[u8]) -> Result<bool> {
    let contents = [before, after, &file.concat()].map(hunk::with_lf);
    let [ancestor, ours, theirs] = contents.each_ref().map(|content| {
        let mut input = MergeFileInput::new();
        input.content(content);
        input
    });
    let merged = git2::merge_file(&ancestor, &ours, &theirs, None)?;
    if !merged.is_automergeable() {
        return Ok(false);
    }
    for hunk in Hunk::between(&contents[2], merged.content(), 1)? {
        hunk.make(file, hunk.new_start);
    }
    Ok(true)
}
