//! What the guards and branches that dominate a point say about values there.
//!
//! A pair of values has a set of possible orderings, and a test narrows it. So `a < b` settles `a <= b`, `b > a` and
//! `a != b` alike. A value that is known to equal a constant is replaced by it.

use rustc_hash::FxHashMap;

use crate::ir::cfg::Flow;
use crate::ir::{BinOp, Cond, Label, Op, Proc, Table, Type, Value, eval};

/// One pair of operands for each way in which integers can be ordered, signed and unsigned together.
const INT_ORDERINGS: [(i64, i64); 5] = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)];
const FLOAT_ORDERINGS: [(f64, f64); 5] = [(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (0.0, f64::NAN), (f64::NAN, 0.0)];
const ANY_ORDERING: u8 = 0b11111;
/// How many conditions are drawn from one conjunction.
const MAX_IMPLIED: usize = 16;

type Pair = (Value, Value);

enum Undo {
    Orderings(Pair, u8),
    Constant(Value),
}

pub(super) struct Facts {
    orderings: FxHashMap<Pair, u8>,
    constants: Table<Value, Option<Value>>,
    /// Each change, and the block whose subtree it holds for.
    log: Vec<(Label, Undo)>,
    block: Label,
    bools: [Value; 2],
}

impl Facts {
    pub fn new(proc: &mut Proc) -> Facts {
        let bools = [proc.int(0), proc.int(1)];
        Facts {
            orderings: FxHashMap::default(),
            constants: proc.value_table(None),
            log: Vec::new(),
            block: Label::ENTRY,
            bools,
        }
    }

    pub fn enter(&mut self, proc: &Proc, flow: &Flow, block: Label) {
        while let Some((_, undo)) = self.log.pop_if(|(scope, _)| !flow.dominators.dominates(*scope, block)) {
            match undo {
                Undo::Orderings(pair, before) => _ = self.orderings.insert(pair, before),
                Undo::Constant(value) => self.constants[value] = None,
            }
        }
        self.block = block;
        let mut entries = flow.cfg.preds[block].iter().filter(|pred| !flow.dominators.dominates(block, pred.block));
        if let (Some(pred), None) = (entries.next(), entries.next())
            && proc.op(proc.terminator(pred.block)) == Op::Branch
        {
            self.learn(proc, proc.arg(proc.terminator(pred.block), 0), pred.edge == 0, |_, _| {});
        }
    }

    /// The pair that `cond` tests, and the orderings for which it is not zero.
    fn test(&self, proc: &Proc, cond: Value) -> (Pair, u8) {
        let (cond, a, b) = match proc.op(cond) {
            Op::Compare(compare) => (compare, proc.arg(cond, 0), proc.arg(cond, 1)),
            _ => (Cond::Ne, cond, self.bools[0]),
        };
        let (cond, pair) = if a <= b { (cond, (a, b)) } else { (cond.swapped(), (b, a)) };
        let holds = |&index: &usize| match (proc.ty(a), INT_ORDERINGS[index], FLOAT_ORDERINGS[index]) {
            (Type::I64, (a, b), _) => eval::compare(cond, Type::I64, a as u64, b as u64),
            (_, _, (a, b)) => eval::compare(cond, Type::F64, a.to_bits(), b.to_bits()),
        };
        (pair, (0..INT_ORDERINGS.len()).filter(holds).map(|index| 1 << index).sum())
    }

    fn decide(&self, proc: &Proc, cond: Value) -> Option<Value> {
        let (pair, wanted) = self.test(proc, cond);
        match *self.orderings.get(&pair)? {
            possible if possible & !wanted == 0 => Some(self.bools[1]),
            possible if possible & wanted == 0 => Some(self.bools[0]),
            _ => None,
        }
    }

    /// Records that `cond` is nonzero or zero from here on, and reports each value that is now a constant.
    pub fn learn(&mut self, proc: &Proc, cond: Value, holds: bool, mut on_constant: impl FnMut(Value, Value)) {
        let mut work = smallvec::SmallVec::<Value, 4>::from([cond]);
        for _ in 0..MAX_IMPLIED {
            let Some(cond) = work.pop() else { break };
            let ((a, b), wanted) = self.test(proc, cond);
            let possible = self.orderings.entry((a, b)).or_insert(ANY_ORDERING);
            self.log.push((self.block, Undo::Orderings((a, b), *possible)));
            *possible &= if holds { wanted } else { !wanted };
            // Equal floats can still differ, in the sign of zero.
            let are_equal = *possible == 1 && proc.ty(a) == Type::I64;
            let equal =
                [(a, b), (b, a)].into_iter().filter(|&(_, constant)| are_equal && proc.as_bits(constant).is_some());
            let outcome = matches!(proc.op(cond), Op::Compare(_)).then_some((cond, self.bools[usize::from(holds)]));
            for (value, constant) in equal.chain(outcome).filter(|&(value, _)| !proc.op(value).is_floating()) {
                if let Some(slot @ None) = self.constants.0.get_mut(value.0 as usize) {
                    *slot = Some(constant);
                    self.log.push((self.block, Undo::Constant(value)));
                    on_constant(value, constant);
                }
            }
            if proc.op(cond) == Op::Binary(if holds { BinOp::And } else { BinOp::Or }) {
                work.extend([proc.arg(cond, 0), proc.arg(cond, 1)]);
            }
        }
    }

    /// `value`, resolved, or the constant that it equals here.
    pub fn substitute(&self, proc: &Proc, value: Value, changed: &mut bool) -> Value {
        let value = proc.resolve(value);
        let constant = self.constants.0.get(value.0 as usize).copied().flatten();
        *changed |= constant.is_some();
        constant.unwrap_or(value)
    }

    /// Uses what is known on the operands of `value`, and on its outcome if it is a test.
    pub fn apply(&self, proc: &mut Proc, value: Value) -> bool {
        let mut changed = false;
        proc.map_args(value, |proc, arg| self.substitute(proc, arg, &mut changed));
        match proc.op(value) {
            Op::Compare(_) => {
                let Some(outcome) = self.decide(proc, value) else { return changed };
                proc.replace(value, outcome);
            }
            Op::Guard(_) | Op::Branch | Op::Select => {
                let cond = proc.arg(value, 0);
                let known = if proc.op(cond).is_floating() { Some(cond) } else { self.decide(proc, cond) };
                match known {
                    Some(known) if known == self.bools[1] && matches!(proc.op(value), Op::Guard(_)) => {
                        proc.remove(value)
                    }
                    Some(known) if known != cond => proc.insts[value].args[0] = known,
                    _ => return changed,
                }
            }
            _ => return changed,
        }
        true
    }
}
