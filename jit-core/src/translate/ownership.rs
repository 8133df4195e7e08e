//! Moves slots between holding, borrowing and owning their values.
//!
//! A borrowed value takes no count. It gets one just before its owner could go away: when the owning
//! slot is overwritten, the borrower takes that slot's count over, and before a release or a call
//! that could reach the heap, every borrower from the heap is *protected*. So each value dies exactly
//! when the VM would have dropped its last count.

use ssa_backend::{Alias, Effects, Value};

use super::memory::Cell;
use super::state::{Boxed, Content, Owner, Slot, Val};
use super::{Translator, alias};
use crate::types::{Type, Types};

impl Translator<'_> {
    /// Adds a slot that belongs to no frame. `drop_temporary` removes it.
    pub fn push_temporary(&mut self, cell: Cell, content: Content) -> usize {
        self.cells.push(cell);
        self.state.slots.push(Slot::new(content));
        self.cells.len() - 1
    }

    pub fn drop_temporary(&mut self) {
        self.vacate(self.cells.len() - 1);
        self.cells.pop();
        self.state.slots.pop();
    }

    /// The slot's value, borrowed.
    pub fn slot_value(&mut self, slot: usize) -> Val {
        match self.state.content(slot).clone() {
            Content::Held(value) => value,
            Content::Owned(types) => self.load_cell(self.cells[slot], types, Owner::Slot(slot)),
            Content::Dead(None) => Val::nil(),
            Content::Dead(Some(ty)) => {
                let address = self.address(self.cells[slot].pointer);
                let arguments = [address, self.tag(ty)];
                self.call(
                    self.helpers().init,
                    &arguments,
                    Effects { reads: Alias::NONE, writes: self.cells[slot].aliases() },
                );
                self.state.set(slot, Content::Owned(ty.into()));
                self.slot_value(slot)
            }
        }
    }

    /// Guards that the slot has one of these types, and unboxes it if that needs no release.
    pub fn narrow(&mut self, slot: usize, wanted: Types) -> Option<()> {
        match self.state.content(slot).clone() {
            Content::Owned(types) if types.meets(wanted) => {
                let cell = self.cells[slot];
                self.guard_cell(cell, types, wanted);
                let types = types.and(wanted);
                self.state.slots[slot].content = Content::Owned(types);
                if types.within(Types::TRIVIAL) {
                    let value = self.load_cell(cell, types, Owner::Lasting);
                    self.state.change_owner(Owner::Slot(slot), Owner::Lasting);
                    self.state.slots[slot] =
                        Slot { content: Content::Held(value), tag: types.single(), stored: true, maybe_owned: false };
                }
            }
            Content::Held(value)
                if self.state.slots[slot].maybe_owned && !value.types().and(wanted).meets(Types::HOLDING_OBJECTS) =>
            {
                if !value.types().and(wanted).within(Types::TRIVIAL) {
                    self.own(slot);
                    return self.narrow(slot, wanted);
                }
                self.state.slots[slot] = Slot::new(Content::Held(self.guard_types(&value, wanted)?));
            }
            Content::Held(value) => {
                let value = self.guard_types(&value, wanted)?;
                let slot = &mut self.state.slots[slot];
                slot.stored &= !value.types().meets(Types::POOLED);
                slot.content = Content::Held(value);
            }
            content => return content.types().within(wanted).then_some(()),
        }
        Some(())
    }

    /// Makes the slot's memory show its value, for the engine to read during this instruction.
    pub fn expose(&mut self, slot: usize) {
        let value = match self.state.content(slot).clone() {
            Content::Owned(_) => return,
            Content::Held(_) if self.state.slots[slot].maybe_owned => return self.own(slot),
            Content::Held(_) if self.state.slots[slot].stored => return,
            Content::Held(value) => value,
            Content::Dead(ty) => {
                let ty = ty.unwrap_or(Type::Nil);
                if Types::TRIVIAL.has(ty) {
                    self.expose_tag(slot, ty);
                } else {
                    self.slot_value(slot);
                }
                return;
            }
        };
        let cell = self.cells[slot];
        match value.types().single() {
            Some(ty) => self.expose_tag(slot, ty),
            None => {
                let tag = self.tag_of(&value);
                self.store_tag(cell, tag);
                self.state.slots[slot].tag = None;
            }
        }
        self.store_payload(cell, &value);
        self.state.slots[slot].stored = value.plain().is_none_or(|plain| !Types::POOLED.has(plain.ty));
    }

    pub fn expose_tag(&mut self, slot: usize, ty: Type) {
        if self.state.slots[slot].tag != Some(ty) {
            let tag = self.tag(ty);
            self.store_tag(self.cells[slot], tag);
            self.state.slots[slot].tag = Some(ty);
        }
    }

    /// Makes the slot's memory a Variant that the engine may change or release.
    pub fn own(&mut self, slot: usize) {
        let cell = self.cells[slot];
        match self.state.content(slot).clone() {
            Content::Held(value) if self.state.slots[slot].maybe_owned => {
                let lacks_count = self.holds_null(cell);
                self.when(lacks_count, false, |t| {
                    t.store_bits(cell, &value);
                    t.retain(cell, &value);
                });
            }
            Content::Held(value) => {
                self.expose(slot);
                self.retain(cell, &value);
            }
            _ => self.expose(slot),
        }
        let types = self.state.content(slot).types();
        self.state.slots[slot] = Slot::new(Content::Owned(types));
    }

    /// Gives a count to each slot that borrows from this one, whose value is about to change in place.
    /// Those that borrow from the heap can share the value too, and must be protected as well.
    pub fn own_borrowers(&mut self, slot: usize) {
        for borrower in self.state.borrowers(Owner::Slot(slot)) {
            self.own(borrower);
        }
    }

    fn holds_null(&mut self, cell: Cell) -> Value {
        let tag = self.load_tag(cell);
        self.tag_is(tag, Types::ALL, Type::Nil.into())
    }

    /// Makes the slots that borrow these very bits from the heap borrow them from this owned slot.
    /// A pooled value gets other bits when it is given a count, so that cannot be shared.
    fn share_count(&mut self, slot: usize, boxed: &Boxed) {
        for other in
            self.state.slots.iter_mut().filter(|other| !other.maybe_owned).filter_map(|other| other.content.borrowed())
        {
            if other == boxed && !boxed.types.meets(Types::POOLED) {
                other.owner = Owner::Slot(slot);
            }
        }
    }

    /// Gives a count to each value of these types that is borrowed from the heap.
    pub fn protect(&mut self, types: Types) {
        for slot in self.state.borrowers(Owner::Heap) {
            let Content::Held(Val::Boxed(boxed)) = self.state.content(slot).clone() else { continue };
            if boxed.owner != Owner::Heap || !boxed.types.meets(types) {
                continue;
            }
            self.own(slot);
            self.share_count(slot, &boxed);
        }
    }

    /// Prepares for code that can run scripts, and so do anything.
    pub fn before_opaque_call(&mut self) {
        self.escape_fragile();
        self.before_destructor();
    }

    fn before_destructor(&mut self) {
        self.protect(Types::ALL);
        if self.cx.assumptions.counts_observed {
            for slot in 0..self.state.slots.len() {
                if matches!(self.state.content(slot), Content::Held(value) if value.types().has(Type::Object)) {
                    self.own(slot);
                }
            }
        }
        self.link_frames();
        self.show_locals();
        self.state.unchecked = true;
        self.tally.opaque_calls += 1;
    }

    /// Prepares for the release of a value of these types, and returns what it may touch.
    pub fn before_release(&mut self, cell: Cell, types: Types) -> Effects {
        if types.meets(Types::HOLDING_OBJECTS) {
            if self.cx.assumptions.scripts_reload {
                self.escape_fragile();
            }
            self.before_destructor();
            Effects::ANY
        } else {
            self.protect(if types.has(Type::PackedStringArray) { types.or(Type::String.into()) } else { types });
            Effects { reads: Alias::ALL, writes: cell.aliases() | alias::SHARING }
        }
    }

    pub fn release(&mut self, cell: Cell, types: Types) {
        if types.within(Types::TRIVIAL) {
            return;
        }
        let needed = if types.meets(Types::TRIVIAL) || types == Type::Object.into() {
            let value = self.load_cell(cell, types, Owner::Heap);
            self.needs_count(&value)
        } else {
            self.int(1)
        };
        let mut edges = Vec::new();
        let may_skip = self.branch_off(needed, |t| {
            let effects = t.before_release(cell, types);
            let arguments = [t.address(cell.pointer), t.current_depth()];
            // A call's receiver stays locked until the callee's slots have gone.
            let locked_id = if t.frame().leaving && effects == Effects::ANY { t.frame().locked_id } else { t.int(0) };
            t.with_lock(locked_id, |t| t.call(t.helpers().release, &arguments, effects));
            edges.push(t.park());
        });
        if may_skip {
            edges.push(self.park());
        }
        self.merge(edges);
    }

    /// Passes an owned slot's count to a slot that borrows from it, if there is one.
    pub fn hand_over(&mut self, slot: usize) {
        let Some(&heir) = self.state.borrowers(Owner::Slot(slot)).first() else { return };
        self.expose(heir);
        let types = self.state.content(heir).types();
        self.state.slots[heir] = Slot::new(Content::Owned(types));
        self.state.change_owner(Owner::Slot(slot), Owner::Slot(heir));
        self.state.set(slot, Content::Dead(None));
    }

    /// Ends the slot's hold on its value.
    pub fn vacate(&mut self, slot: usize) {
        self.replace(slot, Content::Dead(None));
    }

    pub fn assign(&mut self, slot: usize, value: Val) {
        if value.owner() == Owner::Slot(slot) {
            self.state.slots[slot].content = Content::Owned(value.types());
        } else if self.reassign(slot, &value).is_none() {
            self.replace(slot, Content::Held(value));
        }
    }

    /// A variable that needed a count in a loop's last iteration is likely to need one in this. The counts of callables
    /// and packed arrays are always atomic, so one call swaps them, and does nothing if the value is the same.
    fn reassign(&mut self, slot: usize, value: &Val) -> Option<()> {
        let (Content::Owned(old), Val::Boxed(new)) = (self.state.content(slot), value) else { return None };
        let (frame, ty) = (self.frame(), new.types.single()?);
        let variables = frame.first_slot..frame.first_slot + frame.profile.body.snapshot.first_temporary;
        let suits = self.loop_depth > 0
            && variables.contains(&slot)
            && (ty == Type::Callable || Types::PACKED.has(ty))
            && old.without(Type::Nil.into()) == new.types
            && new.owner == Owner::Heap
            && self.state.borrowers(Owner::Slot(slot)).is_empty();
        suits.then_some(())?;
        // The helper takes the new count before it drops the old one.
        self.share_count(slot, new);
        let cell = self.cells[slot];
        let effects = self.before_release(cell, new.types);
        let arguments = [self.address(cell.pointer), self.spill(value), self.current_depth()];
        self.call(self.helpers().assign, &arguments, effects);
        self.state.slots[slot] = Slot::new(Content::Owned(new.types));
        Some(())
    }

    pub fn replace(&mut self, slot: usize, content: Content) {
        if let (Content::Held(Val::Boxed(boxed)), true) =
            (self.state.content(slot).clone(), self.state.slots[slot].maybe_owned)
        {
            let lacks_count = self.holds_null(self.cells[slot]);
            let mut edges = Vec::new();
            self.branch_off(lacks_count, |t| {
                t.state.slots[slot] = Slot { tag: Some(Type::Nil), ..Slot::new(content.clone()) };
                edges.push(t.park());
            });
            self.state.slots[slot] = Slot::new(Content::Owned(boxed.types));
            self.share_count(slot, &boxed);
            self.replace(slot, content);
            edges.push(self.park());
            return self.merge(edges);
        }
        self.hand_over(slot);
        let Content::Owned(types) = *self.state.content(slot) else { return self.overwrite(slot, content) };
        let mut cell = self.cells[slot];
        // The new value may need the slot's memory, for a count or for a debugger, before the old one goes.
        let needs_memory = matches!(content, Content::Held(Val::Boxed(_))) || self.layout().tracks_locals;
        if needs_memory && !types.within(Types::TRIVIAL) {
            let old = self.load_bits(cell, types);
            cell = self.scratch_cell();
            self.store_bits(cell, &old);
        }
        self.state.slots[slot] = Slot::new(content);
        self.release(cell, types);
    }

    /// Reads a Variant without unboxing it, in order to move it.
    pub fn load_bits(&mut self, cell: Cell, types: Types) -> Val {
        self.load_cell(cell, if types.within(Types::POOLED) { types.or(Type::Nil.into()) } else { types }, Owner::Heap)
    }
}
