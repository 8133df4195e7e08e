//! Other platforms as a Debian machine on x86-64 can have them: cross-compiled, and run under an emulator.

mod options;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::engine::{Engine, Target};
use crate::source::Source;
use crate::{Cache, Project, files, network};

/// The small builds are compiled with `-O1`, at which the VM's frame is ten times its usual size.
const STACK_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Port {
    /// Linux on arm64, under QEMU
    Arm64,
    /// Windows on x86-64, built with MinGW, under Wine
    Windows,
    /// precision=double
    Double,
    /// An x86-64 CPU with nothing beyond SSE4.2, under QEMU
    Baseline,
}

/// A port whose tools are installed.
pub struct Platform {
    pub port: Port,
    pub name: String,
    /// Its part of the cache.
    pub folder: PathBuf,
}

impl Platform {
    pub fn set_up(project: &Project, cache: &Cache, port: Port) -> Result<Self> {
        ensure!(cfg!(all(target_os = "linux", target_arch = "x86_64")), "--cross needs Debian on x86-64");
        let name = port.to_possible_value().context("every port has a name")?.get_name().to_owned();
        let folder = cache.path("cross").join(match port {
            Port::Arm64 => "aarch64-linux-gnu",
            Port::Windows => "x86_64-w64-mingw32",
            Port::Double | Port::Baseline => &name,
        });
        let (sh, script) = (Shell::new()?, project.path("scripts/cross-tools"));
        let set_up = cmd!(sh, "bash {script} {name} {folder}").envs(network::script_variable());
        set_up.quiet().run().with_context(|| format!("cannot set up {name}"))?;
        Ok(Self { port, name, folder })
    }

    /// The Rust target, unless the backend runs just as it does on this machine.
    pub fn rust_target(&self) -> Option<&'static str> {
        match self.port {
            Port::Arm64 => Some("aarch64-unknown-linux-gnu"),
            Port::Windows => Some("x86_64-pc-windows-gnu"),
            Port::Baseline => Some("x86_64-unknown-linux-gnu"),
            Port::Double => None,
        }
    }

    /// What goes before a program of this platform on a command line.
    fn emulator(&self) -> &'static str {
        match self.port {
            Port::Arm64 => "qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu neoverse-n1",
            Port::Windows => "wine",
            Port::Baseline => "qemu-x86_64 -cpu Nehalem",
            Port::Double => "",
        }
    }

    /// The environment in which Cargo, the emulator and the tests know this platform.
    pub fn variables(&self) -> Vec<(String, OsString)> {
        let mut variables: Vec<(&str, OsString)> = match self.port {
            Port::Arm64 => vec![
                ("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc".into()),
                ("OBJDUMP", "aarch64-linux-gnu-objdump".into()),
            ],
            Port::Windows => vec![
                ("WINEPREFIX", self.folder.join("wine").into()),
                ("WINEPATH", self.folder.join("lib").into()),
                ("WINEDEBUG", "-all".into()),
                ("GODOT_COMPILER", "mingw".into()),
            ],
            Port::Double => vec![("GODOT_PRECISION", "double".into())],
            Port::Baseline => Vec::new(),
        };
        let runner =
            self.rust_target().map(|name| format!("CARGO_TARGET_{}_RUNNER", name.replace('-', "_").to_uppercase()));
        variables.extend(runner.as_deref().map(|name| (name, self.emulator().into())));
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// Builds a headless debug template. Gives two scripts that run it: as it is, and with the JIT off.
    pub fn build(&self, engine: &Engine, source: &Source) -> Result<[PathBuf; 2]> {
        let binary =
            engine.build_with(Target::TemplateDebug, &options::custom(self, source.origin.is_repack()))?.binary;
        let (sh, copy) = (Shell::new()?, self.folder.join("godot.exe"));
        if self.port == Port::Windows {
            // There, the size of the stack is in the program.
            let reserve = format!("--stack={STACK_BYTES}");
            cmd!(sh, "x86_64-w64-mingw32-objcopy {reserve} {binary} {copy}").quiet().run()?;
        } else {
            sh.copy_file(binary, copy)?;
        }
        Ok([self.launcher(&sh, "godot", "")?, self.launcher(&sh, "godot-vm", "GDSCRIPT_JIT=off")?])
    }

    fn launcher(&self, sh: &Shell, name: &str, setting: &str) -> Result<PathBuf> {
        let (path, kib, emulator) = (self.folder.join(name), STACK_BYTES >> 10, self.emulator());
        // On Windows, Godot opens no absolute path that lacks a drive. Wine's `Z:` is the root.
        let arguments = if self.port == Port::Windows { r"${@/#\//Z:/}" } else { "$@" };
        let command = format!(r#"{setting} exec {emulator} "${{0%/*}}/godot.exe" "{arguments}""#);
        let script = format!("#!/bin/bash\nulimit -s {kib}\n{command}\n");
        files::write_if_changed(&path, script)?;
        cmd!(sh, "chmod +x {path}").quiet().run()?;
        Ok(path)
    }
}
