//! The SSA form that serves from the builder to instruction selection.

pub(crate) mod cfg;
pub(crate) mod eval;
mod ops;
mod print;
mod proc;
mod types;
mod usage;
mod verify;

pub use ops::{BinOp, Cond, UnOp};
pub(crate) use ops::{Mem, Op};
pub use proc::Proc;
pub(crate) use proc::{Args, Edge, Inst};
pub(crate) use types::Table;
pub use types::{Access, Alias, Effects, Label, ProcId, Type, Value};
pub(crate) use usage::Usage;
