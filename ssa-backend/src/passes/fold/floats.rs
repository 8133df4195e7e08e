//! Rules for floats. Nothing is reassociated, and signed zeros are respected.

use super::{Folder, Range};
use crate::ir::{BinOp, Op, Type, UnOp, Value, eval};

/// The integers that an `f64` holds exactly.
const EXACT: Range = Range { low: -(1 << 53), high: 1 << 53 };

impl Folder<'_> {
    /// The `f32` that `value` is the exact widening of.
    pub(super) fn narrowed(&mut self, value: Value) -> Option<Value> {
        match self.proc.as_bits(value) {
            Some(bits) => {
                let narrow = eval::unary(UnOp::F64ToF32, Type::F64, bits);
                (eval::unary(UnOp::F32ToF64, Type::F32, narrow) == bits).then(|| self.proc.constant(Type::F32, narrow))
            }
            None => self.as_unary(value, UnOp::F32ToF64),
        }
    }

    pub(super) fn simplify_float_unary(&mut self, op: UnOp, a: Value) -> Option<Value> {
        use UnOp::*;
        if op == F64ToF32 {
            return self.compute_narrow(a);
        }
        let Op::Unary(inner) = self.proc.op(a) else { return None };
        let x = self.proc.arg(a, 0);
        Some(match (op, inner) {
            (Neg, Neg) | (FloatToBits, BitsToF64) => x,
            (BitsToF32 | BitsToF64, FloatToBits) if op.result_type(Type::I64) == Some(self.proc.ty(x)) => x,
            (FloatToBits, BitsToF32) => self.unary(Zext32, x),
            (Floor | Ceil | Trunc, Floor | Ceil | Trunc | IntToF32 | IntToF64) => a,
            (Abs, Abs | Neg) | (FloatToInt | FloatToInt32, F32ToF64 | Trunc) => self.unary(op, x),
            (FloatToInt, IntToF64) if self.range(x).is_within(EXACT) => x,
            _ => return None,
        })
    }

    /// `wide` rounded to `f32`, without the detour. An `f64` has more than twice the digits, so for one operation on
    /// `f32` operands, rounding twice gives the same as rounding once.
    fn compute_narrow(&mut self, wide: Value) -> Option<Value> {
        use UnOp::*;
        let (op, mut args) = self.parts(wide);
        let floats = match op {
            Op::Unary(F32ToF64) => return Some(args[0]),
            Op::Unary(IntToF64) if self.range(args[0]).is_within(EXACT) => return Some(self.unary(IntToF32, args[0])),
            Op::Unary(Neg | Abs | Sqrt | Floor | Ceil | Trunc) | Op::Binary(_) => &mut args[..],
            Op::Select => &mut args[1..],
            _ => return None,
        };
        for arg in floats {
            *arg = self.narrowed(*arg)?;
        }
        Some(self.make(op, Type::F32, &args))
    }

    pub(super) fn simplify_float_binary(&mut self, op: BinOp, a: Value, b: Value) -> Option<Value> {
        use BinOp::*;
        let ty = self.proc.ty(a);
        if let Some(y) = self.as_unary(b, UnOp::Neg).filter(|_| matches!(op, Add | Sub)) {
            return Some(self.binary(if op == Add { Sub } else { Add }, a, y));
        }
        let c = eval::to_f64(ty, self.proc.as_bits(b)?);
        Some(match op {
            Mul | Div if c == 1.0 => a,
            Mul if c == -1.0 => self.unary(UnOp::Neg, a),
            Mul if c == 2.0 => self.binary(Add, a, a),
            Add | Sub if c == 0.0 && c.is_sign_negative() == (op == Add) => a,
            // A power of two whose reciprocal is exact in either width.
            Div if c.to_bits() << 12 == 0 && (c as f32).is_normal() => {
                let reciprocal = self.proc.constant(ty, eval::from_f64(ty, 1.0 / c));
                self.binary(Mul, a, reciprocal)
            }
            _ => return None,
        })
    }
}
