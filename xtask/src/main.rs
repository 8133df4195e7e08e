//! The command line of `cargo xtask`.

use std::process::ExitCode;

use clap::Parser;
use xtask::commands::build_godot;
use xtask::{Cache, Project};

/// Builds, tests and measures Godot with gdjit.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Fetch, patch and build Godot; the last line of output is the binary's path
    BuildGodot(build_godot::Args),
}

fn run(command: Command) -> anyhow::Result<()> {
    let project = Project::locate();
    let cache = Cache::open(&Cache::default_folder()?)?;
    match command {
        Command::BuildGodot(args) => build_godot::run(&project, &cache, &args),
    }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
