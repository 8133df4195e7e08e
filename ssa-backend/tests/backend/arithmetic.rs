//! Each operation against known results or Rust's own.

use ssa_backend::BinOp::*;
use ssa_backend::UnOp::*;
use ssa_backend::*;

use crate::support::*;

const FLOATS: [Type; 2] = [Type::F32, Type::F64];

/// Checks with both operands in registers, with a constant on the right, and with both constant.
#[track_caller]
fn check_binary(op: BinOp, x: i64, y: i64, expected: i64) {
    check(build([INT; 2], |b, [x, y]| b.binary(op, x, y)), &[x, y], expected);
    check(build([INT], |b, [x]| b.with(op, x, y)), &[x], expected);
    let mut b = Builder::new(&[]);
    let x = b.iconst(x);
    let result = b.with(op, x, y);
    assert_eq!(b.as_int(result), Some(expected));
}

#[test]
fn integers_add_and_subtract_in_argument_order() {
    check_binary(Add, 2, 5, 7);
    check_binary(Sub, 5, 2, 3);
    check_binary(Add, i64::MAX, 1, i64::MIN);
}

#[test]
fn floats_add_in_both_widths() {
    check_floats(Type::F32, |b, x, y| b.binary(Add, x, y), [1.0, 5.5], 6.5);
    check_floats(Type::F64, |b, x, y| b.binary(Add, x, y), [2.5, 3.25], 5.75);
    let narrowed = |b: &mut Builder, x, y| {
        let sum = b.binary(Add, x, y);
        b.unary(F64ToF32, sum)
    };
    check_floats(Type::F64, narrowed, [3.25, 4.5], 7.75);
}

#[test]
fn an_f32_constant_is_an_f32() {
    let scaled = |b: &mut Builder, x, _| {
        let factor = b.f32const(0.1);
        b.binary(Mul, x, factor)
    };
    check_floats(Type::F32, scaled, [3.0, 0.0], (3.0 * 0.1_f32).into());
}

#[test]
fn shifts_take_their_count_modulo_64() {
    check_binary(Shl, 3, 3, 24);
    check_binary(Sar, -4, 3, -1);
    check_binary(Shr, !5, 3, (1 << 61) - 1);
    check_binary(Shl, 3, 67, 24);
}

#[test]
fn division_truncates() {
    check_binary(Div, -3249421, 3, -1083140);
    check_binary(Rem, -3249421, 3, -1);
    check_binary(Rem, -3249421, -3, -1);
    check_binary(UDiv, 55425439, 3, 18475146);
    check_binary(URem, 55425439, 3, 1);
    check_binary(URem, 55425439, -3, 55425439);
}

#[test]
fn division_by_constants_is_exact_at_the_edges() {
    let large = [641, 1_000_000_007, 1 << 32, (1 << 62) + 1, i64::MAX, i64::MIN, i64::MIN + 1];
    for divisor in (-20..=40).chain(large).filter(|divisor| ![0, -1].contains(divisor)) {
        let last_multiple = i64::MAX - i64::MAX % divisor;
        let dividends =
            [0, divisor, last_multiple, -last_multiple, i64::MIN, (u64::MAX - u64::MAX % divisor as u64) as i64];
        for mask in [-1, i64::MAX, 0xffff_ffff] {
            let procs = [Div, Rem, UDiv, URem].map(|op| {
                optimized(build([INT], |b, [n]| {
                    let n = b.with(And, n, mask);
                    b.with(op, n, divisor)
                }))
            });
            assert!(procs.iter().all(|proc| !proc.to_string().contains("div") && !proc.to_string().contains("rem")));
            let module = load_with(Options::default(), &procs);
            for n in dividends.iter().flat_map(|n| [-1, 0, 1].map(|step| n.wrapping_add(step) & mask)) {
                let expected =
                    [n / divisor, n % divisor, (n as u64 / divisor as u64) as i64, (n as u64 % divisor as u64) as i64];
                assert_eq!([0, 1, 2, 3].map(|id| call(&module, id, &[n])), expected, "{n} by {divisor}");
            }
        }
    }
}

