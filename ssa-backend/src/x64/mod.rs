//! The x86-64 code generator.

use crate::runtime::Code;
use crate::{Error, ExitHandler, Options, Proc};

pub(crate) fn compile(_: &Proc, _: Option<ExitHandler>, _: Options) -> Result<Code, Error> {
    Err(Error::UnsupportedTarget)
}

pub(crate) fn stub(_: usize) -> Vec<u8> {
    Vec::new()
}

pub(crate) fn link(_: &mut [u8], _: usize, _: usize) {}
