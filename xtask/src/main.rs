//! The command line of `cargo xtask`.

use std::process::ExitCode;

use clap::Parser;
use xtask::commands::{bench, build_godot, test, tree};
use xtask::{Cache, Project, fuzz, report, source};

/// Builds, tests and measures Godot with gdjit.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Fetch, patch and build Godot; the last line of output is the binary's path
    BuildGodot(build_godot::Args),
    /// Run the Rust tests, then test the JIT in headless debug and release builds
    Test(test::Args),
    /// Compare the JIT with the VM on random programs, and shrink those that differ
    Fuzz(fuzz::Args),
    /// Time the benchmarks on stock Godot, with the JIT, in C++ and in LuaJIT
    Bench(bench::Args),
    /// List the hottest functions of a JIT report, and what kept each slow
    Report(report::Args),
    /// Fetch and patch Godot without building, and print the folder for GDJIT_GODOT_TREE
    Tree(source::Args),
}

fn run(command: Command) -> anyhow::Result<()> {
    let project = Project::locate();
    let cache = || Cache::open(&Cache::default_folder()?);
    match command {
        Command::BuildGodot(args) => build_godot::run(&project, &cache()?, &args),
        Command::Test(args) => test::run(&project, &cache()?, &args),
        Command::Fuzz(args) => fuzz::run(&project, &cache()?, &args),
        Command::Bench(args) => bench::run(&project, &cache()?, &args),
        Command::Report(args) => report::run(&args),
        Command::Tree(args) => tree::run(&project, &cache()?, &args),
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
