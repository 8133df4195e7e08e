//! `cargo xtask report` as a user runs it.

use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::{Fixture, assert_mentions};

fn function(name: &str, native_entries: u64, fields: Value) -> Value {
    let mut function = json!({
        "script": "res://a.gd", "name": name, "line": 3, "state": "compiled", "reason": null,
        "native_entries": native_entries, "stepped": [], "exits": [],
    });
    function.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    function
}

fn report(functions: &[Value]) -> Value {
    let totals = json!({ "compiled": 3, "interpreted": 1, "deopts": 502, "code_bytes": 1536, "compile_usec": 2500 });
    json!({ "disabled": null, "dropped_assumptions": [], "totals": totals, "functions": functions })
}

/// Gives standard output on success, and otherwise standard error.
fn run(content: Option<&str>, flags: &[&str]) -> Result<String, String> {
    let fixture = Fixture::new();
    if let Some(content) = content {
        fixture.write("report.json", content);
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_gdjit"));
    command.arg("report").arg(fixture.path("report.json")).args(flags).env("GDJIT_CACHE", fixture.path("cache"));
    let output = command.output().unwrap();
    assert!(!fixture.path("cache").exists(), "a report needs no cache, whose lock a build may hold");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn list(report: &Value, flags: &[&str]) -> String {
    run(Some(&report.to_string()), flags).unwrap()
}

#[test]
fn functions_are_listed_by_entries_then_exits_with_what_kept_them_slow() {
    let stepped = |line, opcode| json!({ "line": line, "opcode": opcode });
    let slow = json!({
        "stepped": [stepped(9, "CALL"), stepped(9, "CALL_RETURN"), stepped(9, "GET_NAMED"), stepped(4, "NOVEL")],
        "exits": [{ "reason": "type", "line": 6, "count": 500 }, { "reason": "unreached", "line": 7, "count": 2 }],
    });
    let functions = [
        function("inlined", 0, json!({})),
        function("huge", 0, json!({ "state": "interpreted", "reason": "too large" })),
        function("@implicit_new", 1, json!({ "line": 0 })),
        function("slow", 1, slow),
        function("hottest", 900, json!({})),
    ];
    let expected = "\
Functions: 3 compiled, 1 interpreted
Machine code: 1.5 KiB, made in 2.5 ms
Exits to the VM: 502

hottest (res://a.gd:3): 900 native entries, 0 exits

slow (res://a.gd:3): 1 native entry, 502 exits
    line 4: left to the VM: the instruction NOVEL
    line 6: 500 exits because a value had another type than before
    line 9: left to the VM: a call by name, reading a property

@implicit_new (res://a.gd): 1 native entry, 0 exits

huge (res://a.gd:3): 0 native entries, 0 exits
    interpreted: too large

inlined (res://a.gd:3): no entries from the engine or the VM, 0 exits
";
    assert_eq!(list(&report(&functions), &[]), expected);
    let short = list(&report(&functions), &["--top", "1"]);
    assert!(short.ends_with("900 native entries, 0 exits\n\n4 more, 2 with findings; --top 5 lists them all.\n"));
}

#[test]
fn a_run_without_machine_code_says_why() {
    let mut report = report(&[]);
    report["dropped_assumptions"] = json!(["borrowed objects"]);
    assert_mentions(&list(&report, &[]), &["given up: borrowed objects", "No function got warm."]);
    report["disabled"] = json!("it is switched off");
    assert_eq!(list(&report, &[]), "The JIT did not run: it is switched off\n");
}

#[test]
fn no_control_character_of_the_file_reaches_the_terminal() {
    let odd = "größe\u{1b}[2J\r\n\u{9b}\u{202e}";
    let fields = json!({
        "script": odd, "state": "interpreted", "reason": odd,
        "stepped": [{ "line": 1, "opcode": odd }], "exits": [{ "reason": odd, "line": 1, "count": 99 }],
    });
    let shown = r"größe\u{1b}[2J\r\n\u{9b}\u{202e}";
    assert_eq!(list(&report(&[function(odd, 1, fields)]), &[]).matches(shown).count(), 5);
    let malformed = report(&[function("f", 1, json!({ "state": odd }))]);
    assert_mentions(&run(Some(&malformed.to_string()), &[]).unwrap_err(), &[shown]);
}

#[test]
fn a_missing_or_malformed_file_is_named_with_the_cause() {
    assert_mentions(&run(None, &[]).unwrap_err(), &["cannot read", "report.json", "No such file"]);
    let whole = report(&[]).to_string();
    for (content, cause) in [
        ("", "EOF"),
        (&whole[..whole.len() - 1], "EOF"),
        ("Godot Engine", "line 1 column 1"),
        ("7", "expected an object with `totals` and `functions`"),
        (&whole.replace("totals", "sums"), "missing field `totals`"),
    ] {
        assert_mentions(&run(Some(content), &[]).unwrap_err(), &["report.json is not a JIT report", cause]);
    }
}
