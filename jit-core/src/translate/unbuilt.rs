//! Script objects that are never built, because only this procedure sees them.
//!
//! Such an object's members are slots of the state, and its id and addresses are made-up constants. Checks on
//! those fold away, and an exit builds the object. If one of the constants is left in the IR, the object has
//! escaped, and translation starts over with a real one. Of all other code, only a destructor runs while one is held.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use ssa_backend::Value;

use super::Translator;
use super::frames::This;
use super::state::{Boxed, Content, Owner, Slot, Val};
use crate::bytecode::{FIRST_LOCAL, Live};
use crate::engine::Address;
use crate::types::{Type, Types};

/// The slots that the unbuilt objects of a procedure share. They come before the root frame's.
const MEMBER_SLOTS: usize = 32;

/// After more failed guards than this, a `new` is left to the VM.
const MAX_FAILURES: u8 = 2;

/// Below its prefix, a made-up constant has the object's index and the part, then room for any member's offset.
const PREFIX_SHIFT: u32 = 20;
const INDEX_SHIFT: u32 = 14;
const PART_SHIFT: u32 = 12;
const MAX_OBJECTS: usize = 1 << (PREFIX_SHIFT - INDEX_SHIFT);

/// Random, so that no script has such a constant of its own. Negative, as a counted object's id is.
static PREFIX: LazyLock<i64> = LazyLock::new(|| (RandomState::new().hash_one(()) as i64 | i64::MIN) >> PREFIX_SHIFT);

/// The words that stand for an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Id,
    Object,
    Instance,
    Members,
}

pub struct Unbuilt {
    /// The function and node of its `new`.
    site: (Address, usize),
    pub script: Address,
    /// The slots of its members. The memory of the next one is free for the object itself.
    pub members: Range<usize>,
}

/// The object's index and the part, for a made-up constant.
fn decode(constant: i64) -> Option<(usize, Part)> {
    let part = [Part::Id, Part::Object, Part::Instance, Part::Members][(constant >> PART_SHIFT) as usize & 3];
    (constant >> PREFIX_SHIFT == *PREFIX).then_some(((constant >> INDEX_SHIFT) as usize % MAX_OBJECTS, part))
}

