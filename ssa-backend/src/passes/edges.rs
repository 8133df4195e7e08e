//! Instructions that are to run on an edge. Splitting an edge would spoil the analyses in use, so it waits until the
//! pass is done.

use crate::ir::cfg::{Flow, Pred};
use crate::ir::{Label, Op, Proc, Value};

#[derive(Default)]
pub(super) struct EdgeCode(Vec<(Pred, Value)>);

impl EdgeCode {
    /// `value` is listed in no block. Those on one edge keep their order.
    pub fn add(&mut self, pred: Pred, value: Value) {
        self.0.push((pred, value));
    }

    /// Puts a copy of `original` on the edge, with other operands.
    pub fn add_copy(&mut self, proc: &mut Proc, pred: Pred, original: Value, args: &[Value]) -> Value {
        let copy = proc.create(pred.block, proc.op(original), proc.insts[original].ty, args);
        self.add(pred, copy);
        copy
    }

    /// Returns whether there was anything to insert.
    pub fn insert(mut self, proc: &mut Proc) -> bool {
        self.0.sort_by_key(|(pred, _)| (pred.block, pred.edge));
        for run in self.0.chunk_by(|a, b| a.0 == b.0) {
            let Pred { block, edge } = run[0].0;
            let block = if proc.op(proc.terminator(block)) == Op::Jump { block } else { proc.split_edge(block, edge) };
            run.iter().for_each(|&(_, value)| proc.place_at_end(block, value));
        }
        !self.0.is_empty()
    }
}

/// Whether it pays to compute a value on the edges into `block` that lack it, to save computing it in the block. Some
/// hot edge has to have it, and no hot loop may gain work.
pub(super) fn is_worth_completing(flow: &Flow, block: Label, has_it: impl Fn(usize) -> bool) -> bool {
    let hot = || flow.cfg.preds[block].iter().enumerate().filter(|(_, pred)| !flow.cold[pred.block]);
    !flow.cold[block]
        && hot().any(|(index, _)| has_it(index))
        && hot().all(|(index, pred)| has_it(index) || !flow.cfg.retreats(pred.block, block))
}
