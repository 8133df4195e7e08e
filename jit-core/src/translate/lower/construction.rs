//! `new` on a script.
//!
//! If the object can stay unbuilt, its constructors are inlined, and may do nothing but compute the members. So a
//! guard that fails in one sends the VM back to the `new`. Otherwise the engine makes the object and runs its
//! initialisers, and `_init` is a call like any other.

use ssa_backend::{Alias, Effects};

use super::super::control::Flow;
use super::super::frames::This;
use super::super::operands::reads_member;
use super::super::state::{Boxed, Content, Owner, Slot, Val};
use super::super::unbuilt::Kind;
use super::super::{Translator, alias};
use super::Lowered;
use super::maths::INERT;
use crate::bytecode::{Node, Op, Place, SELF_SLOT};
use crate::engine::{Action, Address, Recipe};
use crate::feedback::{ExitReason, Target};
use crate::types::{Type, Types};

/// The engine code that this file stands for.
const BODIES: &[&str] = &["GDScript::_super_constructor", "GDScript::_super_implicit_constructor"];

/// Whether an instruction could be one that [`Translator::only_computes`].
fn may_only_compute(node: &Node) -> bool {
    use Op::*;
    matches!(node.op, Line | Jump | JumpIf(_) | JumpToDefault | Return | ReturnTyped(_) | End | Adjust(_))
        || matches!(node.op, Assign | AssignNull | AssignBool(_) | AssignTyped(_) | Operator | Construct | Cast(_))
        || matches!(node.op, Call { .. } | CallSuper | GetNamed | SetNamed)
}

/// Whether an instruction of an initialiser runs no other script, and changes nothing but the new object.
fn is_quiet(node: &Node) -> bool {
    use Op::*;
    let is_inert = |input: usize| node.operands[input].noted.is_some_and(|ty| INERT.has(ty));
    matches!(node.op, Line | End | Return | Adjust(_) | Assign | AssignNull | AssignBool(_) | AssignTyped(_))
        || matches!(node.op, ConstructArray { .. } | ConstructDictionary | ConstructTypedDictionary)
        || (matches!(node.op, Construct | Operator) && node.validated && node.inputs().all(is_inert))
}

impl Translator<'_> {
    pub(super) fn lower_new(&mut self, node: &Node, recipe: &Recipe, arguments: Vec<Val>) -> Lowered {
        let output = self.output_slot(node)?;
        let takes_arguments = recipe.constructor.is_some() || arguments.is_empty();
        if !takes_arguments || !self.has_room_for_frame() || !self.are_current(BODIES) {
            return None;
        }
        let mut constructors = recipe.initialisers.iter().chain(&recipe.constructor);
        let suits = recipe.plain && self.site().targets.len() == 1 && self.may_stay_unbuilt();
        if suits
            && constructors.all(|&function| self.all_nodes(function, may_only_compute))
            && let Some(object) =
                self.new_unbuilt(&Kind::Object { script: recipe.script }, &vec![Val::nil(); recipe.members])
        {
            let index = self.unbuilt.len() - 1;
            let flow = self.construct_unbuilt(node, recipe, object, arguments, output);
            flow.is_none().then(|| self.escape(index));
            return flow;
        }
        self.construct(node, recipe, arguments, output?)
    }

    /// Whether every instruction of the function passes the test.
    pub(super) fn all_nodes(&mut self, function: Address, test: fn(&Node) -> bool) -> bool {
        self.program.profile(function).is_some_and(|profile| profile.body.nodes.iter().all(test))
    }

    /// Initialisers that only compute can still print an error, which shows the call stack.
    pub fn prepare_for_initialisers(&mut self) {
        self.link_frames();
        self.show_locals();
        self.set_depth();
    }

    /// The output takes the object before `_init` runs, so that an exit from that finds it there.
    fn construct(&mut self, node: &Node, recipe: &Recipe, arguments: Vec<Val>, output: usize) -> Lowered {
        let quiet = !self.cx.assumptions.errors_observed
            && !self.layout().debugger
            && recipe.initialisers.iter().all(|&function| self.all_nodes(function, is_quiet));
        // Other initialisers could change or free an argument, after its guards.
        let is_fixed = |value: &Val| value.plain().is_some() || value.types() == Type::String.into();
        let is_input =
            self.reads_slot(node, output) || arguments.iter().any(|value| value.owner() == Owner::Slot(output));
        if is_input || (!quiet && (reads_member(node) || !arguments.iter().all(is_fixed))) {
            return None;
        }
        // What the output holds now would go too early. So would what it borrows, if a constructor drops the owner.
        let is_borrowed = matches!(self.state.content(output), Content::Held(old) if old.owner() == Owner::Heap);
        let may_lose_owner =
            is_borrowed && !(quiet && recipe.constructor.is_none_or(|function| self.all_nodes(function, is_quiet)));
        if (may_lose_owner || !self.is_free(output)) && self.state.content(output).types().meets(Types::HOLDING_OBJECTS)
        {
            if self.site().has_failed(ExitReason::Type) {
                return None;
            }
            self.narrow(output, Types::TRIVIAL)?;
        }

        let (zero, script) = (self.int(0), self.symbol(recipe.script, || "script".into()));
        let mut constructor = None;
        if let Some(function) = recipe.constructor {
            let profile =
                self.program.profile(function).filter(|profile| profile.body.members_used <= recipe.members)?;
            let mut call = self.conform_arguments(profile, arguments)?;
            call.this = Some(This { object: self.object_value(zero, zero, Owner::Lasting), instance: zero, script });
            constructor = Some((self.choose_route(&mut call)?, call));
        }
        self.guard_depth();

        self.vacate(output);
        let effects = if quiet {
            self.link_frames();
            Effects { reads: Alias::ALL, writes: self.cells[output].aliases() | alias::RUNTIME }
        } else {
            self.before_opaque_call();
            Effects::ANY
        };
        let arguments = [self.address(self.cells[output].pointer), script, self.current_depth()];
        self.call(self.helpers().new_object, &arguments, effects);
        self.state.slots[output] = Slot::new(Content::Owned(Type::Object.into()));
        let Some((route, mut call)) = constructor else { return Some(Flow::Next) };
        let object = self.slot_value(output).into_boxed()?;
        let instance = self.load_word(object.object(), self.layout().object_instance, alias::FIXED);
        call.this = Some(This { object, instance, script });
        self.make_call(node, call, route, None)
    }

    fn construct_unbuilt(
        &mut self,
        node: &Node,
        recipe: &Recipe,
        object: Boxed,
        arguments: Vec<Val>,
        output: Option<usize>,
    ) -> Lowered {
        let instance = self.load_word(object.object(), self.layout().object_instance, alias::FIXED);
        let (this, unlocked) =
            (This { object, instance, script: self.symbol(recipe.script, || "script".into()) }, self.int(0));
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
        let takes_values =
            || node.inputs().all(|index| self.predict(node, index).within(Types::TRIVIAL.or(Types::POOLED)));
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
