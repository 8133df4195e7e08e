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

#[cfg(any(target_arch = "aarch64", test))]
#[cfg_attr(not(target_arch = "aarch64"), allow(dead_code, reason = "elsewhere, tests only read its output"))]
mod arm64;
mod builder;
mod error;
mod ir;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86-64 needs all of it"))]
mod machine;
mod passes;
#[cfg(test)]
mod random;
mod runtime;
mod schedule;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod unsupported;
#[cfg(target_arch = "x86_64")]
mod x64;

cfg_select! {
    target_arch = "x86_64" => { use x64 as host; }
    target_arch = "aarch64" => { use arm64 as host; }
    _ => { use unsupported as host; }
}

pub use builder::{Builder, Callee};
pub use error::Error;
pub use ir::{Access, Alias, BinOp, Cond, Effects, Label, Proc, ProcId, Type, UnOp, Value};
pub use runtime::{Convention, ExitHandler, Module, Options, is_supported};
