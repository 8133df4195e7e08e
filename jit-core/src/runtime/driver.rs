//! Runs a frame: recording instructions on the VM, and entering machine code where there is some.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::function::{Code, Function};
use super::pace::Work;
use super::queue::waits_for_frame_end;
use super::record::NoTime;
use super::settings::{Mode, SelfTest};
use super::{Runtime, pace};
use crate::bytecode::{Body, Op};
use crate::engine::{Address, FINISHED, FrameData};
use crate::translate::EntryKind;

/// Calls and back edges that are recorded before a function is compiled.
const RECORDING: i32 = 100;
/// While functions queue to be recorded, each call or back edge counts for this many.
const CROWDED_WEIGHT: i32 = 10;
/// Turns of a loop that one activation records before the loop gets an entry of its own.
const LOOP_PATIENCE: u32 = 30;
/// No loop asks for one while the function waits for so many versions, since each may cover most of it.
const MAX_AWAITED: usize = 2;
/// In `eager` and `stress`: calls that run code made without feedback, and the recording that follows.
const BLIND_CALLS: u32 = 20;
const SHORT_RECORDING: i32 = 4;

/// Calls and back edges that the VM runs between looks at a function that is waiting for code.
const POLL_INTERVAL: i32 = 500;

/// Those that it runs of a function that would be slower compiled. By then it may be doing other work.
const REST: i32 = 200_000;

/// How often an activation has come to each position at which code can start.
type Visits = FxHashMap<u32, u32>;

