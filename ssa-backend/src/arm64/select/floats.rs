//! Float arithmetic and conversions. Conversions to integers saturate, and give 0 for NaN.

use regalloc2::VReg;

use super::Selector;
use crate::arm64::encoding::*;
use crate::arm64::inst::Arg;
use crate::ir::{BinOp, Type, UnOp, Value};

impl Selector<'_> {
    pub(super) fn float_binary(&mut self, to: VReg, op: BinOp, a: Value, b: Value) {
        let word = match op {
            BinOp::Add => FADD,
            BinOp::Sub => FSUB,
            BinOp::Mul => FMUL,
            _ => FDIV,
        };
        self.with_two(word | precision(self.proc.ty(a)), to, a, b);
    }

    pub(super) fn float_unary(&mut self, to: VReg, op: UnOp, a: Value) {
        // The type that the instruction names: the operand's, unless that is the integer.
        let ty = self.proc.ty(if self.proc.ty(a).is_float() { a } else { self.root });
        let word = match op {
            UnOp::Neg => FNEG,
            UnOp::Abs => FABS,
            UnOp::Sqrt => FSQRT,
            UnOp::Floor => FRINTM,
            UnOp::Ceil => FRINTP,
            UnOp::Trunc => FRINTZ,
            UnOp::F32ToF64 => FCVT_TO_DOUBLE,
            UnOp::F64ToF32 => FCVT_TO_SINGLE,
            UnOp::IntToF32 | UnOp::IntToF64 => SCVTF,
            UnOp::FloatToInt => FCVTZS,
            UnOp::FloatToInt32 => {
                let narrow = self.temp(Type::I64);
                self.with_one(FCVTZS_32 | precision(ty), narrow, a);
                return self.emit(SBFM | bitfield(0, 31), &[Arg::write(to), Arg::read(narrow, RN)]);
            }
            UnOp::BitsToF32 | UnOp::BitsToF64 => FMOV_FROM_INT | wide(ty),
            UnOp::FloatToBits => FMOV_TO_INT | wide(ty),
            _ => unreachable!("{op:?} involves no float"),
        };
        self.with_one(word | precision(ty), to, a);
    }
}
