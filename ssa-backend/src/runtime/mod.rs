//! What exists while generated code runs: modules, their memory, and the way out through a side exit.

pub(crate) mod exits;
mod memory;
mod module;

pub use exits::ExitHandler;
pub(crate) use module::{Code, Reloc};
pub use module::{Module, Options};
