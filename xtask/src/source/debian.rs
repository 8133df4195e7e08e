//! Godot from Debian's source package, for machines that reach only a package mirror.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use xshell::{Shell, cmd};

use crate::progress::step;
use crate::{Cache, files, network, prerequisites};

const SUITE: &str = "forky";
const MIRROR_VARIABLE: &str = "GDJIT_DEBIAN_MIRROR";

#[derive(Clone)]
pub struct Debian {
    /// The version without Debian's revision, which does not affect the archive.
    pub version: String,
    pub sha256: String,
    /// `None` takes the mirror that apt uses.
    pub mirror: Option<String>,
}

impl Debian {
    pub fn pinned() -> Self {
        Self {
            version: "4.6.3+ds".to_owned(),
            sha256: "2c7f6b7b2566182869d3f50829b8260179137ff169c34026640f9e8f9c3c0506".to_owned(),
            mirror: env::var(MIRROR_VARIABLE).ok(),
        }
    }

    pub(super) fn fetch(&self, cache: &Cache, folder: &Path) -> Result<()> {
        network::allow(format_args!("Godot {}", self.version))?;
        let sh = Shell::new()?;
        let downloads = cache.path("downloads/apt");
        let archive = self.download(&sh, &downloads)?;
        let found = files::sha256(files::read(&archive)?);
        ensure!(
            found == self.sha256,
            "checksum mismatch: {} has SHA-256 {found}, not {}. Run this again, or name another mirror in \
             {MIRROR_VARIABLE}",
            archive.display(),
            self.sha256
        );

        step!("Unpacking Godot {}", self.version);
        files::create_whole(folder, |partial| {
            Ok(cmd!(sh, "tar -x --no-same-owner --strip-components 1 -f {archive} -C {partial}").quiet().run()?)
        })?;
        files::remove(&downloads)
    }

    /// Runs apt with all its state in `folder`, so that the machine's set-up is untouched.
    fn download(&self, sh: &Shell, folder: &Path) -> Result<PathBuf> {
        ensure!(prerequisites::on_path("apt-get"), "this system has no apt-get; use --source upstream");
        let mirror = self.mirror.clone().map_or_else(|| configured_mirror(sh), Ok)?;
        step!("Downloading Godot {} from {mirror}", self.version);
        files::empty_folder(folder)?;
        // An older system lacks the suite's key. The pinned checksum vouches for the archive instead.
        sh.write_file(folder.join("sources.list"), format!("deb-src [trusted=yes] {mirror} {SUITE} main\n"))?;
        for empty in ["parts", "lists/partial", "cache"] {
            sh.create_dir(folder.join(empty))?;
        }
        let state = [
            ("Dir::Etc::sourcelist", "sources.list"),
            ("Dir::Etc::sourceparts", "parts"),
            ("Dir::State::lists", "lists"),
            ("Dir::Cache", "cache"),
        ];
        let options = &state.map(|(option, name)| format!("-o{option}={}", folder.join(name).display()));
        let _inside = sh.push_dir(folder);
        for action in [&["update"][..], &["source", "--download-only", "godot"]] {
            let output = cmd!(sh, "apt-get -qq {options...} {action...}").quiet().ignore_status().output()?;
            let complaint = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "apt-get {} failed for {mirror}:\n{}", action[0], complaint.trim_end());
        }
        let archive = folder.join(format!("godot_{}.orig.tar.xz", self.version));
        ensure!(archive.exists(), "Debian {SUITE} no longer has Godot {}; use --source upstream", self.version);
        Ok(archive)
    }
}

fn configured_mirror(sh: &Shell) -> Result<String> {
    let format = "$(RELEASE) $(REPO_URI)";
    let targets = cmd!(sh, "apt-get indextargets --no-release-info --format {format}").read()?;
    let os_release = sh.read_file("/etc/os-release").unwrap_or_default();
    pick_mirror(&targets, &os_release)
        .with_context(|| format!("apt's configuration names no Debian mirror; name one in {MIRROR_VARIABLE}"))
}

/// Other repositories serve the system's release too, so one that is named like Debian's comes first.
fn pick_mirror(targets: &str, os_release: &str) -> Option<String> {
    let codename = Regex::new(r#"(?m)^VERSION_CODENAME="?(\w+)"#).unwrap().captures(os_release)?.get(1)?.as_str();
    let own_release = |release: &str| [codename, "stable", "testing", "unstable", "sid"].contains(&release);
    targets
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter(|(release, _)| own_release(release) && os_release.lines().any(|line| line == "ID=debian"))
        .min_by_key(|(release, uri)| {
            (uri.trim_end_matches('/').split('/').nth(3) != Some("debian"), *release != codename)
        })
        .map(|(_, uri)| uri.to_owned())
}

#[cfg(test)]
mod tests {
    use super::pick_mirror;

    const TARGETS: &str = "bookworm https://vendor.example/linux/debian/\n\
                           bookworm-security http://mirror.example/debian-security/\n\
                           bookworm http://mirror.example/debian/\n";

    #[test]
    fn the_mirror_is_the_main_archive_of_the_running_release() {
        let mirror = pick_mirror(TARGETS, "ID=debian\nVERSION_CODENAME=bookworm\n");
        assert_eq!(mirror.as_deref(), Some("http://mirror.example/debian/"));
    }

    #[test]
    fn another_distribution_has_no_debian_mirror() {
        assert_eq!(pick_mirror("noble http://mirror.example/ubuntu/\n", "ID=ubuntu\nVERSION_CODENAME=noble\n"), None);
    }
}
