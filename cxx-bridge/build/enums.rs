//! The values of the engine's enums.
//!
//! The headers that declare them include files that only SCons generates. So each declaration is cut
//! out and given to bindgen alone, which leaves the counting and the arithmetic to Clang.

use std::path::Path;

use regex::Regex;

const ENUMS: [(&str, &str); 3] = [
    ("core/variant/variant.h", "Type"),
    ("core/variant/variant.h", "Operator"),
    ("modules/gdscript/gdscript_function.h", "Opcode"),
];

/// A Rust expression of type `&[(&str, i64)]`.
///
/// An opcode whose body has `drifted` gets a name that the compiler does not know, so its functions stay on the VM.
pub fn table(tree: &Path, drifted: &str) -> String {
    let mut header = String::new();
    for (file, name) in ENUMS {
        let declaration = Regex::new(&format!(r"(?s)\benum {name}\b[^{{;]*\{{.*?\}};")).expect("the pattern is valid");
        let source = super::read(&tree.join(file));
        header += declaration.find(&source).unwrap_or_else(|| panic!("{file} has no enum {name}")).as_str();
    }
    let bindings = bindgen::builder()
        .header_contents("enums.hpp", &header)
        .prepend_enum_name(false)
        .formatter(bindgen::Formatter::None)
        .generate()
        .expect("bindgen reads the engine's enums")
        .to_string();
    let constant = Regex::new(r"pub const (\w+)").expect("the pattern is valid");
    let row = |name: &str| {
        let mark = if super::fingerprint::is_altered(name, drifted) { " (altered)" } else { "" };
        format!("(\"{name}{mark}\", {name} as i64),")
    };
    let rows: String = constant.captures_iter(&bindings).map(|found| row(&found[1])).collect();
    format!("{{ {bindings} &[{rows}] }}")
}
