//! Exits: rebuilds the frames that machine code was running, and finishes them on the VM.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::driver::FrameOwner;
use super::function::{Code, Function};
use super::planted::Miscompile;
use super::{Runtime, pace};
use crate::bytecode::{Node, Op};
use crate::engine::{Address, FrameData, Receiver};
use crate::feedback::ExitReason;
use crate::translate::{EntryKind, Exit, FrameRecipe, SlotRecipe, Source, ValueRecipe};
use crate::types::{Type, Types};

/// Failed guards that the first version of some code is allowed. Later ones get more, up to a limit.
const FIRST_TOLERANCE: u32 = 3;
const MAX_TOLERANCE_DOUBLINGS: usize = 5;

impl Runtime {
    /// Runs while the code's own stack frame is still there. Returns what the code is to return.
    pub fn exit(&self, code: &Code, exit: usize, values: &[u64]) -> i64 {
        let _span = pace::working();
        self.exits_taken.fetch_add(1, Ordering::Relaxed);
        let Exit { sources, unbuilt, frames: recipes, .. } = &code.built().exits[exit];
        let built: RefCell<Vec<[u64; 4]>> = RefCell::default();
        let mut values = sources.iter().map(|&source| match source {
            Source::State(index) => values[usize::from(index)],
            Source::Constant(index) => code.built().constants[index as usize] as u64,
            Source::Area(offset) => values[0] + offset as u64,
            Source::Unbuilt(index, part) => built.borrow()[usize::from(index)][part as usize],
        });
        let mut next = || values.next().expect("the exit has a value for each part of its recipe");
        let depth = next() as i32;
        let build = |recipe| {
            self.engine.set_call_depth(depth + recipes.len() as i32 - 1);
            let (variants, parts) = self.build_value(recipe, &mut next);
            built.borrow_mut().push(parts);
            variants
        };
        let holders: Vec<Address> = unbuilt.iter().flat_map(build).collect();
        let frames: SmallVec<(Address, FrameData), 2> =
            recipes.iter().map(|recipe| self.rebuild(recipe, &mut next)).collect();
        // Until here, a slot may have been borrowing from a value or from one of its members.
        holders.into_iter().for_each(|holder| self.engine.destroy_variant(holder));
        for (recipe, &(frame, _)) in recipes.iter().zip(&frames) {
            if !recipe.linked {
                self.engine.link_frame(frame);
            }
        }
        self.engine.set_call_depth(depth + recipes.len() as i32 - 1);
        self.act_on_reason(&code.built().exits[exit], &frames[frames.len() - 1]);
        let outworn = self.count_exit(code, exit, &frames[frames.len() - 1].1);
        if let Some(function) = code.function.upgrade().filter(|_| outworn) {
            self.request(&function, code.kind.clone(), code.blind);
        }

        for (index, (recipe, &(frame, data))) in recipes.iter().zip(&frames).enumerate().rev() {
            self.engine.set_call_depth(depth + index as i32);
            if recipe.vm_owned {
                break;
            }
            self.drive(&self.function(recipe.function), frame, FrameOwner::Native, false);
            let _destructors = pace::running_script();
            self.engine.destroy_frame(frame);
            if let Some(caller) = index.checked_sub(1) {
                self.engine.set_call_depth(depth + caller as i32);
                match recipe.delivery {
                    Some(slot) => self.deliver(&recipes[caller], &frames[caller], slot, data.result),
                    None => self.engine.destroy_variant(data.result),
                }
            }
        }
        match code.kind {
            EntryKind::Direct(_) => self.abi.tag(self.engine.type_at(frames[0].1.result)),
            _ => 1,
        }
    }

