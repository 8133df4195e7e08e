//! Compares, and what consumes them. A compare is repeated at each branch, guard and select that uses it.

use regalloc2::VReg;

use super::Selector;
use crate::arm64::encoding::*;
use crate::arm64::inst::Arg;
use crate::arm64::inst::cc::*;
use crate::ir::{BinOp, Cond, Op, Value, eval};
use crate::machine::function::Cc;

/// The test for each `Cond`. A float compare that meets a NaN sets carry and overflow.
const INT_TESTS: [Cc; 10] = [EQ, NE, LT, LE, GT, GE, LO, LS, HI, HS];
const FLOAT_TESTS: [Cc; 10] = [EQ, NE, MI, LS, GT, GE, LT, LE, HI, PL];

fn when(cc: Cc) -> u32 {
    u32::from(cc.0) << 12
}

impl Selector<'_> {
    pub(super) fn condition(&mut self, value: Value) -> Cc {
        if let Op::Compare(cond) = self.proc.op(value) {
            return self.compare(cond, self.proc.arg(value, 0), self.proc.arg(value, 1));
        }
        self.test(value);
        NE
    }

    fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Cc {
        let ty = self.proc.ty(a);
        if ty.is_float() {
            let left = self.read(a, RN);
            if self.proc.as_bits(b).is_some_and(|bits| eval::to_f64(ty, bits) == 0.0) {
                self.emit(FCMP_ZERO | precision(ty), &[left]);
            } else {
                let right = self.read(b, RM);
                self.emit(FCMP | precision(ty), &[left, right]);
            }
            return FLOAT_TESTS[cond as usize];
        }
        match self.proc.as_int(b) {
            Some(0) if matches!(cond, Cond::Eq | Cond::Ne) => self.test(a),
            known => self.set_flags(SUBS, known.and_then(|value| arithmetic(SUBS_IMM, value)), a, b),
        }
        INT_TESTS[cond as usize]
    }

    /// Sets the zero flag by `value`, and the others to no purpose.
    fn test(&mut self, value: Value) {
        match self.foldable(value, BinOp::And) {
            Some((a, b)) => self.set_flags(ANDS, self.proc.as_bits(b).and_then(|bits| logical(ANDS_IMM, bits)), a, b),
            None => self.set_flags(SUBS, Some(SUBS_IMM), value, value),
        }
    }

    /// Uses the instruction that has `b` within it, if there is one.
    fn set_flags(&mut self, word: u32, with_immediate: Option<u32>, a: Value, b: Value) {
        let left = self.read(a, RN);
        if let Some(word) = with_immediate {
            return self.emit(word, &[Arg::Zero(RD), left]);
        }
        let (b, shift) = self.shifted(b);
        let right = self.read(b, RM);
        self.emit(word | shift, &[Arg::Zero(RD), left, right]);
    }

    pub(super) fn compare_value(&mut self, to: VReg, cond: Cond, a: Value, b: Value) {
        let cc = self.compare(cond, a, b);
        self.emit(CSINC | when(cc.negated()), &[Arg::write(to), Arg::Zero(RN), Arg::Zero(RM)]);
    }

    pub(super) fn select(&mut self, to: VReg, cond: Value, yes: Value, no: Value) {
        let ty = self.proc.ty(yes);
        let args = [Arg::write(to), self.read_or_zero(yes, RN), self.read_or_zero(no, RM)];
        let cc = self.condition(cond);
        self.emit(if ty.is_float() { FCSEL | precision(ty) } else { CSEL } | when(cc), &args);
    }
}
