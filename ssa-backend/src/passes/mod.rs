//! The optimisation passes.

use crate::Proc;

impl Proc {
    /// Runs the passes to a fixed point.
    pub fn optimize(&mut self) {}
}
