//! Notices when engine code that the compiler inlines is no longer what it was written against.
//!
//! Each line of a list is `NAME FILE HASH`; blank lines and `#` comments are skipped. A name is:
//!
//! | Name | Covers, within the file |
//! | --- | --- |
//! | `A::f`, `A::operator*`, `A::operator B` | every overload, with its declarations |
//! | `A`, `A::B` | a whole struct, class, union or enum, with its specialisations; or a variable |
//! | `A::{fields}` | a struct's bases, data members and aliases, but not its functions |
//! | `MACRO` | its definitions, and its uses outside functions |
//! | `OPCODE_X` | the VM's block after `OPCODE(OPCODE_X)` |
//! | `[a,b]` | every statement that holds these tokens in a row, such as a registration |
//!
//! The hash is over tokens and the `#if`s around them, so comments and layout do not count. What the
//! reader cannot find counts as drifted, which costs speed and never correctness.

mod source;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use source::Source;

/// Stands in a list for the hash of a body that was not found. It matches nothing.
const MISSING: &str = "missing";

/// The names whose code in `tree` is changed or missing, in order and without repeats.
pub fn drifted(tree: &Path, list: &str) -> Vec<String> {
    let hashes = current_hashes(tree, list);
    let changed = entries(list).filter(|entry| hashes.get(&entry.key()).is_none_or(|hash| hash != entry.hash));
    changed.map(|entry| entry.name.to_owned()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Whether the VM's code for `opcode` is among the `drifted` names, or made by a macro that is.
pub fn is_altered(opcode: &str, drifted: &str) -> bool {
    const FAMILIES: [(&str, &str); 3] = [
        ("OPCODE_ITERATE_BEGIN_PACKED_ARRAY", "OPCODE_ITERATE_BEGIN_PACKED_"),
        ("OPCODE_ITERATE_PACKED_ARRAY", "OPCODE_ITERATE_PACKED_"),
        ("OPCODE_TYPE_ADJUST", "OPCODE_TYPE_ADJUST_"),
    ];
    let family = FAMILIES.iter().find(|(_, prefix)| opcode.starts_with(prefix));
    drifted.lines().any(|name| name == family.map_or(opcode, |(definition, _)| definition))
}

/// The files that the list reads, relative to the tree.
pub fn files(list: &str) -> Vec<String> {
    entries(list).map(|entry| entry.file.to_owned()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The list with the hashes of `tree`.
pub fn refreshed(tree: &Path, list: &str) -> String {
    let hashes = current_hashes(tree, list);
    let refresh = |line| match Entry::parse(line) {
        Some(entry) => format!("{} {} {}\n", entry.name, entry.file, hashes.get(&entry.key()).map_or(MISSING, |h| h)),
        None => format!("{line}\n"),
    };
    list.lines().map(refresh).collect()
}

struct Entry<'a> {
    name: &'a str,
    file: &'a str,
    hash: &'a str,
}

impl<'a> Entry<'a> {
    /// # Panics
    /// On a malformed line: skipping it would leave its body unwatched.
    fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return None;
        }
        // From the right, since a conversion operator has a space in its name.
        let last_word = |text: &'a str| match text.trim_end().rsplit_once(char::is_whitespace) {
            Some((rest, word)) => (rest.trim_end(), word),
            None => panic!("a fingerprint is `NAME FILE HASH`, not `{line}`"),
        };
        let (rest, hash) = last_word(line);
        let (name, file) = last_word(rest);
        Some(Self { name, file, hash })
    }

    fn key(&self) -> (&'a str, &'a str) {
        (self.name, self.file)
    }
}

fn entries(list: &str) -> impl Iterator<Item = Entry<'_>> {
    list.lines().filter_map(Entry::parse)
}

fn current_hashes<'a>(tree: &Path, list: &'a str) -> HashMap<(&'a str, &'a str), String> {
    let mut by_file: HashMap<&str, Vec<Entry>> = HashMap::new();
    for entry in entries(list) {
        by_file.entry(entry.file).or_default().push(entry);
    }
    let mut hashes = HashMap::new();
    for (file, entries) in by_file {
        let Ok(bytes) = fs::read(tree.join(file)) else { continue };
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace("\\\n", "");
        let source = Source::read(&text);
        hashes.extend(entries.iter().filter_map(|entry| Some((entry.key(), source.hash(entry.name)?))));
    }
    hashes
}
