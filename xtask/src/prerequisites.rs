//! Programs and libraries that a command needs from the system.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::network;
use crate::progress::step;

#[derive(Clone, Copy)]
pub enum Probe {
    Program(&'static str),
    PkgConfig(&'static str),
    /// For libraries that come without a pkg-config file.
    Header(&'static str),
    PythonModule(&'static str),
    Libclang,
    Rust,
}

/// How to tell that something is there, and the Debian package that brings it.
#[derive(Clone, Copy)]
pub struct Need(pub Probe, pub &'static str);

pub const COMPILER: Need = Need(Probe::Program("g++"), "g++");
pub const GIT: Need = Need(Probe::Program("git"), "git");
pub const LIBCLANG: Need = Need(Probe::Libclang, "libclang-dev");
pub const LUAJIT: Need = Need(Probe::Program("luajit"), "luajit");
pub const PKG_CONFIG: Need = Need(Probe::Program("pkg-config"), "pkg-config");
pub const PYTHON: Need = Need(Probe::PythonModule("ensurepip"), "python3-venv");
/// Debian's own Rust is too old.
pub const RUST: Need = Need(Probe::Rust, "rustup");
pub const XZ: Need = Need(Probe::Program("xz"), "xz-utils");

pub const PYTHON_PROGRAM: &str = if cfg!(windows) { "python" } else { "python3" };
const RUST_VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

pub fn on_path(program: &str) -> bool {
    which::which(program).is_ok()
}

fn has_rust(sh: &Shell) -> bool {
    let numbers = |version: &str| version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    let answer = cmd!(sh, "rustc --version").ignore_stderr().read().unwrap_or_default();
    on_path("cargo") && answer.split(' ').nth(1).is_some_and(|version| numbers(version) >= numbers(RUST_VERSION))
}

/// Looks where bindgen does: in the named folder, the library folders, and LLVM's folders in those.
fn has_libclang() -> bool {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_libclang = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("libclang") && name.contains(".so") && !name.starts_with("libclang-cpp")
    };
    // LLVM for Windows and Xcode bring the library with the compiler.
    env::var_os("LIBCLANG_PATH").is_some()
        || (cfg!(any(windows, target_os = "macos")) && on_path("clang"))
        || ["/usr/lib", "/usr/lib64", "/usr/local/lib"].iter().flat_map(|root| entries(Path::new(root))).any(|path| {
            is_libclang(&path) || entries(&path).chain(entries(&path.join("lib"))).any(|inner| is_libclang(&inner))
        })
}

impl Probe {
    pub fn describe(self) -> String {
        match self {
            Self::Program(name) => name.to_owned(),
            Self::PkgConfig(name) | Self::Header(name) => format!("library {name}"),
            Self::PythonModule(name) => format!("Python with {name}"),
            Self::Libclang => "libclang".to_owned(),
            Self::Rust => format!("Rust {RUST_VERSION} or later"),
        }
    }

    pub fn succeeds(self, sh: &Shell) -> bool {
        let probe = match self {
            Self::Program(name) => return on_path(name),
            Self::Libclang => return has_libclang(),
            Self::Rust => return has_rust(sh),
            Self::PkgConfig(name) => cmd!(sh, "pkg-config --exists {name}"),
            Self::Header(name) => cmd!(sh, "g++ -E -x c++ -include {name} /dev/null"),
            Self::PythonModule(name) => cmd!(sh, "{PYTHON_PROGRAM} -c").arg(format!("import {name}")),
        };
        probe.quiet().output().is_ok()
    }
}

pub fn missing_packages(sh: &Shell, needs: &[Need]) -> Vec<&'static str> {
    let mut packages: Vec<_> = needs.iter().filter(|need| !need.0.succeeds(sh)).map(|need| need.1).collect();
    packages.sort_unstable();
    packages.dedup();
    packages
}

fn user_agrees(command: &str) -> Result<bool> {
    if !io::stdin().is_terminal() || !on_path("sudo") {
        return Ok(false);
    }
    eprint!("Some packages are missing. Run `{command}`? [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// The next step for one who lacks `packages`.
pub fn advice(packages: &[&str]) -> String {
    if packages.contains(&RUST.1) {
        format!("Install {} with rustup (`rustup update` renews it), then run this again.", RUST.0.describe())
    } else if on_path("apt-get") {
        format!("Install them, then run this again:\n    {}", install_command(packages))
    } else {
        format!("Install your system's equivalents. On Debian that is:\n    {}", install_command(packages))
    }
}

fn install_command(packages: &[&str]) -> String {
    format!("sudo apt-get update && sudo apt-get install {}", packages.join(" "))
}

/// Installs what is missing as root or after asking, and otherwise fails with the command that would.
pub fn ensure(needs: &[Need]) -> Result<()> {
    let sh = Shell::new()?;
    let packages = missing_packages(&sh, needs);
    if packages.is_empty() {
        return Ok(());
    }
    let names = packages.join(" ");
    let can_install = on_path("apt-get") && !network::is_offline() && !packages.contains(&RUST.1);
    let is_root = can_install && cmd!(sh, "id -u").read().is_ok_and(|id| id == "0");
    let may_install = is_root || (can_install && user_agrees(&install_command(&packages))?);
    ensure!(may_install, "missing packages: {names}\n{}", advice(&packages));

    step!("Installing {names}");
    let apt: &[&str] = if is_root { &["apt-get"] } else { &["sudo", "apt-get"] };
    let run = |arguments: &[&str]| {
        let mut apt_get = Command::new(apt[0]);
        apt_get.args(&apt[1..]).args(arguments).env("DEBIAN_FRONTEND", "noninteractive").stdout(io::stderr());
        apt_get.status().context("cannot run apt-get")
    };
    // One unreachable third-party list fails the update, yet the packages can still be had.
    run(&["-qq", "update"])?;
    let status = run(&[&["-qq", "install", "--yes", "--no-install-recommends"], packages.as_slice()].concat())?;
    ensure!(status.success(), "cannot install {names} (apt-get: {status})");
    let still_missing = missing_packages(&sh, needs);
    ensure!(still_missing.is_empty(), "installed, but still not found: {}", still_missing.join(" "));
    Ok(())
}
