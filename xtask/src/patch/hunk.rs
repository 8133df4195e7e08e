//! One hunk of a diff, and the lines that it is matched against.
//!
//! Lines keep their endings. LF and CRLF compare as equal, so one patch serves both kinds of checkout.

use std::io::Write;
use std::iter;

use anyhow::Result;
use git2::DiffOptions;

pub type Line = Vec<u8>;

pub fn lines(content: &[u8]) -> Vec<Line> {
    content.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
}

fn split_ending(line: &[u8]) -> (&[u8], &[u8]) {
    line.split_at(line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line).len())
}

/// A last line that has no ending gets none.
fn with_ending(line: &[u8], ending: &[u8]) -> Line {
    let (text, own) = split_ending(line);
    [text, if own.is_empty() || ending.is_empty() { own } else { ending }].concat()
}

pub fn with_lf(content: &[u8]) -> Vec<u8> {
    content.split_inclusive(|&byte| byte == b'\n').flat_map(|line| with_ending(line, b"\n")).collect()
}

fn same(one: &[u8], other: &[u8]) -> bool {
    let (one, other) = (split_ending(one), split_ending(other));
    one.0 == other.0 && one.1.is_empty() == other.1.is_empty()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Context,
    Removed,
    Added,
}

#[derive(Clone)]
pub struct Hunk {
    /// Where the hunk starts in the old file and in the new one, counting from 0.
    pub old_start: usize,
    pub new_start: usize,
    pub lines: Vec<(Kind, Line)>,
}

impl Hunk {
    pub fn all_of(patch: &git2::Patch) -> Result<Vec<Self>> {
        (0..patch.num_hunks()).map(|index| Self::parse(patch, index)).collect()
    }

    fn parse(patch: &git2::Patch, index: usize) -> Result<Self> {
        let (range, line_count) = patch.hunk(index)?;
        let mut lines: Vec<(Kind, Line)> = Vec::new();
        for number in 0..line_count {
            let line = patch.line_in_hunk(index, number)?;
            match line.origin() {
                ' ' => lines.push((Kind::Context, line.content().to_owned())),
                '-' => lines.push((Kind::Removed, line.content().to_owned())),
                '+' => lines.push((Kind::Added, line.content().to_owned())),
                // "\ No newline at end of file" speaks of the line before it.
                _ => drop(lines.last_mut().and_then(|(_, previous)| previous.pop_if(|last| *last == b'\n'))),
            }
        }
        // An empty range names the line before it.
        let start = |first: u32, count: u32| first.saturating_sub(count.min(1)) as usize;
        Ok(Self {
            old_start: start(range.old_start(), range.old_lines()),
            new_start: start(range.new_start(), range.new_lines()),
            lines,
        })
    }

    /// The hunks that turn `old` into `new`.
    pub fn between(old: &[u8], new: &[u8], context: u32) -> Result<Vec<Self>> {
        let mut options = DiffOptions::new();
        options.context_lines(context).force_text(true).indent_heuristic(true);
        Self::all_of(&git2::Patch::from_buffers(old, None, new, None, Some(&mut options))?)
    }

    pub fn old_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.0 != Kind::Added).map(|line| &line.1)
    }

    pub fn new_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.0 != Kind::Removed).map(|line| &line.1)
    }

    pub fn reversed(&self) -> Self {
        let reverse = |(kind, line): &(Kind, Line)| match kind {
            Kind::Context => (Kind::Context, line.clone()),
            Kind::Removed => (Kind::Added, line.clone()),
            Kind::Added => (Kind::Removed, line.clone()),
        };
        Self { old_start: self.new_start, new_start: self.old_start, lines: self.lines.iter().map(reverse).collect() }
    }

    /// Without as many as `above` lines of context at its top, and `below` at its bottom.
    pub fn trimmed(&self, above: usize, below: usize) -> Self {
        let is_context = |line: &&(Kind, Line)| line.0 == Kind::Context;
        let above = self.lines.iter().take(above).take_while(is_context).count();
        let below = self.lines[above..].iter().rev().take(below).take_while(is_context).count();
        let lines = self.lines[above..self.lines.len() - below].to_vec();
        Self { old_start: self.old_start + above, new_start: self.new_start + above, lines }
    }

    /// Each line of `file` at which the hunk's old lines start.
    pub fn matches(&self, file: &[Line]) -> Vec<usize> {
        let length = self.old_lines().count();
        let fits = |here: &[Line]| iter::zip(self.old_lines(), here).all(|(line, found)| same(line, found));
        (0..=file.len()).filter(|&at| file.get(at..at + length).is_some_and(fits)).collect()
    }

    /// Added lines end as the file's lines there do, unless the hunk has those very bytes.
    pub fn make(&self, file: &mut Vec<Line>, at: usize) {
        let range = at..at + self.old_lines().count();
        let verbatim = self.old_lines().eq(&file[range.clone()]);
        let ending = if verbatim { &[][..] } else { split_ending(&file[at]).1 };
        let mut present = file[range.clone()].iter();
        let made: Vec<Line> = (self.lines.iter())
            .filter_map(|(kind, line)| match kind {
                Kind::Context => present.next().cloned(),
                Kind::Removed => present.next().and(None),
                Kind::Added => Some(with_ending(line, ending)),
            })
            .collect();
        file.splice(range, made);
    }

    pub fn header(&self) -> String {
        let range = |start: usize, count: usize| format!("{},{count}", start + count.min(1));
        let (old, new) = (self.old_lines().count(), self.new_lines().count());
        format!("@@ -{} +{} @@", range(self.old_start, old), range(self.new_start, new))
    }

    pub fn write(&self, text: &mut Vec<u8>) -> Result<()> {
        writeln!(text, "{}", self.header())?;
        for (kind, line) in &self.lines {
            text.push(match kind {
                Kind::Context => b' ',
                Kind::Removed => b'-',
                Kind::Added => b'+',
            });
            text.extend(line);
            if !line.ends_with(b"\n") {
                text.extend(b"\n\\ No newline at end of file\n");
            }
        }
        Ok(())
    }
}
