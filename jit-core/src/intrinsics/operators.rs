//! Comparisons, logic and lane-by-lane arithmetic, for every type that has them.

use super::Operation;
use super::constructors::default_value;
use super::expr::Val;
use super::table::Table;
use super::vectors::{INT_VECTORS, REAL_VECTORS};
use crate::types::Lane;
use crate::types::Operator::{self, *};
use crate::types::Type::{self, *};

pub(super) const NUMBERS: [Type; 2] = [Int, Float];

/// The types with lanes that rows take, `Nil` aside.
pub(super) fn value_types() -> impl Iterator<Item = Type> {
    Type::ALL.iter().copied().filter(|ty| ty.lanes().is_some() && !matches!(ty, Nil | Rid))
}

pub(super) fn add_rows(table: &mut Table) {
    for left in NUMBERS {
        for right in NUMBERS {
            add_number_rows(table, [left, right]);
        }
    }
    add_bit_rows(table);
    add_logic_rows(table);
    value_types().for_each(|ty| add_equality_rows(table, ty));
    add_vector_rows(table);
    add_scaling_rows(table);
}

/// An int beside a float becomes a float.
fn promoted([a, b]: [Val<'_>; 2]) -> [Val<'_>; 2] {
    if a.ty() == b.ty() { [a, b] } else { [a.to(Lane::F64), b.to(Lane::F64)] }
}

fn arithmetic<'a>(operator: Operator, [a, b]: [Val<'a>; 2]) -> Val<'a> {
    match operator {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide if a.is_float() => a / b,
        Divide => a.divisible_by(b) / b,
        Modulo => a.divisible_by(b) % b,
        _ => unreachable!("{operator:?} is not arithmetic"),
    }
}

/// Orders by the first lane that differs.
fn ordering<'a>(operator: Operator, [a, b]: [Val<'a>; 2]) -> Val<'a> {
    let end = a.len() - 1;
    let last = match operator {
        Less => a.uses("operator<").at(end).lt(b.at(end)),
        LessEqual => a.uses("operator<=").at(end).le(b.at(end)),
        Greater => a.uses("operator>").at(end).gt(b.at(end)),
        _ => a.uses("operator>=").at(end).ge(b.at(end)),
    };
    let (low, high) = if matches!(operator, Less | LessEqual) { (a, b) } else { (b, a) };
    (0..end).rev().fold(last, |rest, i| low.at(i).lt(high.at(i)) | (a.at(i).eq(b.at(i)) & rest))
}

const ORDERINGS: [Operator; 4] = [Less, LessEqual, Greater, GreaterEqual];

fn add_number_rows(table: &mut Table, types: [Type; 2]) {
    for operator in [Add, Subtract, Multiply, Divide] {
        table.binary(operator, types, move |operands| arithmetic(operator, promoted(operands)));
    }
    for operator in ORDERINGS {
        table.binary(operator, types, move |operands| ordering(operator, promoted(operands)));
    }
    if types[0] != types[1] {
        table.binary(Equal, types, |[a, b]| a.to(Lane::F64).eq(b.to(Lane::F64)));
        table.binary(NotEqual, types, |[a, b]| a.to(Lane::F64).ne(b.to(Lane::F64)));
    }
}

fn add_bit_rows(table: &mut Table) {
    // Only the checked evaluator of a debug build refuses negative operands.
    fn shiftable<'a>(a: Val<'a>, count: Val<'a>) -> Val<'a> {
        a.require_in_debug(|| (a | count).ge(0))
    }
    table.binary(Modulo, [Int, Int], |operands| arithmetic(Modulo, operands));
    table.binary(ShiftLeft, [Int, Int], |[a, b]| shiftable(a, b) << b);
    table.binary(ShiftRight, [Int, Int], |[a, b]| shiftable(a, b) >> b);
    table.binary(BitAnd, [Int, Int], |[a, b]| a & b);
    table.binary(BitOr, [Int, Int], |[a, b]| a | b);
    table.binary(BitXor, [Int, Int], |[a, b]| a ^ b);
    table.unary(BitNegate, Int, |[a]| a ^ -1);
}

/// `==` between two values of one type.
fn equal<'a>(a: Val<'a>, b: Val<'a>) -> Val<'a> {
    a.uses_throughout("operator== operator!=").eq(b).all()
}

fn not_equal<'a>(a: Val<'a>, b: Val<'a>) -> Val<'a> {
    a.uses_throughout("operator== operator!=").ne(b).any()
}

