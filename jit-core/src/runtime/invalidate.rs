//! Throws code away because what it was compiled from has changed.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::function::{Code, Function};
use super::{Compiler, Runtime};
use crate::bytecode::Op;
use crate::engine::Address;

const RECENTLY_DELETED: usize = 64;

impl Compiler {
    pub(super) fn look_for_breakpoints(&self, function: &Function) {
        let lines = || {
            function
                .body
                .iter()
                .flat_map(|body| &body.nodes)
                .filter(|node| node.op == Op::Line)
                .map(|node| node.immediates[0] as u32)
        };
        let hits = |(source, line): &(String, u32)| *source == function.source && lines().any(|own| own == *line);
        function.state.lock().has_breakpoint = self.breakpoints.iter().any(hits);
    }

    pub(super) fn depend(&mut self, function: &Function, script: Address) {
        self.dependents.entry(script).or_default().insert(function.address);
        function.state.lock().scripts.insert(script);
    }
}

impl Runtime {
    /// No new activation starts in the code, and those that are running leave after their current call.
    /// The `Compiler` is asked for as proof that its lock is held.
    pub(super) fn discard(&self, _: &Compiler, code: &Arc<Code>) {
        code.valid.store(0, Ordering::Release);
        let Some(function) = code.function.upgrade() else { return };
        let mut state = function.state.lock();
        if state.current.get(&code.kind).is_some_and(|current| Arc::ptr_eq(current, code)) {
            state.current.remove(&code.kind);
            state.discarded.push(code.clone());
            drop(state);
            self.point_callers_at(&function, code, 0);
        }
    }

    pub(super) fn discard_users(&self, compiler: &Compiler, function: &Function) {
        let users = std::mem::take(&mut function.state.lock().users);
        for code in users.iter().filter_map(|user| user.upgrade()) {
            self.discard(compiler, &code);
        }
    }

    /// The script is being reloaded or freed, or a live object has lost it.
    pub fn script_changed(&self, script: Address) {
        self.forget_script(&mut self.compiler.lock(), script);
    }

    fn forget_script(&self, compiler: &mut Compiler, script: Address) {
        for function in
            compiler.dependents.remove(&script).into_iter().flatten().filter_map(|address| self.find(address))
        {
            self.discard_users(compiler, &function);
            function.state.lock().feedback.forget_targets();
            if function.body.as_ref().is_some_and(|body| body.snapshot.script == script) {
                compiler.depend(&function, script);
            }
        }
    }

    pub fn function_deleted(&self, address: Address) {
        let mut compiler = self.compiler.lock();
        let Some(function) = self.find(address) else { return };
        // Its callers have heard already: the engine deletes functions only after it announces their script's change.
        self.discard_users(&compiler, &function);
        for script in std::mem::take(&mut function.state.lock().scripts) {
            if let Some(dependents) = compiler.dependents.get_mut(&script) {
                dependents.remove(&address);
                if dependents.is_empty() {
                    compiler.dependents.remove(&script);
                }
            }
        }
        if self.settings.report.is_some() {
            self.add_to_report(&mut compiler.report, &function);
        }
        self.functions.write().remove(&address);
        compiler.recently_deleted.push_back(function);
        if compiler.recently_deleted.len() > RECENTLY_DELETED {
            compiler.recently_deleted.pop_front();
        }
    }

    /// The debugger has changed its breakpoints, or starts to step or profile. All running code leaves for the VM.
    pub fn debugger_changed(&self, breakpoints: impl Iterator<Item = (String, u32)>) {
        let mut compiler = self.compiler.lock();
        compiler.breakpoints = breakpoints.collect();
        let functions: Vec<Arc<Function>> = self.functions.read().values().cloned().collect();
        for function in &functions {
            let mut state = function.state.lock();
            state.excused += state.current.len();
        }
        for function in &functions {
            compiler.look_for_breakpoints(function);
            self.discard_users(&compiler, function);
        }
    }

    /// A script can read reference counts.
    pub fn counts_observed(&self) {
        self.drop_assumption(|compiler| &mut compiler.counts_observed);
    }

    /// A script can install a logger, which runs whenever an error is printed.
    pub fn errors_observed(&self) {
        self.drop_assumption(|compiler| &mut compiler.errors_observed);
    }

    /// A script can reload another.
    pub fn scripts_reload(&self) {
        self.drop_assumption(|compiler| &mut compiler.scripts_reload);
    }

    fn drop_assumption(&self, flag: impl FnOnce(&mut Compiler) -> &mut bool) {
        let mut compiler = self.compiler.lock();
        if !std::mem::replace(flag(&mut compiler), true) {
            let functions: Vec<Arc<Function>> = self.functions.read().values().cloned().collect();
            functions.iter().for_each(|function| self.discard_users(&compiler, function));
        }
    }
}
