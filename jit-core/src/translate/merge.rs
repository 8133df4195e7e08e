//! Joins the states of several edges into one.

use std::iter::repeat_n;

use smallvec::SmallVec;
use ssa_backend::{Label, Type as Ty, Value};

use super::Translator;
use super::memory::{lanes_of, register_type};
use super::state::{Boxed, Content, Owner, Slot, State, Val, Visibility};
use crate::intrinsics::Unboxed;
use crate::types::{Type, Types};

/// A block that is waiting to be told where it leads, with the state at its start.
pub struct Edge {
    pub label: Label,
    pub state: State,
}

/// A slot's content without its registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Dead(Option<Type>),
    Plain(Type),
    Boxed(Types, Owner),
    MaybeOwned(Types),
    Owned(Types),
}

impl Form {
    fn of(slot: &Slot) -> Self {
        match &slot.content {
            content if slot.maybe_owned => Self::MaybeOwned(content.types()),
            Content::Dead(ty) => Self::Dead(*ty),
            Content::Held(Val::Plain(plain)) => Self::Plain(plain.ty),
            Content::Held(Val::Boxed(boxed)) => Self::Boxed(boxed.types, boxed.owner),
            Content::Owned(types) => Self::Owned(*types),
        }
    }

    /// The types, and the owner if the value can be carried as bits.
    fn as_bits(self) -> (Types, Option<Owner>) {
        match self {
            Self::Dead(None) => Self::Plain(Type::Nil).as_bits(),
            Self::Dead(Some(ty)) | Self::Plain(ty) => (ty.into(), Types::TRIVIAL.has(ty).then_some(Owner::Lasting)),
            Self::Boxed(types, owner) => (types, Some(owner)),
            Self::MaybeOwned(types) | Self::Owned(types) => (types, None),
        }
    }

    fn join(self, other: Self) -> Self {
        let ((left, left_owner), (right, right_owner)) = (self.as_bits(), other.as_bits());
        match (self, other) {
            _ if self == other => self,
            (Self::Plain(_), Self::Dead(_)) if left == right => self,
            (Self::Dead(_), Self::Plain(_)) if left == right => other,
            (Self::Dead(_), Self::Dead(_)) if left == right => Self::Plain(Type::Nil),
            _ => match (left_owner, right_owner) {
                (Some(a), Some(b)) => Self::Boxed(left.or(right), if a == b { a } else { Owner::Heap }),
                _ if self.borrows_objects() || other.borrows_objects() => Self::MaybeOwned(left.or(right)),
                _ => Self::Owned(left.or(right)),
            },
        }
    }

    /// Whether becoming `Owned` would cost a count.
    fn borrows_objects(self) -> bool {
        matches!(self, Self::Boxed(types, _) | Self::MaybeOwned(types) if types.meets(Types::HOLDING_OBJECTS))
    }

    /// The types of the registers that carry a value of this form.
    pub fn registers(self) -> SmallVec<Ty, 4> {
        match self {
            Self::Plain(ty) => repeat_n(register_type(lanes_of(ty).0), lanes_of(ty).1).collect(),
            Self::Boxed(types, _) | Self::MaybeOwned(types) => {
                repeat_n(Ty::I64, usize::from(types.len() > 1) + types.payload_words()).collect()
            }
            Self::Dead(_) | Self::Owned(_) => SmallVec::new(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Forward,
    LoopEntry,
    BackEdge,
}

/// What all edges into a merge can be brought to.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    forms: Vec<Form>,
    /// Whether a slot's registers differ between the edges.
    varies: Vec<bool>,
    frames: SmallVec<Visibility, 4>,
}

impl Shape {
    pub fn of(state: &State) -> Self {
        Self {
            forms: state.slots.iter().map(Form::of).collect(),
            varies: vec![false; state.slots.len()],
            frames: state.frames.clone(),
        }
    }

    pub fn expect_change(&mut self, slot: usize) {
        self.varies[slot] = true;
    }

    /// Widens the shape to cover `state`, whose registers are compared with those of `first`.
    pub fn cover(&mut self, state: &State, first: &State, arrival: Arrival) {
        let in_loop = arrival != Arrival::Forward;
        for (index, slot) in state.slots.iter().enumerate() {
            let (old, new) = (self.forms[index], Form::of(slot));
            // What every iteration would give a count gets it before the loop.
            let form = match (old.join(new), old, new, arrival) {
                (Form::MaybeOwned(types), Form::Boxed(..), Form::Owned(_), Arrival::BackEdge)
                | (Form::MaybeOwned(types), Form::Owned(_), _, Arrival::LoopEntry) => Form::Owned(types),
                (joined, ..) => joined,
            };
            self.varies[index] |= form != Form::of(&first.slots[index]);
            self.varies[index] |= slot.content != *first.content(index) || form != Form::of(slot);
            self.forms[index] = form;
        }
        for (frame, other) in self.frames.iter_mut().zip(&state.frames) {
            frame.linked |= other.linked;
            // A loop that needs the description gets it once, before it starts.
            frame.described = frame.linked
                || if in_loop { frame.described || other.described } else { frame.described && other.described };
        }
    }

    /// Takes the slots that have changed since `earlier` straight to the widest form of their kind.
    pub fn give_up_on_changes(&mut self, earlier: &Self) {
        for (form, _) in self.forms.iter_mut().zip(&earlier.forms).filter(|(form, earlier)| form != earlier) {
            *form = if matches!(form.as_bits(), (types, Some(_)) if types.within(Types::TRIVIAL)) {
                Form::Boxed(Types::TRIVIAL, Owner::Lasting)
            } else {
                Form::MaybeOwned(Types::ALL)
            };
        }
    }

    fn varying(&self) -> impl Iterator<Item = (usize, Form)> + '_ {
        self.forms.iter().copied().enumerate().filter(|&(index, _)| self.varies[index])
    }
}

impl Translator<'_> {
    /// Ends the current block, to be continued by a merge.
    pub fn park(&mut self) -> Edge {
        let label = self.b.label();
        self.b.jump(label);
        Edge { label, state: std::mem::take(&mut self.state) }
    }

