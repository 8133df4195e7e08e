//! Rows, and the calls that add them.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::emitter::{Context, Emitter, Scratch};
use super::expr::Val;
use super::{Host, Operation, Output, Unboxed, bodies};
use crate::types::{Lane, Operator, Type};

type Emit = dyn for<'a> Fn(&'a dyn Context, &[Val<'a>]) -> Output + Send + Sync;

/// The maths of a row with `N` operands.
pub(super) trait Formula<const N: usize>: for<'a> Fn([Val<'a>; N]) -> Val<'a> + Send + Sync + 'static {}
impl<const N: usize, F> Formula<N> for F where F: for<'a> Fn([Val<'a>; N]) -> Val<'a> + Send + Sync + 'static {}

/// One operation on one list of operand types.
pub struct Intrinsic {
    operation: Operation<'static>,
    operands: SmallVec<Type, 8>,
    emit: Box<Emit>,
}

impl Intrinsic {
    pub fn signature(&self) -> (Operation<'_>, &[Type]) {
        (self.operation, &self.operands)
    }

    /// # Panics
    /// If the operands do not have the types that the row was found by.
    pub fn emit(&self, host: &mut dyn Host, operands: &[Unboxed]) -> Output {
        self.run(&Emitter::new(host), operands)
    }

    /// The engine bodies that this row stands for. Formulas name them as they run, so this emits
    /// the row into a function that is thrown away.
    pub fn bodies(&self) -> BTreeSet<String> {
        let (mut host, operands) = Scratch::new(&self.operands, true);
        let emitter = Emitter::noting_bodies(&mut host);
        bodies::note_glue(&emitter, self.operation, &self.operands);
        self.run(&emitter, &operands);
        emitter.into_bodies()
    }

    fn run(&self, context: &dyn Context, operands: &[Unboxed]) -> Output {
        assert!(operands.iter().map(|operand| &operand.ty).eq(&self.operands), "operands of {:?}", self.signature());
        let operands: Vec<Val> = operands.iter().map(|operand| Val::operand(context, operand)).collect();
        (self.emit)(context, &operands)
    }
}

#[derive(Default)]
pub(super) struct Table {
    rows: Vec<Intrinsic>,
}

impl Table {
    pub fn into_sorted_rows(mut self) -> Vec<Intrinsic> {
        self.rows.sort_unstable_by(|a, b| a.signature().cmp(&b.signature()));
        self.rows
    }

    /// The most general row: any number of operands, and any kind of output.
    pub fn variadic(
        &mut self,
        operation: Operation<'static>,
        operands: &[Type],
        emit: impl for<'a> Fn(&'a dyn Context, &[Val<'a>]) -> Output + Send + Sync + 'static,
    ) {
        self.rows.push(Intrinsic { operation, operands: operands.into(), emit: Box::new(emit) });
    }

    pub fn row<const N: usize>(
        &mut self,
        operation: Operation<'static>,
        operands: [Type; N],
        formula: impl Formula<N>,
    ) {
        self.variadic(operation, &operands, move |_, values| formula(std::array::from_fn(|i| values[i])).output());
    }

    pub fn binary(&mut self, operator: Operator, operands: [Type; 2], formula: impl Formula<2>) {
        self.row(Operation::Operator(operator), operands, formula);
    }

    pub fn unary(&mut self, operator: Operator, operand: Type, formula: impl Formula<1>) {
        self.binary(operator, [operand, Type::Nil], move |[a, _]| formula([a]));
    }

    pub fn construct<const N: usize>(&mut self, ty: Type, operands: [Type; N], formula: impl Formula<N>) {
        self.row(Operation::Construct(ty), operands, formula);
    }

    /// The formula gets its numbers narrowed to the receiver's lanes, as the C++ parameters are.
    pub fn method<const N: usize>(&mut self, name: &'static str, operands: [Type; N], formula: impl Formula<N>) {
        self.row(Operation::Method(name), operands, move |values| {
            let lane = values[0].lane();
            formula(
                values.map(|value| if matches!(value.lane(), Lane::I64 | Lane::F64) { value.to(lane) } else { value }),
            )
        });
    }

    pub fn utility<const N: usize>(&mut self, name: &'static str, operands: [Type; N], formula: impl Formula<N>) {
        self.row(Operation::Utility(name), operands, formula);
    }
}
