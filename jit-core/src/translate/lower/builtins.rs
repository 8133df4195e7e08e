//! Calls of the engine's own code, whose address is an immediate.
//!
//! If all values are unboxed, the call takes raw values. Otherwise it takes Variants that borrow theirs.

use ssa_backend::{Access, Alias, Callee, Effects, Value};

use super::super::control::Flow;
use super::super::emit::Pointer;
use super::super::memory::Cell;
use super::super::state::{Boxed, Content, Owner, Slot, Val};
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Node, Role};
use crate::engine::{Builtin, DataType};
use crate::types::{Type, Types};

/// The order of a function's parameters.
#[derive(Clone, Copy)]
pub enum Convention {
    /// Operators and fields: each value, then the result.
    Flat,
    /// Constructors and utilities: the result, the array of values, and their number.
    Function,
    /// Methods of builtin types: the first value is the receiver.
    Method,
    /// A `MethodBind`, with its object and the id to lock.
    Bind(Value, Value),
}

/// What a call may do besides computing its result.
#[derive(Clone, Copy)]
pub enum Reach {
    /// It writes these classes, releases nothing that could be borrowed, and may print an error.
    Quiet(Alias),
    Opaque,
}

pub struct EngineCall<'c> {
    pub name: &'c str,
    pub builtin: &'c Builtin,
    pub convention: Convention,
    pub reach: Reach,
    pub values: Vec<Val>,
}

