//! Variants in memory.

use ssa_backend::{Access, Alias, Effects, Type as Ty, Value};

use super::emit::Pointer;
use super::state::{Boxed, Owner, Val};
use super::{Translator, alias};
use crate::feedback::ExitReason;
use crate::intrinsics::{Lanes, Unboxed};
use crate::types::{Lane, Type, Types};

const CONTAINERS: Types = Types::SHARED.without(Types::of(&[Type::Object]));

pub fn register_type(lane: Lane) -> Ty {
    access(lane).value_type()
}

fn access(lane: Lane) -> Access {
    match lane {
        Lane::Bool | Lane::U8 => Access::U8,
        Lane::I32 => Access::I32,
        Lane::I64 => Access::I64,
        Lane::F32 => Access::F32,
        Lane::F64 => Access::F64,
    }
}

pub fn lanes_of(ty: Type) -> (Lane, usize) {
    ty.lanes().expect("the type is kept unboxed")
}

/// The memory of one Variant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub pointer: Pointer,
    tag: Alias,
    payload: Alias,
    /// Replaces the other two when the Variant is read as a container.
    handle: Option<Alias>,
}

impl Cell {
    pub fn new(pointer: Pointer, alias: Alias) -> Self {
        Self { pointer, tag: alias, payload: alias, handle: None }
    }

    pub fn element(pointer: Pointer) -> Self {
        Self { pointer, tag: alias::ELEMENT_TAG, payload: alias::ELEMENT, handle: None }
    }

    pub fn member(pointer: Pointer, index: usize) -> Self {
        let [tag, payload, handle] = alias::member(index);
        Self { pointer, tag, payload, handle: Some(handle) }
    }

    pub fn aliases(self) -> Alias {
        self.with_handle(self.tag | self.payload)
    }

    fn with_handle(self, alias: Alias) -> Alias {
        alias | self.handle.unwrap_or(Alias::NONE)
    }

    fn viewed_as(self, types: Types) -> Self {
        match self.handle {
            Some(handle) if types.within(CONTAINERS) => Self::new(self.pointer, handle),
            _ => self,
        }
    }
}

