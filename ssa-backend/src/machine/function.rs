//! A procedure as machine instructions on virtual registers.

use std::ops::Range;

use regalloc2::{Block, Operand, PRegSet, VReg};

use super::Target;
use super::abi::Abi;
use crate::runtime::exits::Operation;
use crate::{ProcId, Type};

/// A test of the flags, as the target numbers them. Flipping the low bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cc(pub u8);

impl Cc {
    pub fn negated(self) -> Cc {
        Cc(self.0 ^ 1)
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

    pub fn list_operands(self, operands: &mut Vec<Operand>) {
        if let Base::Reg(base) = self.base {
            operands.push(Operand::reg_use(base));
        }
        operands.extend(self.index.map(|(index, _)| Operand::reg_use(index)));
    }
}

/// An argument of an instruction.
pub trait Argument: Copy {
    /// A register that the encoding of `Kind::Op` does not name.
    fn implied(operand: Operand) -> Self;

    /// Appends the allocator's view to `operands`, in which the instruction's own begin at `first`. Emission takes
    /// the allocations in the same order.
    fn list_operands(self, operands: &mut Vec<Operand>, first: usize);
}

/// Flags pass from one instruction to the next unknown to the allocator, whose moves leave them alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<Op> {
    Op(Op),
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

pub struct MachineInst<T: Target> {
    pub kind: Kind<T::Op>,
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
pub struct Function<T: Target> {
    pub abi: &'static Abi,
    /// What a call destroys.
    pub caller_saved: PRegSet,
    pub blocks: Vec<MachineBlock>,
    pub insts: Vec<MachineInst<T>>,
    pub args: Vec<T::Arg>,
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

impl<T: Target> Function<T> {
    pub fn new(abi: &'static Abi, area_bytes: u32) -> Self {
        let (blocks, insts, args, operands, sites, traced) = Default::default();
        let (vreg_count, outgoing_bytes, has_vectors) = Default::default();
        Function {
            abi,
            caller_saved: abi.caller_saved(),
            blocks,
            insts,
            args,
            operands,
            sites,
            vreg_count,
            traced,
            area_bytes,
            outgoing_bytes,
            has_vectors,
        }
    }

    pub fn args_of(&self, inst: &MachineInst<T>) -> &[T::Arg] {
        &self.args[inst.args.start as usize..inst.args.end as usize]
    }

    /// The registers that the state of `inst` is read from.
    pub fn state_of(&self, inst: &MachineInst<T>) -> impl Iterator<Item = VReg> + '_ {
        let pieces = match inst.kind {
            Kind::ExitIf(_, site) | Kind::Exit(site) => &self.sites[site as usize].pieces[..],
            _ => &[],
        };
        pieces.iter().filter_map(|piece| if let Piece::Reg(reg, ..) = piece { Some(*reg) } else { None })
    }
}
