//! Removes what is redundant: equal instructions, tests whose outcome is known, and memory accesses.
//!
//! One walk in preorder of the dominator tree does all three, since each feeds the others: a load that is merged
//! makes two compares equal, which removes a guard, which says what the next address is. Once a block's subtree is
//! left, nothing of it dominates again, so the latest entry for a key is the only one that can matter.

mod facts;
mod memory;
mod merges;
mod partial;
mod stores;

use rustc_hash::FxHashMap;

use super::edges::EdgeCode;
use crate::ir::cfg::Flow;
use crate::ir::{Args, Label, Op, Proc, Type, Value};
use facts::Facts;
use memory::Memory;

/// What makes two pure instructions equal.
#[derive(PartialEq, Eq, Hash)]
struct Key(Op, Option<Type>, Args);

impl Key {
    fn new(mut op: Op, ty: Option<Type>, mut args: Args) -> Key {
        match op {
            Op::Binary(binary) if binary.commutes() => args.sort_unstable(),
            Op::Compare(cond) if args[0] > args[1] => {
                op = Op::Compare(cond.swapped());
                args.swap(0, 1);
            }
            _ => {}
        }
        Key(op, ty, args)
    }
}

/// The pure instructions seen so far.
#[derive(Default)]
struct Numbering {
    latest: FxHashMap<Key, Value>,
    /// The equal instruction before, which does not dominate this one.
    earlier: FxHashMap<Value, Value>,
}

pub(super) fn merge_redundant(proc: &mut Proc) -> bool {
    let flow = Flow::new(proc);
    let mut changed = stores::remove_overwritten(proc, &flow.cfg);
    let (mut numbering, mut facts, mut memory) = (Numbering::default(), Facts::new(proc), Memory::new(proc, &flow));
    let mut lifted = Vec::new();
    for block in flow.dominators.preorder(&flow.cfg) {
        changed |= merge_equal_phis(proc, &flow, block);
        facts.enter(proc, &flow, block);
        memory.enter(proc, block);
        for position in 0..proc.blocks[block].insts.len() {
            let value = proc.blocks[block].insts[position];
            changed |= facts.apply(proc, value);
            changed |= memory.visit(proc, value);
            if matches!(proc.op(value), Op::Guard(_)) {
                facts.learn(proc, proc.arg(value, 0), true, |known, constant| memory.substitute(known, constant));
            } else if proc.op(value).is_pure() {
                changed |= numbering.visit(proc, &flow, value, &mut lifted);
            }
        }
        proc.map_edge_args(block, |proc, arg| facts.substitute(proc, arg, &mut changed));
        memory.leave(block);
    }
    for (from, value) in lifted {
        proc.blocks[from].insts.retain(|&listed| listed != value);
        proc.place_at_end(flow.dominators.parent[from], value);
    }
    let mut code = EdgeCode::default();
    changed |= merges::settle(proc, &flow, &memory, &mut code);
    changed |= partial::complete_partial(proc, &flow, &numbering, &mut code);
    code.insert(proc) | changed
}

impl Numbering {
    /// An instruction that both arms of a branch compute goes to `lifted`, with the block that still lists it.
    fn visit(&mut self, proc: &mut Proc, flow: &Flow, value: Value, lifted: &mut Vec<(Label, Value)>) -> bool {
        let inst = proc.insts[value].clone();
        if let Some(known) = inst.ty.and_then(|ty| proc.evaluate(inst.op, ty, &inst.args)) {
            proc.replace(value, known);
            return true;
        }
        let latest = self.latest.entry(Key::new(inst.op, inst.ty, inst.args)).or_insert(value);
        let (equal, home) = (*latest, proc.insts[*latest].block);
        if equal == value {
            return false;
        }
        if !flow.dominators.dominates(home, inst.block) {
            let fork = flow.dominators.parent[home];
            let is_arm =
                |arm: Label| !flow.cold[arm] && matches!(flow.cfg.preds[arm][..], [pred] if pred.block == fork);
            if !(is_arm(home) && is_arm(inst.block) && proc.blocks[fork].edges.len() == 2 && proc.is_speculable(value))
            {
                self.earlier.insert(value, std::mem::replace(latest, value));
                return false;
            }
            proc.insts[equal].block = fork;
            lifted.push((home, equal));
        }
        proc.replace(value, equal);
        true
    }
}

/// Phis are equal if their inputs are, where each counts itself as the same input.
fn merge_equal_phis(proc: &mut Proc, flow: &Flow, block: Label) -> bool {
    let count = proc.blocks[block].phis.len();
    if count < 2 {
        return false;
    }
    let mut seen = FxHashMap::default();
    for index in 0..count {
        let phi = proc.blocks[block].phis[index];
        let itself = proc.terminator(block);
        let inputs: Args =
            flow.cfg.inputs(proc, block, index).map(|input| if input == phi { itself } else { input }).collect();
        let first = *seen.entry(inputs).or_insert(phi);
        if first != phi {
            proc.replace(phi, first);
        }
    }
    seen.len() < count
}
