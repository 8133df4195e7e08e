//! Joining strings and integers. What is joined again, compared or looked up is never built, so a chain of `+` makes
//! one string at most.

use ssa_backend::{Alias, Cond, Effects};

use super::super::control::Flow;
use super::super::state::{Boxed, Content, Owner, Val};
use super::super::unbuilt::Kind;
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Node, Op, Place};
use crate::feedback::ExitReason;
use crate::types::{Type, Types};

/// The engine code that this file stands for, beyond that of strings.
const BODIES: &[&str] = &["VariantUtilityFunctions::join_string"];

/// The stack space for a text that is only read: about a hundred characters.
const SHOWN_BYTES: i32 = 448;

impl Translator<'_> {
    fn pieces_of(&mut self, values: &[Val]) -> Vec<Val> {
        let pieces = |value: &Val| match value.clone().inbits_of().and_then(|text| self.take_apart(&text)) {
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
        let is_piece = |value: &Val| value.types().within(Types::of(&[Type::Int, Type::String]));
        let output =
            self.output_slot(node).flatten().filter(|_| self.strings_are_current() && self.are_current(BODIES))?;
        (!values.is_empty() && values.iter().all(is_piece)).then_some(())?;
        self.produce_text(node, output, values)
    }

    /// The string, for reading during this instruction.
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

    pub(super) fn join(&mut self, node: &Node, left: &Boxed, right: &Boxed) -> Lowered {
        let (body, output) = (self.frame().profile.body.clone(), self.output_slot(node)??);
        self.check_output(node, Type::String)?;
        let (source, target, next) = (node.operands[0].place, node.operands[2].place, &body.nodes[node.next?]);

        // A string that is about to be dropped or replaced grows in place, unless its buffer is shared.
        let (cell, owner) = match (source, left.owner) {
            (Place::Member(member), _)
                if next.op == Op::Assign
                    && (next.operands[0].place, next.operands[1].place) == (source, target)
                    && self.unbuilt_member(self.frame().members, member).is_none() =>
            {
                (self.own_member(member), Owner::Heap)
            }
            (_, Owner::Slot(slot)) if self.is_spent(slot) && self.slot_of(node, 0) == Some(slot) && slot != output => {
                self.state.borrowers(left.owner).into_iter().for_each(|borrower| self.own(borrower));
                (self.cells[slot], left.owner)
            }
            _ => return self.produce_text(node, output, &[left, right].map(|string| Val::Boxed(string.clone()))),
        };
        self.protect(Type::String.into());
        let (string, effects) =
            (self.address(cell.pointer), Effects { reads: Alias::ALL, writes: cell.aliases() | alias::TEXT });
        match self.take_apart(right) {
            Some((kind, pieces)) => {
                let [parts, count] = self.show_parts(&kind, &pieces);
                self.call(self.helpers().append_text, &[string, parts, count], effects);
            }
            None => self.call(self.helpers().append_string, &[string, right.handle()], effects),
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
