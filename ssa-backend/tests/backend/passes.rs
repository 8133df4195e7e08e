//! The shape of optimised IR, pass by pass.

use ssa_backend::BinOp::*;
use ssa_backend::*;

use crate::support::*;

/// Compares the optimised text, without its parameters, and with `; ` between the lines of a block.
#[track_caller]
fn check_ir(proc: Proc, expected: &[&str]) {
    let text = optimized(proc).to_string();
    let lines: Vec<_> = text.lines().filter(|line| !line.contains("= param")).collect();
    let text = lines.join("\n").replace(":\n  ", ": ").replace("\n  ", "; ");
    assert_eq!(text.lines().collect::<Vec<_>>(), expected);
}

fn load(b: &mut Builder, base: Value, offset: i32) -> Value {
    b.load(Access::I64, base, offset, HEAP)
}

fn store(b: &mut Builder, base: Value, offset: i32, value: Value) {
    b.store(Access::I64, base, offset, value, HEAP);
}

fn opaque_call(b: &mut Builder, args: &[Value], effects: Effects) -> Value {
    b.call(Callee::Near(ProcId(9)), args, Some(INT), effects).unwrap()
}

#[test]
fn dead_code_and_redundant_phis_go() {
    let proc = build([INT; 2], |b, [x, y]| {
        b.env = vec![x, y];
        load(b, x, 0);
        opaque_call(b, &[x], Effects::PURE);
        b.when(y, |b| b.env[1] = b.binary(Mul, x, y));
        b.env[0]
    });
    check_ir(proc, &["b0: ret v0"]);
}

#[test]
fn constants_and_identities_fold() {
    let steps = [(Add, 3), (Sub, 3), (Mul, 4), (Mul, 1), (Shl, 1), (And, -1), (Xor, 5), (Xor, 5)];
    check_ir(
        build([INT], |b, [x]| steps.into_iter().fold(x, |x, (op, c)| b.with(op, x, c))),
        &["b0: v1 = shl.i64 v0, 3; ret v1"],
    );
}

#[test]
fn a_known_sign_makes_a_remainder_a_mask() {
    let proc = build([INT], |b, [x]| {
        let x = b.unary(UnOp::Zext32, x);
        b.with(Rem, x, 8)
    });
    check_ir(proc, &["b0: v1 = and.i64 v0, 7; ret v1"]);
}

#[test]
fn f32_arithmetic_does_not_go_through_f64() {
    let proc = build([Type::F32; 2], |b, params| {
        let [x, y] = params.map(|param| b.unary(UnOp::F32ToF64, param));
        let product = b.binary(Mul, x, y);
        let narrow = b.unary(UnOp::F64ToF32, product);
        let (wide, half, tenth) = (b.unary(UnOp::F32ToF64, narrow), b.f64const(0.5), b.f64const(0.1));
        let [exact, inexact] = [half, tenth].map(|bound| b.compare(Cond::Lt, wide, bound));
        b.binary(Or, exact, inexact)
    });
    check_ir(
        proc,
        &["b0: v2 = mul.f32 v0, v1; v3 = f32tof64.f64 v2; v4 = lt.f32 v2, 0.5f; v5 = lt.f64 v3, 0.1; \
             v6 = or.i64 v4, v5; ret v6"],
    );
}

#[test]
fn guards_split_and_dominated_ones_go() {
    let proc = build([INT; 3], |b, [x, y, z]| {
        let (less, is_two) = (b.compare(Cond::Lt, x, y), b.test(Cond::Eq, z, 2));
        let both = b.binary(And, less, is_two);
        b.guard(both, 1, &[z]);
        let implied = b.compare(Cond::Ge, y, x);
        b.guard(implied, 2, &[]);
        b.with(Mul, z, 21)
    });
    check_ir(
        proc,
        &["b0: v3 = lt.i64 v0, v1; v4 = eq.i64 v2, 2; guard v3, exit 1 [v2]; guard v4, exit 1 [v2]; ret 42"],
    );
}

#[test]
fn a_guard_that_a_branch_refutes_becomes_an_exit() {
    let proc = build([INT], |b, [x]| {
        let is_zero = b.test(Cond::Eq, x, 0);
        b.when(is_zero, |b| b.guard(x, 4, &[x]));
        x
    });
    check_ir(proc, &["b0: branch v0, b1, b2", "b1: ret v0", "b2: exit 4 [0]"]);
}

