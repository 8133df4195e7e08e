//! What packs save, in halves of an instruction, weighted by how often their blocks run.

use super::{Bundle, Pack, Plan};
use crate::ir::{BinOp, Label, Op, UnOp, Value};

const ARITHMETIC: i64 = 2;
const DIVISION: i64 = 6;
/// A move between lanes is an instruction, and lengthens a chain too.
const SHUFFLE: i64 = 3;
/// By the number of lanes. Three take two accesses, so that nothing beyond them is touched.
const ACCESS: [i64; 5] = [0, 0, 1, 0, 3];

impl Plan<'_> {
    /// The packs that grow from `seed`, and what they add to the plan's saving. The plan is left as it was.
    pub(super) fn try_seed(&mut self, seed: Bundle) -> (i64, Vec<Pack>) {
        let old = self.packs.len();
        self.grow(seed);
        let added = &self.packs[old..];
        let operands = added.iter().flat_map(|pack| pack.inputs.iter().flatten().copied());
        let users = added.iter().flat_map(|pack| &pack.lanes).flat_map(|&lane| &self.users[lane]).map(|user| user.0);
        let owners = operands.chain(users).filter_map(|value| self.owner[value]);
        let mut neighbours: Vec<_> = owners.map(|(pack, _)| pack).filter(|&pack| pack < old).collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        let around = |plan: &Plan| neighbours.iter().map(|&pack| plan.saving(&plan.packs[pack])).sum::<i64>();
        let after = around(self) + added.iter().map(|pack| self.saving(pack)).sum::<i64>();
        let added = self.undo(old);
        (after - around(self), added)
    }

    fn weight(&self, block: Label) -> i64 {
        if self.flow.cold[block] { 0 } else { 8_i64.pow(self.flow.loops.depth[block].min(6)) }
    }

    fn weight_of(&self, value: Value) -> i64 {
        self.weight(self.proc.insts[value].block)
    }

    fn saving(&self, pack: &Pack) -> i64 {
        let (first, others) = (pack.lanes[0], pack.lanes.len() as i64 - 1);
        let own = match self.proc.op(first) {
            Op::Load(_) | Op::Store(_) => ACCESS[pack.lanes.len()],
            Op::Phi => 0,
            Op::Binary(BinOp::Div) | Op::Unary(UnOp::Sqrt) => DIVISION * others,
            _ => ARITHMETIC * others,
        };
        let inputs = pack.inputs.iter().enumerate();
        own * self.weight_of(first)
            - inputs.map(|(index, input)| self.gathering(input, self.place_of_input(pack, index))).sum::<i64>()
            - pack.lanes[1..].iter().map(|&lane| self.extraction(lane)).sum::<i64>()
    }

    /// The cost of having `bundle` in one register in `block`. What is invariant there is gathered further out.
    fn gathering(&self, bundle: &[Value], block: Label) -> i64 {
        let moves = match self.source(bundle) {
            Some((_, in_order)) => i64::from(!in_order),
            None if bundle.iter().all(|&value| self.proc.op(value).is_floating()) => 0,
            None if bundle.iter().all(|&value| value == bundle[0]) => 1,
            None => bundle.len() as i64 - 1,
        };
        let latest = bundle.iter().map(|&value| self.weight_of(value)).max().unwrap_or(0);
        SHUFFLE * moves * latest.min(self.weight(block))
    }

    /// The cost of having `lane` as a scalar for the users that are in no pack. Exits read lanes where they are.
    fn extraction(&self, lane: Value) -> i64 {
        let scalar = self.users[lane].iter().filter(|(user, _)| self.owner[*user].is_none());
        SHUFFLE * scalar.map(|&(_, block)| self.weight(block)).max().unwrap_or(0).min(self.weight_of(lane))
    }
}
