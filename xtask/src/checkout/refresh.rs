//! Carrying edits from a patched checkout back into the project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{Delta, Repository};

use super::weave::Weave;
use super::{COMPILER, EDITS, GENERATED, RECORD, Record, digest, set_record};
use crate::overlay::{GLUE, MODULE, Overlay};
use crate::patch::{FAST_PATHS, FileEdit, HOOK_LINE_LIMIT, HOOKS, Patch, Reference, Series, hunk};
use crate::{Project, files, tree};

/// The patch that takes the edits which touch no line of another.
pub struct Into<'a> {
    pub name: &'a str,
    /// Needed if the patch is new.
    pub purpose: Option<&'a str>,
}

/// Gives the project's files that were rewritten.
pub fn run(godot: &Path, project: &Project, into: Option<Into>, reference: Reference) -> Result<Vec<PathBuf>> {
    ensure!(project.is_checkout(), "--refresh rewrites gdjit's own files; run `cargo xtask` in a checkout of gdjit");
    let record = Record::read(godot)?.context("this checkout is not patched; run `patch --apply` first")?;
    let has_fast_paths = record.patches.keys().any(|name| name.starts_with(FAST_PATHS));
    let folders = if has_fast_paths { &[HOOKS, FAST_PATHS][..] } else { &[HOOKS] };
    let mut series = Series::read(project, folders)?;
    ensure!(
        Record::of(project, &series)?.patches == record.patches,
        "the patches have changed since they were applied, and that would be lost. Go back to those, or apply these"
    );
    let into = into.map(|into| find_or_add(&mut series, &into, folders)).transpose()?;

    let mut rewritten = Overlay::on(project.root());
    let originals = originals(godot, &series)?;
    rewrite_patches(godot, &series, &originals, into, reference, &mut rewritten)?;
    let module = copy_module(godot, &record, &mut rewritten)?;
    let paths = rewritten.changes()?.into_iter().map(|(path, _)| path.to_owned()).collect();
    rewritten.write_in_place(|_| ())?;

    let record = Record { files: module, ..Record::of(project, &Series::read(project, folders)?)? };
    let edit = |(path, original): (&PathBuf, &Vec<u8>)| {
        // The checkout's line endings may not be the commit's.
        let content = files::read(&godot.join(path))?;
        let to_original = FileEdit::between(path, &hunk::with_lf(&content), original)?;
        FileEdit::between(path, &to_original.apply(&content)?, &content)
    };
    let mut checkout = Overlay::on(godot);
    set_record(&mut checkout, &record, originals.iter().map(edit).collect::<Result<_>>()?)?;
    checkout.write_in_place(|_| ())?;
    Ok(paths)
}

/// Gives the patch's place in the series.
fn find_or_add(series: &mut Series, into: &Into, folders: &[&str]) -> Result<usize> {
    let order = |name: &str| {
        let (folder, file) = name.rsplit_once('/')?;
        Some((
            folders.iter().position(|known| *known == folder)?,
            file.strip_suffix(".patch").and(Some(file))?.to_owned(),
        ))
    };
    let name = into.name;
    let wanted = order(name).with_context(|| format!("--into takes a .patch file in {}", folders.join(" or ")))?;
    let at = series.patches.partition_point(|patch| order(&patch.name).as_ref() < Some(&wanted));
    if series.patches.get(at).is_none_or(|patch| patch.name != name) {
        let purpose = into.purpose.with_context(|| format!("{name} is new; say what it is for with --purpose"))?;
        series.patches.insert(at, Patch { name: name.to_owned(), purpose: purpose.to_owned(), edits: Vec::new() });
    }
    Ok(at)
}

