//! The build tool of gdjit.
//!
//! A build flows one way: [`source`] gives a pristine Godot, [`overlay`] works out the files that
//! differ from it, [`tree`] brings a working copy in line with both, and [`engine`] compiles that.
//! Only [`checkout`] writes to a folder of the user's.

mod archive;
mod cache;
pub mod checkout;
pub mod commands;
mod cross;
pub mod engine;
mod files;
pub mod network;
pub mod overlay;
pub mod patch;
pub mod prerequisites;
mod process;
mod progress;
mod project;
mod report;
pub mod source;
pub mod tree;

pub use cache::Cache;
pub use project::Project;
