//! What is found, and how it is ranked and shown. None of this needs the model.

use super::plant;
use crate::support::*;

#[test]
fn any_text_is_a_query_and_any_spelling_is_found() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("todo.go", "// TODO: narrow this\nvar anything interface{}\n"),
            ("list.md", "Install the following:\n"),
            ("doctest.py", "\"\"\"\n>>> 1\n\"\"\"\n"),
            ("scope.ts", "export function cleanupScopeMappings() {}\n"),
            ("blocks.py", "code_blocks = []\n"),
            ("render.py", "def render_side_notes(): pass\n"),
            ("french.txt", "un cafe\u{301} noir\n"),
            ("german.txt", "Die Größe der Datei\n"),
            ("korean.txt", "사용자를 인증합니다\n"),
            ("chinese.txt", "检查用户密码是否正确\n"),
            ("status.js", "reply(404)\n"),
        ],
    );
    let mut window = home.window(&root);
    for (query, file) in [
        ("TODO interface{}", "todo.go"),
        ("following:", "list.md"),
        (">>>", "doctest.py"),
        ("cleanupScopeMappings", "scope.ts"),
        ("cleanup_scope_mappings", "scope.ts"),
        ("clean up the scope's mapping", "scope.ts"),
        ("codeblocks", "blocks.py"),
        ("sidenotes", "render.py"),
        ("café", "french.txt"),
        ("CAFE", "french.txt"),
        ("größe", "german.txt"),
        ("인증", "korean.txt"),
        ("用户密码", "chinese.txt"),
        ("404", "status.js"),
    ] {
        assert_eq!(window.files_with(query).first().map(String::as_str), Some(file), "{query}");
    }
    for query in ["\"", "a AND (b OR", "path:*", "\\", "\0", "🦀", &"word ".repeat(1999)] {
        window.search(json!({"query": query}));
    }
    window.call("workspace_search_semantic", json!({"query": " "})).fails_with("query is empty");
    window
        .call("workspace_search_semantic", json!({"query": "a", "mode": "fuzzy"}))
        .fails_with("hybrid");
}

#[test]
fn a_file_is_found_alike_however_it_was_saved() {
    let home = Home::new("");
    let root = home.folder("app");
    let text = "# Über\ndef refund(order):\n    return order.total\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    plant(&root, &[("a.py", text), ("b.py", &format!("\u{feff}{}", text.replace('\n', "\r\n")))]);
    write(root.join("c.py"), utf16);
    let mut items = home.window(&root).search(json!({"query": "refund"}))["items"].take();
    assert_eq!(column(&items, "path"), ["a.py", "b.py", "c.py"]);
    items.as_array_mut().unwrap().iter_mut().for_each(|item| item["path"] = Value::Null);
    assert_eq!(
        (&items[0]["preview"], &items[1], &items[2]),
        (&json!(text.trim_end()), &items[0], &items[0])
    );
}

#[test]
fn definitions_come_before_uses_and_source_before_tests() {
    let home = Home::new("");
    let root = home.folder("app");
    let filler = |name: &str| {
        format!("def {name}():\n{}\n", "    some_other_statement_entirely()\n".repeat(20))
    };
    let definition = "def verify_token(token):\n    return token.is_signed\n";
    let uses = "verify_token(a)\nverify_token(b)\nverify_token(c)\n";
    plant(
        &root,
        &[
            ("auth.py", &[filler("first"), definition.into()].concat()),
            ("views.py", uses),
            ("tests/test_auth.py", &uses.repeat(3)),
        ],
    );

    let result = home.window(&root).search(json!({"query": "verify_token"}));
    assert_eq!(column(&result["items"], "path"), ["auth.py", "views.py", "tests/test_auth.py"]);
    let best = &result["items"][0];
    assert_eq!(
        (&best["start_line"], &best["end_line"], &best["preview"]),
        (&json!(23), &json!(24), &json!(definition.trim_end()))
    );
    assert_eq!(
        (&best["reason"], &best["score"]),
        (&json!("definition, words"), &result["maxScore"])
    );
}

#[test]
fn each_files_best_chunk_comes_first_and_scores_can_be_filtered() {
    let home = Home::new("");
    let root = home.folder("app");
    let function =
        |n| format!("fn step_{n}() {{\n{}}}\n", "    charge_invoice_for(customer);\n".repeat(20));
    plant(
        &root,
        &[
            ("billing.rs", &(0..4).map(function).collect::<String>()),
            ("notes.rs", "// an invoice\n"),
            ("other.rs", "// nothing\n"),
        ],
    );
    let mut window = home.window(&root);
    let mut scores = |arguments: Value| {
        let items = window.search(arguments)["items"].take();
        (
            column(&items, "path"),
            column(&items, "score")
                .iter()
                .map(|score| score.parse().unwrap())
                .collect::<Vec<f64>>(),
        )
    };

    let (paths, all) = scores(json!({"query": "charge invoice"}));
    assert_eq!(paths, ["billing.rs", "notes.rs", "billing.rs", "billing.rs", "billing.rs"]);
    assert!(all.is_sorted_by(|a, b| a >= b) && all[0] <= 1.0 && all[4] > 0.0, "{all:?}");
    assert_eq!(scores(json!({"query": "charge invoice", "min_score": all[0]})).0, ["billing.rs"]);
    assert_eq!(scores(json!({"query": "charge invoice", "top_k": 2})).0.len(), 2);
    // The best hit is a poor one when most of the query is nowhere.
    assert_eq!(scores(json!({"query": "invoice zeppelin marmalade", "min_score": 0.5})).0, [""; 0]);
}

#[test]
fn without_the_model_it_answers_lexically_and_says_how_to_get_the_rest() {
    let home = Home::new("");
    plant(&home.folder("app"), &[("a.py", "def login(): pass\n")]);
    let mut window = home.window(home.root.join("app"));
    let result = window.search(json!({"query": "login"}));
    assert_eq!(
        (&result["items"][0]["path"], &result["index"]["embedded"]),
        (&json!("a.py"), &json!(0))
    );
    assert_contains(&result["index"]["notes"], "toolbay setup");
    window
        .call("workspace.search_semantic", json!({"query": "login", "mode": "semantic"}))
        .fails_with("toolbay setup");
}

#[test]
fn the_terminal_searches_while_the_daemon_indexes_and_a_search_can_be_cancelled() {
    let home = Home::new("");
    let root = home.folder("app");
    let source = "int handle_request(int code) {\n    return code + 1;\n}\n".repeat(40);
    (0..1500).for_each(|n| write(root.join(format!("d{}/f{n}.c", n % 10)), &source));
    write(root.join("main.c"), "int needle;\n");
    let mut window = home.window(&root);
    let abandoned = window.send_call("workspace_search_semantic", json!({"query": "request"}));
    eventually("indexing has begun", || home.toolbay.join("cache/search-v1/indexes").exists());
    window.notify("notifications/cancelled", json!({"requestId": abandoned}));

    eventually("the terminal has found it", || {
        let result = home.json(&["search", "needle", "--workspace", "app"]);
        assert!(
            result["index"]["complete"] == true
                || result["index"]["notes"].to_string().contains("under way")
        );
        result["items"][0]["path"] == "main.c"
    });
    let status = home.json(&["index", "--wait", "--workspace", "app"]);
    assert_eq!((&status["complete"], &status["files"]), (&json!(true), &json!(1501)));
    assert_eq!(home.json(&["audit"])["records"][0]["outcome"], "cancelled");
    window.expect_silence();
}
