//! Drops the values that nothing reads again, as far as no script can tell.

use super::Translator;
use super::state::{Content, Owner};
use crate::bytecode::Live;
use crate::types::{Type, Types};

impl Translator<'_> {
    /// Whether a value that nothing reads again can be dropped without code, and without that showing.
    pub fn can_forget(&self, content: &Content) -> bool {
        // An `await` copies the slots to a state that can outlast any owner.
        let observable = match (self.frame().profile.body.awaits, self.cx.assumptions.counts_observed) {
            (true, _) => Types::HOLDING_OBJECTS,
            (false, true) => Type::Object.into(),
            (false, false) => Types::NONE,
        };
        match content {
            Content::Dead(_) => true,
            Content::Held(value) if value.owner() == Owner::Lasting => !value.types().meets(observable),
            Content::Held(value) => !value.types().meets(Types::HOLDING_OBJECTS),
            Content::Owned(types) => types.within(Types::TRIVIAL),
        }
    }

    /// Forgets the values of the current frame that nothing reads and whose lifetime nothing can observe.
    pub fn prune(&mut self, live: &Live) {
        let (first, count) = (self.frame().first_slot, self.frame().slot_count());
        for index in (0..count).filter(|&index| !live.values.contains(index)) {
            // An exit may build the value, whose lifetime then shows.
            if self.unbuilt_in(first + index).is_some() {
                continue;
            }
            let slot = &self.state.slots[first + index];
            let (types, droppable) = (slot.content.types(), self.can_forget(&slot.content));
            let tag = if live.tags.contains(index) { types.single().map(Some) } else { Some(None) };
            if let (true, Some(tag)) = (droppable, tag) {
                if matches!(slot.content, Content::Owned(_)) {
                    self.state.change_owner(Owner::Slot(first + index), Owner::Lasting);
                }
                self.state.set(first + index, Content::Dead(tag));
            }
        }
    }

    /// Releases early what would otherwise make a merge keep values in memory: dead strings and the like,
    /// and the pool space of values that fit in registers.
    pub fn tidy(&mut self, live: &Live, spared: Option<usize>) {
        let first = self.frame().first_slot;
        for index in (0..self.frame().slot_count()).filter(|index| Some(first + index) != spared) {
            let Content::Owned(types) = *self.state.content(first + index) else { continue };
            let Some(ty) = types.single().filter(|_| !types.meets(Types::HOLDING_OBJECTS)) else { continue };
            if !live.values.contains(index) {
                self.replace(first + index, Content::Dead(live.tags.contains(index).then_some(ty)));
            } else if ty.lanes().is_some() {
                let value = self.slot_value(first + index);
                self.assign(first + index, value);
            }
        }
    }
}