impl Translator<'_> {
    /// Converts arguments to a builtin's parameter types, and adds the defaults.
    pub(super) fn bind_arguments(&mut self, builtin: &Builtin, arguments: &[Val]) -> Option<Vec<Val>> {
        let missing = builtin.parameters.len().checked_sub(arguments.len())?;
        let defaults = &builtin.defaults[builtin.defaults.len().checked_sub(missing)?..];
        let mut values = arguments.to_vec();
        values.extend(defaults.iter().map(|default| self.constant(default, Owner::Lasting)));
        values.iter().zip(&builtin.parameters).map(|(value, &ty)| self.convert_argument(value, ty)).collect()
    }

    pub(super) fn call_method(
        &mut self,
        node: &Node,
        method: &Builtin,
        object: Option<&Boxed>,
        arguments: Vec<Val>,
    ) -> Lowered {
        let unlocked = self.int(0);
        self.call_locked_method(node, method, object, arguments, unlocked)
    }

    pub(super) fn call_locked_method(
        &mut self,
        node: &Node,
        method: &Builtin,
        object: Option<&Boxed>,
        arguments: Vec<Val>,
        locked_id: Value,
    ) -> Lowered {
        let values = self.bind_arguments(method, &arguments)?;
        if !node.validated {
            for (value, &class_name) in values.iter().zip(&method.class_names).filter(|&(_, &name)| name != 0) {
                self.conform_here(value, &DataType::Native(class_name))?;
            }
        }
        let object = object.map_or_else(|| self.b.iconst(0), Boxed::object);
        let convention = Convention::Bind(object, locked_id);
        self.call_engine(node, EngineCall { name: "method", builtin: method, convention, reach: Reach::Opaque, values })
    }

    pub(super) fn call_engine(&mut self, node: &Node, mut call: EngineCall<'_>) -> Lowered {
        let (builtin, mut values) = (call.builtin, std::mem::take(&mut call.values));
        let mut output = self.output_slot(node)?;
        match builtin.result {
            Some(Type::Nil) => {}
            Some(ty) => self.check_output(node, ty)?,
            // A validated call without a result leaves its output alone.
            None => {
                output = output.filter(|_| node.output().is_some_and(|index| node.operands[index].role == Role::Write))
            }
        }
        let slot_count = self.cells.len();
        let members: Vec<_> = (0..values.len()).map(|index| self.member_in_place(node, &call, index)).collect();
        let effects = match call.reach {
            Reach::Quiet(writes) if !self.cx.assumptions.errors_observed => {
                self.link_frames();
                Effects { reads: Alias::ALL, writes: writes | alias::AREA }
            }
            _ => {
                // The callee may run a script that overwrites the member that an argument was read from.
                let copied = values.iter_mut().zip(&members).filter_map(|(value, it)| it.is_none().then_some(value));
                for value in copied.filter(|value| value.owner() == Owner::Heap && value.types() != Type::Object.into())
                {
                    let cell = self.scratch_cell();
                    let kept = self.push_temporary(cell, Content::Held(value.clone()));
                    // A pooled value is kept as a copy, which has other bits.
                    if value.types().meets(Types::POOLED) {
                        self.own(kept);
                        *value = self.load_bits(cell, value.types());
                    }
                }
                self.before_opaque_call();
                if !matches!(call.convention, Convention::Bind(..)) {
                    self.set_depth();
                }
                Effects::ANY
            }
        };

        let is_operator = matches!(call.convention, Convention::Flat);
        let takes_variants = builtin.vararg || (!is_operator && builtin.parameters.contains(&Type::Nil));
        let gives_plain = builtin.result.is_none_or(|ty| ty != Type::Nil && ty.lanes().is_some());
        if !takes_variants && gives_plain && values.iter().all(|value| value.plain().is_some()) {
            let point_to = |(value, member): (&Val, Option<Cell>)| {
                let value = value.plain().expect("all values are unboxed");
                let raw = match member {
                    Some(cell) => self.raw_place(cell, value.ty).0,
                    None => self.spill_raw(value),
                };
                self.address(raw)
            };
            let pointers: Vec<Value> = values.iter().zip(members).map(point_to).collect();
            let ty = builtin.result.unwrap_or(Type::Nil);
            let result = self.scratch_for(ty);
            self.invoke(&call, true, &pointers, result, effects);
            let value = Val::Plain(self.load_raw(result, ty, alias::AREA));
            if let Some(output) = output {
                self.assign(output, value);
            }
            return Some(Flow::Next);
        }

        let pointers: Vec<Value> =
            values.iter().zip(members).map(|(value, member)| self.address_or_spill(member, value)).collect();
        let result = self.result_slot(node, output);
        let ty = builtin.result.unwrap_or(Type::Nil);
        self.prepare_result(result, ty);
        let cell = self.cells[result];
        self.invoke(
            &call,
            false,
            &pointers,
            cell.pointer,
            Effects { writes: effects.writes | cell.aliases() | alias::POOL, ..effects },
        );
        let types = if builtin.result == Some(Type::Nil) { Types::ALL } else { ty.into() };
        self.state.slots[result] = Slot::new(Content::Owned(types));
        self.narrow(result, types);
        self.deliver(node, result, output);
        while self.cells.len() > slot_count {
            self.drop_temporary();
        }
        Some(Flow::Next)
    }

    /// The member that one of the call's values comes from, if the VM passes its address to code that can run script.
    /// A checked call copies its arguments, though not its receiver.
    fn member_in_place(&self, node: &Node, call: &EngineCall<'_>, index: usize) -> Option<Cell> {
        let operand = match call.convention {
            _ if matches!(call.reach, Reach::Quiet(_)) => None,
            Convention::Flat => Some(index),
            Convention::Method if index == 0 => (!call.builtin.is_static).then(|| node.operands.len() - 2),
            Convention::Method => node.validated.then(|| index - 1),
            Convention::Function | Convention::Bind(..) => node.validated.then_some(index),
        };
        self.member_operand(node, operand?)
    }

    /// Gives a slot the Variant that a validated call expects to write into.
    fn prepare_result(&mut self, slot: usize, ty: Type) {
        let needs_allocation = Types::POOLED.or(Types::SHARED).has(ty) && ty != Type::Object;
        if needs_allocation || Types::TRIVIAL.has(ty) {
            self.state.set(slot, Content::Dead(Some(ty)));
            self.expose(slot);
        } else {
            let empty = Boxed { types: ty.into(), tag: self.tag(ty), words: self.words(&[]), owner: Owner::Lasting };
            self.store_bits(self.cells[slot], &Val::Boxed(empty));
        }
    }

    fn invoke(&mut self, call: &EngineCall<'_>, raw: bool, pointers: &[Value], result: Pointer, effects: Effects) {
        let result = self.address(result);
        let is_bind = matches!(call.convention, Convention::Bind(..));
        let target =
            self.symbol(if raw && !is_bind { call.builtin.raw } else { call.builtin.validated }, || call.name.into());
        let arguments = match call.convention {
            Convention::Flat => [pointers, &[result]].concat(),
            Convention::Function => vec![result, self.pointer_array(pointers), self.int(pointers.len() as i64)],
            Convention::Method => {
                let (array, count) = (self.pointer_array(&pointers[1..]), self.int(pointers.len() as i64 - 1));
                if raw { vec![pointers[0], array, result, count] } else { vec![pointers[0], array, count, result] }
            }
            Convention::Bind(object, locked_id) => {
                let helper = if raw { self.helpers().call_method_raw } else { self.helpers().call_method };
                let arguments = [target, object, self.pointer_array(pointers), result, self.current_depth()];
                return self.with_lock(locked_id, |t| t.call(helper, &arguments, effects));
            }
        };
        self.b.call(Callee::Address(target), &arguments, None, effects);
    }

    pub fn pointer_array(&mut self, pointers: &[Value]) -> Value {
        let (array, alias) = self.argument_space(8 * pointers.len() as i32);
        for (index, &pointer) in pointers.iter().enumerate() {
            self.store_at(Access::I64, array.plus(8 * index as i32), pointer, alias);
        }
        self.address(array)
    }
}
