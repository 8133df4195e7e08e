//! When the members of an unbuilt value are set and released. They go when its last holder does, in the order in
//! which the engine would release them.

use super::{Kind, MEMBER_SLOTS};
use crate::bytecode::{FIRST_LOCAL, Live};
use crate::translate::Translator;
use crate::translate::state::{Content, Owner, Val};
use crate::types::{Type, Types};

impl Translator<'_> {
    /// Whether a frame runs another script than the root's, whose reload frees its constants and lambdas.
    pub fn is_foreign(&self, frame: usize) -> bool {
        self.frames[frame].profile.body.snapshot.script != self.frames[0].profile.body.snapshot.script
    }

    pub fn set_member(&mut self, slot: usize, mut value: Val) {
        if let Val::Boxed(boxed) = &mut value {
            if let Some(inner) = self.index_of(boxed) {
                // This pass will be thrown away.
                return self.escape(inner);
            }
            let may_be_foreign = (0..self.frames.len()).any(|frame| self.is_foreign(frame));
            if may_be_foreign && boxed.owner == Owner::Lasting && !boxed.types.within(Types::TRIVIAL) {
                boxed.owner = Owner::Heap;
            }
        }
        self.assign(slot, value);
    }

    /// Whether overwriting the slot can release anything.
    pub fn is_free(&self, slot: usize) -> bool {
        let is_plain = |member: usize| self.state.is_free(member) && self.can_forget(self.state.content(member));
        self.state.is_free(slot)
            && self.unbuilt_in(slot).is_none_or(|index| self.unbuilt[index].members.clone().all(is_plain))
    }

    /// Describes a free slot anew, without any code.
    pub fn overwrite(&mut self, slot: usize, content: Content) {
        let old = self.unbuilt_in(slot);
        self.state.set(slot, content);
        if let Some(index) = old.filter(|index| !self.held_in(&self.state).contains(index)) {
            let mut members: Vec<_> = self.unbuilt[index].members.clone().collect();
            if matches!(self.unbuilt[index].kind, Kind::Dictionary { .. }) {
                members.reverse();
            }
            members.into_iter().for_each(|member| self.vacate(member));
        }
    }

    /// Ends the unbuilt values that nothing reads again, unless that could show. Without `live`, the frame is ending.
    pub fn forget_dead_values(&mut self, live: Option<&Live>) {
        let (first, line) = (self.frame().first_slot, self.frame().line_slot());
        let is_dead = |slot: usize| {
            (first + FIRST_LOCAL..line).contains(&slot) && live.is_none_or(|live| !live.values.contains(slot - first))
        };
        for index in self.held_in(&self.state) {
            let holders: Vec<_> =
                (MEMBER_SLOTS..self.state.slots.len()).filter(|&slot| self.unbuilt_in(slot) == Some(index)).collect();
            let is_inert = |member: usize| {
                let content = self.state.content(member);
                self.can_forget(content) || !content.types().meets(Types::HOLDING_OBJECTS)
            };
            if holders.iter().all(|&slot| is_dead(slot)) && self.unbuilt[index].members.clone().all(is_inert) {
                let ty = self.unbuilt[index].kind.ty();
                for slot in holders {
                    let needs_tag = live.is_some_and(|live| live.tags.contains(slot - first));
                    self.overwrite(slot, Content::Dead(needs_tag.then_some(ty)));
                }
            }
        }
    }

    /// Leaves a loop's own variable as the only holder of a literal, which no script can then get hold of.
    pub fn forget_temporaries_of(&mut self, container: usize) {
        let Some(index) = self.unbuilt_in(container) else { return };
        let holds = |&slot: &usize| slot != container && self.unbuilt_in(slot) == Some(index);
        let others: Vec<_> = (MEMBER_SLOTS..self.state.slots.len()).filter(holds).collect();
        let first_temporary = self.frame().first_slot + self.frame().profile.body.snapshot.first_temporary;
        if others.iter().all(|&slot| slot >= first_temporary && self.is_spent(slot)) {
            others.into_iter().for_each(|slot| self.state.set(slot, Content::Dead(Some(Type::Array))));
        }
    }

    /// Builds the value that a slot holds, if it is unbuilt, for all its holders.
    pub fn build_now(&mut self, slot: usize) {
        let Some(index) = self.unbuilt_in(slot) else { return };
        let stand_in = self.stand_in(index);
        let (kind, members) = self.take_apart(&stand_in).expect("the value is unbuilt");
        if matches!(kind, Kind::Object { .. }) {
            // The initialisers run, on the VM if they are not compiled.
            self.prepare_for_initialisers();
        }
        let built = self.build(&kind, &members);
        let value = self.slot_value(built);
        for holder in MEMBER_SLOTS..built {
            if self.unbuilt_in(holder) == Some(index) {
                self.overwrite(holder, Content::Held(value.clone()));
            }
        }
        self.drop_temporary();
    }
}
