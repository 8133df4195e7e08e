//! A module: one buffer of position-independent code, the offsets of its procedures, and their references to one
//! another. Changes go to the buffer, and reach executable memory on [`Module::load`].

use std::ops::Range;

use super::exits::ExitTable;
use super::listing;
use super::memory::CodeMemory;
use super::unwind::{FrameStep, Registration, Unwind};
use crate::{Error, ExitHandler, Proc, ProcId, host};

/// Procedures start on a cache line, so that alignment within them holds.
const PROC_ALIGNMENT: usize = 64;
/// Keeps every near reference within reach.
const MAX_CODE_BYTES: usize = 1 << 27;

/// Whether there is a code generator for this CPU, on a system that may let a program run code of its own making.
pub fn is_supported() -> bool {
    let allows_code = cfg!(unix) && (cfg!(target_os = "macos") || !cfg!(target_vendor = "apple"));
    (allows_code || cfg!(all(windows, target_arch = "x86_64"))) && host::is_usable()
}

/// The calling convention of procedures and of all that they call. Another system's lets it be tested on this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// That of `extern "C"`.
    #[default]
    Host,
    Win64,
    AppleArm64,
}

/// Choices about code generation. The default suits production.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Uses nothing beyond SSE4.2 or ARMv8.0, whatever the CPU has.
    pub baseline: bool,
    /// Starves the register allocator, to test spilling.
    pub few_registers: bool,
    /// Runs the register allocator's independent checker.
    pub check_allocation: bool,
}

/// A reference to another procedure, by the instruction that ends at `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reloc {
    pub end: usize,
    pub target: ProcId,
}

/// One compiled procedure.
#[derive(Default)]
pub(crate) struct Code {
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions. Data follows.
    pub instruction_bytes: usize,
    pub relocs: Vec<Reloc>,
    /// Each holds from that offset on.
    pub frame_steps: Vec<(u32, FrameStep)>,
    pub exits: Option<Box<ExitTable>>,
}

struct Entry {
    range: Range<usize>,
    instruction_bytes: usize,
    relocs: Vec<Reloc>,
    unwind: Unwind,
    is_stub: bool,
    /// Owned here because the code points to it.
    _exits: Option<Box<ExitTable>>,
}

struct Loaded {
    /// One for each entry that is mapped. They end before the memory goes.
    registrations: Vec<Registration>,
    memory: CodeMemory,
}

/// Procedures that are mapped and unmapped together, and can call one another directly.
#[derive(Default)]
pub struct Module {
    options: Options,
    convention: Convention,
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    loaded: Option<Loaded>,
}

impl Module {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_options(options: Options) -> Self {
        Self::with_convention(options, Convention::Host)
    }

    /// [`add`](Self::add) refuses a convention of another CPU.
    pub fn with_convention(options: Options, convention: Convention) -> Self {
        Module { options, convention, ..Self::default() }
    }

    /// The id that the next procedure or stub gets.
    pub fn next_id(&self) -> ProcId {
        ProcId(self.entries.len() as u32)
    }

    /// Verifies and compiles `proc`, which need not be optimised. On an error the module is unchanged.
    pub fn add(&mut self, proc: &Proc, handler: Option<ExitHandler>) -> Result<ProcId, Error> {
        if !is_supported() {
            return Err(Error::UnsupportedTarget);
        }
        proc.verify()?;
        let code = host::compile(proc, handler, self.options, self.convention)?;
        self.append(code, false)
    }

    /// Adds a procedure that only jumps to `address`.
    pub fn add_stub(&mut self, address: usize) -> Result<ProcId, Error> {
        self.append(host::stub(address), true)
    }

    /// Makes a stub jump to `address`, from the next load on. Panics if `stub` is not a stub.
    pub fn retarget_stub(&mut self, stub: ProcId, address: usize) {
        let entry = &self.entries[stub.0 as usize];
        assert!(entry.is_stub, "{stub:?} is not a stub");
        let code = host::stub(address).bytes;
        self.bytes[entry.range.start..][..code.len()].copy_from_slice(&code);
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
        self.keep(CodeMemory::new(&self.bytes, room)?);
        Ok(())
    }

    /// Applies all changes to the loaded module. Code does not move, so suspended frames survive, but no thread may
    /// run in the module meanwhile. After [`Error::Memory`] the module is unloaded.
    pub fn patch(&mut self) -> Result<(), Error> {
        if !self.is_loaded() {
            return Err(Error::NotLoaded);
        }
        self.link()?;
        let fits = |loaded: &mut Loaded| self.bytes.len() <= loaded.memory.capacity();
        let Loaded { registrations, memory } = self.loaded.take_if(fits).ok_or(Error::NoRoom)?;
        drop(registrations);
        self.keep(memory.rewrite(&self.bytes)?);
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
            Some(Loaded { registrations, memory }) if (id.0 as usize) < registrations.len() => {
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

    /// One procedure as assembly, with offsets from its start, and then its data as `.quad` words. This runs GNU
    /// `objdump`, or the program that `OBJDUMP` names.
    pub fn listing(&self, id: ProcId) -> Result<String, Error> {
        listing::list(self.code(id), self.entries[id.0 as usize].instruction_bytes)
    }

    fn keep(&mut self, memory: CodeMemory) {
        let register = |entry: &Entry| entry.unwind.register(memory.address() + entry.range.start);
        self.loaded = Some(Loaded { registrations: self.entries.iter().map(register).collect(), memory });
    }

    fn append(&mut self, mut code: Code, is_stub: bool) -> Result<ProcId, Error> {
        let unwind = Unwind::new(&mut code);
        let start = self.bytes.len().next_multiple_of(PROC_ALIGNMENT);
        let range = start..start + code.bytes.len();
        if range.end > MAX_CODE_BYTES {
            return Err(Error::TooLarge("the module"));
        }
        let id = self.next_id();
        self.bytes.resize(start, 0);
        let Code { bytes, instruction_bytes, relocs, exits, .. } = code;
        self.bytes.extend(bytes);
        self.entries.push(Entry { range, instruction_bytes, relocs, unwind, is_stub, _exits: exits });
        Ok(id)
    }

    fn link(&mut self) -> Result<(), Error> {
        for entry in &self.entries {
            for reloc in &entry.relocs {
                let missing = || Error::Invalid(format!("procedure {} is referred to but not added", reloc.target.0));
                let callee = self.entries.get(reloc.target.0 as usize).ok_or_else(missing)?;
                host::link(&mut self.bytes, entry.range.start + reloc.end, callee.range.start);
            }
        }
        Ok(())
    }
}
