//! The optimisation passes, and their order. Each returns whether it changed anything, and leaves valid SSA in which
//! tombstones and unreachable blocks may remain.

mod cse;
mod dce;
mod duplicate;
mod edges;
mod fold;
mod hoist;
mod jumps;
mod reassociate;
mod sink;
mod switches;
mod vectorize;

pub(crate) use vectorize::pack_floats;

use crate::Proc;

/// Bounds the compile time. The code is correct wherever the passes stop.
const MAX_ROUNDS: usize = 24;
/// Instructions times rounds. A large procedure stops early, since its late rounds change little and cost the most.
const WORK_LIMIT: usize = 16_000;
const MIN_ROUNDS: usize = 3;
const MAX_THREADINGS: usize = 4;

impl Proc {
    /// Runs the passes until they change nothing, or for a bounded number of rounds. A procedure that does not verify
    /// is left as it is, for `Module::add` to report.
    pub fn optimize(&mut self) {
        if self.verify().is_err() {
            return;
        }
        dce::remove_dead_code(self);
        for round in 1..=MAX_ROUNDS {
            let mut changed = self.run(fold::fold_instructions);
            changed |= self.run(cse::merge_redundant);
            changed |= self.run(reassociate::reassociate_integers);
            changed |= self.run(hoist::hoist_invariants);
            changed |= (0..MAX_THREADINGS).take_while(|_| self.run(jumps::thread_jumps)).count() > 0;
            changed |= self.run(jumps::invert_loops);
            changed |= self.run(fold::expand_divisions);
            let size: usize = self.blocks.0.iter().map(|block| block.insts.len()).sum();
            if !changed || (round >= MIN_ROUNDS && round * size >= WORK_LIMIT) {
                break;
            }
        }
        self.run(sink::sink_to_uses);
        // Sinking has cleared the tests' blocks of what only one case needs.
        if self.run(switches::build_switches) {
            self.run(fold::fold_instructions);
        }
    }

    /// Runs a pass, and clears up after it.
    fn run(&mut self, pass: fn(&mut Proc) -> bool) -> bool {
        let changed = pass(self);
        if changed {
            dce::remove_dead_code(self);
        }
        #[cfg(test)]
        self.verify().unwrap_or_else(|error| panic!("{error}\n{self}"));
        changed
    }
}
