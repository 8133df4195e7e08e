//! Guards, exits and their handler.

use ssa_backend::*;

use crate::support::*;

#[test]
fn a_guard_leaves_only_when_its_condition_is_zero() {
    let proc = build([INT; 2], |b, [passes, x]| {
        let constant = b.iconst(1 << 40);
        b.guard(passes, 7, &[x, constant, x]);
        x
    });
    check_all(&[proc], &[(&[1 << 32, 5], 5), (&[0, 5], 7010 + (1 << 40))]);
}

#[test]
fn each_of_many_exits_has_its_own_state() {
    let proc = build([INT], |b, [x]| {
        for site in 0..300 {
            let (differs, square) = (b.test(Cond::Ne, x, site), b.with(BinOp::Mul, x, site));
            b.guard(differs, site as u32 % 7, &[square]);
        }
        x
    });
    check_all(&[proc], &[(&[0], 0), (&[128], 2000 + 128 * 128), (&[299], 5000 + 299 * 299), (&[300], 300)]);
}

#[test]
fn the_state_holds_both_values_of_a_counter() {
    let proc = build([INT; 2], |b, [limit, stop]| {
        b.count_to(limit, |b, index| {
            let goes_on = b.compare(Cond::Ne, index, stop);
            b.guard(goes_on, 0, &[index, b.env[0], b.env[0]]);
        });
        limit
    });
    check_all(&[proc], &[(&[9, 4], 4 + 5 + 5), (&[3, 4], 3)]);
}

/// Reads the stack area and an `f32` from the state, after entering the procedure at `*data` again.
unsafe extern "C" fn reenter(data: usize, _: u32, values: *const u64, _: usize) -> i64 {
    // SAFETY: the test below passes the address of an entry point, and a state of three values.
    let (entry, [depth, area, half]) = unsafe { (*(data as *const usize), *values.cast::<[u64; 3]>()) };
    assert_eq!(half, u64::from((depth as f32 / 2.0).to_bits()));
    let below = if depth == 0 { 0 } else { call_address(entry, &[depth as i64 - 1]) };
    // SAFETY: the stack area outlives the handler.
    below + unsafe { *(area as *const i64) }
}

#[test]
fn the_handler_sees_the_stack_area_and_may_reenter() {
    let proc = build([INT], |b, [depth]| {
        b.reserve_stack(8);
        b.store(Access::I64, b.stack(), 0, depth, HEAP);
        let (float, two) = (b.unary(UnOp::IntToF32, depth), b.f32const(2.0));
        let half = b.binary(BinOp::Div, float, two);
        b.exit(0, &[depth, b.stack(), half]);
        depth
    });
    let entry = std::cell::Cell::new(0);
    let mut module = Module::new();
    let id =
        module.add(&optimized(proc), Some(ExitHandler { function: reenter, data: entry.as_ptr() as usize })).unwrap();
    module.load().unwrap();
    entry.set(module.address(id));
    assert_eq!(call(&module, 0, &[100]), 5050);
}
