//! The global maths functions that need no maths library.

use std::f64::consts::PI;

use super::expr::Val;
use super::operators::NUMBERS;
use super::table::{Formula, Table};
use super::vectors::{INT_VECTORS, REAL_VECTORS, snapped};
use super::{Operation, Output};
use crate::types::Lane;
use crate::types::Type::{self, *};

pub(super) fn add_rows(table: &mut Table) {
    add_rounding_rows(table, ["floor", "floorf", "floori"], |[x]| x.floor());
    add_rounding_rows(table, ["ceil", "ceilf", "ceili"], |[x]| x.ceil());
    add_rounding_rows(table, ["round", "roundf", "roundi"], |[x]| x.round());
    add_sign_rows(table, ["abs", "absf", "absi"], |[x]| x.abs());
    add_sign_rows(table, ["sign", "signf", "signi"], |[x]| x.sign());
    add_float_rows(table);
    add_interpolation_rows(table);
    add_wrapping_rows(table);
    add_snapping_rows(table);
    add_choosing_rows(table);
}

/// Every list of `count` number types.
fn number_lists(count: usize) -> impl Iterator<Item = Vec<Type>> {
    (0..1 << count).map(move |bits: usize| (0..count).map(|i| NUMBERS[bits >> i & 1]).collect())
}

fn add_rounding_rows(table: &mut Table, [any, float, int]: [&'static str; 3], round: impl Formula<1> + Copy) {
    for ty in [Float, Vector2, Vector3, Vector4] {
        table.utility(any, [ty], move |[x]| round([x.uses(any)]));
    }
    for ty in [Int, Vector2i, Vector3i, Vector4i] {
        table.utility(any, [ty], |[x]| x);
    }
    table.utility(float, [Float], round);
    table.utility(int, [Float], move |operand| round(operand).cast(Int));
}

fn add_sign_rows(table: &mut Table, [any, float, int]: [&'static str; 3], formula: impl Formula<1> + Copy) {
    for ty in [&NUMBERS[..], &REAL_VECTORS, &INT_VECTORS].concat() {
        table.utility(any, [ty], move |[x]| formula([x.uses(any)]));
    }
    table.utility(float, [Float], formula);
    table.utility(int, [Int], formula);
}

fn add_float_rows(table: &mut Table) {
    table.utility("sqrt", [Float], |[x]| x.sqrt());
    table.utility("is_nan", [Float], |[x]| x.uses("Math::is_nan").ne(x));
    table.utility("is_inf", [Float], |[x]| x.uses("Math::is_inf").abs().eq(f64::INFINITY));
    table.utility("is_finite", [Float], |[x]| x.is_finite());
    table.utility("is_zero_approx", [Float], |[x]| x.is_zero_approx());
    table.utility("is_equal_approx", [Float; 2], |[a, b]| a.is_equal_approx(b));
    table.utility("deg_to_rad", [Float], |[x]| x.uses("Math::deg_to_rad Math::PI") * (PI / 180.0));
    table.utility("rad_to_deg", [Float], |[x]| x.uses("Math::rad_to_deg Math::PI") * (180.0 / PI));
}

fn inverse_lerp<'a>([from, to, x]: [Val<'a>; 3]) -> Val<'a> {
    (x.uses("Math::inverse_lerp") - from) / (to - from)
}

fn add_interpolation_rows(table: &mut Table) {
    for weight in NUMBERS {
        for ty in NUMBERS {
            table.utility("lerp", [ty, ty, weight], |operands| {
                let [from, to, weight] = operands.map(Val::variant_as_double);
                from.uses("VariantUtilityFunctions::lerpf").lerp(to, weight)
            });
        }
        for ty in [Vector2, Vector3, Vector4, Color] {
            table.utility("lerp", [ty, ty, weight], |[from, to, weight]| {
                from.uses("lerp").lerp(to, weight.variant_as_double().to(from.lane()))
            });
        }
    }
    table.utility("lerpf", [Float; 3], |[from, to, weight]| from.lerp(to, weight));
    table.utility("inverse_lerp", [Float; 3], inverse_lerp);
    table.utility("remap", [Float; 5], |[x, from, to, start, stop]| {
        start.uses("Math::remap").lerp(stop, inverse_lerp([from, to, x]))
    });
    table.utility("cubic_interpolate", [Float; 5], |[a, b, pre, post, t]| a.cubic_interpolate(b, pre, post, t));
    table.utility("bezier_interpolate", [Float; 5], |[a, b, c, end, t]| a.bezier_interpolate(b, c, end, t));
    table.utility("move_toward", [Float; 3], |[from, to, step]| {
        (to - from).uses("Math::move_toward").abs().le(step).select(to, from + (to - from).sign() * step)
    });
    table.utility("smoothstep", [Float; 3], |[from, to, x]| {
        let step = from.le(to).select(!x.le(from), x.le(to)).select(x.constant(1.0), 0);
        let t = ((x.uses("Math::smoothstep") - from) / (to - from)).clamp(0, 1);
        from.is_equal_approx(to).select(step, t * t * (3.0 - t * 2))
    });
}

fn wrapi<'a>([x, low, high]: [Val<'a>; 3]) -> Val<'a> {
    let range = high.uses("Math::wrapi VariantUtilityFunctions::wrapi") - low;
    // An empty range gives `low`, and so does a range of one.
    let range = range.eq(0).select(range.constant(1.0), range);
    low + ((x - low).divisible_by(range) % range + range) % range
}

