//! Pages for code. They are writable or executable, never both.

use memmap2::{Mmap, MmapMut};

use crate::Error;

const PAGE_BYTES: usize = 4096;

/// Executable pages, unmapped on drop.
pub(super) struct CodeMemory(Mmap);

impl CodeMemory {
    /// Maps `code`, with at least `room` spare bytes after it.
    pub fn new(code: &[u8], room: usize) -> Result<Self, Error> {
        let bytes = code.len().saturating_add(room).max(1).checked_next_multiple_of(PAGE_BYTES);
        let bytes = bytes.ok_or(Error::TooLarge("the spare room"))?;
        Self::fill(MmapMut::map_anon(bytes).map_err(Error::Memory)?, code)
    }

    /// Replaces the contents, at the same address. On failure the pages are unmapped.
    pub fn rewrite(self, code: &[u8]) -> Result<Self, Error> {
        Self::fill(self.0.make_mut().map_err(Error::Memory)?, code)
    }

    fn fill(mut pages: MmapMut, code: &[u8]) -> Result<Self, Error> {
        pages[..code.len()].copy_from_slice(code);
        pages.make_exec().map(CodeMemory).map_err(Error::Memory)
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    pub fn capacity(&self) -> usize {
        self.0.len()
    }
}
