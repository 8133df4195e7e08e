//! Value types, handles and the description of memory.

use std::marker::PhantomData;
use std::ops::{BitOr, BitOrAssign, Index, IndexMut};

/// The type of a value. Pointers and booleans are `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    I64,
    F32,
    F64,
    /// Up to four `f32` lanes. Only the backend itself makes these.
    F32x4,
}

impl Type {
    pub fn is_float(self) -> bool {
        self != Type::I64
    }
}

/// An SSA value: the index of the instruction that defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub(crate) u32);

impl Label {
    pub(crate) const ENTRY: Label = Label(0);
}

/// A procedure or stub of a module, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcId(pub u32);

/// A set out of 64 memory classes. Accesses with disjoint sets are promised not to overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Alias(pub u64);

impl Alias {
    /// On a load: memory that never changes once it may be read.
    pub const NONE: Alias = Alias(0);
    pub const ALL: Alias = Alias(u64::MAX);

    pub const fn class(n: u32) -> Alias {
        Alias(1 << n)
    }

    pub const fn union(self, other: Alias) -> Alias {
        Alias(self.0 | other.0)
    }

    pub const fn without(self, other: Alias) -> Alias {
        Alias(self.0 & !other.0)
    }

    pub const fn overlaps(self, other: Alias) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Alias {
    type Output = Alias;

    fn bitor(self, other: Alias) -> Alias {
        self.union(other)
    }
}

impl BitOrAssign for Alias {
    fn bitor_assign(&mut self, other: Alias) {
        *self = self.union(other);
    }
}

/// The memory that a call may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effects {
    pub reads: Alias,
    pub writes: Alias,
}

impl Effects {
    pub const ANY: Effects = Effects { reads: Alias::ALL, writes: Alias::ALL };
    /// A function of its arguments alone: such calls may be merged or dropped. No other call is. It may read memory
    /// if one argument is a load of the same classes, which then stands for the version of that memory. Only calls may
    /// write those classes, since the load is reused across a store to another address.
    pub const PURE: Effects = Effects { reads: Alias::NONE, writes: Alias::NONE };
}

/// The width of a memory access. Loads extend by sign (`I`) or with zeros (`U`); stores truncate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F32,
    F64,
    /// The first lanes of a vector. A load clears the others.
    F32x2,
    F32x3,
    F32x4,
}

impl Access {
    pub fn bytes(self) -> u32 {
        match self {
            Access::I8 | Access::U8 => 1,
            Access::I16 | Access::U16 => 2,
            Access::I32 | Access::U32 | Access::F32 => 4,
            Access::I64 | Access::F64 | Access::F32x2 => 8,
            Access::F32x3 => 12,
            Access::F32x4 => 16,
        }
    }

    /// The type of the value that is loaded or stored.
    pub fn value_type(self) -> Type {
        match self {
            Access::F32 => Type::F32,
            Access::F64 => Type::F64,
            Access::F32x2 | Access::F32x3 | Access::F32x4 => Type::F32x4,
            _ => Type::I64,
        }
    }
}

/// A vector that is indexed by one kind of handle.
#[derive(Clone, Debug)]
pub(crate) struct Table<K, T>(pub Vec<T>, PhantomData<K>);

impl<K, T: Clone> Table<K, T> {
    pub fn filled(len: usize, item: T) -> Self {
        Table(vec![item; len], PhantomData)
    }
}

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Table(Vec::new(), PhantomData)
    }
}

macro_rules! index_by {
    ($($key:ty),*) => {$(
        impl<T> Index<$key> for Table<$key, T> {
            type Output = T;

            #[inline]
            fn index(&self, key: $key) -> &T {
                &self.0[key.0 as usize]
            }
        }

        impl<T> IndexMut<$key> for Table<$key, T> {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut T {
                &mut self.0[key.0 as usize]
            }
        }
    )*};
}

index_by!(Value, Label);
