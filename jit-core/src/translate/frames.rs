//! The activations that a procedure runs: how they start, show themselves to the engine, and end.

use std::collections::BTreeMap;
use std::sync::Arc;

use ssa_backend::{Access, Alias, BinOp, Cond, Effects, Value};

use super::emit::Pointer;
use super::memory::Cell;
use super::merge::Edge;
use super::state::{Boxed, Content, Owner, Val, Visibility};
use super::{EntryKind, Translator, alias};
use crate::bytecode::{CLASS_SLOT, FIRST_LOCAL, NIL_SLOT, Operand, Place, SELF_SLOT};
use crate::engine::FINISHED;
use crate::feedback::{ExitReason, Profile};
use crate::types::{Type, Types};

const OBJECT_WEIGHT: usize = 6;

/// In the state, a frame is a slot for its result, the VM's slots, and a slot for its current line.
pub struct Frame {
    pub profile: Arc<Profile>,
    pub first_slot: usize,
    /// Whether an activation of the VM set the frame up, and will tear it down.
    pub vm_owned: bool,
    /// Its `GdjitFrame`. The slots of a frame of our own follow that.
    pub descriptor: Pointer,
    /// 0 without an instance.
    pub instance: Value,
    pub this: Option<This>,
    pub members: Value,
    /// The script as the VM would have it. Code that enters the frame after an exit dispatches on it.
    pub class: Value,
    pub locked_id: Value,
    pub defarg: Value,
    /// The slot of the caller that takes the result.
    pub delivery: Option<usize>,
    /// The node that is being lowered, and the one at which an exit goes on.
    pub node: usize,
    pub resume_at: usize,
    /// The loops that its callers are in.
    pub outer_loops: usize,
    pub pending: BTreeMap<usize, Vec<Edge>>,
    pub returns: Vec<Edge>,
    /// The frame is releasing its slots, and has left the call stack.
    pub leaving: bool,
}

/// The object that a function runs on.
#[derive(Clone)]
pub struct This {
    pub object: Boxed,
    pub instance: Value,
    /// The instance's script at the start of the call.
    pub script: Value,
}

/// A call of a script function whose arguments have their declared types.
pub struct Call {
    pub profile: Arc<Profile>,
    pub this: Option<This>,
    pub arguments: Vec<Val>,
    /// The id of the receiver that a debug build locks, or 0.
    pub locked_id: Value,
    pub delivery: Option<usize>,
}

/// An instruction that has met objects takes several times the code of one that has not, and gains less from inlining.
fn weight_of(function: &Profile) -> usize {
    let meets_objects = |operand: &Operand| {
        operand.place != Place::Slot(SELF_SLOT) && function.feedback.operands[operand.at].has(Type::Object)
    };
    function.body.nodes.iter().map(|node| if node.operands.iter().any(meets_objects) { OBJECT_WEIGHT } else { 1 }).sum()
}

impl Frame {
    pub fn result_slot(&self) -> usize {
        self.first_slot - 1
    }

    pub fn line_slot(&self) -> usize {
        self.first_slot + self.profile.body.snapshot.stack_size
    }

    /// With the line.
    pub fn slot_count(&self) -> usize {
        self.profile.body.snapshot.stack_size + 1
    }
}

