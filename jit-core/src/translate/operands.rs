//! Reads and writes the operands of the current instruction, on the strength of predictions.

use ssa_backend::Value;

use super::Translator;
use super::heap::StoreOrder;
use super::memory::Cell;
use super::state::{Boxed, Content, Owner, Val};
use crate::bytecode::{FIRST_LOCAL, NIL_SLOT, Node, Op, Place, Role, SELF_SLOT};
use crate::engine::Constant;
use crate::feedback::{ExitReason, Site};
use crate::types::{Type, Types};

/// A value that has had more types than this is taken as it comes.
pub const MAX_PREDICTED_TYPES: usize = 3;

/// The set to guard for, given the types that were seen.
pub fn worth_guarding(seen: Types) -> Types {
    match seen.len() {
        1..=MAX_PREDICTED_TYPES => seen,
        0 => Types::ALL,
        _ if seen.within(Types::TRIVIAL) => Types::TRIVIAL,
        _ => Types::ALL,
    }
}

pub fn reads_member(node: &Node) -> bool {
    node.inputs().any(|index| matches!(node.operands[index].place, Place::Member(_)))
}

impl Translator<'_> {
    pub fn site(&self) -> &Site {
        &self.frame().profile.feedback.sites[self.frame().node]
    }

    pub fn constant_operand(&self, node: &Node, index: usize) -> Option<&Constant> {
        let Place::Constant(constant) = node.operands[index].place else { return None };
        Some(&self.frame().profile.body.snapshot.constants[constant])
    }

    /// The payload of the `StringName` that the node looks up.
    pub fn name_operand(&mut self, node: &Node) -> Option<Value> {
        let (_, _, name) = node.access()?;
        let name = self.frame().profile.body.snapshot.names[name as usize].clone();
        let identity = self.int(name.identity as i64);
        self.texts.insert(identity, name.text.into());
        Some(identity)
    }

    /// The index in the state of an operand that is a slot.
    pub fn slot_of(&self, node: &Node, index: usize) -> Option<usize> {
        let Place::Slot(slot) = node.operands[index].place else { return None };
        Some(self.frame().first_slot + slot)
    }

    pub fn reads_slot(&self, node: &Node, slot: usize) -> bool {
        node.inputs().any(|index| self.slot_of(node, index) == Some(slot))
    }

    pub fn own_member(&self, index: usize) -> Cell {
        self.member_cell(self.frame().members, index)
    }

    /// The operand's Variant, if it is a member that other code can change.
    pub fn member_operand(&self, node: &Node, index: usize) -> Option<Cell> {
        let Place::Member(member) = node.operands[index].place else { return None };
        self.unbuilt_member(self.frame().members, member).is_none().then(|| self.own_member(member))
    }

    /// The address of a Variant with the value: the cell's if there is one, and otherwise that of a copy of its bits.
    pub fn address_or_spill(&mut self, cell: Option<Cell>, value: &Val) -> Value {
        match cell {
            Some(cell) => self.address(cell.pointer),
            None => self.spill(value),
        }
    }

    /// The types that the operand can have.
    pub fn known(&self, node: &Node, index: usize) -> Types {
        match node.operands[index].place {
            Place::Slot(NIL_SLOT) => Type::Nil.into(),
            Place::Slot(slot) => self.state.content(self.frame().first_slot + slot).types(),
            Place::Constant(constant) => self.frame().profile.body.snapshot.constants[constant].ty.into(),
            Place::Member(member) => self
                .unbuilt_member(self.frame().members, member)
                .map_or(Types::ALL, |slot| self.state.content(slot).types()),
        }
    }

    /// The types that the VM has read from the operand, or written to it, reduced to a set worth a guard.
    pub fn seen(&self, node: &Node, index: usize) -> Types {
        worth_guarding(self.frame().profile.feedback.operands[node.operands[index].at])
    }

    /// The types that an input is expected to have.
    pub fn predict(&self, node: &Node, index: usize) -> Types {
        let operand = node.operands[index];
        let noted = operand.noted.filter(|&ty| ty != Type::Nil).map(Types::from);
        if let Some(&(_, ty)) = self.assumed.iter().find(|&&(assumed, _)| assumed == index) {
            return ty.into();
        }
        if let (true, Some(noted)) = (node.validated, noted) {
            return noted;
        }
        let (known, seen) = (self.known(node, index), self.frame().profile.feedback.operands[operand.at]);
        let guess = if seen.is_empty() { noted.unwrap_or(Types::ALL) } else { seen }.and(known);
        if guess.is_empty() { known } else { worth_guarding(guess).and(known) }
    }

    pub fn predict_one(&self, node: &Node, index: usize) -> Option<Type> {
        self.predict(node, index).single()
    }

    /// Reads an input, guarding that it has one of these types.
    pub fn read_as(&mut self, node: &Node, index: usize, types: Types) -> Option<Val> {
        let value = match node.operands[index].place {
            Place::Slot(NIL_SLOT) => Val::nil(),
            Place::Slot(SELF_SLOT) if self.frame().this.is_some() => Val::Boxed(self.this()?.object),
            Place::Slot(slot) => {
                let slot = self.frame().first_slot + slot;
                self.narrow(slot, types)?;
                self.slot_value(slot)
            }
            Place::Constant(_) => self.constant(&self.constant_operand(node, index)?.clone(), Owner::Lasting),
            Place::Member(member) if let Some(slot) = self.unbuilt_member(self.frame().members, member) => {
                self.narrow(slot, types)?;
                self.slot_value(slot)
            }
            Place::Member(member) => {
                let cell = self.own_member(member);
                self.guard_cell(cell, Types::ALL, types);
                self.load_cell(cell, types, Owner::Heap)
            }
        };
        value.types().within(types).then_some(value)
    }

    /// Reads an input as predicted.
    pub fn read(&mut self, node: &Node, index: usize) -> Option<Val> {
        self.read_as(node, index, self.predict(node, index))
    }

    pub fn read_int(&mut self, node: &Node, index: usize) -> Option<Value> {
        if !self.predict(node, index).has(Type::Int) {
            return None;
        }
        Some(self.read_as(node, index, Type::Int.into())?.parts()[0])
    }

    /// Self, with its present owner. Its bits never change, so they are not read from its slot.
    pub fn this(&self) -> Option<super::frames::This> {
        let (mut this, slot) = (self.frame().this.clone()?, self.frame().first_slot + SELF_SLOT);
        this.object.owner = match self.state.content(slot) {
            Content::Owned(_) if !self.frame().vm_owned => Owner::Slot(slot),
            Content::Held(value) => value.owner(),
            _ => Owner::Lasting,
        };
        Some(this)
    }

    /// Reads a Variant of the heap that is about to become the instruction's output.
    pub fn read_for_output(&mut self, node: &Node, cell: Cell) -> Val {
        let types = node.output().map_or(Types::ALL, |output| self.seen(node, output));
        self.guard_cell(cell, Types::ALL, types);
        self.load_cell(cell, types, Owner::Heap)
    }

    /// Checks, before any effect, that writing a value of this type to the output does what the VM does.
    /// It would not if the VM wrote only the payload, under another tag.
    pub fn check_output(&mut self, node: &Node, ty: Type) -> Option<()> {
        let Some(output) = node.output().filter(|&output| node.operands[output].role == Role::Payload) else {
            return Some(());
        };
        self.narrow(self.slot_of(node, output)?, ty.into())
    }

    /// Writes an operand. If that is a member, the instruction must not have had an effect yet.
    pub fn write(&mut self, node: &Node, index: usize, value: Val) -> Option<()> {
        match node.operands[index].place {
            Place::Slot(slot) if slot >= FIRST_LOCAL => self.assign(self.frame().first_slot + slot, value),
            Place::Member(member) if let Some(slot) = self.unbuilt_member(self.frame().members, member) => {
                self.set_member(slot, value);
            }
            Place::Member(member) => self.store_over(self.own_member(member), &value, StoreOrder::Assignment),
            _ => return None,
        }
        Some(())
    }

    /// Stores into the heap, expecting to replace what this instruction has replaced before.
    pub fn store_over(&mut self, cell: Cell, value: &Val, order: StoreOrder) {
        if let Some(array) = self.written_back(value) {
            self.guard_cell(cell, Types::ALL, array.types);
            let present = self.load_cell(cell, array.types, Owner::Heap).parts()[1];
            let same = self.b.compare(ssa_backend::Cond::Eq, present, array.handle());
            return self.guard(same, ExitReason::Check);
        }
        self.store_to_heap(cell, value, self.expected_old_types(value), order);
    }

    /// After `place[i] = x` the VM stores a packed array back where it came from, which changes nothing.
    fn written_back<'v>(&self, value: &'v Val) -> Option<&'v Boxed> {
        let (frame, site) = (self.frame(), self.site());
        let follows_store =
            matches!(frame.profile.body.nodes[frame.node.checked_sub(1)?].op, Op::JumpIfShared | Op::SetKeyed);
        let Val::Boxed(array) = value else { return None };
        (follows_store && site.failures == 0 && Types::PACKED.has(array.types.single()?)).then_some(array)
    }

    pub fn expected_old_types(&self, value: &Val) -> Types {
        match self.site().replaced {
            seen if !seen.is_empty() => seen,
            _ if value.types().within(Types::TRIVIAL) && !self.site().has_failed(ExitReason::Type) => Types::TRIVIAL,
            _ => Types::ALL,
        }
    }

    /// Whether a slot of the current frame is not read after this instruction.
    pub fn is_spent(&self, slot: usize) -> bool {
        let frame = self.frame();
        let Some(next) = frame.profile.body.nodes[frame.node].next else { return false };
        (frame.first_slot + FIRST_LOCAL..frame.line_slot()).contains(&slot)
            && !frame.profile.body.live[next].values.contains(slot - frame.first_slot)
    }

    /// For an instruction with effects: the slot that its output goes to, if it has one.
    /// Returns `None` if that is not a slot.
    pub fn output_slot(&self, node: &Node) -> Option<Option<usize>> {
        node.output().map_or(Some(None), |output| self.slot_of(node, output).map(Some))
    }

    /// A slot whose memory a callee may fill with its result. `deliver` takes it from there.
    pub fn result_slot(&mut self, node: &Node, output: Option<usize>) -> usize {
        match output {
            Some(slot) if self.is_free(slot) && !self.reads_slot(node, slot) => {
                self.overwrite(slot, Content::Dead(None));
                slot
            }
            _ => {
                let cell = self.scratch_cell();
                self.push_temporary(cell, Content::Dead(None))
            }
        }
    }

    /// Moves a result from its slot to the instruction's output, and has its type guarded afterwards.
    pub fn deliver(&mut self, node: &Node, result: usize, output: Option<usize>) {
        if output != Some(result) {
            if let Some(output) = output {
                let value = self.slot_value(result);
                self.assign(output, value);
            }
            self.drop_temporary();
        }
        if let Some(output) = node.output().filter(|_| output.is_some()) {
            self.refine(node, output);
        }
    }

    /// Has an operand that was just written guarded for the types that it used to get.
    pub fn refine(&mut self, node: &Node, index: usize) {
        if let Some(slot) = self.slot_of(node, index) {
            let types = if self.is_generic() { Types::ALL } else { self.seen(node, index) };
            self.refinements.push((slot, types));
        }
    }
}
