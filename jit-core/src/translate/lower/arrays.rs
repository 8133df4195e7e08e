//! Arrays and packed arrays.

use ssa_backend::{Access, Alias, BinOp, Cond, Effects, UnOp, Value};

use super::super::control::Flow;
use super::super::emit::Pointer;
use super::super::heap::StoreOrder;
use super::super::memory::{Cell, lanes_of};
use super::super::state::{Boxed, Content, Owner, Slot, Val};
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Node, Op};
use crate::feedback::ExitReason;
use crate::intrinsics::{Lanes, Unboxed};
use crate::types::{Lane, Type, Types};

/// The engine code that this file stands for.
const BODIES: &[&str] = &[
    "ArrayPrivate",
    "Array::size",
    "Array::set",
    "Array::get",
    "Array::push_back",
    "Array::pop_back",
    "Array::back",
    "Array::front",
    "CowData::push_back",
    "ContainerTypeValidate",
    "VariantIndexedSetGet_Array",
];

/// What an empty buffer's size is read from.
static NO_ELEMENTS: i64 = 0;

impl Translator<'_> {
    pub(super) fn arrays_are_current(&self) -> bool {
        self.are_current(BODIES)
    }

    /// The address of the first element, or 0 if there is no buffer.
    pub(super) fn buffer_of(&mut self, array: &Boxed) -> Value {
        let layout = self.layout();
        let offset = if array.types == Type::Array.into() { layout.array_data } else { layout.packed_data };
        self.load_word(array.handle(), offset, alias::BUFFER)
    }

    pub fn buffer_size(&mut self, buffer: Value, alias: Alias) -> Value {
        let offset = self.layout().buffer_size;
        let stand_in = (&raw const NO_ELEMENTS).addr().wrapping_sub(offset as usize);
        let stand_in = self.symbol(stand_in, || "empty".into());
        let buffer = self.b.select(buffer, buffer, stand_in);
        self.load_word(buffer, offset, alias)
    }

    pub(super) fn length_of(&mut self, container: &Boxed) -> Option<Value> {
        Some(match container.types.single().filter(|_| self.arrays_are_current())? {
            Type::Dictionary => self.dictionary_size(container)?,
            Type::String => {
                let string = self.readable(container);
                self.string_length(&string)
            }
            ty if ty == Type::Array || Types::PACKED.has(ty) => {
                let buffer = self.buffer_of(container);
                self.buffer_size(buffer, alias::SIZE)
            }
            _ => return None,
        })
    }

    pub(super) fn element_pointer(&mut self, ty: Type, buffer: Value, index: Value) -> Pointer {
        let bytes = match ty.packed_element() {
            Some((element, lane)) => lane.bytes() * element.lanes().map_or(1, |(_, count)| count as i32),
            None => self.layout().variant_bytes,
        };
        let offset = self.with_int(BinOp::Mul, index, bytes.into());
        Pointer::to(self.b.binary(BinOp::Add, buffer, offset))
    }

    /// Reads an element that is about to become the node's output.
    pub(super) fn load_element(&mut self, node: &Node, ty: Type, buffer: Value, index: Value) -> Val {
        if let Some(element) = self.unbuilt_element(buffer, index) {
            return element;
        }
        let pointer = self.element_pointer(ty, buffer, index);
        let Some((element, lane)) = ty.packed_element() else {
            return self.read_for_output(node, Cell::element(pointer));
        };
        let mut lanes = self.load_lanes(pointer, lane, element.lanes().map_or(1, |(_, count)| count), alias::PACKED);
        match (element, lane) {
            (Type::String, _) => return self.one_word(element, lanes[0], Owner::Heap),
            (Type::Float, Lane::F32) => lanes[0] = self.b.unary(UnOp::F32ToF64, lanes[0]),
            _ => {}
        }
        Val::Plain(Unboxed { ty: element, lanes })
    }

    /// The lanes in which a packed array stores the value.
    fn packed_lanes(&mut self, ty: Type, value: &Val) -> Option<(Lane, Lanes)> {
        let ((element, lane), value) = (ty.packed_element()?, value.plain()?);
        let mut lanes = value.lanes.clone();
        match (element, value.ty, lane) {
            (Type::Float, Type::Float, Lane::F32) => lanes[0] = self.b.unary(UnOp::F64ToF32, lanes[0]),
            (Type::Float, Type::Int, Lane::F32) => lanes[0] = self.b.unary(UnOp::IntToF32, lanes[0]),
            (Type::Float, Type::Int, _) => lanes[0] = self.b.unary(UnOp::IntToF64, lanes[0]),
            _ if element == value.ty => {}
            _ => return None,
        }
        Some((if element.lanes()?.1 == 1 { lane } else { lanes_of(element).0 }, lanes))
    }

    /// Guards that the index is in range, and returns the buffer with the index from the start.
    fn locate(&mut self, array: &Boxed, index: Value) -> (Value, Value) {
        let buffer = self.buffer_of(array);
        self.guard(buffer, ExitReason::Bounds);
        let size = self.load_word(buffer, self.layout().buffer_size, alias::SIZE);
        // Checking a counter's whole range gives the same guards in each iteration, which only the first keeps.
        let counter = self.counters.iter().find(|counter| counter.value == index).copied();
        if let Some(counter) = counter.filter(|_| !self.site().has_failed(ExitReason::Bounds)) {
            for in_range in [self.test(Cond::Ge, counter.start, 0), self.b.compare(Cond::Le, counter.limit, size)] {
                self.guard(in_range, ExitReason::Bounds);
            }
            return (buffer, index);
        }
        (buffer, self.check_index(index, size))
    }

    /// Guards that the index is in range, and returns it counted from the start.
    pub(super) fn check_index(&mut self, index: Value, size: Value) -> Value {
        let index = match self.b.as_int(index) {
            Some(..0) => self.b.binary(BinOp::Add, index, size),
            None if self.site().has_failed(ExitReason::Bounds) => {
                let (negative, from_end) = (self.test(Cond::Lt, index, 0), self.b.binary(BinOp::Add, index, size));
                self.b.select(negative, from_end, index)
            }
            _ => index,
        };
        let in_range = self.b.compare(Cond::ULt, index, size);
        self.guard(in_range, ExitReason::Bounds);
        index
    }

    fn is_unshared(&mut self, buffer: Value) -> Value {
        let count = self.load_word(buffer, self.layout().buffer_count, alias::SHARING);
        self.test(Cond::Eq, count, 1)
    }

    pub(super) fn guard_unshared(&mut self, buffer: Value) {
        let unshared = self.is_unshared(buffer);
        self.guard(unshared, ExitReason::SharedBuffer);
    }

    fn make_room(&mut self, array: &Boxed, extra: i64) {
        let arguments = [self.spill(&Val::Boxed(array.clone())), self.int(extra)];
        let effects = Effects { reads: Alias::ALL, writes: alias::BUFFER | alias::SHARING };
        self.call(self.helpers().make_room, &arguments, effects);
    }

    /// Returns a buffer that may be written to, given one that exists.
    fn writable_buffer(&mut self, array: &Boxed, mut buffer: Value) -> Value {
        // After the first write of a loop, a buffer is hardly ever shared again.
        if self.site().has_failed(ExitReason::SharedBuffer) && (!self.steady || self.site().failures > 1) {
            let unshared = self.is_unshared(buffer);
            let shared = self.test(Cond::Eq, unshared, 0);
            self.when(shared, true, |t| t.make_room(array, 0));
            buffer = self.buffer_of(array);
        }
        self.guard_unshared(buffer);
        buffer
    }

    pub(super) fn guard_writable(&mut self, container: &Boxed, read_only: i32) {
        let read_only = self.load_word(container.handle(), read_only, alias::TYPING);
        let writable = self.test(Cond::Eq, read_only, 0);
        self.guard(writable, ExitReason::Check);
    }

    /// Guards that a container takes the value as it is. `typed` is the offset of its `ContainerTypeValidate`.
    pub(super) fn guard_accepts(&mut self, container: &Boxed, typed: i32, value: &Val) {
        let (layout, handle) = (self.layout(), container.handle());
        let wanted = self.load_field(Access::U32, handle, typed + layout.typed_type, alias::TYPING);
        let (tag, object) = (self.tag_of(value), self.tag(Type::Object));
        let is_nil = self.tag_is(tag, value.types(), Type::Nil.into());
        let given = self.b.select(is_nil, object, tag);
        let (untyped, same) =
            (self.test(Cond::Eq, wanted, self.cx.abi.tag(Type::Nil)), self.b.compare(Cond::Eq, wanted, given));
        let accepted = self.b.select(same, same, untyped);
        self.guard(accepted, ExitReason::Check);

        let Val::Boxed(boxed) = value else { return };
        let is_object = self.tag_is(tag, boxed.types, Type::Object.into());
        if self.b.as_int(is_object) == Some(0) {
            return;
        }
        let is_set = self.test(Cond::Ne, boxed.object_id(), 0);
        let checked = self.both(is_object, same);
        let checked = self.both(checked, is_set);
        self.when(checked, false, |t| {
            t.guard_alive(boxed);
            let [name, script] = [layout.typed_class_name, layout.typed_script]
                .map(|field| t.load_word(handle, typed + field, alias::TYPING));
            t.when(name, false, |t| {
                let fits = t.has_class(boxed, name);
                t.guard(fits, ExitReason::Check);
            });
            t.when(script, false, |t| {
                let fits = t.has_script(boxed, script);
                t.guard(fits, ExitReason::Check);
            });
        });
    }

    fn guard_array_takes(&mut self, array: &Boxed, value: &Val) {
        self.guard_writable(array, self.layout().array_read_only);
        self.guard_accepts(array, self.layout().array_typed, value);
    }

    pub(super) fn lower_array_index(&mut self, node: &Node, ty: Type) -> Lowered {
        if (ty != Type::Array && !Types::PACKED.has(ty)) || !self.arrays_are_current() {
            return None;
        }
        let array = self.read_as(node, 0, ty.into())?.into_boxed()?;
        let index = self.read_int(node, 1)?;
        if node.op == Op::GetKeyed {
            let (buffer, index) = self.locate(&array, index);
            if let Some(flow) = self.access_unbuilt(node, &array, index, None) {
                return Some(flow);
            }
            if ty == Type::Array {
                let element = Cell::element(self.element_pointer(ty, buffer, index));
                return self.produce_from(node, element);
            }
            let value = self.load_element(node, ty, buffer, index);
            return self.produce(node, value);
        }

        let value = self.read(node, 2)?;
        let packed = if ty == Type::Array { None } else { Some(self.packed_lanes(ty, &value)?) };
        let (buffer, index) = self.locate(&array, index);
        if packed.is_none() {
            self.guard_array_takes(&array, &value);
        }
        if let Some(flow) = self.access_unbuilt(node, &array, index, Some(&value)) {
            return Some(flow);
        }
        let buffer = self.writable_buffer(&array, buffer);
        let pointer = self.element_pointer(ty, buffer, index);
        match packed {
            Some((lane, lanes)) => self.store_lanes(pointer, lane, &lanes, alias::PACKED),
            None => self.store_over(Cell::element(pointer), &value, StoreOrder::ArrayElement),
        }
        Some(Flow::Next)
    }

    pub(super) fn lower_array_method(&mut self, node: &Node, name: &str, array: &Boxed, arguments: &[Val]) -> Lowered {
        let ty = array.types.single().filter(|_| self.arrays_are_current())?;
        match (name, ty, arguments) {
            ("append" | "push_back", _, [value]) if ty == Type::Array || Types::PACKED.has(ty) => {
                self.append(node, ty, array, value)
            }
            ("back" | "front", Type::Array, []) => {
                self.output_slot(node)?;
                let index = self.int(if name == "back" { -1 } else { 0 });
                let (buffer, index) = self.locate(array, index);
                let value = self.load_element(node, ty, buffer, index);
                Some(self.produce_variant(node, value))
            }
            ("has", Type::Array, [value]) => {
                let found = self.array_has(&Val::Boxed(array.clone()), value)?;
                self.produce_bool(node, found)
            }
            ("find", Type::Array, [value, from]) if self.b.as_int(from.parts()[0]) == Some(0) => {
                let index = self.find_in_array(array, value)?;
                self.produce(node, Val::scalar(Type::Int, index))
            }
            ("pop_back", Type::Array, []) if !self.site().has_failed(ExitReason::Bounds) => self.pop_back(node, array),
            _ => None,
        }
    }

    /// `value in array`, if that is an `Array`.
    pub(super) fn array_has(&mut self, array: &Val, value: &Val) -> Option<Value> {
        let array = array.boxed().filter(|array| array.types == Type::Array.into())?;
        self.unbuilt_has(array, value).or_else(|| {
            let index = self.find_in_array(array, value)?;
            Some(self.test(Cond::Ge, index, 0))
        })
    }

    /// The index of the value, or -1. Comparing containers can print an error, so that is the engine's.
    fn find_in_array(&mut self, array: &Boxed, value: &Val) -> Option<Value> {
        let nests = value.types().meets(Types::NESTING);
        let is_current = self.arrays_are_current() && self.dictionaries_are_current() && self.is_current("Array::find");
        (is_current && !nests && !self.site().has_failed(ExitReason::Check)).then_some(())?;
        self.guard_accepts(array, self.layout().array_typed, value);
        let value = self.readable_value(value);
        let arguments = [array.handle(), self.spill(&value)];
        Some(self.call_for_word(
            self.helpers().array_find,
            &arguments,
            Effects { reads: Alias::ALL, writes: Alias::NONE },
        ))
    }

    fn append(&mut self, node: &Node, ty: Type, array: &Boxed, value: &Val) -> Lowered {
        let (layout, output) = (self.layout(), self.output_slot(node)?);
        let packed = if ty == Type::Array { None } else { Some(self.packed_lanes(ty, value)?) };
        match packed {
            Some(_) => self.check_output(node, Type::Bool)?,
            None => self.guard_array_takes(array, value),
        }
        let buffer = self.buffer_of(array);
        let has_room = self.and_then(buffer, |t| {
            let size = t.load_word(buffer, layout.buffer_size, alias::SIZE);
            let capacity = t.load_word(buffer, layout.buffer_capacity, alias::BUFFER);
            let spare = t.b.compare(Cond::Lt, size, capacity);
            t.and_then(spare, |t| t.is_unshared(buffer))
        });
        let full = self.test(Cond::Eq, has_room, 0);
        self.when(full, true, |t| t.make_room(array, 1));

        let buffer = self.buffer_of(array);
        let size = self.load_word(buffer, layout.buffer_size, alias::SIZE);
        let pointer = self.element_pointer(ty, buffer, size);
        let grown = self.with_int(BinOp::Add, size, 1);
        self.b.store(Access::I64, buffer, layout.buffer_size, grown, alias::SIZE);
        match (packed, output) {
            (None, _) => self.fill_cell(Cell::element(pointer), value),
            (Some((lane, lanes)), _) => {
                self.store_lanes(pointer, lane, &lanes, alias::PACKED);
                // A packed array's `append` returns whether it failed.
                if let Some(output) = output {
                    let failed = self.int(0);
                    self.assign(output, Val::scalar(Type::Bool, failed));
                }
            }
        }
        Some(Flow::Next)
    }

    fn pop_back(&mut self, node: &Node, array: &Boxed) -> Lowered {
        let (output, last) = (self.output_slot(node)?, self.int(-1));
        let (buffer, index) = self.locate(array, last);
        self.guard_writable(array, self.layout().array_read_only);
        let buffer = self.writable_buffer(array, buffer);
        let cell = Cell::element(self.element_pointer(Type::Array, buffer, index));
        let types = node.output().map_or(Types::ALL, |output| self.seen(node, output));
        self.guard_cell(cell, Types::ALL, types);
        let element = self.load_bits(cell, types);
        self.b.store(Access::I64, buffer, self.layout().buffer_size, index, alias::SIZE);

        let result = self.result_slot(node, output);
        self.state.slots[result] = Slot::new(Content::Held(element));
        if !types.within(Types::TRIVIAL) {
            // The element's count moves to the slot.
            self.expose(result);
            self.state.slots[result] = Slot::new(Content::Owned(types));
        }
        self.deliver(node, result, output);
        Some(Flow::Next)
    }
}
