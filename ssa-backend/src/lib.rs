//! A small optimising compiler from SSA to machine code, after the design of signaldust's bunny-jit.
//!
//! A [`Builder`] makes a [`Proc`], [`Proc::optimize`] improves it, and a [`Module`] compiles and maps it.
//!
//! ```
//! use ssa_backend::{BinOp, Builder, Type};
//!
//! let mut b = Builder::new(&[Type::I64]);
//! let one = b.iconst(1);
//! let next = b.binary(BinOp::Add, b.param(0), one);
//! b.ret(Some(next));
//! let mut proc = b.finish();
//! proc.optimize();
//! assert_eq!(proc.to_string(), "b0:\n  v0 = param.i64 0\n  v1 = add.i64 v0, 1\n  ret v1\n");
//! ```

mod builder;
mod error;
mod ir;
mod passes;
#[cfg(test)]
mod random;
mod runtime;
mod schedule;
mod x64;

pub use builder::{Builder, Callee};
pub use error::Error;
pub use ir::{Access, Alias, BinOp, Cond, Effects, Label, Proc, ProcId, Type, UnOp, Value};
pub use runtime::{ExitHandler, Module, Options};
