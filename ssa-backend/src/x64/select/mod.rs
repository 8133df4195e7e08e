//! Instruction selection. A load can become an operand of its one user, and most operations overwrite an operand.

mod conditions;
mod floats;
mod integers;
mod memory;
mod vectors;

use iced_x86::{Code, OpKind};
use regalloc2::VReg;

use super::X64;
use super::inst::{Arg, Form, Size};
use crate::ir::{Access, Op, Type, Value};
use crate::machine::function::{Address, Base, Cc, Kind};
use crate::machine::select::{self, Select, asked};

type Selector<'a> = select::Selector<'a, X64>;

/// An immediate that is extended by sign to 64 bits, and the one of two opcodes that takes it.
fn immediate([short, long]: [Code; 2], value: i32) -> (Code, Arg) {
    match i8::try_from(value) {
        Ok(_) => (short, Arg::Imm(OpKind::Immediate8to64, value.into())),
        Err(_) => (long, Arg::Imm(OpKind::Immediate32to64, value.into())),
    }
}

impl Select for X64 {
    fn compute(s: &mut Selector, result: Option<VReg>) {
        let (value, to) = (s.root, || asked(result));
        let inst = &s.proc.insts[value];
        let args = &inst.args[..];
        let is_float = inst.ty.is_some_and(Type::is_float);
        let is_vector = inst.ty == Some(Type::F32x4);
        match inst.op {
            Op::ProcAddress(id) => s.emit(Code::Lea_r64_m, &[Arg::write(to(), Size::Qword), Arg::Proc(id)]),
            Op::Pack => s.pack(to(), value),
            Op::Lane(lane) => s.shuffle(to(), args[0], lane),
            Op::Unary(op) if is_vector => s.vector_unary(to(), op, args[0]),
            Op::Binary(op) if is_vector => s.vector_binary(to(), op, args[0], args[1]),
            Op::Unary(op) if is_float || s.proc.ty(args[0]).is_float() => s.float_unary(to(), op, args[0]),
            Op::Unary(op) => s.int_unary(to(), op, args[0]),
            Op::Binary(op) if is_float => s.float_binary(to(), op, args[0], args[1]),
            Op::Binary(op) => s.int_binary(to(), op, args[0], args[1]),
            Op::Compare(cond) => s.compare_value(to(), cond, args[0], args[1]),
            Op::Select => s.select(to(), args[0], args[1], args[2]),
            Op::Load(mem) => {
                let from = s.address(args[0], mem.offset);
                match is_vector {
                    true => s.vector_load(to(), mem.access, from),
                    false => s.load(to(), mem.access, Arg::Mem(from)),
                }
            }
            Op::Store(mem) => {
                let to = s.address(args[0], mem.offset);
                match mem.access.value_type() {
                    Type::F32x4 => s.vector_store(to, mem.access, args[1]),
                    _ => s.store(to, mem.access, args[1]),
                }
            }
            Op::AtomicAdd(mem) => s.atomic_add(result, mem, args[0], args[1]),
            op => unreachable!("{op:?} is the same on every target"),
        }
    }

    fn constant(s: &mut Selector, ty: Type, bits: u64) -> VReg {
        s.constant(ty, bits)
    }

    fn area_address(s: &mut Selector, to: VReg, offset: i32) {
        s.lea(to, Address::at(Base::Area, offset));
    }

    fn load(s: &mut Selector, to: VReg, access: Access, from: Address) {
        s.load(to, access, Arg::Mem(from));
    }

    fn store(s: &mut Selector, to: Address, access: Access, value: Value) {
        s.store(to, access, value);
    }

    fn condition(s: &mut Selector, value: Value) -> Cc {
        s.condition(value)
    }

    fn callee(s: &mut Selector, address: Value) -> Arg {
        s.unfolded(address)
    }
}

impl Selector<'_> {
    fn emit_as(&mut self, form: Form, args: &[Arg]) {
        self.push(Kind::Op(form), args);
    }

    fn emit(&mut self, code: Code, args: &[Arg]) {
        self.emit_as(Form::Plain(code), args);
    }

    fn zeroed(&mut self, ty: Type) -> VReg {
        let reg = self.temp(ty);
        self.emit_as(Form::Zero, &[Arg::write(reg, Size::Dword)]);
        reg
    }

    /// A register that holds `bits`. This may change the flags.
    fn constant(&mut self, ty: Type, bits: u64) -> VReg {
        if bits == 0 {
            return self.zeroed(ty);
        }
        let (code, size, source) = match bits as i64 {
            _ if ty.is_float() => (Code::Movsd_xmm_xmmm64, Size::Qword, Arg::Pool(bits)),
            value @ 0..=0xffff_ffff => (Code::Mov_r32_imm32, Size::Dword, Arg::Imm(OpKind::Immediate32, value)),
            value @ -0x8000_0000..0 => (Code::Mov_rm64_imm32, Size::Qword, Arg::Imm(OpKind::Immediate32to64, value)),
            value => (Code::Mov_r64_imm64, Size::Qword, Arg::Imm(OpKind::Immediate64, value)),
        };
        let reg = self.temp(ty);
        self.emit(code, &[Arg::write(reg, size), source]);
        reg
    }

    fn read(&mut self, value: Value) -> Arg {
        Arg::read(self.reg(value), Size::Qword)
    }

    fn as_imm32(&self, value: Value) -> Option<i32> {
        self.proc.as_int(value).and_then(|value| i32::try_from(value).ok())
    }

    /// Orders the operands of a commutative two-address instruction: the left is overwritten, so it should end
    /// here, and only the right can be in memory.
    fn commuted(&self, a: Value, b: Value) -> (Value, Value) {
        let rank = |value: Value| match () {
            () if self.proc.op(value).is_floating() => 4,
            () if self.whole_load(value).is_some() => 3,
            () if self.regs[value].is_some() || !self.is_local(value) => 2,
            () => u8::from(self.proc.op(value) != Op::Phi),
        };
        if rank(b) < rank(a) { (b, a) } else { (a, b) }
    }
}
