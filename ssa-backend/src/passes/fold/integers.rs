//! Rules for integer arithmetic.

use super::{Folder, Range};
use crate::ir::{BinOp, Cond, Op, Type, UnOp, Value, eval};

impl Folder<'_> {
    pub(super) fn simplify_int_unary(&mut self, op: UnOp, a: Value) -> Option<Value> {
        if let Some(access) = op.extends() {
            if self.range(a).is_within(Range::of_access(access)) {
                return Some(a);
            }
            let low = self.without_extension(a, access.bytes())?;
            return Some(self.unary(op, low));
        }
        if op == UnOp::Neg
            && let Some((x, y)) = self.as_binary(a, BinOp::Sub)
        {
            return Some(self.binary(BinOp::Sub, y, x));
        }
        self.as_unary(a, op)
    }

    /// Something simpler that agrees with `value` in the low `bytes`.
    pub(super) fn without_extension(&self, value: Value, bytes: u32) -> Option<Value> {
        let keeps_low_bytes = match self.proc.op(value) {
            Op::Unary(op) => op.extends()?.bytes() >= bytes,
            _ => self.as_with_int(value, BinOp::And)?.1.trailing_ones() >= 8 * bytes,
        };
        keeps_low_bytes.then(|| self.proc.arg(value, 0))
    }

    pub(super) fn simplify_int_binary(&mut self, op: BinOp, a: Value, b: Value) -> Option<Value> {
        use BinOp::*;
        if let Some(constant) = self.proc.as_int(b) {
            return self.simplify_with_constant(op, a, constant);
        }
        // The operand of `value`, an `op`, that is not `known`.
        let other = |value, op, known| match self.as_binary(value, op)? {
            (x, y) | (y, x) if x == known => Some(y),
            _ => None,
        };
        match op {
            Sub | Xor if a == b => Some(self.proc.int(0)),
            And | Or if a == b => Some(a),
            Sub if self.proc.as_int(a) == Some(0) => Some(self.unary(UnOp::Neg, b)),
            Shl | Sar | Shr if self.proc.as_int(a) == Some(0) => Some(a),
            Add | Sub => {
                if let Some(rest) = other(a, Add, b).filter(|_| op == Sub) {
                    return Some(rest);
                }
                if let Some(x) = self.as_unary(a, UnOp::Neg).filter(|_| op == Add) {
                    return Some(self.binary(Sub, b, x));
                }
                let y = self.as_unary(b, UnOp::Neg)?;
                Some(self.binary(if op == Add { Sub } else { Add }, a, y))
            }
            Xor => other(a, Xor, b).or(other(b, Xor, a)),
            And | Or => [(a, b), (b, a)].into_iter().find_map(|(whole, part)| {
                let absorbed = other(whole, if op == And { Or } else { And }, part).map(|_| part);
                absorbed.or(other(whole, op, part).map(|_| whole))
            }),
            Shl | Sar | Shr => {
                let (count, _) = self.as_with_int(b, And).filter(|(_, mask)| mask & 63 == 63)?;
                Some(self.binary(op, a, count))
            }
            Div | Rem if self.range(a).low >= 0 && self.range(b).low >= 0 => {
                Some(self.binary(if op == Div { UDiv } else { URem }, a, b))
            }
            _ => None,
        }
    }

    fn simplify_with_constant(&mut self, op: BinOp, a: Value, c: i64) -> Option<Value> {
        use BinOp::*;
        let range = self.range(a);
        Some(match (op, c) {
            (Add | Or | Xor | Shl | Sar | Shr, 0) | (Mul | Div | UDiv, 1) => a,
            (Mul | MulHi | UMulHi, 0) | (Rem | URem, 1) | (Rem, -1) => self.proc.int(0),
            (Mul | Div, -1) => self.unary(UnOp::Neg, a),
            (Xor, -1) => self.unary(UnOp::Not, a),
            (Or, -1) => self.proc.int(-1),
            (And, _) if range.bits() & c == 0 => self.proc.int(0),
            (And, _) if range.bits() & !c == 0 => a,
            (Xor, 1) if matches!(self.proc.op(a), Op::Compare(_)) => self.compare_int(Cond::Eq, a, 0),
            (Sub, _) => self.with_int(Add, a, c.wrapping_neg()),
            (Shl | Sar | Shr, ..0 | 64..) => self.with_int(op, a, c & 63),
            (Rem | URem, 1..) if range.low >= 0 && range.high < c => a,
            _ => return self.merge_constants(op, a, c).or_else(|| self.reduce_strength(op, a, c)),
        })
    }

    /// `(x op inner) op c` as one operation.
    fn merge_constants(&mut self, op: BinOp, a: Value, c: i64) -> Option<Value> {
        use BinOp::*;
        if op == And
            && let Some(low) = self.without_extension(a, (71 - c.leading_zeros()) / 8)
        {
            return Some(self.with_int(And, low, c));
        }
        let (x, inner) = self.as_with_int(a, op)?;
        Some(match op {
            Add | Mul | And | Or | Xor => {
                self.with_int(op, x, eval::binary(op, Type::I64, inner as u64, c as u64)? as i64)
            }
            Shl | Shr if (inner & 63) + c > 63 => self.proc.int(0),
            Shl | Shr | Sar => self.with_int(op, x, ((inner & 63) + c).min(63)),
            _ => return None,
        })
    }

    /// A multiplication becomes a shift, after one by 3, 5 or 9 if need be, since an address can absorb those.
    fn reduce_strength(&mut self, op: BinOp, a: Value, c: i64) -> Option<Value> {
        let shift = i64::from(c.trailing_zeros());
        if op != BinOp::Mul || !matches!((c as u64 >> shift, shift), (1, _) | (3 | 5 | 9, 1..=3)) {
            return None;
        }
        let odd = self.with_int(BinOp::Mul, a, (c as u64 >> shift) as i64);
        Some(self.with_int(BinOp::Shl, odd, shift))
    }
}
