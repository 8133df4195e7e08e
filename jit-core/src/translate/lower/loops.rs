//! `for` loops over numbers, arrays, strings and dictionaries.

use ssa_backend::{BinOp, Cond, Value};

use super::super::control::Flow;
use super::super::emit::Pointer;
use super::super::memory::Cell;
use super::super::state::{Boxed, Content, Val};
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Iterable, Node, Op, Role};
use crate::feedback::ExitReason;
use crate::types::{Type, Types};

impl Translator<'_> {
    pub(super) fn lower_iteration(&mut self, node: &Node, iterable: Iterable) -> Lowered {
        let begins = matches!(node.op, Op::IterateBegin(_));
        self.output_slot(node)?;
        self.slot_of(node, 0)?;
        let ty = match iterable {
            Iterable::Range => return self.iterate_range(node, begins),
            Iterable::Typed(ty) => ty,
            Iterable::Any if self.is_current("Variant::iter_next") => self.predict_one(node, 1)?,
            Iterable::Any => return None,
        };
        let element = match ty {
            Type::Int | Type::Float => Some(ty),
            Type::Array | Type::Dictionary if self.arrays_are_current() => None,
            Type::String if self.strings_are_current() && !self.site().has_failed(ExitReason::Check) => Some(ty),
            _ => Some(ty.packed_element().filter(|_| self.arrays_are_current())?.0),
        };
        // An earlier loop can have left an object in the counter, which goes before the VM looks at the container.
        if begins && Types::SHARED.has(ty) && iterable != Iterable::Typed(Type::Dictionary) {
            let counter = self.slot_of(node, 0)?;
            if !self.is_free(counter) && self.known(node, 0).meets(Types::HOLDING_OBJECTS) {
                self.vacate(counter);
            }
        }
        let container = self.read_as(node, 1, ty.into())?;
        if let Some(element) = element {
            self.check_output(node, element)?;
        }

        if ty == Type::Dictionary {
            let entry = self.next_entry(node, &container, begins)?;
            let key = Cell::element(Pointer { base: entry, offset: self.layout().entry_key });
            return self.advance(node, entry, None, |t| t.read_for_output(node, key));
        }
        if ty == Type::Float {
            let (limit, one) = (container.parts()[0], self.b.f64const(1.0));
            let (counter, more) = if begins {
                let zero = self.b.f64const(0.0);
                (zero, self.b.compare(Cond::Gt, limit, zero))
            } else {
                let counter = self.read_as(node, 0, ty.into())?.parts()[0];
                let counter = self.b.binary(BinOp::Add, counter, one);
                (counter, self.b.compare(Cond::ULt, counter, limit))
            };
            let counter = Val::scalar(ty, counter);
            return self.advance(node, more, Some(counter.clone()), |_| counter);
        }

        let index = if begins {
            self.int(0)
        } else {
            let counter = self.read_as(node, 0, Type::Int.into())?.parts()[0];
            self.with_int(BinOp::Add, counter, 1)
        };
        let counter = Val::scalar(Type::Int, index);
        let Val::Boxed(array) = &container else {
            let more = self.b.compare(Cond::Lt, index, container.parts()[0]);
            return self.advance(node, more, Some(counter.clone()), |_| counter);
        };
        if ty == Type::String {
            let length = self.string_length(array);
            let more = self.b.compare(Cond::Lt, index, length);
            return self.advance(node, more, Some(counter), |t| t.character_at(array, index));
        }
        if let Some(container) = self.slot_of(node, 1).filter(|_| begins) {
            self.forget_temporaries_of(container);
        }
        let take_element = |t: &mut Self, member: usize| {
            let more = t.int(1);
            t.advance(node, more, Some(counter.clone()), |t| t.slot_value(member));
        };
        if let Some(may_end) = self.for_each_element(array, index, 1, take_element) {
            let more = self.int(0);
            return if may_end { self.advance(node, more, Some(counter), |_| Val::nil()) } else { Some(Flow::Done) };
        }
        let is_typed_start = begins && iterable != Iterable::Any;
        if is_typed_start && self.unbuilt_of(array).is_none() && self.output_may_run_destructor(node) {
            let variable = self.output_slot(node)??;
            let goes_first = self.frees_before_reading(variable, ty, array);
            // The instruction can be run again with a variable that is null.
            let goes_on = self.branch_off(goes_first, |t| {
                t.assign(variable, Val::nil());
                t.advance_in_array(node, ty, array, index);
            });
            if !goes_on {
                return Some(Flow::Done);
            }
        }
        self.advance_in_array(node, ty, array, index)
    }

    fn advance_in_array(&mut self, node: &Node, ty: Type, array: &Boxed, index: Value) -> Lowered {
        let buffer = self.buffer_of(array);
        let size = self.buffer_size(buffer, alias::SIZE);
        let more = self.b.compare(Cond::Lt, index, size);
        if node.op == Op::Iterate(Iterable::Typed(Type::Array))
            && self.unbuilt_of(array).is_none()
            && self.output_may_run_destructor(node)
        {
            return self.advance_over_object(node, more, buffer, index);
        }
        self.advance(node, more, Some(Val::scalar(Type::Int, index)), |t| t.load_element(node, ty, buffer, index))
    }

    /// Whether a typed loop frees its variable's old value before it reads the first element.
    /// Over an `Array`, it does if the two differ in type.
    fn frees_before_reading(&mut self, variable: usize, ty: Type, array: &Boxed) -> Value {
        let (old, buffer) = (self.slot_value(variable), self.buffer_of(array));
        let (old_tag, size) = (self.tag_of(&old), self.buffer_size(buffer, alias::SIZE));
        let has_element = self.test(Cond::Gt, size, 0);
        if ty != Type::Array {
            return has_element;
        }
        self.and_then(has_element, |t| {
            let tag = t.load_tag(Cell::element(Pointer::to(buffer)));
            t.b.compare(Cond::Ne, tag, old_tag)
        })
    }

    /// As `advance`, where the VM may free the variable's old value before it reads the element. The counter
    /// moves last, so that the instruction can be run again.
    fn advance_over_object(&mut self, node: &Node, more: Value, buffer: Value, index: Value) -> Lowered {
        let (counter, output, variable) = (self.slot_of(node, 0)?, node.output()?, self.output_slot(node)??);
        let continues = |t: &mut Self| {
            let element = Cell::element(t.element_pointer(Type::Array, buffer, index));
            let item = t.read_for_output(node, element);
            if item.types().single().is_some() && item.types() == t.known(node, output) {
                t.assign(variable, item);
            } else {
                t.copy_from(element, node, item, |t, item| t.write(node, output, item));
            }
            t.assign(counter, Val::scalar(Type::Int, index));
            t.refine(node, output);
            t.finish(node, Flow::Next);
        };
        self.fork(more, continues, |t| t.goto(node.jumps[0]));
        Some(Flow::Done)
    }

    fn iterate_range(&mut self, node: &Node, begins: bool) -> Lowered {
        let [start, limit, stride] = [0, 1, 2].map(|index| {
            self.read_as(node, index + usize::from(begins), Types::from(Type::Int)).map(|value| value.parts()[0])
        });
        let (start, limit, stride) = (start?, limit?, stride?);
        self.check_output(node, Type::Int)?;
        let counter = if begins { start } else { self.b.binary(BinOp::Add, start, stride) };
        let (below, above) = (self.b.compare(Cond::Lt, counter, limit), self.b.compare(Cond::Gt, counter, limit));
        // A loop with a step of zero does not begin, so it needs no case.
        let more = match self.b.as_int(stride) {
            Some(1..) => below,
            Some(..=-1) => above,
            _ => {
                let (rising, falling) = (self.test(Cond::Gt, stride, 0), self.test(Cond::Lt, stride, 0));
                let (up, down) = (self.both(rising, below), self.both(falling, above));
                self.either(up, down)
            }
        };
        let counter = Val::scalar(Type::Int, counter);
        self.advance(node, more, Some(counter.clone()), |_| counter)
    }

    /// Sets the counter and the loop's variable, or leaves the loop. Without a `counter`, the item serves as one.
    fn advance(
        &mut self,
        node: &Node,
        more: Value,
        counter: Option<Val>,
        item: impl FnOnce(&mut Self) -> Val,
    ) -> Lowered {
        let (counter_slot, variable) = (self.slot_of(node, 0)?, self.output_slot(node)??);
        let continues = |t: &mut Self| {
            // The item's guards come before any effect, and it may need protecting from the counter's old value.
            let item = item(t);
            let cell = t.scratch_cell();
            let held = t.push_temporary(cell, Content::Held(item.clone()));
            t.assign(counter_slot, counter.clone().unwrap_or(item));
            t.deliver(node, held, Some(variable));
            t.finish(node, Flow::Next);
        };
        self.fork(more, continues, |t| {
            // Beginning a loop releases what its counter's slot held, except for an empty, typed dictionary.
            match counter.clone() {
                Some(counter) if node.operands[0].role == Role::Write => t.assign(counter_slot, counter),
                None if node.op == Op::IterateBegin(Iterable::Any) => t.vacate(counter_slot),
                _ => {}
            }
            t.goto(node.jumps[0]);
        });
        Some(Flow::Done)
    }
}
