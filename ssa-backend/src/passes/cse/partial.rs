//! Partial redundancy of pure instructions. An instruction in a merge block is looked up once for each edge, with
//! that edge's inputs in place of the block's phis. If some edges have it, the others get a copy and a phi takes its
//! place. Only one level of phi is searched.

use super::{Key, Numbering};
use crate::ir::cfg::{Flow, Pred};
use crate::ir::{Args, BinOp, Label, Op, Proc, Type, Usage, Value};
use crate::passes::edges::{EdgeCode, is_worth_completing};

/// How many equal instructions are tried for one edge, and how many edges a block may have.
const MAX_TRIES: usize = 8;

pub(super) fn complete_partial(proc: &mut Proc, flow: &Flow, numbering: &Numbering, code: &mut EdgeCode) -> bool {
    let mut usage = None;
    let mut changed = false;
    for &block in flow.cfg.order.iter().filter(|&&block| (2..=MAX_TRIES).contains(&flow.cfg.preds[block].len())) {
        let preds = &flow.cfg.preds[block];
        let mut past_check = false;
        for position in 0..proc.blocks[block].insts.len() {
            let value = proc.blocks[block].insts[position];
            let may_move = proc.is_speculable(value) || proc.op(value).is_pure() && !past_check;
            past_check |= proc.op(value).has_effect();
            if !may_move || is_free(proc, value) {
                continue;
            }
            let Some(operands) =
                preds.iter().map(|&pred| translate(proc, block, pred, value)).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            let found: Vec<_> = preds
                .iter()
                .zip(&operands)
                .map(|(pred, args)| numbering.at_end_of(proc, flow, pred.block, value, args))
                .collect();
            // What only exits use is not computed at all, which a phi would undo.
            if !is_worth_completing(flow, block, |index| found[index].is_some())
                || usage.get_or_insert_with(|| Usage::new(proc, &flow.cfg.order)).computed[value] == 0
            {
                continue;
            }
            let phi = proc.add_phi(block, proc.ty(value));
            for ((&pred, args), found) in preds.iter().zip(&operands).zip(found) {
                let input = found.unwrap_or_else(|| code.add_copy(proc, pred, value, args));
                proc.edge_mut(pred).args.push(input);
            }
            proc.replace(value, phi);
            changed = true;
        }
    }
    changed
}

/// Whether selection is likely to fold it into its users, or there is no result to merge.
fn is_free(proc: &Proc, value: Value) -> bool {
    match proc.op(value) {
        Op::Binary(BinOp::Add | BinOp::Shl | BinOp::And) => proc.ty(value) == Type::I64,
        op => matches!(op, Op::Compare(_)) || proc.insts[value].ty.is_none(),
    }
}

/// The operands of `value` as they are on an edge into its block. Those that still await a place do not count.
fn translate(proc: &Proc, block: Label, pred: Pred, value: Value) -> Option<Args> {
    let on_edge = |&arg: &Value| match proc.insts[arg].block {
        _ if proc.op(arg) == Op::Alias => None,
        home if home == block => proc.input(pred, arg),
        _ => Some(arg),
    };
    proc.insts[value].args.iter().map(on_edge).collect()
}

impl Numbering {
    /// An instruction like `value`, but with operands `args`, that has run by the end of `block`.
    fn at_end_of(&self, proc: &Proc, flow: &Flow, block: Label, value: Value, args: &Args) -> Option<Value> {
        let latest = self.latest.get(&Key::new(proc.op(value), proc.insts[value].ty, args.clone())).copied();
        let mut equal = std::iter::successors(latest, |value| self.earlier.get(value).copied()).take(MAX_TRIES);
        equal.find(|&equal| flow.dominators.dominates(proc.insts[equal].block, block))
    }
}
