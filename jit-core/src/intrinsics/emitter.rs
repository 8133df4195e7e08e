//! What a formula runs against: the host's builder, and a record of the engine bodies it names.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ssa_backend::{self as backend, Builder, Value};

use super::{Host, Unboxed};
use crate::types::{Lane, Type};

/// An [`Emitter`] without its lifetime, so that expressions need only one.
pub(super) trait Context {
    fn build(&self, emit: &dyn Fn(&mut Builder) -> Value) -> Value;
    fn require(&self, condition: Value);
    fn debug_build(&self) -> bool;
    /// False in an ordinary compilation, which then spends nothing on names.
    fn wants_bodies(&self) -> bool;
    fn note_body(&self, name: String);
}

pub(super) struct Emitter<'h> {
    host: RefCell<&'h mut dyn Host>,
    bodies: Option<RefCell<BTreeSet<String>>>,
}

impl<'h> Emitter<'h> {
    pub fn new(host: &'h mut dyn Host) -> Self {
        Self { host: RefCell::new(host), bodies: None }
    }

    pub fn noting_bodies(host: &'h mut dyn Host) -> Self {
        Self { bodies: Some(RefCell::default()), ..Self::new(host) }
    }

    pub fn into_bodies(self) -> BTreeSet<String> {
        self.bodies.unwrap_or_default().into_inner()
    }
}

impl Context for Emitter<'_> {
    fn build(&self, emit: &dyn Fn(&mut Builder) -> Value) -> Value {
        emit(self.host.borrow_mut().builder())
    }

    fn require(&self, condition: Value) {
        let mut host = self.host.borrow_mut();
        if host.builder().as_int(condition).is_none_or(|known| known == 0) {
            host.require(condition);
        }
    }

    fn debug_build(&self) -> bool {
        self.host.borrow().debug_build()
    }

    fn wants_bodies(&self) -> bool {
        self.bodies.is_some()
    }

    fn note_body(&self, name: String) {
        if let Some(bodies) = &self.bodies {
            bodies.borrow_mut().insert(name);
        }
    }
}

/// A host with a function of its own, whose parameters are the lanes of some operands.
pub(super) struct Scratch {
    pub builder: Builder,
    pub guards: u32,
    debug_build: bool,
}

impl Scratch {
    pub fn new(operands: &[Type], debug_build: bool) -> (Self, Vec<Unboxed>) {
        let registers = |ty: &Type| match ty.lanes() {
            Some((Lane::F32, count)) => vec![backend::Type::F32; count],
            Some((Lane::F64, count)) => vec![backend::Type::F64; count],
            Some((_, count)) => vec![backend::Type::I64; count],
            None => Vec::new(),
        };
        let builder = Builder::new(&operands.iter().flat_map(registers).collect::<Vec<_>>());
        let mut lanes = builder.env.iter().copied();
        let operands =
            operands.iter().map(|ty| Unboxed { ty: *ty, lanes: lanes.by_ref().take(registers(ty).len()).collect() });
        let operands = operands.collect();
        (Self { builder, guards: 0, debug_build }, operands)
    }
}

impl Host for Scratch {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn require(&mut self, condition: Value) {
        self.builder.guard(condition, self.guards, &[]);
        self.guards += 1;
    }

    fn debug_build(&self) -> bool {
        self.debug_build
    }
}
