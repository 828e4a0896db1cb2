//! The index follows its folder, across restarts and damage.

use std::fs;
use std::path::PathBuf;

use super::plant;
use crate::support::*;

fn indexes(home: &Home) -> Vec<PathBuf> {
    fs::read_dir(home.toolbay.join("cache/search-v1/indexes"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn edits_renames_deletions_and_checkouts_show_with_or_without_watches() {
    for config in ["", "search.max_watches = 1"] {
        let home = Home::new(config);
        let repo = home.repo("app");
        repo.commit("first", &[("src/a.py", "apple\n"), ("src/deep/b.py", "berry\n")]);
        repo.git("switch --quiet --create side");
        let mut window = home.window(&repo);
        window.expect_files("apple", &["src/a.py"]);
        let notes = window.search(json!({"query": "apple"}))["index"]["notes"].to_string();
        assert_eq!(notes.contains("max_watches"), !config.is_empty(), "{notes}");

        repo.write("src/a.py", "melon\n");
        window.expect_files("melon", &["src/a.py"]);
        window.expect_files("apple", &[]);
        fs::rename(repo.path.join("src"), repo.path.join("lib")).unwrap();
        window.expect_files("berry", &["lib/deep/b.py"]);
        repo.write("lib/deep/new/c.py", "cherry\n");
        window.expect_files("cherry", &["lib/deep/new/c.py"]);
        fs::remove_dir_all(repo.path.join("lib/deep")).unwrap();
        repo.write("lib/deep/again.py", "berry\n");
        window.expect_files("berry cherry", &["lib/deep/again.py"]);
        repo.write("lib/deep/again.py", "grape\n");
        window.expect_files("grape", &["lib/deep/again.py"]);

        repo.commit("second", &[]);
        repo.git("switch --quiet main");
        window.expect_files("apple berry melon grape", &["src/a.py", "src/deep/b.py"]);
        assert_eq!(window.search(json!({"query": "apple"}))["index"]["files"], 2);
    }
}

#[test]
fn a_restart_reads_only_what_changed_meanwhile() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("same.py", "apple\n"),
            ("blob", "\0"),
            ("empty", ""),
            ("edited.py", "berry\n"),
            ("removed.py", "apple\n"),
        ],
    );
    let index = || home.json(&["index", "--wait", "--workspace", "app"])["files_read"].take();
    assert_eq!(index(), 5);
    home.kill_daemon();
    assert_eq!(index(), 0);

    home.run(&["daemon", "stop"]);
    // With its old size and time, as some tools leave a file.
    let time = root.join("edited.py").metadata().unwrap().modified().unwrap();
    plant(&root, &[("edited.py", "apple\n"), ("added.py", "apple\n")]);
    fs::File::open(root.join("edited.py")).unwrap().set_modified(time).unwrap();
    fs::remove_file(root.join("removed.py")).unwrap();
    assert_eq!(index(), 2);
    home.window(&root).expect_files("apple", &["added.py", "edited.py", "same.py"]);
}

#[test]
fn a_damaged_or_deleted_index_is_built_again() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(&root, &[("a.py", "apple\n")]);
    let mut window = home.window(&root);
    type Case = (&'static str, fn(&mut Vec<u8>));
    let damages: [Case; 3] = [
        ("json", Vec::clear),
        ("idx", |bytes| bytes[3] ^= 0xff),
        ("term", |bytes| bytes.truncate(9)),
    ];
    for (ending, damage) in damages {
        window.expect_files("apple", &["a.py"]);
        home.run(&["daemon", "stop"]);
        let files = fs::read_dir(indexes(&home)[0].join("segments-v2"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        for file in files.filter(|file| file.extension().is_some_and(|end| end == ending)) {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
    }
    window.expect_files("apple", &["a.py"]);
    assert_eq!(home.log().matches("built anew").count(), 3, "{}", home.log());

    home.run(&["daemon", "stop"]);
    window.expect_files("apple", &["a.py"]);
    // The daemon may be writing there.
    eventually("it is deleted", || {
        fs::remove_dir_all(home.toolbay.join("cache/search-v1")).is_ok()
    });
    plant(&root, &[("b.py", "apple\n")]);
    window.expect_files("apple", &["a.py", "b.py"]);
}

#[test]
fn the_index_of_a_vanished_workspace_is_removed() {
    let home = Home::new("");
    for name in ["stays", "goes"] {
        plant(&home.folder(name), &[("a.py", "apple\n")]);
        home.json(&["index", "--wait", "--workspace", name]);
    }
    home.run(&["daemon", "stop"]);
    fs::remove_dir_all(home.root.join("goes")).unwrap();
    assert_eq!(home.json(&["index", "--wait", "--workspace", "stays"])["files_read"], 0);
    eventually("one index is left", || indexes(&home).len() == 1);
}

#[test]
fn a_folder_that_is_replaced_or_a_rule_outside_it_does_not_leave_results_stale() {
    let home = Home::new("");
    let repo = home.repo("orchard");
    let root = repo.path.join("press");
    plant(&root, &[("a.py", "needle"), ("b.py", "needle")]);
    let mut window = home.window(&root);
    window.expect_files("needle", &["a.py", "b.py"]);

    write(repo.path.join(".git/info/exclude"), "a.py");
    window.expect_files("needle", &["b.py"]);
    // As a repository of dotfiles has it. Its rules are not for a project inside.
    write(repo.path.join(".gitignore"), "*");
    window.expect_files("needle", &["a.py", "b.py"]);

    std::fs::remove_dir_all(&root).unwrap();
    window.expect_files("needle", &[]);
    write(root.join("c.py"), "needle");
    window.expect_files("needle", &["c.py"]);
    assert!(!window.search(json!({"query": "needle"})).to_string().contains("not watched"));
}

#[test]
fn a_file_that_never_stops_changing_keeps_nobody_waiting() {
    let home = Home::new("").with_model();
    let root = home.folder("press");
    write(root.join("a.py"), "needle");
    let waiting = std::thread::spawn({
        let mut index = home.toolbay(&["index", "--wait", "--workspace", "press"]);
        move || index.output().unwrap().status
    });
    let mut count = 0;
    eventually("index --wait ends", || {
        count += 1;
        write(root.join("counter.txt"), format!("tick {count}"));
        waiting.is_finished()
    });
    assert!(waiting.join().unwrap().success());
}
