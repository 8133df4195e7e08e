//! Guards, and the recipes from which the runtime rebuilds frames when one fails.

use std::sync::Arc;

use ssa_backend::Value;

use super::Translator;
use super::emit::Pointer;
use super::frames::Frame;
use super::state::{Content, Val};
use super::unbuilt::Part;
use crate::bytecode::Body;
use crate::engine::{Address, FINISHED};
use crate::feedback::ExitReason;
use crate::types::Type;

/// How to make a slot's memory a proper Variant. The values named here come with the exit, in order.
#[derive(Clone, Copy, Debug)]
pub enum SlotRecipe {
    /// It is one already.
    Keep,
    /// With this tag, or if none is relied on, the one that the slot starts with.
    Default(Option<Type>),
    /// From the type's lanes.
    Plain(Type),
    /// From a tag and the words of a payload, which need a count.
    Boxed,
    /// As `Boxed` if the memory holds null, and otherwise as `Keep`.
    MaybeOwned,
}

/// An unbuilt value that an exit builds. Its values are the address of its members' memory, and those of the members.
#[derive(Debug)]
pub struct ValueRecipe {
    pub builder: Address,
    /// With the subject.
    pub members: Vec<SlotRecipe>,
}

/// An exit's values are the root's depth, those of its unbuilt values, and then, for each frame: the address of its `GdjitFrame`;
/// unless the VM owns it, its instance, script, members, result, locked id and `defarg`; its line;
/// and those of its slots.
#[derive(Debug)]
pub struct FrameRecipe {
    pub function: Address,
    pub body: Arc<Body>,
    pub vm_owned: bool,
    pub linked: bool,
    /// Where the VM goes on. For a caller, that is after the call.
    pub ip: i32,
    /// The caller's slot that takes the result.
    pub delivery: Option<usize>,
    pub slots: Vec<SlotRecipe>,
}

/// Where one of an exit's values comes from. Only those that vary are given to the backend, once each.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// An index into the values that the backend delivers.
    State(u16),
    /// An index into `Notes::constants`.
    Constant(u32),
    /// An offset in the stack area, whose address is the first value delivered.
    Area(i32),
    /// A part of one of the exit's unbuilt values.
    Unbuilt(u8, Part),
}

#[derive(Debug)]
pub struct Exit {
    pub sources: Vec<Source>,
    pub reason: ExitReason,
    /// The node of the innermost frame that is to blame.
    pub node: usize,
    pub generation: u32,
    pub unbuilt: Vec<ValueRecipe>,
    /// Outermost first.
    pub frames: Vec<FrameRecipe>,
}

