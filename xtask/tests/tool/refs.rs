//! `--ref`, `--pr`, `--repo` and `--extra-patch`, and the bases that `compare` finds for them.

use std::fs;

use crate::command_line::BUILD;
use crate::fixture::{Fixture, HOOKED_SOURCE, VERSION, VM, assert_mentions, run};

const TREE: &str = "cache/trees/commit-patched-headless";

/// Each commit has a file `mark`. Pull request 7 leaves master at "middle", whose commit is returned.
fn published() -> (Fixture, String) {
    let fixture = Fixture::buildable();
    fixture.write_godot("upstream");
    fixture.write("upstream/modules/gdscript/tests/scripts/one.gd", "");
    fixture.write("upstream/modules/gdscript/tests/scripts/one.out", "1\n");
    let mark = |text: &str| {
        fixture.write("upstream/mark", text);
        fixture.commit("upstream")
    };
    mark("first");
    fixture.git("upstream", "tag --annotate --message Release 4.6.3-stable");
    let middle = mark("middle");
    fixture.git("upstream", "checkout --detach");
    mark("draft");
    fixture.git("upstream", &format!("update-ref refs/pull/7/head {}", mark("pull")));
    fixture.git("upstream", "checkout master");
    mark("newest");
    (fixture, middle)
}

#[track_caller]
fn built_mark(fixture: &Fixture, options: &str) -> String {
    fixture.succeeds(&format!("{BUILD} {options}"));
    fixture.read(&format!("{TREE}/mark"))
}

#[test]
fn a_tag_a_branch_a_commit_and_a_pull_request_each_give_their_files() {
    let (fixture, middle) = published();
    assert_eq!(built_mark(&fixture, "--ref 4.6.3-stable"), "first");
    assert_eq!(built_mark(&fixture, "--ref master"), "newest");
    assert_eq!(built_mark(&fixture, &format!("--ref {}", &middle[..8])), "middle");
    assert_eq!(built_mark(&fixture, "--pr 7"), "pull");
    assert_eq!(built_mark(&fixture, &format!("--ref {middle}")), "middle");
    assert_mentions(&fixture.read(&format!("{TREE}/{VM}")), &["hook();"]);
}

#[test]
fn a_branch_is_followed_unless_offline() {
    let (fixture, _) = published();
    fs::rename(fixture.path("upstream"), fixture.path("fork")).unwrap();
    assert_eq!(built_mark(&fixture, "--repo fork"), "newest");
    for number in 0..5 {
        fixture.write("fork/mark", format!("pushed {number}"));
        fixture.commit("fork");
        fixture.succeeds("patch --check --repo fork");
    }
    assert_eq!(fs::read_dir(fixture.path("cache/commits")).unwrap().count(), 5, "four commits and their list");
    fixture.write("fork/mark", "unseen");
    fixture.commit("fork");
    assert_eq!(built_mark(&fixture, "--repo fork --offline"), "pushed 4");
    fixture.fails(&format!("{BUILD} --repo fork --offline --pr 7"), &["refs/pull/7/head", "without --offline"]);
}

#[test]
fn what_cannot_be_had_is_named_with_the_next_step() {
    let (fixture, _) = published();
    let fails = |options: &str, parts: &[&str]| fixture.fails(&format!("{BUILD} {options}"), parts);
    fails("--ref nothing", &["no tag, branch or commit `nothing`", "git ls-remote"]);
    fails("--ref abcdef12", &["no tag, branch or commit `abcdef12`"]);
    fails(&format!("--ref {}", "1".repeat(40)), &["no tag, branch or commit"]);
    fails("--pr 8", &["pull request 8", "git ls-remote"]);
    fails("--ref master:refs/heads/other", &["is not the name of"]);
    fails("--repo ./nowhere", &["cannot fetch from ./nowhere", "Check the URL"]);
    fails("--godot-dir nowhere", &["no folder nowhere"]);
    fails("--godot-dir project", &["project is not Godot", "SConstruct"]);
    fails("--extra-patch nowhere.patch", &["cannot read nowhere.patch"]);
    assert!(!fixture.path("cache/trees").exists());
}

