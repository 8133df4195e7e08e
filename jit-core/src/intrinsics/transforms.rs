//! `Basis`, `Transform2D`, `Transform3D` and `Projection`.
//!
//! A basis lies in memory by rows; a `Transform2D` and a projection lie by columns.

use std::array::from_fn;

use super::boxes::spanning;
use super::expr::Val;
use super::table::Table;
use crate::types::Operator::Multiply;
use crate::types::Type::{self, *};

pub(super) fn add_rows(table: &mut Table) {
    add_basis_rows(table);
    add_transform_2d_rows(table);
    add_transform_3d_rows(table);
    add_projection_rows(table);
}

/// The first `N` vectors of a matrix, as they lie in memory.
fn stored<const N: usize>(matrix: Val<'_>, ty: Type) -> [Val<'_>; N] {
    let length = matrix.part(0, ty).len();
    from_fn(|i| matrix.part(i * length, ty))
}

/// The sum of `vectors`, each scaled by its lane of `weights`.
fn combine<'a, const N: usize>(vectors: [Val<'a>; N], weights: Val<'a>) -> Val<'a> {
    (1..N).fold(vectors[0] * weights.at(0), |sum, i| sum + vectors[i] * weights.at(i))
}

/// The dot product of each of `vectors` with `v`.
fn dots<'a, const N: usize>(vectors: [Val<'a>; N], v: Val<'a>) -> Val<'a> {
    Val::join(v.ty(), vectors.map(|vector| vector.dot(v)))
}

/// Leaves to the VM where a debug build refuses to invert.
fn reciprocal_of_determinant(determinant: Val<'_>) -> Val<'_> {
    1.0 / determinant.math_check(|| determinant.ne(0))
}

fn rows(basis: Val<'_>) -> [Val<'_>; 3] {
    stored(basis, Vector3)
}

pub(super) fn column(basis: Val<'_>, index: usize) -> Val<'_> {
    basis.gather(Vector3, &[index, index + 3, index + 6])
}

pub(super) fn basis_from_columns(columns: [Val<'_>; 3]) -> Val<'_> {
    Val::join(Basis, columns).gather(Basis, &[0, 3, 6, 1, 4, 7, 2, 5, 8])
}

fn transposed(basis: Val<'_>) -> Val<'_> {
    basis_from_columns(rows(basis.uses("transpose")))
}

fn basis_xform<'a>(basis: Val<'a>, v: Val<'a>) -> Val<'a> {
    dots(rows(basis.uses("xform")), v)
}

fn basis_product<'a>([a, b]: [Val<'a>; 2]) -> Val<'a> {
    b.uses("operator* operator*= tdotx tdoty tdotz set");
    Val::join(Basis, rows(a).map(|row| combine(rows(b), row)))
}

fn basis_determinant(basis: Val<'_>) -> Val<'_> {
    let m = |row: usize, column: usize| basis.uses("determinant").at(row * 3 + column);
    let minor = |i, j| m(i, 1) * m(j, 2) - m(j, 1) * m(i, 2);
    m(0, 0) * minor(1, 2) - m(1, 0) * minor(0, 2) + m(2, 0) * minor(0, 1)
}

fn basis_inverse(basis: Val<'_>) -> Val<'_> {
    let [a, b, c] = rows(basis.uses("invert set ::cofac"));
    let scale = reciprocal_of_determinant(a.dot(b.cross(c)));
    basis_from_columns([b.cross(c), c.cross(a), a.cross(b)]) * scale
}

fn orthonormalized(basis: Val<'_>) -> Val<'_> {
    let [x, y, z] = from_fn(|i| column(basis.uses("orthonormalize get_column set_column"), i));
    let x = x.normalized();
    let y = (y - x * x.dot(y)).normalized();
    let z = (z - x * x.dot(z) - y * y.dot(z)).normalized();
    basis_from_columns([x, y, z])
}

fn basis_scaled<'a>([basis, scale]: [Val<'a>; 2]) -> Val<'a> {
    Val::join(Basis, rows(basis.uses("scaled scale")).into_iter().zip(scale.lanes()).map(|(row, by)| row * by))
}

fn basis_scaled_local<'a>([basis, scale]: [Val<'a>; 2]) -> Val<'a> {
    Val::join(Basis, rows(basis.uses("scaled_local scale_local")).map(|row| row * scale))
}

