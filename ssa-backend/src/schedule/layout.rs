//! The shape and order of blocks that the register allocator sees.

use crate::ir::cfg::{Cfg, Flow};
use crate::ir::{Label, Op, Proc};

/// Gives the allocator a place for the moves of every edge. Blocks that stay empty cost no code.
pub(super) fn split_edges(proc: &mut Proc, cfg: &Cfg) {
    for &block in &cfg.order {
        if proc.op(proc.terminator(block)) == Op::Jump {
            continue;
        }
        for index in 0..proc.blocks[block].edges.len() {
            let edge = &proc.blocks[block].edges[index];
            if cfg.preds[edge.target].len() > 1 || !edge.args.is_empty() {
                proc.split_edge(block, index);
            }
        }
    }
}

/// Reverse postorder, except that whatever is not part of a loop waits until the loop is complete. The allocator
/// infers loop depth from this order, so cold blocks keep their place here and move only on emission.
pub(super) fn order_blocks(proc: &Proc, flow: &Flow) -> Vec<Label> {
    let loops = &flow.loops;
    // The members of each loop, last first, with an inner loop standing as its header.
    let mut members = proc.block_table(Vec::new());
    let mut stack = Vec::new();
    for &block in flow.cfg.order.iter().rev() {
        match if loops.is_header(block) { loops.outer[block] } else { loops.innermost[block] } {
            Some(header) => members[header].push(block),
            None => stack.push(block),
        }
    }
    let mut order = Vec::with_capacity(flow.cfg.order.len());
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.append(&mut members[block]);
    }
    order
}
