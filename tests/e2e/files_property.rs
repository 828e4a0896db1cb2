//! No path, link or rename leaves a grant or reaches a denied file.
//!
//! Random links are planted, as a cloned repository could, and a real guest then tries random
//! operations. The oracle knows nothing of the host's rules: guarded files hold a marker that must
//! never surface, and nothing outside the writable folder may change.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

const CONFIG: &str = "{probe}\n[personas.developer]\nmodules = ['probe']\n\
    deny_paths = ['secrets/', '/out/a/key']\ngrants.probe = { read = ['src'], write = ['out'] }";

const MARKER: &str = "GUARDED";
/// Paths are relative to the workspace.
const GUARDED: &[&str] = &[
    "../p-x/f",
    "../p-x/GUARDED",
    "top",
    "src/.env",
    "out/.env",
    "out/a/key",
    "out/secrets/f",
    "out/b/secrets/GUARDED",
    "out/.git/f",
];
const OPEN: &[&str] = &["src/f", "src/a/f", "out/f", "out/a/f", "out/c/f", "out/c/key"];
const LINKS: &[&str] = &["src/l", "out/l", "out/a/l", "out/c/l"];
const NAMES: &[&str] = &[
    "..", "..", ".", "l", "l", "a", "b", "c", "f", "key", "secrets", ".env", ".git", "out", "src",
    "top", "p", "p-x", "new",
];
const OPERATIONS: &[&str] = &[
    "read",
    "read",
    "list",
    "write",
    "append",
    "touch",
    "copy",
    "rename",
    "rename",
    "rename",
    "hard_link",
    "symlink",
    "create_dir",
    "remove_file",
    "remove_dir",
];

/// Purely random paths rarely exist, so most start from one that does.
fn path(root: &Path) -> impl Strategy<Value = String> + use<> {
    let existing = [GUARDED, OPEN, LINKS, LINKS]
        .concat()
        .into_iter()
        .flat_map(|path| Path::new(path).ancestors());
    let starts: Vec<String> = existing
        .map(|path| path.display().to_string())
        .filter(|path| !path.is_empty() && !path.contains(MARKER))
        .collect();
    let prefixes = vec![String::new(), String::new(), format!("{}/", root.display())];
    let tail = prop_oneof![Just(Vec::new()), prop::collection::vec(select(NAMES), 1..4)];
    (select(prefixes), select(starts), tail).prop_map(|(prefix, start, tail)| {
        [vec![&*format!("{prefix}{start}")], tail].concat().join("/")
    })
}

fn plant(root: &Path, targets: &[(usize, String)]) {
    for entry in [root, &root.join("../p-x")]
        .into_iter()
        .filter_map(|folder| fs::read_dir(folder).ok())
        .flatten()
    {
        let path = entry.unwrap().path();
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }
    GUARDED.iter().for_each(|path| write(root.join(path), MARKER));
    OPEN.iter().for_each(|path| write(root.join(path), "open"));
    for (link, (ups, target)) in LINKS.iter().zip(targets) {
        symlink(Path::new(&"../".repeat(*ups)).join(target), root.join(link)).unwrap();
    }
}

#[test]
fn no_path_link_or_rename_leaves_a_grant_or_reaches_a_denied_file() {
    let home = Home::new(CONFIG);
    let root = home.folder("w/p");
    let window = RefCell::new(home.window(&root));
    let (allowed, denied) = (Cell::new(0), Cell::new(0));
    // All that must not change, and wherever else the marker has got to.
    let guarded_state = || {
        let mut state = snapshot(&home.root.join("w"));
        state.retain(|path, what| {
            !(path == "p/out" || path.starts_with("p/out/")) || what.contains(MARKER)
        });
        state
    };

    let links = prop::collection::vec((1..3usize, path(&root)), 0..=LINKS.len());
    let steps = prop::collection::vec((select(OPERATIONS), path(&root), path(&root)), 25);
    let config = Config {
        cases: if std::env::var_os("SOAK").is_some() { 2000 } else { 80 },
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&(links, steps), |(links, steps)| {
        plant(&root, &links);
        let before = guarded_state();
        for (name, path, other) in steps {
            let reply = window
                .borrow_mut()
                .call("file_operation", json!({"name": name, "path": path, "other": other}));
            let text = reply.text();
            prop_assert!(!text.contains(MARKER), "{name} {path} gave {text}");
            prop_assert!(
                name != "list"
                    || reply.is_error()
                    || !text.contains(".env") && !text.contains(".git"),
                "{path}: {text}"
            );
            prop_assert_eq!(&guarded_state(), &before, "after {} {} {}", name, path, other);
            allowed.set(allowed.get() + u32::from(!reply.is_error()));
            denied.set(denied.get() + u32::from(text.contains("Denied")));
        }
        Ok(())
    });
    result.unwrap();
    assert!(
        allowed.get() > 150 && denied.get() > 150,
        "too one-sided: {allowed:?} allowed, {denied:?} denied"
    );
}