    /// Does what the caller's instruction has left to do once its callee has returned.
    fn deliver(&self, caller: &FrameRecipe, &(frame, data): &(Address, FrameData), slot: usize, result: Address) {
        let (layout, nodes, output) = (&self.abi.layout, &caller.body.nodes, self.slot_address(&data, slot));
        self.engine.move_variant(output, result);
        let is_state = |object: Receiver| object.native_class == layout.function_state_class as Address;
        let returns_here = |node: &&Node| node.next.is_some_and(|next| nodes[next].ip as i32 == caller.ip);
        if layout.debug
            && self.engine.type_at(output) == Type::Object
            && self.engine.identify(output).is_some_and(is_state)
            && let Some(call) = nodes.iter().filter(|node| node.op == Op::Call { awaited: false }).find(returns_here)
        {
            self.engine.write_frame(frame, &FrameData { ip: call.ip as i32, ..data });
            self.engine.fail_unawaited(frame, output);
        }
    }

    /// Does, in the innermost frame, what machine code has left for.
    fn act_on_reason(&self, exit: &Exit, (frame, data): &(Address, FrameData)) {
        match exit.reason {
            ExitReason::Debugger => {
                let _paused = pace::running_script();
                self.engine.poll_debugger();
            }
            ExitReason::Unawaited => {
                let _may_pause = pace::running_script();
                let body = &exit.frames[exit.frames.len() - 1].body;
                let call = &body.nodes[exit.node];
                let state = call.output().and_then(|output| self.address_of(body, data, call.operands[output].place));
                self.engine.fail_unawaited(*frame, state.expect("the call has a result"));
            }
            _ => {}
        }
    }

    pub(super) fn slot_address(&self, frame: &FrameData, slot: usize) -> Address {
        frame.stack + slot * self.abi.layout.variant_bytes as usize
    }

    fn rebuild(&self, recipe: &FrameRecipe, next: &mut impl FnMut() -> u64) -> (Address, FrameData) {
        let frame = next() as Address;
        let mut data = match recipe.vm_owned {
            true => self.engine.read_frame(frame),
            false => FrameData {
                function: recipe.function,
                instance: next() as Address,
                script: next() as Address,
                members: next() as Address,
                result: next() as Address,
                locked_id: next(),
                defarg: next() as i32,
                stack: frame + self.abi.layout.frame_bytes as usize,
                member_count: recipe.body.members_used as i32,
                ..FrameData::default()
            },
        };
        (data.ip, data.line) = (recipe.ip, next() as i32);
        self.engine.write_frame(frame, &data);

        for (slot, &how) in recipe.slots.iter().enumerate() {
            let variant = self.slot_address(&data, slot);
            self.rebuild_slot(variant, how, || recipe.body.snapshot.first_type(slot), next);
            // Machine code writes only the tag of a null, and a validated instruction may read its payload.
            if !matches!(how, SlotRecipe::Default(_) | SlotRecipe::Plain(_))
                && self.engine.type_at(variant) == Type::Nil
            {
                self.engine.init_variant(variant, Type::Nil);
            }
        }
        (frame, data)
    }

    fn rebuild_slot(
        &self,
        variant: Address,
        how: SlotRecipe,
        first_type: impl FnOnce() -> Type,
        next: &mut impl FnMut() -> u64,
    ) {
        let mut bytes = SmallVec::<u8, 64>::new();
        let mut take = |next: &mut dyn FnMut() -> u64, count: usize, size: usize| {
            (0..count).for_each(|_| bytes.extend(&next().to_le_bytes()[..size]));
        };
        match how {
            SlotRecipe::Keep => {}
            SlotRecipe::Default(ty) => self.engine.init_variant(variant, ty.unwrap_or_else(first_type)),
            SlotRecipe::Plain(ty) => {
                let (lane, count) = ty.lanes().expect("the type is kept unboxed");
                take(next, count, lane.bytes() as usize);
                if ty == Type::Int && self.settings.plants(Miscompile::NarrowExit) {
                    bytes[4..].fill(0);
                }
                self.engine.copy_variant(variant, self.abi.tag(ty) as u32, &bytes, Types::POOLED.has(ty));
            }
            SlotRecipe::Boxed | SlotRecipe::MaybeOwned => {
                let tag = next() as u32;
                take(next, Types::ALL.payload_words(), 8);
                if matches!(how, SlotRecipe::Boxed) || self.engine.type_at(variant) == Type::Nil {
                    self.engine.copy_variant(variant, tag, &bytes, false);
                }
                if self.settings.plants(Miscompile::LeakingExit) {
                    self.engine.copy_variant(variant, tag, &bytes, false);
                }
            }
        }
    }

