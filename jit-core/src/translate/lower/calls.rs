//! Calls of script functions: inlined, or straight to their machine code.

use std::sync::Arc;

use ssa_backend::{Alias, Callee, Cond, Effects, ProcId, Type as Ty, Value};

use super::super::control::Flow;
use super::super::frames::{Call, This};
use super::super::state::{Boxed, Content, Owner, Slot, Val};
use super::super::{Argument, EntryKind, Signature, Translator, alias};
use super::Lowered;
use super::dispatch::Resolved;
use crate::bytecode::{Node, Op};
use crate::engine::{Action, Address};
use crate::feedback::{ExitReason, Profile};
use crate::types::{Type, Types};

/// Sizes in nodes. Callees up to the first are always worth it.
const TINY_CALLEE: usize = 16;
const MAX_CALLEE: usize = 100;
const MAX_RECURSIVE_CALLEE: usize = 24;
const MAX_INLINED_NODES: usize = 350;
/// Calls less frequent than this inline only tiny callees.
const RARE: f32 = 0.2;
/// `hooks.cpp` keeps this much room below the depth limit.
const MAX_FRAMES: usize = 8;

pub(super) enum Route {
    Inline,
    Direct(Callee, Signature),
}

impl Translator<'_> {
    pub(super) fn lower_call(&mut self, node: &Node) -> Lowered {
        self.dispatch(node, |t, Resolved { resolution, object, this }| {
            let arguments = t.read_arguments(node, node.operands.len() - 2)?;
            // A debug build refuses to free an object during a call on it. Counted ones are never freed by hand.
            let locks = t.layout().debug
                && !resolution.counted
                && (this.is_some() || matches!(resolution.action, Action::Method(_)));
            let locked_id = if locks { object.object_id() } else { t.int(0) };
            match &resolution.action {
                Action::Function(function) => t.call_function(node, *function, this, arguments, locked_id),
                Action::Method(method) if method.result.is_some() || node.output().is_none() => {
                    t.call_locked_method(node, method, Some(&object), arguments, locked_id)
                }
                Action::New(recipe) => t.lower_new(node, recipe, arguments),
                _ => None,
            }
        })
    }

    pub(super) fn lower_super_call(&mut self, node: &Node) -> Lowered {
        let Action::Function(function) = self.site().targets.first()?.resolution.action else { return None };
        let (this, unlocked) = (self.this(), self.int(0));
        if let (Some(this), true) = (&this, self.frame().vm_owned) {
            self.guard(this.object.object(), ExitReason::Receiver);
        }
        let arguments = self.read_arguments(node, node.operands.len() - 1)?;
        self.call_function(node, function, this, arguments, unlocked)
    }

    pub(super) fn call_function(
        &mut self,
        node: &Node,
        function: Address,
        this: Option<This>,
        arguments: Vec<Val>,
        locked_id: Value,
    ) -> Lowered {
        let profile = self.program.profile(function)?;
        let (body, output) = (profile.body.clone(), self.output_slot(node)?);
        // A debug build reports a coroutine's state that is used without `await`.
        if body.awaits && output.is_some() && node.op != (Op::Call { awaited: true }) {
            return None;
        }
        let delivery = output.map(|slot| slot - self.frame().first_slot);
        let mut call = self.prepare_call(profile, this, arguments, locked_id, delivery)?;
        let route = self.choose_route(&mut call)?;
        self.make_call(node, call, route, output)
    }

    /// Emits the last of a call's guards.
    pub(super) fn choose_route(&mut self, call: &mut Call) -> Option<Route> {
        if self.worth_inlining(&call.profile) { Some(Route::Inline) } else { self.find_code(call) }
    }

    pub(super) fn make_call(&mut self, node: &Node, call: Call, route: Route, output: Option<usize>) -> Lowered {
        if let Route::Direct(callee, signature) = route {
            return self.call_directly(node, call, callee, &signature, output);
        }
        let caller = self.frame().profile.body.clone();
        self.prune_for_call(&caller.live[node.next?]);
        let frequency = self.frequency_here();
        let outer = std::mem::replace(&mut self.frequency, frequency);
        let result = self.inline(call);
        self.frequency = outer;
        let Some(result) = result else { return Some(Flow::Done) };
        self.deliver(node, result, output);
        Some(Flow::Next)
    }

    /// Guards and converts the arguments, if the VM would accept their number.
    pub(super) fn prepare_call(
        &mut self,
        profile: Arc<Profile>,
        this: Option<This>,
        arguments: Vec<Val>,
        locked_id: Value,
        delivery: Option<usize>,
    ) -> Option<Call> {
        (this.is_some() || profile.body.members_used == 0).then_some(())?;
        let call = self.conform_arguments(profile, arguments)?;
        if let Some(this) = &this {
            self.guard_member_count(&call.profile, this);
        }
        Some(Call { this, locked_id, delivery, ..call })
    }

    /// The same, for a call that as yet has no object, lock or delivery.
    pub(super) fn conform_arguments(&mut self, profile: Arc<Profile>, arguments: Vec<Val>) -> Option<Call> {
        let snapshot = &profile.body.snapshot;
        let required = snapshot.parameters.len() - snapshot.default_arguments.len().saturating_sub(1);
        if snapshot.vararg || !(required..=snapshot.parameters.len()).contains(&arguments.len()) {
            return None;
        }
        let conform = |(value, declared)| self.conform_here(value, declared);
        let arguments = arguments.iter().zip(&snapshot.parameters).map(conform).collect::<Option<_>>()?;
        Some(Call { profile, this: None, arguments, locked_id: self.int(0), delivery: None })
    }

    pub(super) fn has_room_for_frame(&self) -> bool {
        self.frames.len() < MAX_FRAMES
    }

    /// Drops what only the call itself needed. The line stays, for backtraces.
    fn prune_for_call(&mut self, live_after: &crate::bytecode::Live) {
        let mut live = live_after.clone();
        live.values.insert(self.frame().slot_count() - 1);
        self.prune(&live);
    }

    /// How often the current node runs for each run of the root frame.
    fn frequency_here(&self) -> f32 {
        let (frame, site) = (self.frame(), self.site());
        let calls = frame.profile.feedback.sites.iter().map(|site| site.runs).find(|&runs| runs > 0).unwrap_or(1);
        // Recording ends after a fixed number of back edges, so it says little about how long loops run.
        let floor = if self.loop_depth > frame.outer_loops { 1.0 } else { 0.0 };
        self.frequency * (site.runs as f32 / calls as f32).clamp(floor, 8.0)
    }

    fn worth_inlining(&self, callee: &Profile) -> bool {
        let size = callee.body.nodes.iter().filter(|node| node.op != Op::Line).count();
        let copies = self.frames.iter().filter(|frame| frame.profile.function == callee.function).count();
        let (frequency, spent) = (self.frequency_here(), self.tally.inlined_nodes);
        let limit = match copies {
            _ if spent > 2 * MAX_INLINED_NODES => 0,
            0 if spent > MAX_INLINED_NODES || frequency < RARE => TINY_CALLEE,
            0 => (MAX_CALLEE as f32 * frequency.min(1.0)) as usize + TINY_CALLEE,
            1 if frequency >= RARE && self.frames.len() == 1 => MAX_RECURSIVE_CALLEE,
            _ => 0,
        };
        size <= limit && self.has_room_for_frame() && !callee.body.awaits
    }

    fn find_code(&mut self, call: &mut Call) -> Option<Route> {
        self.protect_arguments(call);
        let function = call.profile.function;
        let passing = |value: &Val| Argument { ty: value.types().single(), from_heap: value.owner() == Owner::Heap };
        let this = call.this.as_ref().map(|this| Val::Boxed(this.object.clone()));
        let mut signature =
            Signature { this: this.as_ref().map(passing), arguments: call.arguments.iter().map(passing).collect() };
        let is_own = |t: &Self, signature: &Signature| {
            function == t.frames[0].profile.function && matches!(t.kind, EntryKind::Direct(own) if own == signature)
        };
        let callee = if is_own(self, &signature) {
            Callee::Near(ProcId(0))
        } else {
            let word = self.program.entry_word(function, &signature).or_else(|| {
                generalise(&mut signature, &call.profile);
                self.program.entry_word(function, &signature)
            })?;
            let word = self.symbol(word, || format!("{}.entry", call.profile.body.snapshot.name));
            let code = self.load_word(word, 0, alias::RUNTIME);
            self.guard(code, ExitReason::Callee);
            Callee::Address(code)
        };
        self.guard_depth();
        Some(Route::Direct(callee, signature))
    }

    pub(super) fn guard_depth(&mut self) {
        let has_room = self.test(Cond::Lt, self.root_depth(), self.layout().depth_limit - self.frames.len() as i64);
        self.guard(has_room, ExitReason::Depth);
    }

    fn call_directly(
        &mut self,
        node: &Node,
        call: Call,
        callee: Callee,
        signature: &Signature,
        output: Option<usize>,
    ) -> Lowered {
        let this = call.this.as_ref().map(|this| Val::Boxed(this.object.clone()));
        let depth = self.with_int(ssa_backend::BinOp::Add, self.root_depth(), self.frames.len() as i64);
        let caller = self.frame().profile.body.clone();
        self.prune_for_call(&caller.live[node.next?]);
        self.before_opaque_call();
        let result = self.result_slot(node, output);
        let mut registers = vec![self.address(self.cells[result].pointer), depth];
        registers.extend(call.this.map(|this| this.instance));
        for (value, argument) in
            this.iter().chain(&call.arguments).zip(signature.this.iter().chain(&signature.arguments))
        {
            registers.extend(self.registers_of(value, argument.form()));
        }
        self.with_lock(call.locked_id, |t| {
            let tag = t.b.call(callee, &registers, Some(Ty::I64), Effects::ANY).expect("a result was asked for");
            // The callee has stored this already. Saying so lets the guards that follow use the register.
            t.store_tag(t.cells[result], tag);
        });
        self.state.slots[result] = Slot::new(Content::Owned(Types::ALL));
        self.deliver_call_result(node, result, output, &call.profile);
        Some(Flow::Next)
    }

    /// Objects that the caller's slots borrow are about to get a count there, so the callee needs none.
    fn protect_arguments(&mut self, call: &mut Call) {
        let holder = |t: &Self, value: &Val| {
            let content = Content::Held(value.clone());
            let protected = value.owner() == Owner::Heap && value.types().meets(Types::HOLDING_OBJECTS);
            (0..t.state.slots.len()).find(|&slot| protected && *t.state.content(slot) == content)
        };
        let holders: Vec<_> = call.arguments.iter().map(|value| holder(self, value)).collect();
        let this_is_held = call.this.as_ref().and_then(|this| holder(self, &Val::Boxed(this.object.clone())));
        self.protect(Types::HOLDING_OBJECTS);
        for (argument, slot) in call.arguments.iter_mut().zip(holders) {
            if let Some(slot) = slot {
                *argument = self.slot_value(slot);
            }
        }
        if let (Some(this), Some(slot)) = (&mut call.this, this_is_held) {
            this.object.owner = Owner::Slot(slot);
        }
    }

    fn deliver_call_result(&mut self, node: &Node, result: usize, output: Option<usize>, callee: &Profile) {
        // A function that has no `return` with a value gives null, even after an error.
        let returns_nothing = |node: &Node| match node.op {
            Op::Return => node.operands[0].place == crate::bytecode::Place::Slot(crate::bytecode::NIL_SLOT),
            Op::ReturnTyped(_) | Op::Await => false,
            _ => true,
        };
        if callee.body.nodes.iter().all(returns_nothing) {
            self.state.slots[result] = Slot::new(Content::Held(Val::nil()));
        }
        self.deliver(node, result, output);
    }

    pub fn with_lock(&mut self, locked_id: Value, body: impl FnOnce(&mut Self)) {
        let locks = self.b.as_int(locked_id) != Some(0);
        let set_lock = |t: &mut Self, locked: bool| {
            if locks {
                let arguments = [locked_id, t.int(locked.into())];
                t.call(t.helpers().lock, &arguments, Effects { reads: Alias::NONE, writes: alias::RUNTIME });
            }
        };
        set_lock(self, true);
        body(self);
        set_lock(self, false);
    }

    pub(super) fn lower_bound_call(&mut self, node: &Node) -> Lowered {
        let body = self.frame().profile.body.clone();
        let method = body.snapshot.methods[node.immediates[1] as usize].as_ref()?;
        let count = node.immediates[0] as usize;
        let object: Option<Boxed> = match node.op {
            Op::CallBind => Some(self.read_as(node, count, Type::Object.into())?.into_boxed()?),
            _ => None,
        };
        match &object {
            Some(object) if self.layout().debug => self.guard_alive(object),
            _ => {}
        }
        let arguments = self.read_arguments(node, count)?;
        self.call_method(node, method, object.as_ref(), arguments)
    }
}

/// Turns a signature into one that most calls of the function share.
fn generalise(signature: &mut Signature, callee: &Profile) {
    for (argument, declared) in signature.arguments.iter_mut().zip(&callee.body.snapshot.parameters) {
        let keeps_type = matches!(declared, crate::engine::DataType::Builtin(_))
            || argument.ty.is_some_and(|ty| Types::POOLED.has(ty));
        *argument = Argument { ty: argument.ty.filter(|_| keeps_type), ..Argument::ANY };
    }
    if let Some(this) = &mut signature.this {
        this.from_heap = true;
    }
}
