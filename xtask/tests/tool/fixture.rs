//! A temporary project, cache and miniature Godot, all below a path with a space in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;
use xtask::{Cache, Project};

pub const VM: &str = "modules/gdscript/vm.cpp";
pub const VM_SOURCE: &str = "enter();\nfetch();\ndecode();\nexecute();\nleave();\n";
pub const HOOKED_SOURCE: &str = "enter();\nfetch();\nhook();\ndecode();\nexecute();\nleave();\n";

pub const HOOK: &str = "\
Lets the JIT see each instruction.

diff --git a/modules/gdscript/vm.cpp b/modules/gdscript/vm.cpp
index 1111111..2222222 100644
--- a/modules/gdscript/vm.cpp
+++ b/modules/gdscript/vm.cpp
@@ -2,2 +2,3 @@
 fetch();
+hook();
 decode();
";

pub struct Fixture(TempDir);

impl Fixture {
    /// The project's upstream URL is the folder `upstream`, which is not there until a test makes it.
    pub fn new() -> Self {
        let fixture = Self(TempDir::with_prefix("gd jit ").unwrap());
        let url = fixture.path("upstream");
        fixture.write("project/.gitmodules", format!("[submodule \"godot-submodule\"]\n\turl = {}\n", url.display()));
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

    pub fn write_program(&self, relative: &str, shell_script: &str) {
        self.write(relative, format!("#!/bin/sh\n{shell_script}\n"));
        fs::set_permissions(self.path(relative), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn write_godot(&self, folder: &str) {
        self.write(&format!("{folder}/SConstruct"), "# Godot\n");
        self.write(&format!("{folder}/{VM}"), VM_SOURCE);
    }

    pub fn project(&self) -> Project {
        Project::at(self.path("project"))
    }

    pub fn cache(&self) -> Cache {
        Cache::open(&self.path("cache")).unwrap()
    }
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
