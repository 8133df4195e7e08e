//! Choosing and fetching the Godot that gdjit goes into.

pub mod debian;
mod origin;
mod repository;
pub mod version;

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use self::debian::Debian;
pub use self::origin::{Choice, Origin};
use self::repository::Repository;
use crate::overlay::Overlay;
use crate::patch::Patch;
use crate::{Cache, Project, checkout};

pub const SUBMODULE: &str = "godot-submodule";
/// Godot 4.6.3. The gitlink says the same, but an archive of this project has no gitlink.
pub const COMMIT: &str = "35e80b3a8822a9df9be390814b62f44c0a9c69e8";

#[derive(clap::Args)]
#[group(id = "source-options")]
#[command(next_help_heading = "Source")]
pub struct Args {
    /// Where Godot 4.6.3 comes from [default: upstream, or debian where that cannot be reached]
    #[arg(long)]
    source: Option<Choice>,
    /// Use this tag, branch or commit of the repository
    #[arg(long = "ref", value_name = "REF", conflicts_with = "pr")]
    name: Option<String>,
    /// Use the head of this pull request
    #[arg(long, value_name = "N")]
    pr: Option<u32>,
    /// The repository of --ref and --pr; alone, its default branch [default: Godot's]
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    /// Use this checkout of Godot, with its uncommitted work
    #[arg(long, value_name = "DIR", conflicts_with_all = ["name", "pr", "repo"])]
    godot_dir: Option<PathBuf>,
    /// Apply this git patch to Godot first; may be given several times
    #[arg(long = "extra-patch", value_name = "FILE")]
    extra_patches: Vec<PathBuf>,
}

impl Args {
    pub fn select(&self, project: &Project, cache: &Cache) -> Result<Source> {
        let read = |path: &PathBuf| Patch::read(path, &path.file_name().unwrap_or_default().to_string_lossy());
        let extra_patches = self.extra_patches.iter().map(read).collect::<Result<_>>()?;
        let (origin, title) = if let Some(folder) = &self.godot_dir {
            ensure!(folder.is_dir(), "--godot-dir: there is no folder {}", folder.display());
            version::check(folder, &folder.display().to_string())?;
            (Origin::Checkout(path::absolute(folder)?), "the checkout".to_owned())
        } else if let Some((name, title)) = self.wanted_ref() {
            let repository = self.repo.as_deref().map_or_else(|| Repository::upstream(project), Repository::at)?;
            let id = repository.fetch(cache, &name).with_context(|| format!("cannot get {title}"))?;
            let title = format!("{title} ({})", &id[..10]);
            (Origin::commit(cache, repository, id, &title)?, title)
        } else {
            let origin = Origin::select(self.source, project, cache, COMMIT)?;
            let title = if matches!(origin, Origin::Submodule(_)) { SUBMODULE } else { version::TESTED };
            (origin, title.to_owned())
        };
        Ok(Source { origin, title, extra_patches, choice: self.source, is_base: false })
    }

    /// The name to fetch, and that to show.
    fn wanted_ref(&self) -> Option<(String, String)> {
        match (self.pr, &self.name) {
            (Some(number), _) => Some((format!("refs/pull/{number}/head"), format!("pull request {number}"))),
            (None, Some(name)) => Some((name.clone(), name.clone())),
            (None, None) => self.repo.as_ref().map(|_| ("HEAD".to_owned(), "the default branch".to_owned())),
        }
    }

    pub fn has_extra_patches(&self) -> bool {
        !self.extra_patches.is_empty()
    }

    pub fn names_a_change(&self) -> bool {
        self.wanted_ref().is_some() || self.has_extra_patches()
    }

    pub fn godot_dir(&self) -> Option<&Path> {
        self.godot_dir.as_deref()
    }
}

/// An origin with the user's patches.
pub struct Source {
    pub origin: Origin,
    title: String,
    extra_patches: Vec<Patch>,
    choice: Option<Choice>,
    /// The base of a comparison has trees of its own, so that both engines exist at once.
    is_base: bool,
}

impl Source {
    /// The start of its trees' names.
    pub fn name(&self) -> String {
        let role = match (self.is_base, self.extra_patches.is_empty()) {
            (true, _) => "-base",
            (false, false) => "-extra",
            (false, true) => "",
        };
        format!("{}{role}", self.origin.name())
    }

    /// What it is, for people. It names no path and no URL.
    pub fn title(&self) -> String {
        self.extra_patches.iter().fold(self.title.clone(), |title, patch| format!("{title} + {}", patch.name))
    }

    /// What this source is a change to: itself without the extra patches, or where it left the branch `base`.
    pub fn base(&self, cache: &Cache, base: Option<&str>) -> Result<Self> {
        let mut source = Self {
            origin: self.origin.clone(),
            title: self.title.clone(),
            extra_patches: Vec::new(),
            choice: self.choice,
            is_base: false,
        };
        match (&self.origin, base) {
            (_, None) if !self.extra_patches.is_empty() => {}
            (Origin::Commit { repository, id, .. }, _) => {
                let name = base.unwrap_or("HEAD");
                let common = repository.fork_point(cache, id, name)?;
                ensure!(
                    common != *id || !self.extra_patches.is_empty(),
                    "{} is part of `{name}` already; name an older commit with --base",
                    self.title
                );
                source.title = format!("commit {}", &common[..10]);
                source.origin = Origin::commit(cache, repository.clone(), common, "the base")?;
                source.is_base = true;
            }
            _ => bail!("--base needs --pr or --ref"),
        }
        Ok(source)
    }

    /// Fetches the source, and gives it as it is before gdjit's patches.
    pub fn overlay(&self, cache: &Cache) -> Result<Overlay> {
        let mut overlay = checkout::without_jit(&self.origin.fetch(cache)?)?;
        for patch in &self.extra_patches {
            overlay
                .apply_patch(patch)
                .map_err(|error| anyhow::anyhow!("{error:#}. Name the version that it was made for with --ref"))?;
        }
        if self.origin.is_repack() {
            overlay.mend_repack()?;
        }
        Ok(overlay)
    }

    /// The folder of the release that the patches were made for, which is the base of three-way merges.
    pub fn reference(&self, project: &Project, cache: &Cache) -> Result<PathBuf> {
        let debian = Origin::Debian(Debian::pinned()).folder(cache);
        if debian.exists() { Ok(debian) } else { Origin::release(self.choice, project, cache, COMMIT)?.fetch(cache) }
    }
}
