//! Stores into members, elements and other Variants that no slot describes.

use super::memory::Cell;
use super::state::{Content, Owner, Val};
use super::{Translator, alias};
use crate::types::Types;

/// The engine operation whose order of effects a store to the heap keeps.
#[derive(Clone, Copy, PartialEq)]
pub enum StoreOrder {
    Assignment,
    ArrayElement,
}

impl Translator<'_> {
    /// Stores a value into a cell of the heap whose old content needs no release.
    pub fn fill_cell(&mut self, cell: Cell, value: &Val) {
        self.store_bits(cell, value);
        match value.owner() {
            // A slot that is done with its count passes it on, and borrows the value back.
            Owner::Slot(slot) if self.state.owns(slot) && self.is_spent(slot) => {
                let borrowed = self.slot_value(slot);
                self.state.set(slot, Content::Held(borrowed));
                self.state.change_owner(Owner::Slot(slot), Owner::Heap);
            }
            _ => self.retain(cell, value),
        }
    }

    /// Stores a value into a cell of the heap, which is expected to hold one of the `old` types.
    pub fn store_to_heap(&mut self, cell: Cell, value: &Val, old: Types, order: StoreOrder) {
        if let Some(plain) = value.plain().filter(|plain| old == plain.ty.into()) {
            self.guard_cell(cell, Types::ALL, old);
            self.protect(old.and(Types::POOLED));
            let (pointer, alias) = self.raw_place(cell, plain.ty);
            return self.store_lanes(pointer, super::memory::lanes_of(plain.ty).0, &plain.lanes, alias);
        }
        if old.within(Types::TRIVIAL) {
            self.guard_cell(cell, Types::ALL, Types::TRIVIAL);
            return self.fill_cell(cell, value);
        }
        let old = if old.meets(Types::HOLDING_OBJECTS) { Types::ALL } else { old.or(Types::TRIVIAL) };
        self.guard_cell(cell, Types::ALL, old);
        if !old.or(value.types()).meets(Types::HOLDING_OBJECTS) {
            if let Owner::Slot(slot) = value.owner()
                && self.is_spent(slot)
                && self.state.borrowers(value.owner()).is_empty()
            {
                return self.move_to_heap(cell, slot, old);
            }
            self.forget_spent();
        }
        let mut effects = self.before_release(cell, old);
        effects.writes |= alias::POOL;
        let helper = match order {
            StoreOrder::Assignment => self.helpers().assign,
            StoreOrder::ArrayElement => self.helpers().assign_element,
        };
        let arguments = [self.address(cell.pointer), self.spill(value), self.current_depth()];
        self.call(helper, &arguments, effects);
    }

    /// Passes a spent slot's count to a cell whose old value runs no destructor.
    pub fn move_to_heap(&mut self, cell: Cell, slot: usize, old: Types) {
        let types = self.state.content(slot).types();
        let bits = self.load_bits(self.cells[slot], types);
        self.release(cell, old);
        self.store_bits(cell, &bits);
        self.state.set(slot, Content::Dead(types.single()));
    }

    /// Forgets the borrowed values that nothing reads after this instruction, so that they get no count.
    /// The instruction must be past its guards.
    fn forget_spent(&mut self) {
        for slot in self.state.borrowers(Owner::Heap) {
            let types = self.state.content(slot).types();
            if self.is_spent(slot) && self.state.is_free(slot) && !types.meets(Types::HOLDING_OBJECTS) {
                self.state.set(slot, Content::Dead(types.single()));
            }
        }
    }
}
