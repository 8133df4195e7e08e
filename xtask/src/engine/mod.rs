//! From a source to an engine binary.

mod library;
mod options;
mod scons;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::{Cmd, Shell};

use crate::overlay::Overlay;
use crate::prerequisites::{self, Need};
use crate::progress::step;
use crate::source::Source;
use crate::tree::Tree;
use crate::{Cache, Project};

const MODULE: &str = "modules/gdscript/jit";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Target {
    Editor,
    TemplateDebug,
    TemplateRelease,
}

impl Target {
    pub fn name(self) -> &'static str {
        match self {
            Self::Editor => "editor",
            Self::TemplateDebug => "template_debug",
            Self::TemplateRelease => "template_release",
        }
    }
}

/// What a tree has on top of Godot.
#[derive(Clone, Copy, PartialEq)]
pub enum Patches {
    Stock,
    JitOnly,
    JitAndFastPaths,
}

impl Patches {
    pub fn has_jit(self) -> bool {
        self != Self::Stock
    }

    fn name(self) -> &'static str {
        match self {
            Self::Stock => "stock",
            Self::JitOnly => "jit-only",
            Self::JitAndFastPaths => "patched",
        }
    }
}

#[derive(clap::Args)]
pub struct PatchArgs {
    /// Leave out the engine's fast paths (patches/fast-paths), and keep the JIT
    #[arg(long)]
    no_fast_paths: bool,
}

impl PatchArgs {
    pub fn select(&self) -> Patches {
        if self.no_fast_paths { Patches::JitOnly } else { Patches::JitAndFastPaths }
    }
}

/// Each flavour of a source has a tree of its own, which all targets share.
#[derive(Clone, Copy)]
pub struct Flavor {
    pub patches: Patches,
    pub headless: bool,
}

impl Flavor {
    pub const STOCK_HEADLESS: Self = Self::headless(Patches::Stock);
    pub const PATCHED_HEADLESS: Self = Self::headless(Patches::JitAndFastPaths);

    pub const fn headless(patches: Patches) -> Self {
        Self { patches, headless: true }
    }

    /// All that building this flavour of `source` needs from the system.
    pub fn needs(self, source: &Source) -> Vec<Need> {
        let mut needs = vec![prerequisites::COMPILER, prerequisites::PKG_CONFIG, prerequisites::PYTHON];
        if self.patches.has_jit() {
            needs.push(prerequisites::LIBCLANG);
        }
        if source.is_repack() {
            needs.push(prerequisites::XZ);
            needs.extend(options::system_libraries(self.headless).filter_map(|library| library.need));
        }
        needs
    }
}

/// An up-to-date tree of one flavour.
pub struct Engine<'a> {
    project: &'a Project,
    cache: &'a Cache,
    source: &'a Source,
    flavor: Flavor,
    name: String,
    tree: Tree,
}

impl<'a> Engine<'a> {
    /// Fetches and patches. The caller has seen to [`Flavor::needs`].
    pub fn prepare(project: &'a Project, cache: &'a Cache, source: &'a Source, flavor: Flavor) -> Result<Self> {
        let patches = flavor.patches.name();
        let name = format!("{}-{patches}-{}", source.name(), if flavor.headless { "headless" } else { "windowed" });
        step!("Preparing the tree {name}");
        let mut overlay = Overlay::on(&source.fetch(cache)?);
        if source.is_repack() {
            overlay.mend_repack()?;
        }
        overlay.add_folder(&project.path("tests/engine-suite/gdscript_suite"), "modules/gdscript_suite")?;
        if flavor.patches.has_jit() {
            overlay.apply_series(&project.path("patches/hooks"))?;
            overlay.add_folder(&project.path("patches/module"), MODULE)?;
        }
        if flavor.patches == Patches::JitAndFastPaths {
            overlay
                .apply_series(&project.path("patches/fast-paths"))
                .context("--no-fast-paths leaves this series out")?;
        }
        let tree = Tree::update(&cache.path("trees").join(&name), &overlay)
            .with_context(|| format!("cannot update the tree {name}"))?;
        if tree.changed > 0 {
            step!("Files changed: {}", tree.changed);
        }
        Ok(Self { project, cache, source, flavor, name, tree })
    }

    pub fn root(&self) -> &Path {
        &self.tree.root
    }

    pub fn build_one(&self, target: Target) -> Result<PathBuf> {
        Ok(self.build(&[target])?.remove(0))
    }

    /// Gives the path of each target's binary.
    pub fn build(&self, targets: &[Target]) -> Result<Vec<PathBuf>> {
        let mut inputs = self.tree.fingerprint.clone();
        if self.flavor.patches.has_jit() {
            inputs +=
                &library::build(self.project, self.cache, self.root()).context("cannot build the Rust library")?;
        }
        let build = |&target: &Target| {
            step!("Building {} of {}", target.name(), self.name);
            let options = options::for_build(self.source.is_repack(), self.flavor.headless, target);
            scons::build(self.cache, self.root(), target, &options, &inputs)
                .with_context(|| format!("cannot build {} in {}", target.name(), self.root().display()))
        };
        targets.iter().map(build).collect()
    }
}

/// The switches that the JIT reads. What the user has exported must not sway a demo or a test.
const SWITCHES: [&str; 3] = ["GDSCRIPT_JIT", "GDSCRIPT_JIT_REPORT", "GDSCRIPT_JIT_TEST"];

pub(crate) fn without_switches(command: Cmd) -> Cmd {
    SWITCHES.iter().fold(command, Cmd::env_remove)
}

/// The start of a command that runs `binary` on the Godot project in `folder`.
pub(crate) fn command<'a>(sh: &'a Shell, binary: &Path, folder: &Path) -> Cmd<'a> {
    without_switches(sh.cmd(binary).args(["--headless", "--path"]).arg(folder))
}
