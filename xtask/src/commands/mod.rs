//! One module for each subcommand.

pub mod build_godot;
