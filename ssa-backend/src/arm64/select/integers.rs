//! Integer arithmetic.

use regalloc2::VReg;

use super::Selector;
use crate::arm64::encoding::*;
use crate::arm64::inst::Arg;
use crate::ir::{Access, BinOp, Type, UnOp, Value};

impl Selector<'_> {
    pub(super) fn int_unary(&mut self, to: VReg, op: UnOp, a: Value) {
        let Some(access) = op.extends() else {
            let (a, shift) = self.shifted(a);
            let args = [Arg::write(to), Arg::Zero(RN), self.read(a, RM)];
            return self.emit(if op == UnOp::Neg { SUB } else { ORN } | shift, &args);
        };
        let word = if matches!(access, Access::I8 | Access::I16 | Access::I32) { SBFM } else { UBFM };
        self.with_one(word | bitfield(0, 8 * access.bytes() - 1), to, a);
    }

    pub(super) fn int_binary(&mut self, to: VReg, op: BinOp, a: Value, b: Value) {
        // Only the right operand can be folded.
        let rank = |value| match () {
            () if self.proc.as_int(value).is_some() => 2,
            () => u8::from(self.shifted(value).0 != value || self.product(value).is_some()),
        };
        let (a, b) = if op.commutes() && rank(a) > rank(b) { (b, a) } else { (a, b) };
        if let Some(word) = self.proc.as_int(b).and_then(|value| with_immediate(op, value)) {
            return self.with_one(word, to, a);
        }
        match op {
            BinOp::Add => self.sum(to, [ADD, MADD], a, b),
            BinOp::Sub => self.sum(to, [SUB, MSUB], a, b),
            BinOp::And => self.with_shifted(AND, to, a, b),
            BinOp::Or => self.with_shifted(ORR, to, a, b),
            BinOp::Xor => self.with_shifted(EOR, to, a, b),
            BinOp::Mul => match self.shift_and_add(b) {
                Some(count) => self.with_two(ADD | shifted(Shift::Left, count), to, a, a),
                None => self.with_two(MUL, to, a, b),
            },
            BinOp::Shl => self.with_two(LSLV, to, a, b),
            BinOp::Sar => self.with_two(ASRV, to, a, b),
            BinOp::Shr => self.with_two(LSRV, to, a, b),
            BinOp::MulHi => self.with_two(SMULH, to, a, b),
            BinOp::UMulHi => self.with_two(UMULH, to, a, b),
            BinOp::Div => self.with_two(SDIV, to, a, b),
            BinOp::UDiv => self.with_two(UDIV, to, a, b),
            BinOp::Rem => self.remainder(to, SDIV, a, b),
            BinOp::URem => self.remainder(to, UDIV, a, b),
        }
    }

    /// `value` as something and the bits that shift it within an instruction.
    pub(super) fn shifted(&self, value: Value) -> (Value, u32) {
        let shifts = [(BinOp::Shl, Shift::Left), (BinOp::Shr, Shift::Right), (BinOp::Sar, Shift::RightSigned)];
        let fold = |(op, shift)| {
            let (a, count) = self.foldable(value, op)?;
            Some((a, shifted(shift, self.proc.as_int(count)? as u32 & 63)))
        };
        shifts.into_iter().find_map(fold).unwrap_or((value, 0))
    }

    /// `n`, if `factor` is 2^n + 1.
    fn shift_and_add(&self, factor: Value) -> Option<u32> {
        let below = (self.proc.as_int(factor)? as u64).wrapping_sub(1);
        below.is_power_of_two().then(|| below.trailing_zeros())
    }

    fn product(&self, value: Value) -> Option<(Value, Value)> {
        self.foldable(value, BinOp::Mul).filter(|&(_, factor)| self.shift_and_add(factor).is_none())
    }

    fn with_shifted(&mut self, word: u32, to: VReg, a: Value, b: Value) {
        let (b, shift) = self.shifted(b);
        self.with_two(word | shift, to, a, b);
    }

    fn sum(&mut self, to: VReg, [plain, with_product]: [u32; 2], a: Value, b: Value) {
        let Some((x, y)) = self.product(b) else { return self.with_shifted(plain, to, a, b) };
        let args = [Arg::write(to), self.read(x, RN), self.read(y, RM), self.read(a, RA)];
        self.emit(with_product, &args);
    }

    fn remainder(&mut self, to: VReg, divide: u32, a: Value, b: Value) {
        let (a, b, quotient) = (self.reg(a), Arg::read(self.reg(b), RM), self.temp(Type::I64));
        self.emit(divide, &[Arg::write(quotient), Arg::read(a, RN), b]);
        self.emit(MSUB, &[Arg::write(to), Arg::read(quotient, RN), b, Arg::read(a, RA)]);
    }
}

/// The instruction that has this right operand within it.
fn with_immediate(op: BinOp, value: i64) -> Option<u32> {
    let count = value as u32 & 63;
    match op {
        BinOp::Add => arithmetic(ADD_IMM, value),
        BinOp::Sub => arithmetic(SUB_IMM, value),
        BinOp::And => logical(AND_IMM, value as u64),
        BinOp::Or => logical(ORR_IMM, value as u64),
        BinOp::Xor => logical(EOR_IMM, value as u64),
        BinOp::Shl => Some(UBFM | bitfield((64 - count) & 63, 63 - count)),
        BinOp::Shr => Some(UBFM | bitfield(count, 63)),
        BinOp::Sar => Some(SBFM | bitfield(count, 63)),
        _ => None,
    }
}
