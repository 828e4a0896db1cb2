//! `.capsule.json`.

use std::fs;

use super::*;

#[test]
fn it_is_created_once_outside_git_where_the_persona_allows_and_causes_no_rebuild() {
    let home = Home::new("[[workspaces]]\npath = '~/reviewed'\npersona = 'reviewer'");
    let (plain, reviewed, searched) =
        (home.press("plain"), home.press("reviewed"), home.press("searched"));
    home.repo("versioned");
    let (versioned, linked) = (home.press("versioned"), home.press("linked"));
    symlink(home.root.join("elsewhere"), linked.join(".capsule.json")).unwrap();
    home.json(&["search", "cider", "--workspace", "searched"]);
    let mut windows = [&plain, &reviewed, &versioned, &linked].map(|folder| home.window(folder));
    windows.iter_mut().for_each(|window| _ = window.capsule("."));

    let file = plain.join(".capsule.json");
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap()["schema"], 1);
    linger();
    assert!(
        ![&reviewed, &versioned, &searched, &linked]
            .iter()
            .any(|folder| folder.join(".capsule.json").exists())
    );
    assert_eq!(
        home.telemetry("capsule_built", "workspace")
            .iter()
            .filter(|name| name.ends_with("plain"))
            .count(),
        1
    );

    write(&file, r#"{"purpose_hint": "Mine"}"#);
    windows[0].capsule_when(".", |capsule| capsule["purpose"] == "Mine");
    windows[0].data("workspace_bootstrap", json!({"force": true}));
    assert_eq!(fs::read_to_string(&file).unwrap(), r#"{"purpose_hint": "Mine"}"#);
    fs::remove_file(&file).unwrap();
    home.run(&["daemon", "stop"]);
    windows[0].capsule(".");
    assert!(!file.exists());
}

#[test]
fn its_hints_and_lists_are_honoured_and_can_only_narrow() {
    let home = Home::new("");
    let root = home.folder("orchard");
    let hints = json!({
        "schema": 1, "purpose_hint": "Sorts fruit", "intended_role": "sorter", "tags": ["fruit"], "owners": ["@sorters"],
        "entrypoints": ["./src\\belt.py", "../outside.py", ".env", "missing.py"], "important_paths": ["src/tiny/"],
        "indexing": {"include": ["src/**", "*.md", ".env", "../**"], "exclude": ["**/old/**"]}, "logs": {"include": false}, "ai": null,
    });
    let files = [
        "sort/src/belt.py",
        "sort/src/tiny/a.py",
        "sort/src/old/main.py",
        "sort/main.py",
        "sort/.env",
        "outside.py",
        "sort/go.mod",
    ];
    files.iter().for_each(|file| write(root.join(file), "needle"));
    write(root.join("sort/.capsule.json"), format!("\u{feff}{hints:#}").replace('\n', "\r\n"));

    let mut window = home.window(&root);
    let capsule = window.capsule("sort");
    let expected = json!([
        "Sorts fruit",
        "sorter",
        ["sort/src/belt.py"],
        "sort/src/tiny/a.py",
        ["fruit", "Python"],
        ["@sorters"]
    ]);
    let first_module = &capsule["architecture"]["key_modules"][0]["path"];
    assert_eq!(
        json!([
            capsule["purpose"],
            capsule["ai"]["role"],
            capsule["entrypoints"],
            first_module,
            capsule["tags"],
            capsule["owners"]
        ]),
        expected
    );
    window.expect_files("needle", &["outside.py", "sort/src/belt.py", "sort/src/tiny/a.py"]);

    write(root.join("sort/.capsule.json"), "{\n\"entrypoints\": \"main.py\"}");
    let capsule =
        window.capsule_when("sort", |capsule| capsule["entrypoints"] == json!(["sort/main.py"]));
    assert_contains(&capsule["notes"], "at line 2");
}
