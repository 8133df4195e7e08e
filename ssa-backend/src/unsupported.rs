//! Stands for the code generator on a CPU that has none, so that a program that links this crate still builds there.

use crate::runtime::Code;
use crate::{Convention, Error, ExitHandler, Options, Proc};

pub(crate) const OBJDUMP_OPTIONS: &[&str] = &[];

pub(crate) fn is_usable() -> bool {
    false
}

pub(crate) fn compile(_: &Proc, _: Option<ExitHandler>, _: Options, _: Convention) -> Result<Code, Error> {
    Err(Error::UnsupportedTarget)
}

pub(crate) fn stub(_: usize) -> Code {
    Code::default()
}

pub(crate) fn link(_: &mut [u8], _: usize, _: usize) {}
