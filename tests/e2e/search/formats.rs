//! Files that are not plain UTF-8 source, and folders that are hidden.

use super::*;

#[test]
fn a_notebook_is_its_code_and_prose_on_the_lines_that_the_file_has_them() {
    let home = Home::new("");
    let root = home.folder("app");
    let image = "iVBOR/pixels+".repeat(800_000);
    let notebook = json!({"metadata": {"kernelspec": {"name": "python3"}}, "cells": [
        {"cell_type": "markdown", "source": ["# Yield by orchard\n", format!("![](data:image/png;base64,{})", &image[..900])]},
        {"cell_type": "code", "outputs": [{"data": {"image/png": image}}], "source": ["def harvest():\n", "    return \"ripe\""]},
    ]});
    let saved = format!("{notebook:#}");
    plant(&root, &[("a.ipynb", &saved), ("one-line.ipynb", &notebook.to_string())]);
    let mut window = home.window(&root);
    for word in ["orchard", "ripe"] {
        window.expect_files(word, &["a.ipynb", "one-line.ipynb"]);
    }
    for word in ["kernelspec", "pixels", "cell_type"] {
        assert_eq!(window.files_with(word), [""; 0], "{word}");
    }
    let found = window
        .data("workspace_find_symbol", json!({"name": "harvest", "path": "a.ipynb", "body": true}));
    let line = saved.lines().position(|line| line.contains("def harvest")).unwrap() + 1;
    assert_eq!(found["symbols"][0]["start_line"], line);
    assert_eq!(found["symbols"][0]["body"], "def harvest():\n    return \"ripe\"");
}

#[test]
fn a_file_that_is_not_utf8_is_named_until_it_is_saved_anew() {
    let home = Home::new("");
    let root = home.folder("app");
    write(root.join("latin.py"), b"def size(): return 'gr\xf6\xdfe'");
    write(root.join("wide.cs"), b"c\0l\0a\0s\0s\0");
    let mut window = home.window(&root);
    for _ in 0..2 {
        let found = window.search(json!({"query": "size"}));
        assert_eq!(found["items"][0]["symbol"], "size");
        assert_contains(&found["index"]["notes"], "latin.py is not UTF-8");
        assert_contains(&found["index"]["notes"], "wide.cs is not UTF-8");
        home.ok(&["daemon", "stop"]);
    }
    write(root.join("latin.py"), "def size(): return 'größe'");
    assert!(!window.search(json!({"query": "size"})).to_string().contains("latin.py is not"));
}

#[test]
fn clones_that_a_gitignore_hides_are_named_if_the_persona_may_see_them() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("Start", &[(".gitignore", "clones/\nbuild/"), ("build/a", ""), ("a.py", "pick")]);
    home.repo("app/clones/press").commit("Start", &[("press.py", "def squeeze(): pass")]);
    let mut window = home.window(&repo);
    let answers = |window: &mut Client| {
        [
            window.search(json!({"query": "squeeze"})),
            window.data("workspace_grep", json!({"pattern": "squeeze"})),
        ]
    };
    for answer in answers(&mut window) {
        assert_contains(
            answer,
            "A .gitignore hides repositories from the search, such as clones/press.",
        );
    }
    let inside = json!({"pattern": "squeeze", "path": "clones/press"});
    assert_eq!(window.data("workspace_grep", inside)["total"], 1);
    home.configure("[personas.developer]\ndeny_paths = ['press/']");
    assert!(answers(&mut window).iter().all(|answer| !answer.to_string().contains("press")));
}
