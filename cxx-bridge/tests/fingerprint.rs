//! The fingerprint reader, on small C++ fixtures.

#[path = "../build/fingerprint/mod.rs"]
mod fingerprint;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, process};

const SOURCE: &str = r#"
#pragma once
#ifdef FINE
#define STEP 1
#else
#define STEP 8
#endif
#define GETTER(m_name) \
	int get_##m_name() { return m_name; }

struct Other;

struct [[nodiscard]] Pair : public Base<int> {
	static const int COUNT = 2;
	union {
		struct { float a; float b; };
		float both[2] = { 0 };
	};
	void (*hook)(int) = nullptr;
	struct Inner { long depth; };

public:
	float sum(float bias = 0.25f) const;
	float &operator[](int i) { return both[i]; }
	bool operator<(const Pair &p) const { return a < p.a; }
	int operator()(int i) const { return i + 11; }
	operator Other() const;
	Pair() : both{ 3, 4 }, hook(nullptr) { touch(); }
	~Pair() { release(); }
};

float Pair::sum(float bias) const {
	const char *text = "} // not a comment";
	char brace = '{';
#ifdef CHECKS
	check(a);
#endif
	return a + b + bias; // Adds.
}

Pair::operator Other() const { return Other(a); }
Pair operator*(float s, const Pair &p) { return scale(p, s); }

GETTER(width)
GETTER(height)

namespace Tools {
inline constexpr double HALF = 0.5;
int twice(int x) { return x * 2; }
float twice(float x) { return x + x; }
}

WARNINGS_PUSH
WARNINGS_IGNORE("shadow")

template <typename T, bool B = (1 > 0)>
class Box final {
	T *items = nullptr;
	T first() const;
};

template <typename T, bool B>
T Box<T, B>::first() const { return items[0]; }

template <>
class Box<bool> { unsigned bits : 7; };

void register_all() {
	bind(Pair, sum, 100);
	bind(Pair, other, 200);
}
"#;

const NAMES: &[&str] = &[
    "Box",
    "Box::first",
    "Box::{fields}",
    "GETTER",
    "Pair::Inner",
    "Pair::Pair",
    "Pair::operator Other",
    "Pair::operator()",
    "Pair::operator<",
    "Pair::operator[]",
    "Pair::sum",
    "Pair::{fields}",
    "Pair::~Pair",
    "STEP",
    "Tools::HALF",
    "Tools::twice",
    "[Pair,sum]",
    "operator*",
];

/// A directory that holds one source file.
struct Tree(PathBuf);

impl Tree {
    fn with(source: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("fingerprint-{}-{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(&path).unwrap();
        fs::write(path.join("pair.h"), source).unwrap();
        Self(path)
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).unwrap();
    }
}

fn drifted_in(source: &str) -> Vec<String> {
    let blank: String = NAMES.iter().map(|name| format!("{name} pair.h -\n")).collect();
    let list = fingerprint::refreshed(&Tree::with(SOURCE).0, &blank);
    fingerprint::drifted(&Tree::with(source).0, &list)
}

#[track_caller]
fn check(from: &str, to: &str, expected: &[&str]) {
    assert!(SOURCE.contains(from));
    assert_eq!(drifted_in(&SOURCE.replace(from, to)), expected);
}

#[test]
fn comments_layout_and_line_ends_do_not_count() {
    check("// Adds.", "/* Sums\n { */", &[]);
    check(" = ", "\t=   ", &[]);
    check("a + b", "a+\nb", &[]);
    check("\n", "\r\n", &[]);
}

#[test]
fn a_changed_function_drifts_alone() {
    check("a + b + bias", "a + bias + b", &["Pair::sum"]);
    check("not a comment", "still a string", &["Pair::sum"]);
    check("items[0]", "items[1]", &["Box::first"]);
    check("release();", "", &["Pair::~Pair"]);
}

#[test]
fn default_arguments_and_initialisers_count() {
    check("0.25f", "0.75f", &["Pair::sum"]);
    check("{ 3, 4 }", "{ 3, 5 }", &["Pair::Pair"]);
    check("touch();", "", &["Pair::Pair"]);
}

#[test]
fn operators_are_told_apart() {
    check("both[i]", "both[1 - i]", &["Pair::operator[]"]);
    check("a < p.a", "b < p.b", &["Pair::operator<"]);
    check("i + 11", "i", &["Pair::operator()"]);
    check("Other(a)", "Other(b)", &["Pair::operator Other"]);
    check("scale(p, s)", "p", &["operator*"]);
}

