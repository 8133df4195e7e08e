//! From a source to an engine binary.

mod args;
mod built;
mod custom;
mod library;
mod options;
mod scons;

use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::{Cmd, Shell};

pub use self::args::{BuildArgs, PatchArgs, given_binary};
pub use self::built::Built;
pub use self::custom::Custom;
pub use self::options::HOST_PLATFORM;
use crate::overlay::{GLUE, MODULE};
use crate::patch::{FAST_PATHS, HOOKS, Series};
use crate::prerequisites::{self, Need};
use crate::progress::step;
use crate::source::{Origin, Source};
use crate::tree::Tree;
use crate::{Cache, Project};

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

    /// As the tests' runners and the names of export templates have it. The editor is a debug build.
    pub fn kind(self) -> &'static str {
        if self == Self::TemplateRelease { "release" } else { "debug" }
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

    pub fn series(self, project: &Project) -> Result<Series> {
        let folders: &[&str] = match self {
            Self::Stock => &[],
            Self::JitOnly => &[HOOKS],
            Self::JitAndFastPaths => &[HOOKS, FAST_PATHS],
        };
        Series::read(project, folders)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Stock => "stock",
            Self::JitOnly => "jit-only",
            Self::JitAndFastPaths => "patched",
        }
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
        self.needs_of(&source.origin)
    }

    pub fn common_needs(self) -> Vec<Need> {
        let mut needs = vec![prerequisites::PYTHON];
        // On other systems SCons finds the compiler, of which there are several kinds.
        if HOST_PLATFORM == "linuxbsd" {
            needs.extend([prerequisites::COMPILER, prerequisites::PKG_CONFIG]);
        }
        if self.patches.has_jit() {
            needs.extend([prerequisites::RUST, prerequisites::LIBCLANG]);
        }
        needs
    }

    pub fn needs_of(self, origin: &Origin) -> Vec<Need> {
        let mut needs = self.common_needs();
        if matches!(origin, Origin::Debian(_)) {
            needs.push(prerequisites::XZ);
        }
        if origin.is_repack() {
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
        let mut overlay = source.overlay(cache)?;
        overlay.add_folder(&project.path("tests/engine-suite/gdscript_suite"), "modules/gdscript_suite")?;
        if flavor.patches.has_jit() {
            overlay.apply_series(&flavor.patches.series(project)?, &|| source.reference(project, cache))?;
            overlay.add_folder(&project.path(GLUE), MODULE)?;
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

    pub fn build_with(&self, target: Target, custom: &Custom) -> Result<Built> {
        step!("Building {} of {}", target.name(), self.name);
        let is_repack = self.source.origin.is_repack();
        if is_repack && !self.flavor.headless {
            step!(
                "Notice: Debian's source lacks some libraries, so these are off: {}",
                options::lost_to_repack(custom)
            );
        }
        let (mut custom, mut inputs) = (custom.clone(), self.tree.fingerprint.clone());
        if self.flavor.patches.has_jit() {
            let (variables, library) = library::prepare(self.project, self.cache)?;
            custom.variables.splice(..0, variables);
            inputs += &library;
        }
        let defaults = options::for_build(is_repack, self.flavor.headless, target);
        scons::build(self.cache, self.root(), target, defaults, &custom, &inputs)
            .with_context(|| format!("cannot build {} in {}", target.name(), self.root().display()))
    }
}

/// The JIT's switches that the user has exported must not sway a demo or a test.
pub(crate) fn without_switches(command: Cmd) -> Cmd {
    let names = env::vars_os().map(|(name, _)| name);
    names.filter(|name| name.as_encoded_bytes().starts_with(b"GDSCRIPT_JIT")).fold(command, Cmd::env_remove)
}

/// The start of a command that runs `binary` on the Godot project in `folder`.
pub(crate) fn command<'a>(sh: &'a Shell, binary: &Path, folder: &Path) -> Cmd<'a> {
    without_switches(sh.cmd(binary).args(["--headless", "--path"]).arg(folder))
}
