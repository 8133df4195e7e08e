//! Machine instructions on virtual registers. Most are one encoder opcode and its arguments.

use iced_x86::{Code, OpKind, Register};
use regalloc2::{Operand, PReg, RegClass, VReg};

use crate::ProcId;
use crate::machine::function::{Address, Argument, Cc};

/// Tests of the flags. 0 to 15 are the machine's condition codes.
pub mod cc {
    use super::Cc;

    pub const B: Cc = Cc(2);
    pub const AE: Cc = Cc(3);
    pub const E: Cc = Cc(4);
    pub const NE: Cc = Cc(5);
    pub const BE: Cc = Cc(6);
    pub const A: Cc = Cc(7);
    pub const P: Cc = Cc(10);
    pub const NP: Cc = Cc(11);
    pub const L: Cc = Cc(12);
    pub const GE: Cc = Cc(13);
    pub const LE: Cc = Cc(14);
    pub const G: Cc = Cc(15);
    /// `E` and `NP`: floats are equal.
    pub const FLOAT_E: Cc = Cc(16);
    /// `NE` or `P`.
    pub const FLOAT_NE: Cc = Cc(17);
}

/// How much of an integer register an instruction names. Float registers ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
}

pub fn register(reg: PReg, size: Size) -> Register {
    let number = reg.hw_enc() as u32;
    match size {
        _ if reg.class() == RegClass::Float => Register::XMM0 + number,
        // The encoder lists AH to BH between BL and SPL.
        Size::Byte => Register::AL + if number < 4 { number } else { number + 4 },
        Size::Word => Register::AX + number,
        Size::Dword => Register::EAX + number,
        Size::Qword => Register::RAX + number,
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Arg {
    /// A register that is read or written; a spill slot too, if the constraint allows it.
    Reg(Operand, Size),
    /// A register that the opcode implies.
    Implied(Operand),
    /// One register that holds `from` before and `to` after.
    Update {
        to: VReg,
        from: VReg,
        size: Size,
    },
    Imm(OpKind, i64),
    Mem(Address),
    /// These bits, in the constant pool.
    Pool(u64),
    /// These lanes, in the constant pool.
    Lanes([u32; 4]),
    /// Another procedure of the module, as a memory operand.
    Proc(ProcId),
}

impl Arg {
    pub fn read(reg: VReg, size: Size) -> Arg {
        Arg::Reg(Operand::reg_use(reg), size)
    }

    pub fn write(reg: VReg, size: Size) -> Arg {
        Arg::Reg(Operand::reg_def(reg), size)
    }

    pub fn update(to: VReg, from: VReg) -> Arg {
        Arg::Update { to, from, size: Size::Qword }
    }
}

impl Argument for Arg {
    fn implied(operand: Operand) -> Arg {
        Arg::Implied(operand)
    }

    fn list_operands(self, operands: &mut Vec<Operand>, first: usize) {
        match self {
            Arg::Reg(operand, _) | Arg::Implied(operand) => operands.push(operand),
            Arg::Update { to, from, .. } => {
                operands.extend([Operand::reg_use(from), Operand::reg_reuse_def(to, operands.len() - first)]);
            }
            Arg::Mem(address) => address.list_operands(operands),
            Arg::Imm(..) | Arg::Pool(_) | Arg::Lanes(_) | Arg::Proc(_) => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain(Code),
    Locked(Code),
    /// Clears its one register, and for an integer the flags too.
    Zero,
    /// `[register]`: a float operation whose source is its destination, so that it waits for nothing else.
    InPlace(Code),
    /// `[destination, source]`: a float move that is jumped over unless the condition holds.
    MoveIf(Cc),
}
