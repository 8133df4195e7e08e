//! The arm64 code generator.

mod abi;
mod assembler;
mod emit;
mod encoding;
mod frame;
mod inst;
mod select;
#[cfg(test)]
mod tests;

use self::encoding::{ADD_IMM, ADRP, B, BL, BR, LDR_LITERAL, RD, RN, scaled_distance};
use crate::machine::{self, Target};
use crate::runtime::Code;
use crate::{Convention, Error, ExitHandler, Options, Proc};

pub(crate) const OBJDUMP_OPTIONS: &[&str] = &["--architecture=aarch64"];

pub struct Arm64;

/// The extensions beyond ARMv8.0 that may be used.
#[derive(Clone, Copy, Default)]
pub struct Features {
    lse: bool,
}

impl Target for Arm64 {
    type Features = Features;
    type Op = inst::Form;
    type Arg = inst::Arg;
    type Reference = assembler::Reference;
    type Encoder = ();

    fn has_vectors(_: Features) -> bool {
        false
    }
}

pub(crate) fn is_usable() -> bool {
    true
}

pub(crate) fn compile(
    proc: &Proc,
    handler: Option<ExitHandler>,
    options: Options,
    convention: Convention,
) -> Result<Code, Error> {
    let abi = match convention {
        Convention::Host if !cfg!(target_vendor = "apple") => &abi::STANDARD,
        Convention::Host | Convention::AppleArm64 => &abi::APPLE,
        Convention::Win64 => return Err(Error::UnsupportedTarget),
    };
    #[cfg(target_arch = "aarch64")]
    let lse = std::arch::is_aarch64_feature_detected!("lse");
    #[cfg(not(target_arch = "aarch64"))]
    let lse = true;
    machine::compile::<Arm64>(proc, handler, options, abi, Features { lse })
}

/// Code that jumps to `address`, which follows it.
pub(crate) fn stub(address: usize) -> Code {
    let words = [LDR_LITERAL | scaled_distance(8, 19) << 5 | abi::IP0 << RD, BR | abi::IP0 << RN];
    let bytes = [words.map(u32::to_le_bytes).as_flattened(), &(address as u64).to_le_bytes()].concat();
    Code { bytes, instruction_bytes: 8, ..Code::default() }
}

/// Points the branch, or the `adrp` and `add`, that end at `end` to `target`. The code will start on a page.
pub(crate) fn link(code: &mut [u8], end: usize, target: usize) {
    let (words, _) = code[..end].as_chunks_mut::<4>();
    let last = words.len() - 1;
    let word = u32::from_le_bytes(words[last]);
    if let opcode @ (B | BL) = word & 0xfc00_0000 {
        words[last] = (opcode | scaled_distance(target as isize - 4 * last as isize, 26)).to_le_bytes();
    } else {
        let (reg, pages) = (word & 31, (target >> 12).wrapping_sub((end - 8) >> 12) as u32);
        words[last - 1] = (ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5 | reg).to_le_bytes();
        words[last] = (ADD_IMM | (target as u32 & 0xfff) << 10 | reg << RN | reg).to_le_bytes();
    }
}
