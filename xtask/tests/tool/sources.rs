//! Choosing and fetching the source.

use std::fs;
use std::path::Path;

use anyhow::Result;
use git2::Repository;
use sha2::{Digest, Sha256};
use xshell::{Shell, cmd};
use xtask::prerequisites::on_path;
use xtask::source::debian::Debian;
use xtask::source::{COMMIT, Choice, Origin, SUBMODULE};

use crate::fixture::{Fixture, VM, VM_SOURCE, assert_fails_with};

/// Makes the upstream repository, and gives a commit that is no longer its newest.
fn publish_upstream(fixture: &Fixture) -> String {
    fixture.write_godot("upstream");
    let pinned = fixture.commit("upstream");
    fixture.write(&format!("upstream/{VM}"), "newer\n");
    fixture.commit("upstream");
    pinned
}

fn publish_mirror(fixture: &Fixture) -> Debian {
    fixture.write_godot("godot-1.0");
    let sh = Shell::new().unwrap();
    sh.change_dir(fixture.path(""));
    let name = "godot_1.0.orig.tar.xz";
    let archive = cmd!(sh, "tar -cJ godot-1.0").quiet().output().unwrap().stdout;
    let (sha256, size) = (hex::encode(Sha256::digest(&archive)), archive.len());
    fixture.write(&format!("mirror/pool/{name}"), archive);
    fixture.write(
        "mirror/dists/forky/main/source/Sources",
        format!("Package: godot\nBinary: godot\nVersion: 1.0-1\nDirectory: pool\nChecksums-Sha256:\n {sha256} {size} {name}\n"),
    );
    let mirror = format!("copy:{}", fixture.path("mirror").display()).replace(' ', "%20");
    Debian { version: "1.0".to_owned(), sha256, mirror: Some(mirror) }
}

fn select(fixture: &Fixture, choice: Option<Choice>, commit: &str) -> Result<Origin> {
    Origin::select(choice, &fixture.project(), &fixture.cache(), commit)
}

fn fetched_vm(fixture: &Fixture, source: &Origin) -> Result<String> {
    Ok(fs::read_to_string(source.fetch(&fixture.cache())?.join(VM))?)
}

#[test]
fn upstream_gives_the_pinned_commit_and_is_then_no_longer_needed() {
    let fixture = Fixture::new();
    let commit = publish_upstream(&fixture);
    assert_eq!(fetched_vm(&fixture, &select(&fixture, None, &commit).unwrap()).unwrap(), VM_SOURCE);

    fs::remove_dir_all(fixture.path("upstream")).unwrap();
    let source = select(&fixture, None, &commit).unwrap();
    assert_eq!(source.name(), "upstream");
    assert_eq!(fetched_vm(&fixture, &source).unwrap(), VM_SOURCE);
}

#[test]
fn an_interrupted_clone_is_mended() {
    let fixture = Fixture::new();
    let commit = publish_upstream(&fixture);
    assert_fails_with(fetched_vm(&fixture, &select(&fixture, None, COMMIT).unwrap()), &[COMMIT]);
    let store = fs::read_dir(fixture.path("cache/repositories")).unwrap().next().unwrap().unwrap();
    fs::write(store.path().join("shallow.lock"), "").unwrap();
    fixture.write("cache/sources/partial/stray", "");
    let folder = select(&fixture, None, &commit).unwrap().fetch(&fixture.cache()).unwrap();
    assert_eq!(fs::read_to_string(folder.join(VM)).unwrap(), VM_SOURCE);
    assert!(!folder.join("stray").exists());
}

#[test]
fn a_commit_that_upstream_lacks_is_named() {
    let fixture = Fixture::new();
    publish_upstream(&fixture);
    assert_fails_with(fetched_vm(&fixture, &select(&fixture, None, COMMIT).unwrap()), &[COMMIT]);
}

#[test]
fn a_checked_out_submodule_comes_first_unless_debian_is_named() {
    let fixture = Fixture::new();
    let commit = publish_upstream(&fixture);
    fixture.write_godot("project/godot-submodule");
    fixture.write(&format!("project/godot-submodule/{VM}"), "edited\n");
    assert_eq!(fetched_vm(&fixture, &select(&fixture, None, &commit).unwrap()).unwrap(), "edited\n");
    assert_eq!(select(&fixture, Some(Choice::Debian), &commit).unwrap().name(), "debian");
}

#[test]
fn debian_stands_in_for_an_unreachable_upstream_until_upstream_is_named() {
    let fixture = Fixture::new();
    assert_eq!(select(&fixture, None, COMMIT).unwrap().name(), "debian");
    assert_fails_with(select(&fixture, Some(Choice::Upstream), COMMIT), &["cannot reach", "--source debian"]);

    let commit = publish_upstream(&fixture);
    assert_eq!(select(&fixture, None, &commit).unwrap().name(), "debian");
    fetched_vm(&fixture, &select(&fixture, Some(Choice::Upstream), &commit).unwrap()).unwrap();
    assert_eq!(select(&fixture, None, &commit).unwrap().name(), "upstream");
}

#[test]
fn an_interrupted_download_is_mended() {
    let fixture = Fixture::new();
    let source = Origin::Debian(publish_mirror(&fixture));
    fixture.write("cache/downloads/apt/godot_1.0.orig.tar.xz", "half an archive");
    fixture.write(&format!("cache/sources/partial/{VM}"), "ent");
    let fetched = fetched_vm(&fixture, &source);
    if on_path("apt-get") {
        assert_eq!(fetched.unwrap(), VM_SOURCE);
    } else {
        assert_fails_with(fetched, &["no apt-get"]);
    }
}

#[test]
fn an_archive_with_another_checksum_is_not_unpacked() {
    let fixture = Fixture::new();
    let source = Origin::Debian(Debian { sha256: "0".repeat(64), ..publish_mirror(&fixture) });
    let cause = if on_path("apt-get") { "checksum mismatch" } else { "no apt-get" };
    assert_fails_with(fetched_vm(&fixture, &source), &[cause]);
    assert!(!fixture.path("cache/sources").exists());
}

#[test]
fn a_mirror_that_has_moved_on_to_another_version_says_so() {
    let fixture = Fixture::new();
    let source = Origin::Debian(Debian { version: "0.9".to_owned(), ..publish_mirror(&fixture) });
    assert_fails_with(fetched_vm(&fixture, &source), &["--source upstream"]);
}

#[test]
fn the_gitlink_is_the_pinned_commit() {
    // An archive of the project has no repository, and so no gitlink to disagree.
    let Ok(repository) = Repository::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")) else { return };
    let gitlink = repository.index().unwrap().get_path(Path::new(SUBMODULE), 0).unwrap();
    assert_eq!(gitlink.id.to_string(), COMMIT);
}
