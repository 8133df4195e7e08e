//! All versions of one file in one list of lines, each marked with the patches that add and remove it.
//!
//! An edit to the last version is given to a patch by marking its lines. Whichever patch that is,
//! the versions still follow from one another.

use anyhow::Result;

use crate::patch::hunk::{self, Hunk, Line};

/// Versions count from 0, the file before any patch.
struct Thread {
    line: Line,
    added: usize,
    removed: Option<usize>,
}

impl Thread {
    /// The last version to change this line, if any does.
    fn changed_by(&self) -> Option<usize> {
        self.removed.or((self.added > 0).then_some(self.added))
    }
}

pub struct Weave(Vec<Thread>);

/// The versions that change lines around an edit.
pub struct Neighbours {
    pub touching: Option<usize>,
    pub nearest: Option<usize>,
}

impl Weave {
    pub fn of(versions: &[Vec<u8>]) -> Result<Self> {
        let first = hunk::lines(&versions[0]).into_iter().map(|line| Thread { line, added: 0, removed: None });
        let mut weave = Self(first.collect());
        for (number, content) in versions.iter().enumerate().skip(1) {
            weave.edit(content, |_| Ok(number))?;
        }
        Ok(weave)
    }

    pub fn version(&self, number: usize) -> Vec<u8> {
        let is_in = |thread: &&Thread| thread.added <= number && thread.removed.is_none_or(|removed| number < removed);
        self.0.iter().filter(is_in).flat_map(|thread| thread.line.iter().copied()).collect()
    }

    /// Makes `content` the last version. `owner` picks the version that each change goes into.
    pub fn edit(&mut self, content: &[u8], owner: impl Fn(Neighbours) -> Result<usize>) -> Result<()> {
        let living: Vec<usize> = (0..self.0.len()).filter(|&at| self.0[at].removed.is_none()).collect();
        let changed: Vec<(usize, usize)> =
            self.0.iter().enumerate().filter_map(|(at, thread)| Some((at, thread.changed_by()?))).collect();
        let length = self.0.len();
        // From the bottom up, so that the positions above stay true.
        for hunk in Hunk::between(&self.version(usize::MAX), content, 0)?.iter().rev() {
            let gone = &living[hunk.old_start..][..hunk.old_lines().count()];
            let end = gone.last().map_or(living.get(hunk.old_start).copied().unwrap_or(length), |last| last + 1);
            let start = gone.first().copied().unwrap_or(end);
            let distance = |at: usize| if at < start { start - at } else { (at + 1).saturating_sub(end) };
            let nearest = changed.iter().min_by_key(|(at, _)| distance(*at));
            let version = owner(Neighbours {
                touching: nearest.filter(|(at, _)| distance(*at) <= 1).map(|found| found.1),
                nearest: nearest.map(|found| found.1),
            })?;
            for &at in gone {
                // A line that goes no later than it comes is in no version.
                self.0[at].removed = Some(version);
            }
            let added = hunk.new_lines().map(|line| Thread { line: line.clone(), added: version, removed: None });
            self.0.splice(end..end, added);
        }
        Ok(())
    }
}
