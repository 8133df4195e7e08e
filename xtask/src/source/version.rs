//! Telling whether a folder is a Godot that the patches can go into.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::files;
use crate::progress::step;

/// The version that the patches are made for and tested on.
pub const TESTED: &str = "4.6.3.stable";

/// Says so if the version is not the tested one. `what` names the source for the user.
pub fn check(folder: &Path, what: &str) -> Result<()> {
    let advice = "It must be the engine's source, with SConstruct at its top";
    for part in ["SConstruct", "version.py", "modules/gdscript"] {
        ensure!(folder.join(part).exists(), "{what} is not Godot: it has no {part}. {advice}");
    }
    let text = files::read_text(&folder.join("version.py"))?;
    let field = |name: &str| {
        let found = Regex::new(&format!(r#"(?m)^{name}\s*=\s*["']?([\w.-]+)"#)).unwrap().captures(&text)?;
        Some(found[1].to_owned())
    };
    let major = field("major").and_then(|major| major.parse::<u32>().ok());
    let major = major.with_context(|| format!("{what} is not Godot: its version.py has no `major`. {advice}"))?;
    let rest = ["minor", "patch", "status"].into_iter().filter_map(field);
    let version = rest.fold(major.to_string(), |version, part| format!("{version}.{part}"));
    ensure!(major >= 4, "{what} is Godot {version}, whose GDScript has another VM. Use Godot 4, at best {TESTED}");
    if version != TESTED {
        step!("Notice: {what} is Godot {version}, which is untested: gdjit is made for {TESTED}. Run `test` on it.");
    }
    Ok(())
}
