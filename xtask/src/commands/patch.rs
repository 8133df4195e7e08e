//! `cargo xtask patch`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;

use crate::checkout::{self, refresh};
use crate::engine::PatchArgs;
use crate::patch::HOOK_LINE_LIMIT;
use crate::source::Source;
use crate::{Cache, Project, source};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("action").required(true)))]
pub struct Args {
    /// Tell whether the patches apply to a source, and change nothing
    #[arg(long, group = "action")]
    check: bool,
    /// Put gdjit into a checkout, so that plain `scons` builds the JIT
    #[arg(long, group = "action")]
    apply: bool,
    /// Take gdjit out of a checkout again
    #[arg(long, group = "action")]
    revert: bool,
    /// Rewrite patches/ and the crates from the edits in a patched checkout
    #[arg(long, group = "action")]
    refresh: bool,
    /// The patch that takes new edits, such as patches/hooks/20-name.patch [default: the nearest in each file]
    #[arg(long, value_name = "PATCH", conflicts_with_all = ["check", "apply", "revert"])]
    into: Option<String>,
    /// What a new patch is for
    #[arg(long, value_name = "TEXT", requires = "into")]
    purpose: Option<String>,
    #[command(flatten)]
    patches: PatchArgs,
    #[command(flatten)]
    source: source::Args,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    if args.check {
        return check(project, cache, args);
    }
    let (source, godot) = own_checkout(project, cache, args)?;
    let reference = || source.reference(project, cache);
    let folder = godot.display();
    if args.apply {
        let series = args.patches.select().series(project)?;
        match checkout::write_applied(&checkout::with_jit(&godot, project, &series, &reference)?)? {
            0 => println!("{folder} is patched already"),
            changed => println!("Patched {folder}; files written: {changed}. SCons now builds the JIT there."),
        }
    } else if args.revert {
        match checkout::revert(&godot)? {
            0 => println!("{folder} is not patched"),
            changed => println!("Took gdjit out of {folder}; files restored or removed: {changed}"),
        }
    } else {
        let into = args.into.as_deref().map(|name| refresh::Into { name, purpose: args.purpose.as_deref() });
        let rewritten = refresh::run(&godot, project, into, &reference)?;
        rewritten.iter().for_each(|path| println!("{}", path.display()));
        println!("Files rewritten: {}", rewritten.len());
    }
    Ok(())
}

fn check(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    let series = args.patches.select().series(project)?;
    let source = args.source.select(project, cache)?;
    source.overlay(cache)?.apply_series(&series, &|| source.reference(project, cache))?;
    println!(
        "All {} patches apply to {}. The hooks change {} lines, of at most {HOOK_LINE_LIMIT}.",
        series.patches.len(),
        source.title(),
        series.hook_lines()
    );
    Ok(())
}

/// Nothing is written to a folder that the user has not named.
fn own_checkout(project: &Project, cache: &Cache, args: &Args) -> Result<(Source, PathBuf)> {
    ensure!(
        args.source.godot_dir().is_some() && !args.source.has_extra_patches(),
        "this changes a checkout of yours: name it with --godot-dir, and give no --extra-patch"
    );
    let source = args.source.select(project, cache)?;
    let folder = source.origin.folder(cache);
    Ok((source, folder))
}
