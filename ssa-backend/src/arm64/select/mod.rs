//! Instruction selection. Immediates, shifts and products fold into their one user. Float operations never fuse,
//! since that would change their results.

mod conditions;
mod floats;
mod integers;
mod memory;

use regalloc2::VReg;

use super::Arm64;
use super::encoding::{RM, RN, transfer};
use super::inst::{Arg, Form};
use crate::ir::{Access, BinOp, Op, Type, Value};
use crate::machine::function::{Address, Cc, Kind};
use crate::machine::select::{self, Select, asked};

type Selector<'a> = select::Selector<'a, Arm64>;

impl Select for Arm64 {
    fn compute(s: &mut Selector, result: Option<VReg>) {
        let to = || asked(result);
        let inst = &s.proc.insts[s.root];
        let args = &inst.args[..];
        let is_float = inst.ty.is_some_and(Type::is_float);
        match inst.op {
            Op::ProcAddress(id) => s.define(to(), Form::ProcAddress(id)),
            Op::Unary(op) if is_float || s.proc.ty(args[0]).is_float() => s.float_unary(to(), op, args[0]),
            Op::Unary(op) => s.int_unary(to(), op, args[0]),
            Op::Binary(op) if is_float => s.float_binary(to(), op, args[0], args[1]),
            Op::Binary(op) => s.int_binary(to(), op, args[0], args[1]),
            Op::Compare(cond) => s.compare_value(to(), cond, args[0], args[1]),
            Op::Select => s.select(to(), args[0], args[1], args[2]),
            Op::Load(mem) => {
                let from = s.address(args[0], mem);
                Self::load(s, to(), mem.access, from);
            }
            Op::Store(mem) => {
                let to = s.address(args[0], mem);
                Self::store(s, to, mem.access, args[1]);
            }
            Op::AtomicAdd(mem) => s.atomic_add(result, mem, args[0], args[1]),
            op => unreachable!("{op:?} is for vectors, or the same on every target"),
        }
    }

    fn constant(s: &mut Selector, ty: Type, bits: u64) -> VReg {
        let reg = s.temp(ty);
        s.define(reg, Form::Constant(ty, bits));
        reg
    }

    fn area_address(s: &mut Selector, to: VReg, offset: i32) {
        s.define(to, Form::AreaAddress(offset));
    }

    fn load(s: &mut Selector, to: VReg, access: Access, from: Address) {
        s.emit(transfer(access, true), &[Arg::write(to), Arg::Mem(from)]);
    }

    fn store(s: &mut Selector, to: Address, access: Access, value: Value) {
        s.store(to, access, value);
    }

    fn condition(s: &mut Selector, value: Value) -> Cc {
        s.condition(value)
    }

    fn callee(s: &mut Selector, address: Value) -> Arg {
        s.read(address, RN)
    }
}

impl Selector<'_> {
    fn emit(&mut self, word: u32, args: &[Arg]) {
        self.push(Kind::Op(Form::Word(word)), args);
    }

    fn define(&mut self, to: VReg, form: Form) {
        self.push(Kind::Op(form), &[Arg::write(to)]);
    }

    fn read(&mut self, value: Value, field: u32) -> Arg {
        Arg::read(self.reg(value), field)
    }

    /// For a field in which register 31 is zero.
    fn read_or_zero(&mut self, value: Value, field: u32) -> Arg {
        if self.proc.as_int(value) == Some(0) { Arg::Zero(field) } else { self.read(value, field) }
    }

    fn with_one(&mut self, word: u32, to: VReg, a: Value) {
        let args = [Arg::write(to), self.read(a, RN)];
        self.emit(word, &args);
    }

    fn with_two(&mut self, word: u32, to: VReg, a: Value, b: Value) {
        let args = [Arg::write(to), self.read(a, RN), self.read(b, RM)];
        self.emit(word, &args);
    }

    /// The operands of `value`, if it is this operation and the root may as well do it.
    fn foldable(&self, value: Value, op: BinOp) -> Option<(Value, Value)> {
        self.operands_of(value, Op::Binary(op)).filter(|_| self.has_one_use(value) && self.is_local(value))
    }
}
