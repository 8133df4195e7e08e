//! Runs a frame: recording instructions on the VM, and entering machine code where there is some.

use std::sync::Arc;

use super::function::{Code, Function};
use super::settings::{Mode, SelfTest};
use super::Runtime;
use crate::bytecode::{Body, Op};
use crate::engine::{Address, FINISHED, FrameData};
use crate::translate::EntryKind;

/// Calls and back edges that are recorded before a function is compiled.
const RECORDING: i32 = 100;
/// Back edges that one activation records before a loop gets an entry of its own.
const LOOP_PATIENCE: u32 = 30;
/// In `eager` and `stress`: calls that run code made without feedback, and the recording that follows.
const BLIND_CALLS: u32 = 20;
const SHORT_RECORDING: i32 = 4;

/// Who finishes a frame that the JIT does not want.
#[derive(Clone, Copy, PartialEq)]
pub enum FrameOwner {
    /// The activation of the VM that offered it.
    Vm,
    Native,
}

impl Runtime {
    pub(super) fn recording_length(&self) -> i32 {
        if self.settings.mode == Mode::On { RECORDING } else { SHORT_RECORDING }
    }

    /// Takes a frame of the VM at a call, a resumption or a back edge.
    pub fn offer(&self, frame: Address) {
        let function = self.function(self.engine.read_frame(frame).function);
        match self.settings.self_test {
            Some(test @ (SelfTest::Step | SelfTest::Adopt)) => self.run_self_test(&function, frame, test),
            _ => self.drive(&function, frame, FrameOwner::Vm, true),
        }
    }

    pub(super) fn drive(&self, function: &Arc<Function>, frame: Address, owner: FrameOwner, mut may_enter: bool) {
        let (depth, mut back_edges) = (self.engine.call_depth(), 0);
        loop {
            let data = self.engine.read_frame(frame);
            if data.ip == FINISHED {
                return;
            }
            let refused = function.state.lock().refusal.is_some();
            let Some(body) = function.body.as_ref().filter(|_| !refused && self.engine.has_stack_room()) else {
                if refused {
                    self.engine.set_budget(function.address, i32::MAX);
                }
                if owner == FrameOwner::Native {
                    self.engine.run_frame(frame, false);
                }
                return;
            };

            if may_enter
                && body.entries.contains_key(&(data.ip as u32))
                && let Some(code) = self.code_to_enter(function, body, &data, &mut back_edges)
            {
                let ran = self.engine.enter(code.built().address, frame, depth);
                self.engine.set_call_depth(depth);
                if ran {
                    // An exit may lead straight back here, so one instruction runs on the VM first.
                    may_enter = false;
                    continue;
                }
                self.widen_entry(function, body, &data, &code);
            }
            self.record_step(function, body, frame, &data);
            may_enter = true;
        }
    }

    fn code_to_enter(&self, function: &Arc<Function>, body: &Body, data: &FrameData, back_edges: &mut u32) -> Option<Arc<Code>> {
        let (ip, has_instance) = (data.ip as u32, data.instance != 0);
        let (kind, whole_call) = (EntryKind::Frame { ip, has_instance }, EntryKind::Engine { has_instance });
        let is_call = ip == 0 && *back_edges == 0;
        let is_loop = !is_call && body.nodes[body.entries[&ip]].op != Op::Resume;
        *back_edges += 1;

        let mut state = function.state.lock();
        state.calls += u32::from(is_call);
        let eager = self.settings.mode != Mode::On;
        let blind = eager && state.calls <= BLIND_CALLS && (!is_loop || self.settings.mode == Mode::Stress);
        let declined = state.current.get(&whole_call).filter(|_| is_call && data.defarg == 0).cloned();
        if let Some(code) = state.current.get(&kind).cloned() {
            if blind || !code.blind {
                state.frame_entries += 1;
                return Some(code);
            }
            drop(state);
            self.discard(&self.compiler.lock(), &code);
            return None;
        }

        state.recording_left = (state.recording_left - 1).max(0);
        let ready = blind || (state.recording_left == 0 && (eager || if is_loop { *back_edges > LOOP_PATIENCE } else { state.calls > 2 || !is_call }));
        let takes_whole_calls = is_call
            && !blind
            && data.defarg == 0
            && !body.snapshot.vararg
            && (has_instance || body.members_used == 0)
            && !state.current.keys().any(|kind| matches!(kind, EntryKind::Engine { .. }));
        let new_types = self.observe_entry(&mut state.feedback, body, data);
        drop(state);
        match declined {
            Some(code) if new_types => self.discard(&self.compiler.lock(), &code),
            _ if ready && takes_whole_calls => drop(self.compile(function, whole_call, false)),
            _ if ready => return self.compile(function, kind, blind).inspect(|_| function.state.lock().frame_entries += 1),
            _ => {}
        }
        None
    }

    /// Replaces code that has refused a frame with code that takes its types as well.
    fn widen_entry(&self, function: &Function, body: &Body, data: &FrameData, code: &Arc<Code>) {
        let mut state = function.state.lock();
        state.frame_entries -= 1;
        self.observe_entry(&mut state.feedback, body, data);
        drop(state);
        self.discard(&self.compiler.lock(), code);
    }
}
