//! Parameters, calls and returns. The convention reaches the allocator as fixed registers and clobbers.

use regalloc2::{Operand, VReg};

use super::Selector;
use super::memory::whole;
use crate::ir::{Label, Op, ProcId, Type, Value};
use crate::x64::abi::{CONVENTION, Place};
use crate::x64::inst::{Address, Arg, Base, Kind, Size};

/// The arguments of a call, and its address unless it is near.
fn split_callee(near: Option<ProcId>, operands: &[Value]) -> (&[Value], Option<Value>) {
    match operands.split_last() {
        Some((&address, args)) if near.is_none() => (args, Some(address)),
        _ => (operands, None),
    }
}

impl Selector<'_> {
    pub(super) fn register_params(&mut self) {
        let defs = self.proc.blocks[Label::ENTRY].insts.iter().filter_map(|&value| {
            let Op::Param(index) = self.proc.op(value) else { return None };
            let Place::Reg(reg) = self.incoming.0[index as usize] else { return None };
            Some(Arg::Implied(Operand::reg_fixed_def(self.regs[value]?, reg)))
        });
        self.push(Kind::Params, &defs.collect::<Vec<_>>());
    }

    pub(super) fn stack_param(&mut self, to: VReg, index: usize) {
        if let Place::Stack(offset) = self.incoming.0[index] {
            self.load(to, whole(self.proc.params[index]), Arg::Mem(Address::at(Base::Incoming, offset)));
        }
    }

    fn place_args(&self, args: &[Value]) -> (Vec<Place>, i32) {
        CONVENTION.place_args(args.iter().map(|&arg| self.proc.ty(arg)))
    }

    /// Stores the stack arguments at `base`, and returns the uses of the others.
    fn pass(&mut self, args: &[Value], places: &[Place], base: Base) -> Vec<Arg> {
        for (&arg, &place) in args.iter().zip(places) {
            if let Place::Stack(offset) = place {
                self.store(Address::at(base, offset), whole(self.proc.ty(arg)), arg);
            }
        }
        let uses = args.iter().zip(places).filter_map(|(&arg, &place)| match place {
            Place::Reg(reg) => Some(Arg::Implied(Operand::reg_fixed_use(self.reg(arg), reg))),
            Place::Stack(_) => None,
        });
        uses.collect()
    }

    pub(super) fn call(&mut self, near: Option<ProcId>, operands: &[Value], result: Option<(VReg, Type)>) {
        let (args, address) = split_callee(near, operands);
        let (places, bytes) = self.place_args(args);
        self.function.outgoing_bytes = self.function.outgoing_bytes.max(bytes as u32);
        let mut args = self.pass(args, &places, Base::Outgoing);
        if let Some(address) = address {
            args.insert(0, self.unfolded(address));
        }
        args.extend(result.map(|(to, ty)| Arg::Implied(Operand::reg_fixed_def(to, CONVENTION.result(ty)))));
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
            args.insert(0, Arg::Reg(Operand::reg_fixed_use(self.reg(address), CONVENTION.scratch), Size::Qword));
        }
        self.push(Kind::TailCall(near), &args);
    }

    pub(super) fn ret(&mut self, result: Option<Value>) {
        let result =
            result.map(|value| Operand::reg_fixed_use(self.reg(value), CONVENTION.result(self.proc.ty(value))));
        self.push(Kind::Return, result.map(Arg::Implied).as_slice());
    }
}
