//! The instruction set.

use super::{Access, Alias, Effects, ProcId, Type};

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnOp {
    /// Any type. On floats it flips the sign bit.
    Neg,
    /// Integer complement.
    Not,
    /// Floats: clears the sign bit.
    Abs,
    /// Floats, as are the three roundings.
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// The low bits of an integer, extended by sign or with zeros.
    Sext8,
    Sext16,
    Sext32,
    Zext8,
    Zext16,
    Zext32,
    /// A signed integer, rounded once to the nearest float.
    IntToF32,
    IntToF64,
    /// Truncates either float type. Out of range or NaN gives what the CPU gives.
    FloatToInt,
    /// The same with a 32-bit result, extended by sign.
    FloatToInt32,
    F32ToF64,
    F64ToF32,
    /// The low 32 bits of an integer, as a float.
    BitsToF32,
    BitsToF64,
    /// The bits of either float type, extended with zeros.
    FloatToBits,
}

impl UnOp {
    /// The type of the result, or `None` if the operation does not apply to `operand`.
    pub fn result_type(self, operand: Type) -> Option<Type> {
        use UnOp::*;
        let (applies, result) = match self {
            Neg => (true, operand),
            Abs | Sqrt | Floor | Ceil | Trunc => (operand.is_float(), operand),
            Not | Sext8 | Sext16 | Sext32 | Zext8 | Zext16 | Zext32 => (operand == Type::I64, Type::I64),
            IntToF32 | BitsToF32 => (operand == Type::I64, Type::F32),
            IntToF64 | BitsToF64 => (operand == Type::I64, Type::F64),
            FloatToInt | FloatToInt32 | FloatToBits => (operand.is_float(), Type::I64),
            F32ToF64 => (operand == Type::F32, Type::F64),
            F64ToF32 => (operand == Type::F64, Type::F32),
        };
        applies.then_some(result)
    }

    const EXTENSIONS: [(UnOp, Access); 6] = [
        (UnOp::Sext8, Access::I8),
        (UnOp::Sext16, Access::I16),
        (UnOp::Sext32, Access::I32),
        (UnOp::Zext8, Access::U8),
        (UnOp::Zext16, Access::U16),
        (UnOp::Zext32, Access::U32),
    ];

    /// The extension that a load of this width performs.
    pub(crate) fn extension_of(access: Access) -> Option<UnOp> {
        Self::EXTENSIONS.iter().find(|row| row.1 == access).map(|row| row.0)
    }

    /// The load that performs this extension.
    pub(crate) fn extends(self) -> Option<Access> {
        Self::EXTENSIONS.iter().find(|row| row.0 == self).map(|row| row.1)
    }
}

/// An operation on two values of one type. Integer arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinOp {
    /// Any type, as are `Sub`, `Mul` and `Div`. All the others are for integers.
    Add,
    Sub,
    Mul,
    /// Integers: truncates. A divisor of 0, or the minimum over -1, may trap and must be guarded against.
    Div,
    /// Has the sign of the dividend. Traps as `Div` does.
    Rem,
    UDiv,
    URem,
    /// The high half of the 128-bit product.
    MulHi,
    UMulHi,
    And,
    Or,
    Xor,
    /// Shift counts are taken modulo 64.
    Shl,
    Sar,
    Shr,
}

impl BinOp {
    pub fn applies_to(self, ty: Type) -> bool {
        ty == Type::I64 || matches!(self, BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Div)
    }

    pub(crate) fn commutes(self) -> bool {
        use BinOp::*;
        matches!(self, Add | Mul | MulHi | UMulHi | And | Or | Xor)
    }

    pub(crate) fn divides(self) -> bool {
        matches!(self, BinOp::Div | BinOp::Rem | BinOp::UDiv | BinOp::URem)
    }
}

/// A comparison. For integers `U` means unsigned. For floats it means "or unordered"; of the others only `Ne`
/// holds for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    ULt,
    ULe,
    UGt,
    UGe,
}

