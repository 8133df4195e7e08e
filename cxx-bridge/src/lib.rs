//! Makes `jit-core` one static library for the engine: the hooks that the glue calls, and the engine
//! as the compiler sees it.

mod convert;
mod engine;
mod ffi;
mod hooks;

/// What the build script has read from the Godot tree.
mod tree {
    include!(concat!(env!("OUT_DIR"), "/abi.rs"));

    pub const ENUMS: &[(&str, i64)] = include!(concat!(env!("OUT_DIR"), "/enums.rs"));
    /// The inlined engine bodies that have changed, one a line.
    pub const DRIFT: &str = include_str!(concat!(env!("OUT_DIR"), "/drift.txt"));

    const _: () = assert!(GDJIT_FINISHED == jit_core::engine::FINISHED);
}
