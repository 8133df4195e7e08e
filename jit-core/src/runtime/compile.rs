//! Makes and publishes one version of a function's code, and the versions that it calls.
//!
//! Until it publishes, a compilation reads only plain data and the engine's tables of builtins.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use rustc_hash::FxHashMap;
use ssa_backend::Module;

use super::dump::{add_to_perf_map, describe_version};
use super::function::{Built, Callee, Code, Function};
use super::settings::{Mode, SelfTest};
use super::{Assumption, Runtime, worth};
use crate::engine::{Address, Shortcut};
use crate::feedback::Profile;
use crate::translate::{Assumptions, Context, EntryKind, Program, Signature, translate};

/// After this many replaced versions, code that has never run is compiled too.
const MAX_TRUSTING_WEAR: usize = 10;
/// After this many, the function stays on the VM.
const MAX_WEAR: usize = 48;
/// Calls with further signatures share a general one.
const MAX_SPECIAL_SIGNATURES: usize = 4;
const MAX_SIGNATURES: usize = 12;

thread_local! {
    static COMPILING: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread will be caught, and so need not be shown.
pub fn is_compiling() -> bool {
    COMPILING.get()
}

pub fn catching_panics<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let outer = COMPILING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    COMPILING.set(outer);
    outcome.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Err(format!("the compiler panicked: {}", message.unwrap_or_default()))
    })
}

enum Verdict {
    /// The code is built, unless it has become invalid.
    Done,
    /// This function, the root or an inlined one, is better left to the VM.
    Slower(Address),
}

/// The functions as one compilation sees them.
struct Compilation<'a> {
    runtime: &'a Runtime,
    code: &'a Arc<Code>,
    /// Whether code that has never run is left out.
    trusting: bool,
    profiles: FxHashMap<Address, Option<Arc<Profile>>>,
    callees: Vec<Callee>,
}

impl Program for Compilation<'_> {
    fn profile(&mut self, address: Address) -> Option<Arc<Profile>> {
        let copy = || {
            // With the lock, a script's change comes either before the code is listed as a user, or discards it.
            let compiler = self.runtime.compiler.lock();
            let function = self.runtime.find(address)?;
            let mut state = function.state.lock();
            state.users.retain(|user| user.upgrade().is_some_and(|user| user.is_valid()));
            state.users.push(Arc::downgrade(self.code));
            drop(compiler);
            let is_shunned = state.is_slower && !std::ptr::eq(self.code.function.as_ptr(), &*function);
            let body =
                function.body.clone().filter(|_| state.refusal.is_none() && !state.has_breakpoint && !is_shunned)?;
            drop(state);
            let mut feedback = function.copy_feedback();
            feedback.representative = self.trusting && feedback.sites.iter().any(|site| site.runs > 0);
            Some(Arc::new(Profile { function: address, body, feedback }))
        };
        self.profiles.entry(address).or_insert_with(copy).clone()
    }

    fn entry_word(&mut self, address: Address, signature: &Signature) -> Option<Address> {
        let function = self.runtime.find(address)?;
        let words = &mut function.state.lock().entry_words;
        let is_general = signature.this.iter().chain(&signature.arguments).all(|argument| argument.from_heap);
        if !words.contains_key(signature)
            && words.len() >= if is_general { MAX_SIGNATURES } else { MAX_SPECIAL_SIGNATURES }
        {
            return None;
        }
        let entry_word = words.entry(signature.clone()).or_default().clone();
        let word = entry_word.as_ptr().addr();
        if !self.callees.iter().any(|callee| Arc::ptr_eq(&callee.entry_word, &entry_word)) {
            self.callees.push(Callee { function: Arc::downgrade(&function), signature: signature.clone(), entry_word });
        }
        Some(word)
    }
}

impl Runtime {
    /// Compiles a version that was asked for, with whatever it calls that has no code, and publishes them together.
    pub(super) fn compile(&self, function: Arc<Function>, kind: EntryKind, blind: bool) {
        let mut wanted = vec![(function, kind, blind)];
        let mut finished = Vec::new();
        while let Some((function, kind, blind)) = wanted.pop() {
            let code = Arc::new(Code {
                function: Arc::downgrade(&function),
                kind,
                blind,
                valid: AtomicU8::new(1),
                counter: Default::default(),
                failures: Default::default(),
                built: OnceLock::new(),
            });
            let started = Instant::now();
            let outcome = catching_panics(|| self.build(&function, &code));
            self.compiler.lock().report.totals.compile_usec += started.elapsed().as_micros() as u64;
            for (callee, kind) in code.built.get().into_iter().flat_map(Built::missing_callees) {
                if callee.state.lock().requested.insert(kind.clone()) {
                    wanted.push((callee, kind, false));
                }
            }
            finished.push((function, code, outcome));
        }
        for (function, code, outcome) in finished.into_iter().rev() {
            self.publish(&function, &code, outcome);
        }
    }

