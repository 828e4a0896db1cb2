//! Capsules with no model.

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

#[test]
fn every_ecosystem_gives_its_purpose_entry_points_and_tests() {
    let home = Home::new("");
    let repo = home.repo("orchard");
    #[rustfmt::skip]
    let apps: [(&str, Files<'_>, &str); 9] = [
        ("rust", &[
            ("Cargo.toml", "[package]\nname = 'a'\ndescription = 'Weighs crates of apples'\n[dependencies]\naxum = '1'\n[[bin]]\npath = 'tools/scale.rs'"),
            ("tools/scale.rs", ""), ("src/main.rs", "mod tare;"), ("src/tare.rs", "//! Subtracts the empty crate.\n"), ("tests/weigh.rs", ""),
        ], "Weighs crates of apples. | service | tools/scale.rs src/main.rs | tests/weigh.rs | cargo test"),
        ("node", &[
            ("package.json", "\u{feff}{\"description\": \"Prints labels\",\r\n \"bin\": {\"a\": \"./dist/cli.js\"}, \"scripts\": {\"test\": \"vitest\"}}"),
            ("src/cli.ts", ""), ("src/cli.test.ts", ""), ("README.md", "[![CI is green today](a)](b)\r\n\r\nSticks barcodes onto every bottle.\r\n"),
        ], "Prints labels. Sticks barcodes onto every bottle. | program | src/cli.ts | src/cli.test.ts | npm test"),
        ("python", &[
            ("pyproject.toml", "[project]\ndescription = 'Add your description here'\nscripts.prune = 'prune.cli:main'"),
            ("src/prune/__init__.py", "\"\"\"Plans the winter pruning.\"\"\""), ("src/prune/cli.py", ""), ("tests/test_cli.py", ""), ("tests/conftest.py", ""),
        ], "Plans the winter pruning. | library with a command | src/prune/cli.py src/prune/__init__.py | tests/test_cli.py | pytest"),
        ("go", &[
            ("go.mod", "module example.com/frost/v2\n\nrequire github.com/go-chi/chi/v5 v5.0.0\n"),
            ("cmd/frostd/main.go", "// Frostd warns of cold nights.\npackage main"), ("internal/a/a_test.go", ""),
        ], "Frostd warns of cold nights. | service | cmd/frostd/main.go | internal/a/a_test.go | go test ./..."),
        ("java", &[
            ("pom.xml", "<project xmlns='http://maven.apache.org/POM/4.0.0'><description>Bills &amp; reminds the shops</description><properties><mainClass>a.Start</mainClass></properties></project>"),
            ("src/main/java/a/Start.java", ""), ("src/test/java/a/StartTest.java", ""),
        ], "Bills & reminds the shops. | program | src/main/java/a/Start.java | src/test/java/a/StartTest.java | mvn test"),
        ("docker", &[
            ("Dockerfile", "FROM python\nLABEL org.opencontainers.image.description=\"Opens the valves\"\nEXPOSE 80\nCMD [\"python\", \\\n \"/srv/water.py\"]"),
            ("water.py", ""), ("main.py", ""),
        ], "Opens the valves. | service | water.py |  | null"),
        ("handbook", &[("README.rst", "Handbook\n========\n\n.. image:: a b c\n\nHow the orchard is run.\n")],
         "How the orchard is run. | documentation |  |  | null"),
        ("loose", &[("backup.sh", "tar c ."), ("Makefile", "test:\n\ttrue")],
         "loose: program in shell, with Makefile, backup. | program | backup.sh |  | make test"),
        ("broken", &[("package.json", "{"), ("index.js", ""), ("README.md", README)],
         "Presses apples into cider. | program | index.js |  | null"),
    ];
    home.configure("[[workspaces]]\npath = '~/orchard'\napp_globs = ['*']");
    apps.iter().for_each(|(app, files, _)| plant(&repo.path.join(app), files));

    let mut window = home.window(&repo.path);
    for (app, _, expected) in apps {
        let capsule = window.capsule(app);
        let paths = |key: &str| {
            let paths: Vec<String> = serde_json::from_value(capsule[key].clone()).unwrap();
            paths
                .iter()
                .map(|path| path.strip_prefix(&format!("{app}/")).unwrap())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let text = |value: &Value| value.as_str().unwrap_or("null").to_owned();
        let row = [
            text(&capsule["purpose"]),
            text(&capsule["ai"]["role"]),
            paths("entrypoints"),
            paths("tests_hot"),
            text(&capsule["test_command"]),
        ];
        assert_eq!((row.join(" | ").as_str(), &capsule["written_by"]), (expected, &json!("local")));
    }
    let rust = window.capsule("rust");
    assert_eq!(
        rust["architecture"],
        json!({"flow": ["src/main.rs uses tare"], "key_modules": [{"path": "rust/src/tare.rs", "summary": "Subtracts the empty crate."}]})
    );
    assert_contains(&window.capsule("broken")["notes"], "package.json was not understood");

    let listed = window.data("workspace_list_apps", json!({}));
    assert_eq!(listed["apps"].as_array().unwrap().len(), apps.len());
    assert_contains(&listed["capsules"], "Opens the valves.");
    assert_eq!(
        window.data("workspace_list_entrypoints", json!({"app": "Go"})),
        json!({"app": "go", "entrypoints": ["go/cmd/frostd/main.go"]})
    );
    window.call("workspace_bootstrap", json!({})).fails_with("several apps");
    window.call("workspace_bootstrap", json!({"app": "pyhton"})).fails_with("Did you mean python?");
    assert!(!repo.path.join("rust/.capsule.json").exists());
}

#[test]
fn the_budgets_inside_and_outside_git_bound_what_is_read() {
    let home = Home::new("[capsules]\nbudget.max_files = 1\ngit_budget.max_bytes = 30");
    let (plain, repo) = (home.press("plain"), home.repo("repo"));
    write(plain.join("package.json"), "{}");
    plant(
        &repo.path,
        &[("README.md", "Presses apples into cider. And pears into perry."), ("main.py", "")],
    );

    let capsule = home.window(plain).capsule(".");
    assert_eq!(
        (&capsule["ai"]["evidence_paths"], &capsule["entrypoints"]),
        (&json!(["package.json"]), &json!(["main.py"]))
    );
    assert_eq!(home.window(&repo.path).capsule(".")["purpose"], "Presses apples into cider. And.");
}

#[test]
fn an_operator_can_replace_the_plugin_which_reads_one_app_and_writes_nothing() {
    let home = Home::new("");
    let root = home.folder("orchard");
    plant(
        &root,
        &[
            ("press/README.md", README),
            ("press/.env", ""),
            ("other/README.md", README),
            ("crash/a.py", ""),
        ],
    );
    let mut window = home.window(&root);
    assert_eq!(window.capsule("press")["purpose"], "Presses apples into cider.");

    home.configure(&format!("[plugins.capsule]\npath = '{}'", guest("probe").display()));
    let capsule = window.capsule("press");
    assert_eq!(
        (&capsule["purpose"], &capsule["entrypoints"]),
        (&json!("own, other, write: [true, false, false]"), &json!(["press/README.md"]))
    );
    let listed = window.data("workspace_list_apps", json!({}));
    assert_eq!(listed["apps"], json!(["other", "press"]));
    assert_contains(&listed["problems"], "failed on crash");

    home.configure(&format!("[plugins.capsule]\npath = '{}'", guest("echo").display()));
    window.call("workspace_bootstrap", json!({"app": "press"})).fails_with("does not export");
    window.call("workspace_search_semantic", json!({"query": "cider"})).ok();
}

#[test]
fn a_purpose_helps_search_to_choose_the_app() {
    let home = Home::new("");
    let root = home.folder("orchard");
    for (app, purpose) in [("a", "Sells cider"), ("b", "Waters the trees")] {
        plant(
            &root.join(app),
            &[
                ("retry.py", "def retry(): pass"),
                (".capsule.json", &json!({"purpose_hint": purpose}).to_string()),
            ],
        );
    }
    let mut window = home.window(&root);
    window.data("workspace_list_apps", json!({}));
    for (query, expected) in
        [("retry when selling cider", "a/retry.py"), ("retry when watering", "b/retry.py")]
    {
        assert_eq!(
            window.data("workspace_search_semantic", json!({"query": query}))["items"][0]["path"],
            expected
        );
    }
}
