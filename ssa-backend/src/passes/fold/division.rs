//! Division and remainder by a constant, through multiplication by a scaled reciprocal.
//!
//! Let `m` be `2^(64 + s) / d` rounded up, and `e = m * d - 2^(64 + s)` its error. Then `n * m >> (64 + s)` is
//! `n / d` for every `n` with `n * e < 2^(64 + s)`. For a negative `n` it is one less than the truncated quotient.

use super::Folder;
use crate::ir::{BinOp, Cond, UnOp, Value};

/// The smallest `s`, and its `m`, that serve for all magnitudes up to `bound`. `m` may need 65 bits.
fn reciprocal(divisor: u64, bound: u64) -> (u128, i64) {
    let candidates = (0..64).map(|shift| ((1_u128 << (64 + shift)).div_ceil(divisor.into()), shift));
    let mut exact = candidates.filter(|&(factor, shift)| {
        let scale = 1_u128 << (64 + shift);
        (factor * u128::from(divisor) - scale) * u128::from(bound) < scale
    });
    exact.next().expect("the error is below a divisor of 63 bits, so the last shift always serves")
}

impl Folder<'_> {
    pub(super) fn divide(&mut self, op: BinOp, n: Value, divisor: i64) -> Option<Value> {
        let signed = matches!(op, BinOp::Div | BinOp::Rem);
        let magnitude = if signed { divisor.unsigned_abs() } else { divisor as u64 };
        if magnitude <= 1 {
            return None;
        }
        let may_be_negative = signed && self.range(n).low < 0;
        let is_remainder = matches!(op, BinOp::Rem | BinOp::URem);
        if is_remainder && !may_be_negative && magnitude.is_power_of_two() {
            return Some(self.with_int(BinOp::And, n, (magnitude - 1) as i64));
        }
        let quotient =
            if may_be_negative { self.signed_quotient(n, magnitude) } else { self.unsigned_quotient(n, magnitude) };
        Some(if is_remainder {
            let multiple = self.with_int(BinOp::Mul, quotient, magnitude as i64);
            self.binary(BinOp::Sub, n, multiple)
        } else if signed && divisor < 0 {
            self.unary(UnOp::Neg, quotient)
        } else {
            quotient
        })
    }

    fn unsigned_quotient(&mut self, n: Value, divisor: u64) -> Value {
        if divisor.is_power_of_two() {
            return self.with_int(BinOp::Shr, n, divisor.ilog2().into());
        }
        if divisor >> 63 != 0 {
            return self.compare_int(Cond::UGe, n, divisor as i64);
        }
        let range = self.range(n);
        let (factor, shift) = reciprocal(divisor, if range.low < 0 { u64::MAX } else { range.high as u64 });
        let high = self.with_int(BinOp::UMulHi, n, factor as i64);
        if factor >> 64 == 0 {
            return self.with_int(BinOp::Shr, high, shift);
        }
        // The factor's top bit adds `n`. Taking the mean of the two avoids the carry.
        let excess = self.binary(BinOp::Sub, n, high);
        let half = self.with_int(BinOp::Shr, excess, 1);
        let mean = self.binary(BinOp::Add, half, high);
        self.with_int(BinOp::Shr, mean, shift - 1)
    }

    fn signed_quotient(&mut self, n: Value, divisor: u64) -> Value {
        let sign = self.with_int(BinOp::Sar, n, 63);
        if divisor.is_power_of_two() {
            // Adding `divisor - 1` to a negative dividend makes the shift round towards zero.
            let shift = i64::from(divisor.ilog2());
            let bias = self.with_int(BinOp::Shr, if shift == 1 { n } else { sign }, 64 - shift);
            let biased = self.binary(BinOp::Add, n, bias);
            return self.with_int(BinOp::Sar, biased, shift);
        }
        let (factor, shift) = reciprocal(divisor, 1 << 63);
        let mut high = self.with_int(BinOp::MulHi, n, factor as i64);
        if factor >> 63 != 0 {
            // The factor was read as negative, which took `n` away.
            high = self.binary(BinOp::Add, high, n);
        }
        let floor = self.with_int(BinOp::Sar, high, shift);
        self.binary(BinOp::Sub, floor, sign)
    }
}
