//! A module: one buffer of position-independent code, the offsets of its procedures, and their references to one
//! another. Changes go to the buffer, and reach executable memory on [`Module::load`].

use std::ops::Range;

use super::exits::ExitTable;
use super::memory::CodeMemory;
use crate::{Error, ExitHandler, Proc, ProcId, x64 as target};

/// Procedures start on a cache line, so that alignment within them holds.
const PROC_ALIGNMENT: usize = 64;
/// Keeps every near reference within reach.
const MAX_CODE_BYTES: usize = 1 << 27;

/// Choices about code generation. The default suits production.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Uses nothing beyond SSE4.2, whatever the CPU has.
    pub baseline: bool,
    /// Starves the register allocator, to test spilling.
    pub few_registers: bool,
    /// Runs the register allocator's independent checker.
    pub check_allocation: bool,
}

/// A reference to another procedure, at an offset in the code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reloc {
    pub offset: usize,
    pub target: ProcId,
}

/// One compiled procedure.
#[derive(Default)]
pub(crate) struct Code {
    pub bytes: Vec<u8>,
    pub relocs: Vec<Reloc>,
    pub exits: Option<Box<ExitTable>>,
}

struct Entry {
    range: Range<usize>,
    relocs: Vec<Reloc>,
    is_stub: bool,
    /// Owned here because the code points to it.
    _exits: Option<Box<ExitTable>>,
}

/// Procedures that are mapped and unmapped together, and can call one another directly.
#[derive(Default)]
pub struct Module {
    options: Options,
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    /// The mapping, and how many entries it holds.
    loaded: Option<(CodeMemory, usize)>,
}

impl Module {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_options(options: Options) -> Self {
        Module { options, ..Self::default() }
    }

    /// The id that the next procedure or stub gets.
    pub fn next_id(&self) -> ProcId {
        ProcId(self.entries.len() as u32)
    }

    /// Verifies and compiles `proc`, which need not be optimised. On an error the module is unchanged.
    pub fn add(&mut self, proc: &Proc, handler: Option<ExitHandler>) -> Result<ProcId, Error> {
        proc.verify()?;
        let code = target::compile(proc, handler, self.options)?;
        self.append(code, false)
    }

    /// Adds a procedure that only jumps to `address`.
    pub fn add_stub(&mut self, address: usize) -> Result<ProcId, Error> {
        self.append(Code { bytes: target::stub(address), ..Code::default() }, true)
    }

    /// Makes a stub jump to `address`, from the next load on. Panics if `stub` is not a stub.
    pub fn retarget_stub(&mut self, stub: ProcId, address: usize) {
        let entry = &self.entries[stub.0 as usize];
        assert!(entry.is_stub, "{stub:?} is not a stub");
        self.bytes[entry.range.clone()].copy_from_slice(&target::stub(address));
    }

    /// Turns near references to `from` into references to `to`, in one procedure or in all, from the next load on.
    pub fn redirect_calls(&mut self, from: ProcId, to: ProcId, within: Option<ProcId>) {
        let chosen = self.entries.iter_mut().zip(0..).filter(|(_, id)| within.is_none_or(|within| within.0 == *id));
        for reloc in chosen.flat_map(|(entry, _)| &mut entry.relocs).filter(|reloc| reloc.target == from) {
            reloc.target = to;
        }
    }

    /// Makes the code executable. If the module is loaded already, this is [`patch`](Self::patch).
    pub fn load(&mut self) -> Result<(), Error> {
        if self.is_loaded() { self.patch() } else { self.load_with_room(0) }
    }

    /// Maps the code afresh, leaving at least `room` bytes for later patches. Earlier addresses become invalid.
    pub fn load_with_room(&mut self, room: usize) -> Result<(), Error> {
        self.link()?;
        self.loaded = Some((CodeMemory::new(&self.bytes, room)?, self.entries.len()));
        Ok(())
    }

    /// Applies all changes to the loaded module. Code does not move, so suspended frames survive, but no thread may
    /// run in the module meanwhile. After [`Error::Memory`] the module is unloaded.
    pub fn patch(&mut self) -> Result<(), Error> {
        self.link()?;
        let fits = |(memory, _): &mut (CodeMemory, usize)| self.bytes.len() <= memory.capacity();
        let (memory, _) = self.loaded.take_if(fits).ok_or(Error::NoRoom)?;
        self.loaded = Some((memory.rewrite(&self.bytes)?, self.entries.len()));
        Ok(())
    }

    /// Unmaps the code. The module can be loaded again.
    pub fn unload(&mut self) {
        self.loaded = None;
    }

    pub fn is_loaded(&self) -> bool {
        self.loaded.is_some()
    }

    /// The entry point of a procedure. Panics if it is not loaded.
    pub fn address(&self, id: ProcId) -> usize {
        match &self.loaded {
            Some((memory, count)) if (id.0 as usize) < *count => {
                memory.address() + self.entries[id.0 as usize].range.start
            }
            _ => panic!("{id:?} is not loaded"),
        }
    }

    /// The size of all code and its constants.
    pub fn code_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// The machine code of one procedure, followed by its constants.
    pub fn code(&self, id: ProcId) -> &[u8] {
        &self.bytes[self.entries[id.0 as usize].range.clone()]
    }

    fn append(&mut self, code: Code, is_stub: bool) -> Result<ProcId, Error> {
        let start = self.bytes.len().next_multiple_of(PROC_ALIGNMENT);
        let range = start..start + code.bytes.len();
        if range.end > MAX_CODE_BYTES {
            return Err(Error::TooLarge("the module"));
        }
        let id = self.next_id();
        self.bytes.resize(start, 0);
        self.bytes.extend(code.bytes);
        self.entries.push(Entry { range, relocs: code.relocs, is_stub, _exits: code.exits });
        Ok(id)
    }

    fn link(&mut self) -> Result<(), Error> {
        for entry in &self.entries {
            for reloc in &entry.relocs {
                let missing = || Error::Invalid(format!("procedure {} is referred to but not added", reloc.target.0));
                let callee = self.entries.get(reloc.target.0 as usize).ok_or_else(missing)?;
                target::link(&mut self.bytes, entry.range.start + reloc.offset, callee.range.start);
            }
        }
        Ok(())
    }
}
