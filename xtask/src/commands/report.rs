//! `cargo xtask report`, which lists a JIT report for people.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::report::{plain, read_json};

/// Fewer exits at one line are the normal cost of warming up.
const FREQUENT_EXITS: u64 = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The report that a run with GDSCRIPT_JIT_REPORT=FILE has written
    file: PathBuf,
    /// How many functions to list
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    top: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let lines = read_json::<Details>(&args.file)?.lines(args.top);
    match lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", plain(line))) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot print the list"),
    }
}

/// The whole of a report.
#[derive(Deserialize)]
#[serde(expecting = "an object with `totals` and `functions`")]
struct Details {
    disabled: Option<String>,
    dropped_assumptions: Vec<String>,
    totals: Totals,
    functions: Vec<Entry>,
}

#[derive(Deserialize)]
struct Totals {
    compiled: u64,
    interpreted: u64,
    deopts: u64,
    code_bytes: u64,
    compile_usec: u64,
}

#[derive(Deserialize)]
struct Entry {
    script: String,
    name: String,
    line: u32,
    state: State,
    reason: Option<String>,
    native_entries: u64,
    stepped: Vec<Stepped>,
    exits: Vec<Exits>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Compiled,
    Interpreted,
}

#[derive(Deserialize)]
struct Stepped {
    line: u32,
    opcode: String,
}

#[derive(Deserialize)]
struct Exits {
    reason: String,
    line: u32,
    count: u64,
}

impl Details {
    fn lines(mut self, top: usize) -> Vec<String> {
        if let Some(reason) = self.disabled {
            return vec![format!("The JIT did not run: {reason}")];
        }
        let Totals { compiled, interpreted, deopts, code_bytes, compile_usec } = self.totals;
        let mut lines = vec![
            format!("Functions: {compiled} compiled, {interpreted} interpreted"),
            format!("Machine code: {:.1} KiB, made in {:.1} ms", code_bytes as f64 / 1024.0, compile_usec as f64 / 1e3),
            format!("Exits to the VM: {deopts}"),
        ];
        lines.extend(self.dropped_assumptions.iter().map(|what| format!("Optimisation given up: {what}")));
        if self.functions.is_empty() {
            lines.extend([String::new(), "No function got warm.".into()]);
        }

        // Among equals, those with something to explain come first.
        self.functions.sort_by_cached_key(|entry| {
            (Reverse(entry.native_entries), Reverse(entry.exit_count()), entry.findings().is_empty())
        });
        for entry in self.functions.iter().take(top) {
            lines.extend([String::new(), entry.heading()]);
            lines.extend(entry.findings().iter().map(|finding| format!("    {finding}")));
        }
        if let Some(rest @ [_, ..]) = self.functions.get(top..) {
            let slow = rest.iter().filter(|entry| !entry.findings().is_empty()).count();
            let (more, all) = (rest.len(), self.functions.len());
            lines.extend([String::new(), format!("{more} more, {slow} with findings; --top {all} lists them all.")]);
        }
        lines
    }
}

impl Entry {
    fn exit_count(&self) -> u64 {
        self.exits.iter().fold(0, |sum, exits| sum.saturating_add(exits.count))
    }

    fn heading(&self) -> String {
        let script = if self.script.is_empty() { "<no file>" } else { &self.script };
        let entries = match self.native_entries {
            0 if self.state == State::Compiled => "no entries from the engine or the VM".into(),
            count => counted(count, "native entry", "native entries"),
        };
        // Functions that the engine makes up, such as `@implicit_new`, have no line.
        let line = if self.line == 0 { String::new() } else { format!(":{}", self.line) };
        format!("{} ({script}{line}): {entries}, {}", self.name, counted(self.exit_count(), "exit", "exits"))
    }