    pub fn resume(&mut self, edge: Edge) {
        self.b.place(edge.label);
        self.state = edge.state;
    }

    pub fn merge(&mut self, mut edges: Vec<Edge>) {
        if edges.len() == 1 {
            return self.resume(edges.remove(0));
        }
        let first = edges[0].state.clone();
        let mut shape = Shape::of(&first);
        for edge in &edges[1..] {
            shape.cover(&edge.state, &first, Arrival::Forward);
        }
        let label = self.label_for(&shape);
        let mut memory: Option<Vec<Slot>> = None;
        let mut unchecked = false;
        for edge in edges {
            self.resume(edge);
            self.jump_in_shape(label, &shape);
            unchecked |= self.state.unchecked;
            let slots = std::mem::take(&mut self.state.slots);
            for (known, slot) in memory.iter_mut().flatten().zip(&slots) {
                known.tag = known.tag.filter(|_| known.tag == slot.tag);
                known.stored &= slot.stored;
            }
            memory.get_or_insert(slots);
        }
        self.place_in_shape(label, &shape, &first);
        self.state.unchecked = unchecked;
        for (slot, known) in
            self.state.slots.iter_mut().zip(memory.unwrap_or_default()).filter(|(slot, _)| !slot.maybe_owned)
        {
            (slot.tag, slot.stored) = (known.tag, known.stored);
        }
    }

    pub fn label_for(&mut self, shape: &Shape) -> Label {
        let types: Vec<Ty> = shape.varying().flat_map(|(_, form)| form.registers()).collect();
        self.b.label_with(&types)
    }

    /// Brings the state to the shape, and jumps.
    pub fn jump_in_shape(&mut self, label: Label, shape: &Shape) {
        for (index, wanted) in shape.frames.iter().enumerate() {
            if wanted.linked {
                self.link_frame(index);
            } else if wanted.described {
                self.describe_frame(index);
            }
        }
        let mut values = Vec::new();
        for (slot, form) in shape.varying() {
            if matches!(form, Form::MaybeOwned(_)) && self.state.is_free(slot) {
                match Form::of(&self.state.slots[slot]).as_bits() {
                    (_, Some(_)) => self.expose_tag(slot, Type::Nil),
                    (_, None) => self.own(slot),
                }
            }
            match (form, self.state.content(slot).clone()) {
                (Form::Owned(_), _) => self.own(slot),
                (Form::Dead(_), _) => {}
                (Form::MaybeOwned(_), Content::Owned(types)) => {
                    let bits = self.load_bits(self.cells[slot], types);
                    values.extend(self.registers_of(&bits, form));
                }
                (_, Content::Held(value)) => values.extend(self.registers_of(&value, form)),
                (_, content) => {
                    let filler = self.filler(content.types().single().expect("a dead slot has one type"));
                    values.extend(self.registers_of(&filler, form));
                }
            }
        }
        self.jump_with(label, values);
    }

    pub fn registers_of(&mut self, value: &Val, form: Form) -> SmallVec<Value, 4> {
        let (Form::Boxed(types, _) | Form::MaybeOwned(types)) = form else { return value.parts() };
        let parts = Val::Boxed(self.bits_of(value)).parts();
        parts[usize::from(types.len() == 1)..=types.payload_words()].into()
    }

    /// Makes a value from registers in the order of [`Form::registers`].
    pub fn content_from(&mut self, form: Form, registers: &mut impl Iterator<Item = Value>) -> Content {
        let mut next = || registers.next().expect("a register for each part");
        match form {
            Form::Dead(ty) => Content::Dead(ty),
            Form::Owned(types) => Content::Owned(types),
            Form::Plain(ty) => {
                Content::Held(Val::Plain(Unboxed { ty, lanes: (0..lanes_of(ty).1).map(|_| next()).collect() }))
            }
            Form::MaybeOwned(types) => self.content_from(Form::Boxed(types, Owner::Heap), registers),
            Form::Boxed(types, owner) => {
                let tag = types.single().map_or_else(&mut next, |ty| self.tag(ty));
                let mut words = self.words(&[]);
                words[..types.payload_words()].fill_with(next);
                Content::Held(Val::Boxed(Boxed { types, tag, words, owner }))
            }
        }
    }

    /// Starts the block of a merge. Slots that do not vary are as in `first`.
    pub fn place_in_shape(&mut self, label: Label, shape: &Shape, first: &State) {
        let mut phis = self.place_with(label).into_iter();
        self.state = State {
            slots: first.slots.iter().map(|slot| Slot::new(slot.content.clone())).collect(),
            frames: shape.frames.clone(),
            unchecked: false,
        };
        for (slot, form) in shape.varying() {
            self.state.slots[slot].content = self.content_from(form, &mut phis);
        }
        for (slot, form) in self.state.slots.iter_mut().zip(&shape.forms) {
            slot.maybe_owned = matches!(form, Form::MaybeOwned(_));
        }
    }
}
