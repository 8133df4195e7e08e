//! Makes and publishes one version of a function's code, and the versions that it calls.

use std::cell::Cell;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use rustc_hash::FxHashMap;
use ssa_backend::{Module, Proc};

use super::function::{Built, Callee, Code, Function};
use super::settings::{Mode, SelfTest};
use super::{Compiler, Runtime};
use crate::engine::Address;
use crate::feedback::Profile;
use crate::translate::{Assumptions, Context, EntryKind, Notes, Program, Signature, translate};

/// After this many discarded versions, code that has never run is compiled too.
const MAX_TRUSTING_DISCARDS: usize = 10;
/// After this many, the function stays on the VM.
const MAX_DISCARDS: usize = 48;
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

/// The functions as one compilation sees them.
struct Compilation<'a> {
    runtime: &'a Runtime,
    compiler: &'a mut Compiler,
    code: &'a Arc<Code>,
    profiles: FxHashMap<Address, Option<Arc<Profile>>>,
    callees: Vec<Callee>,
}

impl Program for Compilation<'_> {
    fn profile(&mut self, address: Address) -> Option<Arc<Profile>> {
        let make = || {
            let function = self.runtime.adopt_function(self.compiler, address);
            let mut state = function.state.lock();
            let body = function.body.clone().filter(|_| state.refusal.is_none())?;
            state.users.retain(|user| user.upgrade().is_some_and(|user| user.valid.load(Ordering::Relaxed) == 1));
            state.users.push(Arc::downgrade(self.code));
            let mut feedback = state.feedback.clone();
            feedback.representative = feedback.sites.iter().any(|site| site.runs > 0);
            Some(Profile { function: address, body, feedback })
        };
        let trusting = !self.code.blind && self.code.function.upgrade()?.state.lock().discarded.len() < MAX_TRUSTING_DISCARDS;
        let finish = |mut profile: Profile| {
            profile.feedback.representative &= trusting;
            Arc::new(profile)
        };
        self.profiles.entry(address).or_insert_with(|| { make }().map(finish)).clone()
    }

    fn entry_word(&mut self, address: Address, signature: &Signature) -> Option<Address> {
        let function = self.runtime.find(address)?;
        let words = &mut function.state.lock().entry_words;
        let is_general = signature.this.iter().chain(&signature.arguments).all(|argument| argument.from_heap);
        if !words.contains_key(signature) && words.len() >= if is_general { MAX_SIGNATURES } else { MAX_SPECIAL_SIGNATURES } {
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
    /// Returns `None` if the function has to stay on the VM.
    pub(super) fn compile(&self, function: &Arc<Function>, kind: EntryKind, blind: bool) -> Option<Arc<Code>> {
        let mut compiler = self.compiler.lock();
        let code = self.compile_one(&mut compiler, function, kind, blind)?;
        self.link_callees(&mut compiler, &code);
        Some(code)
    }

    /// Compiles whatever the code calls, directly or not, that has no code at present.
    pub(super) fn link_callees(&self, compiler: &mut Compiler, code: &Arc<Code>) {
        let mut callers = vec![code.clone()];
        while let Some(caller) = callers.pop() {
            for callee in &caller.built().callees {
                if caller.valid.load(Ordering::Relaxed) == 0 || callee.entry_word.load(Ordering::Relaxed) != 0 {
                    continue;
                }
                let kind = EntryKind::Direct(callee.signature.clone());
                match callee.function.upgrade().and_then(|function| self.compile_one(compiler, &function, kind, false)) {
                    Some(code) => callers.push(code),
                    None => self.discard(compiler, &caller),
                }
            }
        }
    }

    fn compile_one(&self, compiler: &mut Compiler, function: &Arc<Function>, kind: EntryKind, blind: bool) -> Option<Arc<Code>> {
        let state = function.state.lock();
        if state.refusal.is_some() || state.current.contains_key(&kind) {
            return state.current.get(&kind).cloned();
        }
        let exhausted = state.discarded.len() >= MAX_DISCARDS;
        drop(state);

        let code = Arc::new(Code {
            function: Arc::downgrade(function),
            kind,
            blind,
            valid: AtomicU8::new(1),
            stress_counter: Default::default(),
            failures: Default::default(),
            built: OnceLock::new(),
        });
        let started = Instant::now();
        let outcome = match exhausted {
            true => Err(format!("its code was thrown away {MAX_DISCARDS} times")),
            false => catching_panics(|| self.build(compiler, function, &code)),
        };
        compiler.report.totals.compile_usec += started.elapsed().as_micros() as u64;
        if let Err(reason) = outcome {
            let current: Vec<Arc<Code>> = function.state.lock().current.values().cloned().collect();
            current.iter().for_each(|code| self.discard(compiler, code));
            function.state.lock().refusal = Some(reason);
            return None;
        }

        self.engine.park_script_of(function.address);
        self.publish(function, &code.kind, code.built().address);
        function.state.lock().current.insert(code.kind.clone(), code.clone());
        Some(code)
    }

    /// Sets the address that callers of this kind of code go to; 0 for none.
    pub(super) fn publish(&self, function: &Function, kind: &EntryKind, address: Address) {
        match kind {
            EntryKind::Frame { .. } => {}
            EntryKind::Engine { .. } => self.engine.set_entry(function.address, address),
            EntryKind::Direct(signature) => function.state.lock().entry_words[signature].store(address, Ordering::Release),
        }
    }

    fn build(&self, compiler: &mut Compiler, function: &Function, code: &Arc<Code>) -> Result<(), String> {
        assert!(self.settings.self_test != Some(SelfTest::Panic), "a panic was asked for");
        let assumptions = Assumptions {
            counts_observed: compiler.counts_observed,
            errors_observed: compiler.errors_observed,
            valid_flag: code.valid.as_ptr().addr(),
            stress: (self.settings.mode == Mode::Stress).then(|| (self.settings.seed, code.stress_counter.as_ptr().addr())),
        };
        let context = Context { abi: &self.abi, builtins: &*self.engine, intrinsics: &self.intrinsics, assumptions };
        let mut program = Compilation { runtime: self, compiler, code, profiles: FxHashMap::default(), callees: Vec::new() };
        let profile = program.profile(function.address).ok_or("it has no bytecode")?;
        let (mut proc, notes) = translate(&context, &mut program, &profile, &code.kind)?;
        let callees = program.callees;
        proc.optimize();
        if self.settings.mode == Mode::Stress {
            proc.verify().map_err(|error| format!("the compiler made bad IR: {error}"))?;
        }
        if self.settings.dump.as_ref() == Some(&function.name) {
            self.dump(function, code, &proc, &notes);
        }

        let mut module = Module::new();
        let handler = self.engine.exit_handler(Arc::as_ptr(code).expose_provenance());
        let id = module.add(&proc, Some(handler)).map_err(|error| error.to_string())?;
        if self.settings.self_test == Some(SelfTest::NoExecutableMemory) {
            return Err(ssa_backend::Error::Memory(std::io::ErrorKind::PermissionDenied.into()).to_string());
        }
        module.load().map_err(|error| error.to_string())?;
        let (address, size) = (module.address(id), module.code_bytes());
        compiler.report.totals.code_bytes += size as u64;
        if self.settings.perf_map {
            add_to_perf_map(address, size, function, &code.kind);
        }

        for included in notes.functions.iter().filter_map(|&address| self.find(address)) {
            let mut state = included.state.lock();
            state.compiled = true;
            state.stepped = notes.stepped.iter().filter(|(owner, _)| *owner == included.address).map(|&(_, node)| node).collect();
        }
        let exit_counts = notes.exits.iter().map(|_| Default::default()).collect();
        code.built.get_or_init(|| Built { _module: module, address, exits: notes.exits, exit_counts, callees });
        Ok(())
    }

    /// Prints the IR, with names in place of addresses.
    fn dump(&self, function: &Function, code: &Code, proc: &Proc, notes: &Notes) {
        let name_of = |word: &str| {
            let address: i64 = word.parse().ok().filter(|address: &i64| address.unsigned_abs() > u32::MAX.into())?;
            notes.symbols.get(&address).or(self.abi.symbols.get(&address))
        };
        let mut text = format!("function {} ({})\n", function.name, entry_name(&code.kind));
        for piece in proc.to_string().split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
            let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            match name_of(word) {
                Some(name) => text.extend(["@", name, &piece[word.len()..]]),
                None => text.push_str(piece),
            }
        }
        // A closed output is no reason to stop the game.
        let _ = writeln!(std::io::stdout(), "{text}end");
    }
}

fn entry_name(kind: &EntryKind) -> String {
    match kind {
        EntryKind::Frame { ip, .. } => format!("frame at {ip}"),
        EntryKind::Engine { .. } => "engine call".into(),
        EntryKind::Direct(_) => "direct call".into(),
    }
}

/// `perf` looks for this file by the process's id.
fn add_to_perf_map(address: Address, size: usize, function: &Function, kind: &EntryKind) {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let name = format!("{}:{} {} ({})", function.source, function.line, function.name, entry_name(kind));
    if let Ok(mut map) = std::fs::File::options().create(true).append(true).open(path) {
        let _ = writeln!(map, "{address:x} {size:x} {}", name.replace(char::is_control, " "));
    }
}