#[test]
fn a_dividend_may_be_a_shift_whose_count_a_guard_fixes() {
    let x = i64::MAX - 12345;
    for (count, divisor) in [67, -10, i64::MAX].into_iter().flat_map(|count| [(count, 2), (count, 7), (count, 8)]) {
        let shifted = x >> (count & 63);
        for (shift, divide) in [(Shr, UDiv), (Shr, Div), (Sar, Div)] {
            let proc = build([INT; 2], |b, [x, by]| {
                let is_fixed = b.test(Cond::Eq, by, count);
                b.guard(is_fixed, 0, &[]);
                let dividend = b.binary(shift, x, by);
                b.with(divide, dividend, divisor)
            });
            check(proc, &[x, count], shifted / divisor);
        }
    }
}

#[test]
fn a_division_that_would_trap_is_neither_folded_nor_run_early() {
    for (x, y) in [(1, 0), (i64::MIN, -1)] {
        let proc = build([INT], |b, [taken]| {
            b.push_int(x);
            b.when(taken, |b| b.env[0] = b.with(Div, b.env[0], y));
            b.env[0]
        });
        check(proc, &[0], x);
    }
}

#[test]
fn integers_convert_to_floats_and_back() {
    for (ty, convert) in [(Type::F32, IntToF32), (Type::F64, IntToF64)] {
        let body = |b: &mut Builder, x, y| {
            let two = b.unary(FloatToInt, x);
            let two = b.unary(convert, two);
            let sum = b.binary(Add, two, y);
            b.unary(FloatToInt, sum)
        };
        check_floats(ty, body, [2.9, 5.0], 7.0);
    }
}

#[test]
fn out_of_range_conversions_fold_as_they_run() {
    for (op, lowest) in [(FloatToInt, i64::MIN), (FloatToInt32, i32::MIN.into())] {
        // arm64 saturates.
        let highest = if cfg!(target_arch = "x86_64") { lowest } else { !lowest };
        let nan = if cfg!(target_arch = "x86_64") { lowest } else { 0 };
        for (value, expected) in [(f64::NAN, nan), (1e30, highest), (-1e30, lowest), (-(lowest as f64), highest)] {
            check_floats(Type::F64, |b, x, _| b.unary(op, x), [value, 0.0], expected as f64);
            let mut b = Builder::new(&[]);
            let value = b.f64const(value);
            let folded = b.unary(op, value);
            assert_eq!(b.as_int(folded), Some(expected));
        }
    }
}

#[test]
fn floats_round_and_take_roots() {
    let cases = [
        (Floor, -2.5, -3.0),
        (Ceil, -0.5, -0.0),
        (Trunc, -2.5, -2.0),
        (Sqrt, 6.25, 2.5),
        (Abs, -0.0, 0.0),
        (Neg, 0.0, -0.0),
    ];
    for (op, value, expected) in cases {
        FLOATS.into_iter().for_each(|ty| check_floats(ty, |b, x, _| b.unary(op, x), [value, 0.0], expected));
    }
}

#[test]
fn extensions_keep_the_low_bits() {
    let wide = 0xfedc_ba98_7654_3210_u64 as i64;
    let zero = [(Zext8, wide, 0x10), (Zext16, wide, 0x3210), (Zext32, wide, 0x7654_3210)];
    for (op, value, expected) in
        zero.into_iter().chain([(Sext8, 0x2ff, -1), (Sext16, 0x2ffff, -1), (Sext32, 0x2_ffff_ffff, -1)])
    {
        check(build([INT], |b, [x]| b.unary(op, x)), &[value], expected);
    }
}

#[test]
fn float_compares_respect_nan_as_values_and_as_branches() {
    use Cond::*;
    // The outcomes for less, equal, greater and unordered.
    let table = [
        (Eq, b"0100"),
        (Ne, b"1011"),
        (Lt, b"1000"),
        (Le, b"1100"),
        (Gt, b"0010"),
        (Ge, b"0110"),
        (ULt, b"1001"),
        (ULe, b"1101"),
        (UGt, b"0011"),
        (UGe, b"0111"),
    ];
    for ((cond, outcomes), ty) in table.into_iter().flat_map(|row| FLOATS.map(|ty| (row, ty))) {
        for (x, outcome) in [0.0, 1.0, 2.0, f64::NAN].into_iter().zip(outcomes.map(|digit| f64::from(digit - b'0'))) {
            check_floats(ty, |b, x, y| b.compare(cond, x, y), [x, 1.0], outcome);
            let unless = |b: &mut Builder, x, y| {
                let holds = b.compare(cond, x, y);
                let fails = b.with(Xor, holds, 1);
                b.push_int(1);
                b.when(fails, |b| b.env[0] = b.iconst(0));
                b.env[0]
            };
            check_floats(ty, unless, [x, 1.0], outcome);
        }
    }
}