#[test]
fn loads_merge_across_unrelated_writes() {
    let proc = build([INT; 2], |b, [p, q]| {
        let first = load(b, p, 0);
        store(b, p, 8, q);
        b.store(Access::I64, q, 0, p, OTHER);
        opaque_call(b, &[], Effects { reads: Alias::ALL, writes: OTHER });
        let second = load(b, p, 0);
        store(b, q, 0, second);
        let third = load(b, p, 0);
        b.binary(Sub, first, third)
    });
    check_ir(
        proc,
        &["b0: v2 = load.i64 [v0] {0}; store.i64 [v0+8], v1 {0}; store.i64 [v1], v0 {1}; \
             v3 = call.i64 @9() reads {all} writes {1}; store.i64 [v1], v2 {0}; v4 = load.i64 [v0] {0}; \
             v5 = sub.i64 v2, v4; ret v5"],
    );
}

#[test]
fn stores_are_forwarded_and_dropped() {
    let proc = build([INT; 3], |b, [p, x, y]| {
        store(b, p, 0, x);
        store(b, p, 0, y);
        b.guard(x, 0, &[]);
        store(b, p, 0, y);
        b.store(Access::U8, p, 8, x, HEAP);
        b.load(Access::I8, p, 8, HEAP)
    });
    check_ir(
        proc,
        &["b0: store.i64 [v0], v2 {0}; guard v1, exit 0 []; store.u8 [v0+8], v1 {0}; v3 = sext8.i64 v1; ret v3"],
    );
}

#[test]
fn a_peeled_iteration_frees_the_loop_of_invariant_loads_and_guards() {
    let proc = build([INT; 2], |b, [p, count]| {
        let iteration = |b: &mut Builder| {
            let tag = b.load(Access::U32, p, 0, HEAP);
            let is_int = b.test(Cond::Eq, tag, 2);
            b.guard(is_int, 0, &[]);
            let total = load(b, p, 8);
            let total = b.binary(Add, total, count);
            b.store(Access::U32, p, 0, tag, HEAP);
            store(b, p, 8, total);
        };
        iteration(b);
        b.count_to(count, |b, _| iteration(b));
        count
    });
    check_ir(
        proc,
        &[
            "b0: v2 = load.u32 [v0] {0}; v3 = eq.i64 v2, 2; guard v3, exit 0 []; v4 = load.i64 [v0+8] {0}; \
             v5 = add.i64 v4, v1; store.i64 [v0+8], v5 {0}; v6 = gt.i64 v1, 0; branch v6, b1(v5, 0), b2",
            "b1(v7: i64, v8: i64): v9 = add.i64 v8, 1; v10 = add.i64 v7, v1; store.i64 [v0+8], v10 {0}; \
             v11 = lt.i64 v9, v1; branch v11, b1(v10, v9), b2",
            "b2: ret v1",
        ],
    );
}

#[test]
fn invariant_arithmetic_is_regrouped_and_hoisted_but_guarded_work_stays() {
    let proc = build([INT; 3], |b, [p, x, y]| {
        b.count_to(x, |b, index| {
            b.guard(y, 0, &[]);
            let sum = [index, y].into_iter().fold(x, |sum, term| b.binary(Add, sum, term));
            let (quotient, loaded) = (b.binary(UDiv, x, y), load(b, p, 0));
            opaque_call(b, &[sum, quotient, loaded], Effects { reads: HEAP, writes: OTHER });
        });
        x
    });
    check_ir(
        proc,
        &[
            "b0: v3 = add.i64 v1, v2; v4 = gt.i64 v1, 0; branch v4, b1(0), b2",
            "b1(v5: i64): v6 = add.i64 v5, 1; guard v2, exit 0 []; v7 = add.i64 v3, v5; v8 = udiv.i64 v1, v2; \
             v9 = load.i64 [v0] {0}; v10 = call.i64 @9(v7, v8, v9) reads {0} writes {1}; v11 = lt.i64 v6, v1; \
             branch v11, b1(v6), b2",
            "b2: ret v1",
        ],
    );
}

