//! Guards, and the recipes from which the runtime rebuilds frames when one fails.

use std::sync::Arc;

use ssa_backend::Value;

use super::Translator;
use super::state::{Content, Val};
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
    /// From a tag and two words, which need a count.
    Boxed,
}

/// An exit's values are the root's depth and then, for each frame: the address of its `GdjitFrame`;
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

#[derive(Debug)]
pub struct Exit {
    pub reason: ExitReason,
    /// The node of the innermost frame that is to blame.
    pub node: usize,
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
        let mut values = vec![self.root_depth()];
        let mut frames = Vec::with_capacity(self.frames.len());
        for index in 0..self.frames.len() {
            let (descriptor, result) = (self.frames[index].descriptor, self.cells[self.frames[index].result_slot()].pointer);
            let (descriptor, result, no_line) = (self.address(descriptor), self.address(result), self.int(0));
            let frame = &self.frames[index];
            values.push(descriptor);
            if !frame.vm_owned {
                values.extend([frame.instance, frame.class, frame.members, result, frame.locked_id, frame.defarg]);
            }
            values.push(match self.state.content(frame.line_slot()) {
                Content::Held(line) => line.parts()[0],
                _ => no_line,
            });

            let describe_slot = |slot: usize| match self.state.content(slot) {
                Content::Owned(_) => SlotRecipe::Keep,
                Content::Dead(ty) => SlotRecipe::Default(*ty),
                Content::Held(value) => {
                    values.extend(value.parts());
                    if let Val::Plain(plain) = value { SlotRecipe::Plain(plain.ty) } else { SlotRecipe::Boxed }
                }
            };
            let (body, innermost) = (&frame.profile.body, index + 1 == self.frames.len());
            let resume_at = if innermost { frame.resume_at } else { body.nodes[frame.node].next.expect("calls return") };
            frames.push(FrameRecipe {
                function: frame.profile.function,
                body: body.clone(),
                vm_owned: frame.vm_owned,
                linked: self.state.frames[index].linked,
                ip: if innermost && reason == ExitReason::Error { FINISHED } else { body.nodes[resume_at].ip as i32 },
                delivery: frame.delivery,
                slots: (frame.first_slot..frame.line_slot()).map(describe_slot).collect(),
            });
        }
        self.notes.exits.push(Exit { reason, node: self.frame().node, frames });
        (self.notes.exits.len() as u32 - 1, values)
    }
}
