//! Dictionaries, through a look-up that takes the key without a copy and returns the value's address.

use std::sync::Arc;

use ssa_backend::{Access, Alias, Cond, Effects, Value};

use super::super::control::Flow;
use super::super::emit::Pointer;
use super::super::heap::StoreOrder;
use super::super::memory::Cell;
use super::super::state::{Boxed, Content, Owner, Val};
use super::super::unbuilt::Kind;
use super::super::{Translator, alias};
use super::Lowered;
use super::text::TEXTS;
use crate::bytecode::{Node, Op};
use crate::feedback::ExitReason;
use crate::types::{Type, Types};

/// The engine code that this file stands for.
const BODIES: &[&str] = &[
    "DictionaryPrivate",
    "Dictionary::getptr",
    "Dictionary::get",
    "Dictionary::set",
    "Dictionary::has",
    "Dictionary::erase",
    "Dictionary::size",
    "Dictionary::next",
    "HashMap::_clear_data",
    "HashMap::_hash",
    "Variant::recursive_hash",
    "Variant::hash_compare",
    "StringLikeVariantComparator::compare",
];

impl Translator<'_> {
    pub(super) fn dictionaries_are_current(&self) -> bool {
        self.arrays_are_current() && self.are_current(BODIES)
    }

    fn as_dictionary(&self, value: &Val) -> Option<Boxed> {
        value.boxed().filter(|boxed| self.dictionaries_are_current() && boxed.types == Type::Dictionary.into()).cloned()
    }

    pub(super) fn dictionary_size(&mut self, dictionary: &Boxed) -> Option<Value> {
        let dictionary = self.as_dictionary(&Val::Boxed(dictionary.clone()))?;
        Some(self.load_field(Access::U32, dictionary.handle(), self.layout().dictionary_size, alias::KEYS))
    }

    /// The helpers that find, insert and erase a key of this type, and the words that they take.
    fn specialise(&mut self, key: &Val) -> Option<([i64; 3], [Value; 2])> {
        let (helpers, ty) = (self.helpers(), key.types().single()?);
        let specialised = match ty {
            Type::Int => [helpers.find_int, helpers.insert_int, helpers.erase_int],
            Type::Vector2i => [helpers.find_vector2i, helpers.insert_vector2i, helpers.erase_vector2i],
            Type::Vector3i => [helpers.find_vector3i, helpers.insert_vector3i, helpers.erase_vector3i],
            Type::String => [helpers.find_string, helpers.insert_string, helpers.erase_string],
            Type::StringName => [helpers.find_string_name, helpers.insert_string_name, helpers.erase_string_name],
            _ => return None,
        };
        let [low, high, ..] = self.bits_of(key).words;
        let hash = self.string_hashes.get(&low).copied().filter(|_| ty == Type::String);
        Some((specialised, [low, hash.map_or(high, |hash| self.int(hash.into()))]))
    }

    fn erase(&mut self, node: &Node, dictionary: &Val, key: &Val) -> Lowered {
        let (dictionary, output, layout) = (self.as_dictionary(dictionary)?, self.output_slot(node)?, self.layout());
        let ([.., helper], [low, high]) = self.specialise(key)?;
        self.check_output(node, Type::Bool)?;
        self.guard_writable(&dictionary, layout.dictionary_read_only);
        self.guard_accepts(&dictionary, layout.dictionary_typed_key, key);
        let effects = if self.site().has_failed(ExitReason::Type) {
            // The value's destructor could drop the last reference to the dictionary.
            let cell = self.scratch_cell();
            self.push_temporary(cell, Content::Held(Val::Boxed(dictionary.clone())));
            self.before_opaque_call();
            self.set_depth();
            Effects::ANY
        } else {
            let found = self.find(&dictionary, key);
            let inert = Types::ALL.without(Types::HOLDING_OBJECTS);
            self.when(found, false, |t| t.guard_cell(Cell::element(Pointer::to(found)), Types::ALL, inert));
            self.protect(inert);
            Effects { reads: Alias::ALL, writes: alias::KEYS | alias::SHARING }
        };
        let erased = self.call_for_word(helper, &[dictionary.handle(), low, high], effects);
        if effects == Effects::ANY {
            self.drop_temporary();
        }
        output.into_iter().for_each(|output| self.assign(output, Val::scalar(Type::Bool, erased)));
        Some(Flow::Next)
    }

    /// The address of the key's value, or 0.
    fn find(&mut self, dictionary: &Boxed, key: &Val) -> Value {
        self.guard_accepts(dictionary, self.layout().dictionary_typed_key, key);
        let key = &self.readable_value(key);
        let Some(([specialised, ..], [low, high])) = self.specialise(key) else {
            let arguments = [dictionary.handle(), self.spill(key)];
            let effects = Effects { reads: Alias::ALL, writes: Alias::NONE };
            let found = self.call_for_word(self.helpers().dictionary_find, &arguments, effects);
            if key.types().meets(Types::NESTING) {
                let is_hashed = self.test(Cond::Ne, found, -1);
                self.guard(is_hashed, ExitReason::Check);
            }
            return found;
        };
        // The backend merges two of these loads only if no key can have changed between them. With one
        // as an argument the call is pure, so `has` and the read behind it share a look-up.
        let version = self.load_word(dictionary.handle(), self.layout().dictionary_first, alias::KEYS | alias::TEXT);
        self.call_for_word(specialised, &[dictionary.handle(), low, high, version], Effects::PURE)
    }

    /// The entry after the one whose key is in the loop's counter, or the first; 0 at the end.
    pub(super) fn next_entry(&mut self, node: &Node, dictionary: &Val, begins: bool) -> Option<Value> {
        let (dictionary, layout) = (self.as_dictionary(dictionary)?, self.layout());
        if begins {
            return Some(self.load_word(dictionary.handle(), layout.dictionary_first, alias::KEYS));
        }
        let key = self.read(node, 0)?;
        let value = self.find(&dictionary, &key);
        Some(self.and_then(value, |t| t.load_word(value, layout.entry_next - layout.entry_value, alias::KEYS)))
    }

    /// The text of a constant string or name.
    pub(super) fn text_of(&self, value: &Val) -> Option<Arc<str>> {
        let Val::Boxed(text) = value else { return None };
        self.texts.get(&text.handle()).filter(|_| text.types.within(TEXTS)).cloned()
    }

    /// For an unbuilt dictionary and a constant key: the slot of the key's value, if it has one.
    fn unbuilt_entry(&self, dictionary: &Val, key: &Val) -> Option<Option<usize>> {
        let (record, key) = (self.unbuilt_of(dictionary.boxed()?)?, self.text_of(key)?);
        let Kind::Dictionary { keys } = &record.kind else { return None };
        Some(keys.iter().position(|known| *known == key).map(|index| record.members.start + 2 * index + 1))
    }

    pub(super) fn has_key(&mut self, dictionary: &Val, key: &Val) -> Option<Value> {
        if let Some(entry) = self.unbuilt_entry(dictionary, key) {
            return Some(self.int(entry.is_some().into()));
        }
        let found = self.find(&self.as_dictionary(dictionary)?, key);
        Some(self.test(Cond::Ne, found, 0))
    }

    pub(super) fn lower_dictionary_index(&mut self, node: &Node) -> Lowered {
        let key = self.read(node, 1)?;
        self.access_entry(node, &key)
    }

    pub(super) fn lower_dictionary_field(&mut self, node: &Node) -> Lowered {
        let name = self.name_operand(node)?;
        let key = self.one_word(Type::StringName, name, Owner::Lasting);
        self.access_entry(node, &key)
    }

    fn access_entry(&mut self, node: &Node, key: &Val) -> Lowered {
        let dictionary = self.read_as(node, 0, Type::Dictionary.into())?;
        let (reads, unbuilt) = (matches!(node.op, Op::GetKeyed | Op::GetNamed), self.unbuilt_entry(&dictionary, key));
        match unbuilt.flatten() {
            Some(member) if reads => {
                let value = self.slot_value(member);
                return self.produce(node, value);
            }
            Some(member) => {
                let value = self.read(node, node.operands.len() - 1)?;
                self.set_member(member, value);
                return Some(Flow::Next);
            }
            None => {}
        }
        let dictionary = self.as_dictionary(&dictionary)?;
        if reads {
            let found = self.find(&dictionary, key);
            self.guard(found, ExitReason::Bounds);
            let entry = Cell::element(Pointer::to(found));
            // In a release build, a getter that the instruction names assigns straight to the output.
            if node.op == Op::GetKeyed && !node.immediates.is_empty() && !self.layout().debug {
                let value = self.read_for_output(node, entry);
                return self.copy_from(entry, node, value, |t, value| t.produce(node, value));
            }
            return self.produce_from(node, entry);
        }

        let (layout, value) = (self.layout(), self.read(node, node.operands.len() - 1)?);
        self.guard_writable(&dictionary, layout.dictionary_read_only);
        self.guard_accepts(&dictionary, layout.dictionary_typed_value, &value);
        let found = self.find(&dictionary, key);
        let missing = self.test(Cond::Eq, found, 0);
        // A new key's value is null, which passes the guard on the old value, so no exit follows an insertion.
        let entry = self.when_else(missing, found, |t| {
            let (helper, arguments) = match t.specialise(key) {
                Some(([_, insert, _], [low, high])) => (insert, vec![dictionary.handle(), low, high]),
                None => (t.helpers().dictionary_insert, vec![dictionary.handle(), t.spill(key)]),
            };
            t.call_for_word(helper, &arguments, Effects { reads: Alias::ALL, writes: alias::KEYS | alias::ELEMENT_TAG })
        });
        let old = self.expected_old_types(&value).or(Types::TRIVIAL);
        self.store_to_heap(Cell::element(Pointer::to(entry)), &value, old, StoreOrder::Assignment);
        Some(Flow::Next)
    }

    /// `values` are the receiver and the arguments.
    pub(super) fn lower_dictionary_method(&mut self, node: &Node, name: &str, values: &[Val]) -> Lowered {
        match (name, values) {
            ("has", [dictionary, key]) => {
                let found = self.has_key(dictionary, key)?;
                self.produce_bool(node, found)
            }
            ("erase", [dictionary, key]) => self.erase(node, dictionary, key),
            ("get", [dictionary, key, default]) => {
                self.output_slot(node)?;
                if let Some(entry) = self.unbuilt_entry(dictionary, key) {
                    let value = entry.map_or_else(|| default.clone(), |member| self.slot_value(member));
                    return Some(self.produce_variant(node, value));
                }
                let found = self.find(&self.as_dictionary(dictionary)?, key);
                let from_entry = |t: &mut Self| {
                    let value = t.read_for_output(node, Cell::element(Pointer::to(found)));
                    t.finish_with(node, value);
                };
                self.fork(found, from_entry, |t| t.finish_with(node, default.clone()));
                Some(Flow::Done)
            }
            _ => None,
        }
    }
}
