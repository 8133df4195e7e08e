//! The records of a warm function and of each version of its code.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use ssa_backend::Module;

use super::compile::catching_panics;
use super::memory::Lease;
use super::settings::SelfTest;
use super::{Runtime, selection};
use crate::bytecode::Body;
use crate::engine::Address;
use crate::feedback::{ExitReason, Feedback};
use crate::translate::{EntryKind, Exit, Signature};

/// The sites or operands that are copied with one taking of the lock.
const PIECE: usize = 256;

pub struct Function {
    pub address: Address,
    pub script: Address,
    pub name: String,
    pub source: String,
    pub line: u32,
    /// Absent if the bytecode cannot be compiled.
    pub body: Option<Arc<Body>>,
    pub state: Mutex<FunctionState>,
}

#[derive(Default)]
pub struct FunctionState {
    pub feedback: Feedback,
    /// Calls and back edges that are still to be recorded before the function is compiled.
    pub recording_left: i32,
    /// How many calls the driver has seen.
    pub calls: u32,
    /// Why the function stays on the VM for good.
    pub refusal: Option<String>,
    /// Its last recording has shown that it would be slower compiled.
    pub is_slower: bool,
    /// It is about to be left to the VM for a while, before it is recorded again.
    pub needs_rest: bool,
    pub current: FxHashMap<EntryKind, Arc<Code>>,
    /// The versions that have been asked for and are not ready.
    pub requested: FxHashSet<EntryKind>,
    /// How often the function has been held up for want of them.
    pub demand: u32,
    /// Code that may still be running. It is freed once none is, or with the function.
    pub discarded: Vec<Arc<Code>>,
    /// How many versions have been replaced for being too narrow, since a script that it rests on last changed.
    pub wear: usize,
    pub has_breakpoint: bool,
    /// The words through which other code calls this function.
    pub entry_words: FxHashMap<Signature, Arc<AtomicUsize>>,
    /// All code that was compiled from this function's feedback.
    pub users: Vec<Weak<Code>>,
    /// The scripts that list this function as a dependent.
    pub scripts: FxHashSet<Address>,

    pub compiled: bool,
    pub frame_entries: u64,
    /// The nodes that the latest code leaves to the VM.
    pub stepped: BTreeSet<usize>,
    pub exits: BTreeMap<(u32, ExitReason), u64>,
}

impl FunctionState {
    /// Alone or inlined.
    pub fn is_compiled(&self) -> bool {
        self.compiled && self.refusal.is_none() && !self.is_slower
    }

    pub fn why_interpreted(&self) -> Option<&str> {
        let passing = if self.is_slower { "it would be slower compiled" } else { "not hot enough" };
        (!self.is_compiled()).then(|| self.refusal.as_deref().unwrap_or(passing))
    }
}

impl Function {
    pub fn new(address: Address, runtime: &Runtime) -> Self {
        let Runtime { engine, abi, settings, .. } = runtime;
        let (mut script, mut name, mut source, mut line) = Default::default();
        let body = catching_panics(|| {
            let mut snapshot = engine.snapshot(address);
            (script, line) = (snapshot.script, snapshot.line);
            (name, source) = (snapshot.name.clone(), snapshot.source.clone());
            if settings.self_test == Some(SelfTest::UnknownOpcode) {
                snapshot.code[0] = i32::MAX;
            }
            selection::admit(settings, &snapshot)?;
            let mut body = Body::new(snapshot, abi, &**engine)?;
            if let Some(SelfTest::Planted(miscompile)) = settings.self_test {
                miscompile.plant(&mut body, abi);
            }
            body.share_literals(abi, |constants| engine.array_of_constants(address, constants));
            body.convert_arguments(|constant, ty| engine.convert_constant(address, constant, ty));
            Ok(body)
        });
        let state = FunctionState {
            feedback: body.as_ref().map(Feedback::new).unwrap_or_default(),
            recording_left: runtime.recording_length(),
            refusal: body.as_ref().err().cloned(),
            ..FunctionState::default()
        };
        Self { address, script, name, source, line, body: body.ok().map(Arc::new), state: Mutex::new(state) }
    }

    /// The sites come first, so that one which has run has its operands' types.
    pub fn copy_feedback(&self) -> Feedback {
        let sites = self.copy_in_pieces(|feedback| &feedback.sites);
        let operands = self.copy_in_pieces(|feedback| &feedback.operands);
        let entries = self.state.lock().feedback.entries.clone();
        Feedback { operands, sites, entries, representative: false }
    }

    /// The game's thread may be waiting for the lock, and a long function's lists take milliseconds to copy.
    fn copy_in_pieces<T: Clone>(&self, list: fn(&Feedback) -> &[T]) -> Vec<T> {
        let length = list(&self.state.lock().feedback).len();
        let mut copy = Vec::with_capacity(length);
        for start in (0..length).step_by(PIECE) {
            let piece = list(&self.state.lock().feedback)[start..length.min(start + PIECE)].to_vec();
            copy.extend(piece);
        }
        copy
    }
}

/// One procedure. Its machine code holds the addresses of this record and of its atomics.
pub struct Code {
    pub(super) function: Weak<Function>,
    pub(super) kind: EntryKind,
    /// Compiled before the function had been recorded.
    pub(super) blind: bool,
    pub(super) valid: AtomicU8,
    pub(super) counter: AtomicU64,
    pub(super) failures: AtomicU32,
    pub(super) built: OnceLock<Built>,
}

pub struct Built {
    /// Given back before the address can be used again.
    pub _lease: Lease,
    /// Keeps the code mapped.
    pub _module: Module,
    pub address: Address,
    pub exits: Vec<Exit>,
    pub constants: Vec<i64>,
    /// Which exits have failed a guard.
    pub taken: Vec<AtomicBool>,
    pub callees: Vec<Callee>,
}

/// A function that some code calls directly.
pub struct Callee {
    pub function: Weak<Function>,
    pub signature: Signature,
    pub entry_word: Arc<AtomicUsize>,
}

impl Built {
    /// The versions that the code calls and that do not exist at present.
    pub fn missing_callees(&self) -> impl Iterator<Item = (Arc<Function>, EntryKind)> + '_ {
        let missing = self.callees.iter().filter(|callee| callee.entry_word.load(Ordering::Relaxed) == 0);
        missing.filter_map(|callee| Some((callee.function.upgrade()?, EntryKind::Direct(callee.signature.clone()))))
    }
}

impl Code {
    pub(super) fn is_valid(&self) -> bool {
        self.valid.load(Ordering::Relaxed) == 1
    }

    pub(super) fn built(&self) -> &Built {
        self.built.get().expect("only finished code is published")
    }
}
