//! Loops, switches and spilling.

use ssa_backend::BinOp::*;
use ssa_backend::*;

use crate::support::*;

#[test]
fn a_loop_with_two_exits_counts_as_rust_does() {
    let proc = build([INT; 2], |b, limits| {
        b.push_int(0);
        let (header, done) = (b.label(), b.label());
        b.jump(header);
        b.place(header);
        for limit in limits {
            b.env[0] = b.with(Add, b.env[0], 1);
            let is_reached = b.compare(Cond::Ge, b.env[0], limit);
            b.when(is_reached, |b| b.jump(done));
        }
        b.env[0] = b.with(Add, b.env[0], 1);
        b.jump(header);
        b.place(done);
        b.env[0]
    });
    let native =
        |[x, y]: [i64; 2]| (1..).find(|count| count % 3 == 1 && *count >= x || count % 3 == 2 && *count >= y).unwrap();
    let limits: Vec<_> = (0..16).map(|n| [n * 157 % 256, (n * 91 + 40) % 256]).collect();
    check_all(&[proc], &limits.iter().map(|pair| (&pair[..], native(*pair))).collect::<Vec<_>>());
}

pub fn sieve() -> Proc {
    build([INT; 2], |b, [flags, size]| {
        let [zero, one] = [0, 1].map(|flag| b.iconst(flag));
        let set = |b: &mut Builder, index, flag| {
            let address = b.binary(Add, flags, index);
            b.store(Access::U8, address, 0, flag, HEAP);
        };
        b.count_to(size, |b, index| set(b, index, one));
        set(b, zero, zero);
        b.push_int(0);
        b.count_to(size, |b, index| {
            let address = b.binary(Add, flags, index);
            let is_prime = b.load(Access::U8, address, 0, HEAP);
            b.when(is_prime, |b| {
                let stride = b.with(Add, index, 1);
                let first = b.binary(Add, index, stride);
                b.env.push(first);
                let cross_out = |b: &mut Builder| {
                    set(b, b.env[2], zero);
                    b.env[2] = b.binary(Add, b.env[2], stride);
                };
                b.repeat(|b| b.compare(Cond::Lt, b.env[2], size), cross_out);
                b.env.pop();
                b.env[0] = b.with(Add, b.env[0], 1);
            });
        });
        b.env[0]
    })
}

#[test]
fn a_sieve_counts_the_primes() {
    let size = 819_000;
    let mut flags = vec![0_u8; size as usize];
    let is_prime = |n: &i64| (2..=n.isqrt()).all(|factor| n % factor != 0);
    check(sieve(), &[flags.as_mut_ptr() as i64, size], (2..=size).filter(is_prime).count() as i64);
}

#[test]
fn loops_of_odd_shapes_compile() {
    // Endless loops, with and without effects or a way out, around a division by zero that must stay opaque.
    for (depth, tests, stores) in
        (1..4).flat_map(|depth| [(depth, false, false), (depth, true, false), (depth, false, true)])
    {
        fn nest(b: &mut Builder, depth: u32, tests: bool, stores: bool) {
            if depth == 0 {
                b.env[0] = b.with(Div, b.env[0], 0);
                if stores {
                    b.store(Access::I64, b.env[0], 0, b.env[0], HEAP);
                }
                return;
            }
            b.repeat(|b| if tests { b.env[0] } else { b.iconst(1) }, |b| nest(b, depth - 1, tests, stores));
        }
        let proc = build([INT], |b, [skip]| {
            b.when(skip, |b| b.ret(Some(skip)));
            b.push_int(1);
            nest(b, depth, tests, stores);
            b.env[0]
        });
        check(proc, &[7], 7);
    }
}

#[test]
fn a_switch_takes_the_default_for_any_other_index() {
    let proc = build([INT], |b, [index]| {
        let labels = [(); 3].map(|()| b.label());
        b.switch(index, &[labels[1], labels[0], labels[1], labels[2]], labels[2]);
        for (label, result) in labels.into_iter().zip([10, 20, 30]) {
            b.place(label);
            let result = b.iconst(result);
            b.ret(Some(result));
        }
        index
    });
    check_all(&[proc], &[(&[0], 20), (&[1], 10), (&[2], 20), (&[3], 30), (&[4], 30), (&[-1], 30), (&[1 << 32], 30)]);
}

#[test]
fn forty_variables_rotate_through_spill_slots() {
    let proc = build([INT], |b, [turns]| {
        (0..40).for_each(|value| b.push_int(value));
        b.count_to(turns, |b, _| b.env[..40].rotate_left(1));
        b.env[3]
    });
    check_all(&[proc], &[(&[0], 3), (&[1], 4), (&[79], 2)]);
}

#[test]
fn a_chain_of_tests_becomes_a_table_with_the_same_cases() {
    let proc = build([INT], |b, [x]| {
        for case in [3, -2, 0, 7, 1, 4] {
            let (matches, result) = (b.test(Cond::Eq, x, case), b.iconst(100 + case));
            b.when(matches, |b| b.ret(Some(result)));
        }
        b.iconst(-1)
    });
    assert_eq!(optimized(proc.clone()).to_string().matches("switch").count(), 1);
    let cases = [(-2, 98), (0, 100), (1, 101), (3, 103), (4, 104), (7, 107)];
    for module in variants(&[proc]) {
        assert_eq!(cases.map(|(x, _)| (x, call(&module, 0, &[x]))), cases);
        assert_eq!([i64::MIN, -3, -1, 2, 8, i64::MAX].map(|x| call(&module, 0, &[x])), [-1; 6]);
    }
}
