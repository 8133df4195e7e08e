//! Calls of lambdas and of methods' Callables, and the emission of signals.

use ssa_backend::{Alias, Cond, Effects, Value};

use super::super::control::Flow;
use super::super::frames::This;
use super::super::memory::Cell;
use super::super::operands::worth_guarding;
use super::super::state::{Boxed, Owner, Val};
use super::super::unbuilt::Kind;
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{FIRST_LOCAL, Node};
use crate::engine::{Action, Address, Receiver};
use crate::feedback::{ExitReason, Target};
use crate::types::{Type, Types};

/// The engine code that this file stands for.
const BODIES: &[&str] = &["Object::callp", "GDScriptLambdaCallable::call", "GDScriptLambdaSelfCallable::call"];

impl Translator<'_> {
    pub(super) fn callables_are_current(&self) -> bool {
        self.are_current(BODIES)
    }

    /// Tries each function that the site has called, and steps for any other callable.
    pub(super) fn lower_callable_call(&mut self, node: &Node) -> Lowered {
        let profile = self.frame().profile.clone();
        let site = &profile.feedback.sites[self.frame().node];
        let with_function = |target: &Target| match target.resolution.action {
            Action::Function(function) if target.receiver.is_callable() => Some((target.receiver, function)),
            _ => None,
        };
        let targets: Vec<_> = site.targets.iter().filter_map(with_function).collect();
        if targets.is_empty() || !self.callables_are_current() {
            return None;
        }
        let callable = self.read_as(node, node.operands.len() - 2, Type::Callable.into())?.into_boxed()?;
        if let Some((Kind::Lambda { function }, members)) = self.take_apart(&callable) {
            targets.iter().find(|(receiver, _)| receiver.lambda == function)?;
            return self.call_unbuilt_lambda(node, function, members);
        }
        let closed = !site.other_receivers && targets.len() == site.targets.len() && site.failures < 2;
        for (position, &(receiver, function)) in targets.iter().enumerate() {
            let found = match receiver.method {
                0 => self.is_lambda(&callable, receiver),
                _ => self.object_with_method(&callable, receiver),
            };
            let call = |t: &mut Self| {
                let flow = match receiver.method {
                    0 => t.call_lambda(node, &callable, receiver),
                    _ => t.call_bound_method(node, &callable, found, function),
                };
                flow.unwrap_or_else(|| t.step(node))
            };
            if closed && position + 1 == targets.len() {
                self.guard(found, ExitReason::Receiver);
                return Some(call(self));
            }
            let goes_on = self.branch_off(found, |t| {
                let flow = call(t);
                t.finish(node, flow);
            });
            if !goes_on {
                return Some(Flow::Done);
            }
        }
        Some(self.step(node))
    }

    /// The callable's object if that is alive and the callable is like `receiver`, and otherwise 0.
    fn object_with_method(&mut self, callable: &Boxed, receiver: Receiver) -> Value {
        let [method, id, ..] = callable.words;
        let same_name = self.test(Cond::Eq, method, receiver.method as i64);
        self.and_then(same_name, |t| {
            let effects = Effects { reads: alias::OBJECTS, writes: Alias::NONE };
            let object = t.call_for_word(t.helpers().find_object, &[id], effects);
            t.and_then(object, |t| {
                let (value, null) = (t.object_value(id, object, Owner::Heap), t.int(0));
                let (_, script) = t.instance_if_any(&value);
                let same_script = t.test(Cond::Eq, script, receiver.script as i64);
                t.b.select(same_script, object, null)
            })
        })
    }

    fn call_bound_method(&mut self, node: &Node, callable: &Boxed, object: Value, function: Address) -> Lowered {
        let object = self.object_value(callable.words[1], object, Owner::Heap);
        self.guard_ordinary_count(&object);
        let locked_id = if self.layout().debug { object.object_id() } else { self.int(0) };
        let (this, arguments) = (self.scripted(object), self.read_arguments(node, node.operands.len() - 2)?);
        self.call_function(node, function, Some(this), arguments, locked_id)
    }

    /// Guards that the object has a GDScript.
    fn scripted(&mut self, object: Boxed) -> This {
        let instance = self.load_word(object.object(), self.layout().object_instance, alias::OBJECTS);
        self.guard(instance, ExitReason::Receiver);
        This { object, instance, script: self.script_of_instance(instance, alias::OBJECTS) }
    }

    fn call_unbuilt_lambda(&mut self, node: &Node, function: Address, mut captures: Vec<Val>) -> Lowered {
        let this = captures.pop()?.into_boxed().map(|object| {
            self.guard_alive(&object);
            self.scripted(object)
        });
        self.call_with_captures(node, function, this, captures)
    }

    fn call_with_captures(
        &mut self,
        node: &Node,
        function: Address,
        this: Option<This>,
        mut values: Vec<Val>,
    ) -> Lowered {
        // The VM reports a captured object that has been freed.
        values.iter().for_each(|capture| _ = self.test_object(capture, |t, _| t.int(1)));
        values.extend(self.read_arguments(node, node.operands.len() - 2)?);
        let unlocked = self.int(0);
        self.call_function(node, function, this, values, unlocked)
    }

    fn is_lambda(&mut self, callable: &Boxed, lambda: Receiver) -> Value {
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
            let id = self.load_word(object, layout.object_id, alias::OBJECTS);
            self.guard_lambda_self(lambda, id, object);
            let object = self.object_value(id, object, Owner::Heap);
            this = Some(self.scripted(object));
        }
        let offset = if lambda.lambda_on_self { layout.self_lambda_captures } else { layout.lambda_captures };
        let captures = self.load_word(custom, offset, alias::OBJECTS);
        let captures = self.load_captures(lambda.lambda, captures, given)?;
        self.call_with_captures(node, lambda.lambda, this, captures)
    }

    /// A lambda does not keep an uncounted self alive. The engine looks up whatever id it finds in that memory,
    /// and follows no pointer from there.
    fn guard_lambda_self(&mut self, lambda: Receiver, id: Value, object: Value) {
        if self.site().targets.iter().any(|target| target.receiver == lambda && target.resolution.counted) {
            return;
        }
        let running = self.frames[0].this.as_ref().map(|this| this.object.object()).unwrap_or_else(|| self.int(0));
        let is_other = self.b.compare(Cond::Ne, object, running);
        self.when(is_other, false, |t| {
            let effects = Effects { reads: alias::OBJECTS, writes: Alias::NONE };
            let found = t.call_for_word(t.helpers().find_object, &[id], effects);
            t.guard(found, ExitReason::Receiver);
        });
    }

    /// The captured values come before the arguments, and fill the function's other parameters.
    fn load_captures(&mut self, function: Address, captures: Value, given: usize) -> Option<Vec<Val>> {
        let profile = self.program.profile(function)?;
        let count = profile.body.snapshot.parameters.len().checked_sub(given)?;
        let present = self.buffer_size(captures, alias::OBJECTS);
        let as_expected = self.test(Cond::Eq, present, count as i64);
        self.guard(as_expected, ExitReason::Check);
        let seen = profile.feedback.entries.get(&0).filter(|_| !self.site().has_failed(ExitReason::Type));
        let load = |index: usize| {
            let cell = Cell::new(self.variant_at(captures, index), alias::OBJECTS);
            let types = seen.map_or(Types::ALL, |seen| worth_guarding(seen[FIRST_LOCAL + index]));
            self.guard_cell(cell, Types::ALL, types);
            self.load_cell(cell, types, Owner::Heap)
        };
        Some((0..count).map(load).collect())
    }

    pub(super) fn lower_emit(&mut self, node: &Node) -> Lowered {
        let count = node.operands.len() - 2;
        let mut values = self.read_arguments(node, count).filter(|_| node.output().is_none())?;
        values.push(self.read_as(node, count, Type::Signal.into())?);
        self.before_opaque_call();
        let show = |(index, value): (usize, &Val)| {
            let owned = self.slot_of(node, index).filter(|&slot| self.state.owns(slot)).map(|slot| self.cells[slot]);
            // A handler may change the member that an argument comes from, and the next handler sees that.
            self.address_or_spill(owned.or(self.member_operand(node, index)), value)
        };
        let pointers: Vec<_> = values.iter().enumerate().map(show).collect();
        let arguments =
            [pointers[count], self.pointer_array(&pointers[..count]), self.int(count as i64), self.current_depth()];
        self.call(self.helpers().emit_signal, &arguments, Effects::ANY);
        Some(Flow::Next)
    }
}
