//! Questions about operands that decide what an instruction can fold into itself.

use super::Selector;
use crate::ir::{Access, BinOp, Op, Type, Value};
use crate::machine::Target;

/// Leaves room to add the size of the frame to a displacement.
const MAX_DISP: u64 = 1 << 30;

/// An access to all of a value of type `ty`.
pub fn whole(ty: Type) -> Access {
    match ty {
        Type::I64 => Access::I64,
        Type::F32 => Access::F32,
        Type::F64 => Access::F64,
        Type::F32x4 => Access::F32x4,
    }
}

pub fn displaced(disp: i32, by: i64) -> Option<i32> {
    by.checked_add(disp.into()).filter(|sum| sum.unsigned_abs() <= MAX_DISP).map(|sum| sum as i32)
}

impl<T: Target> Selector<'_, T> {
    /// The operands of `value`, if it is this operation.
    pub fn operands_of(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let inst = &self.proc.insts[value];
        (inst.op == op).then(|| (inst.args[0], inst.args[1]))
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.schedule.usage.all[value] == 1
    }

    /// Whether `value` is defined in the same loop as the root, or neither is in one.
    pub fn is_local(&self, value: Value) -> bool {
        let loop_of = |value: Value| self.schedule.flow.loops.innermost[self.proc.insts[value].block];
        loop_of(value) == loop_of(self.root)
    }

    pub fn without_constant(&self, value: Value, disp: i32) -> (Value, i32) {
        let parts = self.operands_of(value, Op::Binary(BinOp::Add));
        parts.and_then(|(a, b)| Some((a, displaced(disp, self.proc.as_int(b)?)?))).unwrap_or((value, disp))
    }

    /// `value` as something shifted left by 0 to 3.
    pub fn scaled(&self, value: Value) -> (Value, u8) {
        match self.operands_of(value, Op::Binary(BinOp::Shl)).map(|(a, b)| (a, self.proc.as_int(b))) {
            Some((a, Some(shift @ 1..=3))) => (a, shift as u8),
            _ => (value, 0),
        }
    }
}
