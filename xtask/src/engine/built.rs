//! What SCons has made. Many options change a binary's name, so it is read from SCons and never guessed.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::options::HOST_PLATFORM;
use crate::files;

/// The platforms whose build is one program.
const DESKTOPS: [&str; 3] = ["linuxbsd", "windows", "macos"];

#[derive(Serialize, Deserialize)]
pub struct Built {
    /// For other platforms than the desktops, the folder of all that was built.
    pub binary: PathBuf,
    pub platform: String,
    pub arch: String,
    /// As in the name of the editor's folder of templates.
    pub version: String,
    /// Whether it takes `--path`.
    pub runs_any_project: bool,
}

/// Part of the `.scons_env.json` that Godot's build writes.
#[derive(Deserialize)]
struct Environment {
    #[serde(rename = "PROGSUFFIX")]
    suffix: String,
    platform: String,
    arch: String,
    target: String,
    precision: String,
    #[serde(default)]
    disable_path_overrides: bool,
    library_type: Option<String>,
}

impl Built {
    /// Describes the last build in `tree`.
    pub(super) fn read(tree: &Path) -> Result<Self> {
        let env: Environment = serde_json::from_slice(&files::read(&tree.join(".scons_env.json"))?)
            .context("cannot tell from .scons_env.json what SCons has built")?;
        let is_program = DESKTOPS.contains(&&*env.platform) && env.library_type.is_none_or(|kind| kind == "executable");
        let binary = if is_program { tree.join("bin").join(format!("godot{}", env.suffix)) } else { tree.join("bin") };
        ensure!(binary.exists(), "SCons did not make {}", binary.display());
        let header = files::read_text(&tree.join("core/version_generated.gen.h"))?;
        Ok(Self {
            binary,
            version: full_config(&header, env.precision == "double"),
            runs_any_project: is_program && (env.target == "editor" || !env.disable_path_overrides),
            platform: env.platform,
            arch: env.arch,
        })
    }

    pub fn runs_here(&self) -> bool {
        self.platform == HOST_PLATFORM && self.arch == if ARCH == "aarch64" { "arm64" } else { ARCH }
    }
}

/// Godot's `GODOT_VERSION_FULL_CONFIG`.
fn full_config(header: &str, is_double: bool) -> String {
    let [major, minor, patch, status, modules] = ["MAJOR", "MINOR", "PATCH", "STATUS", "MODULE_CONFIG"].map(|name| {
        let define = Regex::new(&format!(r#"VERSION_{name} "?([^"\r\n]*)"#)).unwrap().captures(header);
        define.map(|found| found[1].to_owned()).unwrap_or_default()
    });
    let patch = if patch == "0" { String::new() } else { format!(".{patch}") };
    format!("{major}.{minor}{patch}.{status}{modules}{}", if is_double { ".double" } else { "" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_leaves_out_a_patch_level_of_zero() {
        let header = "#define GODOT_VERSION_MAJOR 4\n#define GODOT_VERSION_MINOR 7\n#define GODOT_VERSION_PATCH 0\n\
                      #define GODOT_VERSION_STATUS \"dev\"\n#define GODOT_VERSION_MODULE_CONFIG \".jit\"\n";
        assert_eq!(super::full_config(header, true), "4.7.dev.jit.double");
    }
}
