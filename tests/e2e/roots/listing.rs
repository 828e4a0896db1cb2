//! What a window with several roots lists, and how they are named.

use super::*;

/// The description of a tool's `root`.
fn parameter(window: &mut Client, name: &str) -> Value {
    let tools = window.tools();
    let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
    tool["inputSchema"]["properties"]["root"]["description"].clone()
}

#[test]
fn the_list_follows_the_roots_and_their_personas_at_once() {
    let home = Home::new(PERSONAS);
    let _repos = ["app", "review", "study"].map(|name| repo(&home, name));
    let window = &mut window_on(&home, &["review"]);
    let alone = window.tools();
    assert!(!alone.to_string().contains("\"root\"") && !window.has_tool("git_commit"));

    change_roots(window, &home, &["review", "app", "study", "app"]);
    assert_eq!(parameter(window, "git_log"), "Which root: review, app. The first is the default.");
    assert_eq!(parameter(window, "git_commit"), "Which root: app.");
    assert_eq!(parameter(window, "rag_search_content"), "Which root: study.");
    assert_eq!(column(&window.info()["roots"], "persona"), ["reviewer", "developer", "researcher"]);
    assert_eq!(window.data("git_log", at("app", json!({})))["commits"][0]["subject"], "app");

    window.clear_inbox();
    home.window(home.root.join("app")).data("persona_load", json!({"persona_name": "reviewer"}));
    window.expect_list_change();
    assert!(!window.has_tool("git_commit"));

    home.kill_daemon();
    assert_eq!(window.data("session_info", at("study", json!({})))["persona"], "researcher");
    window.forget("notifications/tools/list_changed");
    change_roots(window, &home, &["review"]);
    assert_eq!(window.tools(), alone);
    window.call("git_log", at("app", json!({}))).fails_with("is not a root");
    window.data("git_log", at("review", json!({})));
}

#[test]
fn two_roots_of_one_project_are_named_by_their_folders() {
    let home = Home::new("");
    let app = repo(&home, "app");
    app.git("worktree add --quiet ../tree");
    let window = &mut window_on(&home, &["app", "tree"]);
    assert_contains(
        parameter(window, "git_status"),
        &format!("{0}/app, {0}/tree", home.root.display()),
    );
    window.call("git_status", at("app", json!({}))).fails_with("Give one's path");
    for root in ["tree", "../tree", "~/tree/"] {
        assert_eq!(window.data("git_status", at(root, json!({})))["branch"], "tree");
    }
}

#[test]
fn a_flag_keeps_the_other_roots_only_if_it_names_one_of_them() {
    let home = Home::new("");
    let [a, b, c] = ["a", "b", "c"].map(|name| home.folder(name));
    let of_variable = |flag: &Path| {
        let mut command = home.serve(flag);
        command.env("WORKSPACE_FOLDER_PATHS", format!("{},{}", a.display(), b.display()));
        Client::start(command).initialize().info()
    };
    let of_roots = |flag: &Path| {
        Client::start(home.serve(flag)).with_roots(uris(&home, &["a", "b"])).initialize()
    };
    assert_eq!(column(&of_variable(&b)["roots"], "project"), ["b", "a"]);
    assert_eq!(of_variable(&c)["roots"], Value::Null);
    let (mut among, mut apart) = (of_roots(&b), of_roots(&c));
    eventually("the roots have come", || among.info()["roots"][1]["project"] == "a");
    eventually("they have there too", || apart.info()["other_roots_not_served"] == json!([a, b]));
    apart.call("session_info", at("a", json!({}))).fails_with("is not a root");
}

#[test]
fn the_rest_of_a_result_is_read_from_its_root() {
    let home = Home::new(
        "{probe}\n[personas.developer]\nadd_modules = ['probe']\nmax_result_bytes = 10000",
    );
    let _folders = ["a", "b"].map(|name| home.folder(name));
    let window = &mut window_on(&home, &["a", "b"]);
    let cut = window.call("long_text", at("b", json!({"characters": 7000}))).ok().text();
    let call = cut.split_once("call tool_exec with ").unwrap().1.trim_end_matches('.');
    assert_contains(
        window.call("tool_exec", serde_json::from_str(call).unwrap()).ok().text(),
        "the end of the result",
    );
}

#[test]
fn a_root_cannot_take_the_name_of_another() {
    let home = Home::new("");
    let _repos = ["app", "lib"].map(|name| repo(&home, name));
    let window = &mut window_on(&home, &["app", "lib"]);
    window.call("session_start", json!({"project": "lib"})).fails_with("give it as root");
    window.data("session_start", at("lib", json!({"project": "core"})));
    window.call("session_start", json!({"project": "lib"})).fails_with("give it as root");
    assert_eq!(window.data("session_info", at("lib", json!({})))["project"], "core");
}
