//! A debug build's error for a call that gives a coroutine's state and is not awaited. Any call can give one that a
//! script has stored.

use ssa_backend::Cond;

use super::super::Translator;
use super::super::state::{Content, Val};
use crate::bytecode::Op;
use crate::feedback::ExitReason;
use crate::types::Type;

impl Translator<'_> {
    /// Comes when the current instruction has written its output. The exit has the VM raise the error.
    pub fn check_unawaited_result(&mut self) {
        let node = &self.frame().profile.body.nodes[self.frame().node];
        if !self.layout().debug || node.op != (Op::Call { awaited: false }) {
            return;
        }
        let Some(slot) = self.output_slot(node).flatten().filter(|&slot| self.unbuilt_in(slot).is_none()) else {
            return;
        };
        let content = self.state.content(slot);
        if !content.types().has(Type::Object) || matches!(content, Content::Dead(_)) {
            return;
        }
        let Val::Boxed(result) = self.slot_value(slot) else { return };
        let is_object = self.tag_is(result.tag, result.types, Type::Object.into());
        let is_counted = self.is_counted(&result);
        let may_be_state = self.both(is_object, is_counted);
        let is_state = self.and_then(may_be_state, |t| {
            let class = t.class_of(&result);
            t.test(Cond::Eq, class, t.layout().function_state_class)
        });
        let is_other = self.test(Cond::Eq, is_state, 0);
        self.guard(is_other, ExitReason::Unawaited);
    }
}
