//! The folder that all checkouts of one user share, and its lock.

use std::env;
use std::fs::{self, File, TryLockError};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};

use crate::progress::step;

/// What builds put in the cache, which can be made again without the network.
pub const BUILT: &[&str] = &["trees", "objects", "cargo", "cargo-checkout", "suite", "projects", "commits"];
pub const DOWNLOADED: &[&str] = &["sources", "repositories", "downloads", "scons", "cross"];

/// Exclusive use of the cache folder. The system releases the lock however the process ends.
pub struct Cache {
    root: PathBuf,
    _lock: File,
}

impl Cache {
    pub fn default_folder() -> Result<PathBuf> {
        match env::var_os("GDJIT_CACHE") {
            Some(folder) if !folder.is_empty() => Ok(folder.into()),
            _ => Ok(dirs::cache_dir().context("this user has no cache folder; name one in GDJIT_CACHE")?.join("gdjit")),
        }
    }

    /// Waits until no other run uses `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::lock(folder).with_context(|| unusable(folder))
    }

    /// Does not wait for another run.
    pub fn check_writable(folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).with_context(|| unusable(folder))?;
        Ok(())
    }

    fn lock(folder: &Path) -> Result<Self> {
        let root = path::absolute(folder)?;
        fs::create_dir_all(&root)?;
        let lock = File::create(root.join("lock"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                step!("Waiting for another run that uses {}", root.display());
                lock.lock()?;
            }
            other => other?,
        }
        Ok(Self { root, _lock: lock })
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }
}

fn unusable(folder: &Path) -> String {
    format!("cannot use {} as the cache folder (GDJIT_CACHE moves it)", folder.display())
}
