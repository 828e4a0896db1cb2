//! Git's reads, on a repository that gix makes. `git::agreement` holds them against the git program.

use std::path::Path;

use gix::objs::Tree;
use gix::objs::tree::{Entry, EntryKind};

use crate::support::*;

/// Commits `.env` and `src/main.py`, and checks them out.
fn commit(root: &Path, message: &str, code: &str) {
    let repository = gix::open(root).or_else(|_| gix::init(root)).unwrap();
    let entry =
        |kind: EntryKind, name: &str, oid| Entry { mode: kind.into(), filename: name.into(), oid };
    let file = |name, text: &str| {
        entry(EntryKind::Blob, name, repository.write_blob(text).unwrap().into())
    };
    let tree = |entries| repository.write_object(Tree { entries }).unwrap().detach();
    let source = entry(EntryKind::Tree, "src", tree(vec![file("main.py", code)]));
    let top = tree(vec![file(".env", "the secret"), source]);

    let author = gix::actor::SignatureRef {
        name: "Tester".into(),
        email: "tester@example.com".into(),
        time: "1700000000 +0100",
    };
    repository.commit_as(author, author, "HEAD", message, top, repository.head_id().ok()).unwrap();
    repository
        .index_from_tree(&top)
        .unwrap()
        .write(Default::default(), Default::default())
        .unwrap();
    plant(root, &[(".env", "the secret"), ("src/main.py", code)]);
}

#[test]
fn history_and_changes_are_read_with_slashes_and_without_denied_files() {
    let home = Home::new("");
    let root = home.folder("app");
    commit(&root, "Start", "one\n");
    commit(&root, "Go on", "one\ntwo\n");
    plant(&root, &[("src/main.py", "one\ntwo\nthree\n"), ("src/new.py", ""), (".env", "changed")]);
    let window = &mut home.window(&root);

    let status = window.data("git_status", json!({}));
    assert_eq!(column(&status["unstaged"], "path"), ["src/main.py"]);
    assert_eq!([&status["untracked"], &status["staged"]], [&json!(["src/new.py"]), &json!([])]);
    assert_eq!(
        column(&window.data("git_log", json!({}))["commits"], "subject"),
        ["Go on", "Start"]
    );
    let diff = window.data("git_diff", json!({"file": Path::new("src").join("main.py")}));
    assert_eq!(column(&diff["files"], "path"), ["src/main.py"]);
    assert_contains(&diff["files"][0]["patch"], "+three");
    let blamed = window.data("git_blame", json!({"file": root.join("src/main.py")}));
    assert_eq!(blamed["hunks"].as_array().unwrap().len(), 3);

    let first = |file: &str| json!({"file": file, "commit": "HEAD~1"});
    assert_eq!(window.data("git_read_file", first("src/main.py"))["content"], "one\n");
    window.call("git_read_file", first(".ENV")).fails_with("deny_paths");
    let inner = home.window(root.join("src")).data("git_status", json!({}));
    assert_eq!(column(&inner["unstaged"], "path"), ["main.py"]);
}
