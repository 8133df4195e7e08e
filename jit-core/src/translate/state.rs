//! Where each slot's value is.
//!
//! Invariant: a slot's memory needs releasing only if its content is [`Content::Owned`], or it is [`Slot::maybe_owned`].

use smallvec::SmallVec;
use ssa_backend::Value;

use crate::intrinsics::Unboxed;
use crate::types::{Type, Types};

/// What keeps a borrowed value alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// Something that outlasts the root frame, or nothing because the value needs no owner.
    Lasting,
    /// This slot, which is `Owned` and holds the very same value.
    Slot(usize),
    /// Something that any release, and any code out of our sight, may take away. That can be an unknown slot:
    /// after a merge of different owners, or when a slot has taken over an element's count.
    Heap,
}

/// A Variant's payload, which has two words in single precision and four in double.
pub type Words = [Value; 4];

/// A Variant's bits, without a count of their own.
#[derive(Clone, Debug, PartialEq)]
pub struct Boxed {
    pub types: Types,
    pub tag: Value,
    /// A word is 0 if none of the types uses it.
    pub words: Words,
    pub owner: Owner,
}

impl Boxed {
    pub fn object_id(&self) -> Value {
        self.words[0]
    }

    pub fn object(&self) -> Value {
        self.words[1]
    }

    /// The engine's private record of an array or dictionary.
    pub fn handle(&self) -> Value {
        self.words[0]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Val {
    Plain(Unboxed),
    Boxed(Boxed),
}

impl Val {
    pub fn nil() -> Self {
        Self::Plain(Unboxed { ty: Type::Nil, lanes: SmallVec::new() })
    }

    pub fn scalar(ty: Type, value: Value) -> Self {
        Self::Plain(Unboxed { ty, lanes: SmallVec::from([value]) })
    }

    pub fn types(&self) -> Types {
        match self {
            Self::Plain(plain) => plain.ty.into(),
            Self::Boxed(boxed) => boxed.types,
        }
    }

    pub fn owner(&self) -> Owner {
        match self {
            Self::Plain(_) => Owner::Lasting,
            Self::Boxed(boxed) => boxed.owner,
        }
    }

    pub fn plain(&self) -> Option<&Unboxed> {
        match self {
            Self::Plain(plain) => Some(plain),
            Self::Boxed(_) => None,
        }
    }

    pub fn boxed(&self) -> Option<&Boxed> {
        match self {
            Self::Plain(_) => None,
            Self::Boxed(boxed) => Some(boxed),
        }
    }

    pub fn into_boxed(self) -> Option<Boxed> {
        match self {
            Self::Plain(_) => None,
            Self::Boxed(boxed) => Some(boxed),
        }
    }

    /// The registers that make up the value.
    pub fn parts(&self) -> SmallVec<Value, 4> {
        match self {
            Self::Plain(plain) => plain.lanes.clone(),
            Self::Boxed(boxed) => {
                [boxed.tag].iter().chain(&boxed.words[..Types::ALL.payload_words()]).copied().collect()
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Nothing reads the value. The type is the tag that a later instruction relies on, if any.
    Dead(Option<Type>),
    Held(Val),
    /// The slot's memory holds a Variant of one of these types.
    Owned(Types),
}

impl Content {
    pub fn types(&self) -> Types {
        match self {
            Self::Dead(ty) => ty.unwrap_or(Type::Nil).into(),
            Self::Held(value) => value.types(),
            Self::Owned(types) => *types,
        }
    }

    pub fn borrowed(&mut self) -> Option<&mut Boxed> {
        match self {
            Self::Held(Val::Boxed(boxed)) => Some(boxed),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub content: Content,
    /// The tag that the memory of a slot that is not `Owned` is known to have.
    pub tag: Option<Type>,
    /// Whether that memory has the bits of the `Held` value.
    pub stored: bool,
    /// The value is borrowed from the heap, and the memory holds either null or the value with a count.
    /// This is what a merge makes of an edge that has protected the value and one that has not.
    pub maybe_owned: bool,
}

impl Slot {
    pub fn new(content: Content) -> Self {
        Self { content, tag: None, stored: false, maybe_owned: false }
    }
}

/// How much of a frame the engine can see. Both are put off until other code runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Visibility {
    /// Its `GdjitFrame` is filled in.
    pub described: bool,
    /// It is on the engine's call stack.
    pub linked: bool,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    /// The slots of all frames, and any temporary ones, in order of creation.
    pub slots: Vec<Slot>,
    pub frames: SmallVec<Visibility, 4>,
    /// Other code has run since the code last checked that it is still valid.
    pub unchecked: bool,
}

impl State {
    pub fn content(&self, slot: usize) -> &Content {
        &self.slots[slot].content
    }

    pub fn owns(&self, slot: usize) -> bool {
        matches!(self.content(slot), Content::Owned(_))
    }

    /// Whether the slot's memory can be overwritten without a release.
    pub fn is_free(&self, slot: usize) -> bool {
        !self.owns(slot) && !self.slots[slot].maybe_owned
    }

    /// Describes the slot anew, without any code.
    pub fn set(&mut self, slot: usize, content: Content) {
        let slot = &mut self.slots[slot];
        assert!(!slot.maybe_owned, "the slot's count would be lost");
        if let Content::Owned(types) = slot.content {
            slot.tag = types.single();
        }
        slot.content = content;
        slot.stored = false;
    }

    /// The slots that borrow from `owner`.
    pub fn borrowers(&self, owner: Owner) -> SmallVec<usize, 4> {
        let borrows = |slot: &Slot| matches!(&slot.content, Content::Held(Val::Boxed(boxed)) if boxed.owner == owner);
        (0..self.slots.len()).filter(|&index| borrows(&self.slots[index])).collect()
    }

    pub fn change_owner(&mut self, from: Owner, to: Owner) {
        for boxed in self.slots.iter_mut().filter_map(|slot| slot.content.borrowed()) {
            if boxed.owner == from {
                boxed.owner = to;
            }
        }
    }
}
