//! Dictionaries, through a look-up that takes the key without a copy and returns the value's address.

use ssa_backend::{Access, Cond, Effects, Value};

use super::super::control::Flow;
use super::super::emit::Pointer;
use super::super::memory::Cell;
use super::super::ownership::StoreOrder;
use super::super::state::{Boxed, Owner, Val};
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Node, Op};
use crate::feedback::ExitReason;
use crate::types::{Type, Types};

/// The engine code that this file stands for.
pub const BODIES: &[&str] =
    &["DictionaryPrivate", "Dictionary::getptr", "Dictionary::get", "Dictionary::set", "Dictionary::has", "Dictionary::size"];

impl Translator<'_> {
    fn as_dictionary(&self, value: &Val) -> Option<Boxed> {
        let current = self.arrays_are_current() && BODIES.iter().all(|body| self.is_current(body));
        value.clone().into_boxed().filter(|boxed| current && boxed.types == Type::Dictionary.into())
    }

    pub(super) fn dictionary_size(&mut self, dictionary: &Boxed) -> Option<Value> {
        let dictionary = self.as_dictionary(&Val::Boxed(dictionary.clone()))?;
        Some(self.b.load(Access::U32, dictionary.handle(), self.layout().dictionary_size, alias::KEYS))
    }

    /// The address of the key's value, or 0.
    fn find(&mut self, dictionary: &Boxed, key: &Val) -> Value {
        self.guard_accepts(dictionary, self.layout().dictionary_typed_key, key);
        let arguments = [dictionary.handle(), self.spill(key)];
        let effects = Effects { reads: ssa_backend::Alias::ALL, writes: ssa_backend::Alias::NONE };
        self.call_for_word(self.helpers().dictionary_find, &arguments, effects)
    }

    pub(super) fn has_key(&mut self, dictionary: &Val, key: &Val) -> Option<Value> {
        let found = self.find(&self.as_dictionary(dictionary)?, key);
        Some(self.test(Cond::Ne, found, 0))
    }

    pub(super) fn lower_dictionary_index(&mut self, node: &Node) -> Lowered {
        let key = self.read(node, 1)?;
        self.access_entry(node, &key)
    }

    pub(super) fn lower_dictionary_field(&mut self, node: &Node) -> Lowered {
        let (_, _, name) = node.access()?;
        let name = self.int(self.frame().profile.body.snapshot.names[name as usize].identity as i64);
        let key = self.one_word(Type::StringName, name, Owner::Lasting);
        self.access_entry(node, &key)
    }

    fn access_entry(&mut self, node: &Node, key: &Val) -> Lowered {
        let dictionary = self.read_as(node, 0, Type::Dictionary.into())?;
        let dictionary = self.as_dictionary(&dictionary)?;
        if matches!(node.op, Op::GetKeyed | Op::GetNamed) {
            let found = self.find(&dictionary, key);
            self.guard(found, ExitReason::Bounds);
            let value = self.read_for_output(node, Cell::element(Pointer::to(found)));
            return self.produce(node, value);
        }

        let (layout, value) = (self.layout(), self.read(node, node.operands.len() - 1)?);
        self.guard_writable(&dictionary, layout.dictionary_read_only);
        self.guard_accepts(&dictionary, layout.dictionary_typed_key, key);
        self.guard_accepts(&dictionary, layout.dictionary_typed_value, &value);
        // A new key's value is null, which passes the guard on the old value: no exit can repeat the insertion's effect.
        let arguments = [dictionary.handle(), self.spill(key)];
        let effects = Effects { reads: ssa_backend::Alias::ALL, writes: alias::KEYS | alias::ELEMENT_TAG };
        let entry = self.call_for_word(self.helpers().dictionary_insert, &arguments, effects);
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
            ("get", [dictionary, key, default]) => {
                self.output_slot(node)?;
                let found = self.find(&self.as_dictionary(dictionary)?, key);
                let yield_value = |t: &mut Self, value: Val| {
                    let flow = t.produce_variant(node, value);
                    t.finish(node, flow);
                };
                let from_entry = |t: &mut Self| {
                    let value = t.read_for_output(node, Cell::element(Pointer::to(found)));
                    yield_value(t, value);
                };
                self.fork(found, from_entry, |t| yield_value(t, default.clone()));
                Some(Flow::Done)
            }
            _ => None,
        }
    }
}
