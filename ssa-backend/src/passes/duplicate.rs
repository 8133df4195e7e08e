//! Copies blocks onto edges, and afterwards restores SSA for all the copies at once.
//!
//! A value that has copies is treated as a variable with several assignments. It gets phis at the iterated dominance
//! frontier of those, and a walk of the dominator tree gives each use the assignment that reaches it. Phis that
//! turn out unused are left for dead-code removal.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::cfg::{Cfg, Dominators, Pred};
use crate::ir::{Label, Proc, Table, Value};

pub(super) struct Duplicator {
    /// Whether a value is used outside its own block.
    escapes: Table<Value, bool>,
    /// Each escaping value that was copied, and the copy.
    copies: Vec<(Value, Value)>,
    changed: bool,
}

impl Duplicator {
    pub fn new(proc: &Proc, cfg: &Cfg) -> Self {
        let mut escapes = proc.value_table(false);
        for &block in &cfg.order {
            proc.uses_in(block).for_each(|value| escapes[value] |= proc.insts[value].block != block);
        }
        Duplicator { escapes, copies: Vec::new(), changed: false }
    }

    /// Gives `preds` a copy of `block` to themselves.
    pub fn duplicate(&mut self, proc: &mut Proc, block: Label, preds: &[Pred]) -> Label {
        let (label, mut copy) = (proc.add_block(), proc.blocks[block].clone());
        let mut renamed = FxHashMap::default();
        for value in copy.phis.iter_mut().chain(&mut copy.insts) {
            let inst = proc.insts[*value].clone();
            let original = std::mem::replace(value, proc.create(label, inst.op, inst.ty, &inst.args));
            renamed.insert(original, *value);
            if self.escapes[original] {
                self.copies.push((original, *value));
            }
        }
        proc.blocks[label] = copy;
        proc.map_uses(label, |_, value| *renamed.get(&value).unwrap_or(&value));
        preds.iter().for_each(|&pred| proc.edge_mut(pred).target = label);
        self.changed = true;
        label
    }

    /// Returns whether any block was copied.
    pub fn finish(mut self, proc: &mut Proc) -> bool {
        if !self.copies.is_empty() {
            let cfg = Cfg::new(proc);
            let dominators = Dominators::new(proc, &cfg);
            self.place_phis(proc, &cfg, &dominators);
            self.rename(proc, &cfg, &dominators);
        }
        self.changed
    }

    /// The input on each edge is the variable itself, which renaming treats as any other use.
    fn place_phis(&mut self, proc: &mut Proc, cfg: &Cfg, dominators: &Dominators) {
        let mut frontiers = proc.block_table(SmallVec::<Label, 2>::new());
        for &merge in &cfg.order {
            for pred in &cfg.preds[merge] {
                let mut block = pred.block;
                while block != dominators.parent[merge] && frontiers[block].last() != Some(&merge) {
                    frontiers[block].push(merge);
                    block = dominators.parent[block];
                }
            }
        }
        let mut merged = proc.block_table(None);
        let mut phis = Vec::new();
        self.copies.sort_unstable();
        for copies in self.copies.chunk_by(|a, b| a.0 == b.0) {
            let variable = copies[0].0;
            let assignments = copies.iter().map(|copy| copy.1).chain([variable]);
            let mut work: Vec<_> = assignments.map(|value| proc.insts[value].block).collect();
            while let Some(block) = work.pop() {
                for &merge in &frontiers[block] {
                    if merged[merge].replace(variable) != Some(variable) {
                        // First among the phis, so that an assignment in the same block overrides it.
                        phis.push((variable, proc.add_phi(merge, proc.ty(variable))));
                        proc.blocks[merge].phis.rotate_right(1);
                        cfg.preds[merge].iter().for_each(|&pred| proc.edge_mut(pred).args.insert(0, variable));
                        work.push(merge);
                    }
                }
            }
        }
        self.copies.extend(phis);
    }

    fn rename(&self, proc: &mut Proc, cfg: &Cfg, dominators: &Dominators) {
        let mut variable_of = proc.value_table(None);
        for &(variable, copy) in &self.copies {
            (variable_of[variable], variable_of[copy]) = (Some(variable), Some(variable));
        }
        let mut assignments: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for block in dominators.preorder(cfg) {
            // Within its own block a value is used only after its definition, so all can be recorded first.
            for &value in proc.blocks[block].phis.iter().chain(&proc.blocks[block].insts) {
                if let Some(variable) = variable_of[value] {
                    assignments.entry(variable).or_default().push(value);
                }
            }
            proc.map_uses(block, |proc, value| {
                if variable_of.0.get(value.0 as usize) != Some(&Some(value)) {
                    return value;
                }
                let stack = assignments.entry(value).or_default();
                while stack.pop_if(|&mut last| !dominators.dominates(proc.insts[last].block, block)).is_some() {}
                // Only an unused phi asks where nothing is assigned yet.
                stack.last().copied().unwrap_or_else(|| proc.constant(proc.ty(value), 0))
            });
        }
    }
}
