//! The functions that the engine calls.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jit_core::engine::{Abi, Facts};
use jit_core::intrinsics::Intrinsics;
use jit_core::runtime::{Assumption, Code, Mode, Monitors, Report, Runtime, Settings, Sources, is_compiling};

use crate::engine::Godot;
use crate::{ffi, tree};

struct Jit {
    /// The error is why everything stays on the VM.
    runtime: Result<Arc<Runtime>, String>,
    report: Option<PathBuf>,
}

static JIT: OnceLock<Jit> = OnceLock::new();

fn with_runtime<T: Default>(action: impl FnOnce(&Runtime) -> T) -> T {
    JIT.get().and_then(|jit| jit.runtime.as_deref().ok()).map(action).unwrap_or_default()
}

fn make_runtime(settings: Settings) -> Result<Arc<Runtime>, String> {
    if settings.mode == Mode::Off {
        return Err("the mode is off".into());
    } else if !ssa_backend::is_supported() {
        return Err("there is no backend for this platform".into());
    } else if settings.mode == Mode::Untested {
        return Err("the JIT is untested on this platform; GDSCRIPT_JIT=on turns it on".into());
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

pub fn current_folder() -> String {
    std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn start(launch_folder: &str, arguments: Vec<String>, project: Vec<ffi::Setting>) -> ffi::Startup {
    let sources = Sources {
        arguments: &arguments,
        variable: &|name| std::env::var_os(name),
        project: &project.into_iter().map(|setting| (setting.name, setting.value)).collect::<Vec<_>>(),
        launch_folder: launch_folder.as_ref(),
    };
    let settings = match Settings::read(&sources) {
        Ok(settings) => settings,
        Err(error) => return ffi::Startup { enabled: false, first_budget: i32::MAX, error, watched_names: Vec::new() },
    };
    let jit = JIT.get_or_init(|| Jit { report: settings.report.clone(), runtime: make_runtime(settings) });
    let first_budget = jit.runtime.as_ref().map_or(i32::MAX, |runtime| runtime.first_budget());
    let watched_names = Assumption::ALL.iter().zip(0..).flat_map(|(assumption, value)| {
        assumption.methods().iter().map(move |&name| ffi::Fact { name: name.into(), value })
    });
    let watched_names = watched_names.collect();
    ffi::Startup { enabled: jit.runtime.is_ok(), first_budget, error: String::new(), watched_names }
}

pub fn frame_ended() {
    with_runtime(Runtime::frame_ended);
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

pub fn drop_assumption(number: usize) {
    with_runtime(|runtime| runtime.drop_assumption(Assumption::ALL[number]));
}

pub fn monitors() -> ffi::Monitors {
    let Monitors { code_bytes, compiled, exits } = with_runtime(Runtime::monitors);
    ffi::Monitors { code_bytes, compiled, exits }
}

pub fn name_of_code(address: usize) -> String {
    with_runtime(|runtime| runtime.name_of_code(address)).unwrap_or_default()
}

/// # Safety
/// `code` is the address of the `Code` whose machine code is leaving, and `values` points to `count` words.
pub unsafe extern "C" fn exit(code: usize, exit: u32, values: *const u64, count: usize) -> i64 {
    // SAFETY: the record owns the machine code that is calling, and the backend passes the exit's state.
    let (code, values) = unsafe { (&*(code as *const Code), std::slice::from_raw_parts(values, count)) };
    with_runtime(|runtime| runtime.exit(code, exit as usize, values))
}
