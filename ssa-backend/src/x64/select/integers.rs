//! Integer arithmetic.

use iced_x86::{Code, OpKind};
use regalloc2::{Operand, VReg};

use super::memory::size_of;
use super::{Selector, immediate};
use crate::ir::{BinOp, Op, Type, UnOp, Value};
use crate::machine::function::{Address, Base};
use crate::x64::abi::{RAX, RCX, RDX};
use crate::x64::inst::{Arg, Size};

/// The forms of a two-address operation: with a register or memory, then with a short and a long immediate.
type Alu = (Code, [Code; 2]);

const ADD: Alu = (Code::Add_r64_rm64, [Code::Add_rm64_imm8, Code::Add_rm64_imm32]);
const SUB: Alu = (Code::Sub_r64_rm64, [Code::Sub_rm64_imm8, Code::Sub_rm64_imm32]);
const AND: Alu = (Code::And_r64_rm64, [Code::And_rm64_imm8, Code::And_rm64_imm32]);
const OR: Alu = (Code::Or_r64_rm64, [Code::Or_rm64_imm8, Code::Or_rm64_imm32]);
const XOR: Alu = (Code::Xor_r64_rm64, [Code::Xor_rm64_imm8, Code::Xor_rm64_imm32]);

/// The forms of a shift: by an immediate, by CL, and by any register.
type Shift = [Code; 3];

const SHL: Shift = [Code::Shl_rm64_imm8, Code::Shl_rm64_CL, Code::VEX_Shlx_r64_rm64_r64];
const SAR: Shift = [Code::Sar_rm64_imm8, Code::Sar_rm64_CL, Code::VEX_Sarx_r64_rm64_r64];
const SHR: Shift = [Code::Shr_rm64_imm8, Code::Shr_rm64_CL, Code::VEX_Shrx_r64_rm64_r64];

