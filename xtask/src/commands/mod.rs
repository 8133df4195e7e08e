//! One module for each subcommand.

pub mod bench;
pub mod build_godot;
pub mod clean;
pub mod compare;
pub mod dist;
pub mod doctor;
pub mod fuzz;
pub mod package;
pub mod patch;
pub mod report;
pub mod test;
pub mod tree;
