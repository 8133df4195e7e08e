//! Defaults, copies, conversions, and constructors that only arrange their operands.

use super::emitter::Context;
use super::expr::Val;
use super::operators::{truth, value_types};
use super::table::Table;
use super::transforms::{basis_from_columns, column};
use super::vectors::{INT_VECTORS, REAL_VECTORS};
use super::{Operation, bodies};
use crate::types::Type::{self, *};

/// What `T()` gives.
pub(super) fn default_value(context: &dyn Context, ty: Type) -> Val<'_> {
    let ones: &[usize] = match ty {
        Color | Quaternion => &[3],
        Transform2D => &[0, 3],
        Basis | Transform3D => &[0, 4, 8],
        Projection => &[0, 5, 10, 15],
        _ => &[],
    };
    Val::constants(context, ty, |lane| if ones.contains(&lane) { 1.0 } else { 0.0 })
}

pub(super) fn add_rows(table: &mut Table) {
    for ty in value_types() {
        table.variadic(Operation::Construct(ty), &[], move |context, _| default_value(context, ty).output());
        table.construct(ty, [ty], |[a]| a);
    }
    add_conversion_rows(table);

    let mut in_order = |ty: Type, parts: &[Type]| {
        table.variadic(Operation::Construct(ty), parts, move |_, parts| Val::join(ty, parts.iter().copied()).output());
    };
    for (count, (real, int)) in (2..).zip(REAL_VECTORS.into_iter().zip(INT_VECTORS)) {
        in_order(real, &[Float; 4][..count]);
        in_order(int, &[Int; 4][..count]);
    }
    for ty in [Rect2, Plane, Quaternion, Color] {
        in_order(ty, &[Float; 4]);
    }
    in_order(Rect2, &[Vector2; 2]);
    in_order(Rect2i, &[Int; 4]);
    in_order(Rect2i, &[Vector2i; 2]);
    in_order(Aabb, &[Vector3; 2]);
    in_order(Plane, &[Vector3, Float]);
    in_order(Transform2D, &[Vector2; 3]);
    in_order(Transform3D, &[Basis, Vector3]);
    in_order(Projection, &[Vector4; 4]);

    table.construct(Plane, [Vector3], |[normal]| Val::join(Plane, [normal, normal.scalar(0.0)]));
    table.construct(Color, [Float; 3], |[r, g, b]| Val::join(Color, [r, g, b, r.scalar(1.0)]));
    table.construct(Color, [Color, Float], |[color, alpha]| color.with(&[3], alpha));
    table.construct(Basis, [Vector3; 3], basis_from_columns);
    table.construct(Transform3D, [Vector3; 4], |[x, y, z, origin]| {
        Val::join(Transform3D, [basis_from_columns([x, y, z]), origin])
    });
}

fn add_conversion_rows(table: &mut Table) {
    for (to, from) in [(Int, Bool), (Int, Float), (Float, Bool), (Float, Int)] {
        table.construct(to, [from], move |[a]| a.cast(to));
    }
    table.construct(Bool, [Int], |[a]| truth(a));
    table.construct(Bool, [Float], |[a]| truth(a));
    for (real, int) in REAL_VECTORS.into_iter().zip(INT_VECTORS).chain([(Rect2, Rect2i)]) {
        for (to, from) in [(real, int), (int, real)] {
            table.construct(to, [from], move |[a]| {
                bodies::note_conversion(a.context(), from, to);
                if real == Rect2 {
                    bodies::note_conversion(a.context(), Vector2, Vector2i);
                    bodies::note_conversion(a.context(), Vector2i, Vector2);
                }
                a.cast(to)
            });
        }
    }
    table.construct(Projection, [Transform3D], |[transform]| {
        let [x, y, z] = [0, 1, 2].map(|i| column(transform.part(0, Basis), i));
        let (zero, one) = (x.scalar(0.0), x.scalar(1.0));
        Val::join(Projection, [x, zero, y, zero, z, zero, transform.part(9, Vector3), one])
    });
    table.construct(Transform3D, [Projection], |[projection]| {
        bodies::note_conversion(projection.context(), Projection, Transform3D);
        projection.gather(Transform3D, &[0, 4, 8, 1, 5, 9, 2, 6, 10, 12, 13, 14])
    });
}
