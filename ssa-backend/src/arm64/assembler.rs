//! Jumps, constants and offsets of any size. Those that no instruction can hold go through `IP0`.

use super::Arm64;
use super::abi::IP0;
use super::encoding::*;
use crate::Type;
use crate::machine::assembler::{self, Assembler};
use crate::machine::function::Cc;

/// How far a conditional branch or a literal load reaches.
const SHORT_REACH: isize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Reference {
    /// It reaches all of a module.
    Jump,
    /// The long form skips a `Jump`.
    JumpIf(Cc),
    /// A literal load and the bits in the pool. The long form skips a copy of its own.
    Literal(u32, u64),
}

fn append<const N: usize>(code: &mut Vec<u8>, words: [u32; N]) {
    code.extend(words.into_iter().flat_map(u32::to_le_bytes));
}

impl assembler::Reference for Reference {
    fn bytes(self, long: bool) -> usize {
        match self {
            Reference::JumpIf(_) if long => 8,
            Reference::Literal(..) if long => 16,
            _ => 4,
        }
    }

    fn reaches(self, distance: isize) -> bool {
        (-SHORT_REACH..SHORT_REACH).contains(&distance)
    }

    fn encode(self, long: bool, to: usize, code: &mut Vec<u8>) {
        let distance = to as isize - code.len() as isize;
        let (near, far) = (|bytes| scaled_distance(bytes, 19) << 5, |bytes| B | scaled_distance(bytes, 26));
        match self {
            Reference::Jump => append(code, [far(distance)]),
            Reference::JumpIf(cc) if long => {
                append(code, [B_COND | near(8) | u32::from(cc.negated().0), far(distance - 4)])
            }
            Reference::JumpIf(cc) => append(code, [B_COND | near(distance) | u32::from(cc.0)]),
            Reference::Literal(load, bits) if long => {
                append(code, [load | near(8), far(12), bits as u32, (bits >> 32) as u32])
            }
            Reference::Literal(load, _) => append(code, [load | near(distance)]),
        }
    }

    fn pad(code: &mut Vec<u8>, end: usize) {
        while code.len() < end {
            append(code, [NOP]);
        }
    }
}

impl Assembler<Arm64> {
    pub(super) fn word(&mut self, word: u32) {
        append(&mut self.bytes, [word]);
    }

    pub(super) fn load_constant(&mut self, to: u32, ty: Type, bits: u64) {
        match short_constant(ty, bits) {
            Some((first, second)) => [first].into_iter().chain(second).for_each(|word| self.word(word | to)),
            None => {
                let pooled = self.constant(&bits.to_le_bytes());
                self.refer(Reference::Literal(LDR_LITERAL | if ty.is_float() { FLOAT } else { 0 } | to, bits), pooled);
            }
        }
    }

    /// Either register may be the stack pointer, which then never passes its final value.
    pub(super) fn add_constant(&mut self, to: u32, from: u32, value: i64) {
        let low = value % 4096;
        match (arithmetic(ADD_IMM, value), arithmetic(ADD_IMM, value - low)) {
            _ if value == 0 && to == from => {}
            (Some(word), _) => self.word(word | from << RN | to),
            (None, Some(word)) => {
                self.word(word | from << RN | to);
                self.add_constant(to, to, low);
            }
            (None, None) => {
                self.load_constant(IP0, Type::I64, value as u64);
                self.word(ADD_EXTENDED | IP0 << RM | from << RN | to);
            }
        }
    }

    /// Completes a `transfer` that has its register.
    pub(super) fn access(&mut self, word: u32, base: u32, offset: i64) {
        let mode = offset_mode(word, offset).unwrap_or_else(|| {
            self.load_constant(IP0, Type::I64, offset as u64);
            index_mode(false) | IP0 << RM
        });
        self.word(word | mode | base << RN);
    }
}
