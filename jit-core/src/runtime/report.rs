//! The JSON report.

use std::path::Path;
use std::sync::atomic::Ordering;

use serde::Serialize;

use super::Runtime;
use super::function::Function;
use crate::feedback::ExitReason;

#[derive(Clone, Default, Serialize)]
pub struct Report {
    /// Why no function could be compiled.
    disabled: Option<String>,
    /// Optimisations that were given up for the whole process, each with its cause.
    dropped_assumptions: Vec<String>,
    pub(super) totals: Totals,
    functions: Vec<FunctionEntry>,
}

#[derive(Clone, Default, Serialize)]
pub struct Totals {
    compiled: u64,
    interpreted: u64,
    deopts: u64,
    pub code_bytes: u64,
    pub compile_usec: u64,
    frame_usec: u64,
}

/// What the editor's debugger plots.
#[derive(Default)]
pub struct Monitors {
    pub code_bytes: u64,
    pub compiled: u64,
    pub exits: u64,
}

#[derive(Clone, Serialize)]
struct FunctionEntry {
    script: String,
    name: String,
    line: u32,
    state: &'static str,
    reason: Option<String>,
    native_entries: u64,
    stepped: Vec<Stepped>,
    exits: Vec<Exits>,
}

#[derive(Clone, Serialize)]
struct Stepped {
    line: u32,
    opcode: String,
}

#[derive(Clone, Serialize)]
struct Exits {
    reason: ExitReason,
    line: u32,
    count: u64,
}

impl Report {
    pub fn disabled(reason: &str) -> Self {
        Self { disabled: Some(reason.into()), ..Self::default() }
    }

    pub fn write(&self, path: &Path) -> Result<(), String> {
        let json = serde_json::to_string_pretty(self).map_err(|error| error.to_string())?;
        std::fs::write(path, json + "\n")
            .map_err(|error| format!("cannot write the JIT report to {}: {error}", path.display()))
    }
}

impl Runtime {
    pub fn monitors(&self) -> Monitors {
        let functions = self.functions.read();
        Monitors {
            code_bytes: self.code_space.used() as u64,
            compiled: functions.values().filter(|function| function.state.lock().is_compiled()).count() as u64,
            exits: self.exits_taken.load(Ordering::Relaxed),
        }
    }

    pub fn report(&self) -> Report {
        let compiler = self.compiler.lock();
        let mut report = compiler.report.clone();
        for function in self.functions.read().values() {
            self.add_to_report(&mut report, function);
        }
        report.functions.sort_by(|a, b| (&a.script, a.line, &a.name).cmp(&(&b.script, b.line, &b.name)));
        report.dropped_assumptions = compiler.dropped.iter().map(|assumption| assumption.loss()).collect();
        report.totals.frame_usec = self.frame_usec.load(Ordering::Relaxed);
        report
    }

    pub(super) fn add_to_report(&self, report: &mut Report, function: &Function) {
        let state = function.state.lock();
        let compiled = state.is_compiled();
        let nodes = function.body.as_ref().map_or(&[][..], |body| &body.nodes);
        let stepped = state.stepped.iter().map(|&node| Stepped {
            line: nodes[node].line,
            opcode: self.abi.opcode_name(nodes[node].opcode).unwrap_or_default().into(),
        });
        *if compiled { &mut report.totals.compiled } else { &mut report.totals.interpreted } += 1;
        report.totals.deopts += state.exits.values().sum::<u64>();
        report.functions.push(FunctionEntry {
            script: function.source.clone(),
            name: function.name.clone(),
            line: function.line,
            state: if compiled { "compiled" } else { "interpreted" },
            reason: state.why_interpreted().map(Into::into),
            native_entries: state.frame_entries + self.engine.entry_count(function.address),
            stepped: stepped.collect(),
            exits: state.exits.iter().map(|(&(line, reason), &count)| Exits { reason, line, count }).collect(),
        });
    }
}
