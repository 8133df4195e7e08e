//! `Rect2`, `Rect2i` and `AABB`: a position and a size.
//!
//! The engine's tests return early on a miss, so with a NaN they answer yes. The formulas here
//! negate the miss for the same effect.

use super::Operation::{Get, Set};
use super::expr::Val;
use super::table::Table;
use crate::types::Type::{self, *};

impl Val<'_> {
    pub fn position(self) -> Self {
        self.part(0, corner_type(self.ty()))
    }

    pub fn size(self) -> Self {
        self.part(self.len() / 2, corner_type(self.ty()))
    }

    pub fn end(self) -> Self {
        self.position() + self.size()
    }

    /// The box grown to hold `point`.
    pub fn expanded(self, point: Self) -> Self {
        spanning(self.uses("expand_to").ty(), point.min(self.position()), point.max(self.end()))
    }

    /// Leaves to the VM where a debug build complains of a negative size.
    fn checked_size(self) -> Self {
        self.math_check(|| !self.size().lt(0).any())
    }
}

fn corner_type(ty: Type) -> Type {
    match ty {
        Rect2 => Vector2,
        Rect2i => Vector2i,
        _ => Vector3,
    }
}

pub(super) fn spanning<'a>(ty: Type, start: Val<'a>, end: Val<'a>) -> Val<'a> {
    Val::join(ty, [start, end - start])
}

fn overlap<'a>(a: Val<'a>, b: Val<'a>) -> Val<'a> {
    !(a.checked_size().position().ge(b.checked_size().end()) | a.end().le(b.position())).any()
}

fn overlap_or_touch<'a>(a: Val<'a>, b: Val<'a>) -> Val<'a> {
    !(a.checked_size().position().gt(b.checked_size().end()) | a.end().lt(b.position())).any()
}

/// Rectangles and `AABB` hand their operands to min and max in opposite orders, which shows in NaN
/// and in the sign of zero.
fn ordered<'a>(a: Val<'a>, b: Val<'a>) -> [Val<'a>; 2] {
    if a.ty() == Aabb {
        return [a, b];
    }
    a.position().uses("min max");
    [b, a]
}

pub(super) fn add_rows(table: &mut Table) {
    add_common_rows(table, Rect2, Float, ["get_area", "has_area"]);
    add_common_rows(table, Rect2i, Int, ["get_area", "has_area"]);
    add_common_rows(table, Aabb, Float, ["get_volume", "has_volume"]);
    table.method("has_surface", [Aabb], |[a]| a.size().gt(0).any());
    table.method("intersects", [Aabb; 2], |[a, b]| overlap(a, b));
    table.method("intersects", [Rect2i; 2], |[a, b]| overlap(a, b));
    table.method("intersects", [Rect2, Rect2, Bool], |[a, b, borders]| {
        borders.select(overlap_or_touch(a, b), overlap(a, b))
    });
    for (ty, number) in [(Rect2, Float), (Rect2i, Int)] {
        table.method("grow_individual", [ty, number, number, number, number], move |[a, left, top, right, bottom]| {
            let [before, after] = [[left, top], [right, bottom]].map(|sides| Val::join(corner_type(ty), sides));
            Val::join(ty, [a.position() - before, a.size() + (before + after)])
        });
    }
}

fn add_common_rows(table: &mut Table, ty: Type, number: Type, [get_measure, has_measure]: [&'static str; 2]) {
    let corner = corner_type(ty);
    table.row(Get("end"), [ty], |[a]| a.uses("get_end").end());
    table.row(Set("end"), [ty, corner], move |[a, end]| spanning(ty, a.uses("set_end").position(), end));
    table.method(get_measure, [ty], |[a]| a.size().reduce(|product, side| product * side));
    table.method(has_measure, [ty], |[a]| a.size().gt(0).all());
    table.method("get_center", [ty], |[a]| a.position() + if a.is_float() { a.size() * 0.5 } else { a.size() / 2 });
    table.method("abs", [ty], move |[a]| {
        let size = a.size().uses(if a.is_float() { "abs minf" } else { "abs mini" });
        Val::join(ty, [a.position() + size.min(0), size.abs()])
    });
    table.method("grow", [ty, number], move |[a, by]| {
        a.uses(if a.is_float() { "grow_by" } else { "" });
        Val::join(ty, [a.position() - by, a.size() + by * 2])
    });
    table.method("expand", [ty, corner], |[a, point]| a.checked_size().expanded(point));
    table.method("has_point", [ty, corner], move |[a, point]| {
        let beyond = if ty == Aabb { point.gt(a.end()) } else { point.ge(a.end()) };
        !(point.lt(a.checked_size().position()) | beyond).any()
    });
    table.method("encloses", [ty; 2], |[a, b]| {
        (a.checked_size().position().le(b.checked_size().position()) & a.end().ge(b.end())).all()
    });
    table.method("merge", [ty; 2], move |[a, b]| {
        let [a, b] = ordered(a.checked_size().uses(if ty == Aabb { "merge_with" } else { "" }), b.checked_size());
        spanning(ty, a.position().min(b.position()), a.end().max(b.end()))
    });
    table.method("intersection", [ty; 2], move |[a, b]| {
        let meet = if ty == Aabb { overlap_or_touch(a, b) } else { overlap(a.uses("intersects"), b) };
        let [a, b] = ordered(a, b);
        meet.select(spanning(ty, a.position().max(b.position()), a.end().min(b.end())), 0)
    });
}
