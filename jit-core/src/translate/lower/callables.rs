//! Calls of lambdas, and the emission of signals.

use ssa_backend::{Cond, Effects};

use super::super::control::Flow;
use super::super::emit::Pointer;
use super::super::frames::This;
use super::super::memory::Cell;
use super::super::operands::worth_guarding;
use super::super::state::{Boxed, Owner, Val};
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{FIRST_LOCAL, Node};
use crate::engine::{Action, Address, Receiver};
use crate::feedback::ExitReason;
use crate::types::{Type, Types};

/// The engine code that this file stands for.
const BODIES: &[&str] = &["GDScriptLambdaCallable::call", "GDScriptLambdaSelfCallable::call"];

impl Translator<'_> {
    /// Tries each lambda that the site has called, and steps for any other callable.
    pub(super) fn lower_lambda_call(&mut self, node: &Node) -> Lowered {
        let profile = self.frame().profile.clone();
        let site = &profile.feedback.sites[self.frame().node];
        let is_call = |target: &&crate::feedback::Target| {
            matches!(target.resolution.action, Action::Function(_)) && target.receiver.lambda != 0
        };
        let targets: Vec<_> = site.targets.iter().filter(is_call).collect();
        if targets.is_empty() || !self.are_current(BODIES) {
            return None;
        }
        let callable = self.read_as(node, node.operands.len() - 2, Type::Callable.into())?.inbits_of()?;
        let closed = !site.other_receivers && targets.len() == site.targets.len() && site.failures < 2;
        for (position, target) in targets.iter().enumerate() {
            let matches = self.is_lambda(&callable, target.receiver);
            let call = |t: &mut Self| t.call_lambda(node, &callable, target.receiver).unwrap_or_else(|| t.step(node));
            if closed && position + 1 == targets.len() {
                self.guard(matches, ExitReason::Receiver);
                return Some(call(self));
            }
            self.branch_off(matches, |t| {
                let flow = call(t);
                t.finish(node, flow);
            });
        }
        Some(self.step(node))
    }

    fn is_lambda(&mut self, callable: &Boxed, lambda: Receiver) -> ssa_backend::Value {
        let ([method, custom, ..], layout) = (callable.words, self.layout());
        let (unnamed, is_set) = (self.test(Cond::Eq, method, 0), self.test(Cond::Ne, custom, 0));
        let is_custom = self.both(unnamed, is_set);
        self.and_then(is_custom, |t| {
            let vtable = t.load_word(custom, 0, alias::OBJECTS);
            let same_kind = t.test(Cond::Eq, vtable, lambda.native_class as i64);
            t.and_then(same_kind, |t| {
                let offset = if lambda.lambda_on_self { layout.self_lambda_function } else { layout.lambda_function };
                let function = t.load_word(custom, offset, alias::OBJECTS);
                t.test(Cond::Eq, function, lambda.lambda as i64)
            })
        })
    }

    fn call_lambda(&mut self, node: &Node, callable: &Boxed, lambda: Receiver) -> Lowered {
        let (layout, custom, given) = (self.layout(), callable.words[1], node.operands.len() - 2);
        let mut this = None;
        if lambda.lambda_on_self {
            let object = self.load_word(custom, layout.self_lambda_object, alias::OBJECTS);
            let [id, instance] =
                [layout.object_id, layout.object_instance].map(|offset| self.load_word(object, offset, alias::OBJECTS));
            self.guard(instance, ExitReason::Receiver);
            let script = self.script_of_instance(instance, alias::OBJECTS);
            this = Some(This { object: self.object_value(id, object, Owner::Heap), instance, script });
        }
        let offset = if lambda.lambda_on_self { layout.self_lambda_captures } else { layout.lambda_captures };
        let captures = self.load_word(custom, offset, alias::OBJECTS);
        let mut arguments = self.load_captures(lambda.lambda, captures, given)?;
        arguments.extend(self.read_arguments(node, given)?);
        let unlocked = self.int(0);
        self.call_function(node, lambda.lambda, this, arguments, unlocked)
    }

    /// The captured values come before the arguments, and fill the function's other parameters.
    fn load_captures(&mut self, function: Address, captures: ssa_backend::Value, given: usize) -> Option<Vec<Val>> {
        let profile = self.program.profile(function)?;
        let count = profile.body.snapshot.parameters.len().checked_sub(given)?;
        let present = self.buffer_size(captures, alias::OBJECTS);
        let as_expected = self.test(Cond::Eq, present, count as i64);
        self.guard(as_expected, ExitReason::Check);
        let seen = profile.feedback.entries.get(&0).filter(|_| !self.site().has_failed(ExitReason::Type));
        let load = |index: usize| {
            let cell = Cell::new(
                Pointer { base: captures, offset: index as i32 * self.layout().variant_bytes },
                alias::OBJECTS,
            );
            let types = seen.map_or(Types::ALL, |seen| worth_guarding(seen[FIRST_LOCAL + index]));
            self.guard_cell(cell, Types::ALL, types);
            let value = self.load_cell(cell, types, Owner::Heap);
            // The VM reports a captured object that has been freed.
            self.test_object(&value, |t, _| t.int(1));
            value
        };
        Some((0..count).map(load).collect())
    }

    pub(super) fn lower_emit(&mut self, node: &Node) -> Lowered {
        let count = node.operands.len() - 2;
        let mut values = self.read_arguments(node, count).filter(|_| node.output().is_none())?;
        values.push(self.read_as(node, count, Type::Signal.into())?);
        // A handler may change the member that an argument comes from, and the next handler sees that.
        if node.inputs().any(|index| matches!(node.operands[index].place, crate::bytecode::Place::Member(_))) {
            return None;
        }
        self.before_opaque_call();
        let show = |(index, value): (usize, &Val)| match self.slot_of(node, index).filter(|&slot| self.state.owns(slot))
        {
            Some(slot) => self.address(self.cells[slot].pointer),
            None => self.spill(value),
        };
        let pointers: Vec<_> = values.iter().enumerate().map(show).collect();
        let arguments =
            [pointers[count], self.pointer_array(&pointers[..count]), self.int(count as i64), self.current_depth()];
        self.call(self.helpers().emit_signal, &arguments, Effects::ANY);
        Some(Flow::Next)
    }
}
