//! Shows compiled code to people and to profilers.

use std::io::Write;

use super::Runtime;
use super::function::{Code, Function};
use crate::engine::Address;
use crate::translate::{EntryKind, Notes};

impl Runtime {
    /// Prints IR or assembly, with names in place of addresses.
    pub(super) fn dump(&self, title: &str, function: &Function, code: &Code, listing: &str, notes: &Notes) {
        let name_of = |word: &str| {
            let number = word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| i64::from_str_radix(digits, 16));
            let address = number.ok().filter(|address| address.unsigned_abs() > u32::MAX.into())?;
            notes.symbols.get(&address).or(self.abi.symbols.get(&address))
        };
        let mut text = format!("{title} {} ({})\n", function.name, entry_name(&code.kind));
        for piece in listing.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
            let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            match name_of(word) {
                Some(name) => text.extend(["@", name, &piece[word.len()..]]),
                None => text.push_str(piece),
            }
        }
        // A closed output is no reason to stop the game.
        let _ = writeln!(std::io::stdout(), "{text}end");
    }
}

fn entry_name(kind: &EntryKind) -> String {
    match kind {
        EntryKind::Frame { ip, .. } => format!("frame at {ip}"),
        EntryKind::Engine { .. } => "engine call".into(),
        EntryKind::Direct(_) => "direct call".into(),
    }
}

/// A function's name for people, on one line.
pub fn describe(source: &str, line: u32, name: &str) -> String {
    format!("{source}:{line} {name}").replace(char::is_control, " ")
}

pub fn describe_version(function: &Function, kind: &EntryKind) -> String {
    format!("{} ({})", describe(&function.source, function.line, &function.name), entry_name(kind))
}

/// `perf` looks for this file by the process's id.
pub fn add_to_perf_map(address: Address, size: usize, name: &str) {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    if let Ok(mut map) = std::fs::File::options().create(true).append(true).open(path) {
        let _ = map.write_all(format!("{address:x} {size:x} {name}\n").as_bytes());
    }
}
