//! Wrong and oversized input.

use ssa_backend::*;

use crate::support::*;

#[track_caller]
fn check_refused(proc: Proc, expected: &str) {
    let mut module = Module::new();
    let error = module.add(&optimized(proc), None).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
    assert_eq!(module.next_id(), ProcId(0));
}

#[test]
fn a_use_has_to_be_dominated_by_its_definition() {
    let proc = build([INT], |b, [x]| {
        let mut inside = x;
        b.when(x, |b| inside = b.unary(UnOp::Neg, x));
        inside
    });
    check_refused(proc, "does not dominate");
}

#[test]
fn a_label_that_is_jumped_to_has_to_be_placed() {
    let proc = build([INT], |b, [x]| {
        let nowhere = b.label();
        b.jump(nowhere);
        x
    });
    check_refused(proc, "not placed");
    check_refused(Builder::new(&[INT]).finish(), "not terminated");
}

#[test]
fn exits_need_a_handler() {
    let mut b = Builder::new(&[]);
    b.exit(0, &[]);
    check_refused(b.finish(), "no exit handler");
}

#[test]
fn oversize_is_an_error() {
    let with_stack = build([INT], |b, [x]| {
        (0..3).for_each(|_| _ = b.reserve_stack(u32::MAX));
        x
    });
    check_refused(with_stack, "too large");
    check_refused(build([INT], |b, [x]| (0..Proc::MAX_INSTS).fold(x, |x, _| b.unary(UnOp::Not, x))), "too large");
}

#[test]
#[should_panic(expected = "does not apply")]
fn operand_types_are_checked_at_once() {
    build([INT, Type::F64], |b, [x, y]| b.binary(BinOp::Add, x, y));
}

#[test]
fn a_front_end_cannot_make_vectors() {
    let attempts: [fn(&mut Builder); 4] = [
        |b| *b = Builder::new(&[Type::F32x4]),
        |b| _ = b.label_with(&[Type::F32x4]),
        |b| _ = b.load(Access::F32x2, b.stack(), 0, HEAP),
        |b| _ = b.call(Callee::Near(ProcId(0)), &[], Some(Type::F32x4), Effects::ANY),
    ];
    for attempt in attempts {
        let panic = std::panic::catch_unwind(|| attempt(&mut Builder::new(&[]))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"only the backend makes vectors"));
    }
}

#[test]
fn a_very_long_procedure_compiles_on_a_small_stack() {
    const STEPS: i64 = 4000;
    let compile = || {
        let proc = build([INT; 2], |b, [cells, x]| {
            b.env.push(x);
            for step in 0..STEPS {
                let offset = step as i32 % 64 * 8;
                let cell = b.load(Access::I64, cells, offset, HEAP);
                let is_valid = b.test(Cond::Ge, cell, 0);
                b.guard(is_valid, 1, &[x, b.env[0], cell]);
                let is_odd = b.with(BinOp::And, b.env[0], 1);
                b.when(is_odd, |b| b.store(Access::I64, cells, offset, b.env[0], HEAP));
                if step % 10 == 0 {
                    b.count_to(x, |b, index| b.env[0] = b.binary(BinOp::Add, b.env[0], index));
                }
                b.env[0] = b.with(BinOp::Add, b.env[0], 1);
            }
            assert!(b.inst_count() > 40_000);
            b.env[0]
        });
        load_with(Options::default(), &[optimized(proc)])
    };
    let module = std::thread::Builder::new().stack_size(128 << 10).spawn(compile).unwrap().join().unwrap();
    let mut cells = [0_i64; 64];
    assert_eq!(call(&module, 0, &[cells.as_mut_ptr() as i64, 3]), 3 + STEPS + STEPS / 10 * 3);
}

/// On arm64, a conditional branch and a load from the pool reach 1 MiB.
#[test]
fn branches_and_constants_reach_across_megabytes() {
    const WIDE: i64 = 0x1234_5678_9abc;
    let proc = build([INT; 3], |b, [cell, rounds, passes]| {
        let (wide, value) = (b.with(BinOp::Add, rounds, WIDE), b.iconst(0x1234_5678_0000_0000));
        b.guard(passes, 1, &[wide]);
        b.count_to(rounds, |b, index| {
            (0..100_000).for_each(|_| b.store(Access::I64, cell, 0, value, HEAP));
            b.store(Access::I64, cell, 0, index, HEAP);
        });
        wide
    });
    let module = load_with(Options::default(), &[proc]);
    assert!(module.code_bytes() > 1 << 20);
    for (rounds, passes, expected) in [(3, 0, [1003 + WIDE, 7]), (0, 1, [WIDE, 7]), (3, 1, [3 + WIDE, 2])] {
        let mut cell = 7_i64;
        assert_eq!([call(&module, 0, &[&raw mut cell as i64, rounds, passes]), cell], expected);
    }
}
