//! Tests of the build tool on a miniature Godot. They contact nothing outside their temporary folder.

mod command_line;
mod fixture;
mod patches;
mod report;
mod sources;
