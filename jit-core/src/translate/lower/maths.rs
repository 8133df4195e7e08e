//! Operators, constructors, components and utilities: inline where there is an intrinsic, else called.

use smallvec::SmallVec;
use ssa_backend::{Alias, BinOp, Builder, Cond, Value};

use super::super::control::Flow;
use super::super::operands::reads_member;
use super::super::state::{Boxed, Owner, Val};
use super::super::{Translator, alias};
use super::builtins::{Convention, EngineCall, Reach};
use super::{Lowered, NUMBERS};
use crate::bytecode::{Node, Op, Place};
use crate::engine::BuiltinQuery;
use crate::feedback::ExitReason;
use crate::intrinsics::{Host, Operation, Output, Unboxed};
use crate::types::{Operator, Type, Types};

/// Types that nothing can turn into a call of script, as printing an object or an array can.
pub const INERT: Types = Types::ALL.without(Types::HOLDING_OBJECTS).without(Types::of(&[Type::Signal]));

/// The utilities beyond maths and random numbers that run no script and accept any value of their parameters' types.
const QUIET_UTILITIES: [&str; 5] = ["hash", "is_same", "is_instance_id_valid", "instance_from_id", "type_string"];

struct IntrinsicHost<'t, 'a> {
    translator: &'t mut Translator<'a>,
    debug_checks: bool,
}

impl Host for IntrinsicHost<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.translator.b
    }

    fn require(&mut self, condition: Value) {
        self.translator.guard(condition, ExitReason::Check);
    }

    fn debug_build(&self) -> bool {
        self.debug_checks
    }
}

pub fn single_types(values: &[Val]) -> Option<SmallVec<Type, 4>> {
    values.iter().map(|value| value.types().single()).collect()
}

