//! The lowering that every instruction has: put its operands in memory, and let the VM run it.

use ssa_backend::{Cond, Effects};

use super::Translator;
use super::control::Flow;
use super::state::{Boxed, Content, Owner, Slot, Val};
use crate::bytecode::{Check, FIRST_LOCAL, Node, Op, Role};
use crate::feedback::ExitReason;
use crate::types::{Type, Types};

impl Translator<'_> {
    pub fn step(&mut self, node: &Node) -> Flow {
        let body = self.frame().profile.body.clone();
        self.notes.stepped.push((self.frame().profile.function, self.frame().node));
        self.before_opaque_call();
        if node.op == Op::Await {
            (self.frame().first_slot + FIRST_LOCAL..self.frame().line_slot()).for_each(|slot| self.own(slot));
        }
        let changed: Vec<(usize, Types)> =
            (0..node.operands.len()).filter_map(|index| self.prepare_change(node, index)).collect();
        for index in node.inputs() {
            if let Some(slot) = self.slot_of(node, index) {
                self.expose(slot);
                if node.validated && node.operands[index].noted.is_some_and(|ty| ty != Type::Nil) {
                    self.blank_if_null(slot);
                }
            }
        }

        self.describe_frame(self.frames.len() - 1);
        let arguments = [self.address(self.frame().descriptor), self.int(node.ip.into()), self.current_depth()];
        let reached = self.call_for_word(self.helpers().step, &arguments, Effects::ANY);
        for (slot, types) in changed {
            self.state.slots[slot] = Slot::new(Content::Owned(types));
        }

        let jumps = if node.op == Op::Await { &[][..] } else { &node.jumps };
        let is_at = |t: &mut Self, target: usize| t.test(Cond::Eq, reached, body.nodes[target].ip.into());
        for &target in jumps {
            let jumped = is_at(self, target);
            self.branch_off(jumped, |t| t.goto(target));
        }
        let ended = |t: &mut Self| {
            t.state.set(t.frame().result_slot(), Content::Owned(Types::ALL));
            t.return_from_frame();
        };
        let Some(next) = node.next else {
            ended(self);
            return Flow::Done;
        };
        if node.op == Op::Await {
            let suspended = self.test(Cond::Lt, reached, 0);
            self.branch_off(suspended, ended);
        } else {
            let went_on = is_at(self, next);
            self.guard(went_on, ExitReason::Error);
        }
        for (index, operand) in node.operands.iter().enumerate() {
            if !matches!(operand.role, Role::Read | Role::Ignored) {
                self.refine(node, index);
            }
        }
        Flow::Next
    }

    /// An untyped getter can give null to an instruction that reads its payload as another type's.
    fn blank_if_null(&mut self, slot: usize) {
        let (cell, types) = (self.cells[slot], self.state.content(slot).types());
        if types.has(Type::Nil) {
            let tag = self.load_tag(cell);
            let is_null = self.tag_is(tag, types, Type::Nil.into());
            let blank = Val::Boxed(Boxed { types: Types::ALL, tag, words: self.words(&[]), owner: Owner::Lasting });
            self.when(is_null, true, |t| t.store_payload(cell, &blank));
        }
    }

    /// Readies a slot that the VM is about to change. Returns it with the types that it can have afterwards.
    fn prepare_change(&mut self, node: &Node, index: usize) -> Option<(usize, Types)> {
        let (slot, role) = (self.slot_of(node, index)?, node.operands[index].role);
        let types = self.state.content(slot).types();
        let iterates = matches!(node.op, Op::IterateBegin(_) | Op::Iterate(_));
        if matches!(role, Role::Read | Role::Ignored)
            || (role == Role::Mutate && !iterates && types.within(Types::SHARED))
        {
            return None;
        }
        // A loop that ends leaves its variable as it was.
        let needs_old_value = iterates || node.op == Op::Await || node.quotes_output || self.reads_slot(node, slot);
        if role == Role::Write && !needs_old_value {
            self.hand_over(slot);
            if !self.state.owns(slot) && (self.unbuilt_in(slot).is_none() || self.is_free(slot)) {
                // A failed instruction of a release build writes nothing, and the temporary is used as it is.
                let ty = self.frame().profile.body.snapshot.first_type(slot - self.frame().first_slot);
                let unwritten = if node.op == Op::Cast(Check::Builtin) && ty.lanes().is_some() {
                    self.filler(ty)
                } else {
                    Val::nil()
                };
                self.overwrite(slot, Content::Held(unwritten));
            }
        }
        self.own(slot);
        self.own_borrowers(slot);
        // A validated call whose result is a Variant writes the tag as well.
        let keeps_type = role == Role::Mutate && !iterates;
        Some((slot, if keeps_type { types } else { Types::ALL }))
    }
}
