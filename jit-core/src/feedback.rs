//! What the VM saw while it ran a function in record mode.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::bytecode::Body;
use crate::engine::{Receiver, Resolution};
use crate::types::Types;

/// A site that has seen more kinds of receiver leaves the further ones to the VM's dispatch.
pub const MAX_TARGETS: usize = 64;

/// Why machine code handed a frame back to the VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ExitReason {
    /// A value had another type than expected.
    Type,
    /// An object had another class or script than expected, or was null or freed.
    Receiver,
    /// An index was negative or out of range, or a key was missing.
    Bounds,
    /// An array shared its buffer with another.
    SharedBuffer,
    /// An operation met a case that it leaves to the VM, such as division by zero.
    Check,
    /// The instruction had never run.
    Unreached,
    /// The callee had no machine code at that moment.
    Callee,
    /// The call stack was close to its limit.
    Depth,
    /// The code was thrown away while it ran.
    Invalidated,
    /// An instruction raised an error.
    Error,
    /// A call that is not awaited gave a coroutine's state, which is an error in a debug build.
    Unawaited,
    /// The debugger has sent a message.
    Debugger,
    /// Stress mode asked for it.
    Forced,
}

impl ExitReason {
    /// Whether compiling the function again could avoid the exit.
    pub fn is_speculative(self) -> bool {
        self <= Self::Unreached
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    pub receiver: Receiver,
    pub resolution: Arc<Resolution>,
    pub count: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Site {
    pub runs: u32,
    /// How often its guards have had to be made more general.
    pub failures: u8,
    /// The reasons for those failures, a bit each.
    failed: u16,
    targets_at_last_failure: usize,
    pub generation: u32,
    /// The types that a store here has replaced.
    pub replaced: Types,
    pub targets: Vec<Target>,
    /// Whether it has seen a receiver that `targets` does not describe.
    pub other_receivers: bool,
}

impl Site {
    /// `generation` is the site's when the failing code was compiled. Several versions, and several
    /// exits of each, can fail for one cause, which counts once.
    pub fn note_failure(&mut self, reason: ExitReason, generation: u32) {
        if generation != self.generation {
            return;
        }
        self.generation += 1;
        // Meeting a new kind of receiver is progress, of which a site can make only so much.
        let known = std::mem::replace(&mut self.targets_at_last_failure, self.targets.len());
        if reason != ExitReason::Receiver || known == self.targets.len() {
            self.failures = self.failures.saturating_add(1);
            self.failed |= 1 << reason as u16;
        }
    }

    pub fn has_failed(&self, reason: ExitReason) -> bool {
        self.failed & (1 << reason as u16) != 0
    }
}

#[derive(Clone, Debug, Default)]
pub struct Feedback {
    /// By the position of an operand: the types read there, or written if it is only written.
    pub operands: Vec<Types>,
    /// By node.
    pub sites: Vec<Site>,
    /// By the position of an entry: the types in each slot.
    pub entries: FxHashMap<u32, Vec<Types>>,
    /// Whether a node that has not run is unlikely to.
    pub representative: bool,
}

impl Feedback {
    pub fn new(body: &Body) -> Self {
        Self {
            operands: vec![Types::NONE; body.snapshot.code.len()],
            sites: vec![Site::default(); body.nodes.len()],
            ..Self::default()
        }
    }

    /// Drops all that was learnt from scripts' definitions. Those sites count as not yet run.
    pub fn forget_targets(&mut self) {
        for site in self.sites.iter_mut().filter(|site| !site.targets.is_empty()) {
            site.targets.clear();
            site.other_receivers = false;
            site.runs = 0;
        }
    }
}

/// All that the compiler knows of one function.
#[derive(Debug)]
pub struct Profile {
    pub function: crate::engine::Address,
    pub body: Arc<Body>,
    pub feedback: Feedback,
}