impl Translator<'_> {
    /// Whether an engine body that a lowering stands for is as it was when the lowering was written.
    pub(super) fn is_current(&self, body: &str) -> bool {
        self.cx.intrinsics.is_current(body)
    }

    pub(super) fn are_current(&self, bodies: &[&str]) -> bool {
        bodies.iter().all(|body| self.is_current(body))
    }

    pub(super) fn intrinsic(&mut self, operation: Operation<'_>, values: &[Val]) -> Option<Val> {
        let operands: Vec<Unboxed> = values.iter().map(|value| value.plain().cloned()).collect::<Option<_>>()?;
        let intrinsic = self.cx.intrinsics.find(operation, &single_types(values)?)?;
        // A shift has one signature, so the VM always runs it through the evaluator that checks nothing.
        let is_shift = matches!(operation, Operation::Operator(Operator::ShiftLeft | Operator::ShiftRight));
        let debug_checks = self.layout().debug && !is_shift;
        Some(match intrinsic.emit(&mut IntrinsicHost { translator: self, debug_checks }, &operands) {
            Output::Value(value) => Val::Plain(value),
            Output::Number { is_float, bits } => {
                let (float, int) = (self.tag(Type::Float), self.tag(Type::Int));
                let tag = self.b.select(is_float, float, int);
                Val::Boxed(Boxed { types: NUMBERS, tag, words: self.words(&[bits]), owner: Owner::Lasting })
            }
        })
    }

    pub(super) fn lower_operator(&mut self, node: &Node) -> Lowered {
        let operator = self.cx.abi.operator(if node.validated { node.detail? } else { node.immediates[0] as u32 })?;
        // The VM keeps an unchecked evaluator for the first types that it meets. For these operators, that changes errors.
        let has_errors = matches!(operator, Operator::Divide | Operator::Modulo | Operator::In);
        if !node.validated && has_errors && self.site().runs == 0 {
            return None;
        }
        // The VM clears the output first, which shows if that is an input or runs a destructor that changes one.
        let output = node.operands[2].place;
        let disturbs = |place| {
            place == output || (matches!(place, Place::Member(_)) && self.known(node, 2).meets(Types::HOLDING_OBJECTS))
        };
        if !node.validated && node.operands[..2].iter().any(|operand| disturbs(operand.place)) {
            return None;
        }
        let values = self.read_arguments(node, 2)?;
        if !node.validated && self.output_may_run_destructor(node) && self.has_real_container(&values) {
            return None;
        }
        if let Some(flow) = self.lower_string_operator(node, operator, &values) {
            return Some(flow);
        }
        if let Some(value) = self.intrinsic(Operation::Operator(operator), &values) {
            return self.produce(node, value);
        }
        if let Some(value) = self.compare_references(operator, &values[0], &values[1]) {
            return self.produce_bool(node, value);
        }
        if operator == Operator::In
            && let Some(found) = self.has_key(&values[1], &values[0]).or_else(|| self.array_has(&values[1], &values[0]))
        {
            return self.produce_bool(node, found);
        }

        let types = single_types(&values)?;
        let all = Types::of(&types);
        // Only the evaluators that the VM itself would run unchecked are the same in both forms.
        let can_fail = matches!(operator, Operator::Divide | Operator::Modulo) || all.has(Type::Object);
        if can_fail && !node.validated {
            return None;
        }
        let builtin = self.cx.builtins.builtin(BuiltinQuery::Operator(operator, types[0], types[1]))?;
        // A container of `PackedStringArray`s turns the elements of an array into strings.
        let may_run_script = all.has(Type::Object)
            || (operator == Operator::Modulo && !all.within(INERT))
            || (operator == Operator::In && types[0] == Type::Array);
        let reach = if may_run_script { Reach::Opaque } else { Reach::Quiet(alias::SHARING) };
        self.call_engine(
            node,
            EngineCall { name: operator.engine_name(), builtin: &builtin, convention: Convention::Flat, reach, values },
        )
    }

    /// Whether the output is a slot whose old value could be the last reference to an object.
    pub(super) fn output_may_run_destructor(&self, node: &Node) -> bool {
        let slot = self.output_slot(node).flatten();
        slot.is_some_and(|slot| !self.is_free(slot) && self.state.content(slot).types().meets(Types::HOLDING_OBJECTS))
    }

    /// Whether other code could change the elements of one of the values.
    fn has_real_container(&self, values: &[Val]) -> bool {
        let containers = Types::SHARED.without(Type::Object.into());
        values
            .iter()
            .filter_map(Val::boxed)
            .any(|value| value.types.meets(containers) && self.unbuilt_of(value).is_none())
    }

    /// Equality and negation of values that are compared by identity, or with null.
    fn compare_references(&mut self, operator: Operator, left: &Val, right: &Val) -> Option<Value> {
        let (object, nil) = (Types::from(Type::Object), Types::from(Type::Nil));
        if !matches!(operator, Operator::Equal | Operator::NotEqual | Operator::Not)
            || !self.is_current("OperatorEvaluatorEqualObject")
        {
            return None;
        }
        let equal = match (left, right) {
            (Val::Boxed(_), _) if operator == Operator::Not => {
                (left.types() == object).then_some(())?;
                let truth = self.truth(left);
                return Some(self.test(Cond::Eq, truth, 0));
            }
            (Val::Boxed(value), other) | (other, Val::Boxed(value)) if other.types() == nil => {
                let (is_nil, is_object) =
                    (self.tag_is(value.tag, value.types, nil), self.tag_is(value.tag, value.types, object));
                self.when_else(is_object, is_nil, |t| {
                    let alive = t.is_alive(value);
                    t.test(Cond::Eq, alive, 0)
                })
            }
            (Val::Boxed(left), Val::Boxed(right)) if left.types == object && right.types == object => {
                let ids = self.both(left.object_id(), right.object_id());
                let (uncounted, same) =
                    (self.test(Cond::Ge, ids, 0), self.b.compare(Cond::Eq, left.object(), right.object()));
                self.when_else(uncounted, same, |t| {
                    let (left, right) = (t.validated_object(left), t.validated_object(right));
                    t.b.compare(Cond::Eq, left, right)
                })
            }
            (Val::Boxed(left), Val::Boxed(right))
                if left.types == right.types && left.types == Type::StringName.into() =>
            {
                self.b.compare(Cond::Eq, left.words[0], right.words[0])
            }
            _ => return None,
        };
        Some(if operator == Operator::Equal { equal } else { self.with_int(BinOp::Xor, equal, 1) })
    }

    pub(super) fn lower_constructor(&mut self, node: &Node) -> Lowered {
        let ty = self.cx.abi.type_of(if node.validated { node.detail? } else { node.immediates[1] as u32 })?;
        let arguments = self.read_arguments(node, node.operands.len() - 1)?;
        // As with an operator, the VM clears the output first. Only these types share their temporaries with objects.
        if Types::HOLDING_OBJECTS.or(Types::PACKED).has(ty)
            && self.output_may_run_destructor(node)
            && (reads_member(node) || self.has_real_container(&arguments))
        {
            return None;
        }
        if let [only] = arguments.as_slice()
            && ty.lanes().is_some()
            && only.plain().is_some()
            && let Some(value) = self.convert(only, ty)
        {
            return self.produce(node, value);
        }
        if arguments.is_empty() && matches!(ty, Type::String | Type::StringName) {
            let nothing = self.int(0);
            let empty = self.one_word(ty, nothing, Owner::Lasting);
            return self.produce(node, empty);
        }
        self.construct_builtin(node, ty, &arguments)
    }

    pub(super) fn construct_builtin(&mut self, node: &Node, ty: Type, arguments: &[Val]) -> Lowered {
        if let [only] = arguments
            && only.types() == ty.into()
            && !Types::PACKED.or(Type::Object.into()).has(ty)
        {
            return self.produce(node, only.clone());
        }
        let types = single_types(arguments)?;
        let query = if node.validated {
            BuiltinQuery::ExactConstructor(ty, &types)
        } else {
            BuiltinQuery::Constructor(ty, &types)
        };
        let builtin = self.cx.builtins.builtin(query)?;
        // A constructor's numbers are read as GDScript's own types first, so they need no range check.
        let values: Vec<Val> = arguments
            .iter()
            .zip(&builtin.parameters)
            .map(|(value, &ty)| self.convert(value, ty))
            .collect::<Option<_>>()?;
        if let Some(value) = self.intrinsic(Operation::Construct(ty), &values) {
            return self.produce(node, value);
        }
        if !Types::of(&types).within(INERT) || matches!(ty, Type::Nil | Type::Object) {
            return None;
        }
        let reach = Reach::Quiet(alias::SHARING);
        self.call_engine(
            node,
            EngineCall { name: ty.engine_name(), builtin: &builtin, convention: Convention::Function, reach, values },
        )
    }

    /// A field or an element of an unboxed value.
    pub(super) fn lower_component(&mut self, node: &Node) -> Lowered {
        let body = self.frame().profile.body.clone();
        let (operation, count) = match node.op {
            Op::GetNamed => (Operation::Get(body.name_of(node)?), 1),
            Op::SetNamed => (Operation::Set(body.name_of(node)?), 2),
            Op::GetKeyed => (Operation::GetIndex, 2),
            _ => (Operation::SetIndex, 3),
        };
        let values = self.read_arguments(node, count)?;
        match (self.intrinsic(operation, &values), operation) {
            (Some(value), Operation::Get(_) | Operation::GetIndex) => self.produce(node, value),
            (Some(changed), _) => self.write(node, 0, changed).map(|()| Flow::Next),
            (None, Operation::Get(name)) => {
                let builtin = self.cx.builtins.builtin(BuiltinQuery::Field(values[0].plain()?.ty, name))?;
                let reach = Reach::Quiet(Alias::NONE);
                self.call_engine(
                    node,
                    EngineCall { name, builtin: &builtin, convention: Convention::Flat, reach, values },
                )
            }
            (None, _) => None,
        }
    }

    pub(super) fn lower_utility(&mut self, node: &Node) -> Lowered {
        let body = self.frame().profile.body.clone();
        let (name, count) = (body.name_of(node)?, node.operands.len() - 1);
        if node.op == Op::CallScriptUtility {
            return match (name, count) {
                ("len", 1) => self.lower_length(node, 0),
                ("range", _) => self.lower_range(node, count),
                _ => None,
            };
        }
        match (name, count) {
            ("typeof", 1) => {
                let value = self.read_for_copy(node, 0)?;
                let tag = self.tag_of(&value);
                return self.produce(node, Val::scalar(Type::Int, tag));
            }
            ("is_instance_valid", 1) => {
                let value = self.read_for_copy(node, 0)?;
                let valid = match &value {
                    Val::Plain(_) => self.int(0),
                    Val::Boxed(boxed) => {
                        let is_object = self.tag_is(boxed.tag, boxed.types, Type::Object.into());
                        self.and_then(is_object, |t| t.is_alive(boxed))
                    }
                };
                return self.produce_bool(node, valid);
            }
            _ => {}
        }

        let builtin = self.cx.builtins.builtin(BuiltinQuery::Utility(name))?;
        // A debug build reports the use of a result that does not exist.
        if builtin.result.is_none() && !node.validated {
            return None;
        }
        let arguments = self.read_arguments(node, count)?;
        let values = if builtin.vararg { arguments } else { self.bind_arguments(&builtin, &arguments)? };
        if let Some(value) = self.intrinsic(Operation::Utility(name), &values) {
            return self.produce(node, value);
        }
        if let Some(flow) = (name == "str").then(|| self.lower_str(node, &values)).flatten() {
            return Some(flow);
        }
        let prints_plainly = name == "str" && count > 0 && values.iter().all(|value| value.types().within(INERT));
        let cannot_fail = prints_plainly || QUIET_UTILITIES.contains(&name);
        // A utility that takes Variants reports their types' mismatch only in its checked form.
        if (builtin.vararg || builtin.parameters.contains(&Type::Nil)) && !cannot_fail {
            return None;
        }
        let reach = if builtin.is_const || cannot_fail { Reach::Quiet(alias::RUNTIME) } else { Reach::Opaque };
        self.call_engine(node, EngineCall { name, builtin: &builtin, convention: Convention::Function, reach, values })
    }
}
