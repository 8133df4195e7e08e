//! Encoding: `iced-x86` does single instructions, and what depends on distance is done here.

use iced_x86::{IcedError, Instruction};

use super::inst::cc;
use super::{X64, link};
use crate::machine::assembler::{self, Assembler, Mark};
use crate::machine::function::Cc;

/// The recommended no-ops, by length.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

pub struct Encoder(iced_x86::Encoder);

impl Default for Encoder {
    fn default() -> Self {
        Encoder(iced_x86::Encoder::new(64))
    }
}

#[derive(Clone, Copy)]
pub enum Reference {
    Jump(Option<Cc>),
    /// The four bytes before are the distance from their end to the mark.
    Displacement,
    /// Four bytes of its own that hold such a distance.
    TableEntry,
}

impl assembler::Reference for Reference {
    fn bytes(self, long: bool) -> usize {
        match self {
            Reference::Jump(cc) if long => 5 + usize::from(cc.is_some()),
            Reference::Jump(_) => 2,
            Reference::Displacement => 0,
            Reference::TableEntry => 4,
        }
    }

    fn reaches(self, distance: isize) -> bool {
        !matches!(self, Reference::Jump(_)) || i8::try_from(distance - 2).is_ok()
    }

    fn encode(self, long: bool, to: usize, code: &mut Vec<u8>) {
        let end = code.len() + self.bytes(long);
        match self {
            Reference::Jump(cc) if !long => {
                return code.extend([cc.map_or(0xeb, |cc| 0x70 + cc.0), to.wrapping_sub(end) as u8]);
            }
            Reference::Jump(Some(cc)) => code.extend([0x0f, 0x80 + cc.0]),
            Reference::Jump(None) => code.push(0xe9),
            Reference::Displacement | Reference::TableEntry => {}
        }
        code.resize(end, 0);
        link(code, end, to);
    }

    fn pad(code: &mut Vec<u8>, end: usize) {
        while code.len() < end {
            code.extend_from_slice(NOPS[(end - code.len()).min(NOPS.len()) - 1]);
        }
    }
}

impl Assembler<X64> {
    pub(super) fn put(&mut self, instruction: Result<Instruction, IcedError>) {
        let encoder = &mut self.encoder.0;
        encoder.set_buffer(std::mem::take(&mut self.bytes));
        if let Err(error) = instruction.and_then(|instruction| encoder.encode(&instruction, 0)) {
            self.fault = Some(error.to_string());
        }
        self.bytes = encoder.take_buffer();
    }

    pub(super) fn jump_if(&mut self, cc: Cc, to: Mark) {
        match cc {
            cc::FLOAT_NE => [cc::NE, cc::P].into_iter().for_each(|cc| self.jump_if(cc, to)),
            cc::FLOAT_E => {
                let unordered = self.mark();
                self.jump_if(cc::P, unordered);
                self.jump_if(cc::E, to);
                self.bind(unordered);
            }
            _ => self.refer(Reference::Jump(Some(cc)), to),
        }
    }
}
