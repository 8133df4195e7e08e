//! Jumps, lines and returns.

use ssa_backend::{Alias, Cond, Effects, Value};

use super::super::Translator;
use super::super::control::Flow;
use super::super::merge::Edge;
use super::super::state::{Content, Val};
use super::Lowered;
use crate::bytecode::{Node, Op};
use crate::feedback::ExitReason;
use crate::intrinsics::Operation;
use crate::types::{Type, Types};

impl Translator<'_> {
    pub(super) fn lower_line(&mut self, node: &Node) -> Lowered {
        let line = Val::scalar(Type::Int, self.int(node.immediates[0].into()));
        self.state.set(self.frame().line_slot(), Content::Held(line));
        Some(Flow::Next)
    }

    pub(super) fn lower_branch(&mut self, node: &Node) -> Lowered {
        let (condition, jumps_if) = match node.op {
            Op::Jump => (self.int(1), true),
            Op::JumpToDefault => return self.jump_to_default(node),
            Op::JumpIf(wanted) => {
                let value = self.read(node, 0)?;
                (self.truth(&value), wanted)
            }
            Op::JumpIfShared if self.is_current("Variant::is_type_shared") => {
                let value = self.read(node, 0)?;
                let tag = self.tag_of(&value);
                (self.tag_is(tag, value.types(), Types::SHARED.without(Types::PACKED)), true)
            }
            Op::Assert => {
                if self.layout().debug {
                    let value = self.read(node, 0)?;
                    let holds = self.truth(&value);
                    self.guard(holds, ExitReason::Check);
                }
                return Some(Flow::Next);
            }
            _ => return None,
        };
        let condition = if jumps_if { condition } else { self.test(Cond::Eq, condition, 0) };
        Some(if self.branch_off(condition, |t| t.goto(node.jumps[0])) { Flow::Next } else { Flow::Done })
    }

    fn jump_to_default(&mut self, node: &Node) -> Lowered {
        let missing = self.frame().defarg;
        if let Some(missing) = self.b.as_int(missing) {
            self.goto(node.jumps[missing as usize]);
            return Some(Flow::Done);
        }
        let labels: Vec<_> = node.jumps.iter().map(|_| self.b.label()).collect();
        let (&last, others) = labels.split_last()?;
        self.b.switch(missing, others, last);
        let state = self.state.clone();
        for (label, &target) in labels.into_iter().zip(&node.jumps) {
            self.resume(Edge { label, state: state.clone() });
            self.goto(target);
        }
        Some(Flow::Done)
    }

    /// `Variant::booleanize`, as 0 or 1.
    pub(super) fn truth(&mut self, value: &Val) -> Value {
        if let Some(truth) = self.intrinsic(Operation::Truth, std::slice::from_ref(value)) {
            return truth.parts()[0];
        }
        match (value, value.types().single()) {
            (Val::Boxed(object), Some(Type::Object)) => self.is_alive(object),
            _ => {
                let variant = self.spill(value);
                self.call_for_word(self.helpers().truth, &[variant], Effects { reads: Alias::ALL, writes: Alias::NONE })
            }
        }
    }

    pub(super) fn lower_return(&mut self, node: &Node) -> Lowered {
        if let Some(slot) = node.inputs().next().filter(|_| self.frames.len() == 1).and_then(|_| self.slot_of(node, 0))
        {
            self.build_now(slot);
        }
        let value = match node.op {
            Op::End => Val::nil(),
            Op::ReturnTyped(check) => self.read_declared(node, 0, check)?,
            _ => self.read_for_copy(node, 0)?,
        };
        self.assign(self.frame().result_slot(), value);
        self.return_from_frame();
        Some(Flow::Done)
    }
}
