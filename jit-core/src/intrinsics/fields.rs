//! Named fields and subscripts. Most are only a choice of lanes, and emit nothing.

use super::Operation::{Get, GetIndex, Set, SetIndex};
use super::expr::Val;
use super::operators::NUMBERS;
use super::table::Table;
use super::vectors::{INT_VECTORS, REAL_VECTORS};
use crate::types::Lane;
use crate::types::Type::{self, *};

const AXES: &[&str] = &["x", "y", "z", "w"];

pub(super) fn add_rows(table: &mut Table) {
    for (count, (real, int)) in (2..).zip(REAL_VECTORS.into_iter().zip(INT_VECTORS)) {
        add_elements(table, real, Float, &AXES[..count]);
        add_elements(table, int, Int, &AXES[..count]);
    }
    add_elements(table, Quaternion, Float, AXES);
    add_elements(table, Color, Float, &["r", "g", "b", "a"]);
    add_elements(table, Transform2D, Vector2, &["x", "y", "origin"]);
    add_elements(table, Basis, Vector3, &AXES[..3]);
    add_elements(table, Projection, Vector4, AXES);

    add_fields(table, Rect2, Vector2, &["position", "size"]);
    add_fields(table, Rect2i, Vector2i, &["position", "size"]);
    add_fields(table, Aabb, Vector3, &["position", "size"]);
    add_fields(table, Plane, Float, &["x", "y", "z", "d"]);
    add_fields(table, Plane, Vector3, &["normal"]);
    add_fields(table, Transform3D, Basis, &["basis"]);
    Field { base: Transform3D, ty: Vector3, position: 3 }.add(table, "origin");

    add_byte_channel(table, "r8", 0, "get_r8 set_r8");
    add_byte_channel(table, "g8", 1, "get_g8 set_g8");
    add_byte_channel(table, "b8", 2, "get_b8 set_b8");
    add_byte_channel(table, "a8", 3, "get_a8 set_a8");
}

/// The `position`th run of lanes of type `ty` in a `base`.
#[derive(Clone, Copy)]
struct Field {
    base: Type,
    ty: Type,
    position: usize,
}

impl Field {
    fn lanes(self, base: Val<'_>) -> Vec<usize> {
        let count = self.ty.lanes().map_or(0, |(_, count)| count);
        if self.base == Basis {
            // A basis is stored by rows and shown by columns.
            base.uses("get_column set_column");
            return (0..count).map(|row| row * count + self.position).collect();
        }
        (self.position * count..).take(count).collect()
    }

    fn get(self, base: Val<'_>) -> Val<'_> {
        base.gather(self.ty, &self.lanes(base))
    }

    fn set<'a>(self, base: Val<'a>, value: Val<'a>) -> Val<'a> {
        base.with(&self.lanes(base), value)
    }

    fn add(self, table: &mut Table, name: &'static str) {
        table.row(Get(name), [self.base], move |[base]| self.get(base));
        for ty in assignable_to(self.ty) {
            table.row(Set(name), [self.base, ty], move |[base, value]| self.set(base, value));
        }
    }
}

/// A number of either kind goes straight to the lane's type, which rounds once.
fn assignable_to(ty: Type) -> Vec<Type> {
    if NUMBERS.contains(&ty) { NUMBERS.into() } else { vec![ty] }
}

fn add_fields(table: &mut Table, base: Type, ty: Type, names: &[&'static str]) {
    for (position, name) in names.iter().enumerate() {
        Field { base, ty, position }.add(table, name);
    }
}

/// Fields that a subscript reaches too.
fn add_elements(table: &mut Table, base: Type, ty: Type, names: &[&'static str]) {
    add_fields(table, base, ty, names);
    let count = names.len() as i32;
    let field = move |position: i32| Field { base, ty, position: position as usize };
    table.row(GetIndex, [base, Int], move |[base, index]| {
        index.below(count).require();
        (1..count).fold(field(0).get(base), |other, i| index.eq(i).select(field(i).get(base), other))
    });
    for value in assignable_to(ty) {
        table.row(SetIndex, [base, Int, value], move |[base, index, value]| {
            index.below(count).require();
            let value = value.to(base.lane());
            (0..count).fold(base, |base, i| field(i).set(base, index.eq(i).select(value, field(i).get(base))))
        });
    }
}

fn add_byte_channel(table: &mut Table, name: &'static str, lane: usize, bodies: &'static str) {
    table.row(Get(name), [Color], move |[color]| {
        (color.uses(bodies).at(lane) * 255).round().clamp(0, 255).to(Lane::I32)
    });
    table.row(Set(name), [Color, Int], move |[color, byte]| {
        color.uses(bodies).with(&[lane], byte.to(Lane::I32).clamp(0, 255).to(Lane::F32) / 255)
    });
}