fn add_basis_rows(table: &mut Table) {
    table.binary(Multiply, [Basis; 2], basis_product);
    table.binary(Multiply, [Basis, Vector3], |[m, v]| basis_xform(m, v));
    table.binary(Multiply, [Vector3, Basis], |[v, m]| combine(rows(m.uses("xform_inv")), v));
    table.method("transposed", [Basis], |[m]| transposed(m));
    table.method("determinant", [Basis], |[m]| basis_determinant(m));
    table.method("inverse", [Basis], |[m]| basis_inverse(m));
    table.method("orthonormalized", [Basis], |[m]| orthonormalized(m));
    table.method("scaled", [Basis, Vector3], basis_scaled);
    table.method("scaled_local", [Basis, Vector3], basis_scaled_local);
    table.method("get_scale", [Basis], |[m]| {
        let lengths = Val::join(Vector3, (0..3).map(|i| column(m, i).length()));
        lengths.uses("Basis::get_scale_abs ::operator*") * basis_determinant(m).sign()
    });
    for (index, name) in ["tdotx", "tdoty", "tdotz"].into_iter().enumerate() {
        table.method(name, [Basis, Vector3], move |[m, v]| column(m, index).dot(v));
    }
}

fn axes(transform: Val<'_>) -> [Val<'_>; 2] {
    stored(transform, Vector2)
}

