//! Rules for memory accesses, guards and branches. These change an instruction in place.

use super::Folder;
use crate::ir::{Args, BinOp, Cond, Label, Mem, Op, Value};

/// A guard on a longer conjunction is split over several rounds.
const MAX_SPLITS: usize = 32;

impl Folder<'_> {
    pub(super) fn simplify_effect(&mut self, value: Value) {
        match self.proc.op(value) {
            Op::Load(mem) => self.fold_offset(value, mem, Op::Load),
            Op::AtomicAdd(mem) => self.fold_offset(value, mem, Op::AtomicAdd),
            Op::Store(mem) => {
                self.fold_offset(value, mem, Op::Store);
                if let Some(low) = self.without_extension(self.proc.arg(value, 1), mem.access.bytes()) {
                    self.set_arg(value, 1, low);
                }
            }
            Op::Guard(exit) => self.simplify_guard(value, exit),
            _ => {}
        }
    }

    fn set_arg(&mut self, value: Value, index: usize, arg: Value) {
        self.changed |= std::mem::replace(&mut self.proc.insts[value].args[index], arg) != arg;
    }

    /// Accesses near one another get one base, so that their offsets can be compared.
    fn fold_offset(&mut self, value: Value, mem: Mem, op: fn(Mem) -> Op) {
        let base = self.proc.arg(value, 0);
        let parts = match self.proc.op(base) {
            Op::Stack(offset) => Some((self.proc.stack_address(0), offset.into())),
            _ => self.as_with_int(base, BinOp::Add),
        };
        if let Some((base, extra)) = parts
            && let Some(offset) = i32::try_from(extra).ok().and_then(|extra| extra.checked_add(mem.offset))
        {
            self.proc.insts[value].op = op(Mem { offset, ..mem });
            self.set_arg(value, 0, base);
        }
    }

    fn simplify_guard(&mut self, guard: Value, exit: u32) {
        let mut cond = self.guarded(self.proc.arg(guard, 0));
        for _ in 0..MAX_SPLITS {
            let Some((first, second)) = self.conjuncts(cond) else { break };
            let mut args = self.proc.insts[guard].args.clone();
            args[0] = first;
            let earlier = self.proc.create(self.block, Op::Guard(exit), None, &args);
            self.keep(earlier);
            cond = self.guarded(second);
        }
        self.set_arg(guard, 0, cond);
        match self.proc.as_int(cond) {
            Some(0) => self.proc.rewrite(guard, Op::Exit(exit), &Args::from(self.proc.insts[guard].state())),
            Some(_) => self.proc.remove(guard),
            None => return,
        }
        self.changed = true;
    }

    /// The simplest condition that a guard can test in place of `cond`.
    fn guarded(&mut self, cond: Value) -> Value {
        match self.simplify_condition(cond) {
            Some((simpler, false)) => simpler,
            Some((negated, true)) if !matches!(self.proc.op(cond), Op::Compare(_)) => {
                self.compare_int(Cond::Eq, negated, 0)
            }
            _ => cond,
        }
    }

    /// Two conditions that both hold exactly when `cond` does.
    fn conjuncts(&mut self, cond: Value) -> Option<(Value, Value)> {
        if let Some((a, b)) = self.as_binary(cond, BinOp::And) {
            return (self.is_bool(a) && self.is_bool(b)).then_some((a, b));
        }
        let (negated, _) = self.simplify_condition(cond).filter(|&(_, negated)| negated)?;
        let (a, b) = self.as_binary(negated, BinOp::Or).filter(|_| self.is_bool(negated))?;
        Some((self.compare_int(Cond::Eq, a, 0), self.compare_int(Cond::Eq, b, 0)))
    }

    /// Simplifies the test that ends `block`, and removes the edges that cannot be taken.
    pub(super) fn cut_edges(&mut self, block: Label) {
        let terminator = self.proc.terminator(block);
        match self.proc.op(terminator) {
            Op::Exit(_) => return self.proc.blocks[block].edges.clear(),
            Op::Branch => {
                while let Some((cond, negated)) = self.simplify_condition(self.proc.arg(terminator, 0)) {
                    self.set_arg(terminator, 0, cond);
                    self.proc.blocks[block].edges.swap(0, negated.into());
                }
            }
            Op::Switch => {}
            _ => return,
        }
        let known = self.proc.as_bits(self.proc.arg(terminator, 0));
        if let Some(index) = known.and_then(|bits| self.proc.edge_taken(block, bits)) {
            let edge = self.proc.blocks[block].edges[index].clone();
            // A block that is always reached is no colder than the way to it.
            self.proc.blocks[edge.target].cold &= self.cfg.preds[edge.target].len() > 1;
            self.proc.set_jump(block, edge);
            self.changed = true;
        }
    }
}
