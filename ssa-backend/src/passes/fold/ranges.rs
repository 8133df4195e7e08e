//! Signed bounds on integers. They follow from definitions alone, so they hold wherever the value is used.

use super::Folder;
use crate::ir::{Access, BinOp, Op, Type, UnOp, Value};

/// A counter that starts within this distance of 0 and takes steps up to `MAX_STEP` needs 2^59 iterations to come
/// near wrapping, which no program lives to see.
const COUNTER_START: i64 = 1 << 61;
const MAX_STEP: i64 = 8;

/// Both ends are included.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    const ANY: Range = Range { low: i64::MIN, high: i64::MAX };
    pub const BOOL: Range = Range { low: 0, high: 1 };

    pub fn of_access(access: Access) -> Range {
        let unused = 64 - 8 * access.bytes();
        match access {
            Access::U8 | Access::U16 | Access::U32 => Range { low: 0, high: (u64::MAX >> unused) as i64 },
            _ => Range { low: i64::MIN >> unused, high: i64::MAX >> unused },
        }
    }

    /// The range that spans `ends`, unless one of them has wrapped.
    fn spanning(ends: &[i128]) -> Range {
        let ends = ends.iter().map(|&end| i64::try_from(end).map_or(Range::ANY, |end| Range { low: end, high: end }));
        ends.reduce(Range::union).unwrap_or(Range::ANY)
    }

    fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn is_within(self, other: Range) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// The bits that may be set.
    pub fn bits(self) -> i64 {
        if self.low < 0 { -1 } else { u64::MAX.checked_shr(self.high.leading_zeros()).unwrap_or(0) as i64 }
    }

    fn of_binary(op: BinOp, a: Range, b: Range) -> Range {
        let [a_low, a_high, b_low, b_high] = [a.low, a.high, b.low, b.high].map(i128::from);
        let count = (b.low == b.high).then_some(b.low & 63);
        match (op, count) {
            (BinOp::Add, _) => Range::spanning(&[a_low + b_low, a_high + b_high]),
            (BinOp::Sub, _) => Range::spanning(&[a_low - b_high, a_high - b_low]),
            (BinOp::Mul, _) => Range::spanning(&[a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high]),
            (BinOp::Div, _) if b.low > 0 => {
                Range::spanning(&[(a.low / b.low).min(0).into(), (a.high / b.low).max(0).into()])
            }
            (BinOp::UDiv, _) if a.low >= 0 => Range { low: 0, high: a.high },
            (BinOp::Rem, _) => {
                let limit = (b_low.abs().max(b_high.abs()) - 1).max(0);
                Range::spanning(&[a_low.clamp(-limit, 0), a_high.clamp(0, limit)])
            }
            (BinOp::URem, _) if b.low >= 0 => Range { low: 0, high: (b.high - 1).max(0) },
            (BinOp::And, _) => {
                let high = [a, b].iter().filter(|range| range.low >= 0).map(|range| range.high).min();
                high.map_or(Range::ANY, |high| Range { low: 0, high })
            }
            (BinOp::Or | BinOp::Xor, _) if a.low >= 0 && b.low >= 0 => Range { low: 0, high: a.bits() | b.bits() },
            (BinOp::Shl, Some(count)) => Range::spanning(&[a_low << count, a_high << count]),
            (BinOp::Sar, Some(count)) => Range { low: a.low >> count, high: a.high >> count },
            (BinOp::Shr, Some(count @ 1..)) => Range { low: 0, high: (a.bits() as u64 >> count) as i64 },
            (BinOp::Sar | BinOp::Shr, _) if a.low >= 0 => Range { low: 0, high: a.high },
            _ => Range::ANY,
        }
    }
}

impl Folder<'_> {
    pub(super) fn range(&self, value: Value) -> Range {
        match self.proc.as_int(value) {
            Some(known) => Range { low: known, high: known },
            None => self.ranges.get(value.0 as usize).copied().unwrap_or(Range::ANY),
        }
    }

    pub(super) fn is_bool(&self, value: Value) -> bool {
        self.range(value).is_within(Range::BOOL)
    }

    pub(super) fn set_range(&mut self, value: Value, range: Range) {
        if range != Range::ANY {
            self.ranges.resize(self.proc.insts.0.len(), Range::ANY);
            self.ranges[value.0 as usize] = range;
        }
    }

    /// The range of `value`, from what is known of its operands.
    pub(super) fn derive_range(&self, value: Value) -> Range {
        let operand = |index| self.range(self.proc.arg(value, index));
        match self.proc.op(value) {
            _ if self.proc.insts[value].ty != Some(Type::I64) => Range::ANY,
            Op::Load(mem) | Op::AtomicAdd(mem) => Range::of_access(mem.access),
            Op::Compare(_) => Range::BOOL,
            Op::Select => operand(1).union(operand(2)),
            Op::Binary(op) => Range::of_binary(op, operand(0), operand(1)),
            Op::Unary(UnOp::FloatToInt32) => Range::of_access(Access::I32),
            Op::Unary(UnOp::FloatToBits) if self.proc.ty(self.proc.arg(value, 0)) == Type::F32 => {
                Range::of_access(Access::U32)
            }
            Op::Unary(op) => op.extends().map_or(Range::ANY, Range::of_access),
            _ => self.range(value),
        }
    }

    /// An input from a back edge has not been visited, so only its own instruction tells anything about it.
    pub(super) fn bound_phis(&mut self) {
        for index in 0..self.proc.blocks[self.block].phis.len() {
            let phi = self.proc.blocks[self.block].phis[index];
            let step = |input| self.as_with_int(input, BinOp::Add);
            let is_step = |&input: &Value| matches!(step(input), Some((from, 1..=MAX_STEP)) if from == phi);
            let inputs = || self.cfg.inputs(self.proc, self.block, index).filter(|&input| input != phi);
            let starts = inputs().filter(|input| !is_step(input)).map(|input| self.derive_range(input));
            let start = starts.reduce(Range::union).unwrap_or(Range::ANY);
            let range = match inputs().any(|input| is_step(&input)) {
                true if start.high <= COUNTER_START => Range { low: start.low, high: 3 * COUNTER_START },
                true => Range::ANY,
                false => start,
            };
            self.set_range(phi, range);
        }
    }
}