/// The committed content, with LF, of each engine file that is patched or edited.
fn originals(godot: &Path, series: &Series) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let repository = Repository::open(godot).ok();
    let head = repository.as_ref().and_then(|repository| repository.head().ok()?.peel_to_tree().ok());
    let (repository, head) = repository.as_ref().zip(head).context(
        "--refresh compares with the last commit, so the folder must be the top of a git checkout that has one",
    )?;
    ensure!(head.get_path(Path::new(RECORD)).is_err(), "--refresh needs a checkout whose last commit is not patched");

    let mut paths: BTreeSet<PathBuf> = series.paths().into_iter().map(Path::to_owned).collect();
    for delta in repository.diff_tree_to_workdir_with_index(Some(&head), None)?.deltas() {
        let path = delta.new_file().path().context("git names no file")?;
        if !path.starts_with(MODULE) {
            let name = path.display();
            ensure!(delta.status() == Delta::Modified, "{name} is new or gone; patches only edit existing files");
            paths.insert(path.to_owned());
        }
    }
    let committed = |path: PathBuf| {
        let entry = head.get_path(&path).with_context(|| format!("{} is not committed", path.display()))?;
        Ok((path, hunk::with_lf(repository.find_blob(entry.id())?.content())))
    };
    paths.into_iter().map(committed).collect()
}

fn rewrite_patches(
    godot: &Path,
    series: &Series,
    originals: &BTreeMap<PathBuf, Vec<u8>>,
    into: Option<usize>,
    reference: Reference,
    project: &mut Overlay,
) -> Result<()> {
    let empty = |old: &Patch| Patch { name: old.name.clone(), purpose: old.purpose.clone(), edits: Vec::new() };
    let mut patches: Vec<Patch> = series.patches.iter().map(empty).collect();
    let mut stale = vec![false; patches.len()];
    for (path, original) in originals {
        let before = series.stages(path, Some(original.clone()), reference)?;
        let mut weave = Weave::of(&before)?;
        weave.edit(&hunk::with_lf(&files::read(&godot.join(path))?), |around| {
            let owner = around.touching.or(into.map(|at| at + 1)).or(around.nearest);
            owner.with_context(|| {
                format!("no patch edits {} yet; name one with --into, or undo the edit", path.display())
            })
        })?;
        for (at, old) in series.patches.iter().enumerate() {
            let (from, to) = (weave.version(at), weave.version(at + 1));
            let old_edit = old.edits.iter().find(|edit| edit.path() == path);
            stale[at] |=
                old_edit.map_or(from != to, |edit| !edit.fits(&from) || edit.apply(&from).ok() != Some(to.clone()));
            if from != to {
                patches[at].edits.push(FileEdit::between(path, &from, &to)?);
            }
        }
    }

    let refreshed = Series::of(patches)?;
    let lines = refreshed.hook_lines();
    ensure!(
        lines <= HOOK_LINE_LIMIT,
        "the hooks would change {lines} lines, over {HOOK_LINE_LIMIT}; move code to {MODULE}"
    );
    for (patch, _) in refreshed.patches.iter().zip(stale).filter(|(_, stale)| *stale) {
        project.set(&patch.name, (!patch.edits.is_empty()).then(|| patch.text()).transpose()?);
    }
    Ok(())
}

/// Copies back the module's edited, new and removed files, and gives the digests of all that it has now.
fn copy_module(godot: &Path, record: &Record, project: &mut Overlay) -> Result<BTreeMap<String, String>> {
    let skip = |path: &Path| {
        let path = Path::new(MODULE).join(path);
        path == Path::new(RECORD) || path == Path::new(EDITS) || tree::is_build_product(&path)
    };
    let present = files::list_without(&godot.join(MODULE), skip)?;
    let present = present.iter().map(|path| format!("{MODULE}/{}", files::portable(path)));
    let mut digests = BTreeMap::new();
    for name in present.chain(record.files.keys().cloned()).collect::<BTreeSet<_>>() {
        let content = files::read_if_present(&godot.join(&name))?;
        let (now, recorded) = (content.as_deref().map(digest), record.files.get(&name));
        let own = match Path::new(&name).strip_prefix(COMPILER) {
            Ok(own) => own.to_owned(),
            Err(_) => Path::new(GLUE).join(Path::new(&name).strip_prefix(MODULE)?),
        };
        if now.as_ref() != recorded && GENERATED.iter().all(|(path, _)| *path != name) {
            let in_project = project.content(&own)?.as_deref().map(digest);
            ensure!(
                in_project.as_ref() == recorded || in_project == now,
                "both {name} and {} have been edited; make them the same",
                own.display()
            );
            project.set(own, content.as_deref().map(hunk::with_lf));
        }
        digests.extend(now.map(|now| (name, now)));
    }
    Ok(digests)
}
