//! The elements of arrays and ranges that are not built.

use ssa_backend::{BinOp, Cond, Value};

use super::super::Translator;
use super::super::control::Flow;
use super::super::state::{Boxed, Val};
use super::super::unbuilt::Kind;
use super::Lowered;
use crate::bytecode::{Node, Op};
use crate::types::{Lane, Type};

impl Translator<'_> {
    /// The element at an index that is in range, if that takes no branch.
    pub(super) fn unbuilt_element(&mut self, buffer: Value, index: Value) -> Option<Val> {
        let array = &self.unbuilt[self.as_unbuilt(buffer)?.0];
        let mut members = array.members.clone();
        if array.kind != Kind::Range {
            return Some(self.slot_value(members.nth(self.b.as_int(index)? as usize)?));
        }
        let [first, step] = [0, 1].map(|member| self.slot_value(members.start + member).parts()[0]);
        let offset = self.b.binary(BinOp::Mul, index, step);
        Some(Val::scalar(Type::Int, self.b.binary(BinOp::Add, first, offset)))
    }

    /// Lowers the node once for each element of an unbuilt array that the index can name, and goes on in the case that
    /// it names none. Returns `None` if a real array is better: one made outside the `loops` innermost loops and another.
    pub(super) fn for_each_element(
        &mut self,
        array: &Boxed,
        index: Value,
        loops: usize,
        lower: impl Fn(&mut Self, usize),
    ) -> Option<bool> {
        let array = self.unbuilt_of(array).filter(|array| array.kind != Kind::Range)?;
        (self.b.as_int(index).is_some() || self.loop_depth <= array.loop_depth + loops).then_some(())?;
        Some(array.members.clone().zip(0..).all(|(member, position)| {
            let is_this = self.test(Cond::Eq, index, position);
            self.branch_off(is_this, |t| lower(t, member))
        }))
    }

    /// A read or a write, at an index that is in range.
    pub(super) fn access_unbuilt(&mut self, node: &Node, array: &Boxed, index: Value, stored: Option<&Val>) -> Lowered {
        if node.op == Op::GetKeyed && self.unbuilt_of(array)?.kind == Kind::Range {
            let buffer = self.buffer_of(array);
            let element = self.unbuilt_element(buffer, index)?;
            return self.produce(node, element);
        }
        let falls_through = self.for_each_element(array, index, 0, |t, member| {
            let flow = match stored {
                Some(value) => {
                    t.set_member(member, value.clone());
                    Flow::Next
                }
                None => {
                    let element = t.slot_value(member);
                    t.produce(node, element).unwrap_or_else(|| t.step(node))
                }
            };
            t.finish(node, flow);
        })?;
        if falls_through {
            self.exit(crate::feedback::ExitReason::Bounds);
        }
        Some(Flow::Done)
    }

    /// `value in array`, for values that are equal exactly when their types and integers or texts are.
    pub(super) fn unbuilt_has(&mut self, array: &Boxed, value: &Val) -> Option<Value> {
        let (ty, (kind, members)) = (value.types().single()?, self.take_apart(array)?);
        self.is_current("Array::find").then_some(())?;
        match kind {
            Kind::Range if ty == Type::Int => {
                let [first, step, size] = [0, 1, 2].map(|member| members[member].parts()[0]);
                (self.b.as_int(step) == Some(1)).then_some(())?;
                let index = self.b.binary(BinOp::Sub, value.parts()[0], first);
                Some(self.b.compare(Cond::ULt, index, size))
            }
            Kind::Array { element: Type::Nil } if members.iter().all(|member| member.types() == ty.into()) => {
                members.iter().try_fold(self.int(0), |found, member| self.or_equal(found, value, member))
            }
            _ => None,
        }
    }

    fn or_equal(&mut self, found: Value, left: &Val, right: &Val) -> Option<Value> {
        let ty = left.types().single()?;
        if let (Val::Boxed(left), Val::Boxed(right), Type::String) = (left, right, ty) {
            return self.strings_are_current().then(|| self.or_else(found, |t| t.strings_equal(left, right)));
        }
        (ty == Type::StringName || !matches!(ty.lanes()?.0, Lane::F32 | Lane::F64)).then_some(())?;
        let same = left.parts().into_iter().zip(right.parts()).fold(self.int(1), |same, (left, right)| {
            let equal = self.b.compare(Cond::Eq, left, right);
            self.both(same, equal)
        });
        Some(self.either(found, same))
    }
}
