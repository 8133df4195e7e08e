//! Addresses, loads, stores, and loads as operands of other instructions.

use iced_x86::{Code, OpKind};
use regalloc2::{Operand, VReg};

use super::Selector;
use crate::ir::{Access, BinOp, Mem, Op, Type, Value};
use crate::machine::function::{Address, Base};
use crate::machine::select::{displaced, whole};
use crate::x64::inst::{Arg, Form, Size};

pub(super) fn size_of(access: Access) -> Size {
    [Size::Byte, Size::Word, Size::Dword, Size::Qword][access.bytes().ilog2() as usize]
}

/// The low bytes of `value`, as an immediate of the given size. A `Qword` has to fit in 32 bits.
pub(super) fn sized_immediate(size: Size, value: i64) -> Arg {
    let kinds = [OpKind::Immediate8, OpKind::Immediate16, OpKind::Immediate32, OpKind::Immediate32to64];
    Arg::Imm(kinds[size as usize], value)
}

impl Selector<'_> {
    /// The address `value + offset`.
    pub(super) fn address(&mut self, value: Value, offset: i32) -> Address {
        if displaced(offset, 0).is_none() {
            let index = Some((self.constant(Type::I64, offset as u64), 0));
            return Address { base: Base::Reg(self.reg(value)), index, disp: 0 };
        }
        let (value, disp) = self.without_constant(value, offset);
        // A sum that was hoisted out of the loop takes one register, where its parts would take two.
        match self.operands_of(value, Op::Binary(BinOp::Add)) {
            Some((a, b)) if self.is_local(value) || matches!(self.proc.op(b), Op::Stack(_)) => self.sum(a, b, disp),
            _ => self.based(value, disp),
        }
    }

    /// The address `a + b + disp`.
    pub(super) fn sum(&mut self, a: Value, b: Value, disp: i32) -> Address {
        let is_index = |value| self.scaled(value).1 > 0;
        let (base, index) = if self.proc.op(b).is_floating() || is_index(a) && !is_index(b) { (b, a) } else { (a, b) };
        let (index, shift) = self.scaled(index);
        let mut address = self.based(base, disp);
        match address.base {
            Base::None if shift == 0 => address.base = Base::Reg(self.reg(index)),
            _ => address.index = Some((self.reg(index), shift)),
        }
        address
    }

    fn based(&mut self, value: Value, disp: i32) -> Address {
        let folded = match self.proc.op(value) {
            Op::Stack(offset) => displaced(disp, offset.into()).map(|disp| Address::at(Base::Area, disp)),
            Op::Const(bits) => displaced(disp, bits as i64).map(|disp| Address::at(Base::None, disp)),
            _ => None,
        };
        folded.unwrap_or_else(|| Address::at(Base::Reg(self.reg(value)), disp))
    }

    pub(super) fn lea(&mut self, to: VReg, address: Address) {
        self.emit(Code::Lea_r64_m, &[Arg::write(to, Size::Qword), Arg::Mem(address)]);
    }

    /// The access of `value`, if it is a load that can as well be done by the root.
    pub(super) fn foldable_load(&self, value: Value) -> Option<Mem> {
        let epoch = &self.schedule.epoch;
        match self.proc.op(value) {
            Op::Load(mem) if self.has_one_use(value) && epoch[value] == epoch[self.root] => Some(mem),
            _ => None,
        }
    }

    /// The same, for a load that needs no extension.
    pub(super) fn whole_load(&self, value: Value) -> Option<Mem> {
        self.foldable_load(value).filter(|mem| mem.access == whole(self.proc.ty(value)))
    }

    pub(super) fn folded(&mut self, load: Value, mem: Mem) -> Arg {
        Arg::Mem(self.address(self.proc.arg(load, 0), mem.offset))
    }

    /// `value` as an operand that may be in memory.
    pub(super) fn operand(&mut self, value: Value) -> Arg {
        match self.whole_load(value) {
            Some(mem) => self.folded(value, mem),
            None => self.unfolded(value),
        }
    }

    /// The same, leaving a load where it is.
    pub(super) fn unfolded(&mut self, value: Value) -> Arg {
        match self.proc.as_bits(value) {
            Some(bits) if bits != 0 => Arg::Pool(bits),
            _ => Arg::Reg(Operand::any_use(self.reg(value)), Size::Qword),
        }
    }

    /// Loads or extends, as `from` is memory or a register.
    pub(super) fn load(&mut self, to: VReg, access: Access, from: Arg) {
        let (code, size) = match access {
            Access::I8 => (Code::Movsx_r64_rm8, Size::Qword),
            Access::U8 => (Code::Movzx_r32_rm8, Size::Dword),
            Access::I16 => (Code::Movsx_r64_rm16, Size::Qword),
            Access::U16 => (Code::Movzx_r32_rm16, Size::Dword),
            Access::I32 => (Code::Movsxd_r64_rm32, Size::Qword),
            Access::U32 => (Code::Mov_r32_rm32, Size::Dword),
            Access::I64 => (Code::Mov_r64_rm64, Size::Qword),
            Access::F32 => (Code::Movss_xmm_xmmm32, Size::Qword),
            Access::F64 => (Code::Movsd_xmm_xmmm64, Size::Qword),
            Access::F32x2 | Access::F32x3 | Access::F32x4 => unreachable!("a vector is no scalar"),
        };
        self.emit(code, &[Arg::write(to, size), from]);
    }

    pub(super) fn store(&mut self, to: Address, access: Access, value: Value) {
        let size = size_of(access);
        let fits = |bits: &u64| size != Size::Qword || i32::try_from(*bits as i64).is_ok();
        if let Some(bits) = self.proc.as_bits(value).filter(fits) {
            let codes = [Code::Mov_rm8_imm8, Code::Mov_rm16_imm16, Code::Mov_rm32_imm32, Code::Mov_rm64_imm32];
            return self.emit(codes[size as usize], &[Arg::Mem(to), sized_immediate(size, bits as i64)]);
        }
        let code = match access {
            Access::F32 => Code::Movss_xmmm32_xmm,
            Access::F64 => Code::Movsd_xmmm64_xmm,
            _ => [Code::Mov_rm8_r8, Code::Mov_rm16_r16, Code::Mov_rm32_r32, Code::Mov_rm64_r64][size as usize],
        };
        let from = Arg::read(self.reg(value), size);
        self.emit(code, &[Arg::Mem(to), from]);
    }

    pub(super) fn atomic_add(&mut self, result: Option<VReg>, mem: Mem, base: Value, delta: Value) {
        let (address, size) = (self.address(base, mem.offset), size_of(mem.access));
        let (to, from) = (result.unwrap_or_else(|| self.temp(Type::I64)), self.reg(delta));
        let code = if size == Size::Qword { Code::Xadd_rm64_r64 } else { Code::Xadd_rm32_r32 };
        self.emit_as(Form::Locked(code), &[Arg::Mem(address), Arg::Update { to, from, size }]);
    }
}
