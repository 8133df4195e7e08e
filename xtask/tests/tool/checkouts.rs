//! `--godot-dir` and `cargo xtask patch`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::command_line::BUILD;
use crate::fixture::{Fixture, HOOKED_SOURCE, VM, VM_SOURCE, assert_mentions};

const APPLY: &str = "patch --apply --godot-dir fork";
const REVERT: &str = "patch --revert --godot-dir fork";
const REFRESH: &str = "patch --refresh --godot-dir fork";
const FORK_VM: &str = "fork/modules/gdscript/vm.cpp";
const HOOK_FILE: &str = "project/patches/hooks/10-vm.patch";

fn forked() -> Fixture {
    let fixture = Fixture::buildable();
    fixture.write_godot("fork");
    fixture.write("fork/core/object.h", "class Object {\n\tint id;\n};\n");
    fixture.commit("fork");
    fixture
}

#[test]
fn a_link_that_leads_nowhere_stops_no_build() {
    let fixture = forked();
    for link in ["fork/core/.#object.h", "project/patches/hooks/.#10-vm.patch"] {
        std::os::unix::fs::symlink("someone@somewhere.1", fixture.path(link)).unwrap();
    }
    let tree = fixture.succeeds("tree --godot-dir fork");
    let tree = std::path::Path::new(tree.lines().find(|line| line.starts_with('/')).unwrap());
    assert_eq!(fs::read_to_string(tree.join(VM)).unwrap(), patched_source());
}

fn patched_source() -> String {
    HOOKED_SOURCE.replace("leave", "hurry")
}

#[track_caller]
fn check_round_trip(source: &[u8], patched: &[u8]) {
    let fixture = forked();
    fixture.write(FORK_VM, source);
    fixture.write("fork/modules/gdscript/untracked.txt", "mine");
    fs::set_permissions(fixture.path(FORK_VM), fs::Permissions::from_mode(0o750)).unwrap();
    let before = fixture.snapshot("fork");
    fixture.succeeds(APPLY);
    assert_eq!(fs::read(fixture.path(FORK_VM)).unwrap().escape_ascii().to_string(), patched.escape_ascii().to_string());

    let once = fixture.snapshot("fork");
    assert_mentions(&fixture.succeeds(APPLY), &["patched already"]);
    assert_eq!(fixture.snapshot("fork"), once);

    fixture.write("fork/modules/gdscript/jit/gen/libgdjit.a", "built");
    fixture.succeeds(REVERT);
    assert_eq!(fixture.snapshot("fork"), before);
    assert_eq!(fs::metadata(fixture.path(FORK_VM)).unwrap().permissions().mode() & 0o777, 0o750);
    assert_mentions(&fixture.succeeds(REVERT), &["is not patched"]);
}

#[test]
fn applying_twice_is_harmless_and_reverting_gives_back_the_same_bytes() {
    let forms: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        // A three-way merge, in a file with CRLF.
        |text| text.replace("enter", "arrive").replace('\n', "\r\n").into(),
        |text| format!("\u{feff}// Fork\n{text}// End").into(),
        |text| [b"// Caf\xe9\n", text.as_bytes()].concat(),
    ];
    for form in forms {
        check_round_trip(&form(VM_SOURCE), &form(&patched_source()));
    }
    check_round_trip(VM_SOURCE.replace("leave();\n", "leave();\r\n").as_bytes(), patched_source().as_bytes());
}

#[test]
fn a_patched_checkout_has_the_compiler_and_needs_nothing_outside_it() {
    let fixture = forked();
    fixture.succeeds(APPLY);
    for file in ["SCsub", "compiler/Cargo.lock", "compiler/jit-core/src/lib.rs"] {
        assert!(fixture.path("fork/modules/gdscript/jit").join(file).is_file(), "{file}");
    }
    let here = fixture.path("").display().to_string();
    assert!(fixture.snapshot("fork").values().flatten().all(|bytes| !String::from_utf8_lossy(bytes).contains(&here)));
}

