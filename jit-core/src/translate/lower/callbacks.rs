//! The methods of `Array` that call back. `callbacks.cpp` runs their loops.

use ssa_backend::Effects;

use super::super::Translator;
use super::super::control::Flow;
use super::super::state::{Content, Slot, Val};
use super::Lowered;
use crate::bytecode::Node;
use crate::types::{Type, Types};

/// The engine code that this file stands for.
const BODIES: &[&str] = &[
    "Array::map",
    "Array::filter",
    "Array::reduce",
    "Array::any",
    "Array::all",
    "Array::sort_custom",
    "CallableComparator::operator()",
];

impl Translator<'_> {
    /// `values` are the array, the callable, and `reduce`'s first value.
    pub(super) fn lower_callback_method(&mut self, node: &Node, name: &str, values: &[Val]) -> Lowered {
        let helpers = self.helpers();
        let (helper, types) = match name {
            "map" => (helpers.map_array, Type::Array.into()),
            "filter" => (helpers.filter_array, Type::Array.into()),
            "reduce" => (helpers.reduce_array, Types::ALL),
            "any" => (helpers.any_in_array, Type::Bool.into()),
            "all" => (helpers.all_in_array, Type::Bool.into()),
            "sort_custom" => (helpers.sort_array, Type::Nil.into()),
            _ => return None,
        };
        let (receiver, mut output) = (node.operands.len() - 2, self.output_slot(node)?);
        let are_current = self.arrays_are_current() && self.callables_are_current() && self.are_current(BODIES);
        // A callback could replace the member that holds it.
        (are_current && self.member_operand(node, 0).is_none()).then_some(())?;
        match types.single() {
            Some(Type::Nil) => output = None,
            Some(ty) => self.check_output(node, ty)?,
            None => {}
        }

        // The slots that the values come from keep them alive from here on.
        self.before_opaque_call();
        let (array, first) = (&values[0], values.get(2).cloned().unwrap_or(Val::nil()));
        // The engine's method sees another array that a callback puts in the member.
        let array = self.address_or_spill(self.member_operand(node, receiver), array);
        let mut parts = vec![first];
        match values[1].boxed().and_then(|lambda| self.take_apart(lambda)) {
            Some((kind, members)) => parts.extend(members.into_iter().chain([self.subject_of(&kind)])),
            None => parts.push(values[1].clone()),
        }
        let pointers: Vec<_> = [array].into_iter().chain(parts.iter().map(|part| self.spill(part))).collect();
        let result = self.result_slot(node, output);
        let arguments =
            [self.address(self.cells[result].pointer), self.pointer_array(&pointers), self.int(pointers.len() as i64)];
        self.set_depth();
        self.call(helper, &arguments, Effects::ANY);
        self.state.slots[result] = Slot::new(Content::Owned(types));
        self.narrow(result, types);
        self.deliver(node, result, output);
        Some(Flow::Next)
    }
}
