//! Pages for code. No thread can both write and run them.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod pages;

use self::pages::Pages;
use crate::Error;

/// The smallest page of any system. Where pages are larger, the rest of the last one goes unused.
const PAGE_BYTES: usize = 4096;

/// Executable pages, unmapped on drop.
pub(super) struct CodeMemory(Pages);

impl CodeMemory {
    /// Maps `code`, with at least `room` spare bytes after it.
    pub fn new(code: &[u8], room: usize) -> Result<Self, Error> {
        let bytes = code.len().saturating_add(room).max(1).checked_next_multiple_of(PAGE_BYTES);
        Self::publish(Pages::new(bytes.ok_or(Error::TooLarge("the spare room"))?, code), code.len())
    }

    /// Replaces the contents, at the same address. On failure the pages are unmapped.
    pub fn rewrite(self, code: &[u8]) -> Result<Self, Error> {
        Self::publish(self.0.rewrite(code), code.len())
    }

    #[cfg_attr(not(target_arch = "aarch64"), expect(unused_variables, reason = "the caches are coherent"))]
    fn publish(pages: std::io::Result<Pages>, written: usize) -> Result<Self, Error> {
        let pages = pages.map_err(Error::Memory)?;
        #[cfg(all(target_arch = "aarch64", unix))]
        caches::synchronise(&pages.bytes()[..written]);
        Ok(CodeMemory(pages))
    }

    pub fn address(&self) -> usize {
        self.0.bytes().as_ptr() as usize
    }

    pub fn capacity(&self) -> usize {
        self.0.bytes().len()
    }
}

#[cfg(all(target_arch = "aarch64", unix))]
mod caches;
