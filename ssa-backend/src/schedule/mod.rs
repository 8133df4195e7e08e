//! Prepares a procedure for instruction selection on any target: splits edges, orders blocks, and finds out how
//! each value is used.

mod counters;
mod layout;

use crate::ir::cfg::{Cfg, Flow};
use crate::ir::{Label, Op, Proc, Table, Usage, Value};

/// A private copy of a procedure, in the shape that selection needs. It has no tombstones among its operands, and an
/// edge out of a branch or switch is the only way into its target and has no inputs.
///
/// It is not quite SSA any more: an exit's state may name the next value of a counter ahead of its definition.
pub(crate) struct Schedule {
    pub proc: Proc,
    pub flow: Flow,
    /// Dominators first, and each loop in one piece.
    pub order: Vec<Label>,
    pub position: Table<Label, u32>,
    pub usage: Usage,
    /// Two instructions share an epoch if they are in one block with no write or call between them.
    pub epoch: Table<Value, u32>,
    /// For a loop counter, the counter plus a constant that its next iteration gets.
    pub next_count: Table<Value, Option<Value>>,
}

impl Schedule {
    pub fn new(proc: &Proc) -> Schedule {
        let mut proc = proc.clone();
        let cfg = Cfg::new(&proc);
        for &block in &cfg.order {
            proc.map_uses(block, |proc, value| proc.resolve(value));
        }
        layout::split_edges(&mut proc, &cfg);
        let flow = Flow::new(&proc);
        let order = layout::order_blocks(&proc, &flow);
        let mut position = proc.block_table(0);
        order.iter().zip(0..).for_each(|(&block, index)| position[block] = index);
        let usage = Usage::new(&proc, &order);
        let next_count = counters::delay_increments(&mut proc, &flow, &usage);
        let epoch = number_epochs(&proc, &order);
        Schedule { proc, flow, order, position, usage, epoch, next_count }
    }
}

fn number_epochs(proc: &Proc, order: &[Label]) -> Table<Value, u32> {
    let mut epochs = proc.value_table(0);
    let mut current = 0;
    for &value in order.iter().flat_map(|&block| &proc.blocks[block].insts) {
        epochs[value] = current;
        let op = proc.op(value);
        if matches!(op, Op::Call(..)) || op.has_effect() && !matches!(op, Op::Guard(_)) {
            current += 1;
        }
    }
    epochs
}
