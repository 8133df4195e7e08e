//! Operations on unboxed values, written out as backend IR that gives the same bits as the engine.
//!
//! Each operation is one row of a table, in the file for its subject. A row is straight-line code
//! and names the engine bodies that it stands for; if one of those has drifted from
//! `cxx-bridge/fingerprints.txt`, the row is not found and the caller runs the engine's own code.
//!
//! After adding a row, run this module's tests: they say which lines the fingerprint list and the
//! differential test's row list lack.

mod bodies;
mod boxes;
mod constructors;
mod emitter;
mod expr;
mod fields;
mod maths;
mod operators;
mod rotations;
mod table;
#[cfg(test)]
mod tests;
mod transforms;
mod utilities;
mod vectors;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use smallvec::SmallVec;
use ssa_backend::{Builder, Value};

use crate::types::{Operator, Type};
pub use table::Intrinsic;
use table::Table;

pub type Lanes = SmallVec<Value, 4>;

/// A value in registers: its lanes are as [`Type::lanes`] says, in memory order.
#[derive(Clone, Debug, PartialEq)]
pub struct Unboxed {
    pub ty: Type,
    pub lanes: Lanes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operation<'a> {
    /// Two operands; a unary operator's second operand is `Nil`.
    Operator(Operator),
    /// The operands' types are exactly those of one of the engine's constructors.
    Construct(Type),
    /// The receiver, then exactly the declared parameter types, with defaults filled in.
    Method(&'a str),
    /// Exactly the declared parameter types; for `Variant` parameters and varargs, the actual types.
    Utility(&'a str),
    /// `[base]` gives the field.
    Get(&'a str),
    /// `[base, value]` gives the new base. A numeric field takes both `Int` and `Float`.
    Set(&'a str),
    /// `[base, Int]` gives the element.
    GetIndex,
    /// `[base, Int, element]` gives the new base. A numeric element can be `Int` or `Float`.
    SetIndex,
    /// `[value]` gives a `Bool`, as `Variant::booleanize` does.
    Truth,
}

/// The compilation that a row is emitted into.
pub trait Host {
    fn builder(&mut self) -> &mut Builder;
    /// Leaves to the VM, before any effect of the instruction, unless `condition` is non-zero.
    fn require(&mut self, condition: Value);
    /// Whether the engine makes its debug checks, which print errors.
    fn debug_build(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    Value(Unboxed),
    /// An int or a float by run-time choice. `bits` is an integer value: the payload of either.
    Number {
        is_float: Value,
        bits: Value,
    },
}

/// Every row, in the order of [`Intrinsic::signature`].
static ROWS: LazyLock<Vec<Intrinsic>> = LazyLock::new(|| {
    let mut table = Table::default();
    operators::add_rows(&mut table);
    constructors::add_rows(&mut table);
    fields::add_rows(&mut table);
    vectors::add_rows(&mut table);
    rotations::add_rows(&mut table);
    boxes::add_rows(&mut table);
    transforms::add_rows(&mut table);
    utilities::add_rows(&mut table);
    table.into_sorted_rows()
});

/// The rows that hold for one engine tree.
#[derive(Clone, Debug, Default)]
pub struct Intrinsics {
    drifted: BTreeSet<String>,
}

impl Intrinsics {
    /// `drifted` names the bodies of the fingerprint list that differ in the engine being built.
    pub fn new(drifted: &[&str]) -> Self {
        // MinGW's C library rounds the float just under one half to 1.
        let peculiar = cfg!(all(windows, target_env = "gnu")).then_some("Math::round");
        Self { drifted: drifted.iter().copied().chain(peculiar).map(str::to_owned).collect() }
    }

    /// Whether an engine body of the fingerprint list is as it was when the list was made.
    pub fn is_current(&self, body: &str) -> bool {
        !self.drifted.contains(body)
    }

    pub fn find(&self, operation: Operation<'_>, operands: &[Type]) -> Option<&Intrinsic> {
        let index = ROWS.binary_search_by(|row| row.signature().cmp(&(operation, operands))).ok()?;
        Some(&ROWS[index]).filter(|row| self.drifted.is_empty() || row.bodies().is_disjoint(&self.drifted))
    }
}
