//! Tests of the build tool on a miniature Godot. They contact nothing outside their temporary folder.

// Shell scripts stand in for the engine and for the system's programs.
#![cfg(unix)]

mod checkouts;
mod command_line;
mod fixture;
mod installing;
mod module;
mod patches;
mod refs;
mod report;
mod sources;
