//! What a user adds to the SCons command.

use std::ffi::OsString;
use std::path::{self, Path};

use anyhow::{Result, ensure};

/// The options whose values are paths, which the user does not mean relative to a tree in the cache.
const PATH_OPTIONS: [&str; 3] = ["custom_modules", "build_profile", "profile"];

#[derive(Clone, Default)]
pub struct Custom {
    /// These take the place of the default options of the same names.
    pub options: Vec<String>,
    pub variables: Vec<(String, OsString)>,
}

impl Custom {
    /// A relative path is looked for in the current folder, and then in `checkout`.
    pub fn parse(arguments: &[String], checkout: Option<&Path>) -> Result<Self> {
        let resolve = |path: &str| -> Result<String> {
            // Godot expands this itself.
            if path.starts_with('~') {
                return Ok(path.to_owned());
            }
            let places = [Some(Path::new(path).to_owned()), checkout.map(|folder| folder.join(path))];
            let found =
                places.into_iter().flatten().find(|place| place.exists() || place.with_extension("py").is_file());
            let found = found.ok_or_else(|| anyhow::anyhow!("there is no {path}, which an option for SCons names"))?;
            Ok(path::absolute(found)?.display().to_string())
        };
        let mut options = Vec::new();
        for argument in arguments {
            ensure!(!argument.starts_with("target="), "name the target with --target, not with {argument}");
            options.push(match argument.split_once('=') {
                Some((name, value)) if PATH_OPTIONS.contains(&name) && !value.is_empty() => {
                    let paths = if name == "custom_modules" { value.split(',').collect() } else { vec![value] };
                    format!("{name}={}", paths.into_iter().map(resolve).collect::<Result<Vec<_>>>()?.join(","))
                }
                Some(("p", value)) => format!("platform={value}"),
                _ => argument.clone(),
            });
        }
        Ok(Self { options, variables: Vec::new() })
    }

    /// As in SCons, the last of an option's values counts.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.options.iter().rev().find_map(|option| option.strip_prefix(name)?.strip_prefix('='))
    }

    /// `defaults` without those that the user sets, and then the user's.
    pub fn after(&self, mut defaults: Vec<String>) -> Vec<String> {
        defaults.retain(|option| option.split_once('=').is_none_or(|(name, _)| self.value(name).is_none()));
        defaults.extend(self.options.iter().cloned());
        defaults
    }
}
