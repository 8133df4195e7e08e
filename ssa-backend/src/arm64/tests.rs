//! Reads this generator's output back through an independent disassembler, on any host.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Operand};

use super::encoding::{AND_IMM, logical};
use super::{compile, link, stub};
use crate::BinOp::*;
use crate::UnOp::*;
use crate::{Access, Alias, BinOp, Builder, Callee, Cond, Convention, Effects, Options, ProcId, Type, UnOp, Value};

const INT: Type = Type::I64;
const HEAP: Alias = Alias::class(0);

fn decode(word: &[u8]) -> yaxpeax_arm::armv8::a64::Instruction {
    InstDecoder::default().decode(&mut U8Reader::new(word)).unwrap_or_else(|error| panic!("{error} in {word:02x?}"))
}

fn disassemble(code: &[u8]) -> String {
    code.chunks(4).map(|word| decode(word).to_string()).collect::<Vec<_>>().join("; ")
}

fn listing_with(
    (options, convention): (Options, Convention),
    params: &[Type],
    body: impl FnOnce(&mut Builder, &[Value]) -> Option<Value>,
) -> String {
    let mut b = Builder::new(params);
    let params = std::mem::take(&mut b.env);
    let result = body(&mut b, &params);
    b.ret(result);
    let code = compile(&b.finish(), None, options, convention).unwrap();
    disassemble(&code.bytes[..code.instruction_bytes]).trim_end_matches("; ret").to_owned()
}

fn listing(params: &[Type], body: impl FnOnce(&mut Builder, &[Value]) -> Option<Value>) -> String {
    listing_with(Default::default(), params, body)
}