#[test]
fn a_commit_takes_the_whole_compiler_despite_godots_ignore_rules_and_no_build_product() {
    let fixture = forked();
    fixture.write("fork/.gitignore", "x64/\n[Aa][Rr][Mm]64/\n");
    let sources = ["ssa-backend/src/x64/select/mod.rs", "ssa-backend/src/arm64/mod.rs"];
    sources.iter().for_each(|file| fixture.write(&format!("project/{file}"), ""));
    fixture.succeeds(APPLY);
    for product in ["gen/ffi.h", "compiler/target/built"] {
        fixture.write(&format!("fork/modules/gdscript/jit/{product}"), "");
    }
    fixture.commit("fork");
    let committed = fixture.git("fork", "ls-files");
    assert_mentions(&committed, &sources);
    assert!(!committed.contains("/gen/") && !committed.contains("/target/"), "{committed}");
}

#[test]
fn work_done_after_applying_survives_a_revert() {
    let fixture = forked();
    fixture.succeeds(&format!("{APPLY} --no-fast-paths"));
    fixture.edit(FORK_VM, "decode();\n", "mine();\ndecode();\n");
    fixture.write("fork/modules/gdscript/jit/notes.txt", "mine");
    assert_mentions(&fixture.succeeds(&format!("{APPLY} --no-fast-paths")), &["patched already"]);
    fixture.succeeds(REVERT);
    assert_eq!(fixture.read(FORK_VM), VM_SOURCE.replace("decode", "mine();\ndecode"));
    assert_eq!(fixture.read("fork/modules/gdscript/jit/notes.txt"), "mine");
}

#[test]
fn edits_to_our_lines_and_files_are_never_lost() {
    for (file, old) in [(FORK_VM, "hook"), ("fork/modules/gdscript/jit/SCsub", "glue")] {
        let fixture = forked();
        fixture.succeeds(APPLY);
        fixture.edit(file, old, "mine");
        let before = fixture.snapshot("fork");
        fixture.write("project/patches/module/newer.cpp", "");
        for command in [REVERT, APPLY] {
            fixture.fails(command, &[&file["fork/".len()..], "been edited", "--refresh"]);
            assert_eq!(fixture.snapshot("fork"), before);
        }
    }
}

#[test]
fn a_conflict_or_a_file_in_the_way_changes_nothing() {
    for (file, cause) in [(FORK_VM, "hunk 1"), ("fork/modules/gdscript/jit/SCsub", "in the way")] {
        let fixture = forked();
        fixture.write(file, VM_SOURCE.replace("decode", "translate"));
        let before = fixture.snapshot("fork");
        fixture.fails(APPLY, &[cause, "No file has been changed"]);
        assert_eq!(fixture.snapshot("fork"), before);
    }
    forked().fails("patch --apply --source debian", &["--godot-dir"]);
}

#[test]
fn a_newer_gdjit_replaces_an_older_in_a_clone_with_other_line_endings() {
    let fixture = forked();
    fixture.write("project/patches/module/older.cpp", "old\n");
    fixture.succeeds(APPLY);
    fixture.commit("fork");
    fixture.git("", "clone --config core.autocrlf=true fork clone");
    fixture.edit(HOOK_FILE, "+hook", "+better_hook");
    fs::remove_file(fixture.path("project/patches/module/older.cpp")).unwrap();
    fixture.succeeds("patch --apply --godot-dir clone --no-fast-paths");
    assert_eq!(
        fixture.read(&format!("clone/{VM}")),
        HOOKED_SOURCE.replace("hook", "better_hook").replace('\n', "\r\n")
    );
    assert!(!fixture.path("clone/modules/gdscript/jit/older.cpp").exists());
}

#[test]
fn hooks_that_git_has_reset_are_put_back() {
    let fixture = forked();
    fixture.succeeds(APPLY);
    fixture.git("fork", "checkout .");
    fixture.succeeds(APPLY);
    assert_eq!(fixture.read(FORK_VM), patched_source());
}

