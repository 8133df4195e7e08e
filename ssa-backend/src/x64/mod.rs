//! The x86-64 code generator.

mod abi;
mod assembler;
mod emit;
mod frame;
mod inst;
mod select;

use crate::machine::{self, Target};
use crate::runtime::Code;
use crate::{Convention, Error, ExitHandler, Options, Proc};

pub(crate) const OBJDUMP_OPTIONS: &[&str] = &["--architecture=i386:x86-64", "--disassembler-options=intel"];

pub struct X64;

/// The extensions beyond SSE4.2 that may be used.
#[derive(Clone, Copy, Default)]
pub struct Features {
    avx: bool,
    bmi2: bool,
}

impl Target for X64 {
    type Features = Features;
    type Op = inst::Form;
    type Arg = inst::Arg;
    type Reference = assembler::Reference;
    type Encoder = assembler::Encoder;

    fn has_vectors(features: Features) -> bool {
        features.avx
    }
}

pub(crate) fn is_usable() -> bool {
    is_x86_feature_detected!("sse4.2")
}

pub(crate) fn compile(
    proc: &Proc,
    handler: Option<ExitHandler>,
    options: Options,
    convention: Convention,
) -> Result<Code, Error> {
    let abi = match convention {
        Convention::Host if cfg!(unix) => &abi::SYSTEM_V,
        Convention::Host | Convention::Win64 => &abi::WIN64,
        Convention::AppleArm64 => return Err(Error::UnsupportedTarget),
    };
    let detected = Features { avx: is_x86_feature_detected!("avx"), bmi2: is_x86_feature_detected!("bmi2") };
    machine::compile::<X64>(proc, handler, options, abi, detected)
}

/// Code that jumps to `address`: `jmp [rip + 2]`, two bytes of padding, and the address.
pub(crate) fn stub(address: usize) -> Code {
    let bytes = [[0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc], (address as u64).to_le_bytes()].concat();
    Code { bytes, instruction_bytes: 8, ..Code::default() }
}

/// Points the 32-bit displacement that ends at `end`, as its instruction does, to `target`.
pub(crate) fn link(code: &mut [u8], end: usize, target: usize) {
    code[end - 4..end].copy_from_slice(&(target.wrapping_sub(end) as u32).to_le_bytes());
}
