//! `cargo xtask dist`: an archive of the `gdjit` program, which carries the project inside it.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::archive::{self, Entry};
use crate::progress::step;
use crate::{Project, files, network};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to put the archive in [default: target/dist]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let root = Project::running_checkout().context("run `cargo xtask dist` in a checkout of gdjit")?;
    let sh = Shell::new()?;
    sh.change_dir(&root);
    step!("Building gdjit");
    let staging = tempfile::tempdir()?;
    let prefix = staging.path();
    let install = cmd!(sh, "cargo install --quiet --locked --no-track --path xtask --root {prefix}");
    install.envs(network::cargo_variable()).quiet().run()?;

    let name = format!("gdjit-{}-{OS}-{ARCH}", env!("CARGO_PKG_VERSION"));
    let program = format!("gdjit{EXE_SUFFIX}");
    let mut entries =
        vec![Entry { name: format!("{name}/{program}"), file: prefix.join("bin").join(&program), executable: true }];
    let manual = files::list(&root.join("docs"))?.into_iter().map(|page| Path::new("docs").join(page));
    for path in ["LICENSE", "README.md", "CHANGELOG.md"].map(PathBuf::from).into_iter().chain(manual) {
        entries.push(Entry {
            name: format!("{name}/{}", files::portable(&path)),
            file: root.join(path),
            executable: false,
        });
    }
    let folder = args.output.as_ref().map_or_else(|| Ok(root.join("target/dist")), path::absolute)?;
    let path = folder.join(format!("{name}.zip"));
    archive::write(&path, &entries)?;
    println!("{}", path.display());
    Ok(())
}