impl Translator<'_> {
    pub fn reserve_member_slots(&mut self) {
        for _ in 0..if self.plan.has_member_slots { MEMBER_SLOTS } else { 0 } {
            let cell = self.scratch_cell();
            self.push_temporary(cell, Content::Dead(None));
        }
    }

    pub fn as_unbuilt(&self, value: Value) -> Option<(usize, Part)> {
        self.b.as_int(value).filter(|_| !self.unbuilt.is_empty()).and_then(decode)
    }

    /// The index of the unbuilt object that the slot holds.
    pub fn unbuilt_in(&self, slot: usize) -> Option<usize> {
        let Content::Held(Val::Boxed(boxed)) = self.state.content(slot) else { return None };
        Some(self.as_unbuilt(boxed.object())?.0)
    }

    fn held_unbuilt(&self) -> Vec<usize> {
        let slots = if self.unbuilt.is_empty() { 0 } else { self.state.slots.len() };
        (0..slots).filter_map(|slot| self.unbuilt_in(slot)).collect()
    }

    fn site_of_new(&self) -> (Address, usize) {
        (self.frame().profile.function, self.frame().node)
    }

    pub fn may_stay_unbuilt(&self) -> bool {
        self.site().failures <= MAX_FAILURES
            && self.site().targets.len() == 1
            && !self.plan.escaping.contains(&self.site_of_new())
    }

    /// An object whose members are all null.
    pub fn new_unbuilt(&mut self, script: Address, count: usize) -> Option<This> {
        if !std::mem::replace(&mut self.plan.has_member_slots, true) {
            self.plan.changed = true;
        }
        // The slots come with the next pass.
        if self.frames[0].first_slot < MEMBER_SLOTS || self.unbuilt.len() == MAX_OBJECTS {
            return None;
        }
        let taken = self.held_unbuilt().into_iter().map(|index| self.unbuilt[index].members.end + 1);
        let first = taken.max().unwrap_or(0);
        let members = Some(first..first + count).filter(|members| members.end < MEMBER_SLOTS)?;
        self.state.slots[members.clone()].fill(Slot::new(Content::Held(Val::nil())));

        let base = *PREFIX << PREFIX_SHIFT | (self.unbuilt.len() as i64) << INDEX_SHIFT;
        let [id, object, instance] =
            [Part::Id, Part::Object, Part::Instance].map(|part| self.int(base | (part as i64) << PART_SHIFT));
        self.unbuilt.push(Unbuilt { site: self.site_of_new(), script, members });
        let object = Boxed {
            types: Type::Object.into(),
            tag: self.tag(Type::Object),
            words: self.words(&[id, object]),
            owner: Owner::Lasting,
        };
        Some(This { object, instance, script: self.symbol(script, || "script".into()) })
    }

    /// The word that a real object would have there, for the fields that checks read.
    pub fn unbuilt_word(&mut self, base: Value, offset: i32) -> Option<Value> {
        let ((index, part), layout) = (self.as_unbuilt(base)?, self.layout());
        let next_part = self.b.as_int(base)? + (1 << PART_SHIFT);
        Some(self.int(match part {
            Part::Object if offset == layout.object_instance => next_part,
            Part::Instance if offset == layout.instance_members => next_part,
            Part::Instance if offset == layout.instance_script => self.unbuilt[index].script as i64,
            Part::Instance if offset == 0 => layout.instance_vtable,
            Part::Members if offset == layout.buffer_size => self.unbuilt[index].members.len() as i64,
            _ => return None,
        }))
    }

    /// The slot of a member, if its object is unbuilt.
    pub fn unbuilt_member(&self, members: Value, index: usize) -> Option<usize> {
        self.unbuilt[self.as_unbuilt(members)?.0].members.clone().nth(index)
    }

    /// Returns false unless the object is unbuilt and can stay so, which takes a value without a count.
    pub fn set_unbuilt_member(&mut self, members: Value, index: usize, value: &Val) -> bool {
        let slot = self.unbuilt_member(members, index).filter(|_| value.types().within(Types::TRIVIAL));
        let mut content = Content::Held(value.clone());
        if let Some(boxed) = content.borrowed() {
            boxed.owner = Owner::Lasting;
        }
        slot.map(|slot| self.state.slots[slot] = Slot::new(content)).is_some()
    }

    /// Keeps the objects that nothing reads again, and their members, out of merges.
    pub fn forget_dead_objects(&mut self, live: &Live) {
        if self.unbuilt.is_empty() {
            return;
        }
        let (first, line) = (self.frame().first_slot, self.frame().line_slot());
        let is_dead = |slot: usize| {
            (first + FIRST_LOCAL..line).contains(&slot)
                && !live.values.contains(slot - first)
                && !live.tags.contains(slot - first)
        };
        let slots = 0..self.state.slots.len();
        let held: Vec<usize> =
            slots.clone().filter(|&slot| !is_dead(slot)).filter_map(|slot| self.unbuilt_in(slot)).collect();
        for slot in slots {
            if self.unbuilt_in(slot).is_some_and(|index| !held.contains(&index)) {
                self.state.set(slot, Content::Dead(None));
            }
        }
        for slot in 0..MEMBER_SLOTS {
            if !held.iter().any(|&index| self.unbuilt[index].members.contains(&slot)) {
                self.state.slots[slot] = Slot::new(Content::Dead(None));
            }
        }
    }

    pub fn escape(&mut self, index: usize) {
        self.plan.changed |= self.plan.escaping.insert(self.unbuilt[index].site);
    }

    /// Other code could reload the script of an unbuilt object, or look for its instances.
    pub fn escape_all_held(&mut self) {
        self.held_unbuilt().into_iter().for_each(|index| self.escape(index));
    }

    pub fn find_escapes(&mut self) {
        if !self.unbuilt.is_empty() {
            let escaped: Vec<_> = self.b.integers_in_use().filter_map(decode).collect();
            escaped.into_iter().for_each(|(index, _)| self.escape(index));
        }
    }
}