impl Translator<'_> {
    pub fn scratch_cell(&mut self) -> Cell {
        Cell::new(self.scratch(self.layout().variant_bytes), alias::AREA)
    }

    /// One of the Variants that lie in a row from `base`.
    pub fn variant_at(&self, base: Value, index: usize) -> Pointer {
        Pointer { base, offset: index as i32 * self.layout().variant_bytes }
    }

    pub fn member_cell(&self, members: Value, index: usize) -> Cell {
        Cell::member(self.variant_at(members, index), index)
    }

    fn payload_of(&self, cell: Cell) -> Pointer {
        cell.pointer.plus(self.layout().variant_payload)
    }

    pub fn load_tag(&mut self, cell: Cell) -> Value {
        self.b.load(Access::U32, cell.pointer.base, cell.pointer.offset, cell.tag)
    }

    pub fn load_lanes(&mut self, from: Pointer, lane: Lane, count: usize, alias: Alias) -> Lanes {
        (0..count as i32).map(|i| self.b.load(access(lane), from.base, from.offset + i * lane.bytes(), alias)).collect()
    }

    pub fn store_lanes(&mut self, to: Pointer, lane: Lane, lanes: &[Value], alias: Alias) {
        for (i, &value) in lanes.iter().enumerate() {
            self.store_at(access(lane), to.plus(i as i32 * lane.bytes()), value, alias);
        }
    }

    pub fn load_raw(&mut self, from: Pointer, ty: Type, alias: Alias) -> Unboxed {
        let (lane, count) = lanes_of(ty);
        Unboxed { ty, lanes: self.load_lanes(from, lane, count, alias) }
    }

    pub fn scratch_for(&mut self, ty: Type) -> Pointer {
        let (lane, count) = lanes_of(ty);
        self.scratch(lane.bytes() * count as i32)
    }

    /// Lays the value out in scratch space, as its C++ type.
    pub fn spill_raw(&mut self, value: &Unboxed) -> Pointer {
        let pointer = self.scratch_for(value.ty);
        // The engine copies a pair of lanes as one word, and a load that spans two stores waits for both.
        if matches!(value.ty, Type::Vector2 | Type::Vector2i | Type::Vector3) && lanes_of(value.ty).0.bytes() == 4 {
            let [low, ..] = self.bits_of(&Val::Plain(value.clone())).words;
            self.store_at(Access::I64, pointer, low, alias::AREA);
            self.store_lanes(pointer.plus(8), Lane::F32, &value.lanes[2..], alias::AREA);
        } else {
            self.store_lanes(pointer, lanes_of(value.ty).0, &value.lanes, alias::AREA);
        }
        pointer
    }

    /// Where the C++ value of a Variant of this unboxed type lies.
    pub fn raw_place(&mut self, cell: Cell, ty: Type) -> (Pointer, Alias) {
        let payload = self.payload_of(cell);
        if Types::POOLED.has(ty) {
            (Pointer::to(self.load_word(payload.base, payload.offset, cell.payload)), alias::POOL)
        } else {
            (payload, cell.payload)
        }
    }

    /// Reads a Variant that is known to have one of these types.
    pub fn load_cell(&mut self, cell: Cell, types: Types, owner: Owner) -> Val {
        let cell = cell.viewed_as(types);
        if let Some(ty) = types.single().filter(|ty| ty.lanes().is_some()) {
            let (pointer, alias) = self.raw_place(cell, ty);
            return Val::Plain(self.load_raw(pointer, ty, alias));
        }
        let tag = match types.single() {
            Some(ty) => self.tag(ty),
            None => self.load_tag(cell),
        };
        let mut words = self.words(&[]);
        let payload = self.payload_of(cell);
        for (i, word) in words.iter_mut().enumerate().take(types.payload_words()) {
            *word = self.load_word(payload.base, payload.offset + 8 * i as i32, cell.payload);
        }
        Val::Boxed(Boxed {
            types,
            tag,
            words,
            owner: if types.within(Types::TRIVIAL) { Owner::Lasting } else { owner },
        })
    }

    pub fn guard_cell(&mut self, cell: Cell, possible: Types, wanted: Types) {
        if !possible.within(wanted) {
            let tag = self.load_tag(cell.viewed_as(wanted));
            let fits = self.tag_is(tag, possible, wanted);
            self.guard(fits, ExitReason::Type);
        }
    }

    pub fn store_tag(&mut self, cell: Cell, tag: Value) {
        self.store_at(Access::U32, cell.pointer, tag, cell.with_handle(cell.tag));
    }

    /// Writes the value's payload, without a count. A pooled value goes to scratch space.
    pub fn store_payload(&mut self, cell: Cell, value: &Val) {
        let payload = self.payload_of(cell);
        match value {
            Val::Plain(plain) if Types::POOLED.has(plain.ty) => {
                let raw = self.spill_raw(plain);
                let raw = self.address(raw);
                self.store_at(Access::I64, payload, raw, cell.payload);
            }
            Val::Plain(plain) => self.store_lanes(payload, lanes_of(plain.ty).0, &plain.lanes, cell.payload),
            Val::Boxed(boxed) => {
                self.store_lanes(
                    payload,
                    Lane::I64,
                    &boxed.words[..boxed.types.payload_words()],
                    cell.with_handle(cell.payload),
                );
            }
        }
    }

    pub fn store_bits(&mut self, cell: Cell, value: &Val) {
        let tag = self.tag_of(value);
        self.store_tag(cell, tag);
        self.store_payload(cell, value);
    }

    /// The address of a Variant that shows the value to the engine until the end of the instruction.
    pub fn spill(&mut self, value: &Val) -> Value {
        let (pointer, alias) = self.argument_space(self.layout().variant_bytes);
        let cell = Cell::new(pointer, alias);
        self.store_bits(cell, value);
        self.address(cell.pointer)
    }

    /// Gives a cell that has the value's bits a count, or a copy, of its own.
    pub fn retain(&mut self, cell: Cell, value: &Val) {
        let needed = self.needs_count(value);
        self.when(needed, false, |t| {
            let address = t.address(cell.pointer);
            // Only a pooled value's bits change.
            let writes = if value.types().meets(Types::POOLED) { cell.payload | alias::POOL } else { Alias::NONE };
            let effects =
                Effects { reads: cell.aliases() | alias::AREA | alias::POOL, writes: writes | alias::RUNTIME };
            t.call(t.helpers().retain, &[address], effects);
        });
    }

    /// Whether copying or dropping the value takes more than copying or dropping its bits.
    pub fn needs_count(&mut self, value: &Val) -> Value {
        match value {
            Val::Boxed(boxed) if boxed.types == Type::Object.into() => self.is_counted(boxed),
            _ => {
                let tag = self.tag_of(value);
                self.tag_is(tag, value.types(), Types::ALL.without(Types::TRIVIAL))
            }
        }
    }
}
