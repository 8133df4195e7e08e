//! Godot from its git repository.
//!
//! The `git` program does the transfer, as it knows the user's proxies and certificates, and linking
//! a TLS library would give this tool a prerequisite of its own. `git2` does everything local.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use git2::build::CheckoutBuilder;
use git2::{Config, Oid, Repository};
use xshell::{Shell, cmd};

use super::SUBMODULE;
use crate::progress::step;
use crate::{Cache, Project, files, process};

/// Godot 4.6.3. The gitlink says the same, but an archive of this project has no gitlink.
pub const COMMIT: &str = "35e80b3a8822a9df9be390814b62f44c0a9c69e8";

const REACH_LIMIT: Duration = Duration::from_secs(20);

pub struct Upstream {
    pub url: String,
    pub commit: String,
}

impl Upstream {
    /// The repository that the project's `.gitmodules` names.
    pub fn of(project: &Project, commit: &str) -> Result<Self> {
        let path = project.path(".gitmodules");
        let url = Config::open(&path)
            .and_then(|config| config.get_string(&format!("submodule.{SUBMODULE}.url")))
            .with_context(|| format!("cannot read the URL of {SUBMODULE} from {}", path.display()))?;
        Ok(Self { url, commit: commit.to_owned() })
    }

    pub(super) fn folder(&self, cache: &Cache) -> PathBuf {
        cache.path("sources").join(&self.commit)
    }

    pub(super) fn reach(&self) -> Result<()> {
        let (sh, url) = (Shell::new()?, &self.url);
        let probe = cmd!(sh, "git ls-remote -- {url} HEAD").env("GIT_TERMINAL_PROMPT", "0");
        let finished = process::run_within(probe, REACH_LIMIT)?;
        match finished.failure {
            None => Ok(()),
            Some(failure) => bail!("cannot reach {url} ({})", finished.output.lines().next().unwrap_or(&failure)),
        }
    }

    pub(super) fn fetch(&self, cache: &Cache) -> Result<PathBuf> {
        let folder = self.folder(cache);
        if folder.exists() {
            return Ok(folder);
        }
        let Self { url, commit } = self;
        step!("Fetching commit {commit} of {url}");
        // Starting afresh drops the lock files that an interrupted git leaves behind.
        let store = cache.path("downloads/git");
        files::empty_folder(&store)?;
        Repository::init_bare(&store)?;
        let sh = Shell::new()?;
        cmd!(sh, "git --git-dir {store} fetch --depth 1 --no-tags -- {url} {commit}").quiet().run()?;

        files::create_whole(&folder, |partial| {
            let repository = Repository::open_bare(&store)?;
            let tree = repository.find_commit(Oid::from_str(commit)?)?.tree()?;
            let mut checkout = CheckoutBuilder::new();
            checkout.target_dir(partial).update_index(false).disable_filters(true).force();
            Ok(repository.checkout_tree(tree.as_object(), Some(&mut checkout))?)
        })?;
        files::remove(&store)?;
        Ok(folder)
    }
}
