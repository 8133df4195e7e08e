//! Strings: characters and comparison.

use ssa_backend::{Access, Alias, BinOp, Cond, Effects, Value};

use super::super::control::Flow;
use super::super::state::{Boxed, Owner, Val};
use super::super::{Translator, alias};
use super::Lowered;
use super::text::TEXTS;
use crate::bytecode::{Node, Op, Place};
use crate::feedback::ExitReason;
use crate::types::{Operator, Type, Types};

/// The engine code that this file stands for.
const BODIES: &[&str] = &[
    "String::unicode_at",
    "String::operator==",
    "String::operator<",
    "String::operator+",
    "VariantIndexedSetGet_String",
    "OperatorEvaluatorStringConcat",
];

const READS_TEXT: Effects = Effects { reads: alias::TEXT, writes: Alias::NONE };

impl Translator<'_> {
    pub(super) fn strings_are_current(&self) -> bool {
        self.arrays_are_current() && self.are_current(BODIES)
    }

    pub(super) fn string_length(&mut self, string: &Boxed) -> Value {
        // The buffer ends with a zero.
        let size = self.buffer_size(string.handle(), alias::TEXT);
        let terminator = self.test(Cond::Ne, size, 0);
        self.b.binary(BinOp::Sub, size, terminator)
    }

    fn code_at(&mut self, string: &Boxed, index: Value) -> Value {
        let pointer = self.element_pointer(Type::PackedInt32Array, string.handle(), index);
        self.b.load(Access::U32, pointer.base, 0, alias::TEXT)
    }

    /// The character at an index that is in range, from the table of shared one-character strings.
    pub(super) fn character_at(&mut self, string: &Boxed, index: Value) -> Val {
        let (helpers, code) = (self.helpers(), self.code_at(string, index));
        let from_one = self.with_int(BinOp::Sub, code, 1);
        let listed = self.test(Cond::ULt, from_one, helpers.character_count - 1);
        self.guard(listed, ExitReason::Check);
        let offset = self.with_int(BinOp::Mul, code, helpers.character_bytes);
        let buffer = self.with_int(BinOp::Add, offset, helpers.characters);
        self.one_word(Type::String, buffer, Owner::Lasting)
    }

    pub(super) fn lower_character(&mut self, node: &Node) -> Lowered {
        if !self.strings_are_current() || self.site().has_failed(ExitReason::Check) {
            return None;
        }
        let string = self.read_as(node, 0, Type::String.into())?.into_boxed()?;
        let (index, length) = (self.read_int(node, 1)?, self.string_length(&string));
        let index = self.check_index(index, length);
        if node.op == Op::SetKeyed {
            return self.set_character(node, index);
        }
        let character = self.character_at(&string, index);
        self.produce(node, character)
    }

    fn set_character(&mut self, node: &Node, index: Value) -> Lowered {
        (self.predict_one(node, 2)? == Type::String).then_some(())?;
        let character = self.read(node, 2)?;
        // The engine copies the buffer only if someone else has a count of it.
        self.protect(Type::String.into());
        let cell = match node.operands[0].place {
            Place::Member(member) if self.unbuilt_member(self.frame().members, member).is_none() => {
                self.own_member(member)
            }
            _ => {
                let slot = self.slot_of(node, 0)?;
                self.own(slot);
                self.own_borrowers(slot);
                self.cells[slot]
            }
        };
        let arguments = [self.address(cell.pointer), index, self.spill(&character)];
        let effects = Effects { reads: Alias::ALL, writes: cell.aliases() | alias::TEXT | alias::SHARING };
        self.call(self.helpers().set_character, &arguments, effects);
        Some(Flow::Next)
    }

    pub(super) fn lower_unicode_at(&mut self, node: &Node, string: &Boxed, index: Value) -> Lowered {
        self.strings_are_current().then_some(())?;
        let length = self.string_length(string);
        let in_range = self.b.compare(Cond::ULt, index, length);
        self.guard(in_range, ExitReason::Bounds);
        let code = self.code_at(string, index);
        self.produce(node, Val::scalar(Type::Int, code))
    }

    pub(super) fn lower_string_operator(&mut self, node: &Node, operator: Operator, values: &[Val]) -> Lowered {
        if operator == Operator::Modulo {
            return self.lower_format(node, values.get(1)?);
        }
        let [Val::Boxed(left), Val::Boxed(right)] = values else { return None };
        let types = Types::of(&[left.types.single()?, right.types.single()?]);
        // Two names are compared by identity, and only two strings are ordered by their characters.
        let suits = match operator {
            Operator::Add => types.within(TEXTS),
            Operator::Equal | Operator::NotEqual => types.within(TEXTS) && types.has(Type::String),
            _ => types == Type::String.into(),
        };
        if !suits || !self.strings_are_current() {
            return None;
        }
        if operator == Operator::Add {
            return self.join(node, left, right);
        }
        let (left, right) = (&self.characters_of(left), &self.characters_of(right));
        let (holds, negated) = match operator {
            Operator::Equal | Operator::NotEqual => (self.strings_equal(left, right), operator == Operator::NotEqual),
            Operator::Less | Operator::GreaterEqual => (self.string_less(left, right), operator != Operator::Less),
            Operator::Greater | Operator::LessEqual => (self.string_less(right, left), operator != Operator::Greater),
            _ => return None,
        };
        let result = self.test(if negated { Cond::Eq } else { Cond::Ne }, holds, 0);
        self.produce_bool(node, result)
    }

    /// The first character decides most comparisons. It reads as zero in an empty string.
    fn first_code(&mut self, string: &Boxed) -> Value {
        let empty = self.int(self.helpers().characters);
        let buffer = self.b.select(string.handle(), string.handle(), empty);
        self.b.load(Access::U32, buffer, 0, alias::TEXT)
    }

    pub(super) fn strings_equal(&mut self, left: &Boxed, right: &Boxed) -> Value {
        let (first, other) = (self.first_code(left), self.first_code(right));
        let alike = self.b.compare(Cond::Eq, first, other);
        self.and_then(alike, |t| {
            let identical = t.b.compare(Cond::Eq, left.handle(), right.handle());
            t.or_else(identical, |t| {
                t.call_for_word(t.helpers().strings_equal, &[left.handle(), right.handle()], READS_TEXT)
            })
        })
    }

    fn string_less(&mut self, left: &Boxed, right: &Boxed) -> Value {
        let (first, other) = (self.first_code(left), self.first_code(right));
        let (alike, less) = (self.b.compare(Cond::Eq, first, other), self.b.compare(Cond::Lt, first, other));
        self.when_else(alike, less, |t| {
            t.call_for_word(t.helpers().string_less, &[left.handle(), right.handle()], READS_TEXT)
        })
    }
}