enum Decision {
    Enter(Arc<Code>),
    Record,
    /// Leave the frame to the VM, with this budget.
    Interpret(i32),
}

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

    /// Takes a frame of the VM at a call, a resumption or a back edge, or where it has left machine code.
    pub fn offer(&self, frame: Address, left_code: bool) {
        let _span = pace::working();
        let address = self.engine.read_frame(frame).function;
        let Some(function) = self.function_in_time(address) else {
            return self.engine.set_budget(address, pace::defer(address));
        };
        match self.settings.self_test {
            Some(test @ (SelfTest::Step | SelfTest::Adopt)) => self.run_self_test(&function, frame, test),
            _ => self.drive(&function, frame, FrameOwner::Vm, !left_code),
        }
    }

    pub(super) fn drive(&self, function: &Arc<Function>, frame: Address, owner: FrameOwner, mut may_enter: bool) {
        let (depth, mut visits) = (self.engine.call_depth(), Visits::default());
        let work = if may_enter { Work::WarmingUp } else { Work::Mending };
        if may_enter
            && pace::is_crowded()
            && let ip @ 1.. = self.engine.read_frame(frame).ip
        {
            // The frame's time may be too short for many turns of the loop.
            visits.insert(ip as u32, LOOP_PATIENCE);
        }
        loop {
            let data = self.engine.read_frame(frame);
            if data.ip == FINISHED {
                return;
            }
            let (refused, has_breakpoint) = {
                let state = function.state.lock();
                (state.refusal.is_some(), state.has_breakpoint)
            };
            let body = function.body.as_ref().filter(|_| !refused);
            let decision = match body {
                None => Decision::Interpret(i32::MAX),
                Some(_) if has_breakpoint || !self.engine.allows_native_frames() => Decision::Interpret(POLL_INTERVAL),
                Some(body) if may_enter && body.entries.contains_key(&(data.ip as u32)) => {
                    self.decide(function, body, &data, &mut visits, work)
                }
                Some(_) if self.must_wait(function.address, work) => Decision::Interpret(pace::defer(function.address)),
                Some(_) => Decision::Record,
            };
            may_enter = true;
            let budget = match (decision, body) {
                (Decision::Interpret(budget), _) => budget,
                (Decision::Enter(code), Some(body)) => {
                    let script = pace::running_script();
                    let ran = self.engine.enter(code.built().address, frame, depth);
                    drop(script);
                    self.engine.set_call_depth(depth);
                    // An exit may lead straight back here, so one instruction runs on the VM first.
                    may_enter = false;
                    if !ran {
                        self.widen_entry(function, body, &data, &code);
                    }
                    continue;
                }
                (_, body) => {
                    let body = body.expect("a function without a body is interpreted");
                    match self.record_step(function, body, frame, &data) {
                        Ok(()) => continue,
                        Err(NoTime) => pace::defer(function.address),
                    }
                }
            };
            self.engine.set_budget(function.address, budget);
            if owner == FrameOwner::Vm {
                return;
            }
            let _script = pace::running_script();
            self.engine.run_frame(frame, false);
        }
    }

    fn decide(
        &self,
        function: &Arc<Function>,
        body: &Body,
        data: &FrameData,
        visits: &mut Visits,
        work: Work,
    ) -> Decision {
        let (ip, has_instance) = (data.ip as u32, data.instance != 0);
        let is_call = ip == 0 && visits.is_empty();
        let is_loop = !is_call && body.nodes[body.entries[&ip]].op != Op::Resume;
        let turns = *visits.entry(ip).and_modify(|turns| *turns = turns.saturating_add(1)).or_insert(1);
        let this_frame = EntryKind::Frame { ip, has_instance };
        let missing = data.defarg as usize;
        let whole_call = EntryKind::Engine { has_instance, missing };

        let mut state = function.state.lock();
        state.calls += u32::from(is_call);
        let eager = self.settings.mode != Mode::On;
        let blind = eager && state.calls <= BLIND_CALLS && (!is_loop || self.settings.mode == Mode::Stress);
        if let Some(code) = state.current.get(&this_frame).cloned() {
            if blind || !code.blind {
                state.frame_entries += 1;
                return Decision::Enter(code);
            }
            state.wear += 1;
            drop(state);
            self.discard(&mut self.compiler.lock(), &code);
            return Decision::Record;
        }
        let is_awaited = state.requested.contains(&this_frame) || (is_call && state.requested.contains(&whole_call));
        if is_awaited || (is_loop && state.requested.len() >= MAX_AWAITED) {
            state.demand += 1;
            drop(state);
            if !waits_for_frame_end(function) {
                self.wake_thread();
            }
            return Decision::Interpret(POLL_INTERVAL);
        }
        if std::mem::take(&mut state.needs_rest) {
            state.recording_left = self.recording_length();
            // The next recording outweighs the last.
            state.feedback.sites.iter_mut().for_each(|site| site.runs = site.runs.div_ceil(8));
            return Decision::Interpret(REST);
        }
        if self.must_wait(function.address, work) {
            return Decision::Interpret(pace::defer(function.address));
        }

        state.recording_left = (state.recording_left - if pace::is_crowded() { CROWDED_WEIGHT } else { 1 }).max(0);
        let seen_enough = eager || if is_loop { turns > LOOP_PATIENCE } else { state.calls > 2 || !is_call };
        let ready = blind || (state.recording_left == 0 && seen_enough);
        let new_types = self.observe_entry(&mut state.feedback, body, data);
        // Code for whole calls that exists already has refused this one.
        let is_taken = |kind: &EntryKind| matches!(kind, &EntryKind::Engine { missing: other, .. } if other == missing);
        let is_vacant = !state.current.keys().chain(&state.requested).any(is_taken);
        let takes_whole_calls = is_call
            && !blind
            && !body.snapshot.vararg
            && (has_instance || body.members_used == 0)
            && (is_vacant || (new_types && state.current.contains_key(&whole_call)));
        drop(state);
        if !ready {
            return Decision::Record;
        }
        self.request(function, if takes_whole_calls { whole_call } else { this_frame.clone() }, blind);

        let mut state = function.state.lock();
        let Some(code) = state.current.get(&this_frame).cloned() else { return Decision::Record };
        state.frame_entries += 1;
        Decision::Enter(code)
    }

    /// Replaces code that has refused a frame with code that takes its types as well.
    fn widen_entry(&self, function: &Function, body: &Body, data: &FrameData, code: &Arc<Code>) {
        let mut state = function.state.lock();
        state.frame_entries -= 1;
        state.wear += 1;
        self.observe_entry(&mut state.feedback, body, data);
        drop(state);
        self.discard(&mut self.compiler.lock(), code);
    }
}
