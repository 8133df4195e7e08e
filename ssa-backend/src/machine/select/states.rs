//! Describes the state of an exit. Arithmetic that only exits need is left for the runtime to do when one is taken.

use super::{Select, Selector};
use crate::ir::{BinOp, Op, Type, Value};
use crate::machine::function::{ExitSite, Piece};

/// Deeper expressions would keep too many of their inputs alive.
const MAX_DEPTH: u32 = 3;

impl<T: Select> Selector<'_, T> {
    pub(super) fn exit_site(&mut self, exit: u32, state: &[Value]) -> u32 {
        let mut pieces = Vec::with_capacity(state.len());
        state.iter().for_each(|&value| self.describe(value, 0, &mut pieces));
        self.function.sites.push(ExitSite { exit, pieces });
        self.function.sites.len() as u32 - 1
    }

    /// Whether the definition of `value` runs before the root. A delayed increment may not.
    fn is_defined(&self, value: Value) -> bool {
        let block = |value: Value| self.proc.insts[value].block;
        !self.passed[value] && self.schedule.flow.dominators.dominates(block(value), block(self.root))
    }

    fn describe(&mut self, value: Value, depth: u32, pieces: &mut Vec<Piece>) {
        let inst = &self.proc.insts[value];
        let is_deferred = || self.schedule.usage.computed[value] == 0 && depth < MAX_DEPTH || !self.is_defined(value);
        match inst.op {
            Op::Const(bits) => pieces.push(Piece::Const(bits)),
            Op::Stack(offset) => pieces.push(Piece::Area(offset)),
            Op::Lane(lane) => pieces.push(Piece::Reg(self.reg(inst.args[0]), 4 * u32::from(lane), Type::F32)),
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select
                if self.proc.is_speculable(value) && is_deferred() =>
            {
                inst.args.iter().for_each(|&arg| self.describe(arg, depth + 1, pieces));
                pieces.push(Piece::Apply((inst.op, self.proc.ty(inst.args[0]), inst.args.len())));
            }
            _ => match self.schedule.next_count[value].filter(|&next| self.is_defined(next)) {
                Some(next) => {
                    pieces.push(Piece::Reg(self.reg(next), 0, Type::I64));
                    self.describe(self.proc.arg(next, 1), depth, pieces);
                    pieces.push(Piece::Apply((Op::Binary(BinOp::Sub), Type::I64, 2)));
                }
                None => pieces.push(Piece::Reg(self.reg(value), 0, self.proc.ty(value))),
            },
        }
    }
}