impl Cond {
    /// The condition that holds for `(b, a)` exactly when this one holds for `(a, b)`.
    pub fn swapped(self) -> Cond {
        use Cond::*;
        [Eq, Ne, Gt, Ge, Lt, Le, UGt, UGe, ULt, ULe][self as usize]
    }

    /// The condition that holds exactly when this one does not, for operands of type `ty`.
    pub fn negated(self, ty: Type) -> Cond {
        use Cond::*;
        if ty.is_float() {
            [Ne, Eq, UGe, UGt, ULe, ULt, Ge, Gt, Le, Lt][self as usize]
        } else {
            [Ne, Eq, Ge, Gt, Le, Lt, UGe, UGt, ULe, ULt][self as usize]
        }
    }
}

/// All of a memory access but its base address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mem {
    pub access: Access,
    pub offset: i32,
    pub alias: Alias,
}

/// An opcode with its immediates. Each comment begins with the value operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// `[]`: these bits; an `f32` has zeros above. Belongs to no block.
    Const(u64),
    /// `[]`: the address of this offset in the stack area. Belongs to no block.
    Stack(i32),
    /// `[]`: an incoming argument. Only at the start of the entry block.
    Param(u32),
    /// `[]`: the address of a procedure in the same module.
    ProcAddress(ProcId),
    /// `[]`: a merge. Its inputs are on the edges into its block.
    Phi,
    /// `[value]`: a tombstone that stands for `value` until the uses are rewritten.
    Alias,
    /// `[]`: a tombstone.
    Nop,
    /// `[a]`
    Unary(UnOp),
    /// `[a, b]`
    Binary(BinOp),
    /// `[a, b]`: 1 if the condition holds, else 0.
    Compare(Cond),
    /// `[condition, if_nonzero, if_zero]`
    Select,
    /// `[a, b, ..]`: a vector with these first lanes, or with `a` in all if it is alone.
    Pack,
    /// `[vector]`: this lane.
    Lane(u8),
    /// `[base]`
    Load(Mem),
    /// `[base, value]`
    Store(Mem),
    /// `[base, delta]`: adds with sequential consistency and gives the old value.
    AtomicAdd(Mem),
    /// `[]`: no access of these classes is merged or moved across it.
    Fence(Alias),
    /// `[arguments.., address]`, without the address if the callee is near.
    Call(Option<ProcId>, Effects),
    /// `[condition, state..]`: takes the exit with this id if the condition is 0.
    Guard(u32),
    /// `[]`: follows the block's one edge. This and all below end a block.
    Jump,
    /// `[condition]`: follows edge 0 if it is not zero, else edge 1.
    Branch,
    /// `[index]`: follows that edge, or the last one if the unsigned index is beyond it.
    Switch,
    /// `[]` or `[result]`
    Return,
    /// Operands as for `Call`. Releases the frame first.
    TailCall(Option<ProcId>),
    /// `[state..]`: takes the exit with this id.
    Exit(u32),
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::TailCall(_) | Op::Exit(_))
    }

    /// Whether it is usable everywhere without a definition in a block.
    pub fn is_floating(self) -> bool {
        matches!(self, Op::Const(_) | Op::Stack(_))
    }

    pub fn is_tombstone(self) -> bool {
        matches!(self, Op::Alias | Op::Nop)
    }

    /// Whether the result depends on the operands alone, so that equal instructions may be merged.
    pub fn is_pure(self) -> bool {
        matches!(
            self,
            Op::Unary(_)
                | Op::Binary(_)
                | Op::Compare(_)
                | Op::Select
                | Op::Pack
                | Op::Lane(_)
                | Op::ProcAddress(_)
                | Op::Call(_, Effects::PURE)
        )
    }

    /// Whether it has to stay even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        let only_reads = matches!(self, Op::Param(_) | Op::Phi | Op::Load(_));
        !(only_reads || self.is_pure() || self.is_floating() || self.is_tombstone())
    }

    pub fn writes(self) -> Alias {
        match self {
            Op::Store(mem) | Op::AtomicAdd(mem) => mem.alias,
            Op::Fence(alias) => alias,
            Op::Call(_, effects) => effects.writes,
            _ => Alias::NONE,
        }
    }
}
