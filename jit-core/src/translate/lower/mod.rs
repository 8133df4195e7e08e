//! Native lowerings, by subject. Each may decline, before it has had an effect; the node is then stepped.

mod arrays;
mod assignments;
mod branches;
mod builtins;
mod callables;
mod callbacks;
mod calls;
mod checks;
mod construction;
mod dictionaries;
mod dispatch;
mod elements;
mod literals;
mod loops;
mod maths;
mod methods;
mod objects;
mod properties;
mod strings;
mod text;
mod unawaited;

use super::Translator;
use super::control::Flow;
use super::operands::MAX_PREDICTED_TYPES;
use super::state::{Content, Val};
use crate::bytecode::{Check, Node, Op, Place};
use crate::types::{Type, Types};

/// A site whose guards have failed in this many ways is stepped, which cannot fail.
const MAX_FAILURES: u8 = 6;
/// How many inputs of one instruction get a type switch.
const MAX_SWITCHED_INPUTS: usize = 2;

type Lowered = Option<Flow>;

impl Translator<'_> {
    pub fn is_generic(&self) -> bool {
        self.site().failures >= MAX_FAILURES
    }

    pub fn lower(&mut self, node: &Node) -> Flow {
        if self.constructing.is_some() && !self.only_computes(node) {
            self.escape(self.unbuilt.len() - 1);
            return self.step(node);
        }
        let needs_no_guard = matches!(node.op, Op::Line | Op::Jump | Op::JumpToDefault | Op::End);
        if self.is_generic() && !needs_no_guard {
            return self.step(node);
        }
        if let Some(flow) = self.switch_on_type(node) {
            return flow;
        }
        self.lower_natively(node).or_else(|| self.lower_into_member(node)).unwrap_or_else(|| self.step(node))
    }

    /// Lowers the node once for each type of an input that has had a few.
    fn switch_on_type(&mut self, node: &Node) -> Lowered {
        let decisive = match node.op {
            Op::Operator | Op::Construct | Op::GetKeyed | Op::CallUtility => 0..node.operands.len(),
            Op::SetKeyed => 0..2,
            Op::GetNamed | Op::SetNamed | Op::JumpIf(_) | Op::Cast(Check::Builtin) => 0..1,
            Op::IterateBegin(_) | Op::Iterate(_) => 1..2,
            Op::Call { .. } => node.operands.len() - 2..node.operands.len() - 1,
            _ => return None,
        };
        let has_few_types = |&index: &usize| (2..=MAX_PREDICTED_TYPES).contains(&self.predict(node, index).len());
        let index = node.inputs().filter(|index| decisive.contains(index)).find(has_few_types)?;
        if self.assumed.len() == MAX_SWITCHED_INPUTS {
            return None;
        }
        let mut remaining = self.predict(node, index);
        let value = self.read(node, index)?;
        let tag = self.tag_of(&value);
        for ty in remaining.iter() {
            let is_this = self.tag_is(tag, remaining, ty.into());
            remaining = remaining.without(ty.into());
            let goes_on = self.branch_off(is_this, |t| {
                t.assumed.push((index, ty));
                let flow = t.lower(node);
                t.assumed.pop();
                t.finish(node, flow);
            });
            if !goes_on {
                break;
            }
        }
        Some(Flow::Done)
    }

    fn lower_natively(&mut self, node: &Node) -> Lowered {
        match node.op {
            Op::Line => self.lower_line(node),
            Op::Breakpoint => (!self.layout().debugger).then_some(Flow::Next),
            Op::Jump | Op::JumpIf(_) | Op::JumpIfShared | Op::JumpToDefault | Op::Assert => self.lower_branch(node),
            Op::Return | Op::ReturnTyped(_) | Op::End => self.lower_return(node),
            Op::IterateBegin(iterable) | Op::Iterate(iterable) => self.lower_iteration(node, iterable),
            Op::Assign | Op::AssignNull | Op::AssignBool(_) | Op::AssignTyped(_) => self.lower_assignment(node),
            Op::Adjust(ty) => self.lower_adjust(node, ty),
            Op::TypeTest(check) => self.lower_type_test(node, check),
            Op::Cast(check) => self.lower_cast(node, check),
            Op::Operator => self.lower_operator(node),
            Op::Construct => self.lower_constructor(node),
            Op::ConstructArray { typed } => self.lower_array_literal(node, typed),
            Op::ConstructDictionary => self.lower_dictionary_literal(node),
            Op::Lambda { on_self } => self.lower_lambda(node, on_self),
            Op::CallUtility | Op::CallScriptUtility => self.lower_utility(node),
            Op::GetKeyed | Op::SetKeyed => match self.predict_one(node, 0)? {
                Type::Dictionary => self.lower_dictionary_index(node),
                ty if ty.lanes().is_some() => self.lower_component(node),
                Type::String => self.lower_character(node),
                ty => self.lower_array_index(node, ty),
            },
            Op::GetNamed | Op::SetNamed => match self.predict_one(node, 0)? {
                Type::Object => self.lower_property(node),
                Type::Dictionary => self.lower_dictionary_field(node),
                _ => self.lower_component(node),
            },
            Op::GetNativeProperty | Op::SetNativeProperty => self.lower_property(node),
            Op::GetStatic | Op::SetStatic | Op::GetGlobal => self.lower_static(node),
            Op::Call { .. } | Op::CallBuiltin => match self.predict_one(node, node.operands.len() - 2)? {
                Type::Object => self.lower_call(node),
                Type::Callable if self.site().targets.iter().any(|target| target.receiver.is_callable()) => {
                    self.lower_callable_call(node).or_else(|| self.lower_builtin_method(node, Type::Callable))
                }
                Type::Signal if self.frame().profile.body.name_of(node) == Some("emit") => self.lower_emit(node),
                ty => self.lower_builtin_method(node, ty),
            },
            Op::CallBuiltinStatic => self.lower_builtin_method(node, self.cx.abi.type_of(node.immediates[0] as u32)?),
            Op::CallSuper => self.lower_super_call(node),
            Op::CallBind if node.access().is_some() => self.lower_call(node),
            Op::CallBind | Op::CallStaticBind => self.lower_bound_call(node),
            Op::Await | Op::Resume | Op::ConstructTypedDictionary | Op::Other | Op::LoopHead => None,
        }
    }

    /// An initialiser makes a container straight in its member. This makes it in a slot, and moves it there.
    fn lower_into_member(&mut self, node: &Node) -> Lowered {
        let output = node
            .output()
            .filter(|_| matches!(node.op, Op::Construct | Op::ConstructArray { .. } | Op::ConstructDictionary))?;
        let Place::Member(member) = node.operands[output].place else { return None };
        self.site().replaced.within(Types::TRIVIAL).then_some(())?;
        let (target, cell) = (self.own_member(member), self.scratch_cell());
        self.guard_cell(target, Types::ALL, Types::TRIVIAL);
        let (slot, mut moved) = (self.push_temporary(cell, Content::Dead(None)), node.clone());
        moved.operands[output].place = Place::Slot(slot - self.frame().first_slot);
        let flow = self.lower_natively(&moved);
        self.refinements.retain(|refined| refined.0 != slot);
        if flow.is_some() {
            self.own(slot);
            self.move_to_heap(target, slot, Types::TRIVIAL);
        }
        self.drop_temporary();
        flow
    }

    /// Completes an instruction that has had no effect by writing its output, if it has one.
    fn produce(&mut self, node: &Node, value: Val) -> Lowered {
        if let Some(output) = node.output() {
            if let Some(ty) = value.types().single() {
                self.check_output(node, ty)?;
            }
            let varies = value.types().len() > 1;
            self.write(node, output, value)?;
            if varies {
                self.refine(node, output);
            }
        }
        Some(Flow::Next)
    }

    /// As `produce`, where the result is declared as a Variant, so that the VM writes the tag too.
    /// The output must be a slot.
    fn produce_variant(&mut self, node: &Node, value: Val) -> Flow {
        if let Some(slot) = self.output_slot(node).flatten() {
            self.assign(slot, value);
        }
        Flow::Next
    }

    /// As `produce_variant`, on one side of a fork. It ends the block.
    fn finish_with(&mut self, node: &Node, value: Val) {
        let flow = self.produce_variant(node, value);
        self.finish(node, flow);
    }

    fn produce_bool(&mut self, node: &Node, value: ssa_backend::Value) -> Lowered {
        self.produce(node, Val::scalar(Type::Bool, value))
    }

    /// Reads the first `count` operands as predicted.
    fn read_arguments(&mut self, node: &Node, count: usize) -> Option<Vec<Val>> {
        (0..count).map(|index| self.read(node, index)).collect()
    }
}

const OBJECT_OR_NIL: Types = Types::of(&[Type::Nil, Type::Object]);
const NUMBERS: Types = Types::of(&[Type::Int, Type::Float]);
