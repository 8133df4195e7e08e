//! Which bundles can be packs, and growing a seed towards its operands.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{Bundle, Pack, Plan};
use crate::ir::{Access, Mem, Op, Type, UnOp, Value};

/// Bounds the work for one seed.
const MAX_PACKS: usize = 96;
const MAX_SEARCH: usize = 64;

impl Plan<'_> {
    /// Adds `seed` as a pack, then every bundle of operands that can be one.
    pub(super) fn grow(&mut self, seed: Bundle) {
        let limit = self.packs.len() + MAX_PACKS;
        let mut work = VecDeque::from([seed]);
        while let Some(mut lanes) = work.pop_front().filter(|_| self.packs.len() < limit) {
            // Loads in another order are a shuffle of the adjacent ones.
            if matches!(self.proc.op(lanes[0]), Op::Load(_)) {
                lanes.sort_by_key(|&value| self.access(value).map(|mem| mem.offset));
            }
            if self.can_pack(&lanes) {
                let inputs = self.inputs(&lanes);
                work.extend(inputs.iter().cloned());
                self.push(Pack { lanes, inputs });
            }
        }
    }

    pub(super) fn access(&self, value: Value) -> Option<Mem> {
        match self.proc.op(value) {
            Op::Load(mem) | Op::Store(mem) if mem.access == Access::F32 => Some(mem),
            _ => None,
        }
    }

    /// Whether `next` does to the following four bytes what `value` does to its own.
    pub(super) fn is_adjacent(&self, value: Value, next: Value) -> bool {
        let moved = |mem: Mem| Mem { offset: mem.offset.wrapping_add(4), ..mem };
        let expected = match self.proc.op(value) {
            Op::Load(mem) => Op::Load(moved(mem)),
            Op::Store(mem) => Op::Store(moved(mem)),
            _ => return false,
        };
        self.access(value).is_some_and(|mem| mem.offset < i32::MAX - 16)
            && self.proc.op(next) == expected
            && self.proc.arg(value, 0) == self.proc.arg(next, 0)
    }

    fn can_pack(&self, lanes: &[Value]) -> bool {
        let (first, op) = (lanes[0], self.proc.op(lanes[0]));
        let is_free = |(index, value): (usize, &Value)| self.owner[*value].is_none() && !lanes[..index].contains(value);
        let all_alike = || lanes.iter().all(|&value| self.proc.op(value) == op);
        let are_adjacent = || lanes.array_windows().all(|&[a, b]| self.is_adjacent(a, b));
        let are_together = || {
            let is_computed = |value: Value| self.proc.ty(value) == Type::F32 && self.usage.computed[value] > 0;
            lanes.iter().all(|&value| self.segment[value] == self.segment[first] && is_computed(value))
        };
        use UnOp::*;
        lanes.iter().enumerate().all(is_free)
            && match op {
                Op::Store(_) => are_adjacent(),
                // A callee has just written the stack area, and a load that spans two recent stores stalls.
                Op::Load(_) => are_adjacent() && are_together() && !self.proc.op(self.proc.arg(first, 0)).is_floating(),
                Op::Phi => all_alike() && are_together(),
                Op::Binary(_) | Op::Unary(Neg | Abs | Sqrt | Floor | Ceil | Trunc) => {
                    all_alike() && are_together() && self.are_independent(lanes)
                }
                _ => false,
            }
    }

    /// Whether no lane is seen to need another. The rewrite notices what this short search misses.
    fn are_independent(&self, lanes: &[Value]) -> bool {
        let mut work: SmallVec<Value, 32> = lanes.into();
        for _ in 0..MAX_SEARCH {
            let Some(value) = work.pop() else { break };
            let operands = self.proc.insts[value].args.iter();
            if operands.clone().any(|operand| lanes.contains(operand)) {
                return false;
            }
            work.extend(operands.copied().filter(|&operand| self.segment[operand] == self.segment[value]));
        }
        true
    }

    fn inputs(&self, lanes: &[Value]) -> SmallVec<Bundle, 2> {
        let operand = |index: usize| lanes.iter().map(|&value| self.proc.arg(value, index)).collect::<Bundle>();
        let first = &self.proc.insts[lanes[0]];
        match first.op {
            Op::Load(_) => SmallVec::new(),
            Op::Store(_) => [operand(1)].into(),
            Op::Unary(_) => [operand(0)].into(),
            Op::Binary(op) => {
                let (mut left, mut right) = (operand(0), operand(1));
                for lane in (1..lanes.len()).filter(|_| op.commutes()) {
                    let fit = |a, b| self.likeness(left[lane - 1], a, 1) + self.likeness(right[lane - 1], b, 1);
                    if fit(right[lane], left[lane]) > fit(left[lane], right[lane]) {
                        std::mem::swap(&mut left[lane], &mut right[lane]);
                    }
                }
                [left, right].into()
            }
            _ => {
                let phis = &self.proc.blocks[first.block].phis;
                let columns: SmallVec<usize, 4> =
                    lanes.iter().filter_map(|lane| phis.iter().position(|phi| phi == lane)).collect();
                let edges = self.flow.cfg.preds[first.block].iter();
                let edges = edges.map(|&pred| self.proc.edge(pred));
                edges.map(|edge| columns.iter().map(|&column| edge.args[column]).collect()).collect()
            }
        }
    }

    /// How well `next` suits the lane after that of `value`, looking `depth` operands deep.
    pub(super) fn likeness(&self, value: Value, next: Value, depth: u32) -> u32 {
        let (a, b) = (&self.proc.insts[value], &self.proc.insts[next]);
        let follows = |(pack, lane): (usize, usize)| self.owner[next] == Some((pack, lane + 1));
        match (a.op, b.op) {
            _ if self.is_adjacent(value, next) || self.owner[value].is_some_and(follows) => 5,
            _ if value == next => 4,
            (Op::Const(_), Op::Const(_)) => 3,
            (Op::Load(_), Op::Load(_)) => 1,
            _ if a.op != b.op || self.segment[value] != self.segment[next] => 0,
            (Op::Binary(_), _) if depth > 0 => {
                let fit = |x: usize, y: usize| self.likeness(a.args[x], b.args[y], depth - 1);
                2 + (fit(0, 0) + fit(1, 1)).max(fit(0, 1) + fit(1, 0))
            }
            _ => 2,
        }
    }
}
