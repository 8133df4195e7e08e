//! Loads, stores and atomics.

use ssa_backend::*;

use crate::support::*;

#[test]
fn every_load_extends_as_it_says() {
    use Access::*;
    let cell = 0x8182_8384_8586_8788_u64 as i64;
    let cases =
        [(I8, -0x78), (U8, 0x88), (I16, -0x7878), (U16, 0x8788), (I32, -0x7a79_7878), (U32, 0x8586_8788), (I64, cell)];
    for (access, expected) in cases {
        check(build([INT], |b, [p]| b.load(access, p, -8, HEAP)), &[&raw const cell as i64 + 8], expected);
    }
    for (access, cell) in [(F32, i64::from(1.5_f32.to_bits())), (F64, 3.25_f64.to_bits() as i64)] {
        let proc = build([INT], |b, [p]| {
            let value = b.load(access, p, 0, HEAP);
            b.unary(UnOp::FloatToBits, value)
        });
        check(proc, &[&raw const cell as i64], cell);
    }
}

#[test]
fn every_store_truncates_when_patched_into_a_loaded_module() {
    use Access::*;
    let mut module = Module::new();
    module.load_with_room(4096).unwrap();
    for access in [I8, I16, I32, I64, F32, F64] {
        let proc = build([INT; 2], |b, [p, bits]| {
            let value = match access {
                F32 => b.unary(UnOp::BitsToF32, bits),
                F64 => b.unary(UnOp::BitsToF64, bits),
                _ => bits,
            };
            b.store(access, p, 0, value, HEAP);
            bits
        });
        let id = module.add(&optimized(proc), None).unwrap();
        module.patch().unwrap();
        let mut cells = [0_u64; 2];
        call(&module, id.0, &[cells.as_mut_ptr() as i64, 0x1122_3344_5566_7788]);
        assert_eq!(cells, [0x1122_3344_5566_7788 & u64::MAX >> (64 - 8 * access.bytes()), 0]);
    }
}

#[test]
fn a_load_after_a_store_sees_it() {
    let proc = build([INT], |b, [p]| {
        let [first, second] = [(); 2].map(|()| b.load(Access::I64, p, 0, HEAP));
        let one = b.iconst(1);
        b.store(Access::I64, p, 0, one, HEAP);
        let third = b.load(Access::I64, p, 0, HEAP);
        let sum = b.binary(BinOp::Add, first, second);
        b.binary(BinOp::Add, sum, third)
    });
    assert_eq!(optimized(proc.clone()).to_string().matches("load").count(), 1);
    for module in variants(&[proc]) {
        let mut cell = 42_i64;
        assert_eq!((call(&module, 0, &[&raw mut cell as i64]), cell), (85, 1));
    }
}

#[test]
fn a_load_that_one_arm_uses_stays_ahead_of_a_later_store() {
    let proc = build([INT; 2], |b, [p, taken]| {
        let old = b.load(Access::I64, p, 0, HEAP);
        b.store(Access::I64, p, 0, taken, HEAP);
        b.when(taken, |b| b.ret(Some(old)));
        taken
    });
    for module in variants(&[proc]) {
        let mut cell = 42_i64;
        assert_eq!(call(&module, 0, &[&raw mut cell as i64, 1]), 42);
    }
}

#[test]
fn atomic_adds_from_several_threads_all_count() {
    for access in [Access::U32, Access::I64] {
        let proc = build([INT; 3], |b, [p, count, delta]| {
            b.count_to(count, |b, _| _ = b.atomic_add(access, p, 0, delta, HEAP));
            count
        });
        let module = load_with(Options::default(), &[optimized(proc)]);
        let mut total = 0_i64;
        let args = [&raw mut total as i64, 200_000, 3];
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| call(&module, 0, &args))));
        assert_eq!(total, 4 * 200_000 * 3);
    }
}

#[test]
fn the_stack_area_is_aligned_and_may_span_many_pages() {
    let proc = build([INT], |b, [x]| {
        assert_eq!([1, 300_000, 8].map(|bytes| b.reserve_stack(bytes)), [0, 16, 300_016]);
        [0, 300_016].into_iter().for_each(|offset| b.store(Access::I64, b.stack(), offset, x, HEAP));
        b.fence(HEAP);
        let ends = [0, 300_016].map(|offset| b.load(Access::I64, b.stack(), offset, HEAP));
        let misalignment = b.with(BinOp::And, b.stack(), 15);
        ends.into_iter().fold(misalignment, |sum, end| b.binary(BinOp::Add, sum, end))
    });
    check(proc, &[21], 42);
}
