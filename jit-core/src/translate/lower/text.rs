//! Joining and formatting strings and integers. What is joined again, compared or looked up is never built, so a chain of `+` makes
//! one string at most.

use ssa_backend::{Alias, Cond, Effects};

use super::super::control::Flow;
use super::super::state::{Boxed, Content, Owner, Val};
use super::super::unbuilt::Kind;
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Node, Op, Place};
use crate::feedback::ExitReason;
use crate::intrinsics::Unboxed;
use crate::types::{Type, Types};

/// The engine code that this file stands for, beyond that of strings.
const BODIES: &[&str] = &["VariantUtilityFunctions::join_string", "String::sprintf"];

pub(super) const TEXTS: Types = Types::of(&[Type::String, Type::StringName]);
const PIECES: Types = TEXTS.or(Types::of(&[Type::Int]));

/// The stack space for a text that is only read: about a hundred characters.
const SHOWN_BYTES: i32 = 448;
const CHARACTER_BYTES: u64 = 4;

impl Translator<'_> {
    fn pieces_of(&mut self, values: &[Val]) -> Vec<Val> {
        let pieces = |value: &Val| match value.boxed().and_then(|text| self.take_apart(text)) {
            Some((_, pieces)) => pieces,
            None => vec![value.clone()],
        };
        values.iter().flat_map(pieces).collect()
    }

    fn produce_text(&mut self, node: &Node, output: usize, values: &[Val]) -> Lowered {
        self.check_output(node, Type::String)?;
        let (pieces, lazy) = (self.pieces_of(values), self.frame().profile.body.is_passing_text(self.frame().node));
        Some(self.produce_new(node, output, &Kind::Text, &pieces, lazy))
    }

    pub(super) fn lower_str(&mut self, node: &Node, values: &[Val]) -> Lowered {
        let is_piece = |value: &Val| value.types().within(PIECES);
        let output =
            self.output_slot(node).flatten().filter(|_| self.strings_are_current() && self.are_current(BODIES))?;
        (!values.is_empty() && values.iter().all(is_piece)).then_some(())?;
        self.produce_text(node, output, values)
    }

    /// `%` on a constant that has no placeholders but `%s` and `%d`.
    pub(super) fn lower_format(&mut self, node: &Node, arguments: &Val) -> Lowered {
        let output =
            self.output_slot(node).flatten().filter(|_| self.strings_are_current() && self.are_current(BODIES))?;
        let constant = self.constant_operand(node, 0).filter(|format| format.ty == Type::String)?;
        let (format, mut address) = (constant.text.clone().filter(|text| !text.contains('\0'))?, constant.bits(0, 8));
        let mut arguments = match arguments.boxed().and_then(|list| self.take_apart(list)) {
            Some((Kind::Array { .. }, members)) => members,
            _ => vec![arguments.clone()],
        }
        .into_iter();
        let mut values = Vec::new();
        for (index, mut literal) in format.split('%').enumerate() {
            if index > 0 {
                let allowed = [("s", PIECES), ("d", Type::Int.into())];
                let (rest, allowed) =
                    allowed.iter().find_map(|&(letter, types)| Some((literal.strip_prefix(letter)?, types)))?;
                let argument = arguments.next().filter(|_| !self.site().has_failed(ExitReason::Type))?;
                values.push(self.guard_types(&argument, allowed)?);
                (literal, address) = (rest, address + 2 * CHARACTER_BYTES);
            }
            let length = literal.chars().count() as u64;
            let lanes = [address, address >> 32, length].map(|lane| self.int((lane as i32).into()));
            values.extend((length > 0).then(|| Val::Plain(Unboxed { ty: Type::Vector3i, lanes: lanes[..].into() })));
            address += length * CHARACTER_BYTES;
        }
        arguments.next().is_none().then_some(())?;
        self.produce_text(node, output, &values)
    }

    /// A string with the characters of this string or name, for reading during this instruction.
    pub(super) fn characters_of(&mut self, text: &Boxed) -> Boxed {
        if text.types == Type::String.into() {
            return self.readable(text);
        }
        let offset = self.helpers().name_text as i32;
        let buffer = self.and_then(text.handle(), |t| t.load_word(text.handle(), offset, alias::FIXED));
        Boxed { types: Type::String.into(), tag: self.tag(Type::String), words: self.words(&[buffer]), ..text.clone() }
    }

    /// The value, laid out for reading during this instruction if it is an unbuilt text.
    pub(super) fn readable(&mut self, string: &Boxed) -> Boxed {
        let text = self.take_apart(string).filter(|_| !self.site().has_failed(ExitReason::Check));
        let Some((Kind::Text, pieces)) = text else { return string.clone() };
        let (space, [parts, count]) = (self.scratch(SHOWN_BYTES), self.show_parts(&Kind::Text, &pieces));
        let arguments = [self.address(space), parts, count, self.int(SHOWN_BYTES.into())];
        let effects = Effects { reads: Alias::ALL, writes: alias::AREA };
        let buffer = self.call_for_word(self.helpers().show_text, &arguments, effects);
        let fits = self.test(Cond::Ne, buffer, -1);
        self.guard(fits, ExitReason::Check);
        Boxed { words: self.words(&[buffer]), ..string.clone() }
    }

    pub(super) fn readable_value(&mut self, value: &Val) -> Val {
        value.boxed().map_or_else(|| value.clone(), |boxed| Val::Boxed(self.readable(boxed)))
    }

    pub(super) fn join(&mut self, node: &Node, left: &Boxed, right: &Boxed) -> Lowered {
        let (body, output) = (self.frame().profile.body.clone(), self.output_slot(node)??);
        self.check_output(node, Type::String)?;
        let (source, target, next) = (node.operands[0].place, node.operands[2].place, &body.nodes[node.next?]);

        // A string that is about to be dropped or replaced grows in place, unless its buffer is shared.
        let both = [left, right].map(|text| Val::Boxed(text.clone()));
        let (cell, owner) = match (source, left.owner) {
            _ if left.types != Type::String.into() => return self.produce_text(node, output, &both),
            (Place::Member(member), _)
                if next.op == Op::Assign
                    && (next.operands[0].place, next.operands[1].place) == (source, target)
                    && self.unbuilt_member(self.frame().members, member).is_none() =>
            {
                (self.own_member(member), Owner::Heap)
            }
            (_, Owner::Slot(slot)) if self.is_spent(slot) && self.slot_of(node, 0) == Some(slot) && slot != output => {
                self.own_borrowers(slot);
                (self.cells[slot], left.owner)
            }
            _ => return self.produce_text(node, output, &both),
        };
        self.protect(Type::String.into());
        let (string, effects) =
            (self.address(cell.pointer), Effects { reads: Alias::ALL, writes: cell.aliases() | alias::TEXT });
        match self.take_apart(right) {
            Some((kind, pieces)) => {
                let [parts, count] = self.show_parts(&kind, &pieces);
                self.call(self.helpers().append_text, &[string, parts, count], effects);
            }
            None => {
                let suffix = self.characters_of(right).handle();
                self.call(self.helpers().append_string, &[string, suffix], effects);
            }
        }
        let grown = self.load_cell(cell, Type::String.into(), owner);
        self.assign(output, grown);
        // The output takes the count over, so that the next link of a chain finds an owner.
        if let (Owner::Slot(slot), true) = (owner, next.op != Op::Assign) {
            self.replace(slot, Content::Dead(Some(Type::String)));
        }
        Some(Flow::Next)
    }
}
