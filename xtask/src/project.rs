//! Where gdjit's own files are: in a checkout, or inside an installed program.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::{Cache, files};

/// The project's files by their paths. Only a release build carries them.
const SHIPPED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// The crates of the library that is linked into the engine.
pub const CRATES: [&str; 3] = ["cxx-bridge", "jit-core", "ssa-backend"];

pub struct Project {
    root: PathBuf,
    is_checkout: bool,
}

impl Project {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), is_checkout: true }
    }

    /// The checkout that Cargo runs us from, which need not be the one that compiled us.
    pub fn running_checkout() -> Option<PathBuf> {
        let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?).parent()?.to_owned();
        // Another project's Cargo may be running an installed `gdjit`.
        root.join("patches/hooks").is_dir().then_some(root)
    }

    pub fn locate(cache: &Cache) -> Result<Self> {
        match Self::running_checkout() {
            Some(root) => Ok(Self::at(root)),
            None if SHIPPED.is_empty() => Ok(Self::at(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))),
            None => Self::unpack(cache, SHIPPED),
        }
    }

    /// Each version gets a folder of its own in the cache.
    pub fn unpack(cache: &Cache, shipped: &[(&str, &[u8])]) -> Result<Self> {
        let digest =
            shipped.iter().fold(Sha256::new(), |all, (path, bytes)| all.chain_update(path).chain_update(bytes));
        let root = cache.path("projects").join(&hex::encode(digest.finalize())[..16]);
        for (path, bytes) in shipped {
            files::write_if_changed(&root.join(path), bytes)?;
        }
        Ok(Self { root, is_checkout: false })
    }

    pub fn is_checkout(&self) -> bool {
        self.is_checkout
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// All that Cargo reads to build the library. The lock file holds only with every member's manifest.
    pub fn compiler_files(&self) -> Result<Vec<PathBuf>> {
        let mut paths = ["Cargo.lock", "Cargo.toml", "LICENSE", "xtask/Cargo.toml"].map(PathBuf::from).to_vec();
        for name in CRATES {
            paths.extend(files::list(&self.path(name))?.iter().map(|path| Path::new(name).join(path)));
        }
        Ok(paths)
    }
}
