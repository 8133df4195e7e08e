//! Patching a tree, and keeping it up to date.

use std::fs;

use anyhow::Result;
use xtask::overlay::Overlay;
use xtask::patch::Series;
use xtask::tree::Tree;

use crate::fixture::{Fixture, HOOK, HOOKED_SOURCE, VM, VM_SOURCE, assert_fails_with};

fn hooked() -> Fixture {
    let fixture = Fixture::new();
    fixture.write_godot("godot");
    fixture.write_godot("release");
    fixture.write("project/hooks/10-vm.patch", HOOK);
    fixture.write("module/glue.cpp", "glue\n");
    fixture
}

fn update(fixture: &Fixture) -> Result<Tree> {
    let mut overlay = Overlay::on(&fixture.path("godot"));
    overlay.apply_series(&Series::read(&fixture.project(), &["hooks"])?, &|| Ok(fixture.path("release")))?;
    overlay.add_folder(&fixture.path("module"), "jit")?;
    Tree::update(&fixture.path("tree"), &overlay)
}

fn vm(fixture: &Fixture) -> String {
    fixture.read(&format!("tree/{VM}"))
}

#[track_caller]
fn check(source: &str, patch: &str, expected: &str) {
    let fixture = hooked();
    fixture.write(&format!("godot/{VM}"), source);
    fixture.write("project/hooks/10-vm.patch", patch);
    update(&fixture).unwrap();
    assert_eq!(vm(&fixture), expected);
    assert_eq!(fixture.read(&format!("godot/{VM}")), source);
}

#[track_caller]
fn check_refused(patch: &str, cause: &str) {
    let fixture = hooked();
    fixture.write("project/hooks/10-vm.patch", patch);
    assert_fails_with(update(&fixture), &["10-vm.patch", cause]);
}

#[test]
fn a_patch_edits_the_tree_and_not_the_source() {
    check(VM_SOURCE, HOOK, HOOKED_SOURCE);
}

#[test]
fn a_patch_from_a_windows_checkout_gives_the_same_bytes() {
    check(VM_SOURCE, &HOOK.replace('\n', "\r\n"), HOOKED_SOURCE);
}

#[test]
fn a_patch_needs_no_index_line_and_no_final_newline() {
    check(VM_SOURCE, HOOK.replace("index 1111111..2222222 100644\n", "").trim_end(), HOOKED_SOURCE);
}

#[test]
fn a_hunk_follows_code_that_has_moved() {
    let other = "other();\n".repeat(40);
    check(&format!("{other}{VM_SOURCE}"), HOOK, &format!("{other}{HOOKED_SOURCE}"));
}

#[test]
fn hunks_follow_code_that_has_changed_its_order() {
    let fixture = hooked();
    fixture.write(&format!("release/{VM}"), format!("{VM_SOURCE}first();\nsecond();\n"));
    fixture.write(&format!("godot/{VM}"), format!("first();\nsecond();\n{VM_SOURCE}"));
    fixture.write("project/hooks/10-vm.patch", format!("{HOOK}@@ -6,2 +7,3 @@\n first();\n+count();\n second();\n"));
    update(&fixture).unwrap();
    assert_eq!(vm(&fixture), format!("first();\ncount();\nsecond();\n{HOOKED_SOURCE}"));
}

#[test]
fn a_hunk_whose_context_has_changed_is_merged_three_ways() {
    let drift = |text: &str| text.replace("enter", "arrive").replace("execute();\n", "new_opcode();\nexecute();\n");
    check(&drift(VM_SOURCE), HOOK, &drift(HOOKED_SOURCE));
}

#[test]
fn a_merge_tells_a_hunks_place_from_a_nearer_copy_of_its_lines() {
    let fixture = hooked();
    let (head, copy) = ("a();\nb();\nc();\nd();\ne();\n", "enter();\nfetch();\ndecode();\nexecute();\n");
    fixture.write(&format!("release/{VM}"), format!("{head}{VM_SOURCE}"));
    fixture.write(&format!("godot/{VM}"), format!("new();\n{copy}{head}{VM_SOURCE}"));
    fixture.write("project/hooks/10-vm.patch", HOOK.replace("-1,4 +1,5", "-6,4 +6,5"));
    update(&fixture).unwrap();
    assert_eq!(vm(&fixture), format!("new();\n{copy}{head}{HOOKED_SOURCE}"));
}

