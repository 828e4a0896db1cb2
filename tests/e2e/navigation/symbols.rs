//! `workspace_find_symbol` and `workspace_find_references`.

use std::fs;

use super::*;

const PRESS: &str = "class Press:\n    def run(self):\n        return squeeze()  # run\n\ndef run():\n    Press().run()\n";

#[test]
fn a_symbol_is_found_by_its_name_its_parent_its_kind_and_its_folder() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("a_tests/test_a.py", "def run(): pass"),
            ("press.py", &format!("\u{feff}{}", PRESS.replace('\n', "\r\n"))),
            ("src/mill.rs", "struct Mill { run: u8 }\nimpl Mill {\n    fn run() {}\n}"),
            ("src/job.lua", "function run()\nend"),
            ("notes.md", "def run():"),
        ],
    );
    let mut window = home.window(&root);
    for (arguments, expected) in [
        (
            json!({"name": "run"}),
            "press.py:2 press.py:5 src/mill.rs:3 a_tests/test_a.py:1 src/mill.rs:1 src/job.lua:1",
        ),
        (json!({"name": "Press.run"}), "press.py:2"),
        (json!({"name": "press.run"}), "press.py:5"),
        (json!({"name": " crate::Mill::run() ", "kind": "function"}), "src/mill.rs:3"),
        (json!({"name": "run", "kind": "Method"}), "press.py:2 src/mill.rs:3"),
        (json!({"name": "run", "kind": "field", "path": "src"}), "src/mill.rs:1"),
        (json!({"name": "squeeze"}), ""),
    ] {
        assert_eq!(window.symbols(arguments.clone()).join(" "), expected, "{arguments}");
    }
    let mut find = |arguments| window.call("workspace_find_symbol", arguments);
    assert_eq!(
        find(json!({"name": "Press.run", "body": true})).ok().0["structuredContent"]["symbols"],
        json!([{
            "name": "run", "kind": "function", "path": "press.py", "start_line": 2, "end_line": 3,
            "parent": "Press", "body": "    def run(self):\n        return squeeze()  # run",
        }])
    );
    assert_contains(find(json!({"name": "mill"})).ok().text(), "Did you mean Mill (struct)?");
    assert_contains(
        find(json!({"name": "run", "path": "src/job.lua"})).ok().text(),
        "\"guessed\":true",
    );
    find(json!({"name": "run", "kind": "thing"})).fails_with("method, class");
    find(json!({"name": " . "})).fails_with("The name is empty");
    find(json!({"name": "run", "path": "absent"})).fails_with("There is no absent");

    let found = window.data("workspace_find_references", json!({"name": "run"}));
    assert_eq!(
        found["references"],
        json!([{"path": "press.py", "line": 6, "text": "    Press().run()", "within": "run"}])
    );
    assert_contains(&found["notes"], "src/job.lua has the word");
}

#[test]
fn both_are_right_straight_after_an_edit() {
    let home = Home::new("");
    let root = home.folder("app");
    write(root.join("a.py"), "");
    let mut window = home.window(&root);
    for round in 0..12 {
        let path = if round % 2 == 0 { "a.py".into() } else { format!("new/{round}/b.py") };
        write(root.join(&path), format!("{}def step_{round}(): work()\n", "\n".repeat(round)));
        let place = [format!("{path}:{}", round + 1)];
        assert_eq!(window.symbols(json!({"name": format!("step_{round}")})), place);
        assert_eq!(window.references("work"), place);
        fs::remove_file(root.join(&path)).unwrap();
        assert_eq!(window.symbols(json!({"name": format!("step_{round}")})), [""; 0]);
    }
}

#[test]
fn what_the_index_lacks_is_parsed_for_the_call_and_what_is_too_large_is_named() {
    let home = Home::new("");
    let root = home.folder("app");
    let padded =
        |lines| format!("{}class Late {{\n  walk() {{ pick() }}\n}}", "// filler\n".repeat(lines));
    plant(
        &root,
        &[
            (".gitignore", "build/"),
            ("build/made.py", "def made(): pass"),
            ("large.js", &padded(60_000)),
            ("huge.js", &padded(300_000)),
        ],
    );
    let mut window = home.window(&root);
    assert_eq!(window.symbols(json!({"name": "made"})), [""; 0]);
    assert_eq!(window.symbols(json!({"name": "made", "path": "build"})), ["build/made.py:1"]);
    assert_eq!(window.symbols(json!({"name": "Late.walk"})), ["large.js:60002"]);
    assert_eq!(window.references("pick"), ["large.js:60002"]);
    eventually("it is indexed", || {
        let found = window.data("workspace_find_symbol", json!({"name": "absent"}));
        found.to_string().contains("Not all symbols of huge.js")
    });
    let found = window.data("workspace_find_references", json!({"name": "pick"}));
    assert_contains(&found["notes"], "huge.js has the word, and is left to workspace_grep");
}

#[test]
fn a_search_for_a_records_name_puts_its_definition_first_and_says_where_its_preview_is() {
    let home = Home::new("");
    let root = home.folder("app");
    let steps = "        Step();\n".repeat(30);
    let user = format!(
        "class Packer\n{{\n    Tray Fill(Tray a, Tray b)\n    {{\n{steps}        Weigh(new Tray(a));\n{steps}    }}\n}}\n"
    );
    plant(
        &root,
        &[
            ("Kinds.cs", "namespace Farm;\n\npublic record Tray(int Count);\n"),
            ("Packer.cs", &user),
        ],
    );
    let mut window = home.window(&root);
    assert_eq!(window.symbols(json!({"name": "Tray"})), ["Kinds.cs:3"]);
    let mut best = |query| {
        window.data("workspace_search_semantic", json!({"query": query}))["items"][0].take()
    };
    assert_eq!(best("Tray")["symbol"], "Tray");
    let hit = best("weigh");
    assert_eq!((&hit["symbol"], &hit["preview_start_line"]), (&json!("Packer.Fill"), &json!(33)));
    assert_eq!(hit["preview"], Vec::from_iter(user.lines().skip(32).take(10)).join("\n"));
}
