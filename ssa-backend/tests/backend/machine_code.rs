//! The instructions that are selected for hot code. Registers are left out, since the allocator may choose any.

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind};
use ssa_backend::BinOp::*;
use ssa_backend::*;

use crate::support::*;

/// The body of the first loop, or else all up to the first return. A star marks a memory operand.
#[track_caller]
fn check_code(proc: Proc, expected: &str) {
    check_code_with(Options { baseline: true, ..Options::default() }, proc, expected);
}

#[track_caller]
fn check_code_with(options: Options, proc: Proc, expected: &str) {
    let module = load_with(options, &[optimized(proc)]);
    let all: Vec<_> = Decoder::new(64, module.code(ProcId(0)), DecoderOptions::NONE).into_iter().collect();
    let goes_back = |inst: &Instruction| {
        inst.op0_kind() == OpKind::NearBranch64
            && inst.near_branch64() <= inst.ip()
            && inst.mnemonic() != Mnemonic::Call
    };
    let last = all.iter().position(|inst| goes_back(inst) || inst.mnemonic() == Mnemonic::Ret).unwrap();
    let start = all[last].near_branch_target();
    assert_eq!(start % 32, 0, "a loop is aligned");
    let name = |inst: &Instruction| {
        let reads_memory = inst.op_kinds().any(|kind| kind == OpKind::Memory) && inst.mnemonic() != Mnemonic::Lea;
        format!("{:?}{}", inst.mnemonic(), if reads_memory { "*" } else { "" }).to_lowercase()
    };
    let names: Vec<_> = all[..=last].iter().filter(|inst| inst.ip() >= start).map(name).collect();
    let mut listing = String::new();
    for inst in &all {
        listing += &format!("\n{:4x} ", inst.ip());
        IntelFormatter::new().format(inst, &mut listing);
    }
    assert_eq!(names.join(" "), expected, "{listing}");
}

/// The address of a 24-byte element, after guards on its index and its tag.
fn checked_element(b: &mut Builder, [elements, size]: [Value; 2], index: Value, state: &[Value]) -> Value {
    let in_bounds = b.compare(Cond::ULt, index, size);
    b.guard(in_bounds, 0, state);
    let offset = b.with(Mul, index, 24);
    let element = b.binary(Add, elements, offset);
    let tag = b.load(Access::U32, element, 0, HEAP);
    let is_int = b.test(Cond::Eq, tag, 2);
    b.guard(is_int, 1, state);
    element
}

#[test]
fn a_guarded_sum_has_no_moves_however_large_its_state() {
    let proc = build([INT; 3], |b, [elements, size, count]| {
        let mut state: Vec<_> = (0..30).map(|slot| b.load(Access::I64, elements, -8 * slot, OTHER)).collect();
        b.push_int(0);
        b.count_to(count, |b, index| {
            let is_first = b.test(Cond::Eq, index, 0);
            state.extend([index, is_first, b.env[0], b.env[1], b.stack()]);
            let element = checked_element(b, [elements, size], index, &state);
            let value = b.load(Access::I64, element, 8, HEAP);
            b.env[0] = b.binary(Add, b.env[0], value);
        });
        b.env[0]
    });
    check_code(proc, "cmp* jae lea cmp* jne add* add cmp jl");
}

/// A loop that sums `f64` products, after `prepare` has seen each index.
fn float_loop(
    b: &mut Builder,
    [p, count]: [Value; 2],
    factor: Value,
    prepare: impl FnOnce(&mut Builder, Value),
) -> Value {
    b.env.push(factor);
    b.count_to(count, |b, index| {
        prepare(b, index);
        let offset = b.with(Mul, index, 8);
        let address = b.binary(Add, p, offset);
        let value = b.load(Access::F64, address, 0, HEAP);
        let product = b.binary(Mul, value, factor);
        b.env[0] = b.binary(Add, b.env[0], product);
    });
    b.env[0]
}