#[test]
fn one_of_two_like_places_is_not_hooked_in_the_others_stead() {
    let fixture = hooked();
    let second = HOOK.split_at(HOOK.find("@@").unwrap()).1.replace("-1,4 +1,5", "-6,4 +7,5");
    fixture.write("project/hooks/10-vm.patch", format!("{HOOK}{second}"));
    fixture.write(&format!("release/{VM}"), VM_SOURCE.repeat(2));
    fixture.write(&format!("godot/{VM}"), format!("moved();\n{}", VM_SOURCE.repeat(2)));
    update(&fixture).unwrap();
    assert_eq!(vm(&fixture), format!("moved();\n{}", HOOKED_SOURCE.repeat(2)));
    fixture.write(&format!("godot/{VM}"), VM_SOURCE.replace("decode", "translate") + VM_SOURCE);
    assert_fails_with(update(&fixture), &["hunk 1", "conflicts"]);
}

#[test]
fn a_last_line_without_a_newline_can_be_edited() {
    let no_newline = "\\ No newline at end of file";
    let hunk = format!("@@ -5 +6 @@\n-leave();\n{no_newline}\n+depart();\n{no_newline}\n");
    check(VM_SOURCE.trim_end(), &format!("{HOOK}{hunk}"), HOOKED_SOURCE.replace("leave", "depart").trim_end());
}

#[test]
fn patches_apply_in_name_order() {
    let fixture = hooked();
    fixture.write(
        "project/hooks/20-more.patch",
        HOOK.replace("+hook", "+more").replace(" fetch", " hook").replace(" enter", " fetch"),
    );
    update(&fixture).unwrap();
    assert_eq!(vm(&fixture), HOOKED_SOURCE.replace("hook();\n", "hook();\nmore();\n"));
}

#[test]
fn unusable_patches_are_refused_with_the_cause() {
    check_refused("Only words.\n", "no `diff --git` line");
    check_refused(&HOOK.replace("+1,5", "+1,9"), "hunk");
    check_refused(&HOOK.replace("vm.cpp", "gone.cpp"), "modules/gdscript/gone.cpp: Godot has no such file");
    check_refused(
        "diff --git a/new b/new\nnew file mode 100644\nindex 0000000..2222222\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+x\n",
        "patches/module/",
    );
}

#[test]
fn a_conflict_is_explained_and_leaves_the_tree_as_it_was() {
    let fixture = hooked();
    update(&fixture).unwrap();
    fixture.write(&format!("godot/{VM}"), VM_SOURCE.replace("decode", "translate"));
    assert_fails_with(update(&fixture), &["10-vm.patch", VM, "hunk 1", "Lets the JIT see each instruction."]);
    assert_eq!(vm(&fixture), HOOKED_SOURCE);
}

#[test]
fn removed_patches_and_files_are_undone_and_build_products_stay() {
    let fixture = hooked();
    update(&fixture).unwrap();
    fixture.write("tree/jit/gen/library.a", "built");
    fs::remove_file(fixture.path("project/hooks/10-vm.patch")).unwrap();
    fs::remove_file(fixture.path("module/glue.cpp")).unwrap();
    update(&fixture).unwrap();
    assert_eq!(vm(&fixture), VM_SOURCE);
    assert!(!fixture.path("tree/jit/glue.cpp").exists());
    assert_eq!(fixture.read("tree/jit/gen/library.a"), "built");
}

#[test]
fn only_a_change_of_content_rewrites_a_file() {
    let fixture = hooked();
    let first = update(&fixture).unwrap();
    fixture.write_godot("godot");
    let touched = update(&fixture).unwrap();
    assert_eq!((touched.changed, &touched.fingerprint), (0, &first.fingerprint));

    fixture.write("module/glue.cpp", "more glue\n");
    let edited = update(&fixture).unwrap();
    assert_eq!(edited.changed, 1);
    assert_ne!(edited.fingerprint, first.fingerprint);
}

#[test]
fn a_damaged_tree_is_mended() {
    let fixture = hooked();
    update(&fixture).unwrap();
    fixture.write(&format!("tree/{VM}"), "ent");
    fs::remove_file(fixture.path("tree/SConstruct")).unwrap();
    assert_eq!(update(&fixture).unwrap().changed, 2);
    assert_eq!(vm(&fixture), HOOKED_SOURCE);
}
