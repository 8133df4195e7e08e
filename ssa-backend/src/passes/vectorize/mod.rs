//! Packs like `f32` operations into 128-bit ones. Each lane computes what its scalar did, so the bits stay the same.
//!
//! A *bundle* is two to four values, and a *pack* is a bundle that one vector instruction computes. From a seed,
//! such as stores to adjacent addresses, packs grow towards the operands for as long as those are alike. They are
//! kept if they save more than it costs to move values into and out of lanes.
//!
//! This runs last, for a target that asks for it, so no other simplification has to know about vectors.

mod cost;
mod grow;
mod rewrite;
mod seeds;

use smallvec::SmallVec;

use super::{hoist, sink};
use crate::ir::cfg::Flow;
use crate::ir::{Access, Label, Op, Proc, Table, Type, Usage, Value};

type Bundle = SmallVec<Value, 4>;

struct Pack {
    lanes: Bundle,
    /// The operands, or for phis the inputs of each predecessor.
    inputs: SmallVec<Bundle, 2>,
}

struct Plan<'a> {
    proc: &'a Proc,
    flow: Flow,
    usage: Usage,
    /// Instructions share a segment if they are in one block with no effect or call between them. Within it, any
    /// order that puts operands first is right.
    segment: Table<Value, u32>,
    /// For an `f32` value, each instruction or phi that computes with it, and the block in which it is needed.
    users: Table<Value, SmallVec<(Value, Label), 2>>,
    packs: Vec<Pack>,
    /// The pack that holds a value, and its lane there.
    owner: Table<Value, Option<(usize, usize)>>,
}

/// A copy of `proc` that uses vectors, if that pays.
pub(crate) fn pack_floats(proc: &Proc) -> Option<Proc> {
    let is_packable = |&value: &Value| match proc.op(value) {
        Op::Store(mem) => mem.access == Access::F32,
        op => matches!(op, Op::Binary(_)) && proc.ty(value) == Type::F32,
    };
    proc.blocks.0.iter().flat_map(|block| &block.insts).copied().filter(is_packable).nth(1)?;
    let mut scalar = proc.clone();
    super::dce::remove_dead_code(&mut scalar);
    let mut plan = Plan::new(&scalar);
    plan.try_seeds();
    let mut packed = rewrite::apply(&plan)?;
    super::dce::remove_dead_code(&mut packed);
    packed.run(hoist::hoist_invariants);
    packed.run(sink::sink_to_uses);
    Some(packed)
}

impl<'a> Plan<'a> {
    fn new(proc: &'a Proc) -> Self {
        let flow = Flow::new(proc);
        let usage = Usage::new(proc, &flow.cfg.order);
        let (mut segment, mut users) = (proc.value_table(0), proc.value_table(SmallVec::new()));
        let mut current = 0;
        for &label in &flow.cfg.order {
            let block = &proc.blocks[label];
            let mut note = |used: Value, user: Value, place: Label| {
                if proc.ty(used) == Type::F32 && !proc.op(used).is_floating() {
                    users[used].push((user, place));
                }
            };
            block.phis.iter().for_each(|&phi| segment[phi] = current);
            for &value in &block.insts {
                let op = proc.op(value);
                segment[value] = current;
                current += u32::from(op.has_effect() || matches!(op, Op::Call(..)));
                if usage.computed[value] > 0 || matches!(op, Op::Compare(_)) || !proc.is_speculable(value) {
                    proc.insts[value].operands().iter().for_each(|&used| note(used, value, label));
                }
            }
            for edge in &block.edges {
                let place = std::cmp::min_by_key(label, edge.target, |&block| flow.loops.depth[block]);
                edge.args.iter().zip(&proc.blocks[edge.target].phis).for_each(|(&used, &phi)| note(used, phi, place));
            }
        }
        Plan { proc, flow, usage, segment, users, packs: Vec::new(), owner: proc.value_table(None) }
    }

    fn push(&mut self, pack: Pack) {
        pack.lanes.iter().enumerate().for_each(|(lane, &value)| self.owner[value] = Some((self.packs.len(), lane)));
        self.packs.push(pack);
    }

    /// Takes back all packs but the first `count`.
    fn undo(&mut self, count: usize) -> Vec<Pack> {
        let undone = self.packs.split_off(count);
        undone.iter().flat_map(|pack| &pack.lanes).for_each(|&value| self.owner[value] = None);
        undone
    }

    /// The one pack that holds all of `bundle`, and whether it holds them in that order.
    fn source(&self, bundle: &[Value]) -> Option<(usize, bool)> {
        let (pack, _) = self.owner[bundle[0]]?;
        let holds = |&value: &Value| self.owner[value].is_some_and(|(other, _)| other == pack);
        bundle.iter().all(holds).then(|| (pack, self.packs[pack].lanes.starts_with(bundle)))
    }

    /// The block in which input `index` of `pack` is needed.
    fn place_of_input(&self, pack: &Pack, index: usize) -> Label {
        let first = &self.proc.insts[pack.lanes[0]];
        if first.op == Op::Phi { self.flow.cfg.preds[first.block][index].block } else { first.block }
    }
}