    /// What kept the function slow, in the order of its lines.
    fn findings(&self) -> Vec<String> {
        let mut by_line = Vec::new();
        for Exits { reason, line, count } in self.exits.iter().filter(|exits| exits.count >= FREQUENT_EXITS) {
            by_line.push((*line, format!("{count} exits because {}", explain_exit(reason))));
        }
        let mut stepped = BTreeMap::<u32, Vec<String>>::new();
        for Stepped { line, opcode } in &self.stepped {
            let (kinds, kind) = (stepped.entry(*line).or_default(), explain_opcode(opcode));
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        by_line.extend(stepped.iter().map(|(line, kinds)| (*line, format!("left to the VM: {}", kinds.join(", ")))));
        by_line.sort_by_key(|(line, _)| *line);

        let interpreted = (self.state == State::Interpreted)
            .then(|| format!("interpreted: {}", self.reason.as_deref().unwrap_or("no reason is given")));
        interpreted.into_iter().chain(by_line.iter().map(|(line, what)| format!("line {line}: {what}"))).collect()
    }
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn explain_exit(reason: &str) -> String {
    match reason {
        "type" => "a value had another type than before",
        "receiver" => "an object had another class or script, or was null or freed",
        "bounds" => "an index was negative or out of range, or a key was missing",
        "shared_buffer" => "an array had to be copied before a write",
        "check" => "of a case that only the VM handles, such as division by zero",
        "unreached" => "the line had never run",
        "callee" => "the callee's code was not ready",
        "depth" => "the call stack was near its limit",
        "invalidated" => "a script or a breakpoint changed while the code ran",
        "error" => "the line raised a script error",
        "unawaited" => "a call without `await` gave a coroutine's state",
        "debugger" => "the debugger sent a message",
        "forced" => "stress mode asked for them",
        unknown => return format!("of `{unknown}`"),
    }
    .into()
}

/// The first prefix that matches describes an opcode.
const OPCODES: &[(&str, &str)] = &[
    ("OPERATOR", "an operator"),
    ("TYPE_TEST", "an `is` test"),
    ("SET_KEYED", "writing an element"),
    ("SET_INDEXED", "writing an element"),
    ("GET_KEYED", "reading an element"),
    ("GET_INDEXED", "reading an element"),
    ("SET_STATIC", "writing a static variable"),
    ("GET_STATIC", "reading a static variable"),
    ("SET_", "writing a property"),
    ("GET_", "reading a property"),
    ("ASSIGN_TYPED", "an assignment that checks or converts its type"),
    ("ASSIGN", "an assignment"),
    ("CAST", "an `as` cast"),
    ("CONSTRUCT_ARRAY", "making an array"),
    ("CONSTRUCT_TYPED_ARRAY", "making a typed array"),
    ("CONSTRUCT_DICTIONARY", "making a dictionary"),
    ("CONSTRUCT_TYPED_DICTIONARY", "making a typed dictionary"),
    ("CONSTRUCT", "a constructor"),
    ("CALL_ASYNC", "an awaited call"),
    ("CALL_UTILITY", "a call of a global function"),
    ("CALL_GDSCRIPT_UTILITY", "a call of a global function"),
    ("CALL_BUILTIN", "a call of a built-in type's method"),
    ("CALL_SELF_BASE", "a `super` call"),
    ("CALL_METHOD_BIND", "a call of an engine method"),
    ("CALL_NATIVE_STATIC", "a call of an engine method"),
    ("CALL", "a call by name"),
    ("AWAIT", "an `await`"),
    ("CREATE_", "making a lambda"),
    ("JUMP", "a condition"),
    ("RETURN", "a `return`"),
    ("ITERATE", "a `for` loop's step"),
    ("STORE_", "reading a global"),
    ("ASSERT", "an `assert`"),
    ("BREAKPOINT", "a `breakpoint`"),
];

fn explain_opcode(opcode: &str) -> String {
    let known = OPCODES.iter().find(|(prefix, _)| opcode.starts_with(prefix));
    known.map_or_else(|| format!("the instruction {opcode}"), |(_, words)| (*words).into())
}