#[test]
fn godot_3_is_refused_and_a_later_version_is_called_untested() {
    let (fixture, _) = published();
    assert!(!fixture.succeeds("patch --check --ref master").contains("untested"));
    fixture.write("upstream/version.py", VERSION.replace("minor = 6", "minor = 7"));
    fixture.commit("upstream");
    assert_mentions(&fixture.succeeds("patch --check --ref master"), &["Godot 4.7.3.stable, which is untested"]);
    fixture.write("upstream/version.py", VERSION.replace("major = 4", "major = 3"));
    fixture.commit("upstream");
    fixture.fails("patch --check --ref master", &["is Godot 3.6.3.stable", "Use Godot 4"]);
}

#[test]
fn an_extra_patch_may_be_a_mailed_series_that_adds_renames_and_removes_files() {
    let (fixture, _) = published();
    fixture.git("upstream", "checkout -b work");
    fixture.write("upstream/new file.txt", "one\n");
    fixture.write("upstream/empty", "");
    fixture.git("upstream", "mv modules/gdscript/tests/scripts/one.out moved.out");
    fixture.git("upstream", "rm mark");
    fixture.commit("upstream");
    fixture.write("upstream/new file.txt", "one\ntwo\n");
    fixture.edit(&format!("upstream/{VM}"), "enter", "arrive");
    fixture.commit("upstream");
    let mail = fixture.git("upstream", "format-patch --stdout master");

    for saved in [mail.clone(), format!("\u{feff}{}", mail.replace('\n', "\r\n"))] {
        fixture.write("work.patch", saved);
        fixture.succeeds(&format!("{BUILD} --ref master --extra-patch work.patch --no-fast-paths"));
        let tree = "cache/trees/commit-extra-jit-only-headless";
        assert_eq!(fixture.read(&format!("{tree}/{VM}")), HOOKED_SOURCE.replace("enter", "arrive"));
        let contents = ["new file.txt", "empty", "moved.out"].map(|name| fixture.read(&format!("{tree}/{name}")));
        assert_eq!(contents, ["one\ntwo\n", "", "1\n"]);
        assert!(!fixture.path(tree).join("mark").exists());
    }
    fixture.fails("patch --check --pr 7 --extra-patch work.patch", &["work.patch does not apply to mark", "--ref"]);
}

#[test]
fn an_extra_patch_cannot_leave_the_tree() {
    let (fixture, _) = published();
    let path = "../outside";
    let diff = format!("diff --git a/{path} b/{path}\nnew file mode 100644\nindex 0000000..2222222\n");
    fixture.write("out.patch", format!("{diff}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"));
    fixture.fails(&format!("{BUILD} --extra-patch out.patch"), &["outside Godot's folder"]);
}

