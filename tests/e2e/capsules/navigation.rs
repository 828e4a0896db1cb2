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
    symlink(".env", root.join("innocent.py")).unwrap();
    symlink("../.gitconfig", root.join("out.py")).unwrap();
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
        ("Press", "workspace_find_symbol"),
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

#[test]
fn gitlab_reads_a_path_at_any_depth_and_has_exclusions() {
    let home = Home::new("");
    let rules = "* @all\ninternal/README.md @docs\n";
    let excluding = format!("{rules}!pom.xml\n*.xml @xml\n[Build]\n/api/pom.xml @build");
    for (number, (files, path, expected)) in [
        (vec![("CODEOWNERS", rules)], "a/internal/README.md", "@all"),
        (vec![(".gitlab/CODEOWNERS", rules)], "a/internal/README.md", "@docs"),
        (vec![("CODEOWNERS", rules), (".gitlab-ci.yml", "")], "a/internal/README.md", "@docs"),
        (vec![("CODEOWNERS", &excluding)], "a/internal/README.md", "@docs"),
        (vec![("CODEOWNERS", &excluding)], "web/pom.xml", ""),
        (vec![("CODEOWNERS", &excluding)], "api/pom.xml", "@build"),
    ]
    .into_iter()
    .enumerate()
    {
        let repo = home.repo(&format!("repo-{number}"));
        plant(&repo.path, &files);
        let owners = home.window(&repo).data("workspace_owners", json!({"path": path}));
        assert_eq!(owners["owners"], Value::from_iter(expected.split_whitespace()), "{number}");
    }
}

#[test]
fn a_files_tests_are_named_for_it_import_it_or_use_its_symbols_in_any_package() {
    let home = Home::new("");
    let root = home.folder("mono");
    plant(
        &root,
        &[
            ("packages/client/package.json", "{}"),
            ("packages/client/src/loader.ts", "export class Fetcher {}\nexport function load() {}"),
            ("packages/client/src/image-loader.ts", ""),
            ("packages/client/test/image-loader.test.ts", ""),
            (
                "packages/client/test/preloader.test.ts",
                "// The loader's Fetcher\nyaml.load('loader')",
            ),
            ("packages/server/package.json", "{}"),
            ("packages/server/src/loader.ts", ""),
            ("packages/server/test/loader.test.ts", "import x from '../src/loader'"),
            ("packages/server/test/boot.test.ts", "const x = require('../src/loader.js')"),
            ("packages/tests/package.json", "{}"),
            ("packages/tests/loader.test.ts", "import { load } from '../client/src/loader'"),
            (
                "packages/tests/start.test.ts",
                "import {\n  load,\n} from \"../client/src/loader.js\"",
            ),
            ("packages/tests/whole.test.ts", "import * as all from 'client'\nnew all.Fetcher()"),
            ("packages/tests/other.test.ts", "import { loader } from 'webpack'"),
        ],
    );
    let mut window = home.window(&root);
    let found = window.data("workspace_tests_for", json!({"app": "packages/client/src/loader.ts"}));
    let expected =
        ["loader", "start", "whole"].map(|name| format!("packages/tests/{name}.test.ts"));
    assert_eq!(found["tests"], json!(expected));
}

#[test]
fn a_dot_in_a_files_name_is_no_ending_and_a_folder_may_be_named_for_its_tests() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("src/user.ts", ""),
            ("src/user.model.ts", ""),
            ("tests/a.test.ts", "import { x } from '../src/user.model'"),
            ("Shop/Cart.cs", "class Cart {}"),
            ("Shop.Tests/Facts.cs", "class Facts { Cart cart; }"),
        ],
    );
    let mut window = home.window(&root);
    for (file, expected) in [
        ("src/user.ts", json!([])),
        ("src/user.model.ts", json!(["tests/a.test.ts"])),
        ("Shop/Cart.cs", json!(["Shop.Tests/Facts.cs"])),
    ] {
        assert_eq!(window.data("workspace_tests_for", json!({"app": file}))["tests"], expected);
    }
}
