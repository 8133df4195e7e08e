//! Removes a store that a later one in its block overwrites, with no read, guard or call between that could see it.

use super::memory::Cell;
use crate::ir::cfg::Cfg;
use crate::ir::{Op, Proc};

/// Keeps the walk linear.
const MAX_LATER: usize = 64;

pub(super) fn remove_overwritten(proc: &mut Proc, cfg: &Cfg) -> bool {
    let mut changed = false;
    let mut later: Vec<Cell> = Vec::new();
    for &block in &cfg.order {
        later.clear();
        for position in (0..proc.blocks[block].insts.len()).rev() {
            let value = proc.blocks[block].insts[position];
            let cell = |mem| Cell::new(proc.arg(value, 0), mem);
            match proc.op(value) {
                Op::Store(mem) if later.iter().any(|later| later.covers(proc, cell(mem))) => {
                    proc.remove(value);
                    changed = true;
                }
                Op::Store(mem) => {
                    if later.len() == MAX_LATER {
                        later.remove(0);
                    }
                    later.push(cell(mem));
                }
                Op::Load(mem) => later.retain(|later| !later.may_overlap(proc, cell(mem))),
                op if op.has_effect() => later.clear(),
                _ => {}
            }
        }
    }
    changed
}