    fn publish(&self, function: &Arc<Function>, code: &Arc<Code>, outcome: Result<Verdict, String>) {
        let mut compiler = self.compiler.lock();
        if !self.end_request(&compiler, function, &code.kind) {
            return;
        }
        if let Err(reason) = outcome {
            function.state.lock().refusal.get_or_insert(reason);
            self.discard_users(&mut compiler, function);
        } else if let Ok(Verdict::Slower(slower)) = outcome {
            // While the code is valid, what it inlines exists.
            let Some(function) = self.find(slower).filter(|_| code.is_valid()) else { return };
            let mut state = function.state.lock();
            state.needs_rest = true;
            if !std::mem::replace(&mut state.is_slower, true) {
                drop(state);
                self.discard_users(&mut compiler, &function);
            }
        } else if code.is_valid() {
            self.point_callers_at(function, code, code.built().address);
            let mut state = function.state.lock();
            state.is_slower = false;
            // Activations of the old version go on: it is slower, but no less right.
            if let Some(old) = state.current.insert(code.kind.clone(), code.clone()) {
                state.wear += 1;
                state.discarded.push(old);
                compiler.with_discarded.insert(function.address);
            }
        }
    }

    /// Sets the address that callers of this kind of code go to; 0 for none.
    pub(super) fn point_callers_at(&self, function: &Function, code: &Code, address: Address) {
        let shortcut = match code.kind {
            // The driver counts the calls of blind code, in order to replace it.
            EntryKind::Frame { .. } if code.blind => return,
            EntryKind::Frame { ip, has_instance } => Shortcut::Frame { ip, has_instance },
            EntryKind::Engine { missing, .. } => Shortcut::Call { missing },
            EntryKind::Direct(ref signature) => {
                return function.state.lock().entry_words[signature].store(address, Ordering::Release);
            }
        };
        self.engine.set_shortcut(function.address, shortcut, address);
    }

    fn build(&self, function: &Function, code: &Arc<Code>) -> Result<Verdict, String> {
        assert!(self.settings.self_test != Some(SelfTest::Panic), "a panic was asked for");
        let wear = function.state.lock().wear;
        if wear >= MAX_WEAR {
            return Err(format!("its code was thrown away {MAX_WEAR} times"));
        }
        self.code_space.check_room(1)?;
        let trusting = !code.blind && wear < MAX_TRUSTING_WEAR;
        let mut program =
            Compilation { runtime: self, code, trusting, profiles: FxHashMap::default(), callees: Vec::new() };
        let Some(profile) = program.profile(function.address) else {
            code.valid.store(0, Ordering::Relaxed);
            return Ok(Verdict::Done);
        };
        // Read once the code is a user of its function: dropping an assumption discards all users.
        let compiler = self.compiler.lock();
        let assumptions = Assumptions {
            counts_observed: compiler.dropped.contains(&Assumption::CountsUnseen),
            errors_observed: compiler.dropped.contains(&Assumption::ErrorsUnheard),
            scripts_reload: compiler.dropped.contains(&Assumption::NoReloads),
            valid_flag: code.valid.as_ptr().addr(),
            counter: code.counter.as_ptr().addr(),
            stress_seed: (self.settings.mode == Mode::Stress).then_some(self.settings.seed),
        };
        drop(compiler);

        let context = Context { abi: &self.abi, builtins: &*self.engine, intrinsics: &self.intrinsics, assumptions };
        let (mut proc, notes) = translate(&context, &mut program, &profile, &code.kind)?;
        let mut included = program.profiles.values().flatten().filter(|it| notes.functions.contains(&it.function));
        if self.settings.mode == Mode::On
            && let Some(slower) = included.find(|it| worth::is_slower(it, &notes))
        {
            return Ok(Verdict::Slower(slower.function));
        }
        proc.optimize();
        if self.settings.dump.as_ref() == Some(&function.name) {
            self.dump("function", function, code, &proc.to_string(), &notes);
        }

        let mut module = Module::new();
        let handler = self.engine.exit_handler(Arc::as_ptr(code).expose_provenance());
        let id = module.add(&proc, Some(handler)).map_err(|error| error.to_string())?;
        if self.settings.asm.as_ref() == Some(&function.name) {
            let listing = module.listing(id).unwrap_or_else(|error| format!("{error}\n"));
            self.dump("assembly", function, code, &listing, &notes);
        }
        if self.settings.self_test == Some(SelfTest::NoExecutableMemory) {
            return Err(ssa_backend::Error::Memory(std::io::ErrorKind::PermissionDenied.into()).to_string());
        }
        module.load().map_err(|error| error.to_string())?;
        let (address, size) = (module.address(id), module.code_bytes());
        let name = describe_version(function, &code.kind);
        if self.settings.perf_map {
            add_to_perf_map(address, size, &name);
        }
        let lease = self.code_space.lease(address..address + size, name)?;
        self.compiler.lock().report.totals.code_bytes += size as u64;

        for included in notes.functions.iter().filter_map(|&address| self.find(address)) {
            let mut state = included.state.lock();
            state.compiled = true;
            state.stepped =
                notes.stepped.iter().filter(|(owner, _)| *owner == included.address).map(|&(_, node)| node).collect();
        }
        let taken = notes.exits.iter().map(|_| Default::default()).collect();
        let callees = program.callees;
        code.built.get_or_init(|| Built {
            _lease: lease,
            _module: module,
            address,
            exits: notes.exits,
            constants: notes.constants,
            taken,
            callees,
        });
        Ok(Verdict::Done)
    }
}
