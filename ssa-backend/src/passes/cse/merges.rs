//! Settles the accesses whose redundancy depends on a merge, now that the contents at the end of every block are
//! known. A load becomes a phi if every path supplies its cell; a store goes if every path has its value there.
//!
//! A path that lacks the cell may get a load of its own, but only one that cannot fault where the original would not:
//! the original has to follow with no guard, call or branch between, or the cell has to be in the stack area.

use rustc_hash::FxHashMap;

use super::memory::{Cell, Contents, Memory, Pending, forward};
use crate::ir::cfg::Flow;
use crate::ir::{Label, Op, Proc, Type, Value};
use crate::passes::edges::{EdgeCode, is_worth_completing};

/// How many merges are looked through for one access.
const MAX_MERGES: usize = 16;

struct Settler<'a> {
    flow: &'a Flow,
    memory: &'a Memory<'a>,
    phis: FxHashMap<(Label, Cell, Type), Value>,
}

pub(super) fn settle(proc: &mut Proc, flow: &Flow, memory: &Memory, code: &mut EdgeCode) -> bool {
    let mut settler = Settler { flow, memory, phis: FxHashMap::default() };
    let mut changed = false;
    for pending in &memory.pending {
        match proc.op(pending.access) {
            Op::Load(mem) => {
                if let Some(phi) = settler.phi_for(proc, pending, code) {
                    changed |= forward(proc, pending.access, mem.access, phi);
                }
            }
            _ => {
                let stored = proc.arg(pending.access, 1);
                let is_there = |_, contents: &[_]| {
                    contents
                        .iter()
                        .all(|&held| matches!(held, Some(Contents::Merge(_))) || held == Some(Contents::Value(stored)))
                };
                if settler.explore(proc, pending, |_| false, is_there).is_some() {
                    proc.remove(pending.access);
                    changed = true;
                }
            }
        }
    }
    changed
}

impl Settler<'_> {
    /// What the cell holds on each edge into `merge`.
    fn inputs(&self, proc: &Proc, merge: Label, cell: Cell) -> Vec<Option<Contents>> {
        self.flow.cfg.preds[merge].iter().map(|pred| self.memory.contents_at_end(proc, pred.block, cell)).collect()
    }

    /// The merges that the access depends on and that are not done, if `accepts` the inputs of them all.
    fn explore(
        &self,
        proc: &Proc,
        pending: &Pending,
        is_done: impl Fn(Label) -> bool,
        accepts: impl Fn(Label, &[Option<Contents>]) -> bool,
    ) -> Option<Vec<Label>> {
        let mut merges = Vec::from_iter(Some(pending.merge).filter(|&merge| !is_done(merge)));
        let mut next = 0;
        while let Some(&merge) = merges.get(next) {
            let inputs = self.inputs(proc, merge, pending.cell);
            if next == MAX_MERGES || !accepts(merge, &inputs) {
                return None;
            }
            for input in inputs {
                if let Some(Contents::Merge(earlier)) = input
                    && !is_done(earlier)
                    && !merges.contains(&earlier)
                {
                    merges.push(earlier);
                }
            }
            next += 1;
        }
        Some(merges)
    }

    fn phi_for(&mut self, proc: &mut Proc, pending: &Pending, code: &mut EdgeCode) -> Option<Value> {
        let (cell, ty, flow) = (pending.cell, proc.ty(pending.access), self.flow);
        let accepts = |merge: Label, inputs: &[Option<Contents>]| {
            let has_it = |index: usize| inputs[index].is_some();
            let may_reload = |index: usize| {
                pending.is_anticipated && merge == pending.merge
                    || cell.is_on_stack(proc) && flow.cold[flow.cfg.preds[merge][index].block]
            };
            inputs.iter().all(|&input| !matches!(input, Some(Contents::Value(value)) if proc.ty(value) != ty))
                && ((0..inputs.len()).all(has_it)
                    || (0..inputs.len()).all(|index| has_it(index) || may_reload(index))
                        && is_worth_completing(flow, merge, has_it))
        };
        let merges = self.explore(proc, pending, |merge| self.phis.contains_key(&(merge, cell, ty)), accepts)?;
        for &merge in &merges {
            self.phis.insert((merge, cell, ty), proc.add_phi(merge, ty));
        }
        for merge in merges {
            for (&pred, input) in flow.cfg.preds[merge].iter().zip(self.inputs(proc, merge, cell)) {
                let input = match input {
                    Some(Contents::Value(value)) => value,
                    Some(Contents::Merge(earlier)) => self.phis[&(earlier, cell, ty)],
                    None => code.add_copy(proc, pred, pending.access, &[cell.base]),
                };
                proc.edge_mut(pred).args.push(input);
            }
        }
        Some(self.phis[&(pending.merge, cell, ty)])
    }
}
