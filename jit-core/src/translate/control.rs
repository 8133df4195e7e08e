//! Walks a frame's nodes in order, joining edges.

use ssa_backend::Value;

use super::merge::Edge;
use super::{EntryKind, MAX_INSTRUCTIONS, Translator, alias};
use crate::bytecode::{Node, Op};
use crate::feedback::ExitReason;
use crate::types::Types;

/// How the lowering of a node ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    /// The block is still open, and leads to the node's `next`.
    Next,
    Done,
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
        self.check_unawaited_result();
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
        let node = &body.nodes[target];
        if node.predecessors > 1 {
            self.tidy(&body.live[target], None);
        } else if matches!(node.op, Op::Iterate(_)) {
            // A release after the next element has been borrowed would cost that a count. A packed array in the loop's
            // own variable stays, for `reassign` to swap.
            let variable = self.output_slot(node).flatten();
            let swapped = variable.filter(|&slot| self.state.content(slot).types().within(Types::PACKED));
            self.tidy(&body.live[target], swapped);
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

    pub fn take_edges(&mut self, node: usize) -> Vec<Edge> {
        let mut edges = self.frame_mut().pending.remove(&node).unwrap_or_default();
        self.align_unbuilt(&mut edges);
        edges
    }
}
