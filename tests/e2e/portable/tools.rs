//! Search, memory and workbooks.

use std::fs;

use crate::support::*;

#[test]
fn code_is_searched_and_followed_as_it_changes() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("src/auth/login.py", "def check_password(user):\r\n    return cobalt(user)\r\n"),
            ("src/build/out.py", "cobalt"),
            (".gitignore", "/src/build/\r\n"),
            ("src/.env", "cobalt"),
        ],
    );
    let window = &mut home.window(&root);
    window.expect_files("cobalt", &["src/auth/login.py"]);
    let symbols = window.data("workspace_find_symbol", json!({"name": "check_password"}));
    assert_eq!(column(&symbols["symbols"], "path"), ["src/auth/login.py"]);
    let matches =
        window.data("workspace_grep", json!({"pattern": "cobalt", "path": root.join("src")}));
    assert_eq!(column(&matches["matches"], "path"), ["src/auth/login.py"]);

    write(root.join("src/auth/deep/new.py"), "cobalt = 1");
    window.expect_files("cobalt", &["src/auth/deep/new.py", "src/auth/login.py"]);
    fs::remove_file(root.join("src/auth/login.py")).unwrap();
    window.expect_files("cobalt", &["src/auth/deep/new.py"]);
}

#[test]
fn the_model_finds_code_by_its_meaning() {
    let home = Home::new("").with_model();
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("a/one.txt", "Users sign in with a password."),
            ("a/two.txt", "Bread is baked on Sunday."),
        ],
    );
    let window = &mut home.window(&root);
    eventually("the meaning is found", || {
        let query = json!({"query": "authentication", "mode": "semantic"});
        let found = window.data("workspace_search_semantic", query);
        found["items"][0]["path"] == "a/one.txt"
    });
}

#[test]
fn notes_and_workbooks_outlast_a_killed_daemon() {
    let home = Home::new("default_persona = 'researcher'");
    let window = &mut home.window(home.folder("app"));
    let workbook = window.data("create_workbook", json!({"name": "Bees"}))["workbookId"].take();
    window.data("create_workbook_folder", json!({"workbook_id": workbook, "folder_name": "hives"}));
    for round in 0..3 {
        let note =
            json!({"key": "ideas/all", "list_path": "notes", "item": format!("cobalt {round}")});
        window.data("memory_append", note);
        let document = json!({"workbook_id": workbook, "folder_name": "hives", "filename": format!("{round}.md"), "content": "The honey shed is by the gate."});
        window.data("add_workbook_file", document);
        home.kill_daemon();
    }

    let notes = window.call("memory_read", json!({"key": "ideas/all"})).ok().text();
    assert_eq!(notes.matches("cobalt").count(), 3, "{notes}");
    assert_eq!(
        window.data("memory_search", json!({"query": "cobalt"}))["results"][0]["key"],
        "ideas/all"
    );
    let mut paths =
        column(&window.data("rag_search_content", json!({"query": "honey"}))["results"], "path");
    paths.sort();
    assert_eq!(paths, [0, 1, 2].map(|round| format!("documents/hives/{round}.md")));
    assert_contains(window.data("rag_grep", json!({"pattern": "shed"})), "honey shed");
}
