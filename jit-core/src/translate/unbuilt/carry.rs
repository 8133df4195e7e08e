//! Carries unbuilt values through a merge. Where two edges bring different values of one shape in a slot, the later
//! takes the earlier one's made-up constants and member slots, so that only their members differ.
//! Where they still disagree, a forward edge builds its value.

use crate::bytecode::SELF_SLOT;
use crate::translate::Translator;
use crate::translate::merge::Edge;
use crate::translate::state::{Content, State, Val};

impl Translator<'_> {
    pub fn align_unbuilt(&mut self, edges: &mut Vec<Edge>) {
        for position in 1..edges.len() {
            if self.find_renaming(&edges[position].state, &edges[0].state).is_some() {
                self.resume(edges.remove(position));
                self.align_with(&edges[0].state);
                edges.insert(position, self.park());
            }
        }
        while let Some((position, slot)) = self.find_mismatch(edges) {
            self.resume(edges.remove(position));
            self.build_now(slot);
            edges.insert(position, self.park());
        }
    }

    pub fn align_with(&mut self, model: &State) {
        // One renaming can free the name that another needs.
        for _ in 0..self.held_in(&self.state).len() {
            let Some((from, to)) = self.find_renaming(&self.state, model) else { return };
            self.rename(from, to);
        }
    }

    /// An edge, and a slot in which it has an unbuilt value that another edge lacks.
    fn find_mismatch(&self, edges: &[Edge]) -> Option<(usize, usize)> {
        let slots = edges.first().filter(|_| !self.unbuilt.is_empty())?.state.slots.len();
        (0..slots).find_map(|slot| {
            let held = |edge: &Edge| self.index_in(&edge.state.slots[slot]);
            edges.iter().find(|edge| held(edge) != held(&edges[0]))?;
            let can_build = |edge: &Edge| held(edge).is_some_and(|index| !self.is_a_self(&edge.state, index));
            Some((edges.iter().position(can_build)?, slot))
        })
    }

    /// A frame keeps the words of its self, which therefore cannot change.
    fn is_a_self(&self, state: &State, index: usize) -> bool {
        let mut selves = self.frames.iter().filter_map(|frame| state.slots.get(frame.first_slot + SELF_SLOT));
        selves.any(|slot| self.index_in(slot) == Some(index))
    }

    /// A value of `state`, and the one of `model` whose place it can take.
    fn find_renaming(&self, state: &State, model: &State) -> Option<(usize, usize)> {
        self.unbuilt.first()?;
        let pairs = state.slots.iter().zip(&model.slots);
        pairs.filter_map(|(slot, like)| self.index_in(slot).zip(self.index_in(like))).find(|&(from, to)| {
            let (old, new) = (&self.unbuilt[from], &self.unbuilt[to]);
            let others = || self.held_in(state).into_iter().filter(|&index| index != from).collect::<Vec<_>>();
            from != to
                && (&old.kind, old.members.len()) == (&new.kind, new.members.len())
                && old.fragile <= new.fragile
                && self.has_room(&new.members, &others())
                && !self.is_a_self(state, from)
        })
    }

    fn rename(&mut self, from: usize, to: usize) {
        let (old, new) = (self.unbuilt[from].members.clone(), self.unbuilt[to].members.clone());
        let mut moves: Vec<_> = old.clone().zip(new.clone()).filter(|(old, new)| old != new).collect();
        // The two ranges can overlap.
        if new.start > old.start {
            moves.reverse();
        }
        for (old, new) in moves {
            let member = self.slot_value(old);
            self.assign(new, member);
            self.vacate(old);
        }
        let renamed = Content::Held(Val::Boxed(self.stand_in(to)));
        for slot in 0..self.state.slots.len() {
            if self.unbuilt_in(slot) == Some(from) {
                self.state.set(slot, renamed.clone());
            }
        }
        self.unbuilt[to].stand_ins.push(from);
    }
}