#[test]
fn overloads_and_specialisations_count_together() {
    check("x + x", "x", &["Tools::twice"]);
    check("int twice(", "long twice(long x) { return 0; }\nint twice(", &["Tools::twice"]);
    check("bits : 7", "bits : 6", &["Box", "Box::{fields}"]);
}

#[test]
fn fields_cover_layout_and_nothing_else() {
    check("float a; float b;", "float b; float a;", &["Pair::{fields}"]);
    check("void (*hook)(int) = nullptr;", "", &["Pair::{fields}"]);
    check("public Base<int>", "public Base<long>", &["Pair::{fields}"]);
    check("public:", "virtual void added();", &["Pair::{fields}"]);
    check("public:", "int added() const { return 1; }", &[]);
    check("COUNT = 2", "COUNT = 3", &[]);
    check("long depth", "int depth", &["Pair::Inner"]);
}

#[test]
fn macros_constants_and_conditions_count() {
    check("STEP 8", "STEP 9", &["STEP"]);
    check("ifdef FINE", "ifndef FINE", &["STEP"]);
    check("ifdef CHECKS", "if 0", &["Pair::sum"]);
    check("return m_name;", "return 0;", &["GETTER"]);
    check("GETTER(height)", "GETTER(depth)", &["GETTER"]);
    check("HALF = 0.5", "HALF = 0.6", &["Tools::HALF"]);
}

#[test]
fn a_registration_is_watched_without_its_neighbours() {
    check("100", "101", &["[Pair,sum]"]);
    check("200", "201", &[]);
}

#[test]
fn what_is_missing_has_drifted_even_after_a_refresh() {
    check("twice", "double_of", &["Tools::twice"]);
    let tree = Tree::with(SOURCE);
    let list = fingerprint::refreshed(&tree.0, "absent pair.h -\nPair gone.h -\n");
    assert_eq!(fingerprint::drifted(&tree.0, &list), ["Pair", "absent"]);
}

#[test]
fn a_file_cut_short_anywhere_is_read_without_a_fault() {
    for length in (0..SOURCE.len() - 100).step_by(7) {
        assert!(drifted_in(&SOURCE[..length]).contains(&"[Pair,sum]".to_owned()));
    }
}

#[test]
fn a_refresh_keeps_comments_and_files_are_listed_once() {
    let list = "# Why.\n\nPair pair.h -\nBox pair.h -\nf a.cpp -\n";
    assert!(fingerprint::refreshed(&Tree::with(SOURCE).0, list).starts_with("# Why.\n\nPair pair.h "));
    assert_eq!(fingerprint::files(list), ["a.cpp", "pair.h"]);
}

#[test]
#[should_panic(expected = "NAME FILE HASH")]
fn a_malformed_line_is_refused() {
    fingerprint::files("Pair pair.h\n");
}

#[test]
fn an_opcode_is_altered_by_its_own_block_or_its_macro_alone() {
    let vm = "#define OPCODE_TYPE_ADJUST(m_type) OPCODE(OPCODE_TYPE_ADJUST_##m_type) { adjust(); }
        void run() {
            OPCODE(OPCODE_CALL_ASYNC)
            OPCODE(OPCODE_CALL) { if (a) { call(); } }
            OPCODE(OPCODE_JUMP) { jump(); }
        }";
    let names = ["OPCODE_CALL_ASYNC", "OPCODE_CALL", "OPCODE_JUMP", "OPCODE_TYPE_ADJUST"];
    let list = fingerprint::refreshed(&Tree::with(vm).0, &names.map(|name| format!("{name} pair.h -\n")).concat());
    let altered = |old: &str| {
        let drifted = fingerprint::drifted(&Tree::with(&vm.replace(old, "other")).0, &list).join("\n");
        ["OPCODE_CALL_ASYNC", "OPCODE_CALL", "OPCODE_JUMP", "OPCODE_TYPE_ADJUST_INT"]
            .map(|opcode| fingerprint::is_altered(opcode, &drifted))
    };
    assert_eq!(altered("call"), [true, true, false, false]);
    assert_eq!(altered("jump"), [false, false, true, false]);
    assert_eq!(altered("adjust"), [false, false, false, true]);
    assert_eq!(altered("run"), [false; 4]);
}
