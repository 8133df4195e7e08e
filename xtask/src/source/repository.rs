//! Commits of a git repository, fetched into the cache.
//!
//! The `git` program does the transfer, as it knows the user's proxies, certificates and credentials, and
//! linking a TLS library would give this tool a prerequisite of its own. `git2` writes out the files.

use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use git2::build::CheckoutBuilder;
use git2::{Config, Oid, Reference};
use xshell::{Cmd, Shell, cmd};

use super::SUBMODULE;
use crate::progress::step;
use crate::{Cache, Project, files, network, prerequisites, process};

const REACH_LIMIT: Duration = Duration::from_secs(20);
/// Each unpacked commit is a whole copy of Godot.
const KEPT_COMMITS: usize = 4;

#[derive(Clone)]
pub struct Repository {
    pub url: String,
}

/// A bare repository in the cache. It names what it has fetched, so that `--offline` finds it again.
struct Store {
    sh: Shell,
    folder: PathBuf,
}

impl Repository {
    pub fn at(url: &str) -> Result<Self> {
        let is_local = Path::new(url).exists();
        Ok(Self { url: if is_local { path::absolute(url)?.display().to_string() } else { url.to_owned() } })
    }

    /// The repository that the project's `.gitmodules` names.
    pub fn upstream(project: &Project) -> Result<Self> {
        let path = project.path(".gitmodules");
        let url = Config::open(&path)
            .and_then(|config| config.get_string(&format!("submodule.{SUBMODULE}.url")))
            .with_context(|| format!("cannot read the URL of {SUBMODULE} from {}", path.display()))?;
        Ok(Self { url })
    }

    /// The URL without a password or token.
    fn shown(&self) -> String {
        regex::Regex::new("://[^/]*@").unwrap().replace(&self.url, "://").into_owned()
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

    fn store(&self, cache: &Cache, kind: &str) -> Result<Store> {
        prerequisites::ensure(&[prerequisites::GIT])?;
        let folder = cache.path("repositories").join(format!("{}-{kind}", &files::sha256(&self.url)[..16]));
        git2::Repository::init_bare(&folder)?;
        // The cache is ours alone, so these are left from an interrupted git.
        for lock in files::list(&folder)?.iter().filter(|file| file.extension().is_some_and(|end| end == "lock")) {
            files::remove(&folder.join(lock))?;
        }
        Ok(Store { sh: Shell::new()?, folder })
    }

    /// Fetches the files of a tag, a branch, a commit or any other ref, and gives its commit.
    pub fn fetch(&self, cache: &Cache, name: &str) -> Result<String> {
        let is_plain = Reference::is_valid_name(&format!("refs/heads/{name}"));
        ensure!(is_plain, "`{name}` is not the name of a tag, a branch or a commit");
        let store = self.store(cache, "files")?;
        match self.fetch_into(&store, name, "--depth=1")? {
            Some(commit) => Ok(commit),
            None => {
                let commit = self.expand(cache, name)?.with_context(|| self.lacks(name))?;
                let commit = self.fetch_into(&store, &commit, "--depth=1")?.with_context(|| self.lacks(name))?;
                store.git(&["update-ref", &local_ref(name), &commit]).run()?;
                Ok(commit)
            }
        }
    }

    fn lacks(&self, name: &str) -> String {
        let url = self.shown();
        format!("{url} has no tag, branch or commit `{name}`. `git ls-remote {url}` lists what it has")
    }

    /// `None` if the repository has no such ref.
    fn fetch_into(&self, store: &Store, name: &str, extent: &str) -> Result<Option<String>> {
        let local = local_ref(name);
        let can_move = name.len() != 40 || !is_hexadecimal(name);
        if let Some(commit) = store.commit(&local).filter(|_| network::is_offline() || !can_move) {
            return Ok(Some(commit));
        }
        network::allow(format_args!("`{name}` of {}", self.shown()))?;
        step!("Fetching {name} of {}", self.shown());
        Ok(self.transfer(store, extent, &[&format!("+{name}:{local}")])?.then(|| store.commit(&local)).flatten())
    }

    /// False if the repository lacks one of the refs.
    fn transfer(&self, store: &Store, extent: &str, refspecs: &[&str]) -> Result<bool> {
        // A filter needs a remote with a name.
        let remote = format!("remote.origin.url={}", self.url);
        let fetch = store.git(&["-c", &remote, "fetch", "--no-tags", extent, "origin"]).args(refspecs);
        let output = fetch.env("LC_ALL", "C").ignore_status().output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let is_unknown = ["couldn't find remote ref", "not our ref"].iter().any(|words| complaint.contains(words));
        ensure!(
            output.status.success() || is_unknown,
            "cannot fetch from {} ({}). Check the URL and the network",
            self.shown(),
            complaint.lines().find(|line| line.starts_with("fatal: ")).unwrap_or(complaint.trim())
        );
        Ok(output.status.success())
    }

    /// A server hands out no commit by a short id, so that is looked up in the history.
    fn expand(&self, cache: &Cache, name: &str) -> Result<Option<String>> {
        if !(4..40).contains(&name.len()) || !is_hexadecimal(name) {
            return Ok(None);
        }
        let history = self.store(cache, "history")?;
        self.transfer(&history, COMMITS_ONLY, &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])?;
        Ok(history.commit(name))
    }

