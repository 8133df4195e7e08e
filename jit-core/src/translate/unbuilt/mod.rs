//! Values that are never built, because only this procedure sees them.
//!
//! Such a value's members are slots of the state, and its id and addresses are made-up constants. Checks on
//! those fold away, and an exit builds the value. If one of the constants is left in the IR, the value has
//! escaped, and translation starts over with a real one. One unbuilt value never holds another.

mod carry;
mod lifetime;

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use ssa_backend::{Access, Alias, Effects, Value};

use super::Translator;
use super::state::{Boxed, Content, Owner, Slot, State, Val};
use crate::engine::{Address, Helpers};
use crate::types::{Type, Types};

/// The slots that the unbuilt values of a procedure share. They come before the root frame's.
const MEMBER_SLOTS: usize = 40;
/// An exit builds a value in the memory of the slots after its members: one for its subject, and one for itself.
const SPARE_SLOTS: usize = 2;

/// After more failed guards than this, an instruction builds its value.
const MAX_FAILURES: u8 = 2;

/// Below its prefix, a made-up constant has the value's index and the part, then room for any member's offset.
const PREFIX_SHIFT: u32 = 22;
const INDEX_SHIFT: u32 = 14;
const PART_SHIFT: u32 = 12;
const MAX_VALUES: usize = 1 << (PREFIX_SHIFT - INDEX_SHIFT);

/// Random, so that no script has such a constant of its own. Negative, as a counted object's id is.
static PREFIX: LazyLock<i64> = LazyLock::new(|| (RandomState::new().hash_one(()) as i64 | i64::MIN) >> PREFIX_SHIFT);

/// Each comment names the members. A builder takes those and then the kind's *subject*, as an integer.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// The script's members.
    Object { script: Address },
    /// The elements, whose type is `Nil` if there is none.
    Array { element: Type },
    /// The first element, the step and the size.
    Range,
    /// Each key and its value. Only one whose keys are distinct constants, with these texts, stays unbuilt.
    Dictionary { keys: Vec<Arc<str>> },
    /// The captures, then self or else the script's address.
    Lambda { function: Address },
    /// The pieces that are joined: strings, names, integers, and spans of a constant, as its address and a length in a `Vector3i`.
    Text,
}

impl Kind {
    fn ty(&self) -> Type {
        match self {
            Self::Object { .. } => Type::Object,
            Self::Array { .. } | Self::Range => Type::Array,
            Self::Dictionary { .. } => Type::Dictionary,
            Self::Lambda { .. } => Type::Callable,
            Self::Text => Type::String,
        }
    }

    pub fn builder(&self, helpers: &Helpers) -> i64 {
        match self {
            Self::Object { .. } => helpers.build_object,
            Self::Array { .. } => helpers.build_array,
            Self::Range => helpers.build_range,
            Self::Dictionary { .. } => helpers.build_dictionary,
            Self::Lambda { .. } => helpers.build_lambda,
            Self::Text => helpers.build_text,
        }
    }
}

/// The words that stand for a value. An array's buffer is its `Second`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    First,
    Second,
    Instance,
    Members,
}

pub struct Unbuilt {
    pub kind: Kind,
    pub members: Range<usize>,
    /// How many loops were around the instruction that made it.
    pub loop_depth: usize,
    /// The function and node of that instruction.
    site: (Address, usize),
    /// A reload can change it while other code runs.
    fragile: bool,
    /// The values that took its place at a merge.
    stand_ins: Vec<usize>,
}

/// The value's index and the part, for a made-up constant.
fn decode(constant: i64) -> Option<(usize, Part)> {
    let part = [Part::First, Part::Second, Part::Instance, Part::Members][(constant >> PART_SHIFT) as usize & 3];
    (constant >> PREFIX_SHIFT == *PREFIX).then_some(((constant >> INDEX_SHIFT) as usize % MAX_VALUES, part))
}

