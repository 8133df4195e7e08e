//! Quaternions and planes.

use super::expr::Val;
use super::operators::NUMBERS;
use super::table::Table;
use crate::types::Operator::{Divide, Multiply};
use crate::types::Type::*;

pub(super) fn add_rows(table: &mut Table) {
    add_quaternion_rows(table);
    add_plane_rows(table);
}

/// A quaternion is divided by way of the reciprocal.
fn divided<'a>(q: Val<'a>, divisor: Val<'a>) -> Val<'a> {
    q.uses("operator/") * (1.0 / divisor)
}

fn inverse(q: Val<'_>) -> Val<'_> {
    Val::join(Quaternion, [-q.checked_unit().uses("inverse").part(0, Vector3), q.at(3)])
}

fn rotate<'a>(q: Val<'a>, v: Val<'a>) -> Val<'a> {
    let axis = q.checked_unit().uses("xform").part(0, Vector3);
    let across = axis.cross(v);
    v + (across * q.at(3) + axis.cross(across)) * 2
}

fn product<'a>([a, b]: [Val<'a>; 2]) -> Val<'a> {
    let term = |i, j| a.at(i) * b.at(j);
    let imaginary = |i, j, k| term(3, i) + term(i, 3) + term(j, k) - term(k, j);
    let real = term(3, 3) - term(0, 0) - term(1, 1) - term(2, 2);
    a.uses("operator* operator*=");
    Val::join(Quaternion, [imaginary(0, 1, 2), imaginary(1, 2, 0), imaginary(2, 0, 1), real])
}

fn to_basis([q]: [Val<'_>; 1]) -> Val<'_> {
    let scaled = q.uses("Basis::set_quaternion Basis::set") * (2.0 / q.length_squared());
    let term = |i, j| q.at(i) * scaled.at(j);
    let [xx, xy, xz, yy, yz, zz] = [term(0, 0), term(0, 1), term(0, 2), term(1, 1), term(1, 2), term(2, 2)];
    let [wx, wy, wz] = [term(3, 0), term(3, 1), term(3, 2)];
    let rows =
        [[1.0 - (yy + zz), xy - wz, xz + wy], [xy + wz, 1.0 - (xx + zz), yz - wx], [xz - wy, yz + wx, 1.0 - (xx + yy)]];
    Val::join(Basis, rows.concat())
}

fn add_quaternion_rows(table: &mut Table) {
    table.binary(Multiply, [Quaternion; 2], product);
    table.binary(Multiply, [Quaternion, Vector3], |[q, v]| rotate(q, v));
    table.binary(Multiply, [Vector3, Quaternion], |[v, q]| rotate(inverse(q.uses("xform_inv")), v));
    for number in NUMBERS {
        table.binary(Divide, [Quaternion, number], |[q, s]| divided(q, s.real()));
    }
    table.construct(Basis, [Quaternion], to_basis);
    table.method("dot", [Quaternion; 2], |[a, b]| a.dot(b));
    table.method("length", [Quaternion], |[q]| q.length());
    table.method("length_squared", [Quaternion], |[q]| q.length_squared());
    table.method("normalized", [Quaternion], |[q]| divided(q, q.length()));
    table.method("is_normalized", [Quaternion], |[q]| q.is_normalized());
    table.method("inverse", [Quaternion], |[q]| inverse(q));
}

fn normal(plane: Val<'_>) -> Val<'_> {
    plane.part(0, Vector3)
}

fn distance<'a>(plane: Val<'a>, point: Val<'a>) -> Val<'a> {
    normal(plane.uses("distance_to")).dot(point) - plane.at(3)
}

fn plane_through<'a>(normal: Val<'a>, point: Val<'a>) -> Val<'a> {
    Val::join(Plane, [normal, normal.dot(point)])
}

fn add_plane_rows(table: &mut Table) {
    table.construct(Plane, [Vector3; 2], |[normal, point]| plane_through(normal, point));
    table.construct(Plane, [Vector3; 3], |[a, b, c]| plane_through((a - c).cross(a - b).normalized(), a));
    table.method("get_center", [Plane], |[p]| normal(p) * p.at(3));
    table.method("distance_to", [Plane, Vector3], |[p, point]| distance(p, point));
    table.method("is_point_over", [Plane, Vector3], |[p, point]| normal(p).dot(point).gt(p.at(3)));
    table.method("has_point", [Plane, Vector3, Float], |[p, point, tolerance]| distance(p, point).abs().le(tolerance));
    table.method("project", [Plane, Vector3], |[p, point]| point - normal(p) * distance(p, point));
    table.method("normalized", [Plane], |[p]| {
        let length = normal(p.uses("normalize")).length();
        length.ne(0).select(Val::join(Plane, [normal(p) / length, p.at(3) / length]), 0)
    });
}
