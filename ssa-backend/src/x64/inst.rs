//! Machine instructions on virtual registers. Most are one encoder opcode and its arguments.

use std::ops::Range;

use iced_x86::{Code, OpKind, Register};
use regalloc2::{Block, Operand, PReg, RegClass, VReg};

use crate::runtime::exits::Operation;
use crate::{ProcId, Type};

/// A test of the flags. 0 to 15 are the machine's condition codes. Flipping the low bit negates any of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cc(pub u8);

impl Cc {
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

    pub fn negated(self) -> Cc {
        Cc(self.0 ^ 1)
    }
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
pub enum Base {
    None,
    Reg(VReg),
    /// The stack area.
    Area,
    /// The stack arguments of a call from this procedure.
    Outgoing,
    /// This procedure's stack arguments.
    Incoming,
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Base,
    /// A register and the power of two that scales it.
    pub index: Option<(VReg, u8)>,
    pub disp: i32,
}

impl Address {
    pub fn at(base: Base, disp: i32) -> Address {
        Address { base, index: None, disp }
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

    /// Appends the allocator's view to `operands`, in which the instruction's own begin at `first`. Emission takes
    /// the allocations in the same order.
    pub fn list_operands(self, operands: &mut Vec<Operand>, first: usize) {
        match self {
            Arg::Reg(operand, _) | Arg::Implied(operand) => operands.push(operand),
            Arg::Update { to, from, .. } => {
                operands.extend([Operand::reg_use(from), Operand::reg_reuse_def(to, operands.len() - first)]);
            }
            Arg::Mem(address) => {
                if let Base::Reg(base) = address.base {
                    operands.push(Operand::reg_use(base));
                }
                operands.extend(address.index.map(|(index, _)| Operand::reg_use(index)));
            }
            Arg::Imm(..) | Arg::Pool(_) | Arg::Lanes(_) | Arg::Proc(_) => {}
        }
    }
}

/// Flags pass from one instruction to the next unknown to the allocator, whose moves leave them alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain(Code),
    Locked(Code),
    /// Clears its one register, and for an integer the flags too.
    Zero,
    /// `[register]`: a float operation whose source is its destination, so that it waits for nothing else.
    InPlace(Code),
    /// `[destination, source]`: a float move that is jumped over unless the condition holds.
    MoveIf(Cc),
    /// No code: defines the register parameters.
    Params,
    /// No code: shows the allocator where a loop begins.
    LoopEntry,
    /// No code: shows the allocator where a loop has ended.
    LoopExit,
    /// `[address, implied..]`, without the address if the callee is near.
    Call(Option<ProcId>),
    /// Takes this site's exit if the condition holds.
    ExitIf(Cc, u32),
    /// This and all below end a block.
    Exit(u32),
    Jump,
    /// Goes to the first successor if the condition holds.
    Branch(Cc),
    /// `[index, temporary, temporary]`
    Switch,
    Return,
    TailCall(Option<ProcId>),
}

pub struct MachineInst {
    pub kind: Kind,
    pub args: Range<u32>,
    pub operands: Range<u32>,
}

#[derive(Default)]
pub struct MachineBlock {
    pub insts: Range<usize>,
    pub params: Vec<VReg>,
    /// The inputs to the parameters of the only successor.
    pub jump_args: Vec<VReg>,
    pub preds: Vec<Block>,
    pub succs: Vec<Block>,
    pub cold: bool,
    /// It heads a hot loop with no loop inside.
    pub heads_inner_loop: bool,
}

/// A step of an exit's postfix program, before registers and the frame are known.
#[derive(Clone, Copy)]
pub enum Piece {
    /// The value that starts so many bytes into a register.
    Reg(VReg, u32, Type),
    Area(i32),
    Const(u64),
    Apply(Operation),
}

pub struct ExitSite {
    pub exit: u32,
    pub pieces: Vec<Piece>,
}

/// A procedure after selection. Blocks are in the order of the schedule.
#[derive(Default)]
pub struct Function {
    pub blocks: Vec<MachineBlock>,
    pub insts: Vec<MachineInst>,
    pub args: Vec<Arg>,
    pub operands: Vec<Operand>,
    pub sites: Vec<ExitSite>,
    pub vreg_count: usize,
    /// Asks the allocator where the registers in exit states are, labelling each with its own number.
    pub traced: Vec<(VReg, regalloc2::Inst, regalloc2::Inst, u32)>,
    pub area_bytes: u32,
    pub outgoing_bytes: u32,
    /// Float registers are then spilled and saved whole.
    pub has_vectors: bool,
}

impl Function {
    pub fn args_of(&self, inst: &MachineInst) -> &[Arg] {
        &self.args[inst.args.start as usize..inst.args.end as usize]
    }

    /// The registers that the state of `inst` is read from.
    pub fn state_of(&self, inst: &MachineInst) -> impl Iterator<Item = VReg> + '_ {
        let pieces = match inst.kind {
            Kind::ExitIf(_, site) | Kind::Exit(site) => &self.sites[site as usize].pieces[..],
            _ => &[],
        };
        pieces.iter().filter_map(|piece| if let Piece::Reg(reg, ..) = piece { Some(*reg) } else { None })
    }
}
