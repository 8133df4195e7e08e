//! Float arithmetic and conversions.
//!
//! Scalar SSE instructions keep the upper part of their destination, and so wait for its last writer. Here the
//! destination is always an input of the operation or a register that was just cleared.

use iced_x86::{Code, OpKind};
use regalloc2::VReg;

use super::Selector;
use crate::ir::{BinOp, Type, UnOp, Value, eval};
use crate::x64::inst::{Arg, Form, Size};

/// The forms of a binary operation: SSE then AVX, each for `f32` then `f64`.
pub(super) type Forms = [[Code; 2]; 2];

const ADD: Forms = [
    [Code::Addss_xmm_xmmm32, Code::Addsd_xmm_xmmm64],
    [Code::VEX_Vaddss_xmm_xmm_xmmm32, Code::VEX_Vaddsd_xmm_xmm_xmmm64],
];
const SUB: Forms = [
    [Code::Subss_xmm_xmmm32, Code::Subsd_xmm_xmmm64],
    [Code::VEX_Vsubss_xmm_xmm_xmmm32, Code::VEX_Vsubsd_xmm_xmm_xmmm64],
];
const MUL: Forms = [
    [Code::Mulss_xmm_xmmm32, Code::Mulsd_xmm_xmmm64],
    [Code::VEX_Vmulss_xmm_xmm_xmmm32, Code::VEX_Vmulsd_xmm_xmm_xmmm64],
];
const DIV: Forms = [
    [Code::Divss_xmm_xmmm32, Code::Divsd_xmm_xmmm64],
    [Code::VEX_Vdivss_xmm_xmm_xmmm32, Code::VEX_Vdivsd_xmm_xmm_xmmm64],
];
/// `a < b ? a : b`, also for NaN and zeros of either sign.
pub(super) const MIN: Forms = [
    [Code::Minss_xmm_xmmm32, Code::Minsd_xmm_xmmm64],
    [Code::VEX_Vminss_xmm_xmm_xmmm32, Code::VEX_Vminsd_xmm_xmm_xmmm64],
];
/// `a > b ? a : b`.
pub(super) const MAX: Forms = [
    [Code::Maxss_xmm_xmmm32, Code::Maxsd_xmm_xmmm64],
    [Code::VEX_Vmaxss_xmm_xmm_xmmm32, Code::VEX_Vmaxsd_xmm_xmm_xmmm64],
];
const AND: Forms = [[Code::Andps_xmm_xmmm128; 2], [Code::VEX_Vandps_xmm_xmm_xmmm128; 2]];
const XOR: Forms = [[Code::Xorps_xmm_xmmm128; 2], [Code::VEX_Vxorps_xmm_xmm_xmmm128; 2]];

/// The immediate for a rounding, with the inexact exception masked.
pub(super) fn rounding_mode(op: UnOp) -> Arg {
    let mode = match op {
        UnOp::Floor => 9,
        UnOp::Ceil => 10,
        _ => 11,
    };
    Arg::Imm(OpKind::Immediate8, mode)
}

pub(super) fn by_width<T>(ty: Type, [single, double]: [T; 2]) -> T {
    if ty == Type::F32 { single } else { double }
}