/// Stand-ins for the engine and the runners, which all go by the `mark` of the engine's tree.
fn add_runners(fixture: &Fixture) {
    fixture.write_program("engine", r#"echo 1 > "$3/one.out""#);
    fixture.write("project/tests/engine-suite/exclusions.txt", "");
    fixture.write("project/benchmarks/programs/kernel/sieve.gd", "");
    let mark = "import sys, json, pathlib\nmark = (pathlib.Path(sys.argv[2]).parents[1] / 'mark').read_text()\n";
    let check = "entries = int('--mode=eager' in sys.argv)
report = {'functions': [{'script': 'res://cases/pow.gd', 'native_entries': entries}]}
pathlib.Path(sys.argv[4], 'pow.mode.json').write_text(json.dumps(report))
print('FAIL pow [off]: wrong output\\n0 passed, 1 failed' if mark == 'pull' else '1 passed, 0 failed')";
    fixture.write("project/tests/conformance/check.py", format!("{mark}{check}"));
    let compare = "run = {'best_ms': {'middle': 10, 'pull': 15}.get(mark, 1)}
print(json.dumps({'programs': [{'group': 'kernel', 'name': 'sieve', 'vm': {'best_ms': 90}, 'jit': run}]}))";
    fixture.write("project/benchmarks/compare.py", format!("{mark}{compare}"));
}

#[test]
fn a_pull_request_is_compared_with_the_commit_that_it_started_from() {
    let (fixture, middle) = published();
    add_runners(&fixture);
    let (summary, _) = run(&mut fixture.xtask("compare --pr 7 --target template_debug"), false);
    assert!(summary.starts_with("### GDScript on `pull request 7 ("), "{summary}");
    assert_mentions(&summary, &[&middle[..10], "Tests that break: 2", "- Conformance, JIT (template_debug): `pow`"]);
    assert_mentions(&summary, &["1 slower", "| kernel/sieve | 90.00 | 90.00 | +0.0% | 10.00 | 15.00 | **+50.0%** |"]);
    assert_mentions(&summary, &["| Godot's scripts, VM (template_debug) | 0 of 1 | 0 of 1 |", "Best of 12 or more"]);
}

#[test]
fn a_slow_spell_of_the_machine_is_no_verdict() {
    let (fixture, _) = published();
    add_runners(&fixture);
    let count = "log = pathlib.Path(sys.argv[0] + mark)\nprint(file=log.open('a'), flush=True)\nrun =";
    fixture.edit("project/benchmarks/compare.py", "run =", count);
    fixture.edit("project/benchmarks/compare.py", "15", "15 if len(log.read_text()) <= 5 else 10");
    let (summary, _) = run(&mut fixture.xtask("compare --pr 7 --target template_release"), false);
    assert_mentions(&summary, &["0 slower and 0 faster", "| 10.00 | 10.00 | +0.0% |", "Best of 6 or more"]);
}

#[test]
fn the_base_can_be_named_and_must_differ_from_the_change() {
    let (fixture, _) = published();
    add_runners(&fixture);
    let compare = "compare --target template_release --rounds 0 --source upstream";
    assert_mentions(&fixture.succeeds(&format!("{compare} --ref master --base 4.6.3-stable")), &["No test breaks"]);
    assert_eq!(fixture.read("cache/trees/commit-base-patched-headless/mark"), "first");
    fixture.fails(&format!("{compare} --ref 4.6.3-stable"), &["part of `HEAD` already", "--base"]);
    fixture.fails(compare, &["name a change"]);
    fixture.fails(&format!("{compare} --pr 7 --benchmark nothing"), &["no benchmark `nothing`"]);
    fixture.write("project/benchmarks/programs/kernel/sieve/part.gd", "");
    fixture.fails(&format!("{compare} --pr 7 --benchmark kernel/sieve,sieve,part"), &["no benchmark `part`"]);

    fixture.write("upstream/mark", "pull");
    fixture.write("fix.patch", fixture.git("upstream", "diff"));
    let (summary, _) = run(&mut fixture.xtask(&format!("{compare} --ref master --extra-patch fix.patch")), false);
    assert_mentions(&summary, &["+ fix.patch` against `master (", "Tests that break: 2"]);
}

#[test]
fn an_engine_that_stops_in_a_script_breaks_that_one_alone() {
    let (fixture, _) = published();
    add_runners(&fixture);
    let crash = r#"case "$0 $GDSCRIPT_JIT" in *commit-patched*eager) echo one.gd; exit 3;; esac"#;
    fixture.write_program("engine", &format!("{crash}\necho 1 > \"$3/one.out\""));
    let mut compare = fixture.xtask("compare --ref master --base 4.6.3-stable --target template_release --rounds 0");
    assert_mentions(&run(&mut compare, false).0, &["Tests that break: 1.", "stopped at one.gd (exit status: 3)"]);
}

#[test]
fn a_case_that_writes_no_report_adds_no_line_above_the_summary() {
    let (fixture, _) = published();
    add_runners(&fixture);
    fixture.edit("project/tests/conformance/check.py", "\npathlib.Path(", "\nif mark != 'pull': pathlib.Path(");
    let (summary, progress) = run(&mut fixture.xtask("compare --pr 7 --target template_release --rounds 0"), false);
    assert!(summary.starts_with("### GDScript"), "{summary}");
    assert_mentions(&progress, &["FAIL 1 cases ran, but 0 wrote a report"]);
}
