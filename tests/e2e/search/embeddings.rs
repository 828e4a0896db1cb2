//! Search by meaning, with the real model.

use std::fs;

use super::plant;
use crate::support::*;

const FILES: &[(&str, &str)] = &[
    (
        "a.py",
        "def check_password(user, secret):\n    \"\"\"Lets a user log in if the credentials are right.\"\"\"\n",
    ),
    ("b.py", "def draw_chart(values):\n    \"\"\"Plots the figures as coloured bars.\"\"\"\n"),
    ("c.py", "def retry(request):\n    \"\"\"Sends it again after a network timeout.\"\"\"\n"),
];

fn embedded(home: &Home, workspace: &str) -> Value {
    home.json(&["index", "--wait", "--workspace", workspace])["embedded"].take()
}

fn stored_vector_bytes(home: &Home) -> u64 {
    fs::read_dir(home.toolbay.join("cache/search-v1/vectors"))
        .unwrap()
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum()
}

#[test]
fn the_three_modes_match_on_what_they_say() {
    let home = Home::new("").with_model();
    plant(&home.folder("app"), FILES);
    assert_eq!(embedded(&home, "app"), 3);
    let mut window = home.window(home.root.join("app"));
    let mut ask = |query: &str, mode: &str| {
        window.search(json!({"query": query, "mode": mode}))["items"].take()
    };

    assert_eq!(ask("where is authentication handled?", "bm25"), json!([]));
    for mode in ["semantic", "hybrid"] {
        let best = &ask("where is authentication handled?", mode)[0];
        assert_eq!([&best["path"], &best["reason"]], ["a.py", "meaning"]);
        assert_eq!(ask("graph visualisation", mode)[0]["path"], "b.py");
    }
    for (mode, has_words, has_meaning) in
        [("bm25", true, false), ("semantic", false, true), ("hybrid", true, true)]
    {
        let best = &ask("network timeout", mode)[0];
        assert_eq!(
            (&best["path"], best["bm25"] != 0.0, best["semantic"] != 0.0),
            (&json!("c.py"), has_words, has_meaning)
        );
    }
    assert_eq!(
        window.search(json!({"query": "recipe for apple pie", "min_score": 0.3}))["items"],
        json!([])
    );
}

#[test]
fn vectors_are_kept_by_content_across_restarts_branches_and_worktrees() {
    let home = Home::new("").with_model();
    let repo = home.repo("app");
    repo.commit("first", FILES);
    embedded(&home, "app");
    repo.git("switch --quiet --create side");
    repo.commit("second", &[("b.py", "def parse_date(text):\n    pass\n")]);
    let mut window = home.window(&repo);
    // Nobody waits for this one: it is made in the background.
    eventually("the edit is embedded", || {
        window.search(json!({"query": "calendar", "mode": "semantic"}))["items"][0]["preview"]
            .to_string()
            .contains("parse_date")
    });
    let stored = stored_vector_bytes(&home);

    home.run(&["daemon", "stop"]);
    repo.git("switch --quiet main");
    repo.git("worktree add --quiet ../linked side");
    assert_eq!(window.search(json!({"query": "graph visualisation"}))["items"][0]["path"], "b.py");
    assert_eq!([embedded(&home, "app"), embedded(&home, "linked")], [3, 3]);
    assert_eq!(stored_vector_bytes(&home), stored);
}

#[test]
fn the_cap_goes_to_recent_apps_and_to_source_and_the_rest_is_still_found() {
    let home = Home::new("search.max_embedded_chunks = 0").with_model();
    let root = home.folder("all");
    for (number, path) in
        ["one/a.py", "two/README.md", "two/tests/a.py", "two/z/z.py"].into_iter().enumerate()
    {
        write(root.join(path), format!("needle{number} = 1\n"));
    }
    let mut window = home.window(&root);
    window.search(json!({"query": "needle", "app": "two"}));
    home.configure("search.max_embedded_chunks = 1");
    assert_eq!(embedded(&home, "all"), 1);

    assert_eq!(
        column(&window.search(json!({"query": "needle", "mode": "semantic"}))["items"], "path"),
        ["two/z/z.py"]
    );
    let result = window.search(json!({"query": "needle0"}));
    assert_eq!(
        (&result["items"][0]["path"], &result["index"]["embeddings_pending"]),
        (&json!("one/a.py"), &json!(0))
    );
    assert_contains(&result["index"]["notes"], "max_embedded_chunks");
}

#[test]
fn the_model_can_be_switched_off_or_replaced_and_a_bad_one_is_named() {
    let home = Home::new("search.embeddings = false").with_model();
    plant(&home.folder("app"), FILES);
    let mut window = home.window(home.root.join("app"));
    let mut notes = || window.search(json!({"query": "retry"}))["index"]["notes"].to_string();
    assert_contains(notes(), "embeddings = false");
    assert_eq!(embedded(&home, "app"), 0);

    home.configure("[search]\nmodel = '~/model'\ndocument_prefix = 'passage: '");
    assert_contains(notes(), "model/model.onnx does not exist");
    let standard = home.toolbay.join("assets/all-MiniLM-L6-v2");
    write(home.root.join("model/model.onnx"), "not a model");
    fs::copy(standard.join("tokenizer.json"), home.root.join("model/tokenizer.json")).unwrap();
    assert_eq!(embedded(&home, "app"), 0);
    assert_contains(notes(), "cannot be loaded");

    fs::copy(standard.join("onnx/model_quantized.onnx"), home.root.join("model/model.onnx"))
        .unwrap();
    assert_eq!(embedded(&home, "app"), 3);
    let stored = stored_vector_bytes(&home);
    home.configure("");
    assert_eq!(embedded(&home, "app"), 3);
    assert_eq!(
        stored_vector_bytes(&home),
        2 * stored,
        "one model's vectors were taken for another's"
    );
}
