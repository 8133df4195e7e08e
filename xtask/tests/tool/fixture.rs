//! A temporary project, cache and miniature Godot, all below a path with a space in it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;
use walkdir::WalkDir;
use xtask::{Cache, Project};

pub const VM: &str = "modules/gdscript/vm.cpp";
pub const VM_SOURCE: &str = "enter();\nfetch();\ndecode();\nexecute();\nleave();\n";
pub const HOOKED_SOURCE: &str = "enter();\nfetch();\nhook();\ndecode();\nexecute();\nleave();\n";
pub const VERSION: &str = "major = 4\nminor = 6\npatch = 3\nstatus = \"stable\"\n";
/// The cached copy of Debian's source, which three-way merges take as their base.
pub const RELEASE: &str = "cache/sources/debian-4.6.3+ds";

pub const HOOK: &str = "\
Lets the JIT see each instruction.

diff --git a/modules/gdscript/vm.cpp b/modules/gdscript/vm.cpp
index 1111111..2222222 100644
--- a/modules/gdscript/vm.cpp
+++ b/modules/gdscript/vm.cpp
@@ -1,4 +1,5 @@
 enter();
 fetch();
+hook();
 decode();
 execute();
";

pub const FAST_PATH: &str = "\
Leaves sooner.

diff --git a/modules/gdscript/vm.cpp b/modules/gdscript/vm.cpp
--- a/modules/gdscript/vm.cpp
+++ b/modules/gdscript/vm.cpp
@@ -5,2 +5,2 @@
 execute();
-leave();
+hurry();
";

/// Answers the demo.
const ENGINE: &str = r#"
echo '{"functions": [{"script": "res://demo.gd", "native_entries": 1}]}' > "$GDSCRIPT_JIT_REPORT"
if [ "$GDSCRIPT_JIT" = off ]; then echo 'result 7 in 90000 usec'; else echo 'result 7 in 5000 usec'; fi"#;

pub struct Fixture(TempDir);

impl Fixture {
    /// The project's upstream URL is the folder `upstream`, which is not there until a test makes it.
    pub fn new() -> Self {
        let fixture = Self(TempDir::with_prefix("gd jit ").unwrap());
        let url = fixture.path("upstream");
        fixture.write("project/.gitmodules", format!("[submodule \"godot-submodule\"]\n\turl = {}\n", url.display()));
        fixture
    }

    /// With a whole project, and stand-ins for SCons and the engine.
    pub fn buildable() -> Self {
        let fixture = Self::new();
        fixture.write_project("project");
        fixture.write_godot(RELEASE);
        fixture.write_executable("cache/scons/bin/scons", include_str!("scons.py"));
        fixture.write_program("engine", ENGINE);
        fixture
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert_mentions(&text, &[old]);
        self.write(relative, text.replace(old, new));
    }

    fn write_executable(&self, relative: &str, content: &str) {
        self.write(relative, content);
        fs::set_permissions(self.path(relative), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn write_program(&self, relative: &str, shell_script: &str) {
        self.write_executable(relative, &format!("#!/bin/sh\n{shell_script}\n"));
    }

    pub fn write_godot(&self, folder: &str) {
        self.write(&format!("{folder}/SConstruct"), "# Godot\n");
        self.write(&format!("{folder}/version.py"), VERSION);
        self.write(&format!("{folder}/{VM}"), VM_SOURCE);
    }

    pub fn write_project(&self, folder: &str) {
        let write = |path: &str, content: &str| self.write(&format!("{folder}/{path}"), content);
        self.write_godot(&format!("{folder}/godot-submodule"));
        write("patches/hooks/10-vm.patch", HOOK);
        write("patches/fast-paths/10-vm.patch", FAST_PATH);
        write("patches/module/SCsub", "# The glue\n");
        write("tests/engine-suite/gdscript_suite/SCsub", "");
        write("LICENSE", "");
        write("xtask/Cargo.toml", "");
        write("Cargo.toml", "[workspace]\nmembers = ['cxx-bridge', 'jit-core', 'ssa-backend']\nresolver = '3'\n");
        let mut lock = "version = 4\n".to_owned();
        for name in ["cxx-bridge", "jit-core", "ssa-backend"] {
            let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n[lib]\ncrate-type = ['staticlib']\n");
            write(&format!("{name}/Cargo.toml"), &manifest);
            write(&format!("{name}/src/lib.rs"), "");
            lock += &format!("[[package]]\nname = \"{name}\"\nversion = \"0.0.0\"\n");
        }
        write("Cargo.lock", &lock);
    }

    /// Every file and folder below `folder`, but for git's own.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let walk = WalkDir::new(self.path(folder)).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        walk.map(|entry| entry.unwrap().into_path()).map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    pub fn project(&self) -> Project {
        Project::at(self.path("project"))
    }

    pub fn cache(&self) -> Cache {
        Cache::open(&self.path("cache")).unwrap()
    }

    /// `cargo xtask` with these words, run in the fixture's folder.
    pub fn xtask(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gdjit"));
        command
            .args(words.split_whitespace())
            .current_dir(self.path(""))
            .env("CARGO_MANIFEST_DIR", self.path("project/xtask"))
            .env("GDJIT_CACHE", self.path("cache"))
            .env("GDJIT_DEBIAN_MIRROR", "copy:/nonexistent")
            .stdin(Stdio::null());
        command
    }

    /// Gives standard output and then standard error.
    #[track_caller]
    pub fn succeeds(&self, words: &str) -> String {
        <[String; 2]>::from(run(&mut self.xtask(words), true)).concat()
    }

    #[track_caller]
    pub fn fails(&self, words: &str, parts: &[&str]) {
        assert_mentions(&run(&mut self.xtask(words), false).1, parts);
    }

    #[track_caller]
    pub fn git(&self, folder: &str, words: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(words.split_whitespace());
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
        run(git.current_dir(self.path(folder)), true).0
    }

    /// Commits all of `folder`, which becomes a repository if it is none.
    pub fn commit(&self, folder: &str) -> String {
        for words in ["init --initial-branch=master", "add --all", "commit --allow-empty --message Change"] {
            self.git(folder, words);
        }
        self.git(folder, "rev-parse HEAD").trim().to_owned()
    }

    /// The arguments of each run of SCons.
    pub fn scons_runs(&self) -> Vec<Vec<String>> {
        self.read("scons.log").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

pub fn real_project() -> Project {
    Project::at(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap())
}

/// Gives standard output and standard error.
#[track_caller]
pub fn run(command: &mut Command, succeeds: bool) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(status.success(), succeeds, "{stdout}{stderr}");
    (stdout, stderr)
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_fails_with<T>(outcome: anyhow::Result<T>, parts: &[&str]) {
    assert_mentions(&format!("{:#}", outcome.err().expect("it should fail")), parts);
}