    /// Returns the Variants that hold the members and the value, and the words that stand for it.
    fn build_value(&self, recipe: &ValueRecipe, next: &mut impl FnMut() -> u64) -> (Vec<Address>, [u64; 4]) {
        let members = next() as Address;
        let variant = |index: usize| members + index * self.abi.layout.variant_bytes as usize;
        for (index, &how) in recipe.members.iter().enumerate() {
            self.rebuild_slot(variant(index), how, || Type::Nil, next);
        }
        let words = self.engine.build_value(recipe.builder, members, variant(recipe.members.len()));
        ((0..=recipe.members.len()).map(variant).collect(), words)
    }

    /// The function that an exit is blamed on, unless it has been deleted.
    fn culprit(&self, exit: &Exit) -> Option<(Arc<Function>, u32)> {
        let recipe = exit.frames.last()?;
        let function = self.find(recipe.function)?;
        Arc::ptr_eq(function.body.as_ref()?, &recipe.body).then(|| (function, recipe.body.nodes[exit.node].line))
    }

    /// Returns whether the code has now failed often enough to be replaced.
    fn count_exit(&self, code: &Code, index: usize, innermost: &FrameData) -> bool {
        let built = code.built();
        let exit = &built.exits[index];
        if let Some((function, line)) = self.culprit(exit) {
            *function.state.lock().exits.entry((line, exit.reason)).or_default() += 1;
            // A guard on a result fails after the instruction, so the VM will not get to record it.
            let body = &exit.frames[exit.frames.len() - 1].body;
            if exit.reason == ExitReason::Type && innermost.ip != body.nodes[exit.node].ip as i32 {
                self.record_outputs(&function, body, &body.nodes[exit.node], innermost);
            }
        }
        if !exit.reason.is_speculative() && exit.reason != ExitReason::Callee {
            return false;
        }
        let Some(owner) = code.function.upgrade() else { return false };
        if exit.reason == ExitReason::Callee {
            // Valid code means that its callees exist.
            built
                .missing_callees()
                .filter(|_| code.is_valid())
                .for_each(|(callee, kind)| self.request(&callee, kind, false));
            return false;
        }
        let mut state = owner.state.lock();
        // In a crowd, exits are dearer than the compiler's time.
        let doublings = if pace::is_crowded() { 0 } else { state.wear.min(MAX_TOLERANCE_DOUBLINGS) };
        let tolerance = FIRST_TOLERANCE << doublings;
        let is_current = state.current.get(&code.kind).is_some_and(|current| std::ptr::eq(&**current, code));
        if !is_current || state.requested.contains(&code.kind) {
            state.demand += u32::from(is_current);
            return false;
        }
        drop(state);
        // The replacement would learn nothing from an exit that is not recorded.
        if self.must_wait(exit.frames[exit.frames.len() - 1].function, pace::Work::Mending) {
            return false;
        }

        built.taken[index].store(true, Ordering::Relaxed);
        if code.failures.fetch_add(1, Ordering::Relaxed) < tolerance {
            return false;
        }
        for (exit, taken) in built.exits.iter().zip(&built.taken) {
            if taken.load(Ordering::Relaxed)
                && exit.reason != ExitReason::Unreached
                && let Some((function, _)) = self.culprit(exit)
            {
                function.state.lock().feedback.sites[exit.node].note_failure(exit.reason, exit.generation);
            }
        }
        true
    }
}
