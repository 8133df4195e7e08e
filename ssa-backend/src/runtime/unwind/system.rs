//! For systems whose backtraces read no tables that a program can add to.

use crate::runtime::Code;

pub(crate) struct Unwind;

pub(crate) struct Registration;

impl Unwind {
    pub fn new(_: &mut Code) -> Unwind {
        Unwind
    }

    pub fn register(&self, _: usize) -> Registration {
        Registration
    }
}
