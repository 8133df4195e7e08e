//! Throws code away because what it was compiled from has changed.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::function::{Code, Function};
use super::planted::Miscompile;
use super::{Assumption, Compiler, Runtime, pace};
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
    pub(super) fn discard(&self, compiler: &mut Compiler, code: &Arc<Code>) {
        code.valid.store(0, Ordering::Release);
        let Some(function) = code.function.upgrade() else { return };
        let mut state = function.state.lock();
        if state.current.get(&code.kind).is_some_and(|current| Arc::ptr_eq(current, code)) {
            state.current.remove(&code.kind);
            state.discarded.push(code.clone());
            compiler.with_discarded.insert(function.address);
            drop(state);
            self.point_callers_at(&function, code, 0);
        }
    }

    /// Returns the functions that have lost code.
    pub(super) fn discard_users(&self, compiler: &mut Compiler, function: &Function) -> Vec<Arc<Function>> {
        let users = std::mem::take(&mut function.state.lock().users);
        let discard = |code: Arc<Code>| {
            self.discard(compiler, &code);
            code.function.upgrade()
        };
        users.iter().filter_map(|user| user.upgrade()).filter_map(discard).collect()
    }

    /// The script is being reloaded or freed, or a live object has lost it.
    pub fn script_changed(&self, script: Address) {
        if self.settings.plants(Miscompile::StaleCode) {
            return;
        }
        let _span = pace::working();
        let compiler = &mut *self.compiler.lock();
        for function in
            compiler.dependents.remove(&script).into_iter().flatten().filter_map(|address| self.find(address))
        {
            for loser in self.discard_users(compiler, &function) {
                // It is not to blame, and has the new script to learn.
                let mut state = loser.state.lock();
                (state.wear, state.recording_left) = (0, self.recording_length());
            }
            function.state.lock().feedback.forget_targets();
            if function.script == script {
                compiler.depend(&function, script);
            }
        }
    }

    pub fn function_deleted(&self, address: Address) {
        let _span = pace::working();
        let mut compiler = self.compiler.lock();
        // Under the lock, so that the game's thread cannot be about to ask for the function to be decoded.
        self.decoder.take(address);
        let Some(function) = self.find(address) else { return };
        // Its callers have heard already: the engine deletes functions only after it announces their script's change.
        self.discard_users(&mut compiler, &function);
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
        compiler.with_discarded.remove(&address);
        compiler.recently_deleted.push_back(function);
        if compiler.recently_deleted.len() > RECENTLY_DELETED {
            compiler.recently_deleted.pop_front();
        }
    }

    /// The debugger has changed its breakpoints, or starts to step or profile. All running code leaves for the VM.
    pub fn debugger_changed(&self, breakpoints: impl Iterator<Item = (String, u32)>) {
        let mut compiler = self.compiler.lock();
        compiler.breakpoints = breakpoints.collect();
        self.functions.read().values().for_each(|function| compiler.look_for_breakpoints(function));
        self.discard_all(&mut compiler);
    }

    pub fn drop_assumption(&self, assumption: Assumption) {
        if assumption == Assumption::CountsUnseen && self.settings.plants(Miscompile::HiddenCounts) {
            return;
        }
        let mut compiler = self.compiler.lock();
        if compiler.dropped.insert(assumption) {
            self.discard_all(&mut compiler);
        }
    }

    fn discard_all(&self, compiler: &mut Compiler) {
        for function in self.functions.read().values() {
            self.discard_users(compiler, function);
        }
    }
}
