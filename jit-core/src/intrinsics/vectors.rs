//! Methods of the vector types and of `Color`.

use super::expr::Val;
use super::maths::CMP_EPSILON;
use super::table::Table;
use crate::types::Lane;
use crate::types::Type::{self, *};

pub(super) const REAL_VECTORS: [Type; 3] = [Vector2, Vector3, Vector4];
pub(super) const INT_VECTORS: [Type; 3] = [Vector2i, Vector3i, Vector4i];

impl Val<'_> {
    pub fn dot(self, other: Self) -> Self {
        (self.uses("dot").plain() * other.plain()).sum()
    }

    pub fn cross(self, other: Self) -> Self {
        let minor = |i, j| self.uses("cross").at(i) * other.at(j) - self.at(j) * other.at(i);
        if self.ty() == Vector2 { minor(0, 1) } else { Val::join(Vector3, [minor(1, 2), minor(2, 0), minor(0, 1)]) }
    }

    pub fn length_squared(self) -> Self {
        self.uses("length_squared");
        if matches!(self.ty(), Vector4 | Quaternion) {
            self.uses("dot");
        }
        let lanes = if self.is_float() { self.plain() } else { self.to(Lane::I64) };
        (lanes * lanes).sum()
    }

    pub fn length(self) -> Self {
        let square = self.uses("length").length_squared();
        if self.is_float() { square.sqrt() } else { square.to(Lane::F64).sqrt() }
    }

    /// A `Vector2` too short to measure stays as it is; the others become zero.
    pub fn normalized(self) -> Self {
        let square = self.uses("normalized normalize").length_squared();
        if self.ty() == Vector2 {
            self / square.ne(0).select(square.sqrt(), 1)
        } else {
            square.ne(0).select(self / square.sqrt(), 0)
        }
    }

    pub fn is_normalized(self) -> Self {
        self.uses("is_normalized").length_squared().is_unit()
    }

    /// Leaves to the VM where a debug build complains that this is not of unit length.
    pub fn checked_unit(self) -> Self {
        self.math_check(|| self.is_normalized())
    }

    fn reflect(self, normal: Self) -> Self {
        normal.checked_unit().uses("reflect ::operator*") * 2 * self.dot(normal) - self
    }

    /// The index of the lane that wins when each in turn challenges the best so far.
    fn winning_axis(self, beats: impl Fn(Self, Self) -> Self) -> Self {
        let start = (self.at(0), self.integer(0));
        let (_, axis) = (1..self.len()).fold(start, |(best, axis), i| {
            let wins = beats(self.at(i), best);
            (wins.select(self.at(i), best), wins.select(self.integer(i as i32), axis))
        });
        axis
    }
}

pub(super) fn add_rows(table: &mut Table) {
    for v in REAL_VECTORS {
        add_common_rows(table, v, Float, ["minf", "maxf", "clampf", "snappedf"]);
        add_real_rows(table, v);
    }
    for v in INT_VECTORS {
        add_common_rows(table, v, Int, ["mini", "maxi", "clampi", "snappedi"]);
    }
    for v in [Vector2, Vector3] {
        add_spatial_rows(table, v);
    }
    for v in [Vector3, Vector4] {
        table.method("inverse", [v], |[a]| 1.0 / a);
    }
    for v in [Vector2, Vector2i] {
        table.method("aspect", [v], |[a]| a.at(0).real() / a.at(1).real());
    }
    table.method("orthogonal", [Vector2], |[a]| Val::join(Vector2, [a.at(1), -a.at(0)]));
    table.method("outer", [Vector3; 2], |[a, b]| Val::join(Basis, a.lanes().map(|lane| b * lane)));
    for ty in [Vector2, Vector3, Vector4, Quaternion, Plane, Rect2, Aabb, Transform2D, Basis, Transform3D] {
        table.method("is_finite", [ty], |[a]| a.uses_throughout("is_finite").is_finite());
        table.method("is_equal_approx", [ty; 2], |[a, b]| a.uses_throughout("is_equal_approx").is_equal_approx(b));
    }
    add_color_rows(table);
}

/// `Vector3` and `Vector4` snap through a second pair of methods.
pub(super) fn snapped<'a>(a: Val<'a>, step: Val<'a>) -> Val<'a> {
    if matches!(a.ty(), Vector3 | Vector4) {
        a.uses("snap snapf");
    }
    a.snapped(step)
}

