//! A working copy of Godot in the cache, in which SCons builds.
//!
//! A manifest lists the files that we put there, each with a stamp of where it came from and one of
//! the copy. A file whose stamps both hold is skipped unread. Any other is compared and, only if it
//! differs, written. Files outside the manifest are the build's, and stay.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use sha2::{Digest, Sha256};

use crate::files;
use crate::overlay::{MODULE, Overlay};

const MANIFEST: &str = ".gdjit/manifest.json";

type Manifest = BTreeMap<PathBuf, String>;

pub struct Tree {
    pub root: PathBuf,
    /// Changes whenever one of the tree's source files does.
    pub fingerprint: String,
    /// How many files the update wrote or removed.
    pub changed: usize,
}

impl Tree {
    /// Makes `root` hold the pristine source with `overlay` on top.
    pub fn update(root: &Path, overlay: &Overlay) -> Result<Self> {
        let pristine = &overlay.pristine;
        let mut origins: Manifest = files::list_without(pristine, is_build_product)?
            .into_iter()
            .map(|path| (path.clone(), files::stamp(&pristine.join(path))))
            .collect();
        for (path, content) in &overlay.files {
            match content {
                Some(bytes) => origins.insert(path.clone(), files::sha256(bytes)),
                None => origins.remove(path),
            };
        }

        let mut manifest = load(root);
        // New files are entered before they are written, or an interruption could leave strays.
        if origins.keys().any(|path| !manifest.contains_key(path)) {
            for path in origins.keys() {
                manifest.entry(path.clone()).or_default();
            }
            save(root, &manifest)?;
        }

        let mut changed = 0;
        for (path, _) in manifest.iter().filter(|(path, _)| !origins.contains_key(*path)) {
            files::remove_and_prune(root, path)?;
            changed += 1;
        }
        manifest.retain(|path, _| origins.contains_key(path));

        let mut fingerprint = Sha256::new();
        for ((path, recorded), origin) in manifest.iter_mut().zip(origins.values()) {
            let copy = root.join(path);
            if *recorded != format!("{origin} {}", files::stamp(&copy)) {
                changed += usize::from(files::write_if_changed(&copy, overlay.existing(path)?)?);
                *recorded = format!("{origin} {}", files::stamp(&copy));
            }
            fingerprint.update(recorded.rsplit(' ').next().unwrap_or_default());
        }
        save(root, &manifest)?;
        Ok(Self { root: root.to_owned(), fingerprint: hex::encode(fingerprint.finalize()), changed })
    }
}

/// Whether SCons has made this, in a checkout where someone builds.
pub fn is_build_product(path: &Path) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\.(scons|scu$)|\.gen\.|\.(editor|template_debug|template_release)\..*\.(o|os|obj)$").unwrap()
    });
    path == Path::new("bin")
        || path.strip_prefix(MODULE).is_ok_and(|rest| rest == Path::new("gen") || rest == Path::new("compiler/target"))
        || path.file_name().is_some_and(|name| NAME.is_match(&name.to_string_lossy()))
}

/// Without a manifest every file is compared, which is slower and just as right.
fn load(root: &Path) -> Manifest {
    fs::read(root.join(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn save(root: &Path, manifest: &Manifest) -> Result<()> {
    files::replace(&root.join(MANIFEST), &serde_json::to_vec(manifest)?)
}
