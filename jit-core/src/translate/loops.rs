//! Closes loops: peels a first iteration, and widens the head's shape until it suits the back edges.

use ssa_backend::Value;

use super::Translator;
use super::merge::{Arrival, Edge, Shape};
use super::state::{Content, Val};
use crate::bytecode::{Iterable, Op, Place, Role};
use crate::types::Type;

/// Loops with more instructions than this are not peeled.
const MAX_PEELED_INSTRUCTIONS: usize = 900;

/// A loop variable that is at least `start`, and below `limit`, throughout the loop.
#[derive(Clone, Copy)]
pub struct Counter {
    pub value: Value,
    pub start: Value,
    pub limit: Value,
}

/// The copies of a loop's body.
enum Copy {
    /// From an entry in its middle to its end.
    Rest,
    /// These two carry the first value of the loop's counter, if it has one.
    First(Option<Value>),
    Steady(Option<Value>),
    Only,
}

impl Translator<'_> {
    /// Returns the back edges.
    fn run_copy(&mut self, head: usize, end: usize, copy: Copy) -> Vec<Edge> {
        let (position, start) = match copy {
            Copy::Rest => (0, None),
            Copy::First(start) => (1, start),
            Copy::Steady(start) => (2, start),
            Copy::Only => (3, None),
        };
        let outer_counters = self.counters.len();
        let counter = start.and_then(|_| self.counter_at_head(end, start));
        self.counters.extend(counter);
        if !matches!(copy, Copy::Rest) {
            let edge = self.park();
            self.frame_mut().pending.entry(head + 1).or_default().push(edge);
        }
        let steady = std::mem::replace(&mut self.steady, matches!(copy, Copy::Steady(_)));
        self.path.push(position);
        self.loop_depth += 1;
        self.run_nodes(head + 1, end);
        self.loop_depth -= 1;
        self.path.pop();
        self.steady = steady;
        self.counters.truncate(outer_counters);
        self.take_edges(head)
    }

    /// At the head of a loop that counts up in ones, its variable.
    fn counter_at_head(&self, end: usize, start: Option<Value>) -> Option<Counter> {
        let iterate = &self.frame().profile.body.nodes[end - 1];
        let int_in = |operand: usize| match self.state.content(self.slot_of(iterate, operand)?) {
            Content::Held(Val::Plain(plain)) if plain.ty == Type::Int => Some(plain.lanes[0]),
            _ => None,
        };
        match iterate.op {
            Op::Iterate(Iterable::Range) if self.b.as_int(int_in(2)?) == Some(1) => {}
            Op::Iterate(Iterable::Typed(Type::Int) | Iterable::Any) => {}
            _ => return None,
        }
        let value = int_in(iterate.output()?)?;
        Some(Counter { value, start: start.unwrap_or(value), limit: int_in(1)? })
    }

    pub fn run_loop(&mut self, head: usize, end: usize) {
        let mut key = [self.path.as_slice(), &[head, self.cells.len()]].concat();
        let peeled = self.plan.peeled.contains(&key);
        let mut edges = self.take_edges(head);
        if edges.is_empty() {
            edges = self.run_copy(head, end, Copy::Rest);
        }
        let mut start = None;
        if peeled && !edges.is_empty() {
            self.merge(edges);
            start = self.counter_at_head(end, None).map(|counter| counter.value);
            edges = self.run_copy(head, end, Copy::First(start));
        }
        if edges.is_empty() {
            return;
        }
        self.merge(edges);

        let before = (self.tally, self.b.inst_count(), self.unbuilt.len());
        key.push(peeled.into());
        self.run_to_fixed_point(head, end, &key, if peeled { Copy::Steady(start) } else { Copy::Only });
        key.pop();
        let worth_peeling = self.tally.loops == before.0.loops
            // The first iteration releases the real objects that unbuilt ones replace.
            && (self.tally.opaque_calls <= before.0.opaque_calls + 1 || self.unbuilt.len() > before.2)
            && self.b.inst_count() - before.1 <= MAX_PEELED_INSTRUCTIONS
            && self.tally.exits > before.0.exits + 1;
        if worth_peeling {
            self.plan.changed |= self.plan.peeled.insert(key);
        }
        self.tally.loops += 1;
    }

    fn run_to_fixed_point(&mut self, head: usize, end: usize, key: &[usize], copy: Copy) {
        let entry = self.state.clone();
        let mut shape = self.plan.shapes.remove(key).unwrap_or_else(|| self.first_shape(head, end));
        shape.cover(&entry, &entry, Arrival::LoopEntry);
        let label = self.label_for(&shape);
        self.jump_in_shape(label, &shape);
        self.place_in_shape(label, &shape, &entry);

        let mut wider = shape.clone();
        for edge in self.run_copy(head, end, copy) {
            self.resume(edge);
            self.align_with(&entry);
            wider.cover(&self.state, &entry, Arrival::BackEdge);
            if wider == shape {
                self.jump_in_shape(label, &shape);
            } else {
                self.plan.changed = true;
                self.b.ret(None);
            }
        }
        if self.plan.is_impatient() {
            wider.give_up_on_changes(&shape);
        }
        self.plan.shapes.insert(key.to_vec(), wider);
    }

    fn first_shape(&self, head: usize, end: usize) -> Shape {
        let mut shape = Shape::of(&self.state);
        let frame = self.frame();
        for operand in frame.profile.body.nodes[head..end].iter().flat_map(|node| &node.operands) {
            if let Place::Slot(slot) = operand.place
                && operand.role != Role::Read
                && self.unbuilt_in(frame.first_slot + slot).is_none()
            {
                shape.expect_change(frame.first_slot + slot);
            }
        }
        shape.expect_change(frame.line_slot());
        shape
    }
}
