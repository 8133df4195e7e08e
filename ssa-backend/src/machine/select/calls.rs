//! Parameters, calls and returns. The convention reaches the allocator as fixed registers and clobbers.

use regalloc2::{Operand, VReg};

use super::{Select, Selector, whole};
use crate::ir::{Label, Op, ProcId, Value};
use crate::machine::abi::Place;
use crate::machine::function::{Address, Argument, Base, Kind};

/// The arguments of a call, and its address unless it is near.
fn split_callee(near: Option<ProcId>, operands: &[Value]) -> (&[Value], Option<Value>) {
    match operands.split_last() {
        Some((&address, args)) if near.is_none() => (args, Some(address)),
        _ => (operands, None),
    }
}

impl<T: Select> Selector<'_, T> {
    pub(super) fn register_params(&mut self) {
        let defs = self.proc.blocks[Label::ENTRY].insts.iter().filter_map(|&value| {
            let Op::Param(index) = self.proc.op(value) else { return None };
            let Place::Reg(reg) = self.incoming.0[index as usize] else { return None };
            Some(T::Arg::implied(Operand::reg_fixed_def(self.regs[value]?, reg)))
        });
        self.push(Kind::Params, &defs.collect::<Vec<_>>());
    }

    pub(super) fn stack_param(&mut self, to: VReg, index: usize) {
        if let Place::Stack(offset) = self.incoming.0[index] {
            T::load(self, to, whole(self.proc.params[index]), Address::at(Base::Incoming, offset));
        }
    }

    fn place_args(&self, args: &[Value]) -> (Vec<Place>, u32) {
        self.function.abi.place_args(args.iter().map(|&arg| self.proc.ty(arg)))
    }

    /// Stores the stack arguments at `base`, and returns the uses of the others.
    fn pass(&mut self, args: &[Value], places: &[Place], base: Base) -> Vec<T::Arg> {
        for (&arg, &place) in args.iter().zip(places) {
            if let Place::Stack(offset) = place {
                T::store(self, Address::at(base, offset), whole(self.proc.ty(arg)), arg);
            }
        }
        let uses = args.iter().zip(places).filter_map(|(&arg, &place)| match place {
            Place::Reg(reg) => Some(T::Arg::implied(Operand::reg_fixed_use(self.reg(arg), reg))),
            Place::Stack(_) => None,
        });
        uses.collect()
    }

    pub(super) fn call(&mut self, near: Option<ProcId>, operands: &[Value], result: Option<VReg>) {
        let (args, address) = split_callee(near, operands);
        let (places, bytes) = self.place_args(args);
        self.function.outgoing_bytes = self.function.outgoing_bytes.max(bytes);
        let mut args = self.pass(args, &places, Base::Outgoing);
        if let Some(address) = address {
            args.insert(0, T::callee(self, address));
        }
        args.extend(result.map(|to| T::Arg::implied(Operand::reg_fixed_def(to, self.function.abi.result(to.class())))));
        self.push(Kind::Call(near), &args);
    }

    pub(super) fn tail_call(&mut self, near: Option<ProcId>, operands: &[Value]) {
        let (args, address) = split_callee(near, operands);
        let (places, bytes) = self.place_args(args);
        if bytes > self.incoming.1 {
            // The caller pops only what it pushed, so the frame has to stay. The result passes through untouched.
            self.call(near, operands, None);
            return self.ret(None);
        }
        let mut args = self.pass(args, &places, Base::Incoming);
        if let Some(address) = address {
            args.insert(0, T::Arg::implied(Operand::reg_fixed_use(self.reg(address), self.function.abi.scratch)));
        }
        self.push(Kind::TailCall(near), &args);
    }

    pub(super) fn ret(&mut self, result: Option<Value>) {
        let result = result.map(|value| self.reg(value));
        let result = result.map(|reg| Operand::reg_fixed_use(reg, self.function.abi.result(reg.class())));
        self.push(Kind::Return, result.map(T::Arg::implied).as_slice());
    }
}
