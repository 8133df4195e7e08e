//! File operations whose errors name the file.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn holds(path: &Path, content: impl AsRef<[u8]>) -> bool {
    fs::read(path).is_ok_and(|present| present == content.as_ref())
}

/// Leaves a file that has this content already untouched, so that nothing is rebuilt for it.
pub fn write_if_changed(path: &Path, content: impl AsRef<[u8]>) -> Result<bool> {
    if holds(path, &content) {
        return Ok(false);
    }
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(true)
}

/// Has `fill` write a new file that then takes the place of `path`, so that a failure loses nothing.
pub fn replace_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let replace = || -> Result<()> {
        // A link stays a link.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().context("it is in no folder")?;
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
        fill(draft.as_file_mut())?;
        if let Ok(present) = fs::metadata(&path) {
            draft.as_file().set_permissions(present.permissions())?;
        }
        draft.persist(&path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    replace_with(path, |file| Ok(file.write_all(content)?))
}

pub fn remove(path: &Path) -> Result<()> {
    let outcome = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    outcome.with_context(|| format!("cannot remove {}", path.display()))
}

/// Removes `path` below `root`, and the folders that this leaves empty.
pub fn remove_and_prune(root: &Path, path: &Path) -> Result<()> {
    remove(&root.join(path))?;
    for folder in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
        if fs::remove_dir(root.join(folder)).is_err() {
            break;
        }
    }
    Ok(())
}

pub fn empty_folder(path: &Path) -> Result<()> {
    remove(path)?;
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Has `fill` make `folder` under another name, so that the folder is either whole or absent.
pub fn create_whole(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let partial = folder.with_file_name("partial");
    empty_folder(&partial)?;
    fill(&partial)?;
    fs::rename(&partial, folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Removes `folder` under another name, so that it too is either whole or absent.
pub fn remove_whole(folder: &Path) -> Result<()> {
    let partial = folder.with_file_name("partial");
    remove(&partial)?;
    if fs::symlink_metadata(folder).is_ok() {
        fs::rename(folder, &partial).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    remove(&partial)
}

/// The files below `folder`, relative to it and sorted, without those of git and Python.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    list_without(folder, |_| false)
}

/// As [`list`], and without the files and folders whose relative paths `skip` picks.
pub fn list_without(folder: &Path, skip: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name();
        name != ".git" && name != "__pycache__" && !entry.path().strip_prefix(folder).is_ok_and(&skip)
    });
    // A link that leads nowhere, such as an editor's lock file, is no file.
    let dangles = |error: &walkdir::Error| error.depth() > 0 && error.path().is_some_and(|path| !path.exists());
    for entry in walk.filter(|entry| !entry.as_ref().is_err_and(dangles)) {
        let entry = entry.with_context(|| format!("cannot list {}", folder.display()))?;
        if entry.file_type().is_file() {
            files.push(entry.path().strip_prefix(folder)?.to_owned());
        }
    }
    Ok(files)
}

/// A relative path as git and zip files spell it on every system.
pub fn portable(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

pub fn sha256(content: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(content))
}

/// A cheap text that changes whenever the file is written, replaced or removed.
pub fn stamp(path: &Path) -> String {
    let Ok(file) = fs::metadata(path) else { return "absent".to_owned() };
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        format!("{}:{}:{}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec())
    }
    #[cfg(windows)]
    {
        use std::os::windows::fs::MetadataExt;
        format!("{}:{}:{}", file.creation_time(), file.len(), file.last_write_time())
    }
}
