//! The engine's scalar maths, applied lane by lane at the width of its operands.

use ssa_backend::UnOp;

use super::expr::{Operand, Val};
use crate::types::Lane;

pub(super) const CMP_EPSILON: f64 = 0.00001;
const UNIT_EPSILON: f64 = 0.001;

impl<'a> Val<'a> {
    pub fn sqrt(self) -> Self {
        self.uses("Math::sqrt").unary(UnOp::Sqrt)
    }

    pub fn floor(self) -> Self {
        self.uses("Math::floor").unary(UnOp::Floor)
    }

    pub fn ceil(self) -> Self {
        self.uses("Math::ceil").unary(UnOp::Ceil)
    }

    pub fn abs(self) -> Self {
        self.uses("Math::abs");
        if self.is_float() { self.unary(UnOp::Abs) } else { self.lt(0).select(-self, self) }
    }

    /// Halves go away from zero. Adding 0.5 itself would carry the number just below a half up to one.
    pub fn round(self) -> Self {
        let almost_half = if self.lane() == Lane::F32 { 0.5f32.next_down().into() } else { 0.5f64.next_down() };
        (self.uses("Math::round") + self.constant(almost_half).with_sign_of(self)).unary(UnOp::Trunc)
    }

    pub fn sign(self) -> Self {
        self.uses("SIGN").gt(0).select(self.constant(1.0), self.lt(0).select(self.constant(-1.0), 0))
    }

    /// Gives `other` on a tie or a NaN.
    pub fn min(self, other: impl Operand<'a>) -> Self {
        self.uses("MIN").lt(other).select(self, other)
    }

    /// Gives `other` on a tie or a NaN.
    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.uses("MAX").gt(other).select(self, other)
    }

    pub fn clamp(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        let (low, high) = (low.beside(self), high.beside(self));
        self.uses("CLAMP").lt(low).select(low, high.lt(self).select(high, self))
    }

    pub fn lerp(self, to: Self, weight: Self) -> Self {
        self.uses("Math::lerp") + (to - self) * weight
    }

    pub fn cubic_interpolate(self, to: Self, pre: Self, post: Self, weight: Self) -> Self {
        let from = self.uses("Math::cubic_interpolate");
        let square = weight * weight;
        let sum = from * 2
            + (-pre + to) * weight
            + (pre * 2 - from * 5 + to * 4 - post) * square
            + (-pre + from * 3 - to * 3 + post) * (square * weight);
        sum * 0.5
    }

    pub fn bezier_interpolate(self, first: Self, second: Self, end: Self, t: Self) -> Self {
        let rest = 1.0 - t.uses("Math::bezier_interpolate");
        let (rest2, t2) = (rest * rest, t * t);
        self * (rest2 * rest) + first * rest2 * t * 3 + second * rest * t2 * 3 + end * (t2 * t)
    }

    /// Works in double precision whatever the operands are, and gives the lanes of `self`.
    pub fn snapped(self, step: Self) -> Self {
        let (value, step) = (self.uses("Math::snapped").to(Lane::F64), step.to(Lane::F64));
        step.ne(0).select((value / step + 0.5).floor() * step, value).cast(self.ty())
    }

    /// Whether every lane is finite.
    pub fn is_finite(self) -> Self {
        self.uses("Math::is_finite").unary(UnOp::Abs).lt(f64::INFINITY).all()
    }

    /// Whether every lane is nearly zero.
    pub fn is_zero_approx(self) -> Self {
        self.uses("Math::is_zero_approx CMP_EPSILON").abs().lt(CMP_EPSILON).all()
    }

    /// Whether every pair of lanes is nearly equal.
    pub fn is_equal_approx(self, other: Self) -> Self {
        let scaled = self.uses("Math::is_equal_approx CMP_EPSILON").abs() * CMP_EPSILON;
        let least = scaled.constant(CMP_EPSILON);
        let tolerance = least.gt(scaled).select(least, scaled);
        (self.eq(other) | (self - other).abs().lt(tolerance)).all()
    }

    /// Whether a squared length is that of a unit vector.
    pub fn is_unit(self) -> Self {
        (self.uses("Math::is_equal_approx UNIT_EPSILON") - 1).abs().lt(UNIT_EPSILON)
    }

    /// Leaves to the VM where dividing these integers by `divisor` is an error or traps.
    pub fn divisible_by(self, divisor: Self) -> Self {
        divisor.ne(0).all().require();
        // A choice on the divisor alone, so that the test folds away when that is a constant.
        let least = if self.lane() == Lane::I32 { i32::MIN.into() } else { i64::MIN as f64 };
        divisor.eq(-1).select(self, 0).ne(least).all().require();
        self
    }
}
