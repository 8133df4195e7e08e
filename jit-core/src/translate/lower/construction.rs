//! `new` on a script whose object can stay unbuilt.
//!
//! Its constructors are inlined, and may do nothing but compute the members. So a guard that fails in one
//! sends the VM back to the `new`.

use super::super::Translator;
use super::super::control::Flow;
use super::super::state::{Content, Val};
use super::Lowered;
use crate::bytecode::{Node, Op, Place, SELF_SLOT};
use crate::engine::{Action, Recipe};
use crate::feedback::Target;
use crate::types::Types;

/// The engine code that this file stands for.
const BODIES: &[&str] = &["GDScript::_super_constructor", "GDScript::_super_implicit_constructor"];

impl Translator<'_> {
    pub(super) fn lower_new(&mut self, node: &Node, recipe: &Recipe, arguments: Vec<Val>) -> Lowered {
        let output = self.output_slot(node)?;
        let takes_arguments = recipe.constructor.is_some() || arguments.is_empty();
        if !takes_arguments || !self.has_room_for_frame() || !self.are_current(BODIES) {
            return None;
        }
        let (this, unlocked) = (self.new_unbuilt(recipe.script, recipe.members)?, self.int(0));
        let initialisers = recipe.initialisers.iter().map(|&function| (function, Vec::new()));
        let calls: Vec<_> = initialisers
            .chain(recipe.constructor.map(|function| (function, arguments)))
            .map(|(function, arguments)| {
                let profile = self.program.profile(function)?;
                self.prepare_call(profile, Some(this.clone()), arguments, unlocked, None)
            })
            .collect::<Option<_>>()?;

        let cell = self.scratch_cell();
        let object = self.push_temporary(cell, Content::Held(Val::Boxed(this.object)));
        self.constructing = Some(self.frames.len());
        let returned = calls.into_iter().all(|call| self.inline(call).map(|_| self.drop_temporary()).is_some());
        self.constructing = None;
        if !returned {
            self.cells.pop();
            return Some(Flow::Done);
        }
        self.deliver(node, object, output);
        Some(Flow::Next)
    }

    /// Whether an instruction of a constructor can be run a second time, and touches no other object.
    pub(super) fn only_computes(&self, node: &Node) -> bool {
        let takes_values = || node.inputs().all(|index| self.predict(node, index).within(Types::TRIVIAL));
        let on_self = node.access().is_some_and(|(_, receiver, _)| receiver == Place::Slot(SELF_SLOT));
        let is_own = |target: &Target| matches!(target.resolution.action, Action::Member(_) | Action::Function(_));
        match node.op {
            Op::Call { .. } | Op::GetNamed | Op::SetNamed if on_self => self.site().targets.iter().all(is_own),
            Op::Line | Op::Jump | Op::JumpToDefault | Op::Return | Op::End | Op::CallSuper | Op::Adjust(_) => true,
            Op::Assign | Op::AssignNull | Op::AssignBool(_) | Op::AssignTyped(_) | Op::ReturnTyped(_) => true,
            Op::JumpIf(_) | Op::Operator | Op::Construct | Op::Cast(_) | Op::GetNamed | Op::SetNamed => takes_values(),
            _ => false,
        }
    }
}
