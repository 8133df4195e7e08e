use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use super::emitter::Scratch;
use super::*;
use crate::types::Operator::*;
use crate::types::Type::*;

fn repository_file(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn emit(row: &Intrinsic, debug_build: bool) -> (Scratch, Output) {
    let (mut host, operands) = Scratch::new(row.signature().1, debug_build);
    let output = row.emit(&mut host, &operands);
    (host, output)
}

fn find(operation: Operation<'_>, operands: &[Type]) -> &'static Intrinsic {
    static ALL: LazyLock<Intrinsics> = LazyLock::new(Intrinsics::default);
    ALL.find(operation, operands).expect("the row exists")
}

/// Compares the opcodes that a row emits in a release build, before any optimisation.
#[track_caller]
fn check(operation: Operation<'_>, operands: &[Type], expected: &str) {
    let (mut host, _) = emit(find(operation, operands), false);
    host.builder.ret(None);
    let text = host.builder.finish().to_string();
    let opcodes = text.lines().skip(1).filter_map(|line| line.rsplit(" = ").next()?.split_whitespace().next());
    let opcodes: Vec<_> = opcodes.filter(|opcode| !opcode.starts_with("param") && *opcode != "ret").collect();
    assert_eq!(opcodes.join(" "), expected, "{text}");
}

#[test]
fn scalar_operators_are_one_instruction() {
    check(Operation::Operator(Add), &[Int, Int], "add.i64");
    check(Operation::Operator(LessEqual), &[Float, Float], "le.f64");
    check(Operation::Operator(ShiftRight), &[Int, Int], "sar.i64");
}

#[test]
fn a_scalar_narrows_once_before_it_scales_a_vector() {
    check(Operation::Operator(Multiply), &[Vector2, Float], "f64tof32.f32 mul.f32 mul.f32");
    check(Operation::Operator(Multiply), &[Vector2, Int], "inttof32.f32 mul.f32 mul.f32");
}

#[test]
fn integer_vectors_wrap_at_32_bits() {
    check(Operation::Operator(Add), &[Vector2i, Vector2i], "add.i64 add.i64 sext32.i64 sext32.i64");
}

#[test]
fn a_length_widens_after_its_square_root() {
    check(Operation::Method("length"), &[Vector2], "mul.f32 mul.f32 add.f32 sqrt.f32 f32tof64.f64");
}

#[test]
fn minimum_is_a_select_of_one_comparison() {
    check(Operation::Utility("minf"), &[Float, Float], "lt.f64 select.f64");
    check(Operation::Utility("min"), &[Float, Float], "lt.f64 select.f64");
}

#[test]
fn a_basis_field_is_a_column_and_costs_nothing() {
    let (mut host, operands) = Scratch::new(&[Basis], false);
    let column = [1, 4, 7].iter().map(|&lane| operands[0].lanes[lane]).collect();
    let output = find(Operation::Get("y"), &[Basis]).emit(&mut host, &operands);
    assert_eq!(output, Output::Value(Unboxed { ty: Vector3, lanes: column }));
    check(Operation::Get("y"), &[Basis], "");
}

#[test]
fn division_is_guarded_unless_its_divisor_is_a_safe_constant() {
    let guards = |divisor: Option<i64>| {
        let (mut host, mut operands) = Scratch::new(&[Int, Int], false);
        if let Some(divisor) = divisor {
            operands[1].lanes[0] = host.builder.iconst(divisor);
        }
        find(Operation::Operator(Divide), &[Int, Int]).emit(&mut host, &operands);
        host.guards
    };
    assert_eq!([None, Some(7), Some(0), Some(-1)].map(guards), [2, 0, 1, 1]);
}

#[test]
fn only_debug_builds_check_that_a_normal_is_a_unit_vector() {
    let slide = find(Operation::Method("slide"), &[Vector3, Vector3]);
    assert_eq!([false, true].map(|debug_build| emit(slide, debug_build).0.guards), [0, 1]);
}

#[test]
fn the_type_of_a_mixed_maximum_is_chosen_at_run_time() {
    let is_chosen = |types| matches!(emit(find(Operation::Utility("max"), types), false).1, Output::Number { .. });
    assert!(is_chosen(&[Int, Float]));
    assert!(!is_chosen(&[Int, Int]));
}

#[test]
fn a_drifted_body_hides_the_rows_that_reach_it_and_no_others() {
    let intrinsics = Intrinsics::new(&["Vector3::normalize"]);
    let has = |name, operands: &[Type]| intrinsics.find(Operation::Method(name), operands).is_some();
    assert!(!has("normalized", &[Vector3]));
    assert!(!has("direction_to", &[Vector3, Vector3]));
    assert!(!has("orthonormalized", &[Transform3D]));
    assert!(has("length", &[Vector3]));
    assert!(has("normalized", &[Vector2]));
}

#[test]
fn no_two_rows_have_one_signature() {
    for [row, next] in ROWS.array_windows() {
        assert_ne!(row.signature(), next.signature());
    }
}

#[test]
fn every_body_that_a_row_names_is_fingerprinted() {
    let list = fs::read_to_string(repository_file("cxx-bridge/fingerprints.txt")).unwrap();
    let listed: BTreeSet<_> = list.lines().filter_map(|line| line.rsplitn(3, ' ').nth(2)).collect();
    let named: BTreeSet<_> = ROWS.iter().flat_map(Intrinsic::bodies).collect();
    let missing: Vec<_> = named.iter().filter(|name| !listed.contains(name.as_str())).collect();
    assert!(missing.is_empty(), "cxx-bridge/fingerprints.txt lacks {missing:#?}");
}

/// A line of the differential test's list: kind, subject, operand types, and the builds that guard it.
fn describe(row: &Intrinsic) -> std::string::String {
    let (operation, operands) = row.signature();
    let operation = format!("{operation:?}").replace('(', " ").replace([')', '"'], "");
    let operands: Vec<_> = operands.iter().map(|ty| format!("{ty:?}")).collect();
    let guarded = match [false, true].map(|debug_build| emit(row, debug_build).0.guards > 0) {
        [true, _] => " guarded",
        [false, true] => " guarded-in-debug",
        [false, false] => "",
    };
    format!("{operation} ({}){guarded}\n", operands.join(", "))
}

#[test]
fn the_differential_test_lists_every_row() {
    let path = repository_file("tests/jit/intrinsics/rows.txt");
    let rows: std::string::String = ROWS.iter().map(describe).collect();
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&path, &rows).unwrap();
    }
    let listed = fs::read_to_string(&path).unwrap();
    assert!(listed.lines().eq(rows.lines()), "{} is out of date: rerun with UPDATE_EXPECT=1", path.display());
}
