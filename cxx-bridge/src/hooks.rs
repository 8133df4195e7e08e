//! The functions that the engine calls.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jit_core::engine::{Abi, Facts};
use jit_core::intrinsics::Intrinsics;
use jit_core::runtime::{Code, Mode, Report, Runtime, Settings, is_compiling};

use crate::engine::Godot;
use crate::{ffi, tree};

struct Jit {
    /// The error is why everything stays on the VM.
    runtime: Result<Arc<Runtime>, String>,
    report: Option<PathBuf>,
}

static JIT: OnceLock<Jit> = OnceLock::new();

fn with_runtime(action: impl FnOnce(&Runtime)) {
    if let Some(Jit { runtime: Ok(runtime), .. }) = JIT.get() {
        action(runtime);
    }
}

fn make_runtime(settings: Settings) -> Result<Arc<Runtime>, String> {
    if settings.mode == Mode::Off {
        return Err("GDSCRIPT_JIT is off".into());
    } else if !cfg!(all(target_arch = "x86_64", unix)) {
        return Err("there is no backend for this platform".into());
    }
    let facts = |list: Vec<ffi::Fact>| list.into_iter().map(|fact| (fact.name, fact.value)).collect::<Facts>();
    let enums: Facts = tree::ENUMS.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    let layout = facts(ffi::layout_facts());
    let abi = Abi::new(&enums, &layout, &facts(ffi::helper_addresses()))?;
    // This build option changes a tolerance without changing any source.
    let redefined = (layout.get("precise_math_checks") == Some(&1)).then_some("UNIT_EPSILON");
    let drifted: Vec<&str> = tree::DRIFT.lines().chain(redefined).collect();

    let show_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !is_compiling() || std::env::var_os("RUST_BACKTRACE").is_some() {
            show_panic(panic);
        }
    }));
    Ok(Runtime::new(Box::new(Godot::new(abi.clone())), abi, Intrinsics::new(&drifted), settings))
}

pub fn start(launch_folder: &str) -> ffi::Startup {
    let settings = match Settings::read(|name| std::env::var_os(name), launch_folder.as_ref()) {
        Ok(settings) => settings,
        Err(error) => return ffi::Startup { enabled: false, first_budget: i32::MAX, error },
    };
    let jit = JIT.get_or_init(|| Jit { report: settings.report.clone(), runtime: make_runtime(settings) });
    let first_budget = jit.runtime.as_ref().map_or(i32::MAX, |runtime| runtime.first_budget());
    ffi::Startup { enabled: jit.runtime.is_ok(), first_budget, error: String::new() }
}

pub fn finish() -> String {
    with_runtime(|runtime| runtime.stop_compiling());
    let Some(Jit { runtime, report: Some(path) }) = JIT.get() else { return String::new() };
    let report = runtime.as_ref().map_or_else(|reason| Report::disabled(reason), |runtime| runtime.report());
    report.write(path).err().unwrap_or_default()
}

pub fn offer(frame: usize, left_code: bool) {
    with_runtime(|runtime| runtime.offer(frame, left_code));
}

pub fn script_changed(script: usize) {
    with_runtime(|runtime| runtime.script_changed(script));
}

pub fn function_deleted(function: usize) {
    with_runtime(|runtime| runtime.function_deleted(function));
}

pub fn debugger_changed(breakpoints: Vec<ffi::Fact>) {
    with_runtime(|runtime| runtime.debugger_changed(breakpoints.into_iter().map(|at| (at.name, at.value as u32))));
}

pub fn counts_observed() {
    with_runtime(Runtime::counts_observed);
}

pub fn scripts_reload() {
    with_runtime(Runtime::scripts_reload);
}

pub fn errors_observed() {
    with_runtime(Runtime::errors_observed);
}

/// # Safety
/// `code` is the address of the `Code` whose machine code is leaving, and `values` points to `count` words.
pub unsafe extern "C" fn exit(code: usize, exit: u32, values: *const u64, count: usize) -> i64 {
    // SAFETY: the record owns the machine code that is calling, and the backend passes the exit's state.
    let (code, values) = unsafe { (&*(code as *const Code), std::slice::from_raw_parts(values, count)) };
    let mut status = 0;
    with_runtime(|runtime| status = runtime.exit(code, exit as usize, values));
    status
}