    /// The commit at which `commit` left the history of `name`.
    pub fn fork_point(&self, cache: &Cache, commit: &str, name: &str) -> Result<String> {
        let history = self.store(cache, "history")?;
        let other = self.fetch(cache, name)?;
        for end in [commit, &other] {
            self.fetch_into(&history, end, COMMITS_ONLY)?.with_context(|| self.lacks(end))?;
        }
        let common = history.git(&["merge-base", commit, &other]).read().ok();
        self.fetch(cache, &common.with_context(|| format!("the change has no history in common with `{name}`"))?)
    }

    /// Writes the files of a fetched commit into `folder`, unless that is there.
    pub fn unpack(&self, cache: &Cache, commit: &str, folder: &Path) -> Result<()> {
        if folder.exists() {
            return Ok(());
        }
        let repository = git2::Repository::open_bare(self.store(cache, "files")?.folder)?;
        let tree = repository.find_commit(Oid::from_str(commit)?)?.tree()?;
        files::create_whole(folder, |partial| {
            let mut checkout = CheckoutBuilder::new();
            checkout.target_dir(partial).update_index(false).disable_filters(true).force();
            Ok(repository.checkout_tree(tree.as_object(), Some(&mut checkout))?)
        })
    }

    /// As [`Self::unpack`], into a folder that stays only while it is among the last few used.
    pub fn unpack_for_now(&self, cache: &Cache, commit: &str) -> Result<PathBuf> {
        let commits = cache.path("commits");
        let list = files::read_text(&commits.join("recent")).unwrap_or_default();
        let mut recent: Vec<&str> = list.lines().filter(|old| *old != commit && is_hexadecimal(old)).collect();
        recent.insert(0, commit);
        for old in recent.split_off(recent.len().min(KEPT_COMMITS)) {
            files::remove_whole(&commits.join(old))?;
        }
        files::write_if_changed(&commits.join("recent"), recent.join("\n"))?;
        self.unpack(cache, commit, &commits.join(commit))?;
        Ok(commits.join(commit))
    }
}

/// Godot's history is large, and a fork point needs none of its files.
const COMMITS_ONLY: &str = "--filter=tree:0";

fn is_hexadecimal(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn local_ref(name: &str) -> String {
    format!("refs/gdjit/{}", &files::sha256(name)[..16])
}

impl Store {
    fn git(&self, arguments: &[&str]) -> Cmd<'_> {
        self.sh.cmd("git").arg("--git-dir").arg(&self.folder).args(arguments).quiet().secret()
    }

    fn commit(&self, name: &str) -> Option<String> {
        self.git(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).ignore_stderr().read().ok()
    }
}
