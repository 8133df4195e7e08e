//! A machine's registers and a calling convention, as data.

use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

use crate::Type;

pub const fn int(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

pub const fn float(number: usize) -> PReg {
    PReg::new(number, RegClass::Float)
}

/// How arguments are dealt out to registers and the stack.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    /// Each takes the next free register of its class, or else 8 bytes.
    InOrder,
    /// The same, but on the stack an `f32` takes 4 bytes.
    Packed,
    /// The `n`th takes the `n`th register of its class. Every argument has 8 bytes of stack, as has every register.
    ByPosition,
}

pub struct Abi {
    /// How many registers each class has.
    pub registers: usize,
    /// Those that the allocator may not use.
    pub reserved: &'static [PReg],
    /// All that it may use when it is starved.
    pub few: &'static [PReg],
    pub passing: Passing,
    pub int_args: &'static [PReg],
    pub float_args: &'static [PReg],
    pub int_result: PReg,
    pub float_result: PReg,
    /// Integer registers first.
    pub callee_saved: &'static [PReg],
    /// Neither an argument nor saved, so it is free in a prologue and for the target of a tail call.
    pub scratch: PReg,
}

/// Where an argument is passed.
#[derive(Clone, Copy)]
pub enum Place {
    Reg(PReg),
    /// The offset from the caller's stack pointer.
    Stack(i32),
}

pub fn class_of(ty: Type) -> RegClass {
    if ty.is_float() { RegClass::Float } else { RegClass::Int }
}

impl Abi {
    /// The place of each argument, and the bytes of stack that the caller sets aside.
    pub fn place_args(&self, types: impl Iterator<Item = Type>) -> (Vec<Place>, u32) {
        let by_position = self.passing == Passing::ByPosition;
        let mut bytes = if by_position { 8 * self.int_args.len() as u32 } else { 0 };
        let mut taken = [0; 2];
        let places = types.map(|ty| {
            let taken = &mut taken[usize::from(ty.is_float() && !by_position)];
            *taken += 1;
            if let Some(&reg) = if ty.is_float() { self.float_args } else { self.int_args }.get(*taken - 1) {
                return Place::Reg(reg);
            }
            let size = if self.passing == Passing::Packed && ty == Type::F32 { 4 } else { 8 };
            bytes = bytes.next_multiple_of(size) + size;
            Place::Stack((bytes - size) as i32)
        });
        (places.collect(), bytes.next_multiple_of(8))
    }

    pub fn result(&self, class: RegClass) -> PReg {
        if class == RegClass::Int { self.int_result } else { self.float_result }
    }

    fn allocatable(&self) -> impl Iterator<Item = PReg> {
        (0..self.registers).flat_map(|number| [int(number), float(number)]).filter(|reg| !self.reserved.contains(reg))
    }

    pub fn caller_saved(&self) -> PRegSet {
        self.allocatable().filter(|reg| !self.callee_saved.contains(reg)).collect()
    }

    /// Caller-saved registers are preferred, since they cost nothing in the prologue.
    pub fn machine_env(&self, few_registers: bool) -> MachineEnv {
        let is_offered = |reg: &PReg| !few_registers || self.few.contains(reg);
        let by_class = |saved: bool| {
            [RegClass::Int, RegClass::Float, RegClass::Vector].map(|class| {
                let suits = |reg: &PReg| reg.class() == class && self.callee_saved.contains(reg) == saved;
                self.allocatable().filter(is_offered).filter(suits).collect()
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
