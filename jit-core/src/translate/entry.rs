//! The ways into a procedure.

use std::sync::Arc;

use ssa_backend::{Access, Cond, Type as Ty, Value};

use super::emit::Pointer;
use super::frames::{Call, This};
use super::memory::Cell;
use super::merge::Form;
use super::operands::worth_guarding;
use super::state::{Boxed, Content, Owner, Val};
use super::{Translator, alias};
use crate::bytecode::{FIRST_LOCAL, SELF_SLOT};
use crate::engine::DataType;
use crate::feedback::{ExitReason, Profile};
use crate::types::{Type, Types};

/// How a direct call passes one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    /// A value of unknown type is passed as bits.
    pub ty: Option<Type>,
    /// Whether the callee has to protect it.
    pub from_heap: bool,
}

impl Argument {
    /// Takes any value that is not a pooled one in registers.
    pub const ANY: Self = Self { ty: None, from_heap: true };

    pub(super) fn form(self) -> Form {
        match self.ty {
            Some(ty) if ty.lanes().is_some() => Form::Plain(ty),
            ty => Form::Boxed(
                ty.map_or(Types::ALL, Types::from),
                if self.from_heap { Owner::Heap } else { Owner::Lasting },
            ),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub this: Option<Argument>,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum EntryKind {
    /// `(frame, depth)` continues a frame at this position. Returns 0 if the frame's types do not suit it.
    Frame { ip: u32, has_instance: bool },
    /// `(instance, arguments, result, depth)` takes a call from the engine that leaves
    /// this many arguments to their defaults. Returns 0 if the VM has to.
    Engine { has_instance: bool, missing: usize },
    /// `(result, depth, [instance, id, object,] arguments...)` takes a call from machine code, which has
    /// checked the arguments. Returns the result's tag.
    Direct(Signature),
}

impl EntryKind {
    pub(super) fn parameter_types(&self) -> Vec<Ty> {
        match self {
            Self::Frame { .. } => vec![Ty::I64; 2],
            Self::Engine { .. } => vec![Ty::I64; 4],
            Self::Direct(signature) => {
                let mut types = vec![Ty::I64; 2 + usize::from(signature.this.is_some())];
                types.extend(
                    signature.this.iter().chain(&signature.arguments).flat_map(|argument| argument.form().registers()),
                );
                types
            }
        }
    }
}

impl Translator<'_> {
    pub fn translate_root(&mut self, profile: &Arc<Profile>) {
        // Merges name their own phis, so the builder's variables stay unused.
        self.b.env.clear();
        let decline = self.b.label();
        self.b.mark_cold(decline);
        self.decline = Some(decline);
        let start = match self.kind {
            &EntryKind::Frame { ip, has_instance } => self.enter_frame(profile, ip, has_instance),
            &EntryKind::Engine { has_instance, missing } => self.enter_from_engine(profile, has_instance, missing),
            EntryKind::Direct(signature) => self.enter_directly(profile, signature),
        };
        self.decline = None;
        self.run_frame(start);
        self.b.place(decline);
        let declined = self.int(0);
        self.b.ret(Some(declined));
    }

    fn enter_frame(&mut self, profile: &Arc<Profile>, ip: u32, has_instance: bool) -> usize {
        let (layout, descriptor) = (self.layout(), self.b.param(0));
        self.depth = Some(self.b.param(1));
        let [instance, script, members, stack, result] =
            [layout.frame_instance, layout.frame_script, layout.frame_members, layout.frame_stack, layout.frame_result]
                .map(|offset| self.load_word(descriptor, offset, alias::FIXED));
        let [line, defarg, member_count] = [layout.frame_line, layout.frame_defarg, layout.frame_member_count]
            .map(|offset| self.b.load(Access::I32, descriptor, offset, alias::AREA));
        if layout.debug {
            let enough = self.test(Cond::Ge, member_count, profile.body.members_used as i64);
            self.guard(enough, ExitReason::Check);
        }

        self.push_frame(profile, Pointer::to(descriptor), Cell::new(Pointer::to(result), alias::AREA));
        self.push_slots(Pointer::to(stack), alias::VM_SLOTS, Content::Owned(Types::ALL), line);
        self.state.frames[0] = super::state::Visibility { described: true, linked: true };
        let first = self.frame().first_slot;
        let seen = profile.feedback.entries.get(&ip).cloned().unwrap_or_default();
        for (index, &types) in seen.iter().enumerate() {
            self.narrow(first + index, worth_guarding(types));
        }

        let mut this = None;
        if has_instance {
            // Self is a null object while it is being deleted.
            let own = self.slot_value(first + SELF_SLOT);
            let object = self.guard_types(&own, Type::Object.into()).and_then(Val::into_boxed);
            this = object.map(|object| This { object, instance, script });
        }
        let frame = self.frame_mut();
        (frame.vm_owned, frame.this, frame.members, frame.class, frame.defarg) = (true, this, members, script, defarg);
        if has_instance {
            frame.instance = instance;
        }
        profile.body.entries[&ip]
    }

    fn enter_from_engine(&mut self, profile: &Arc<Profile>, has_instance: bool, missing: usize) -> usize {
        let [instance, pointers, result, depth] = [0, 1, 2, 3].map(|index| self.b.param(index));
        self.depth = Some(depth);
        let as_compiled = self.test(if has_instance { Cond::Ne } else { Cond::Eq }, instance, 0);
        self.guard(as_compiled, ExitReason::Receiver);
        let this = has_instance.then(|| self.this_from_engine(instance));
        if let Some(this) = &this {
            self.guard_member_count(profile, this);
        }

        let seen = profile.feedback.entries.get(&0);
        let mut arguments = Vec::new();
        let parameters = &profile.body.snapshot.parameters;
        for (index, declared) in parameters[..parameters.len() - missing].iter().enumerate() {
            let pointer = Pointer::to(self.load_word(pointers, 8 * index as i32, alias::AREA));
            // The caller may point at anything, a member of ours too.
            let cell = Cell::new(pointer, ssa_backend::Alias::ALL);
            let types = match *declared {
                // The VM has converted an integer by the time that it records the call.
                DataType::Builtin(Type::Float) => Types::of(&[Type::Int, Type::Float]),
                DataType::Builtin(ty) => ty.into(),
                _ => seen.map_or(Types::ALL, |seen| worth_guarding(seen[FIRST_LOCAL + index])),
            };
            self.guard_cell(cell, Types::ALL, types);
            let value = self.load_cell(cell, types, Owner::Heap);
            let checked = self.conform(&value, declared, true);
            let checks_out = self.int(checked.is_some().into());
            self.guard(checks_out, ExitReason::Type);
            arguments.push(checked.unwrap_or(value));
        }
        self.begin_root_call(profile, this, arguments, result)
    }

    fn this_from_engine(&mut self, instance: Value) -> This {
        let layout = self.layout();
        let [id, object, script] = [layout.instance_owner_id, layout.instance_owner, layout.instance_script]
            .map(|offset| self.load_word(instance, offset, alias::FIXED));
        let object = self.object_value(id, object, Owner::Heap);
        self.guard_ordinary_count(&object);
        This { object, instance, script }
    }

    /// Taking a reference to an object is not neutral if it is dying or has never had one.
    pub fn guard_ordinary_count(&mut self, object: &Boxed) {
        let (layout, counted) = (self.layout(), self.is_counted(object));
        self.when(counted, false, |t| {
            for (offset, cond) in [(layout.counted_count, Cond::Ne), (layout.counted_unclaimed, Cond::Eq)] {
                let count = t.b.load(Access::U32, object.object(), offset, alias::OBJECTS);
                let ordinary = t.test(cond, count, 0);
                t.guard(ordinary, ExitReason::Receiver);
            }
        });
    }

    fn enter_directly(&mut self, profile: &Arc<Profile>, signature: &Signature) -> usize {
        let parameters: Vec<Value> = (0..self.kind.parameter_types().len()).map(|index| self.b.param(index)).collect();
        self.depth = Some(parameters[1]);
        let mut registers = parameters[2 + usize::from(signature.this.is_some())..].iter().copied();
        let mut values = Vec::new();
        for argument in signature.this.iter().chain(&signature.arguments) {
            if let Content::Held(value) = self.content_from(argument.form(), &mut registers) {
                values.push(value);
            }
        }
        let this = signature.this.and_then(|_| values.remove(0).into_boxed()).map(|object| {
            let script = self.load_word(parameters[2], self.layout().instance_script, alias::FIXED);
            This { object, instance: parameters[2], script }
        });
        self.begin_root_call(profile, this, values, parameters[0])
    }

    fn begin_root_call(
        &mut self,
        profile: &Arc<Profile>,
        this: Option<This>,
        arguments: Vec<Val>,
        result: Value,
    ) -> usize {
        let call = Call { profile: profile.clone(), this, arguments, locked_id: self.int(0), delivery: None };
        self.begin_call(call, Cell::new(Pointer::to(result), alias::AREA));
        0
    }
}
