//! Copies between operands, and variables that live in tables.

use ssa_backend::Cond;

use super::super::control::Flow;
use super::super::heap::StoreOrder;
use super::super::memory::Cell;
use super::super::state::{Content, Val};
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Check, Node, Op, Place};
use crate::engine::Address;
use crate::feedback::ExitReason;
use crate::types::{Type, Types};

impl Translator<'_> {
    /// Reads an input whose type does not matter. A slot is taken as it is.
    pub(super) fn read_for_copy(&mut self, node: &Node, index: usize) -> Option<Val> {
        match node.operands[index].place {
            Place::Member(_) => self.read(node, index),
            _ => self.read_as(node, index, Types::ALL),
        }
    }

    pub(super) fn lower_assignment(&mut self, node: &Node) -> Lowered {
        let value = match node.op {
            Op::AssignNull => Val::nil(),
            Op::AssignBool(value) => Val::scalar(Type::Bool, self.int(value.into())),
            Op::AssignTyped(Check::Native | Check::Script) if !self.layout().debug => self.read_for_copy(node, 1)?,
            Op::AssignTyped(Check::Builtin) if let Some(ty) = self.converts_text(node) => {
                let source = self.read(node, 1)?;
                return self.construct_builtin(node, ty, &[source]);
            }
            Op::AssignTyped(check) => self.read_declared(node, 1, check)?,
            _ if self.slot_of(node, 0).is_some() => self.read_for_copy(node, 1)?,
            _ => self.read(node, 1)?,
        };
        match node.operands.get(1).and_then(|_| self.member_operand(node, 1)) {
            Some(source) => self.copy_from(source, node, value, |t, value| t.write(node, 0, value))?,
            None => self.write(node, 0, value)?,
        }
        Some(Flow::Next)
    }

    /// The declared type, if the assignment turns a string into a name or a path, or back.
    fn converts_text(&self, node: &Node) -> Option<Type> {
        let (from, to) = (self.predict_one(node, 1)?, self.cx.abi.type_of(node.immediates[0] as u32)?);
        let is_named = |ty| matches!(ty, Type::StringName | Type::NodePath);
        // The VM frees the old value first.
        let can_wait =
            !self.known(node, 0).meets(Types::HOLDING_OBJECTS) && node.operands[0].place != node.operands[1].place;
        (can_wait && ((from == Type::String && is_named(to)) || (is_named(from) && to == Type::String))).then_some(to)
    }

    /// Runs `write`, where the VM assigns straight from `source` to the output. If that holds another type, the VM
    /// frees it first and reads the source afterwards. So the instruction is run again if a destructor has changed that.
    pub(super) fn copy_from<T>(
        &mut self,
        source: Cell,
        node: &Node,
        value: Val,
        write: impl FnOnce(&mut Self, Val) -> Option<T>,
    ) -> Option<T> {
        let output = node.output()?;
        let slot = match node.operands[output].place {
            Place::Member(member) => self.unbuilt_member(self.frame().members, member),
            _ => self.slot_of(node, output),
        };
        let old_tag = match (node.operands[output].place, slot) {
            (_, Some(slot)) if !self.is_free(slot) && self.known(node, output).meets(Types::HOLDING_OBJECTS) => {
                let old = self.slot_value(slot);
                self.tag_of(&old)
            }
            (Place::Member(member), None) if self.expected_old_types(&value).meets(Types::HOLDING_OBJECTS) => {
                self.load_tag(self.own_member(member))
            }
            _ => return write(self, value),
        };
        let (types, before) = (value.types(), self.load_bits(source, Types::ALL).parts());
        let written = write(self, value)?;
        if self.state.unchecked {
            let other_type = self.b.compare(Cond::Ne, old_tag, before[0]);
            self.when(other_type, false, |t| {
                // The bits of a pooled value would not show a change.
                let shows = t.tag_is(before[0], types, Types::ALL.without(Types::POOLED));
                t.guard(shows, ExitReason::Check);
                for (now, before) in t.load_bits(source, Types::ALL).parts().into_iter().zip(before) {
                    let same = t.b.compare(Cond::Eq, now, before);
                    t.guard(same, ExitReason::Check);
                }
            });
        }
        Some(written)
    }

    /// Completes an instruction that reads a Variant of the heap. Its validated forms make no copy on the way.
    pub(super) fn produce_from(&mut self, node: &Node, source: Cell) -> Lowered {
        let value = self.read_for_output(node, source);
        if node.validated || node.op == Op::GetStatic {
            return self.copy_from(source, node, value, |t, value| t.produce(node, value));
        }
        self.produce(node, value)
    }

    /// Gives a temporary the tag that the next instruction relies on.
    pub(super) fn lower_adjust(&mut self, node: &Node, ty: Type) -> Lowered {
        let slot = self.slot_of(node, 0)?;
        let types = self.state.content(slot).types();
        // The VM keeps an array that is there already, and so whatever it holds.
        let may_keep = types.has(ty) && Types::HOLDING_OBJECTS.has(ty) && ty != Type::Object;
        if !may_keep {
            self.replace(slot, Content::Dead(Some(ty)));
        }
        (!may_keep || types == ty.into()).then_some(Flow::Next)
    }

    pub(super) fn static_cell(&mut self, script: Address, index: u32, writing: bool) -> Cell {
        let script = self.symbol(script, || "script".into());
        let table = self.load_word(script, self.layout().script_statics, alias::OBJECTS);
        let size = self.buffer_size(table, alias::OBJECTS);
        let exists = self.test(Cond::Gt, size, index.into());
        self.guard(exists, ExitReason::Bounds);
        // The editor shares the table with a backup during a reload.
        if writing && self.layout().editor {
            self.guard_unshared(table);
        }
        Cell::new(self.variant_at(table, index as usize), alias::STATICS)
    }

    pub(super) fn lower_static(&mut self, node: &Node) -> Lowered {
        let index = node.immediates[0];
        let cell = if node.op == Op::GetGlobal {
            let globals = self.symbol(self.layout().globals as usize, || "globals".into());
            let table = self.load_word(globals, 0, alias::OBJECTS);
            Cell::new(self.variant_at(table, index as usize), alias::STATICS)
        } else {
            let script = self.constant_operand(node, 1).filter(|class| class.is_gdscript)?.object();
            self.static_cell(script, index as u32, node.op == Op::SetStatic)
        };
        if node.op == Op::SetStatic {
            let value = self.read(node, 0)?;
            self.store_over(cell, &value, StoreOrder::Assignment);
            return Some(Flow::Next);
        }
        self.produce_from(node, cell)
    }
}