fn wrapf<'a>([x, low, high]: [Val<'a>; 3]) -> Val<'a> {
    let range = high.uses("Math::wrapf VariantUtilityFunctions::wrapf") - low;
    let wrapped = x - range * ((x - low) / range).floor();
    (range.is_zero_approx() | wrapped.is_equal_approx(high)).select(low, wrapped)
}

fn add_wrapping_rows(table: &mut Table) {
    table.utility("wrapi", [Int; 3], wrapi);
    table.utility("wrapf", [Float; 3], wrapf);
    for types in number_lists(3) {
        let all_ints = !types.contains(&Float);
        table.utility("wrap", [types[0], types[1], types[2]], move |operands| {
            if all_ints {
                wrapi(operands.map(|x| x.uses("Variant::_to_int").to(Lane::I32).to(Lane::I64)))
            } else {
                wrapf(operands.map(Val::variant_as_double))
            }
        });
    }
    table.utility("posmod", [Int; 2], |[x, y]| {
        let rest = x.uses("Math::posmod").divisible_by(y) % y;
        y.gt(0).select(rest.lt(0), rest.gt(0)).select(rest + y, rest)
    });
    table.utility("pingpong", [Float; 2], |[x, length]| {
        let turns = (x.uses("Math::pingpong Math::fract") - length) / (length * 2);
        length.ne(0).select(((turns - turns.floor()) * length * 2 - length).abs(), 0)
    });
}

fn add_snapping_rows(table: &mut Table) {
    table.utility("snappedf", [Float; 2], |[x, step]| x.snapped(step));
    table.utility("snappedi", [Float, Int], |[x, step]| x.snapped(step).cast(Int));
    for types in number_lists(2) {
        table.utility("snapped", [types[0], types[1]], |[x, step]| {
            x.uses("VariantUtilityFunctions::snappedf VariantUtilityFunctions::snappedi");
            x.variant_as_double().snapped(step).cast(step.ty())
        });
    }
    for ty in [REAL_VECTORS, INT_VECTORS].concat() {
        table.utility("snapped", [ty; 2], |[x, step]| snapped(x.uses("snapped"), step));
    }
}

fn add_choosing_rows(table: &mut Table) {
    for (ty, [min, max, clamp]) in [(Int, ["mini", "maxi", "clampi"]), (Float, ["minf", "maxf", "clampf"])] {
        table.utility(min, [ty; 2], |[a, b]| a.min(b));
        table.utility(max, [ty; 2], |[a, b]| a.max(b));
        table.utility(clamp, [ty; 3], |[x, low, high]| x.clamp(low, high));
    }
    for types in (2..=4).flat_map(number_lists) {
        table.variadic(Operation::Utility("min"), &types, |_, numbers| choose(numbers, [Keep::Lesser; 3]));
        table.variadic(Operation::Utility("max"), &types, |_, numbers| choose(numbers, [Keep::Greater; 3]));
    }
    for types in number_lists(3) {
        table
            .variadic(Operation::Utility("clamp"), &types, |_, numbers| choose(numbers, [Keep::Greater, Keep::Lesser]));
    }
}

#[derive(Clone, Copy)]
enum Keep {
    Lesser,
    Greater,
}

/// Lets each number in turn replace the first, as its rule says. The winner keeps its own type, and
/// a tie or a NaN leaves the holder in place.
fn choose<const N: usize>(numbers: &[Val<'_>], rules: [Keep; N]) -> Output {
    let first = numbers[0].uses(
        "Variant::evaluate Variant::booleanize Variant::is_zero OperatorEvaluatorLess OperatorEvaluatorGreater \
        [OP_LESS,Variant::INT] [OP_LESS,Variant::FLOAT] [OP_GREATER,Variant::INT] [OP_GREATER,Variant::FLOAT]",
    );
    let mixed = numbers.iter().any(|number| number.ty() != first.ty());
    let (mut holder, mut is_float) = (first, first.boolean(first.is_float()));
    if !mixed {
        for (&number, rule) in numbers[1..].iter().zip(rules) {
            holder = rule.prefers(number, holder).select(number, holder);
        }
        return holder.output();
    }
    // Two ints compare exactly, and any other pair as floats.
    let mut bits = first.bits();
    holder = first.to(Lane::F64);
    for (&number, rule) in numbers[1..].iter().zip(rules) {
        let float = number.to(Lane::F64);
        let mut wins = rule.prefers(float, holder);
        if !number.is_float() {
            wins = is_float.select(wins, rule.prefers(number, bits));
        }
        holder = wins.select(float, holder);
        bits = wins.select(number.bits(), bits);
        is_float = wins.select(number.boolean(number.is_float()), is_float);
    }
    Output::Number { is_float: is_float.value(), bits: bits.value() }
}

impl Keep {
    fn prefers<'a>(self, challenger: Val<'a>, holder: Val<'a>) -> Val<'a> {
        match self {
            Self::Lesser => challenger.lt(holder),
            Self::Greater => challenger.gt(holder),
        }
    }
}

impl Val<'_> {
    /// A number that reaches a `double` parameter inside a `Variant`.
    fn variant_as_double(self) -> Self {
        self.uses("Variant::_to_float").to(Lane::F64)
    }
}
