//! The meaning of the pure operations, on raw bits. The builder, the folder and the interpreter all use it.

use std::cmp::Ordering;

use super::{BinOp, Cond, Op, Proc, Type, UnOp, Value};

/// The value of a float of either width. Widening is exact.
pub(crate) fn to_f64(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f64::from(f32::from_bits(bits as u32)) } else { f64::from_bits(bits) }
}

/// Rounds to `ty`. One `f64` operation on `f32` operands, then this, equals the `f32` operation.
pub(crate) fn from_f64(ty: Type, value: f64) -> u64 {
    if ty == Type::F32 { u64::from((value as f32).to_bits()) } else { value.to_bits() }
}

pub(crate) fn sign_bit(ty: Type) -> u64 {
    if ty == Type::F32 { 1 << 31 } else { 1 << 63 }
}

/// Truncates to an integer of `bits` bits as the host's conversion instruction does.
fn truncate(value: f64, bits: u32) -> u64 {
    let min = i64::MIN >> (64 - bits);
    let in_range = value.trunc() >= min as f64 && value < -(min as f64);
    let saturates = !cfg!(target_arch = "x86_64");
    (if in_range || saturates { (value as i64).clamp(min, !min) } else { min }) as u64
}

pub(crate) fn unary(op: UnOp, ty: Type, a: u64) -> u64 {
    let float = to_f64(ty, a);
    match op {
        UnOp::Neg if ty.is_float() => a ^ sign_bit(ty),
        UnOp::Neg => a.wrapping_neg(),
        UnOp::Not => !a,
        UnOp::Abs => a & !sign_bit(ty),
        UnOp::Sqrt => from_f64(ty, float.sqrt()),
        UnOp::Floor => from_f64(ty, float.floor()),
        UnOp::Ceil => from_f64(ty, float.ceil()),
        UnOp::Trunc => from_f64(ty, float.trunc()),
        UnOp::Sext8 => a as i8 as u64,
        UnOp::Sext16 => a as i16 as u64,
        UnOp::Sext32 => a as i32 as u64,
        UnOp::Zext8 => u64::from(a as u8),
        UnOp::Zext16 => u64::from(a as u16),
        UnOp::Zext32 | UnOp::BitsToF32 => u64::from(a as u32),
        UnOp::IntToF32 => u64::from((a as i64 as f32).to_bits()),
        UnOp::IntToF64 => (a as i64 as f64).to_bits(),
        UnOp::FloatToInt => truncate(float, 64),
        UnOp::FloatToInt32 => truncate(float, 32),
        UnOp::F32ToF64 => from_f64(Type::F64, float),
        UnOp::F64ToF32 => from_f64(Type::F32, float),
        UnOp::BitsToF64 | UnOp::FloatToBits => a,
    }
}

/// `None` where the machine would trap.
pub(crate) fn binary(op: BinOp, ty: Type, a: u64, b: u64) -> Option<u64> {
    if ty.is_float() {
        let (a, b) = (to_f64(ty, a), to_f64(ty, b));
        let result = match op {
            BinOp::Add => a + b,
            BinOp::Sub => a - b,
            BinOp::Mul => a * b,
            BinOp::Div => a / b,
            _ => return None,
        };
        return Some(from_f64(ty, result));
    }
    let (signed_a, signed_b) = (a as i64, b as i64);
    Some(match op {
        BinOp::Add => a.wrapping_add(b),
        BinOp::Sub => a.wrapping_sub(b),
        BinOp::Mul => a.wrapping_mul(b),
        BinOp::Div => signed_a.checked_div(signed_b)? as u64,
        BinOp::Rem => signed_a.checked_rem(signed_b)? as u64,
        BinOp::UDiv => a.checked_div(b)?,
        BinOp::URem => a.checked_rem(b)?,
        BinOp::MulHi => ((i128::from(signed_a) * i128::from(signed_b)) >> 64) as u64,
        BinOp::UMulHi => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        BinOp::And => a & b,
        BinOp::Or => a | b,
        BinOp::Xor => a ^ b,
        BinOp::Shl => a << (b & 63),
        BinOp::Sar => (signed_a >> (b & 63)) as u64,
        BinOp::Shr => a >> (b & 63),
    })
}

pub(crate) fn compare(cond: Cond, ty: Type, a: u64, b: u64) -> bool {
    let is_u = matches!(cond, Cond::ULt | Cond::ULe | Cond::UGt | Cond::UGe);
    let order = match ty {
        Type::I64 if is_u => Some(a.cmp(&b)),
        Type::I64 => Some((a as i64).cmp(&(b as i64))),
        _ => to_f64(ty, a).partial_cmp(&to_f64(ty, b)),
    };
    let Some(order) = order else { return is_u || cond == Cond::Ne };
    match cond {
        Cond::Eq => order == Ordering::Equal,
        Cond::Ne => order != Ordering::Equal,
        Cond::Lt | Cond::ULt => order == Ordering::Less,
        Cond::Le | Cond::ULe => order != Ordering::Greater,
        Cond::Gt | Cond::UGt => order == Ordering::Greater,
        Cond::Ge | Cond::UGe => order != Ordering::Less,
    }
}

/// Applies an arithmetic opcode to operands of type `ty`, which `operand` supplies by index.
pub(crate) fn apply(op: Op, ty: Type, operand: impl Fn(usize) -> Option<u64>) -> Option<u64> {
    match op {
        Op::Unary(op) => Some(unary(op, ty, operand(0)?)),
        Op::Binary(op) => binary(op, ty, operand(0)?, operand(1)?),
        Op::Compare(cond) => Some(u64::from(compare(cond, ty, operand(0)?, operand(1)?))),
        Op::Select => operand(if operand(0)? != 0 { 1 } else { 2 }),
        _ => None,
    }
}

impl Proc {
    /// The result of an instruction whose operands decide it at compile time.
    pub(crate) fn evaluate(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let first = *args.first()?;
        match (op, self.op(first)) {
            (Op::Select, Op::Const(bits)) => Some(args[if bits != 0 { 1 } else { 2 }]),
            (Op::Binary(BinOp::Add), Op::Stack(offset)) => {
                let sum = i64::from(offset).checked_add(self.as_int(args[1])?)?;
                // The margin leaves room for the distance from the stack pointer to the area.
                (sum.unsigned_abs() <= Proc::MAX_STACK_BYTES).then(|| self.stack_address(sum as i32))
            }
            (_, Op::Const(_)) => {
                let bits = apply(op, self.ty(first), |index| self.as_bits(args[index]))?;
                Some(self.constant(ty, bits))
            }
            _ => None,
        }
    }
}