#[test]
fn a_cold_call_reloads_on_its_own_edge_unless_a_guard_protects_the_load() {
    let proc = build([INT; 2], |b, [p, rare]| {
        let before = [0, 8].map(|offset| load(b, p, offset));
        let slow = b.when(rare, |b| _ = opaque_call(b, &before, Effects::ANY));
        b.mark_cold(slow);
        let is_alive = load(b, p, 0);
        b.guard(is_alive, 0, &before);
        load(b, p, 8)
    });
    check_ir(
        proc,
        &[
            "b0: v2 = load.i64 [v0] {0}; v3 = load.i64 [v0+8] {0}; branch v1, b1, b2(v2)",
            "b1: cold; v4 = call.i64 @9(v2, v3); v5 = load.i64 [v0] {0}; jump b2(v5)",
            "b2(v6: i64): guard v6, exit 0 [v2, v3]; v7 = load.i64 [v0+8] {0}; ret v7",
        ],
    );
}

#[test]
fn a_partly_redundant_product_is_completed() {
    let proc = build([INT; 3], |b, [p, x, y]| {
        b.env.push(x);
        b.when(y, |b| {
            b.env[0] = y;
            let square = b.binary(Mul, y, y);
            store(b, p, 0, square);
        });
        b.binary(Mul, b.env[0], b.env[0])
    });
    check_ir(
        proc,
        &[
            "b0: branch v2, b1, b2",
            "b1: v3 = mul.i64 v2, v2; store.i64 [v0], v3 {0}; jump b3(v3)",
            "b2: v4 = mul.i64 v1, v1; jump b3(v4)",
            "b3(v5: i64): ret v5",
        ],
    );
}

#[test]
fn what_both_arms_compute_is_computed_once() {
    let proc = build([INT; 2], |b, [p, x]| {
        b.when(p, |b| {
            let product = b.binary(Mul, p, x);
            store(b, p, 0, product);
            b.ret(Some(x));
        });
        let product = b.binary(Mul, x, x);
        b.when(x, |b| {
            let inverse = b.unary(UnOp::Not, product);
            store(b, x, 0, inverse);
            b.ret(Some(x));
        });
        b.unary(UnOp::Not, product)
    });
    check_ir(
        proc,
        &[
            "b0: branch v0, b1, b2",
            "b1: v2 = mul.i64 v0, v1; store.i64 [v0], v2 {0}; ret v1",
            "b2: v3 = mul.i64 v1, v1; v4 = not.i64 v3; branch v1, b3, b4",
            "b3: store.i64 [v1], v4 {0}; ret v1",
            "b4: ret v4",
        ],
    );
}

#[test]
fn a_short_circuit_becomes_two_branches() {
    let proc = build([INT; 2], |b, [x, y]| {
        let first = b.test(Cond::Lt, x, 5);
        b.push_int(0);
        b.when(first, |b| b.env[0] = b.test(Cond::Gt, y, 9));
        let neither = b.with(Xor, b.env[0], 1);
        let neither = b.test(Cond::Ne, neither, 0);
        b.when(neither, |b| b.ret(Some(x)));
        y
    });
    check_ir(
        proc,
        &[
            "b0: v2 = lt.i64 v0, 5; branch v2, b1, b3",
            "b1: v3 = gt.i64 v1, 9; branch v3, b2, b3",
            "b2: ret v1",
            "b3: ret v0",
        ],
    );
}

#[test]
fn nested_loops_are_both_inverted() {
    let proc = build([INT; 2], |b, [p, count]| {
        b.count_to(count, |b, row| b.count_to(row, |b, column| store(b, p, 0, column)));
        count
    });
    check_ir(
        proc,
        &[
            "b0: v2 = gt.i64 v1, 0; branch v2, b1(0), b4",
            "b1(v3: i64): v4 = add.i64 v3, 1; v5 = gt.i64 v3, 0; branch v5, b2(0), b3",
            "b2(v6: i64): v7 = add.i64 v6, 1; store.i64 [v0], v6 {0}; v8 = lt.i64 v7, v3; branch v8, b2(v7), b3",
            "b3: v9 = lt.i64 v4, v1; branch v9, b1(v4), b4",
            "b4: ret v1",
        ],
    );
}

#[test]
fn work_sinks_into_the_arm_that_needs_it() {
    let proc = build([INT; 2], |b, [x, y]| {
        let product = b.binary(Mul, x, y);
        let is_small = b.test(Cond::Lt, y, 3);
        b.when(is_small, |b| b.ret(Some(product)));
        x
    });
    check_ir(proc, &["b0: v2 = lt.i64 v1, 3; branch v2, b1, b2", "b1: v3 = mul.i64 v0, v1; ret v3", "b2: ret v0"]);
}
