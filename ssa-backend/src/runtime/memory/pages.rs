//! Anonymous pages whose protection changes for the whole process.

use std::io;

use memmap2::{Mmap, MmapMut};

pub(super) struct Pages(Mmap);

impl Pages {
    /// Maps `bytes` bytes that begin with `code`.
    pub fn new(bytes: usize, code: &[u8]) -> io::Result<Pages> {
        Self::fill(MmapMut::map_anon(bytes)?, code)
    }

    pub fn rewrite(self, code: &[u8]) -> io::Result<Pages> {
        Self::fill(self.0.make_mut()?, code)
    }

    fn fill(mut pages: MmapMut, code: &[u8]) -> io::Result<Pages> {
        pages[..code.len()].copy_from_slice(code);
        pages.make_exec().map(Pages)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}
