//! The command line of `cargo xtask`, which is called `gdjit` once it is installed.

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use xtask::commands::{bench, build_godot, clean, compare, dist, doctor, fuzz, package, patch, report, test, tree};
use xtask::{Cache, Project, network, source};

/// Builds, tests and measures Godot with gdjit.
#[derive(Parser)]
#[command(name = "gdjit", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// Use only what is in the cache
    #[arg(long, global = true)]
    offline: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Fetch, patch and build Godot; the last line of output is the binary's path
    BuildGodot(build_godot::Args),
    /// Build the editor and both export templates into one folder
    Package(package::Args),
    /// Put the patches into a checkout of Godot, take them out, check them or rewrite them
    Patch(patch::Args),
    /// Run the Rust tests, then test the JIT in headless debug and release builds
    Test(test::Args),
    /// Compare the JIT with the VM on random programs, and shrink those that differ
    Fuzz(fuzz::Args),
    /// Time the benchmarks on stock Godot, with the JIT, in C++ and in LuaJIT
    Bench(bench::Args),
    /// Tell whether a change to Godot breaks or slows scripts, in Markdown
    Compare(compare::Args),
    /// List the hottest functions of a JIT report, and what kept each slow
    Report(report::Args),
    /// Fetch and patch Godot without building, and print the folder for GDJIT_GODOT_TREE
    Tree(source::Args),
    /// Check what a build needs from this machine
    Doctor(doctor::Args),
    /// Free the cache
    Clean(clean::Args),
    /// Make an archive of the `gdjit` program, which needs no checkout
    Dist(dist::Args),
}

fn open_cache() -> Result<Cache> {
    Cache::open(&Cache::default_folder()?)
}

fn in_project<Args>(run: fn(&Project, &Cache, &Args) -> Result<()>, args: &Args) -> Result<()> {
    let cache = open_cache()?;
    run(&Project::locate(&cache)?, &cache, args)
}

fn run(line: CommandLine) -> Result<()> {
    if line.offline {
        network::forbid();
    }
    match line.command {
        Command::BuildGodot(args) => in_project(build_godot::run, &args),
        Command::Package(args) => in_project(package::run, &args),
        Command::Patch(args) => in_project(patch::run, &args),
        Command::Test(args) => in_project(test::run, &args),
        Command::Fuzz(args) => in_project(fuzz::run, &args),
        Command::Bench(args) => in_project(bench::run, &args),
        Command::Compare(args) => in_project(compare::run, &args),
        Command::Report(args) => report::run(&args),
        Command::Tree(args) => in_project(tree::run, &args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Clean(args) => clean::run(&open_cache()?, &args),
        Command::Dist(args) => dist::run(&args),
    }
}

fn main() -> ExitCode {
    let name = if Project::running_checkout().is_some() { "cargo xtask" } else { "gdjit" };
    let matches = CommandLine::command().bin_name(name).get_matches();
    match run(CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
