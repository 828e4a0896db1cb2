//! Contexts, and how they scope everything.

use super::*;

const EVERYTHING: [&str; 4] = ["hives/queens.csv", "map.md", "moulds/a.txt", "sales/prices.txt"];

#[track_caller]
fn expect_scope(window: &mut Client, expected: &[&str]) {
    assert_eq!(
        window.paths("rag_search_content", json!({"query": "honey", "limit": 20})),
        expected
    );
    assert_eq!(window.paths("rag_grep", json!({"pattern": "honey"})), expected);
    for tool in ["rag_list_files", "list_all_workbook_files"] {
        assert_eq!(
            window
                .paths(tool, json!({}))
                .into_iter()
                .filter(|path| path != "a.txt")
                .collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn a_workspace_follows_the_global_context_until_it_chooses_its_own() {
    let desk = Desk::new(RESEARCHER);
    let (mut a, mut b) = (desk.window("a"), desk.window("b"));
    expect_scope(&mut a, &EVERYTHING);
    assert_eq!(
        a.data("get_context_workbooks", json!({})),
        json!({"context_id": null, "workbook_ids": null, "folders": null})
    );

    a.data("activate_context", json!({"context_id": "hive WORK"}));
    desk.home.run(&["daemon", "stop"]);
    expect_scope(&mut a, &["hives/queens.csv"]);
    expect_scope(&mut b, &EVERYTHING);
    assert!(!desk.data.join("contexts/active.json").exists());
    assert_eq!(
        a.data("get_context_workbooks", json!({})),
        json!({"context_id": "c1", "workbook_ids": ["bees"], "folders": ["hives"]})
    );
    let listed = a.data("list_workbooks", json!({}))["workbooks"].take();
    assert_eq!(
        json!([column(&listed, "id"), listed[0]["folders"], listed[0]["fileCount"]]),
        json!([["bees"], ["hives"], 1])
    );
    assert_contains(
        &a.data("list_files_in_workbook", json!({"workbook_id": "wax"}))["problems"],
        "outside the context",
    );
    assert!(
        a.paths("rag_search_content", json!({"query": "honey", "workbook_ids": ["wax"]}))
            .is_empty()
    );
    assert_eq!(
        a.paths(
            "rag_search_content",
            json!({"query": "honey", "workbook_ids": ["wax"], "context_id": "all"})
        ),
        ["moulds/a.txt"]
    );

    let wax =
        b.data("create_context", json!({"name": "Candles", "workbook_ids": ["Wax"]}))["id"].take();
    b.data("activate_context", json!({"context_id": wax, "scope": "global"}));
    assert_eq!(desk.stored("contexts/active.json")["context_id"], wax);
    expect_scope(&mut desk.window("c"), &["moulds/a.txt"]);
    assert_eq!(a.data("get_active_context", json!({}))["active"]["id"], "c1");
    a.data("deactivate_context", json!({}));
    expect_scope(&mut a, &EVERYTHING);
    a.data("deactivate_context", json!({"follow_global": true}));
    expect_scope(&mut a, &["moulds/a.txt"]);

    b.data("delete_context", json!({"context_id": "Candles"}));
    assert!(
        desk.stored("contexts/active.json")["context_id"].is_null()
            && a.data("get_active_context", json!({}))["active"].is_null()
    );
}

#[test]
fn a_context_is_edited_in_place_and_an_empty_or_broken_one_widens_nothing() {
    let desk = Desk::new(RESEARCHER);
    let mut window = desk.window("a");
    window.data("update_context", json!({"context_id": "c1", "updates": {"name": "Both", "add_workbook_ids": ["wax"], "folders": []}}));
    let stored = desk.stored("contexts/c1.json");
    assert_eq!(
        json!([stored["name"], stored["workbook_ids"], stored["folders"], stored["pinned"]]),
        json!(["Both", ["bees", "wax"], null, 1])
    );
    assert_eq!(
        (
            window.data("get_context", json!({"context_id": "both"})),
            window.data("list_contexts", json!({}))["contexts"].take()
        ),
        (stored.clone(), json!([stored]))
    );
    window
        .call("create_context", json!({"name": "both", "workbook_ids": []}))
        .fails_with("already");
    window
        .call("create_context", json!({"name": "x", "workbook_ids": ["none"]}))
        .fails_with("no workbook none");

    window.data("update_context", json!({"context_id": "c1", "updates": {"workbook_ids": []}}));
    window.data("activate_context", json!({"context_id": "c1"}));
    expect_scope(&mut window, &[]);
    write(desk.data.join("contexts/c1.json"), "{");
    window.call("rag_list_files", json!({})).fails_with("c1.json is damaged");
}

#[test]
fn the_context_prompt_lists_shows_and_activates_behind_the_gate() {
    let desk = Desk::new(RESEARCHER);
    let mut window = desk.window("a");
    assert_eq!(
        column(
            &window.request("prompts/list", json!({}))["result"]["prompts"][0]["arguments"],
            "name"
        ),
        ["action", "name"]
    );
    let ask = |window: &mut Client, arguments: Value| {
        window
            .request("prompts/get", json!({"name": "context", "arguments": arguments}))
            .to_string()
    };
    assert_contains(ask(&mut window, json!({"action": "list"})), "Hive work");
    assert_contains(ask(&mut window, json!({"action": "active"})), "No context is active");
    assert_contains(
        ask(&mut window, json!({"action": "activate Hive", "name": "work"})),
        "The active context is",
    );
    expect_scope(&mut window, &["hives/queens.csv"]);
    assert_contains(
        ask(&mut window, json!({"action": "activate", "name": "x"})),
        "There is no context x",
    );

    for config in [
        "default_persona = 'reviewer'",
        "default_persona = 'researcher'\npersonas.researcher.deny_tools = ['activate_context']",
    ] {
        desk.home.configure(config);
        assert!(
            !column(&window.request("prompts/list", json!({}))["result"]["prompts"], "name")
                .contains(&"context".into())
        );
        assert_contains(ask(&mut window, json!({})), "\"error\"");
    }
    window.wait_for(|message| message["method"] == "notifications/prompts/list_changed");
    assert_contains(desk.home.json(&["audit", "--refused"]), "prompt:context");
}
