//! Registers and the calling conventions.

use regalloc2::PReg;

use crate::machine::abi::{Abi, Passing, float as xmm, int as gpr};

pub const RAX: PReg = gpr(0);
pub const RCX: PReg = gpr(1);
pub const RDX: PReg = gpr(2);
const RBX: PReg = gpr(3);
const RSP: PReg = gpr(4);
const RBP: PReg = gpr(5);
const RSI: PReg = gpr(6);
const RDI: PReg = gpr(7);

pub const SYSTEM_V: Abi = Abi {
    registers: 16,
    reserved: &[RSP],
    few: &[RAX, RCX, RDX, RBX, RSI, xmm(0), xmm(1), xmm(2)],
    passing: Passing::InOrder,
    int_args: &[RDI, RSI, RDX, RCX, gpr(8), gpr(9)],
    float_args: &[xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)],
    int_result: RAX,
    float_result: xmm(0),
    callee_saved: &[RBX, RBP, gpr(12), gpr(13), gpr(14), gpr(15)],
    scratch: gpr(11),
};

#[rustfmt::skip]
pub const WIN64: Abi = Abi {
    few: &[RAX, RCX, RDX, RBX, RSI, xmm(0), xmm(1), xmm(6)],
    passing: Passing::ByPosition,
    int_args: &[RCX, RDX, gpr(8), gpr(9)],
    float_args: &[xmm(0), xmm(1), xmm(2), xmm(3)],
    callee_saved: &[
        RBX, RBP, RSI, RDI, gpr(12), gpr(13), gpr(14), gpr(15),
        xmm(6), xmm(7), xmm(8), xmm(9), xmm(10), xmm(11), xmm(12), xmm(13), xmm(14), xmm(15),
    ],
    ..SYSTEM_V
};

pub fn is_win64(abi: &Abi) -> bool {
    abi.passing == Passing::ByPosition
}
