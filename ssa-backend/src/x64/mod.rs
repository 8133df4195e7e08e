//! The x86-64 code generator: select instructions, allocate registers, lay out the frame, emit.

mod abi;
mod allocate;
mod assembler;
mod emit;
mod exits;
mod frame;
mod inst;
mod liveness;
mod select;

use crate::passes::pack_floats;
use crate::runtime::Code;
use crate::schedule::Schedule;
use crate::{Error, ExitHandler, Options, Proc};

/// The extensions beyond SSE4.2 that may be used.
#[derive(Clone, Copy, Default)]
struct Features {
    avx: bool,
    bmi2: bool,
}

impl Features {
    /// `None` on a machine that cannot run this generator's code.
    fn detect() -> Option<Features> {
        #[cfg(all(target_arch = "x86_64", unix))]
        if is_x86_feature_detected!("sse4.2") {
            return Some(Features { avx: is_x86_feature_detected!("avx"), bmi2: is_x86_feature_detected!("bmi2") });
        }
        None
    }
}

pub(crate) fn compile(proc: &Proc, handler: Option<ExitHandler>, options: Options) -> Result<Code, Error> {
    let detected = Features::detect().ok_or(Error::UnsupportedTarget)?;
    let features = if options.baseline { Features::default() } else { detected };
    let packed = features.avx.then(|| pack_floats(proc)).flatten();
    let schedule = Schedule::new(packed.as_ref().unwrap_or(proc));
    let mut function = select::select_instructions(&schedule, features);
    liveness::list_operands(&mut function, &schedule);
    let allocation = allocate::allocate_registers(&function, options)?;
    emit::emit_code(&function, &allocation, handler)
}

/// Code that jumps to `address`: `jmp [rip + 2]`, two bytes of padding, and the address.
pub(crate) fn stub(address: usize) -> Vec<u8> {
    [[0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc], (address as u64).to_le_bytes()].concat()
}

/// Points the 32-bit displacement at `at`, which ends its instruction, to `target`.
pub(crate) fn link(code: &mut [u8], at: usize, target: usize) {
    let distance = target.wrapping_sub(at + 4) as u32;
    code[at..at + 4].copy_from_slice(&distance.to_le_bytes());
}