impl Translator<'_> {
    /// Leaves unless the condition is non-zero. The current instruction must not have had an effect yet.
    pub fn guard(&mut self, condition: Value, reason: ExitReason) {
        if self.b.as_int(condition).is_some_and(|known| known != 0) {
            return;
        }
        if let Some(decline) = self.decline {
            let passed = self.b.label();
            self.b.branch(condition, passed, decline);
            return self.b.place(passed);
        }
        let (exit, values) = self.describe_exit(reason);
        self.b.guard(condition, exit, &values);
    }

    pub fn exit(&mut self, reason: ExitReason) {
        let (exit, values) = self.describe_exit(reason);
        self.b.exit(exit, &values);
    }

    fn describe_exit(&mut self, reason: ExitReason) -> (u32, Vec<Value>) {
        let count = self.constructing.unwrap_or(self.frames.len());
        // Whatever a constructor lacks, its `new` is to blame.
        let reason = if count < self.frames.len() && reason.is_speculative() { ExitReason::Check } else { reason };
        if let Some(constructor) = self.frames.get(count) {
            // The exit knows nothing of the new object and its constructors' frames, so these must own nothing.
            let mut hidden =
                self.unbuilt[self.unbuilt.len() - 1].members.clone().chain(constructor.result_slot()..self.cells.len());
            if !hidden.all(|slot| self.state.is_free(slot)) {
                self.escape(self.unbuilt.len() - 1);
            }
        }
        self.tally.exits += 1;
        // The code of this pass will be thrown away.
        if self.plan.changed {
            return (0, Vec::new());
        }
        let mut values = Vec::new();
        let mut frames = Vec::with_capacity(count);
        let no_line = self.int(0);
        for (index, frame) in self.frames[..count].iter().enumerate() {
            values.push(frame.descriptor);
            if !frame.vm_owned {
                values.extend([frame.instance, frame.class, frame.members].map(Pointer::to));
                values.extend([
                    self.cells[frame.result_slot()].pointer,
                    Pointer::to(frame.locked_id),
                    Pointer::to(frame.defarg),
                ]);
            }
            values.push(Pointer::to(match self.state.content(frame.line_slot()) {
                Content::Held(line) => line.parts()[0],
                _ => no_line,
            }));

            let (body, innermost) = (&frame.profile.body, index + 1 == count);
            let resume_at =
                if innermost { frame.resume_at } else { body.nodes[frame.node].next.expect("calls return") };
            frames.push(FrameRecipe {
                function: frame.profile.function,
                body: body.clone(),
                vm_owned: frame.vm_owned,
                linked: self.state.frames[index].linked,
                ip: if innermost && reason == ExitReason::Error { FINISHED } else { body.nodes[resume_at].ip as i32 },
                delivery: frame.delivery,
                slots: (frame.first_slot..frame.line_slot())
                    .map(|slot| self.describe_slot(slot, &mut values))
                    .collect(),
            });
        }

        let mut unbuilt: Vec<usize> = values.iter().filter_map(|value| Some(self.as_unbuilt(value.base)?.0)).collect();
        unbuilt.sort_unstable();
        unbuilt.dedup();
        let mut first_values = vec![Pointer::to(self.root_depth())];
        let recipes = unbuilt.iter().map(|&index| self.describe_value(index, &mut first_values)).collect();

        let mut state = vec![self.b.stack()];
        let source = |value: Pointer| match self.as_unbuilt(value.base) {
            Some((index, part)) => Source::Unbuilt(unbuilt.partition_point(|&other| other < index) as u8, part),
            None => self.source_of(value, &mut state),
        };
        let sources = first_values.into_iter().chain(values).map(source).collect();
        let Frame { node, ref profile, .. } = self.frames[count - 1];
        let generation = profile.feedback.sites[node].generation;
        self.notes.exits.push(Exit { sources, reason, node, generation, unbuilt: recipes, frames });
        (self.notes.exits.len() as u32 - 1, state)
    }

    fn describe_slot(&self, slot: usize, values: &mut Vec<Pointer>) -> SlotRecipe {
        match self.state.content(slot) {
            Content::Owned(_) => SlotRecipe::Keep,
            Content::Dead(ty) => SlotRecipe::Default(*ty),
            Content::Held(value) => {
                values.extend(value.parts().into_iter().map(Pointer::to));
                match value {
                    Val::Plain(plain) => SlotRecipe::Plain(plain.ty),
                    Val::Boxed(_) if self.state.slots[slot].maybe_owned => SlotRecipe::MaybeOwned,
                    Val::Boxed(_) => SlotRecipe::Boxed,
                }
            }
        }
    }

    fn describe_value(&mut self, index: usize, values: &mut Vec<Pointer>) -> ValueRecipe {
        let (kind, slots) = (self.unbuilt[index].kind.clone(), self.unbuilt[index].members.clone());
        values.push(self.cells[slots.start].pointer);
        let members =
            slots.map(|slot| self.describe_slot(slot, values)).chain([SlotRecipe::Plain(Type::Int)]).collect();
        values.push(Pointer::to(self.subject_of(&kind).parts()[0]));
        ValueRecipe { builder: kind.builder(self.helpers()) as Address, members }
    }

    fn source_of(&mut self, value: Pointer, state: &mut Vec<Value>) -> Source {
        if value.base == state[0] {
            return Source::Area(value.offset);
        }
        let value = self.address(value);
        if let Some(constant) = self.b.as_int(value) {
            let constants = &mut self.notes.constants;
            return Source::Constant(*self.constant_indices.entry(constant).or_insert_with(|| {
                constants.push(constant);
                constants.len() as u32 - 1
            }));
        }
        let index = state.iter().position(|&known| known == value).unwrap_or_else(|| {
            state.push(value);
            state.len() - 1
        });
        Source::State(index.try_into().expect("frames have a limited number of slots"))
    }
}