fn call_out(b: &mut Builder) {
    let callee = b.host(std::ptr::dangling());
    b.call(callee, &[], None, Effects::ANY);
}

#[test]
fn calls_around_a_loop_cause_no_spills_in_it() {
    let proc = build([INT, INT, Type::F64], |b, [p, count, factor]| {
        call_out(b);
        let sum = float_loop(b, [p, count], factor, |_, _| {});
        call_out(b);
        b.binary(Div, sum, factor)
    });
    check_code(proc, "movaps mulsd* addsd add cmp jl");
}

#[test]
fn a_cold_call_causes_no_spills_on_the_hot_path() {
    let proc = build([INT, INT, Type::F64], |b, [p, count, factor]| {
        float_loop(b, [p, count], factor, |b, index| {
            let is_rare = b.test(Cond::Eq, index, 1000);
            let slow = b.when(is_rare, call_out);
            b.mark_cold(slow);
        })
    });
    check_code(proc, "cmp je movaps mulsd* addsd add cmp jl");
}

#[test]
fn selects_do_not_branch() {
    let smaller = |ty| {
        build([ty; 2], |b, [x, y]| {
            let is_less = b.compare(Cond::Lt, x, y);
            b.select(is_less, x, y)
        })
    };
    check_code(smaller(Type::F64), "minsd ret");
    check_code(smaller(INT), "cmp mov cmovl ret");
}

#[test]
fn a_conversion_clears_its_destination_first() {
    check_code(build([INT], |b, [x]| b.unary(UnOp::IntToF64, x)), "xorps cvtsi2sd ret");
}

#[test]
fn constants_are_stored_to_the_stack_area_directly() {
    let proc = build([INT], |b, [x]| {
        let offset = b.reserve_stack(24);
        let (slot, tag) = (b.with(Add, b.stack(), i64::from(offset) + 8), b.iconst(2));
        b.store(Access::U32, slot, 0, tag, HEAP);
        x
    });
    check_code(proc, "add mov* mov add ret");
}

#[test]
fn a_sieve_fills_its_flags_in_a_tight_loop() {
    check_code(crate::control::sieve(), "mov* add cmp jl");
}

#[test]
fn a_recursive_function_saves_few_registers() {
    check_code(crate::calls::fibonacci(), "push cmp mov jg mov pop ret");
}

/// `total += p[i] * scale; p[i] = total`, on `N` lanes that a guard's state names.
fn running_sum<const N: usize>() -> Proc {
    build([INT, INT, Type::F32], |b, [p, count, scale]| {
        b.env.extend([scale; N]);
        b.count_to(count, |b, index| {
            let offset = b.with(Shl, index, 4);
            let address = b.binary(Add, p, offset);
            for lane in 0..N {
                let value = b.load(Access::F32, address, 4 * lane as i32, HEAP);
                let product = b.binary(Mul, value, scale);
                b.env[lane] = b.binary(Add, b.env[lane], product);
            }
            let (goes_on, totals) = (b.test(Cond::Ne, address, 0), b.env[..N].to_vec());
            b.guard(goes_on, 0, &totals);
            (0..).zip(totals).for_each(|(lane, total)| b.store(Access::F32, address, 4 * lane, total, HEAP));
        });
        count
    })
}

#[test]
fn like_float_operations_share_an_instruction_where_there_is_avx() {
    if is_x86_feature_detected!("avx") {
        check_code_with(
            Options::default(),
            running_sum::<4>(),
            "mov shl lea vmovups* vmulps vaddps test je vmovups* add cmp jl",
        );
    }
}

#[test]
fn three_lanes_touch_nothing_beyond_them() {
    if is_x86_feature_detected!("avx") {
        check_code_with(
            Options::default(),
            running_sum::<3>(),
            "mov shl lea vmovsd* vinsertps* vmulps vaddps test je vmovsd* vextractps* add cmp jl",
        );
    }
}