impl Translator<'_> {
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a frame is being translated")
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a frame is being translated")
    }

    pub fn root_depth(&self) -> Value {
        self.depth.expect("the entry has been translated")
    }

    pub fn current_depth(&mut self) -> Value {
        self.with_int(BinOp::Add, self.root_depth(), self.frames.len() as i64 - 1)
    }

    /// A frame with its result slot, and as yet no others.
    pub fn push_frame(&mut self, profile: &Arc<Profile>, descriptor: Pointer, result: Cell) {
        let zero = self.int(0);
        self.push_temporary(result, Content::Dead(None));
        self.state.frames.push(Visibility::default());
        self.notes.functions.push(profile.function);
        self.frames.push(Frame {
            profile: profile.clone(),
            first_slot: self.cells.len(),
            vm_owned: false,
            descriptor,
            instance: zero,
            this: None,
            members: zero,
            class: zero,
            locked_id: zero,
            defarg: zero,
            delivery: None,
            node: 0,
            resume_at: 0,
            outer_loops: self.loop_depth,
            pending: BTreeMap::new(),
            returns: Vec::new(),
            leaving: false,
        });
    }

    pub fn push_slots(&mut self, stack: Pointer, alias: Alias, content: Content, line: Value) {
        for index in 0..self.frame().slot_count() - 1 {
            self.push_temporary(
                Cell::new(stack.plus(index as i32 * self.layout().variant_bytes), alias),
                content.clone(),
            );
        }
        // The line is never in memory as a Variant.
        self.push_temporary(Cell::new(stack, alias), Content::Held(Val::scalar(Type::Int, line)));
    }

    /// A debug build reports the use of a member that the instance lacks after a reload.
    pub fn guard_member_count(&mut self, profile: &Profile, this: &This) {
        if self.layout().debug && profile.body.members_used > 0 {
            let members = self.load_word(this.instance, self.layout().instance_members, alias::FIXED);
            let count = self.buffer_size(members, alias::FIXED);
            let enough = self.test(Cond::Ge, count, profile.body.members_used as i64);
            self.guard(enough, ExitReason::Check);
        }
    }

    /// Does what the VM's prologue does, in the state only.
    pub fn begin_call(&mut self, call: Call, result: Cell) {
        let (layout, body) = (self.layout(), call.profile.body.clone());
        let snapshot = &body.snapshot;
        let descriptor = self.scratch(layout.frame_bytes + snapshot.stack_size as i32 * layout.variant_bytes);
        self.push_frame(&call.profile, descriptor, result);
        let line = self.int(snapshot.line.into());
        self.push_slots(descriptor.plus(layout.frame_bytes), alias::AREA, Content::Held(Val::nil()), line);

        let first = self.frame().first_slot;
        let mut class = self.symbol(snapshot.script, || "script".into());
        if let Some(this) = &call.this {
            self.state.set(first + SELF_SLOT, Content::Held(Val::Boxed(this.object.clone())));
            self.frame_mut().instance = this.instance;
            if body.members_used > 0 {
                self.frame_mut().members = self.load_word(this.instance, layout.instance_members, alias::FIXED);
            }
            class = this.script;
        }
        if body.uses_class {
            let id = self.load_word(class, layout.object_id, alias::FIXED);
            let class = self.object_value(id, class, Owner::Lasting);
            self.state.set(first + CLASS_SLOT, Content::Held(Val::Boxed(class)));
        }
        let defarg = self.int((snapshot.parameters.len() - call.arguments.len()) as i64);
        for (index, argument) in call.arguments.into_iter().enumerate() {
            self.state.set(first + FIRST_LOCAL + index, Content::Held(argument));
        }
        for &(slot, ty) in &snapshot.temporaries {
            self.state.set(first + slot, Content::Dead(Some(ty)));
        }
        let frame = self.frame_mut();
        (frame.this, frame.class, frame.defarg) = (call.this, class, defarg);
        (frame.locked_id, frame.delivery) = (call.locked_id, call.delivery);
    }

    /// Translates the current frame, starting at this node.
    pub fn run_frame(&mut self, start: usize) {
        self.frame_mut().node = start;
        self.goto(start);
        self.run_nodes(0, self.frame().profile.body.nodes.len());
    }

    /// Translates a call in place. If it can return, its result is then the last slot.
    pub fn inline(&mut self, call: Call) -> Option<usize> {
        let result = self.scratch_cell();
        let caller = (std::mem::take(&mut self.assumed), self.path.len());
        self.path.extend([self.frame().node, call.profile.function]);
        self.tally.inlined_nodes += weight_of(&call.profile);
        self.begin_call(call, result);
        self.run_frame(0);
        let mut frame = self.frames.pop().expect("the frame was pushed");
        self.cells.truncate(frame.first_slot);
        self.assumed = caller.0;
        self.path.truncate(caller.1);
        if frame.returns.is_empty() {
            self.cells.pop();
            return None;
        }
        self.align_unbuilt(&mut frame.returns);
        self.merge(frame.returns);
        Some(self.cells.len() - 1)
    }

    pub fn describe_frame(&mut self, index: usize) {
        if std::mem::replace(&mut self.state.frames[index].described, true) {
            return;
        }
        let (layout, frame) = (self.layout(), &self.frames[index]);
        let (descriptor, result, profile) =
            (frame.descriptor, self.cells[frame.result_slot()].pointer, frame.profile.clone());
        let fields = [
            (Access::I64, layout.frame_instance, frame.instance),
            (Access::I64, layout.frame_script, frame.class),
            (Access::I64, layout.frame_members, frame.members),
            (Access::I64, layout.frame_locked_id, frame.locked_id),
            (Access::I32, layout.frame_defarg, frame.defarg),
            (Access::I64, layout.frame_function, self.symbol(profile.function, || profile.body.snapshot.name.clone())),
            (Access::I64, layout.frame_stack, self.address(descriptor.plus(layout.frame_bytes))),
            (Access::I64, layout.frame_result, self.address(result)),
            (Access::I64, layout.frame_state, self.int(0)),
            (Access::I32, layout.frame_member_count, self.int(profile.body.members_used as i64)),
        ];
        for (access, offset, value) in fields {
            self.store_at(access, descriptor.plus(offset), value, alias::AREA);
        }
    }

    pub fn link_frame(&mut self, index: usize) {
        if !self.state.frames[index].linked {
            self.describe_frame(index);
            self.call_on_frame(self.helpers().link, index);
            self.state.frames[index].linked = true;
        }
    }

    fn call_on_frame(&mut self, helper: i64, index: usize) {
        let descriptor = self.address(self.frames[index].descriptor);
        self.call(helper, &[descriptor], Effects { reads: alias::AREA, writes: alias::RUNTIME });
    }

    /// Makes the engine's call stack right, for code that may look at it.
    pub fn link_frames(&mut self) {
        if !self.layout().tracks_calls {
            return;
        }
        for index in 0..self.frames.len() {
            if !self.frames[index].leaving {
                self.link_frame(index);
                self.store_line(index);
            }
        }
    }

    /// Puts every named variable in memory, if a debugger may read it.
    pub fn show_locals(&mut self) {
        for index in 0..self.frames.len() {
            let frame = &self.frames[index];
            let (first, named) =
                (frame.first_slot, if frame.leaving { 0..0 } else { frame.profile.body.watched.clone() });
            for slot in named.map(|slot| first + slot) {
                match self.state.content(slot) {
                    Content::Held(Val::Plain(plain)) if Types::POOLED.has(plain.ty) => self.own(slot),
                    _ => self.expose(slot),
                }
            }
        }
    }

    fn store_line(&mut self, index: usize) {
        let frame = &self.frames[index];
        if let Content::Held(line) = self.state.content(frame.line_slot()) {
            self.store_at(Access::I32, frame.descriptor.plus(self.layout().frame_line), line.parts()[0], alias::AREA);
        }
    }

    /// Ends the current frame, whose result slot is set.
    pub fn return_from_frame(&mut self) {
        let index = self.frames.len() - 1;
        let (first, result, line) = (self.frame().first_slot, self.frame().result_slot(), self.frame().line_slot());
        if self.frame().vm_owned {
            return self.return_to_vm();
        }
        if std::mem::take(&mut self.state.frames[index].linked) {
            self.call_on_frame(self.helpers().unlink, index);
        }
        self.frame_mut().leaving = true;
        for slot in (first + FIRST_LOCAL..line).chain([first + SELF_SLOT, first + CLASS_SLOT, first + NIL_SLOT]) {
            self.vacate(slot);
        }
        self.frame_mut().leaving = false;
        self.state.slots.truncate(first);
        self.state.frames.pop();

        if index > 0 {
            // A constant goes when its script is reloaded, which can happen while only the caller runs.
            let foreign = self.is_foreign(index);
            if self.unbuilt_in(result).is_none()
                && let Some(boxed) = self.state.slots[result].content.borrowed()
                && foreign
                && boxed.owner == Owner::Lasting
                && !boxed.types.within(Types::TRIVIAL)
            {
                boxed.owner = Owner::Heap;
            }
            let edge = self.park();
            return self.frame_mut().returns.push(edge);
        }
        let status = match (self.kind, self.state.content(result).clone()) {
            (EntryKind::Direct(_), Content::Held(value)) => self.tag_of(&value),
            (EntryKind::Direct(_), _) => self.load_tag(self.cells[result]),
            _ => self.int(1),
        };
        self.own(result);
        self.b.ret(Some(status));
    }

    /// Leaves each slot fit for the VM's epilogue.
    fn return_to_vm(&mut self) {
        let (first, line) = (self.frame().first_slot, self.frame().line_slot());
        self.own(self.frame().result_slot());
        self.forget_dead_values(None);
        for slot in first + NIL_SLOT..line {
            match self.state.content(slot) {
                Content::Owned(_) => {}
                content if content.types().meets(Types::HOLDING_OBJECTS) => self.own(slot),
                _ if self.state.slots[slot].tag.is_some_and(|ty| Types::TRIVIAL.has(ty)) => {}
                _ => self.expose_tag(slot, Type::Nil),
            }
        }
        self.store_line(0);
        let (finished, ran) = (self.int(FINISHED.into()), self.int(1));
        self.store_at(Access::I32, self.frame().descriptor.plus(self.layout().frame_ip), finished, alias::AREA);
        self.b.ret(Some(ran));
    }
}
