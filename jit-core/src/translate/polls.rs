//! Checks that are not the script's own: for the debugger, and for stress mode.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use ssa_backend::{BinOp, Cond, Value};

use super::{Translator, alias};
use crate::bytecode::Node;
use crate::feedback::ExitReason;

/// Back edges and direct calls between looks at the debugger's connection. A power of two.
const DEBUGGER_INTERVAL: i64 = 4096;

impl Translator<'_> {
    fn count_up(&mut self) -> Value {
        let counter = self.int(self.cx.assumptions.counter as i64);
        let count = self.load_word(counter, 0, alias::RUNTIME);
        let count = self.with_int(BinOp::Add, count, 1);
        self.b.store(ssa_backend::Access::I64, counter, 0, count, alias::RUNTIME);
        count
    }

    /// Lets the debugger pause a loop or a recursion, or set a breakpoint in it.
    pub fn listen_to_debugger(&mut self) {
        let count = self.count_up();
        let phase = self.with_int(BinOp::And, count, DEBUGGER_INTERVAL - 1);
        let due = self.test(Cond::Eq, phase, 0);
        self.when(due, true, |t| {
            let effects = ssa_backend::Effects { reads: alias::RUNTIME, writes: alias::RUNTIME };
            let quiet = t.call_for_word(t.helpers().debugger_is_quiet, &[], effects);
            t.guard(quiet, ExitReason::Debugger);
        });
    }

    /// In stress mode, leaves before one instruction in four: often at first, then rarely.
    pub fn force_exit_sometimes(&mut self, node: &Node) {
        let Some(seed) = self.cx.assumptions.stress_seed else { return };
        if !FxBuildHasher.hash_one((seed, node.ip, self.frames.len())).is_multiple_of(4) {
            return;
        }
        let count = self.count_up();
        let (early, often, rarely) = (self.test(Cond::Lt, count, 400), self.int(3), self.int(499));
        let period = self.b.select(early, often, rarely);
        let stay = self.b.binary(BinOp::URem, count, period);
        self.guard(stay, ExitReason::Forced);
    }
}
