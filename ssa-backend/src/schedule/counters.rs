//! Lets a loop counter live in one register. If its old and new values are alive together, the back edge needs a
//! move. So the increment goes as late as it can, and an exit derives whichever value is missing from the other.

use crate::ir::cfg::Flow;
use crate::ir::{BinOp, Label, Op, Proc, Table, Usage, Value};

/// Returns the increment of each counter.
pub(super) fn delay_increments(proc: &mut Proc, flow: &Flow, usage: &Usage) -> Table<Value, Option<Value>> {
    let mut next_count = proc.value_table(None);
    for &header in flow.cfg.order.iter().filter(|&&block| flow.loops.is_header(block)) {
        let mut back_edges = flow.cfg.preds[header].iter().filter(|pred| flow.cfg.retreats(pred.block, header));
        let (Some(back), None) = (back_edges.next(), back_edges.next()) else { continue };
        // Where the back edge was split, the increment belongs ahead of the branch.
        let latch = match flow.cfg.preds[back.block][..] {
            [pred] if proc.blocks[back.block].insts.len() == 1 => pred.block,
            _ => back.block,
        };
        for index in 0..proc.blocks[header].phis.len() {
            let counter = proc.blocks[header].phis[index];
            let next = proc.blocks[back.block].edges[back.edge].args[index];
            let is_increment = proc.op(next) == Op::Binary(BinOp::Add)
                && proc.arg(next, 0) == counter
                && proc.as_int(proc.arg(next, 1)).is_some();
            if is_increment {
                next_count[counter] = Some(next);
                if flow.loops.innermost[latch] == Some(header) {
                    delay(proc, usage, next, latch);
                }
            }
        }
    }
    next_count
}

/// Moves `next` to just before its first use in `latch`, if the back edge is its only use elsewhere.
fn delay(proc: &mut Proc, usage: &Usage, next: Value, latch: Label) {
    let uses = |&value: &Value| proc.insts[value].operands().iter().filter(|&&arg| arg == next).count();
    let insts = &proc.blocks[latch].insts;
    if insts.iter().map(uses).sum::<usize>() + 1 != (usage.all[next] - usage.in_states[next]) as usize {
        return;
    }
    let user = insts.iter().copied().find(|value| uses(value) > 0).unwrap_or(proc.terminator(latch));
    let home = std::mem::replace(&mut proc.insts[next].block, latch);
    proc.blocks[home].insts.retain(|&value| value != next);
    let insts = &mut proc.blocks[latch].insts;
    let position = insts.iter().position(|&value| value == user).expect("the user is in the latch");
    insts.insert(position, next);
}
