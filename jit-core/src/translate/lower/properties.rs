//! Properties of objects.

use ssa_backend::{Alias, Effects};

use super::super::control::Flow;
use super::super::heap::StoreOrder;
use super::super::state::{Boxed, Owner, Val};
use super::super::{Translator, alias};
use super::Lowered;
use super::dispatch::Resolved;
use crate::bytecode::{Node, Op, Place};
use crate::engine::Action;
use crate::types::{Type, Types};

fn writes_no_slot(node: &Node) -> bool {
    !node.operands.iter().any(|operand| operand.is_output() && matches!(operand.place, Place::Slot(_)))
}

impl Translator<'_> {
    pub(super) fn lower_property(&mut self, node: &Node) -> Lowered {
        self.dispatch(node, |t, resolved| t.access_property(node, resolved))
    }

    fn access_property(&mut self, node: &Node, Resolved { resolution, object, this }: Resolved<'_>) -> Lowered {
        let stored = match node.op {
            Op::SetNamed | Op::SetNativeProperty => {
                let value = self.read(node, node.operands.len() - 1)?;
                Some(self.conform_here(&value, &resolution.data_type)?)
            }
            _ => None,
        };
        if node.op == Op::SetNamed && self.layout().editor && self.as_unbuilt(object.object()).is_none() {
            self.call(
                self.helpers().mark_edited,
                &[object.object()],
                Effects { reads: Alias::NONE, writes: alias::RUNTIME },
            );
        }
        let cell = match &resolution.action {
            Action::Unknown | Action::New(_) => return None,
            Action::Function(accessor) => {
                // The engine keeps a copy of the value until the setter's slots have gone. Here only the member
                // that it comes from would, and the setter may change that.
                let is_loose = |value: &Val| {
                    value.types().meets(Types::HOLDING_OBJECTS) && matches!(node.operands[1].place, Place::Member(_))
                };
                if stored.as_ref().is_some_and(is_loose) && !self.all_nodes(*accessor, writes_no_slot) {
                    return None;
                }
                // That copy also shows in an object's count.
                let is_object = |value: &Val| value.types().has(Type::Object);
                if self.cx.assumptions.counts_observed && stored.as_ref().is_some_and(is_object) {
                    return None;
                }
                let unlocked = self.int(0);
                return self.call_function(node, *accessor, this, stored.into_iter().collect(), unlocked);
            }
            Action::Method(accessor) => {
                return self.call_method(node, accessor, Some(&object), stored.into_iter().collect());
            }
            Action::Constant(constant) => {
                // The constant goes when its script is reloaded.
                let value = self.constant(constant, Owner::Heap);
                return self.produce(node, value);
            }
            &Action::Bound(ty) => {
                // The value has the object's id without holding the object, and would be taken for its stand-in.
                if let Some((index, _)) = self.as_unbuilt(object.object_id()) {
                    self.escape(index);
                    return None;
                }
                let name = self.name_operand(node)?;
                let words = self.words(&[name, object.object_id()]);
                let bound = Boxed { types: ty.into(), tag: self.tag(ty), words, owner: Owner::Lasting };
                return self.produce(node, Val::Boxed(bound));
            }
            &Action::Static { script, index } => self.static_cell(script, index, stored.is_some()),
            &Action::Member(index) => {
                let alias = if resolution.stable { alias::FIXED } else { alias::OBJECTS };
                let members = self.load_word(this?.instance, self.layout().instance_members, alias);
                match (&stored, self.unbuilt_member(members, index as usize)) {
                    (Some(value), Some(slot)) => {
                        self.set_member(slot, value.clone());
                        return Some(Flow::Next);
                    }
                    (None, Some(slot)) => {
                        let value = self.slot_value(slot);
                        return self.produce(node, value);
                    }
                    _ => self.member_cell(members, index as usize),
                }
            }
        };
        match stored {
            Some(value) => {
                self.store_over(cell, &value, StoreOrder::Assignment);
                Some(Flow::Next)
            }
            None => {
                let value = self.read_for_output(node, cell);
                self.produce(node, value)
            }
        }
    }
}
