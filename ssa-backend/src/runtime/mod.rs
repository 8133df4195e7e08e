//! What exists while generated code runs: modules, their memory, unwind data, and the way out through a side exit.

pub(crate) mod exits;
mod listing;
mod memory;
mod module;
pub(crate) mod unwind;

pub use exits::ExitHandler;
pub(crate) use module::{Code, Reloc};
pub use module::{Convention, Module, Options, is_supported};
