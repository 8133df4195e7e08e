//! Instructions that make an array, a range, a dictionary or a lambda. Each stays unbuilt if it can.

use ssa_backend::{Alias, BinOp, Cond, Effects, UnOp, Value};

use super::super::control::Flow;
use super::super::memory::Cell;
use super::super::state::{Content, Owner, Val};
use super::super::unbuilt::Kind;
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::Node;
use crate::feedback::ExitReason;
use crate::types::{Type, Types};

/// The engine code that each stands for.
const RANGE_BODIES: &[&str] = &["GDScriptUtilityFunctionsDefinitions::range"];
const LAMBDA_BODIES: &[&str] = &["GDScriptLambdaCallable", "GDScriptLambdaSelfCallable"];

/// Reading one of more elements than this costs too much code.
const MAX_UNBUILT_ELEMENTS: usize = 12;

impl Translator<'_> {
    /// Completes an instruction whose output is this slot.
    pub(super) fn produce_new(&mut self, node: &Node, output: usize, kind: &Kind, members: &[Val], lazy: bool) -> Flow {
        match lazy.then(|| self.new_unbuilt(kind, members)).flatten() {
            Some(value) => self.assign(output, Val::Boxed(value)),
            None => {
                let built = self.build(kind, members);
                self.deliver(node, built, Some(output));
            }
        }
        Flow::Next
    }

    fn read_all_for_copy(&mut self, node: &Node, count: usize) -> Option<Vec<Val>> {
        (0..count).map(|index| self.read_for_copy(node, index)).collect()
    }

    pub(super) fn lower_array_literal(&mut self, node: &Node, typed: bool) -> Lowered {
        let output = self.output_slot(node).flatten().filter(|_| self.arrays_are_current())?;
        let (body, count) = (self.frame().profile.body.clone(), node.immediates[0] as usize);
        let mut values = self.read_all_for_copy(node, count)?;
        let mut element = Type::Nil;
        if typed {
            let declared = self.cx.abi.type_of(node.immediates[1] as u32);
            element = declared.filter(|&ty| ty != Type::Nil && (ty != Type::Object || count == 0))?;
            values = values.iter().map(|value| self.convert(value, element)).collect::<Option<_>>()?;
        }

        let shared = body.shared_literals.get(&node.ip);
        let suits =
            (1..=MAX_UNBUILT_ELEMENTS).contains(&count) && (shared.is_none() || body.is_searched(self.frame().node));
        let array = suits.then(|| self.new_unbuilt(&Kind::Array { element }, &values)).flatten().map(Val::Boxed);
        if let Some(array) = array.or_else(|| shared.map(|array| self.constant(array, Owner::Lasting))) {
            return Some(self.produce_variant(node, array));
        }

        let mut typing = [self.int(0); 3];
        if typed {
            let class_name = body.snapshot.names[node.immediates[2] as usize].identity;
            let script = self.read_for_copy(node, count + 1)?;
            typing = [self.tag(element), self.int(class_name as i64), self.spill(&script)];
        }
        // A slot that passes its count on must not be the one that takes the array.
        let cell = self.scratch_cell();
        let result = self.push_temporary(cell, Content::Dead(None));
        let arguments = [&[self.address(cell.pointer), self.int(count as i64)][..], &typing].concat();
        let effects = Effects { reads: Alias::ALL, writes: alias::AREA };
        let elements = self.call_for_word(self.helpers().new_array, &arguments, effects);
        self.state.set(result, Content::Owned(Type::Array.into()));
        for (index, value) in values.iter().enumerate() {
            self.fill_cell(Cell::element(self.variant_at(elements, index)), value);
        }
        self.deliver(node, result, Some(output));
        Some(Flow::Next)
    }

    pub(super) fn lower_range(&mut self, node: &Node, count: usize) -> Lowered {
        let output = self.output_slot(node).flatten()?;
        if !self.arrays_are_current() || !self.are_current(RANGE_BODIES) || self.site().has_failed(ExitReason::Check) {
            return None;
        }
        let given: Vec<Value> = (0..count).map(|index| self.read_int(node, index)).collect::<Option<_>>()?;
        let [zero, one] = [0, 1].map(|number| self.int(number));
        let (first, end, step) = match given[..] {
            [end] => (zero, end, one),
            [first, end] => (first, end, one),
            [first, end, step] => (first, end, step),
            _ => return None,
        };
        // Within these limits nothing overflows, and the size is one that the engine allows.
        for number in given {
            let doubled = self.with_int(BinOp::Shl, number, 1);
            let narrowed = self.b.unary(UnOp::Sext32, doubled);
            let halved = self.with_int(BinOp::Sar, narrowed, 1);
            let small = self.b.compare(Cond::Eq, halved, number);
            self.guard(small, ExitReason::Check);
        }
        self.guard(step, ExitReason::Check);
        let (rises, back) = (self.test(Cond::Gt, step, 0), self.int(-1));
        let towards_end = self.b.select(rises, one, back);
        let distance = self.b.binary(BinOp::Sub, end, first);
        let overshoot = self.b.binary(BinOp::Sub, step, towards_end);
        let rounded = self.b.binary(BinOp::Add, distance, overshoot);
        let steps = self.b.binary(BinOp::Div, rounded, step);
        let any = self.test(Cond::Gt, steps, 0);
        let members = [first, step, self.b.select(any, steps, zero)].map(|number| Val::scalar(Type::Int, number));
        Some(self.produce_new(node, output, &Kind::Range, &members, true))
    }

    pub(super) fn lower_dictionary_literal(&mut self, node: &Node) -> Lowered {
        let (output, count) = (self.output_slot(node).flatten()?, node.operands.len() - 1);
        if count == 0 {
            self.replace(output, Content::Dead(Some(Type::Dictionary)));
            self.own(output);
            return Some(Flow::Next);
        }
        let members = self.read_all_for_copy(node, count).filter(|_| self.dictionaries_are_current())?;
        if members.iter().step_by(2).any(|key| key.types().meets(Types::NESTING)) {
            (!self.cx.assumptions.errors_observed).then_some(())?;
            self.link_frames();
        }
        let mut keys: Vec<_> = members.iter().step_by(2).filter_map(|key| self.text_of(key)).collect();
        let are_distinct = keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key));
        let is_record = keys.len() * 2 == count && are_distinct;
        keys.truncate(if is_record { count } else { 0 });
        Some(self.produce_new(node, output, &Kind::Dictionary { keys }, &members, is_record))
    }

    pub(super) fn lower_lambda(&mut self, node: &Node, on_self: bool) -> Lowered {
        let output = self.output_slot(node).flatten().filter(|_| self.are_current(LAMBDA_BODIES))?;
        let function = self.frame().profile.body.snapshot.lambdas[node.immediates[1] as usize];
        let mut members = self.read_all_for_copy(node, node.operands.len() - 1)?;
        members.push(match self.this() {
            _ if !on_self => Val::scalar(Type::Int, self.frame().class),
            Some(this) => {
                // Self is a null object while it is being deleted.
                self.guard(this.object.object(), ExitReason::Receiver);
                Val::Boxed(this.object)
            }
            None => return None,
        });
        // A real lambda has a count of its script.
        let lazy = !self.cx.assumptions.counts_observed;
        Some(self.produce_new(node, output, &Kind::Lambda { function }, &members, lazy))
    }
}
