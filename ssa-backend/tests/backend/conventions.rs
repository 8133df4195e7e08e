//! The calling conventions of other systems, run on this one.

use ssa_backend::*;

use crate::support::*;

#[test]
fn another_cpu_has_no_convention_here() {
    let foreign = if cfg!(target_arch = "x86_64") { Convention::AppleArm64 } else { Convention::Win64 };
    let added = Module::with_convention(Options::default(), foreign).add(&build([INT], |_, [x]| x), None);
    assert!(matches!(added, Err(Error::UnsupportedTarget)));
}

#[cfg(target_arch = "aarch64")]
#[test]
fn apple_packs_single_floats_on_the_stack() {
    use Type::{F32, F64};
    // One word of stack, as this host sees it, is two arguments there. The `f64` behind a third is aligned.
    type Packed = extern "C" fn(f32, f32, f32, f32, f32, f32, f32, f32, f64, f32, f64) -> f64;
    let proc = build([F32, F32, F32, F32, F32, F32, F32, F32, F32, F32, F32, F64], |b, params| {
        let [x, y, z] = [8, 9, 10].map(|index| b.unary(UnOp::F32ToF64, params[index]));
        [y, z, params[11]].into_iter().fold(x, |rest, next| b.binary(BinOp::Sub, rest, next))
    });
    let module = load_into(Module::with_convention(Options::default(), Convention::AppleArm64), &[proc]);
    // SAFETY: the arguments lie where the procedure expects its own.
    let function = unsafe { std::mem::transmute::<usize, Packed>(module.address(ProcId(0))) };
    let pair = f64::from_bits(u64::from(200_f32.to_bits()) << 32 | u64::from(1000_f32.to_bits()));
    assert_eq!(function(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, pair, 30.0, 4.0), 766.0);
}

#[cfg(target_arch = "x86_64")]
mod win64 {
    use std::arch::{asm, naked_asm};

    use super::*;

    fn load(proc: Proc) -> Module {
        let options = Options { check_allocation: true, ..Options::default() };
        load_into(Module::with_convention(options, Convention::Win64), &[proc])
    }

    extern "win64" fn digits(a: i64, b: f64, c: i64, d: f32, e: f64, f: i64) -> f64 {
        [a as f64, b, c as f64, d.into(), e, f as f64].into_iter().fold(0.0, |number, digit| 10.0 * number + digit)
    }

    #[test]
    fn arguments_go_by_position() {
        let module = load(build([INT, Type::F64, INT, Type::F32, Type::F64, INT], |b, [p, q, r, s, t, u]| {
            let callee = b.host(digits as _);
            b.call(callee, &[u, t, p, s, q, r], Some(Type::F64), Effects::ANY).unwrap()
        }));
        type Digits = extern "win64" fn(i64, f64, i64, f32, f64, i64) -> f64;
        // SAFETY: the procedure has this signature.
        let function = unsafe { std::mem::transmute::<usize, Digits>(module.address(ProcId(0))) };
        assert_eq!(function(1, 2.0, 3, 4.0, 5.0, 6), 651_423.0);
    }

    /// Overwrites the 32 bytes that it is owed, and returns how far the stack was from aligned.
    #[unsafe(naked)]
    extern "win64" fn use_shadow_space() -> i64 {
        naked_asm!(
            ".irp at, 8, 16, 24, 32",
            r"mov qword ptr [rsp + \at], -1",
            ".endr",
            "lea rax, [rsp + 8]",
            "and eax, 15",
            "ret"
        )
    }

    /// Calls `address(cells, passes)` with known values in the callee-saved registers that inline assembly can name,
    /// and checks all their bits afterwards.
    fn call_checking_registers(address: usize, cells: &[i64], passes: i64) -> i64 {
        let ints: [i64; 6] = std::array::from_fn(|index| !(index as i64));
        let floats: [u64; 20] = std::array::from_fn(|index| u64::MAX / 3 + index as u64);
        let (mut ints_after, mut floats_after) = (ints, floats);
        let result: i64;
        // SAFETY: the code takes these two arguments, and every register that it may change is named.
        unsafe {
            asm!(
                r".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", r"movups xmm\n, [r8 + 16 * (\n - 6)]", ".endr",
                "sub rsp, 48", "mov [rsp + 32], r8", "call rax", "mov r8, [rsp + 32]", "add rsp, 48",
                r".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", r"movups [r8 + 16 * (\n - 6)], xmm\n", ".endr",
                inout("rax") address => result, in("rcx") cells.as_ptr(), in("rdx") passes,
                in("r8") floats_after.as_mut_ptr(),
                inout("rsi") ints_after[0], inout("rdi") ints_after[1], inout("r12") ints_after[2],
                inout("r13") ints_after[3], inout("r14") ints_after[4], inout("r15") ints_after[5],
                clobber_abi("sysv64"),
            );
        }
        assert_eq!((ints_after, floats_after), (ints, floats));
        result
    }

    #[test]
    fn a_full_frame_keeps_its_own_values_and_its_callers() {
        for area_bytes in [0, 8, 40_000] {
            let module = load(build([INT; 2], |b, [cells, passes]| {
                b.reserve_stack(area_bytes);
                let ints: Vec<_> = (0..20).map(|index| b.load(Access::I64, cells, 8 * index, HEAP)).collect();
                let floats: Vec<_> = ints.iter().map(|&int| b.unary(UnOp::IntToF64, int)).collect();
                let callee = b.host(use_shadow_space as _);
                let misalignment = b.call(callee, &[], Some(INT), Effects::ANY).unwrap();
                b.guard(passes, 1, &ints);
                let back: Vec<_> = floats.into_iter().map(|float| b.unary(UnOp::FloatToInt, float)).collect();
                ints.into_iter().chain(back).fold(misalignment, |sum, value| b.binary(BinOp::Add, sum, value))
            }));
            let cells: Vec<_> = (1..=20).collect();
            assert_eq!(
                [1, 0].map(|passes| call_checking_registers(module.address(ProcId(0)), &cells, passes)),
                [420, 1210]
            );
        }
    }
}
