//! Intents, symbols, tests and owners.

use super::*;

#[test]
fn an_intent_brings_the_code_that_bears_on_it_to_the_front() {
    let home = Home::new("");
    let root = home.press("press");
    plant(
        &root,
        &[
            ("bottle.py", &"def fill_bottle(): pass\n".repeat(50)),
            ("yeast.py", "def ferment(): pass"),
            ("tests/test_bottle.py", "fill_bottle()"),
            ("tests/test_slow.py", "import yeast"),
            ("tests/test_yeast.py", "ferment()"),
        ],
    );
    let mut window = home.window(&root);
    let plain = window.capsule(".");
    assert!(
        plain["architecture"]["key_modules"][0]["path"] == "bottle.py"
            && plain["relevant"].is_null()
    );

    let steered = window.data("workspace_bootstrap", json!({"intent": "make fermenting faster"}));
    let firsts = [
        &steered["relevant"][0]["path"],
        &steered["architecture"]["key_modules"][0]["path"],
        &steered["tests_hot"][0],
    ];
    assert_eq!(firsts, ["yeast.py", "yeast.py", "tests/test_yeast.py"]);
    let tests = window.data("workspace.tests_for", json!({"app": "yeast.py"}));
    assert_eq!(tests["tests"], json!(["tests/test_yeast.py", "tests/test_slow.py"]));
    assert_eq!(window.data("workspace_tests_for", json!({}))["test_count"], 3);
}

#[test]
fn a_file_is_outlined_with_real_definitions_at_any_size() {
    let home = Home::new("");
    let root = home.folder("press");
    let python = "\u{feff}\"\"\"def not_this(): pass\"\"\"\r\nLIMIT = 3\r\n\r\nclass Press:\r\n    @property\r\n    def force(self):\r\n        return 1\r\n";
    let huge: String =
        (0..300_000).map(|number| format!("fn step_{number}() {{\n    work();\n}}\n")).collect();
    plant(
        &root,
        &[
            ("a.py", python),
            ("huge.rs", &huge),
            ("line.js", &"x".repeat(3 << 20)),
            ("a.bin", "\0"),
            (".env", "SECRET=1"),
            ("src/a.rb", "def press\nend"),
        ],
    );
    std::os::unix::fs::symlink(".env", root.join("innocent.py")).unwrap();
    std::os::unix::fs::symlink("../.gitconfig", root.join("out.py")).unwrap();
    let mut window = home.window(&root);
    let mut describe = |path: &str| window.call("workspace_describe_symbol", json!({"path": path}));

    let outline = describe("./a.py").ok().0["structuredContent"].take();
    assert_eq!(
        outline["defs"],
        json!([
            {"name": "LIMIT", "kind": "variable", "line": 2, "end_line": 2, "signature": "LIMIT = 3"},
            {"name": "Press", "kind": "class", "line": 4, "end_line": 7, "signature": "class Press:"},
            {"name": "force", "kind": "function", "line": 6, "end_line": 7, "parent": "Press", "signature": "def force(self):"},
        ])
    );
    assert!(outline["head"].as_str().unwrap().starts_with("\"\"\"def not_this"));
    assert_contains(
        describe(root.join("src/a.rb").to_str().unwrap()).ok().text(),
        r#""name":"press","kind":"function","line":1"#,
    );

    let outline = describe("huge.rs").ok().0["structuredContent"].take();
    assert_eq!(
        (&outline["defs"][399]["name"], &outline["defs"][399]["line"]),
        (&json!("step_399"), &json!(1198))
    );
    assert_contains(&outline["notes"], "first 8 MiB");
    assert!(describe("line.js").ok().text().len() < 1000);
    for (path, why) in [
        ("a.bin", "not text"),
        ("src", "not a file"),
        ("Press", "workspace_search_semantic"),
        (".env", "withheld"),
        ("innocent.py", "withheld"),
        ("out.py", "outside"),
        ("../.gitconfig", "outside"),
    ] {
        describe(path).fails_with(why);
    }
}

#[test]
fn owners_come_from_the_codeowners_of_the_repository() {
    let home = Home::new("");
    let repo = home.repo("orchard");
    home.press("orchard/apps/press");
    plant(
        &repo.path,
        &[
            (
                ".github/CODEOWNERS",
                "\u{feff}* @all\r\n/apps/press/ @pressers\r\n*.md @writers # docs\r\n",
            ),
            ("CODEOWNERS", "* @ignored"),
        ],
    );

    let mut window = home.window(repo.path.join("apps/press"));
    let owners = window.data("workspace_owners", json!({"path": "README.md"}));
    assert_eq!(
        owners,
        json!({"path": "README.md", "owners": ["@writers"], "source": ".github/CODEOWNERS", "lines": [3]})
    );
    assert_eq!(
        window.data("workspace_owners", json!({"path": "not/yet.py"}))["owners"],
        json!(["@pressers"])
    );
    assert_eq!(window.capsule(".")["owners"], json!(["@pressers"]));
    window.call("workspace_owners", json!({"path": ".."})).fails_with("outside");
    assert_eq!(
        home.window(&repo.path).data("workspace_owners", json!({}))["owners"],
        json!(["@all"])
    );

    home.configure("[personas.developer]\ndeny_paths = ['CODEOWNERS']");
    assert_eq!(
        window.data("workspace_owners", json!({})),
        json!({"path": ".", "owners": [], "source": null, "lines": []})
    );
}