impl Selector<'_> {
    pub(super) fn int_unary(&mut self, to: VReg, op: UnOp, a: Value) {
        let Some(access) = op.extends() else {
            let from = self.reg(a);
            return self.emit(if op == UnOp::Neg { Code::Neg_rm64 } else { Code::Not_rm64 }, &[Arg::update(to, from)]);
        };
        let from = match self.foldable_load(a).filter(|mem| mem.access.bytes() >= access.bytes()) {
            Some(mem) => self.folded(a, mem),
            None => Arg::Reg(Operand::any_use(self.reg(a)), size_of(access)),
        };
        self.load(to, access, from);
    }

    pub(super) fn int_binary(&mut self, to: VReg, op: BinOp, a: Value, b: Value) {
        let (a, b) = if op.commutes() { self.commuted(a, b) } else { (a, b) };
        match op {
            BinOp::Add if self.whole_load(b).is_some() => self.alu(to, ADD, a, b),
            BinOp::Add => self.add(to, a, b),
            BinOp::Sub => self.alu(to, SUB, a, b),
            BinOp::And => match self.proc.as_int(b) {
                Some(0xff) => self.int_unary(to, UnOp::Zext8, a),
                Some(0xffff) => self.int_unary(to, UnOp::Zext16, a),
                Some(0xffff_ffff) => self.int_unary(to, UnOp::Zext32, a),
                _ => self.alu(to, AND, a, b),
            },
            BinOp::Or => self.alu(to, OR, a, b),
            BinOp::Xor => self.alu(to, XOR, a, b),
            BinOp::Mul => self.multiply(to, a, b),
            BinOp::Shl => self.shift(to, SHL, a, b),
            BinOp::Sar => self.shift(to, SAR, a, b),
            BinOp::Shr => self.shift(to, SHR, a, b),
            BinOp::MulHi => self.multiply_high(to, Code::Imul_rm64, a, b),
            BinOp::UMulHi => self.multiply_high(to, Code::Mul_rm64, a, b),
            BinOp::Div | BinOp::Rem | BinOp::UDiv | BinOp::URem => self.divide(to, op, a, b),
        }
    }

    fn alu(&mut self, to: VReg, (general, with_immediate): Alu, a: Value, b: Value) {
        let (code, right) = match self.as_imm32(b) {
            Some(value) => immediate(with_immediate, value),
            None => (general, self.operand(b)),
        };
        let from = self.reg(a);
        self.emit(code, &[Arg::update(to, from), right]);
    }

    /// A `lea`, which leaves both operands alone.
    fn add(&mut self, to: VReg, a: Value, b: Value) {
        let inner = self.operands_of(a, Op::Binary(BinOp::Add)).filter(|_| self.has_one_use(a) && self.is_local(a));
        let address = match (inner, self.proc.as_int(b)) {
            (Some((x, y)), Some(disp @ -0x100_0000..=0x100_0000)) => self.sum(x, y, disp as i32),
            _ => self.sum(a, b, 0),
        };
        self.lea(to, address);
    }

    fn multiply(&mut self, to: VReg, a: Value, b: Value) {
        match self.as_imm32(b) {
            Some(factor @ (3 | 5 | 9)) => self.add_scaled_self(to, a, (factor - 1).ilog2() as u8),
            Some(factor) => {
                let (code, factor) = immediate([Code::Imul_r64_rm64_imm8, Code::Imul_r64_rm64_imm32], factor);
                let from = if self.whole_load(a).is_some() { self.operand(a) } else { self.read(a) };
                self.emit(code, &[Arg::write(to, Size::Qword), from, factor]);
            }
            None => {
                let (from, right) = (self.reg(a), self.operand(b));
                self.emit(Code::Imul_r64_rm64, &[Arg::update(to, from), right]);
            }
        }
    }

    fn add_scaled_self(&mut self, to: VReg, a: Value, shift: u8) {
        let reg = self.reg(a);
        self.lea(to, Address { base: Base::Reg(reg), index: Some((reg, shift)), disp: 0 });
    }

    fn shift(&mut self, to: VReg, forms: Shift, a: Value, count: Value) {
        if forms == SHL && self.proc.as_int(count) == Some(1) {
            return self.add_scaled_self(to, a, 0);
        }
        let from = self.reg(a);
        if let Some(count) = self.proc.as_int(count) {
            self.emit(forms[0], &[Arg::update(to, from), Arg::Imm(OpKind::Immediate8, count & 63)]);
        } else if self.features.bmi2 {
            let count = self.read(count);
            self.emit(forms[2], &[Arg::write(to, Size::Qword), Arg::read(from, Size::Qword), count]);
        } else {
            let count = Operand::reg_fixed_use(self.reg(count), RCX);
            self.emit(forms[1], &[Arg::update(to, from), Arg::Reg(count, Size::Byte)]);
        }
    }

    /// The right operand, often a constant that is made for this use, is the one that RAX loses.
    fn multiply_high(&mut self, to: VReg, code: Code, a: Value, b: Value) {
        let (left, right, low) = (self.read(a), self.reg(b), self.temp(Type::I64));
        let [right, low, high] =
            [Operand::reg_fixed_use(right, RAX), Operand::reg_fixed_def(low, RAX), Operand::reg_fixed_def(to, RDX)]
                .map(Arg::Implied);
        self.emit(code, &[left, right, low, high]);
    }

    fn divide(&mut self, to: VReg, op: BinOp, a: Value, b: Value) {
        let (divisor, low) = (self.read(b), Arg::Implied(Operand::reg_fixed_use(self.reg(a), RAX)));
        let (code, high) = if matches!(op, BinOp::Div | BinOp::Rem) {
            let high = self.temp(Type::I64);
            self.emit(Code::Cqo, &[low, Arg::Implied(Operand::reg_fixed_def(high, RDX))]);
            (Code::Idiv_rm64, high)
        } else {
            (Code::Div_rm64, self.zeroed(Type::I64))
        };
        let unused = self.temp(Type::I64);
        let (quotient, remainder) = if matches!(op, BinOp::Div | BinOp::UDiv) { (to, unused) } else { (unused, to) };
        let [high, quotient, remainder] = [
            Operand::reg_fixed_use(high, RDX),
            Operand::reg_fixed_def(quotient, RAX),
            Operand::reg_fixed_def(remainder, RDX),
        ]
        .map(Arg::Implied);
        self.emit(code, &[divisor, low, high, quotient, remainder]);
    }
}
