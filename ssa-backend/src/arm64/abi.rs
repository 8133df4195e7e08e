//! Registers and the calling conventions.

use crate::machine::abi::{Abi, Passing, float as v, int as x};

/// Two registers that the allocator leaves to emission.
pub const IP0: u32 = 16;
pub const IP1: u32 = 17;
pub const FP: u32 = 29;
pub const LR: u32 = 30;
/// Register 31 is one or the other, as the instruction has it.
pub const SP: u32 = 31;
pub const ZR: u32 = 31;

/// AAPCS64. `x18` belongs to the system on Android and macOS. A callee saves only the low 64 bits of `v8` to `v15`,
/// which is all that this generator uses.
#[rustfmt::skip]
pub const STANDARD: Abi = Abi {
    registers: 32,
    reserved: &[x(16), x(17), x(18), x(29), x(30), x(31)],
    few: &[x(0), x(1), x(2), x(3), x(19), v(0), v(1), v(8)],
    passing: Passing::InOrder,
    int_args: &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)],
    float_args: &[v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)],
    int_result: x(0),
    float_result: v(0),
    callee_saved: &[
        x(19), x(20), x(21), x(22), x(23), x(24), x(25), x(26), x(27), x(28),
        v(8), v(9), v(10), v(11), v(12), v(13), v(14), v(15),
    ],
    scratch: x(9),
};

pub const APPLE: Abi = Abi { passing: Passing::Packed, ..STANDARD };