#[test]
fn a_build_reads_a_checkout_patched_or_not_and_never_writes_to_it() {
    let fixture = forked();
    fixture.write("fork/core/uncommitted.h", "mine");
    fixture.write("fork/bin/godot", "their own build");
    fixture.write("fork/profile.gdbuild", "");
    for _ in 0..2 {
        let before = fixture.snapshot("fork");
        fixture.succeeds(&format!("{BUILD} --godot-dir fork -- build_profile=profile.gdbuild"));
        fixture.succeeds(&format!("{BUILD} --godot-dir fork --stock"));
        assert_eq!(fixture.snapshot("fork"), before);
        let tree = "cache/trees/checkout-patched-headless";
        assert_eq!(fixture.read(&format!("{tree}/{VM}")), patched_source());
        assert_eq!(fixture.read(&format!("{tree}/core/uncommitted.h")), "mine");
        assert!(!fixture.path(tree).join("bin/godot").exists());
        assert_eq!(fixture.read(&format!("cache/trees/checkout-stock-headless/{VM}")), VM_SOURCE);
        fixture.succeeds(APPLY);
    }
}

#[test]
fn a_refresh_without_edits_rewrites_nothing() {
    let fixture = forked();
    fixture.succeeds(APPLY);
    let before = fixture.snapshot("project");
    assert_mentions(&fixture.succeeds(REFRESH), &["Files rewritten: 0"]);
    assert_eq!(fixture.snapshot("project"), before);
}

#[test]
fn a_refresh_gives_each_edit_to_its_patch_and_the_result_applies() {
    let fixture = forked();
    fixture.succeeds(APPLY);
    fixture.edit(FORK_VM, "hook();\n", "hook(frame);\nrecord();\n");
    fixture.edit(FORK_VM, "hurry", "rush");
    fixture.edit("fork/core/object.h", "\tint id;\n", "\tint id;\n\tint jit;\n");
    fixture.write("fork/modules/gdscript/jit/new.cpp", "new\r\n");
    fixture.write("fork/modules/gdscript/jit/gen/ffi.h", "built");
    fixture.write("fork/modules/gdscript/jit/compiler/jit-core/src/lib.rs", "fn edited() {}\n");
    let edited = [FORK_VM, "fork/core/object.h"].map(|file| fixture.read(file));

    let before = fixture.snapshot("project");
    fixture.fails(REFRESH, &["no patch edits core/object.h", "--into"]);
    fixture.fails(&format!("{REFRESH} --into patches/hooks/20-object.patch"), &["--purpose"]);
    assert_eq!(fixture.snapshot("project"), before);
    fixture.succeeds(&format!("{REFRESH} --into patches/hooks/20-object.patch --purpose Marks."));

    let hook = fixture.read(HOOK_FILE);
    assert!(hook.starts_with("Lets the JIT see each instruction.\n\ndiff") && !hook.contains("rush"), "{hook}");
    assert_mentions(&hook, &["+hook(frame);\n+record();\n"]);
    assert_mentions(&fixture.read("project/patches/fast-paths/10-vm.patch"), &["-leave();\n+rush();\n"]);
    assert_mentions(&fixture.read("project/patches/hooks/20-object.patch"), &["Marks.\n", "+\tint jit;\n"]);
    assert_eq!(fixture.read("project/patches/module/new.cpp"), "new\n");
    assert_eq!(fixture.read("project/jit-core/src/lib.rs"), "fn edited() {}\n");
    assert!(!fixture.path("project/patches/module/gen").exists());

    fixture.succeeds(REVERT);
    assert_eq!(fixture.git("fork", "status --porcelain"), "");
    fixture.succeeds(APPLY);
    assert_eq!([FORK_VM, "fork/core/object.h"].map(|file| fixture.read(file)), edited);
}

#[test]
fn a_refresh_keeps_the_hooks_small_and_the_projects_own_edits() {
    let fixture = forked();
    fixture.succeeds(APPLY);
    fixture.edit(FORK_VM, "hook();\n", &"hook();\n".repeat(351));
    fixture.fails(REFRESH, &["351 lines, over 350"]);

    fixture.write(FORK_VM, patched_source());
    fixture.write("project/patches/module/SCsub", "newer");
    fixture.succeeds(REFRESH);
    fixture.write("fork/modules/gdscript/jit/SCsub", "other");
    fixture.fails(REFRESH, &["both", "patches/module/SCsub"]);
    fixture.edit(HOOK_FILE, "+hook", "+newer");
    fixture.fails(REFRESH, &["patches have changed"]);
    assert_eq!(fixture.read("project/patches/module/SCsub"), "newer");
}