impl Selector<'_> {
    pub(super) fn float_binary(&mut self, to: VReg, op: BinOp, a: Value, b: Value) {
        let (a, b) = if op.commutes() { self.commuted(a, b) } else { (a, b) };
        let forms = match op {
            BinOp::Add => ADD,
            BinOp::Sub => SUB,
            BinOp::Mul => MUL,
            _ => DIV,
        };
        let right = self.operand(b);
        self.arithmetic(to, forms, a, right);
    }

    pub(super) fn arithmetic(&mut self, to: VReg, [sse, avx]: Forms, a: Value, right: Arg) {
        let (ty, from) = (self.proc.ty(a), self.reg(a));
        if self.features.avx {
            self.emit(by_width(ty, avx), &[Arg::write(to, Size::Qword), Arg::read(from, Size::Qword), right]);
        } else {
            self.emit(by_width(ty, sse), &[Arg::update(to, from), right]);
        }
    }

    pub(super) fn float_unary(&mut self, to: VReg, op: UnOp, a: Value) {
        let ty = self.proc.ty(a);
        match op {
            UnOp::Neg => self.mask(to, XOR, a, eval::sign_bit(ty)),
            UnOp::Abs => self.mask(to, AND, a, eval::sign_bit(ty) - 1),
            UnOp::Sqrt => self.in_place(to, by_width(ty, [Code::Sqrtss_xmm_xmmm32, Code::Sqrtsd_xmm_xmmm64]), a),
            UnOp::Floor | UnOp::Ceil | UnOp::Trunc => self.round(to, op, a),
            UnOp::F32ToF64 => self.in_place(to, Code::Cvtss2sd_xmm_xmmm32, a),
            UnOp::F64ToF32 => self.in_place(to, Code::Cvtsd2ss_xmm_xmmm64, a),
            UnOp::IntToF32 | UnOp::IntToF64 => {
                let (from, cleared) = (self.operand(a), self.zeroed(Type::F64));
                let code = if op == UnOp::IntToF32 { Code::Cvtsi2ss_xmm_rm64 } else { Code::Cvtsi2sd_xmm_rm64 };
                self.emit(code, &[Arg::update(to, cleared), from]);
            }
            UnOp::FloatToInt => {
                let (code, from) =
                    (by_width(ty, [Code::Cvttss2si_r64_xmmm32, Code::Cvttsd2si_r64_xmmm64]), self.operand(a));
                self.emit(code, &[Arg::write(to, Size::Qword), from]);
            }
            UnOp::FloatToInt32 => {
                let (code, from) =
                    (by_width(ty, [Code::Cvttss2si_r32_xmmm32, Code::Cvttsd2si_r32_xmmm64]), self.operand(a));
                let narrow = self.temp(Type::I64);
                self.emit(code, &[Arg::write(narrow, Size::Dword), from]);
                self.emit(Code::Movsxd_r64_rm32, &[Arg::write(to, Size::Qword), Arg::read(narrow, Size::Dword)]);
            }
            UnOp::BitsToF32 => self.move_bits(to, Code::Movd_xmm_rm32, a, Size::Dword),
            UnOp::BitsToF64 => self.move_bits(to, Code::Movq_xmm_rm64, a, Size::Qword),
            UnOp::FloatToBits if ty == Type::F32 => self.move_bits(to, Code::Movd_rm32_xmm, a, Size::Dword),
            UnOp::FloatToBits => self.move_bits(to, Code::Movq_rm64_xmm, a, Size::Qword),
            _ => unreachable!("{op:?} involves no float"),
        }
    }

    /// The mask goes through a register, since as a memory operand it would take 16 aligned bytes.
    fn mask(&mut self, to: VReg, forms: Forms, a: Value, bits: u64) {
        let mask = self.constant(Type::F64, bits);
        self.arithmetic(to, forms, a, Arg::read(mask, Size::Qword));
    }

    fn in_place(&mut self, to: VReg, code: Code, a: Value) {
        let from = self.reg(a);
        self.emit_as(Form::InPlace(code), &[Arg::update(to, from)]);
    }

    fn round(&mut self, to: VReg, op: UnOp, a: Value) {
        let code = by_width(self.proc.ty(a), [Code::Roundss_xmm_xmmm32_imm8, Code::Roundsd_xmm_xmmm64_imm8]);
        let from = self.reg(a);
        self.emit_as(Form::InPlace(code), &[Arg::update(to, from), rounding_mode(op)]);
    }

    fn move_bits(&mut self, to: VReg, code: Code, a: Value, size: Size) {
        let from = self.reg(a);
        self.emit(code, &[Arg::write(to, size), Arg::read(from, size)]);
    }
}
