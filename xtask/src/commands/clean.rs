//! `cargo xtask clean`

use std::fs;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::cache::{BUILT, DOWNLOADED};
use crate::{Cache, files};

#[derive(clap::Args)]
pub struct Args {
    /// Keep Godot's sources, SCons and the libraries of `test --cross`, so that --offline still works
    #[arg(long)]
    keep_downloads: bool,
}

pub fn run(cache: &Cache, args: &Args) -> Result<()> {
    // `GDJIT_CACHE` may name a home folder, whose `projects` are not ours.
    for entry in fs::read_dir(cache.path(""))? {
        let entry = entry?;
        ensure!(
            [BUILT, DOWNLOADED, &["lock", "partial"]].concat().iter().any(|name| entry.file_name() == *name),
            "{} is not this tool's, so nothing is removed. Move it away, or give GDJIT_CACHE a folder of its own",
            entry.path().display()
        );
    }
    let mut bytes = 0;
    for name in BUILT.iter().chain(if args.keep_downloads { &[] } else { DOWNLOADED }) {
        let entries = WalkDir::new(cache.path(name)).follow_root_links(false).into_iter().flatten();
        bytes += entries.filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum::<u64>();
        files::remove_whole(&cache.path(name))?;
    }
    println!("Freed {} MB in {}", bytes / 1_000_000, cache.path("").display());
    Ok(())
}
