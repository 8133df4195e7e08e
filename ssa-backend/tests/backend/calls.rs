//! Calls and tail calls, to the host and within a module.

use ssa_backend::*;

use crate::support::*;

extern "C" fn subtract<T: std::ops::Sub<Output = T>>(a: T, b: T) -> T {
    a - b
}

/// Returns the result of a tail call.
fn tail_caller<const N: usize>(
    params: [Type; N],
    call: impl FnOnce(&mut Builder, [Value; N]) -> (Callee, Vec<Value>),
) -> Proc {
    build(params, |b, params| {
        let (callee, args) = call(b, params);
        b.tail_call(callee, &args);
        params[0]
    })
}

#[test]
fn host_functions_are_called_through_pointers() {
    let proc = build([INT; 3], |b, [x, y, function]| {
        let next = b.with(BinOp::Add, x, 1);
        b.call(Callee::Address(function), &[next, y], Some(INT), Effects::ANY).unwrap()
    });
    check(proc, &[5, 2, subtract::<i64> as *const () as i64], 4);
    check(
        tail_caller([INT; 2], |b, [x, y]| (b.host(subtract::<i64> as _), vec![b.with(BinOp::Add, x, 1), y])),
        &[7, 1],
        7,
    );
    let cases = [
        (Type::F32, subtract::<f32> as *const (), [15.5, 6.0], 9.5),
        (Type::F64, subtract::<f64> as _, [5.5, 2.0], 3.5),
    ];
    for (ty, function, args, expected) in cases {
        let body = |b: &mut Builder, x, y| {
            let callee = b.host(function);
            b.call(callee, &[x, y], Some(ty), Effects::PURE).unwrap()
        };
        check_floats(ty, body, args, expected);
    }
}

#[test]
fn near_calls_may_name_later_procedures() {
    let procs = [
        build([INT; 2], |b, args| b.call(Callee::Near(ProcId(1)), &args, Some(INT), Effects::ANY).unwrap()),
        tail_caller([INT; 2], |_, args| (Callee::Near(ProcId(2)), args.to_vec())),
        build([INT; 2], |b, [x, y]| b.binary(BinOp::Sub, x, y)),
        build([], |b, []| b.proc_address(ProcId(2))),
    ];
    for module in variants(&procs) {
        assert_eq!((call(&module, 0, &[5, 2]), call(&module, 1, &[7, 3])), (3, 4));
        assert_eq!(call(&module, 3, &[]) as usize, module.address(ProcId(2)));
    }
}

pub fn fibonacci() -> Proc {
    build([INT], |b, [n]| {
        let (is_small, one) = (b.test(Cond::Le, n, 1), b.iconst(1));
        b.when(is_small, |b| b.ret(Some(one)));
        let [x, y] = [1, 2].map(|step| {
            let smaller = b.with(BinOp::Sub, n, step);
            b.call(Callee::Near(ProcId(0)), &[smaller], Some(INT), Effects::ANY).unwrap()
        });
        b.binary(BinOp::Add, x, y)
    })
}

#[test]
fn procedures_recurse() {
    check(fibonacci(), &[16], 1597);
}

#[test]
fn tail_calls_with_stack_arguments_take_no_stack() {
    // Rotates eleven arguments a million times.
    let rotate = tail_caller([INT; 12], |b, mut args| {
        let is_done = b.test(Cond::Eq, args[0], 0);
        b.when(is_done, |b| b.ret(Some(args[11])));
        args[0] = b.with(BinOp::Sub, args[0], 1);
        args[1..].rotate_left(1);
        (Callee::Near(ProcId(1)), args.to_vec())
    });
    let start = tail_caller([INT], |b, [count]| {
        (Callee::Near(ProcId(1)), [count].into_iter().chain((0..11).map(|n| b.iconst(n))).collect())
    });
    check_all(&[start, rotate], &[(&[0], 10), (&[1_000_003], 1_000_013 % 11)]);
}
