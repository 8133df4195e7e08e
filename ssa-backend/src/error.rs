//! The ways in which compiling or loading can fail.

use std::fmt;

/// Why a procedure was not compiled or a module was not loaded.
#[derive(Debug)]
pub enum Error {
    /// The IR breaks an invariant; the text says which, and where.
    Invalid(String),
    /// The named quantity exceeds what the backend supports.
    TooLarge(&'static str),
    /// The procedure has side exits, but was added without a handler.
    NoExitHandler,
    /// Register allocation or encoding failed, which is a fault of the backend.
    Internal(String),
    /// The system refused to map memory or to make it executable.
    Memory(std::io::Error),
    /// The loaded mapping cannot hold the new code. Nothing was changed.
    NoRoom,
    /// A patch was asked of a module that is not loaded.
    NotLoaded,
    /// The disassembler gave no listing; the text says why.
    Listing(String),
    /// There is no code generator for this machine.
    UnsupportedTarget,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Invalid(what) => write!(f, "invalid IR: {what}"),
            Error::TooLarge(what) => write!(f, "{what} is too large"),
            Error::NoExitHandler => f.write_str("the procedure has side exits but no exit handler"),
            Error::Internal(what) => write!(f, "backend fault: {what}"),
            Error::Memory(error) => write!(f, "no executable memory: {error}"),
            Error::NoRoom => f.write_str("the new code does not fit in the loaded module"),
            Error::NotLoaded => f.write_str("the module is not loaded"),
            Error::Listing(why) => write!(f, "no assembly listing: {why}"),
            Error::UnsupportedTarget => f.write_str("no code generator for this machine"),
        }
    }
}

impl std::error::Error for Error {}
