//! Putting gdjit into someone's own checkout of Godot, and taking it out again.
//!
//! The module's folder gets a record of what was done, so that any version of this tool can undo it,
//! in any clone of a fork that has committed the result.

pub mod refresh;
mod weave;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::overlay::{GLUE, MODULE, Overlay};
use crate::patch::{FileEdit, Patch, Reference, Series, hunk};
use crate::{Project, files};

/// Where the module's SCsub looks for the Rust workspace.
const COMPILER: &str = "modules/gdscript/jit/compiler";
/// The module's files that are no copy of one in the project.
const GENERATED: [(&str, &str); 2] = [
    // Cargo refuses a member without a target.
    (
        "modules/gdscript/jit/compiler/xtask/src/lib.rs",
        "//! Stands in for gdjit's build tool, which `Cargo.lock` lists.\n",
    ),
    (
        "modules/gdscript/jit/.gitignore",
        "# Godot's own rules leave out any folder called x64 or arm64.\n!/compiler/**/\n/compiler/target/\n/gen/\n",
    ),
];
const RECORD: &str = "modules/gdscript/jit/applied.json";
/// The edits to the engine's files, byte for byte as they were made.
const EDITS: &str = "modules/gdscript/jit/applied.diff";

/// Digests by portable path.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Record {
    patches: BTreeMap<String, String>,
    files: BTreeMap<String, String>,
}

/// Git may change line endings at each checkout, which is no edit.
fn digest(content: &[u8]) -> String {
    files::sha256(hunk::with_lf(content))
}

impl Record {
    fn read(godot: &Path) -> Result<Option<Self>> {
        let path = godot.join(RECORD);
        let Some(text) = files::read_if_present(&path)? else { return Ok(None) };
        let record: Self = serde_json::from_slice(&text)
            .with_context(|| format!("{} is damaged; restore it from version control", path.display()))?;
        let is_ours = |file: &String| Path::new(file).starts_with(MODULE) && !file.contains("..");
        ensure!(record.files.keys().all(is_ours), "{} names a file outside {MODULE}", path.display());
        Ok(Some(record))
    }

    fn of(project: &Project, series: &Series) -> Result<Self> {
        let patch_digest = |patch: &Patch| Ok((patch.name.clone(), digest(&files::read(&project.path(&patch.name))?)));
        Ok(Self {
            patches: series.patches.iter().map(patch_digest).collect::<Result<_>>()?,
            files: module(project)?.iter().map(|(path, content)| (files::portable(path), digest(content))).collect(),
        })
    }
}

/// The files that make the module whole, so that SCons needs nothing outside the checkout.
fn module(project: &Project) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut overlay = Overlay::on(project.root());
    overlay.add_folder(&project.path(GLUE), MODULE)?;
    for path in project.compiler_files()? {
        overlay.set(Path::new(COMPILER).join(&path), Some(files::read(&project.path(&path))?));
    }
    for (path, content) in GENERATED {
        overlay.set(path, Some(content.into()));
    }
    Ok(overlay.files.into_iter().filter_map(|(path, content)| Some((path, content?))).collect())
}

/// `godot` as it is without gdjit, with all other work in it.
pub fn without_jit(godot: &Path) -> Result<Overlay> {
    let mut overlay = Overlay::on(godot);
    let Some(record) = Record::read(godot)? else { return Ok(overlay) };
    let advice = "Undo that edit, or keep it with `patch --refresh`. No file has been changed.";
    for (file, recorded) in &record.files {
        let is_intact = overlay.content(Path::new(file))?.is_none_or(|content| digest(&content) == *recorded);
        ensure!(is_intact, "{file} has been edited since `patch --apply`. {advice}");
        overlay.set(file, None);
    }
    for edit in &recorded_edits(godot)? {
        let undone = overlay.content(edit.path())?.map(|content| edit.undo(&content)).transpose();
        let file = edit.path().display();
        let undone = undone.map_err(|cause| anyhow::anyhow!("cannot take gdjit out of {file}: {cause}. {advice}"))?;
        overlay.set(edit.path(), undone);
    }
    overlay.set(RECORD, None);
    overlay.set(EDITS, None);
    Ok(overlay)
}

fn recorded_edits(godot: &Path) -> Result<Vec<FileEdit>> {
    // Files that had every hook already needed no edit.
    if !files::read(&godot.join(EDITS))?.contains(&b'@') {
        return Ok(Vec::new());
    }
    Ok(Patch::read(&godot.join(EDITS), EDITS)?.edits)
}

fn set_record(overlay: &mut Overlay, record: &Record, edits: Vec<FileEdit>) -> Result<()> {
    let purpose = "What `gdjit patch --apply` has changed. `gdjit patch --revert` reads this file.".to_owned();
    overlay.set(EDITS, Some(Patch { name: EDITS.to_owned(), purpose, edits }.text()?));
    overlay.set(RECORD, Some((serde_json::to_string_pretty(record)? + "\n").into_bytes()));
    Ok(())
}

/// Whether `godot` has all that `record` describes, whatever has been edited around it.
fn is_applied(godot: &Path, record: &Record) -> Result<bool> {
    if Record::read(godot)?.as_ref() != Some(record) || !record.files.keys().all(|file| godot.join(file).exists()) {
        return Ok(false);
    }
    let is_there = |edit: &FileEdit| files::read(&godot.join(edit.path())).is_ok_and(|file| !edit.is_undone(&file));
    Ok(recorded_edits(godot)?.iter().all(is_there))
}

/// `godot` with this version of gdjit, in place of any that it has.
pub fn with_jit(godot: &Path, project: &Project, series: &Series, reference: Reference) -> Result<Overlay> {
    let record = Record::of(project, series)?;
    if is_applied(godot, &record)? {
        return Ok(Overlay::on(godot));
    }
    let mut overlay = without_jit(godot)?;
    let originals = series.paths().into_iter().map(|path| Ok((path, overlay.content(path)?)));
    let originals: Vec<_> = originals.collect::<Result<_>>()?;
    overlay.apply_series(series, reference)?;
    let edits = originals
        .into_iter()
        .map(|(path, original)| FileEdit::between(path, &original.unwrap_or_default(), &overlay.existing(path)?))
        .collect::<Result<_>>()?;
    for (path, content) in module(project)? {
        let is_free = overlay.content(&path)?.is_none_or(|present| digest(&present) == digest(&content));
        ensure!(is_free, "{} is in the way; move it elsewhere. No file has been changed.", path.display());
        overlay.set(path, Some(content));
    }
    set_record(&mut overlay, &record, edits)?;
    Ok(overlay)
}

/// The record is written before the engine's files, so that an interrupted run can be finished or undone.
pub fn write_applied(overlay: &Overlay) -> Result<usize> {
    overlay.write_in_place(|path| !path.starts_with(MODULE))
}

/// Gives the number of files changed. The record goes last, for the same reason.
pub fn revert(godot: &Path) -> Result<usize> {
    let changed = without_jit(godot)?.write_in_place(|path| (path == Path::new(EDITS), path == Path::new(RECORD)))?;
    if changed > 0 {
        for product in ["compiler/target", "gen", "__pycache__"] {
            files::remove_and_prune(godot, &Path::new(MODULE).join(product))?;
        }
    }
    Ok(changed)
}
