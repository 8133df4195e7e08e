//! Walks a frame's nodes in order, joining edges and closing loops.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use ssa_backend::{BinOp, Cond, Value};

use super::merge::{Arrival, Edge, Shape};
use super::state::{Content, Val};
use super::{EntryKind, MAX_INSTRUCTIONS, Translator, alias};
use crate::bytecode::{Iterable, Node, Op, Place, Role};
use crate::feedback::ExitReason;
use crate::types::Type;

/// Loops with more instructions than this are not peeled.
const MAX_PEELED_INSTRUCTIONS: usize = 900;

/// Back edges and direct calls between looks at the debugger's connection. A power of two.
const DEBUGGER_INTERVAL: i64 = 4096;

/// How the lowering of a node ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    /// The block is still open, and leads to the node's `next`.
    Next,
    Done,
}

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
    pub fn run_nodes(&mut self, start: usize, end: usize) {
        let body = self.frame().profile.body.clone();
        let mut index = start;
        let mut open = false;
        while index < end {
            if !open {
                // An entry can lie inside a loop whose head nothing has reached yet.
                let Some((&waiting, _)) = self.frame().pending.range(index..end).next() else { return };
                index = (index..waiting).find(|&head| body.nodes[head].loop_end > waiting).unwrap_or(waiting);
            }
            let node = &body.nodes[index];
            if node.op == Op::LoopHead {
                self.run_loop(index, node.loop_end);
                index = node.loop_end;
                continue;
            }
            if !open {
                let edges = self.take_edges(index);
                self.merge(edges);
            }
            open = self.run_node(index, node);
            index += 1;
        }
    }

    /// Returns whether the block stays open for the node that follows.
    fn run_node(&mut self, index: usize, node: &Node) -> bool {
        let profile = self.frame().profile.clone();
        self.frame_mut().node = index;
        self.frame_mut().resume_at = index;
        self.prune(&profile.body.live[index]);
        let area_top = self.area.top;
        self.area.arguments_top = 0;

        let inert = matches!(node.op, Op::Line | Op::Jump | Op::End);
        let unreached = profile.feedback.representative && profile.feedback.sites[index].runs == 0 && !inert;
        let flow = if unreached || self.b.inst_count() > MAX_INSTRUCTIONS {
            self.exit(ExitReason::Unreached);
            Flow::Done
        } else {
            self.force_exit_sometimes(node);
            // Each way round a loop or a recursion passes one of these.
            let repeats = matches!(node.op, Op::Iterate(_))
                || (node.op == Op::Jump && node.jumps[0] < index)
                || (index == 0 && self.frames.len() == 1 && matches!(self.kind, EntryKind::Direct(_)));
            if repeats && self.layout().debugger {
                self.listen_to_debugger();
            }
            self.lower(node)
        };

        let follows = |next: usize| {
            let successor = &profile.body.nodes[next];
            next == index + 1 && successor.predecessors == 1 && successor.op != Op::LoopHead
        };
        let open = flow == Flow::Next
            && node.next.is_some_and(|next| follows(next) && !self.frame().pending.contains_key(&next));
        if open {
            self.arrive(index + 1);
        } else {
            self.finish(node, flow);
        }
        self.area.top = area_top;
        open
    }

    pub fn finish(&mut self, node: &Node, flow: Flow) {
        if flow == Flow::Next {
            self.goto(node.next.expect("the node has a successor"));
        }
    }

    /// Completes the current instruction, on the way to `target`.
    fn arrive(&mut self, target: usize) {
        let body = self.frame().profile.body.clone();
        let current = std::mem::replace(&mut self.frame_mut().resume_at, target);
        self.forget_dead_values(Some(&body.live[target]));
        self.prune(&body.live[target]);
        if std::mem::take(&mut self.state.unchecked) {
            let flag = self.symbol(self.cx.assumptions.valid_flag, || "valid".into());
            let valid = self.b.load(ssa_backend::Access::U8, flag, 0, alias::RUNTIME);
            self.guard(valid, ExitReason::Invalidated);
        }
        for (slot, types) in std::mem::take(&mut self.refinements) {
            self.narrow(slot, types);
        }
        self.frame_mut().resume_at = current;
    }

    pub fn goto(&mut self, target: usize) {
        let body = self.frame().profile.body.clone();
        self.arrive(target);
        if body.nodes[target].predecessors > 1 {
            self.tidy(&body.live[target]);
        }
        self.prune(&body.live[target]);
        // Only a `while` loop jumps straight back to its head.
        if target < self.frame().node && body.nodes[self.frame().node].op == Op::Jump {
            self.b.fence(alias::SHARED_FLAGS);
        }
        let edge = self.park();
        self.frame_mut().pending.entry(target).or_default().push(edge);
    }

    /// Lowers both sides of a condition. Each must end its block.
    pub fn fork(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        if self.branch_off(condition, then) {
            otherwise(self);
        }
    }

    /// Lowers the side on which the condition holds, which must end its block. Returns whether the
    /// other side can be reached; it is then the current block.
    pub fn branch_off(&mut self, condition: Value, then: impl FnOnce(&mut Self)) -> bool {
        match self.b.as_int(condition) {
            Some(0) => true,
            Some(_) => {
                then(self);
                false
            }
            None => {
                let (taken, label) = (self.b.label(), self.b.label());
                self.b.branch(condition, taken, label);
                let other = Edge { label, state: self.state.clone() };
                self.b.place(taken);
                then(self);
                self.resume(other);
                true
            }
        }
    }

    fn take_edges(&mut self, node: usize) -> Vec<Edge> {
        let mut edges = self.frame_mut().pending.remove(&node).unwrap_or_default();
        self.align_unbuilt(&mut edges);
        edges
    }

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

    fn run_loop(&mut self, head: usize, end: usize) {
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

    fn count_up(&mut self) -> Value {
        let counter = self.int(self.cx.assumptions.counter as i64);
        let count = self.load_word(counter, 0, alias::RUNTIME);
        let count = self.with_int(BinOp::Add, count, 1);
        self.b.store(ssa_backend::Access::I64, counter, 0, count, alias::RUNTIME);
        count
    }

    /// Lets the debugger pause a loop or a recursion, or set a breakpoint in it.
    fn listen_to_debugger(&mut self) {
        let count = self.count_up();
        let phase = self.with_int(BinOp::And, count, DEBUGGER_INTERVAL - 1);
        let due = self.test(Cond::Eq, phase, 0);
        self.when(due, true, |t| {
            let effects = ssa_backend::Effects { reads: alias::RUNTIME, writes: alias::RUNTIME };
            let quiet = t.call_for_word(t.helpers().debugger_is_quiet, &[], effects);
            t.guard(quiet, ExitReason::Debugger);
        });
    }

    /// In stress mode, leaves before one instruction in four: often at first, then rarely.
    fn force_exit_sometimes(&mut self, node: &Node) {
        let Some(seed) = self.cx.assumptions.stress_seed else { return };
        if !FxBuildHasher.hash_one((seed, node.ip, self.frames.len())).is_multiple_of(4) {
            return;
        }
        let count = self.count_up();
        let (early, often, rarely) = (self.test(Cond::Lt, count, 400), self.int(3), self.int(499));
        let period = self.b.select(early, often, rarely);
        let stay = self.b.binary(BinOp::URem, count, period);
        self.guard(stay, ExitReason::Forced);
    }
}