/// Compares with the listings in a file, which `UPDATE_EXPECT=1` rewrites.
#[track_caller]
fn check(name: &str, listings: impl IntoIterator<Item = (String, String)>) {
    let path = format!("{}/src/arm64/expected/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let text: String = listings.into_iter().map(|(case, listing)| format!("{case}: {listing}\n")).collect();
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    let expected = std::fs::read_to_string(&path).unwrap();
    text.lines().zip(expected.lines()).for_each(|(line, expected)| assert_eq!(line, expected));
    assert_eq!(text.lines().count(), expected.lines().count());
}

const TYPES: [Type; 3] = [INT, Type::F32, Type::F64];
const BINARY: [BinOp; 15] = [Add, Sub, Mul, Div, Rem, UDiv, URem, MulHi, UMulHi, And, Or, Xor, Shl, Sar, Shr];

#[test]
fn every_operation_is_its_instruction() {
    #[rustfmt::skip]
    const UNARY: [UnOp; 22] = [
        Neg, Not, Abs, Sqrt, Floor, Ceil, Trunc, Sext8, Sext16, Sext32, Zext8, Zext16, Zext32, IntToF32, IntToF64,
        FloatToInt, FloatToInt32, F32ToF64, F64ToF32, BitsToF32, BitsToF64, FloatToBits,
    ];
    use Cond::*;
    let mut cases = Vec::new();
    for ty in TYPES {
        for op in UNARY.into_iter().filter(|op| op.result_type(ty).is_some()) {
            cases.push((format!("{op:?} {ty:?}"), listing(&[ty], |b, p| Some(b.unary(op, p[0])))));
        }
        for op in BINARY.into_iter().filter(|op| op.applies_to(ty)) {
            cases.push((format!("{op:?} {ty:?}"), listing(&[ty; 2], |b, p| Some(b.binary(op, p[0], p[1])))));
        }
        for cond in [Eq, Ne, Lt, Le, Gt, Ge, ULt, ULe, UGt, UGe] {
            cases.push((format!("{cond:?} {ty:?}"), listing(&[ty; 2], |b, p| Some(b.compare(cond, p[0], p[1])))));
        }
        cases.push((format!("Select {ty:?}"), listing(&[ty, ty, INT], |b, p| Some(b.select(p[2], p[0], p[1])))));
    }
    check("operations", cases);
}

#[test]
fn constants_and_shifts_fold_into_instructions() {
    let mut cases = Vec::new();
    let with = |b: &mut Builder, op, a, value| {
        let value = b.iconst(value);
        b.binary(op, a, value)
    };
    let immediates = [(Add, 4095), (Add, -8192), (Add, 4097), (Sub, 7), (And, 0xff00), (Or, -2), (Xor, 1), (Mul, 9)];
    for (op, value) in immediates.into_iter().chain([Shl, Sar, Shr].map(|op| (op, 69))) {
        cases.push((format!("{op:?} {value}"), listing(&[INT], |b, p| Some(with(b, op, p[0], value)))));
    }
    for (outer, inner) in [(Add, Shl), (Sub, Sar), (Xor, Shr), (Add, Mul), (Sub, Mul)] {
        let body = |b: &mut Builder, p: &[Value]| {
            let right = with(b, inner, p[1], 7);
            Some(b.binary(outer, p[0], right))
        };
        cases.push((format!("{outer:?} of {inner:?}"), listing(&[INT; 2], body)));
    }
    for value in [0, -1, 0x1234 << 32, 0x1234_5678, !0x1234_5678, 0x5555_5555_5555_5555, 0x1234_5678_9abc] {
        cases.push((format!("{value:#x}"), listing(&[], |b, _| Some(b.iconst(value)))));
    }
    for value in [0.0, -0.0, 0.125, -31.0, 32.0, 0.1] {
        cases.push((format!("{value:?} F32"), listing(&[], |b, _| Some(b.f32const(value as f32)))));
        cases.push((format!("{value:?} F64"), listing(&[], |b, _| Some(b.f64const(value)))));
    }
    check("constants", cases);
}

#[test]
fn every_logical_immediate_reads_back() {
    let mut count = 0;
    for period in [2_u32, 4, 8, 16, 32, 64] {
        for (ones, rotation) in (1..period).flat_map(|ones| (0..period).map(move |rotation| (ones, rotation))) {
            let value = (0..64).step_by(period as usize).map(|at| ((1_u64 << ones) - 1) << at).sum::<u64>();
            let value = value.rotate_right(rotation);
            let word = logical(AND_IMM, value).unwrap();
            assert_eq!(decode(&word.to_le_bytes()).operands[2], Operand::Imm64(value));
            count += 1;
        }
    }
    assert_eq!(count, 5334);
    assert_eq!([0, u64::MAX, 5, 0x1_0000_0003].map(|value| logical(AND_IMM, value)), [None; 4]);
}

#[test]
fn memory_accesses_use_each_addressing_mode() {
    use Access::*;
    let mut cases = Vec::new();
    for access in [I8, U8, I16, U16, I32, U32, I64, F32, F64] {
        let copy = |b: &mut Builder, p: &[Value]| {
            let shift = b.iconst(access.bytes().ilog2().into());
            let offset = if access.bytes() == 1 { p[1] } else { b.binary(Shl, p[1], shift) };
            let element = b.binary(Add, p[0], offset);
            let value = b.load(access, element, 0, HEAP);
            [8, -3, 1 << 20].into_iter().for_each(|offset| b.store(access, p[0], offset, value, HEAP));
            None
        };
        cases.push((format!("{access:?}"), listing(&[INT; 2], copy)));
    }
    // Whether there is LSE depends on an arm64 host, so only the other form is asked for there.
    for access in [U32, I64] {
        let add = |b: &mut Builder, p: &[Value]| Some(b.atomic_add(access, p[0], 0, p[1], HEAP));
        cases.push((
            format!("atomic {access:?}"),
            listing_with((Options { baseline: true, ..Options::default() }, Convention::Host), &[INT; 2], add),
        ));
        if !cfg!(target_arch = "aarch64") {
            assert!(listing(&[INT; 2], add).starts_with(if access == U32 { "ldaddal w1, " } else { "ldaddal x1, " }));
        }
    }
    check("memory", cases);
}

#[test]
fn frames_keep_the_frame_record_and_what_is_live() {
    let across_call = |b: &mut Builder, p: &[Value]| {
        b.reserve_stack(10_000);
        b.call(Callee::Address(p[0]), &[b.stack()], None, Effects::ANY);
        p[1..].iter().for_each(|&value| {
            let access = if b.type_of(value) == INT { Access::I64 } else { Access::F64 };
            b.store(access, p[0], 0, value, HEAP);
        });
        None
    };
    let call_with_singles =
        |b: &mut Builder, p: &[Value]| b.call(Callee::Near(ProcId(0)), &[p[0]; 10], None, Effects::ANY);
    let apple = (Options::default(), Convention::AppleArm64);
    let switch = |b: &mut Builder, p: &[Value]| {
        let labels = [(); 3].map(|()| b.label());
        b.switch(p[0], &labels[..2], labels[2]);
        for label in labels {
            b.place(label);
            b.tail_call(Callee::Address(p[1]), &[]);
        }
        None
    };
    let cases = [
        ("call", listing(&[INT, INT, INT, Type::F64, Type::F64, Type::F64], across_call)),
        ("Apple's stack arguments", listing_with(apple, &[Type::F32], call_with_singles)),
        ("switch and tail calls", listing(&[INT; 2], switch)),
        ("stub", disassemble(&stub(0).bytes[..8])),
    ];
    check("frames", cases.map(|(case, listing)| (case.to_owned(), listing)));
}

#[test]
fn links_reach_both_ways_and_can_be_redone() {
    let mut b = Builder::new(&[]);
    let address = b.proc_address(ProcId(0));
    b.tail_call(Callee::Near(ProcId(0)), &[address]);
    let code = compile(&b.finish(), None, Options::default(), Convention::Host).unwrap();
    let start = 0x5000;
    let mut module = [vec![0; start], code.bytes].concat();
    for (target, expected) in [
        (0x40, "adrp x0, $-0x5000; add x0, x0, #0x40; b $-0x4fc8"),
        (0x7ff_ffc0, "adrp x0, $+0x7ffa000; add x0, x0, #0xfc0; b $+0x7ffafb8"),
    ] {
        code.relocs.iter().for_each(|reloc| link(&mut module, start + reloc.end, target));
        assert_eq!(disassemble(&module[start..]), expected);
    }
}
