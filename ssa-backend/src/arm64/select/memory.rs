//! Addresses, stores and atomics.

use regalloc2::{Operand, VReg};

use super::Selector;
use crate::arm64::Arm64;
use crate::arm64::encoding::*;
use crate::arm64::inst::{Arg, Form};
use crate::ir::{Access, BinOp, Mem, Op, Type, Value};
use crate::machine::function::{Address, Base, Kind};
use crate::machine::select::{Select, displaced};

impl Selector<'_> {
    pub(super) fn address(&mut self, base: Value, mem: Mem) -> Address {
        let (base, disp) = self.without_constant(base, mem.offset);
        if let Op::Stack(offset) = self.proc.op(base)
            && let Some(disp) = displaced(disp, offset.into())
        {
            return Address::at(Base::Area, disp);
        }
        let Some((a, b)) = self.foldable(base, BinOp::Add).filter(|_| disp == 0) else {
            return Address::at(Base::Reg(self.reg(base)), disp);
        };
        // An index can be scaled only by the size of the access.
        let scaled =
            |value| Some(self.scaled(value)).filter(|&(_, shift)| shift > 0 && 1 << shift == mem.access.bytes());
        let (base, (index, shift)) = match (scaled(a), scaled(b)) {
            (_, Some(index)) => (a, index),
            (Some(index), None) => (b, index),
            (None, None) => (a, (b, 0)),
        };
        Address { base: Base::Reg(self.reg(base)), index: Some((self.reg(index), shift)), disp }
    }

    /// A float constant goes through an integer register, where it is cheaper to make.
    pub(super) fn store(&mut self, to: Address, access: Access, value: Value) {
        let (mask, from) = match self.proc.as_bits(value) {
            Some(0) => (!FLOAT, Arg::Zero(RD)),
            Some(bits) => (!FLOAT, Arg::read(Arm64::constant(self, Type::I64, bits), RD)),
            None => (u32::MAX, self.read(value, RD)),
        };
        self.emit(transfer(access, false) & mask, &[from, Arg::Mem(to)]);
    }

    pub(super) fn atomic_add(&mut self, result: Option<VReg>, mem: Mem, base: Value, delta: Value) {
        let mut address = self.reg(base);
        if mem.offset != 0 {
            let (offset, sum) = (Arm64::constant(self, Type::I64, mem.offset as u64), self.temp(Type::I64));
            self.emit(ADD, &[Arg::write(sum), Arg::read(address, RN), Arg::read(offset, RM)]);
            address = sum;
        }
        // With the zero register as its result, the instruction would not acquire.
        let old = Operand::reg_temp(result.unwrap_or_else(|| self.temp(Type::I64)));
        let form =
            if self.features.lse { Form::Word(LDADDAL | size(mem.access)) } else { Form::AddExclusively(mem.access) };
        let args = [Arg::Reg(old, RD), Arg::read(address, RN), self.read(delta, RM)];
        self.push(Kind::Op(form), &args);
    }
}
