//! Choosing and fetching a pristine copy of Godot.

pub mod debian;
pub mod upstream;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use self::debian::Debian;
use self::upstream::Upstream;
use crate::prerequisites;
use crate::progress::step;
use crate::{Cache, Project, files};

pub const SUBMODULE: &str = "godot-submodule";

#[derive(Clone, Copy, ValueEnum)]
pub enum Choice {
    /// `godot-submodule/` if it is checked out, else the pinned commit of Godot's repository
    Upstream,
    /// Debian's source package
    Debian,
}

#[derive(clap::Args)]
#[group(id = "source-options")]
pub struct Args {
    /// Where Godot comes from [default: upstream, or debian where that cannot be reached]
    #[arg(long)]
    source: Option<Choice>,
}

impl Args {
    pub fn select(&self, project: &Project, cache: &Cache) -> Result<Source> {
        Source::select(self.source, project, cache, upstream::COMMIT)
    }
}

pub enum Source {
    /// Read as it is, uncommitted edits included, and never written.
    Submodule(PathBuf),
    Upstream(Upstream),
    Debian(Debian),
}

impl Source {
    /// Decides without downloading, so that missing prerequisites are found before any long wait.
    pub fn select(choice: Option<Choice>, project: &Project, cache: &Cache, commit: &str) -> Result<Self> {
        let debian = Self::Debian(Debian::pinned());
        if let Some(Choice::Debian) = choice {
            return Ok(debian);
        }
        if project.path(SUBMODULE).join("SConstruct").exists() {
            return Ok(Self::Submodule(project.path(SUBMODULE)));
        }
        let upstream = Upstream::of(project, commit)?;
        if upstream.folder(cache).exists() {
            return Ok(Self::Upstream(upstream));
        }
        // Remembering the fall-back spares every later build a time-out, and a switch to a cold tree.
        let unreachable = cache.path("sources/unreachable");
        if choice.is_none() && files::holds(&unreachable, &upstream.url) {
            step!("Using Debian's source package, as before (--source upstream tries {} again)", upstream.url);
            return Ok(debian);
        }
        prerequisites::ensure(&[prerequisites::GIT])?;
        match upstream.reach() {
            Ok(()) => Ok(Self::Upstream(upstream)),
            Err(error) if choice.is_some() => Err(error.context("no upstream source (--source debian needs none)")),
            Err(error) => {
                step!("Using Debian's source package: {error:#}");
                files::write_if_changed(&unreachable, &upstream.url)?;
                Ok(debian)
            }
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Submodule(_) => "submodule",
            Self::Upstream(_) => "upstream",
            Self::Debian(_) => "debian",
        }
    }

    /// Whether third-party libraries have been taken out, so that the system must supply them.
    pub fn is_repack(&self) -> bool {
        matches!(self, Self::Debian(_))
    }

    /// The folder of the pristine source, downloaded if need be.
    pub fn fetch(&self, cache: &Cache) -> Result<PathBuf> {
        let folder = match self {
            Self::Submodule(folder) => folder.clone(),
            Self::Upstream(upstream) => upstream.fetch(cache).context("cannot get Godot from its repository")?,
            Self::Debian(debian) => debian.fetch(cache).context("cannot get Debian's source package of Godot")?,
        };
        ensure!(
            folder.join("modules/gdscript").is_dir(),
            "{} is not Godot: it lacks modules/gdscript",
            folder.display()
        );
        Ok(folder)
    }
}