/// `with_scalar` names the forms of min, max, clamp and snapped that take numbers.
fn add_common_rows(table: &mut Table, v: Type, scalar: Type, with_scalar: [&'static str; 4]) {
    for (other, [min, max, clamp, snap]) in [(v, ["min", "max", "clamp", "snapped"]), (scalar, with_scalar)] {
        table.method(min, [v, other], |[a, b]| a.min(b));
        table.method(max, [v, other], |[a, b]| a.max(b));
        table.method(clamp, [v, other, other], |[a, low, high]| a.clamp(low, high));
        table.method(snap, [v, other], |[a, step]| snapped(a, step));
    }
    table.method("abs", [v], |[a]| a.abs());
    table.method("sign", [v], |[a]| a.sign());
    table.method("length", [v], |[a]| a.length());
    table.method("length_squared", [v], |[a]| a.length_squared());
    table.method("distance_to", [v; 2], |[a, b]| (b - a).length());
    table.method("distance_squared_to", [v; 2], |[a, b]| (b - a).length_squared());
    table.method("max_axis_index", [v], |[a]| a.winning_axis(|lane, best| lane.gt(best)));
    // The two tests differ on NaN.
    table.method("min_axis_index", [v], |[a]| {
        a.winning_axis(|lane, best| if a.len() == 4 { lane.le(best) } else { !best.lt(lane) })
    });
}

fn add_real_rows(table: &mut Table, v: Type) {
    table.method("floor", [v], |[a]| a.floor());
    table.method("ceil", [v], |[a]| a.ceil());
    table.method("round", [v], |[a]| a.round());
    table.method("dot", [v; 2], |[a, b]| a.dot(b));
    table.method("normalized", [v], |[a]| a.normalized());
    table.method("is_normalized", [v], |[a]| a.is_normalized());
    table.method("is_zero_approx", [v], |[a]| a.is_zero_approx());
    table.method("direction_to", [v; 2], |[a, b]| (b - a).normalized());
    table.method("lerp", [v, v, Float], |[a, b, weight]| a.lerp(b, weight));
    table.method("cubic_interpolate", [v, v, v, v, Float], |[a, b, pre, post, t]| a.cubic_interpolate(b, pre, post, t));
}

fn add_spatial_rows(table: &mut Table, v: Type) {
    table.method("cross", [v; 2], |[a, b]| a.cross(b));
    table.method("project", [v; 2], |[a, onto]| onto * (a.dot(onto) / onto.length_squared()));
    table.method("slide", [v; 2], |[a, normal]| a - normal.checked_unit() * a.dot(normal));
    table.method("reflect", [v; 2], |[a, normal]| a.reflect(normal));
    table.method("bounce", [v; 2], |[a, normal]| -a.reflect(normal));
    table.method("bezier_interpolate", [v, v, v, v, Float], |[a, b, c, end, t]| a.bezier_interpolate(b, c, end, t));
    table.method("limit_length", [v, Float], |[a, limit]| {
        let length = a.length();
        (length.gt(0) & limit.lt(length)).select(a / length * limit, a)
    });
    table.method("move_toward", [v, v, Float], |[a, to, step]| {
        let length = (to - a).length();
        (length.le(step) | length.uses("CMP_EPSILON").lt(CMP_EPSILON)).select(to, a + (to - a) / length * step)
    });
}

fn add_color_rows(table: &mut Table) {
    fn keeping_alpha<'a>(color: Val<'a>, changed: Val<'a>) -> Val<'a> {
        changed.with(&[3], color.at(3))
    }
    table.method("lerp", [Color, Color, Float], |[a, b, weight]| a.lerp(b, weight));
    table.method("clamp", [Color; 3], |[a, low, high]| a.clamp(low, high));
    table.method("is_equal_approx", [Color; 2], |[a, b]| a.is_equal_approx(b));
    table.method("inverted", [Color], |[a]| keeping_alpha(a, 1.0 - a.uses("invert")));
    table.method("darkened", [Color, Float], |[a, amount]| keeping_alpha(a, a * (1.0 - amount)));
    table.method("lightened", [Color, Float], |[a, amount]| keeping_alpha(a, a + (1.0 - a) * amount));
    table.method("get_luminance", [Color], |[a]| a.at(0) * 0.2126 + a.at(1) * 0.7152 + a.at(2) * 0.0722);
    table.method("blend", [Color; 2], |[under, over]| {
        let showing = 1.0 - over.at(3);
        let alpha = under.at(3) * showing + over.at(3);
        let mixed = (under * under.at(3) * showing + over * over.at(3)) / alpha;
        alpha.ne(0).select(mixed.with(&[3], alpha), 0)
    });
}
