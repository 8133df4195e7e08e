//! Machine instructions on virtual registers. Most are one word, which lacks only its registers.

use regalloc2::{Operand, VReg};

use super::encoding::RD;
use crate::machine::function::{Address, Argument, Cc};
use crate::{Access, ProcId, Type};

/// The machine's condition codes.
pub mod cc {
    use super::Cc;

    pub const EQ: Cc = Cc(0);
    pub const NE: Cc = Cc(1);
    pub const HS: Cc = Cc(2);
    pub const LO: Cc = Cc(3);
    pub const MI: Cc = Cc(4);
    pub const PL: Cc = Cc(5);
    pub const HI: Cc = Cc(8);
    pub const LS: Cc = Cc(9);
    pub const GE: Cc = Cc(10);
    pub const LT: Cc = Cc(11);
    pub const GT: Cc = Cc(12);
    pub const LE: Cc = Cc(13);
}

#[derive(Clone, Copy, Debug)]
pub enum Arg {
    /// A register, and the position of its field.
    Reg(Operand, u32),
    /// The zero register, at this position.
    Zero(u32),
    /// It has an index or a displacement, not both.
    Mem(Address),
}

impl Arg {
    pub fn read(reg: VReg, field: u32) -> Arg {
        Arg::Reg(Operand::reg_use(reg), field)
    }

    pub fn write(reg: VReg) -> Arg {
        Arg::Reg(Operand::reg_def(reg), RD)
    }
}

impl Argument for Arg {
    fn implied(operand: Operand) -> Arg {
        Arg::Reg(operand, RD)
    }

    fn list_operands(self, operands: &mut Vec<Operand>, _: usize) {
        match self {
            Arg::Reg(operand, _) => operands.push(operand),
            Arg::Zero(_) => {}
            Arg::Mem(address) => address.list_operands(operands),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// One instruction. A load or store whose address is last among the arguments may need a second for its offset.
    Word(u32),
    /// `[destination]`, as are the next two.
    Constant(Type, u64),
    /// The address of this offset in the stack area.
    AreaAddress(i32),
    ProcAddress(ProcId),
    /// `[old value, address, delta]`: an atomic addition through exclusive accesses.
    AddExclusively(Access),
}
