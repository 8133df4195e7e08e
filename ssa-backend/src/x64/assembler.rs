//! Collects encoded instructions, and resolves what depends on distance: jumps, alignment and references to data.
//!
//! Jumps and padding take no room until `finish`. There every jump starts short, and those that do not reach grow
//! until all do. A jump never shrinks again, so this ends.

use iced_x86::{Encoder, IcedError, Instruction};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::inst::Cc;
use crate::runtime::{Code, Reloc};
use crate::{Error, ProcId};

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

type Constant = SmallVec<[u8; 16]>;

/// A place in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(pub usize);

#[derive(Clone, Copy)]
pub enum Target {
    Mark(Mark),
    Proc(ProcId),
}

#[derive(Clone, Copy)]
enum Item {
    Bind(Mark),
    Align(usize),
    Jump {
        cc: Option<Cc>,
        to: Mark,
        long: bool,
    },
    /// The four bytes before are the distance from their end to the target.
    Distance(Target),
}

impl Item {
    fn bytes_at(self, offset: usize) -> usize {
        match self {
            Item::Bind(_) | Item::Distance(_) => 0,
            Item::Align(alignment) => offset.next_multiple_of(alignment) - offset,
            Item::Jump { long: false, .. } => 2,
            Item::Jump { cc, .. } => 5 + usize::from(cc.is_some()),
        }
    }
}

pub struct Assembler {
    encoder: Encoder,
    /// How many bytes the encoder holds.
    length: usize,
    /// Each with the offset in the encoder's bytes at which it goes.
    items: Vec<(usize, Item)>,
    mark_count: usize,
    pool: Vec<(Constant, Mark)>,
    pooled: FxHashMap<Constant, Mark>,
    error: Option<IcedError>,
}

impl Assembler {
    /// The first `reserved` marks are the caller's to number.
    pub fn new(reserved: usize) -> Self {
        let (items, pool, pooled) = Default::default();
        Assembler { encoder: Encoder::new(64), length: 0, items, mark_count: reserved, pool, pooled, error: None }
    }

    pub fn mark(&mut self) -> Mark {
        self.mark_count += 1;
        Mark(self.mark_count - 1)
    }

    pub fn bind(&mut self, mark: Mark) {
        self.items.push((self.length, Item::Bind(mark)));
    }

    pub fn align(&mut self, alignment: usize) {
        self.items.push((self.length, Item::Align(alignment)));
    }

    /// An error is kept for `finish`.
    pub fn put(&mut self, instruction: Result<Instruction, IcedError>) {
        match instruction.and_then(|instruction| self.encoder.encode(&instruction, 0)) {
            Ok(bytes) => self.length += bytes,
            Err(error) => self.error = Some(error),
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.encoder.write_u8(byte));
        self.length += bytes.len();
    }

    /// Makes the last four bytes the distance from here to `target`.
    pub fn refer_to(&mut self, target: Target) {
        self.items.push((self.length, Item::Distance(target)));
    }

    pub fn jump(&mut self, to: Mark) {
        self.items.push((self.length, Item::Jump { cc: None, to, long: false }));
    }

    pub fn jump_if(&mut self, cc: Cc, to: Mark) {
        match cc {
            Cc::FLOAT_NE => [Cc::NE, Cc::P].into_iter().for_each(|cc| self.jump_if(cc, to)),
            Cc::FLOAT_E => {
                let unordered = self.mark();
                self.jump_if(Cc::P, unordered);
                self.jump_if(Cc::E, to);
                self.bind(unordered);
            }
            _ => self.items.push((self.length, Item::Jump { cc: Some(cc), to, long: false })),
        }
    }

    /// The place of `bytes` in the pool that follows the code.
    pub fn constant(&mut self, bytes: &[u8]) -> Mark {
        if let Some(&mark) = self.pooled.get(bytes) {
            return mark;
        }
        let mark = self.mark();
        self.pooled.insert(bytes.into(), mark);
        self.pool.push((bytes.into(), mark));
        mark
    }

    pub fn finish(mut self) -> Result<Code, Error> {
        if let Some(error) = self.error {
            return Err(Error::Internal(error.to_string()));
        }
        for (bytes, mark) in std::mem::take(&mut self.pool) {
            self.align(bytes.len());
            self.bind(mark);
            self.bytes(&bytes);
        }
        let marks = self.relax();
        let encoded = self.encoder.take_buffer();
        let mut code = Code::default();
        let mut copied = 0;
        for &(offset, item) in &self.items {
            let bytes = &mut code.bytes;
            bytes.extend_from_slice(&encoded[std::mem::replace(&mut copied, offset)..offset]);
            let end = bytes.len() + item.bytes_at(bytes.len());
            match item {
                Item::Bind(_) => {}
                Item::Align(_) => {
                    while bytes.len() < end {
                        bytes.extend_from_slice(NOPS[(end - bytes.len()).min(NOPS.len()) - 1]);
                    }
                }
                Item::Jump { cc, to, long: false } => {
                    bytes.extend([cc.map_or(0xeb, |cc| 0x70 + cc.0), marks[to.0].wrapping_sub(end) as u8]);
                }
                Item::Jump { cc, to, long: true } => {
                    match cc {
                        Some(cc) => bytes.extend([0x0f, 0x80 + cc.0, 0, 0, 0, 0]),
                        None => bytes.extend([0xe9, 0, 0, 0, 0]),
                    }
                    super::link(bytes, end - 4, marks[to.0]);
                }
                Item::Distance(Target::Mark(to)) => super::link(bytes, end - 4, marks[to.0]),
                Item::Distance(Target::Proc(target)) => code.relocs.push(Reloc { offset: end - 4, target }),
            }
        }
        code.bytes.extend_from_slice(&encoded[copied..]);
        Ok(code)
    }

    /// Settles the length of every jump, and returns the offset of every mark.
    fn relax(&mut self) -> Vec<usize> {
        let mut marks = vec![0; self.mark_count];
        let mut ends = vec![0; self.items.len()];
        let mut grew = true;
        while std::mem::take(&mut grew) {
            let mut added = 0;
            for (&(offset, item), end) in self.items.iter().zip(&mut ends) {
                added += item.bytes_at(offset + added);
                *end = offset + added;
                if let Item::Bind(mark) = item {
                    marks[mark.0] = *end;
                }
            }
            for ((_, item), &end) in self.items.iter_mut().zip(&ends) {
                if let Item::Jump { to, long: long @ false, .. } = item {
                    *long = i8::try_from(marks[to.0] as isize - end as isize).is_err();
                    grew |= *long;
                }
            }
        }
        marks
    }
}
