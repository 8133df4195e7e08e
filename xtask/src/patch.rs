//! One file of `patches/hooks/` or `patches/fast-paths/`: a text that says what it is for, then a git-style diff.
//!
//! `git2` parses the diff. Its own `apply` takes a hunk only at the very line that the hunk names,
//! which any edit further up in a fork breaks, so hunks are placed here: at the nearest exact match.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use git2::{Delta, Diff};
use regex::Regex;

use crate::files;

pub struct Patch {
    name: String,
    purpose: String,
    pub edits: Vec<FileEdit>,
}

pub struct FileEdit {
    pub path: PathBuf,
    hunks: Vec<Hunk>,
}

struct Hunk {
    header: String,
    /// Where `before` starts in the file that the patch was made from, counting from 0.
    line: usize,
    before: Vec<Vec<u8>>,
    after: Vec<Vec<u8>>,
}

impl Patch {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::parse(&name, &files::read_text(path)?)
            .with_context(|| format!("{} is not a usable patch", path.display()))
    }

    fn parse(name: &str, text: &str) -> Result<Self> {
        // Godot's files end their lines with LF everywhere, however this file was checked out.
        let text: String = text.lines().flat_map(|line| [line, "\n"]).collect();
        let start = Regex::new("(?m)^diff --git ").unwrap().find(&text);
        let (purpose, diff) = text.split_at(start.context("it has no `diff --git` line")?.start());
        let diff = Diff::from_buffer(diff.as_bytes())
            .map_err(|error| anyhow::anyhow!("{}, counting from the first `diff --git` line", error.message()))?;
        let edits = (0..diff.deltas().len()).map(|index| FileEdit::parse(&diff, index)).collect::<Result<_>>()?;
        Ok(Self { name: name.to_owned(), purpose: purpose.trim().to_owned(), edits })
    }

    /// Gives `content` with `edit`, which is one of this patch's, made to it.
    pub fn apply(&self, edit: &FileEdit, content: Option<&[u8]>) -> Result<Vec<u8>> {
        content.context("Godot has no such file").and_then(|content| edit.apply(content)).map_err(|cause| {
            let purpose = if self.purpose.is_empty() { "(the patch does not say)" } else { &self.purpose };
            anyhow::anyhow!(
                "{} does not apply to {}: {cause}\nWhat the patch is for: {purpose}",
                self.name,
                edit.path.display()
            )
        })
    }
}

impl FileEdit {
    fn parse(diff: &Diff, index: usize) -> Result<Self> {
        let patch = git2::Patch::from_diff(diff, index)?.context("it holds a binary diff")?;
        let path = patch.delta().new_file().path().context("a diff names no file")?.to_owned();
        ensure!(
            patch.delta().status() == Delta::Modified,
            "it adds, removes or renames {}; patches only edit files, and new ones belong in patches/module/",
            path.display()
        );
        ensure!(patch.num_hunks() > 0, "it has no hunk for {}", path.display());
        let hunks = (0..patch.num_hunks()).map(|index| Hunk::parse(&patch, index)).collect::<Result<_>>()?;
        Ok(Self { path, hunks })
    }

    fn apply(&self, content: &[u8]) -> Result<Vec<u8>> {
        let lines: Vec<&[u8]> = content.split_inclusive(|&byte| byte == b'\n').collect();
        let mut result = Vec::with_capacity(content.len());
        let (mut done, mut shift) = (0, 0);
        for (index, hunk) in self.hunks.iter().enumerate() {
            let expected = hunk.line.saturating_add_signed(shift);
            let matches = |&at: &usize| lines.get(at..at + hunk.before.len()).is_some_and(|here| here == hunk.before);
            let Some(at) = (done..=lines.len()).filter(matches).min_by_key(|at| at.abs_diff(expected)) else {
                bail!("the lines of hunk {} ({}) are not there", index + 1, hunk.header);
            };
            result.extend(lines[done..at].concat());
            result.extend(hunk.after.concat());
            done = at + hunk.before.len();
            shift = at.wrapping_sub(hunk.line).cast_signed();
        }
        result.extend(lines[done..].concat());
        Ok(result)
    }
}

impl Hunk {
    fn parse(patch: &git2::Patch, index: usize) -> Result<Self> {
        let (range, line_count) = patch.hunk(index)?;
        let mut lines: Vec<(char, Vec<u8>)> = Vec::new();
        for number in 0..line_count {
            let line = patch.line_in_hunk(index, number)?;
            match (line.origin(), lines.last_mut()) {
                (origin @ (' ' | '-' | '+'), _) => lines.push((origin, line.content().to_owned())),
                // "\ No newline at end of file" speaks of the line before it.
                (_, Some((_, previous))) => drop(previous.pop()),
                (_, None) => {}
            }
        }
        let side = |other: char| lines.iter().filter(|line| line.0 != other).map(|line| line.1.clone()).collect();
        Ok(Self {
            header: String::from_utf8_lossy(range.header()).trim_end().to_owned(),
            // An empty range names the line before it.
            line: range.old_start().saturating_sub(range.old_lines().min(1)) as usize,
            before: side('+'),
            after: side('-'),
        })
    }
}
