//! Zip files, which Godot and every desktop system can open.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::files;

pub struct Entry {
    /// With `/` between folders.
    pub name: String,
    pub file: PathBuf,
    pub executable: bool,
}

pub fn write(path: &Path, entries: &[Entry]) -> Result<()> {
    files::replace_with(path, |file| {
        let mut zip = ZipWriter::new(file);
        for Entry { name, file, executable } in entries {
            let mut content = File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
            let options = SimpleFileOptions::default().unix_permissions(if *executable { 0o755 } else { 0o644 });
            zip.start_file(name, options)?;
            io::copy(&mut content, &mut zip)?;
        }
        zip.finish()?;
        Ok(())
    })
}