fn origin(transform: Val<'_>) -> Val<'_> {
    if transform.ty() == Transform2D { transform.part(4, Vector2) } else { transform.part(9, Vector3) }
}

fn with_origin<'a>(transform: Val<'a>, origin: Val<'a>) -> Val<'a> {
    transform.with(if transform.ty() == Transform2D { &[4, 5] } else { &[9, 10, 11] }, origin)
}

fn basis(transform: Val<'_>) -> Val<'_> {
    transform.part(0, Basis)
}

/// Applies a transform of either dimension without its translation.
fn turn<'a>(transform: Val<'a>, v: Val<'a>) -> Val<'a> {
    if transform.ty() == Transform2D {
        combine(axes(transform.uses("basis_xform tdotx tdoty")), v)
    } else {
        basis_xform(basis(transform), v)
    }
}

fn xform<'a>(transform: Val<'a>, point: Val<'a>) -> Val<'a> {
    turn(transform.uses("xform"), point) + origin(transform)
}

/// Finishes an inverse whose axes are inverted already.
fn with_inverse_origin(transform: Val<'_>) -> Val<'_> {
    with_origin(transform, turn(transform, -origin(transform)))
}

fn add_translation_rows(table: &mut Table, ty: Type, vector: Type) {
    table.binary(Multiply, [ty, vector], |[t, point]| xform(t, point));
    table.method("translated", [ty, vector], |[t, offset]| with_origin(t, origin(t) + offset));
    table.method("translated_local", [ty, vector], |[t, offset]| with_origin(t, origin(t) + turn(t, offset)));
}

fn determinant_2d(transform: Val<'_>) -> Val<'_> {
    let [x, y] = axes(transform.uses("determinant"));
    x.cross(y)
}

fn xform_inv_2d<'a>(transform: Val<'a>, point: Val<'a>) -> Val<'a> {
    dots(axes(transform.uses("xform_inv")), point - origin(transform))
}

/// The rectangle that is grown from the first corner to each of the others in turn.
fn around([first, others @ ..]: [Val<'_>; 4]) -> Val<'_> {
    others.into_iter().fold(Val::join(Rect2, [first, first.constant(0.0)]), Val::expanded)
}

fn add_transform_2d_rows(table: &mut Table) {
    const T: Type = Transform2D;
    add_translation_rows(table, T, Vector2);
    table.binary(Multiply, [Vector2, T], |[point, t]| xform_inv_2d(t, point));
    table.binary(Multiply, [T; 2], |[a, b]| {
        let [x, y] = axes(b.uses("operator* operator*="));
        Val::join(T, [turn(a, x), turn(a, y), xform(a, origin(b))])
    });
    table.binary(Multiply, [T, Rect2], |[t, rect]| {
        let [x, y] = from_fn(|i| axes(t)[i] * rect.size().at(i));
        let start = xform(t, rect.position());
        around([start, start + x, start + y, start + x + y])
    });
    table.binary(Multiply, [Rect2, T], |[rect, t]| {
        let (start, end) = (rect.position(), rect.end());
        around([start, start.with(&[1], end.at(1)), end, start.with(&[0], end.at(0))].map(|at| xform_inv_2d(t, at)))
    });
    table.method("get_origin", [T], |[t]| origin(t));
    table.method("determinant", [T], |[t]| determinant_2d(t));
    table.method("basis_xform", [T, Vector2], |[t, v]| turn(t, v));
    table.method("basis_xform_inv", [T, Vector2], |[t, v]| dots(axes(t), v));
    table.method("inverse", [T], |[t]| with_inverse_origin(t.uses("invert").gather(T, &[0, 2, 1, 3, 4, 5])));
    table.method("affine_inverse", [T], |[t]| {
        let scale = reciprocal_of_determinant(determinant_2d(t.uses("affine_invert")));
        let x = t.gather(Vector2, &[3, 1]) * Val::join(Vector2, [scale, -scale]);
        let y = t.gather(Vector2, &[2, 0]) * Val::join(Vector2, [-scale, scale]);
        with_inverse_origin(Val::join(T, [x, y, origin(t)]))
    });
    table.method("get_scale", [T], |[t]| {
        let [x, y] = axes(t);
        Val::join(Vector2, [x.length(), determinant_2d(t).sign() * y.length()])
    });
    table.method("scaled", [T, Vector2], |[t, scale]| {
        Val::join(T, stored::<3>(t.uses("scale scale_basis"), Vector2).map(|column| column * scale))
    });
    table.method("scaled_local", [T, Vector2], |[t, scale]| {
        let [x, y] = axes(t);
        Val::join(T, [x * scale.at(0), y * scale.at(1), origin(t)])
    });
}

fn add_transform_3d_rows(table: &mut Table) {
    const T: Type = Transform3D;
    add_translation_rows(table, T, Vector3);
    table.binary(Multiply, [Vector3, T], |[point, t]| combine(rows(basis(t.uses("xform_inv"))), point - origin(t)));
    table.binary(Multiply, [T; 2], |[a, b]| {
        Val::join(T, [basis_product([basis(a.uses("operator* operator*=")), basis(b)]), xform(a, origin(b))])
    });
    table.binary(Multiply, [T, Aabb], |[t, bounds]| {
        let (start, end) = (0..3).fold((origin(t.uses("xform")), origin(t)), |(start, end), i| {
            let [near, far] = [bounds.position(), bounds.end()].map(|corner| column(basis(t), i) * corner.at(i));
            (start + near.lt(far).select(near, far), end + far.gt(near).select(far, near))
        });
        spanning(Aabb, start, end)
    });
    table.method("inverse", [T], |[t]| {
        with_inverse_origin(Val::join(T, [transposed(basis(t.uses("invert"))), origin(t)]))
    });
    table.method("affine_inverse", [T], |[t]| {
        with_inverse_origin(Val::join(T, [basis_inverse(basis(t.uses("affine_invert"))), origin(t)]))
    });
    table.method("orthonormalized", [T], |[t]| {
        Val::join(T, [orthonormalized(basis(t.uses("orthonormalize"))), origin(t)])
    });
    table.method("scaled", [T, Vector3], |[t, by]| Val::join(T, [basis_scaled([basis(t), by]), origin(t) * by]));
    table.method("scaled_local", [T, Vector3], |[t, by]| Val::join(T, [basis_scaled_local([basis(t), by]), origin(t)]));
}

fn add_projection_rows(table: &mut Table) {
    fn columns(projection: Val<'_>) -> [Val<'_>; 4] {
        stored(projection, Vector4)
    }
    table.binary(Multiply, [Projection, Vector4], |[p, v]| combine(columns(p.uses("xform")), v));
    table.binary(Multiply, [Vector4, Projection], |[v, p]| dots(columns(p.uses("xform_inv")), v));
    // The engine's sums start from zero, which turns a negative zero positive.
    table.binary(Multiply, [Projection; 2], |[a, b]| {
        Val::join(Projection, columns(b.uses("operator*")).map(|column| combine(columns(a), column) + 0))
    });
}
