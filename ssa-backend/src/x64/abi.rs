//! Registers and the calling convention.

use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

use crate::Type;

const fn gpr(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

const fn xmm(number: usize) -> PReg {
    PReg::new(number, RegClass::Float)
}

pub const RAX: PReg = gpr(0);
pub const RCX: PReg = gpr(1);
pub const RDX: PReg = gpr(2);
const RBX: PReg = gpr(3);
const RSP: PReg = gpr(4);
const RBP: PReg = gpr(5);
const RSI: PReg = gpr(6);
const RDI: PReg = gpr(7);

pub struct Convention {
    pub int_args: &'static [PReg],
    pub float_args: &'static [PReg],
    pub int_result: PReg,
    pub float_result: PReg,
    pub callee_saved: &'static [PReg],
    /// Neither an argument nor saved, so it is free in a prologue and for the target of a tail call.
    pub scratch: PReg,
}

/// System V.
pub const CONVENTION: Convention = Convention {
    int_args: &[RDI, RSI, RDX, RCX, gpr(8), gpr(9)],
    float_args: &[xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)],
    int_result: RAX,
    float_result: xmm(0),
    callee_saved: &[RBX, RBP, gpr(12), gpr(13), gpr(14), gpr(15)],
    scratch: gpr(11),
};

/// Where an argument is passed.
#[derive(Clone, Copy)]
pub enum Place {
    Reg(PReg),
    /// The offset from the first argument on the stack.
    Stack(i32),
}

pub fn class_of(ty: Type) -> RegClass {
    if ty.is_float() { RegClass::Float } else { RegClass::Int }
}

fn allocatable() -> impl Iterator<Item = PReg> {
    (0..16).flat_map(|number| [gpr(number), xmm(number)]).filter(|&reg| reg != RSP)
}

impl Convention {
    /// The place of each argument, and the bytes of stack that they take.
    pub fn place_args(&self, types: impl Iterator<Item = Type>) -> (Vec<Place>, i32) {
        let (mut ints, mut floats) = (self.int_args.iter(), self.float_args.iter());
        let mut bytes = 0;
        let places = types.map(|ty| match if ty.is_float() { floats.next() } else { ints.next() } {
            Some(&reg) => Place::Reg(reg),
            None => {
                bytes += 8;
                Place::Stack(bytes - 8)
            }
        });
        (places.collect(), bytes)
    }

    pub fn result(&self, ty: Type) -> PReg {
        if ty.is_float() { self.float_result } else { self.int_result }
    }

    pub fn caller_saved(&self) -> PRegSet {
        allocatable().filter(|reg| !self.callee_saved.contains(reg)).collect()
    }

    /// Caller-saved registers are preferred, since they cost nothing in the prologue.
    pub fn machine_env(&self, few_registers: bool) -> MachineEnv {
        let is_offered = |reg: &PReg| !few_registers || [RAX, RCX, RDX, RBX, RSI, xmm(0), xmm(1), xmm(2)].contains(reg);
        let by_class = |saved: bool| {
            [RegClass::Int, RegClass::Float, RegClass::Vector].map(|class| {
                let suits = |reg: &PReg| reg.class() == class && self.callee_saved.contains(reg) == saved;
                allocatable().filter(is_offered).filter(suits).collect()
            })
        };
        MachineEnv {
            preferred_regs_by_class: by_class(false),
            non_preferred_regs_by_class: by_class(true),
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        }
    }
}
