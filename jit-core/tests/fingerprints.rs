//! A lowering asks `is_current` about each engine body that it inlines. A name that the build does not
//! fingerprint would let that body change unnoticed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The string literals in `text`, which has no escaped quotes.
fn literals(text: &str) -> impl Iterator<Item = &str> {
    text.split('"').skip(1).step_by(2)
}

/// What follows each `start`, up to the next `end`.
fn spans<'a>(source: &'a str, start: &'a str, end: char) -> impl Iterator<Item = &'a str> {
    source.split(start).skip(1).filter_map(move |rest| rest.split(end).next())
}

/// The names that are passed to `is_current`, directly or from a list whose name ends in `BODIES`.
fn collect_names(path: &Path, names: &mut BTreeSet<String>) {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().for_each(|entry| collect_names(&entry.unwrap().path(), names));
    }
    let source = fs::read_to_string(path).unwrap();
    for argument in spans(&source, ".is_current(", ')') {
        let is_understood = argument == "body" || literals(argument).next().is_some();
        assert!(is_understood, "{}: cannot tell which body `{argument}` names", path.display());
    }
    for argument in spans(&source, ".are_current(", ')') {
        assert!(argument.ends_with("BODIES"), "{}: cannot tell which bodies `{argument}` names", path.display());
    }
    let places = spans(&source, ".is_current(", ')').chain(spans(&source, "BODIES: &[&str] =", ';'));
    names.extend(places.flat_map(literals).map(String::from));
}

#[test]
fn every_body_that_a_lowering_asks_about_is_fingerprinted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut named = BTreeSet::new();
    collect_names(&root.join("src/translate"), &mut named);
    assert!(named.contains("Object::callp") && named.contains("ArrayPrivate"), "the search finds only {named:?}");

    let list = fs::read_to_string(root.join("../cxx-bridge/fingerprints.txt")).unwrap();
    named.retain(|name| !list.lines().any(|line| line.rsplitn(3, ' ').nth(2) == Some(name)));
    assert!(named.is_empty(), "cxx-bridge/fingerprints.txt lacks {named:#?}");
}