impl Translator<'_> {
    pub fn reserve_member_slots(&mut self) {
        for _ in 0..if self.plan.has_member_slots { MEMBER_SLOTS } else { 0 } {
            let cell = self.scratch_cell();
            self.push_temporary(cell, Content::Dead(None));
        }
    }

    pub fn as_unbuilt(&self, word: Value) -> Option<(usize, Part)> {
        self.b.as_int(word).filter(|_| !self.unbuilt.is_empty()).and_then(decode)
    }

    fn index_of(&self, value: &Boxed) -> Option<usize> {
        let word = value.words[usize::from(value.types.single()? == Type::Callable)];
        // A number can have any bits.
        Some(self.as_unbuilt(word).filter(|_| !value.types.within(Types::TRIVIAL))?.0)
    }

    pub fn unbuilt_of(&self, value: &Boxed) -> Option<&Unbuilt> {
        Some(&self.unbuilt[self.index_of(value)?])
    }

    fn index_in(&self, slot: &Slot) -> Option<usize> {
        let Content::Held(Val::Boxed(boxed)) = &slot.content else { return None };
        self.index_of(boxed)
    }

    /// The index of the unbuilt value that the slot holds.
    pub fn unbuilt_in(&self, slot: usize) -> Option<usize> {
        self.index_in(&self.state.slots[slot])
    }

    fn held_in(&self, state: &State) -> Vec<usize> {
        let slots = if self.unbuilt.is_empty() { &[][..] } else { &state.slots };
        slots.iter().filter_map(|slot| self.index_in(slot)).collect()
    }

    /// Whether none of the `held` values uses a slot that one with these members would.
    fn has_room(&self, members: &Range<usize>, held: &[usize]) -> bool {
        let is_clear =
            |other: &Range<usize>| members.end + SPARE_SLOTS <= other.start || other.end + SPARE_SLOTS <= members.start;
        held.iter().all(|&index| is_clear(&self.unbuilt[index].members))
    }

    fn current_site(&self) -> (Address, usize) {
        (self.frame().profile.function, self.frame().node)
    }

    pub fn may_stay_unbuilt(&self) -> bool {
        let frame = self.frame();
        self.site().failures <= MAX_FAILURES
            && self.constructing.is_none()
            && self.plan.allows_unbuilt(self.current_site())
            && !frame.profile.body.is_kept_at_once(frame.node, self.frames.len() == 1)
    }

    fn made_up(&mut self, index: usize, part: Part) -> Value {
        self.int(*PREFIX << PREFIX_SHIFT | (index as i64) << INDEX_SHIFT | (part as i64) << PART_SHIFT)
    }

    fn stand_in(&mut self, index: usize) -> Boxed {
        let (ty, zero) = (self.unbuilt[index].kind.ty(), self.int(0));
        let first = if ty == Type::Callable { zero } else { self.made_up(index, Part::First) };
        let second = if Types::from(ty).payload_words() > 1 { self.made_up(index, Part::Second) } else { zero };
        Boxed { types: ty.into(), tag: self.tag(ty), words: self.words(&[first, second]), owner: Owner::Lasting }
    }

    /// Returns `None` if the current instruction has to build its value. Otherwise a slot must come to hold it.
    pub fn new_unbuilt(&mut self, kind: &Kind, values: &[Val]) -> Option<Boxed> {
        let is_nested = |value: &Val| matches!(value, Val::Boxed(boxed) if self.index_of(boxed).is_some());
        if !self.may_stay_unbuilt() || values.iter().any(is_nested) || values.len() > MEMBER_SLOTS - SPARE_SLOTS {
            return None;
        }
        self.plan.want_member_slots();
        // The slots come with the next pass.
        if self.frames[0].first_slot < MEMBER_SLOTS || self.unbuilt.len() == MAX_VALUES {
            return None;
        }
        let held = self.held_in(&self.state);
        let mut places = (0..=MEMBER_SLOTS - SPARE_SLOTS - values.len()).map(|first| first..first + values.len());
        let members = places.find(|members| self.has_room(members, &held))?;
        members.clone().zip(values).for_each(|(slot, value)| self.set_member(slot, value.clone()));

        let fragile = match kind {
            Kind::Object { .. } => true,
            Kind::Lambda { .. } => self.is_foreign(self.frames.len() - 1),
            _ => false,
        };
        let (site, loop_depth) = (self.current_site(), self.loop_depth);
        self.unbuilt.push(Unbuilt { kind: kind.clone(), members, loop_depth, site, fragile, stand_ins: Vec::new() });
        Some(self.stand_in(self.unbuilt.len() - 1))
    }

    pub fn subject_of(&mut self, kind: &Kind) -> Val {
        let subject = match *kind {
            Kind::Object { script: address } | Kind::Lambda { function: address } => self.int(address as i64),
            Kind::Array { element } => self.tag(element),
            _ => self.int(0),
        };
        Val::scalar(Type::Int, subject)
    }

    /// What a builder takes: an array of pointers to the members and the subject, and their number.
    pub fn show_parts(&mut self, kind: &Kind, members: &[Val]) -> [Value; 2] {
        let subject = self.subject_of(kind);
        let pointers: Vec<_> = members.iter().chain([&subject]).map(|part| self.spill(part)).collect();
        [self.pointer_array(&pointers), self.int(pointers.len() as i64)]
    }

    /// Makes a real value, in a new temporary slot.
    pub fn build(&mut self, kind: &Kind, members: &[Val]) -> usize {
        let (cell, [parts, count]) = (self.scratch_cell(), self.show_parts(kind, members));
        let arguments = [self.address(cell.pointer), parts, count];
        let writes = super::alias::AREA | super::alias::RUNTIME;
        self.call(kind.builder(self.helpers()), &arguments, Effects { reads: Alias::ALL, writes });
        self.push_temporary(cell, Content::Owned(kind.ty().into()))
    }

    /// The kind and the members of a value, if it is unbuilt.
    pub fn take_apart(&mut self, value: &Boxed) -> Option<(Kind, Vec<Val>)> {
        let Unbuilt { kind, members, .. } = self.unbuilt_of(value)?;
        Some((kind.clone(), members.clone().map(|slot| self.slot_value(slot)).collect()))
    }

    /// Loads a field, or gives what a real value would have there.
    pub fn load_field(&mut self, access: Access, base: Value, offset: i32, alias: Alias) -> Value {
        self.unbuilt_field(base, offset).unwrap_or_else(|| self.b.load(access, base, offset, alias))
    }

    fn unbuilt_field(&mut self, base: Value, offset: i32) -> Option<Value> {
        let ((index, part), layout) = (self.as_unbuilt(base)?, self.layout());
        let Unbuilt { kind, members, .. } = &self.unbuilt[index];
        let is_array = kind.ty() == Type::Array;
        Some(match (kind, part) {
            (Kind::Object { .. }, Part::Second) if offset == layout.object_instance => {
                self.made_up(index, Part::Instance)
            }
            (_, Part::Instance) if offset == layout.instance_members => self.made_up(index, Part::Members),
            (&Kind::Object { script }, Part::Instance) if offset == layout.instance_script => self.int(script as i64),
            (_, Part::Instance) if offset == 0 => self.int(layout.instance_vtable),
            (_, Part::Members) | (Kind::Array { .. }, Part::Second) if offset == layout.buffer_size => {
                self.int(members.len() as i64)
            }
            (Kind::Range, Part::Second) if offset == layout.buffer_size => self.slot_value(members.end - 1).parts()[0],
            (_, Part::First) if is_array && offset == layout.array_data => self.made_up(index, Part::Second),
            (_, Part::First) if is_array && offset == layout.array_read_only => self.int(0),
            (_, Part::First) if is_array && offset == layout.array_typed + layout.typed_type => {
                self.tag(if let Kind::Array { element } = *kind { element } else { Type::Nil })
            }
            (Kind::Dictionary { keys }, Part::First) if offset == layout.dictionary_size => self.int(keys.len() as i64),
            _ => return None,
        })
    }

    /// The slot of a member, if `members` stands for those of an unbuilt object.
    pub fn unbuilt_member(&self, members: Value, index: usize) -> Option<usize> {
        self.unbuilt[self.as_unbuilt(members)?.0].members.clone().nth(index)
    }

    pub fn escape(&mut self, index: usize) {
        self.plan.escape(self.unbuilt[index].site);
        std::mem::take(&mut self.unbuilt[index].stand_ins).into_iter().for_each(|other| self.escape(other));
    }

    /// Other code could reload the script of an unbuilt value, or look for its instances.
    pub fn escape_fragile(&mut self) {
        for index in self.held_in(&self.state) {
            if self.unbuilt[index].fragile {
                self.escape(index);
            }
        }
    }

    pub fn find_escapes(&mut self) {
        if !self.unbuilt.is_empty() {
            let escaped: Vec<_> = self.b.integers_in_use().filter_map(decode).collect();
            escaped.into_iter().for_each(|(index, _)| self.escape(index));
        }
    }
}
