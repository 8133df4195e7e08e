//! What earlier passes have learnt about loops and unbuilt values.

use rustc_hash::{FxHashMap, FxHashSet};

use super::merge::Shape;
use crate::engine::Address;

/// Passes in which shapes widen no more than they must.
const PATIENT_PASSES: usize = 8;
/// If values go on escaping after so many passes have found some, all are built.
const MAX_RETHINKS: usize = 5;

#[derive(Default)]
pub struct Plan {
    pub shapes: FxHashMap<Vec<usize>, Shape>,
    /// Loops whose first iteration is a copy ahead of the loop. Its guards and loads then dominate
    /// those of the loop, which the backend removes if they cannot change.
    pub peeled: FxHashSet<Vec<usize>>,
    pub has_member_slots: bool,
    pub changed: bool,
    /// The function and node of each instruction whose value has to be built.
    escaping: FxHashSet<(Address, usize)>,
    /// Those that the current pass has found.
    escaped: Vec<(Address, usize)>,
    rethinks: usize,
    /// Since the shapes were last dropped.
    passes: usize,
}

impl Plan {
    pub fn begin_pass(&mut self) {
        // A shape that suits both a value's stand-in and the real value would suit neither well.
        if !self.escaped.is_empty() {
            self.escaping.extend(self.escaped.drain(..));
            self.shapes.clear();
            self.rethinks += 1;
            self.passes = 0;
        }
        self.changed = false;
        self.passes += 1;
    }

    pub fn is_impatient(&self) -> bool {
        self.passes > PATIENT_PASSES
    }

    pub fn allows_unbuilt(&self, site: (Address, usize)) -> bool {
        self.rethinks <= MAX_RETHINKS && !self.escaping.contains(&site)
    }

    pub fn want_member_slots(&mut self) {
        self.changed |= !std::mem::replace(&mut self.has_member_slots, true);
    }

    pub fn escape(&mut self, site: (Address, usize)) {
        self.escaped.push(site);
        self.changed = true;
    }
}
