//! Rules for compares and selects.

use super::Folder;
use crate::ir::{BinOp, Cond, Op, Type, Value, eval};

impl Folder<'_> {
    pub(super) fn simplify_compare(&mut self, cond: Cond, a: Value, b: Value) -> Option<Value> {
        match self.proc.ty(a) {
            Type::F32 | Type::F32x4 => None,
            Type::F64 => {
                let (a, b) = (self.narrowed(a)?, self.narrowed(b)?);
                Some(self.compare(cond, a, b))
            }
            Type::I64 => match self.decide(cond, a, b) {
                Some(holds) => Some(self.proc.int(holds.into())),
                None => self.simplify_against_constant(cond, a, self.proc.as_int(b)?),
            },
        }
    }

    /// The outcome of an integer compare, if the operands' ranges settle it.
    fn decide(&self, cond: Cond, a: Value, b: Value) -> Option<bool> {
        let holds = |a: i64, b: i64| eval::compare(cond, Type::I64, a as u64, b as u64);
        let is_unsigned = matches!(cond, Cond::ULt | Cond::ULe | Cond::UGt | Cond::UGe);
        let ends = |value| match self.range(value) {
            range if is_unsigned && range.low < 0 && range.high >= 0 => (0, -1),
            range => (range.low, range.high),
        };
        let ((a_low, a_high), (b_low, b_high)) = (ends(a), ends(b));
        match cond {
            _ if a == b => Some(holds(0, 0)),
            Cond::Eq | Cond::Ne => (a_high < b_low || b_high < a_low).then_some(cond == Cond::Ne),
            _ => Some(holds(a_low, b_high)).filter(|&outcome| outcome == holds(a_high, b_low)),
        }
    }

    fn simplify_against_constant(&mut self, cond: Cond, a: Value, c: i64) -> Option<Value> {
        let holds = |value: i64| eval::compare(cond, Type::I64, value as u64, c as u64);
        let (op, args) = self.parts(a);
        if self.is_bool(a) {
            // The ranges did not settle it, so it is `a` or its negation.
            return match op {
                _ if holds(1) => Some(a),
                Op::Compare(inner) => Some(self.compare(inner.negated(self.proc.ty(args[0])), args[0], args[1])),
                _ if (cond, c) != (Cond::Eq, 0) => Some(self.compare_int(Cond::Eq, a, 0)),
                _ => self.simplify_equality(cond, a, c),
            };
        }
        if op == Op::Select
            && let (Some(yes), Some(no)) = (self.proc.as_int(args[1]), self.proc.as_int(args[2]))
        {
            let arms = [yes, no].map(|arm| self.proc.int(holds(arm).into()));
            return Some(self.make(Op::Select, Type::I64, &[args[0], arms[0], arms[1]]));
        }
        self.simplify_equality(cond, a, c)
    }

    fn simplify_equality(&mut self, cond: Cond, a: Value, c: i64) -> Option<Value> {
        let (Op::Binary(op), args) = self.parts(a) else { return None };
        Some(match (cond, op, self.proc.as_int(args[1])) {
            (Cond::Eq | Cond::Ne, BinOp::Xor, Some(mask)) => self.compare_int(cond, args[0], c ^ mask),
            (Cond::Eq | Cond::Ne, BinOp::Sub | BinOp::Xor, _) if c == 0 => self.compare(cond, args[0], args[1]),
            (Cond::Eq | Cond::Ne, BinOp::Rem, Some(divisor)) if c == 0 && divisor.unsigned_abs().is_power_of_two() => {
                let low = self.with_int(BinOp::And, args[0], (divisor.unsigned_abs() - 1) as i64);
                self.compare_int(cond, low, 0)
            }
            _ => return None,
        })
    }

    /// A simpler value that is zero exactly when `cond` is; or, with `true`, exactly when it is not.
    pub(super) fn simplify_condition(&mut self, cond: Value) -> Option<(Value, bool)> {
        match self.proc.op(cond) {
            Op::Const(_) => None,
            Op::Compare(test @ (Cond::Eq | Cond::Ne)) if self.proc.as_int(self.proc.arg(cond, 1)) == Some(0) => {
                Some((self.proc.arg(cond, 0), test == Cond::Eq))
            }
            Op::Binary(BinOp::Xor) => {
                let (x, _) = self.as_with_int(cond, BinOp::Xor).filter(|&(x, mask)| mask == 1 && self.is_bool(x))?;
                Some((x, true))
            }
            _ => {
                let zero = self.proc.int(0);
                let holds = self.decide(Cond::Ne, cond, zero)?;
                Some((self.proc.int(holds.into()), false))
            }
        }
    }

    pub(super) fn simplify_select(&mut self, cond: Value, yes: Value, no: Value) -> Option<Value> {
        if yes == no {
            return Some(yes);
        }
        if let Some((cond, negated)) = self.simplify_condition(cond) {
            let args = if negated { [cond, no, yes] } else { [cond, yes, no] };
            return Some(self.make(Op::Select, self.proc.ty(yes), &args));
        }
        match (self.proc.as_int(yes)?, self.proc.as_int(no)?) {
            (1, 0) => Some(self.compare_int(Cond::Ne, cond, 0)),
            (0, 1) => Some(self.compare_int(Cond::Eq, cond, 0)),
            _ => None,
        }
    }
}
