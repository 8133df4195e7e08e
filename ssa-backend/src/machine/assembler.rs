//! Collects encoded instructions, and resolves what depends on distance: jumps, alignment and references to data.
//!
//! References and padding take no room until `finish`. There every reference starts short, and those that do not
//! reach grow until all do. None ever shrinks again, so this ends.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Target;
use crate::runtime::unwind::FrameStep;
use crate::runtime::{Code, Reloc};
use crate::{Error, ProcId};

type Constant = SmallVec<u8, 16>;

/// A place in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(pub usize);

/// Code whose bytes depend on where a mark is. It has a short and a long form.
pub trait Reference: Copy {
    fn bytes(self, long: bool) -> usize;
    /// Whether the short form spans this distance from its own start.
    fn reaches(self, distance: isize) -> bool;
    /// Appends the reference to the offset `to`.
    fn encode(self, long: bool, to: usize, code: &mut Vec<u8>);
    /// Appends instructions that do nothing, up to the offset `end`.
    fn pad(code: &mut Vec<u8>, end: usize);
}

#[derive(Clone, Copy)]
enum Item<R> {
    Bind(Mark),
    Align(usize),
    Refer {
        how: R,
        to: Mark,
        long: bool,
    },
    /// The instruction that ends here is linked to another procedure.
    Link(ProcId),
    Note(FrameStep),
}

impl<R: Reference> Item<R> {
    fn bytes_at(self, offset: usize) -> usize {
        match self {
            Item::Bind(_) | Item::Link(_) | Item::Note(_) => 0,
            Item::Align(alignment) => offset.next_multiple_of(alignment) - offset,
            Item::Refer { how, long, .. } => how.bytes(long),
        }
    }
}

pub struct Assembler<T: Target> {
    pub encoder: T::Encoder,
    pub bytes: Vec<u8>,
    /// Encoding goes on after a fault, and `finish` reports it.
    pub fault: Option<String>,
    /// Each with the offset in `bytes` at which it goes.
    items: Vec<(usize, Item<T::Reference>)>,
    mark_count: usize,
    tables: Vec<(Mark, T::Reference, Vec<Mark>)>,
    pool: Vec<(Constant, Mark)>,
    pooled: FxHashMap<Constant, Mark>,
}

impl<T: Target> Assembler<T> {
    /// The first `reserved` marks are the caller's to number.
    pub fn new(reserved: usize) -> Self {
        let (encoder, bytes, items, tables, pool, pooled) = Default::default();
        Assembler { encoder, bytes, fault: None, items, mark_count: reserved, tables, pool, pooled }
    }

    fn add(&mut self, item: Item<T::Reference>) {
        self.items.push((self.bytes.len(), item));
    }

    pub fn mark(&mut self) -> Mark {
        self.mark_count += 1;
        Mark(self.mark_count - 1)
    }

    pub fn bind(&mut self, mark: Mark) {
        self.add(Item::Bind(mark));
    }

    /// A new mark at this place.
    pub fn here(&mut self) -> Mark {
        let mark = self.mark();
        self.bind(mark);
        mark
    }

    pub fn align(&mut self, alignment: usize) {
        self.add(Item::Align(alignment));
    }

    pub fn refer(&mut self, how: T::Reference, to: Mark) {
        self.add(Item::Refer { how, to, long: false });
    }

    /// Has the module point the last instruction at another procedure.
    pub fn link(&mut self, to: ProcId) {
        self.add(Item::Link(to));
    }

    /// Tells unwinders what the last instruction has done.
    pub fn note(&mut self, step: FrameStep) {
        self.add(Item::Note(step));
    }

    /// The place of a table that follows the code, with such an entry for each case.
    pub fn table(&mut self, entry: T::Reference, cases: Vec<Mark>) -> Mark {
        let mark = self.mark();
        self.tables.push((mark, entry, cases));
        mark
    }

    /// The place of `bytes` in the pool that follows the tables.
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
        if let Some(fault) = self.fault {
            return Err(Error::Internal(fault));
        }
        let data = self.here();
        for (table, entry, cases) in std::mem::take(&mut self.tables) {
            self.align(entry.bytes(false));
            self.bind(table);
            cases.into_iter().for_each(|case| self.refer(entry, case));
        }
        for (bytes, mark) in std::mem::take(&mut self.pool) {
            self.align(bytes.len());
            self.bind(mark);
            self.bytes.extend(bytes);
        }
        let marks = self.relax();
        let mut code = Code { instruction_bytes: marks[data.0], ..Code::default() };
        let mut copied = 0;
        for &(offset, item) in &self.items {
            code.bytes.extend_from_slice(&self.bytes[std::mem::replace(&mut copied, offset)..offset]);
            let at = code.bytes.len();
            match item {
                Item::Bind(_) => {}
                Item::Align(_) => T::Reference::pad(&mut code.bytes, at + item.bytes_at(at)),
                Item::Refer { how, to, long } => how.encode(long, marks[to.0], &mut code.bytes),
                Item::Link(target) => code.relocs.push(Reloc { end: at, target }),
                Item::Note(step) => code.frame_steps.push((at as u32, step)),
            }
        }
        code.bytes.extend_from_slice(&self.bytes[copied..]);
        Ok(code)
    }

    /// Settles the length of every reference, and returns the offset of every mark.
    fn relax(&mut self) -> Vec<usize> {
        let mut marks = vec![0; self.mark_count];
        let mut starts = vec![0; self.items.len()];
        let mut grew = true;
        while std::mem::take(&mut grew) {
            let mut added = 0;
            for (&(offset, item), start) in self.items.iter().zip(&mut starts) {
                *start = offset + added;
                added += item.bytes_at(*start);
                if let Item::Bind(mark) = item {
                    marks[mark.0] = *start;
                }
            }
            for ((_, item), &start) in self.items.iter_mut().zip(&starts) {
                if let Item::Refer { how, to, long: long @ false } = item {
                    *long = !how.reaches(marks[to.0] as isize - start as isize);
                    grew |= *long;
                }
            }
        }
        marks
    }
}
