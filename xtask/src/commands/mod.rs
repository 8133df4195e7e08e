//! One module for each subcommand.

pub mod bench;
pub mod build_godot;
pub mod test;
pub mod tree;