/// A value is true unless it equals its type's default, which is not always zero.
pub(super) fn truth(a: Val<'_>) -> Val<'_> {
    match a.ty() {
        Nil => a.boolean(false),
        Bool => a,
        ty => not_equal(a, default_value(a.context(), ty)),
    }
}

fn add_logic_rows(table: &mut Table) {
    table.binary(Less, [Bool, Bool], |[a, b]| a.lt(b));
    table.binary(Greater, [Bool, Bool], |[a, b]| a.gt(b));
    table.binary(Equal, [Nil, Nil], |[a, _]| a.boolean(true));
    table.binary(NotEqual, [Nil, Nil], |[a, _]| a.boolean(false));
    table.unary(Not, Nil, |[a]| a.boolean(true));
    table.row(Operation::Truth, [Nil], |[a]| truth(a));
    for left in [Bool, Int, Float] {
        for right in [Bool, Int, Float] {
            table.binary(And, [left, right], |[a, b]| truth(a) & truth(b));
            table.binary(Or, [left, right], |[a, b]| truth(a) | truth(b));
            table.binary(Xor, [left, right], |[a, b]| truth(a) ^ truth(b));
        }
    }
}

fn add_equality_rows(table: &mut Table, ty: Type) {
    table.binary(Equal, [ty, ty], |[a, b]| equal(a, b));
    table.binary(NotEqual, [ty, ty], |[a, b]| not_equal(a, b));
    for types in [[ty, Nil], [Nil, ty]] {
        table.binary(Equal, types, |[a, _]| a.boolean(false));
        table.binary(NotEqual, types, |[a, _]| a.boolean(true));
    }
    table.unary(Not, ty, |[a]| equal(a, default_value(a.context(), a.ty())));
    table.row(Operation::Truth, [ty], |[a]| truth(a));
}

fn add_vector_rows(table: &mut Table) {
    let mut lane_by_lane = |types: &[Type], operators: &[Operator]| {
        for &ty in types {
            for &operator in operators {
                table.binary(operator, [ty, ty], move |operands| arithmetic(operator, operands));
            }
        }
    };
    lane_by_lane(&REAL_VECTORS, &[Add, Subtract, Multiply, Divide]);
    lane_by_lane(&INT_VECTORS, &[Add, Subtract, Multiply, Divide, Modulo]);
    lane_by_lane(&[Color], &[Add, Subtract, Multiply, Divide]);
    lane_by_lane(&[Quaternion], &[Add, Subtract]);

    for ty in [REAL_VECTORS, INT_VECTORS].concat() {
        for operator in ORDERINGS {
            table.binary(operator, [ty, ty], move |operands| ordering(operator, operands));
        }
    }
    for ty in [&NUMBERS[..], &REAL_VECTORS, &INT_VECTORS, &[Quaternion, Plane, Color]].concat() {
        table.unary(Positive, ty, |[a]| a);
        table.unary(Negate, ty, |[a]| if a.ty() == Color { 1.0 - a } else { -a.uses_throughout("operator-") });
    }
}

/// A maths type with a number, which is narrowed to the type's lanes first.
fn add_scaling_rows(table: &mut Table) {
    for number in NUMBERS {
        for ty in [Vector2, Vector3, Vector4, Color, Quaternion] {
            table.binary(Multiply, [ty, number], |[a, s]| a * s.to(a.lane()));
            table.binary(Multiply, [number, ty], |[s, a]| a.uses("::operator*") * s.to(a.lane()));
            if ty != Quaternion {
                table.binary(Divide, [ty, number], |[a, s]| a / s.to(a.lane()));
            }
        }
        for ty in [Transform2D, Basis, Transform3D] {
            table.binary(Multiply, [ty, number], |[a, s]| a.uses_throughout("operator* operator*=") * s.to(a.lane()));
            table.binary(Divide, [ty, number], |[a, s]| a.uses_throughout("operator/ operator/=") / s.to(a.lane()));
        }
    }
    for (ty, real) in INT_VECTORS.into_iter().zip(REAL_VECTORS) {
        for operator in [Multiply, Divide, Modulo] {
            table.binary(operator, [ty, Int], move |[a, s]| arithmetic(operator, [a, s.to(Lane::I32)]));
        }
        table.binary(Multiply, [Int, ty], |[s, a]| a.uses("::operator*") * s.to(Lane::I32));
        table.binary(Multiply, [ty, Float], move |[a, s]| a.cast(real) * s.real());
        table.binary(Multiply, [Float, ty], move |[s, a]| a.cast(real) * s.real());
        table.binary(Divide, [ty, Float], move |[a, s]| {
            // The checked evaluator refuses zero and the validated one divides by it.
            s.ne(0).require();
            a.cast(real) / s.real()
        });
    }
}
