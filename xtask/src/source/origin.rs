//! The places that Godot comes from, and the choice among those of the pinned release.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::debian::Debian;
use super::repository::Repository;
use super::{SUBMODULE, version};
use crate::progress::step;
use crate::{Cache, Project, files, network, prerequisites};

#[derive(Clone, Copy, ValueEnum)]
pub enum Choice {
    /// `godot-submodule/` if it is checked out, else the pinned commit of Godot's repository
    Upstream,
    /// Debian's source package
    Debian,
}

/// No origin is ever written to.
#[derive(Clone)]
pub enum Origin {
    /// Read as it is, uncommitted edits included.
    Submodule(PathBuf),
    /// The folder of `--godot-dir`, read in the same way.
    Checkout(PathBuf),
    /// The pinned commit.
    Upstream(Repository, String),
    Debian(Debian),
    /// Any other commit, which has been fetched and unpacked.
    Commit {
        repository: Repository,
        id: String,
        folder: PathBuf,
    },
}

impl Origin {
    /// The submodule if it is checked out, and otherwise the release.
    pub fn select(choice: Option<Choice>, project: &Project, cache: &Cache, commit: &str) -> Result<Self> {
        let submodule = project.path(SUBMODULE);
        if !matches!(choice, Some(Choice::Debian)) && submodule.join("SConstruct").exists() {
            version::check(&submodule, SUBMODULE)?;
            return Ok(Self::Submodule(submodule));
        }
        Self::release(choice, project, cache, commit)
    }

    /// Decides without downloading, so that missing prerequisites are found before any long wait.
    pub fn release(choice: Option<Choice>, project: &Project, cache: &Cache, commit: &str) -> Result<Self> {
        let debian = Self::Debian(Debian::pinned());
        if let Some(Choice::Debian) = choice {
            return Ok(debian);
        }
        let repository = Repository::upstream(project)?;
        let upstream = Self::Upstream(repository.clone(), commit.to_owned());
        if upstream.folder(cache).exists() {
            return Ok(upstream);
        }
        if network::is_offline() {
            return Ok(if choice.is_some() { upstream } else { debian });
        }
        // Remembering the fall-back spares every later build a time-out, and a switch to a cold tree.
        let unreachable = cache.path("sources/unreachable");
        if choice.is_none() && files::holds(&unreachable, &repository.url) {
            step!("Using Debian's source package, as before (--source upstream tries {} again)", repository.url);
            return Ok(debian);
        }
        prerequisites::ensure(&[prerequisites::GIT])?;
        match repository.reach() {
            Ok(()) => Ok(upstream),
            Err(error) if choice.is_some() => Err(error.context("no upstream source (--source debian needs none)")),
            Err(error) => {
                step!("Using Debian's source package: {error:#}");
                files::write_if_changed(&unreachable, &repository.url)?;
                Ok(debian)
            }
        }
    }

    /// `id` has been fetched, and `what` names it for the user.
    pub fn commit(cache: &Cache, repository: Repository, id: String, what: &str) -> Result<Self> {
        let folder = repository.unpack_for_now(cache, &id)?;
        version::check(&folder, what)?;
        Ok(Self::Commit { repository, id, folder })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Submodule(_) => "submodule",
            Self::Checkout(_) => "checkout",
            Self::Upstream(..) => "upstream",
            Self::Debian(_) => "debian",
            Self::Commit { .. } => "commit",
        }
    }

    /// Whether third-party libraries have been taken out, so that the system must supply them.
    pub fn is_repack(&self) -> bool {
        match self {
            Self::Debian(_) => true,
            Self::Upstream(..) => false,
            Self::Submodule(folder) | Self::Checkout(folder) | Self::Commit { folder, .. } => {
                folder.join("thirdparty").exists() && !folder.join("thirdparty/zlib").exists()
            }
        }
    }

    /// Where the source is, or will be once it is fetched.
    pub fn folder(&self, cache: &Cache) -> PathBuf {
        match self {
            Self::Submodule(folder) | Self::Checkout(folder) | Self::Commit { folder, .. } => folder.clone(),
            Self::Upstream(_, commit) => cache.path("sources").join(commit),
            Self::Debian(debian) => cache.path("sources").join(format!("debian-{}", debian.version)),
        }
    }

    /// The folder of the source, downloaded if need be.
    pub fn fetch(&self, cache: &Cache) -> Result<PathBuf> {
        let folder = self.folder(cache);
        match self {
            Self::Upstream(repository, commit) if !folder.exists() => (repository.fetch(cache, commit))
                .and_then(|commit| repository.unpack(cache, &commit, &folder))
                .context("cannot get Godot from its repository")?,
            Self::Debian(debian) if !folder.exists() => {
                debian.fetch(cache, &folder).context("cannot get Debian's source package of Godot")?;
            }
            _ => {}
        }
        Ok(folder)
    }
}
