//! The memory that machine code takes: its cap, what lies where, and freeing the versions that were thrown away.

use std::collections::BTreeMap;
use std::mem::take;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::{Runtime, pace};
use crate::engine::Address;

/// Each version has pages of its own.
const PAGE_BYTES: usize = 4096;

pub struct CodeSpace {
    cap: usize,
    used: AtomicUsize,
    /// The end and the name of each version, by its start.
    names: Mutex<BTreeMap<Address, (Address, String)>>,
}

/// One version's share of the space, given back when dropped.
pub struct Lease {
    space: Arc<CodeSpace>,
    start: Address,
    bytes: usize,
}

impl CodeSpace {
    pub fn new(cap: usize) -> Arc<Self> {
        Arc::new(Self { cap, used: AtomicUsize::new(0), names: Mutex::default() })
    }

    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// Fails with the reason unless so much more would fit.
    pub fn check_room(&self, bytes: usize) -> Result<(), String> {
        match self.used() + bytes <= self.cap {
            true => Ok(()),
            false => Err(format!("code memory has reached its cap of {} MiB", self.cap >> 20)),
        }
    }

    pub fn lease(self: &Arc<Self>, code: Range<Address>, name: String) -> Result<Lease, String> {
        let (mut names, bytes) = (self.names.lock(), code.len().next_multiple_of(PAGE_BYTES));
        self.check_room(bytes)?;
        self.used.fetch_add(bytes, Ordering::Relaxed);
        names.insert(code.start, (code.end, name));
        Ok(Lease { space: self.clone(), start: code.start, bytes })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.space.names.lock().remove(&self.start);
        self.space.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl Runtime {
    /// Names the code at an address. It is for a crash, which may have happened with the lock held.
    pub fn name_of_code(&self, address: Address) -> Option<String> {
        let names = self.code_space.names.try_lock_for(std::time::Duration::from_secs(1))?;
        let (_, (end, name)) = names.range(..=address).next_back()?;
        (address < *end).then(|| name.clone())
    }

    /// Frees what has been thrown away, unless some thread runs machine code.
    pub(super) fn free_discarded_code(&self) {
        let Some(mut compiler) = self.compiler.try_lock() else { return };
        if (compiler.with_discarded.is_empty() && compiler.recently_deleted.is_empty()) || !self.engine.code_is_idle() {
            return;
        }
        let _span = pace::working();
        let owners = take(&mut compiler.with_discarded).into_iter().filter_map(|address| self.find(address));
        let versions: Vec<_> = owners.flat_map(|function| take(&mut function.state.lock().discarded)).collect();
        self.queue.dispose((versions, take(&mut compiler.recently_deleted)));
    }
}
