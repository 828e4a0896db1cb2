//! Personas and the tools that every one of them has.

use crate::support::*;

#[test]
fn a_persona_changes_every_window_of_its_workspace_and_no_other() {
    let home = Home::new("");
    let (a, b) = (home.repo("a"), home.repo("b"));
    let (mut first, mut second, mut other) =
        (home.window(&a), Client::start(home.serve(&a)).modern(), home.window(&b));
    let listed = other.tools();
    assert!(second.has_tool("git_commit"));

    assert_eq!(
        first.data("persona_load", json!({"persona_name": "reviewer"}))["persona"],
        "reviewer"
    );
    for window in [&mut first, &mut second] {
        window.expect_list_change();
        // As a client would that has not fetched the list again.
        window
            .call("git_commit", json!({"message": "m"}))
            .fails_with("persona_load with \"developer\"");
        let indirect = json!({"tool_name": "git_commit", "args": {"message": "m"}});
        window.call("tool_exec", indirect).fails_with("persona_load with \"developer\"");
        assert!(window.has_tool("git_log") && !window.has_tool("git_commit"));
    }
    assert_eq!(other.tools(), listed);
    other.expect_silence();
}

#[test]
fn state_survives_a_crash_and_the_branch_is_live_unless_set() {
    let home = Home::new("[personas.reviewer]\ninstructions = 'Be kind.'");
    let repo = home.repo("app");
    let mut window = home.window(&repo);
    let started = window
        .data("session_start", json!({"agent": "reviewer", "project": "shop", "issue_key": "S-1"}));
    assert_eq!([&started["branch"], &started["instructions"]], ["main", "Be kind."]);
    let before = window.info();
    assert_eq!(
        [&before["persona"], &before["project"], &before["issue_key"]],
        ["reviewer", "shop", "S-1"]
    );

    home.kill_daemon();
    assert_eq!(home.window(&repo).info(), before);

    repo.git("switch --quiet --create side");
    assert_eq!(window.info()["branch"], "side");
    assert_eq!(window.data("session_start", json!({"branch": "planned"}))["branch"], "planned");
    let cleared = window.data("session_start", json!({"branch": "", "project": ""}));
    assert_eq!(
        [&cleared["branch"], &cleared["project"], &cleared["issue_key"]],
        ["side", "app", "S-1"]
    );
}

#[test]
fn a_pinned_workspace_keeps_its_persona_and_project() {
    let home = Home::new("default_persona = 'reviewer'");
    let mut window = home.window(home.repo("app"));
    window.call("persona_load", json!({"persona_name": "developer"})).fails_with("switch_to");
    window
        .call("persona_load", json!({"persona_name": "reviwer"}))
        .fails_with("Did you mean reviewer?");
    window
        .call("session_start", json!({"agent": "developer", "issue_key": "A-1"}))
        .fails_with("pinned");
    window
        .call("session_start", json!({"project": "other", "issue_key": "A-1"}))
        .fails_with("pinned");
    assert_eq!(window.info()["issue_key"], Value::Null);
    window.data("session_start", json!({"agent": "reviewer", "project": "app"}));

    let refusal = window
        .call("git_commit", json!({"message": "m"}))
        .fails_with("[personas.reviewer.grants.git]");
    assert!(!refusal.text().contains("persona_load"));
    let personas = window.data("persona_list", json!({}));
    assert_eq!(column(&personas["personas"], "loadable"), ["false", "true", "false", "false"]);
}

#[test]
fn a_destructive_tool_runs_indirectly_only_if_the_persona_says_so() {
    let config = "{probe}\n[personas.developer]\nadd_modules = ['probe']\n";
    let home = Home::new(config);
    let mut window = home.window(home.folder("app"));
    let once = json!({"tool_name": "destroy"});
    let twice = json!({"tool_name": "tool_exec", "args": once.to_string()});
    window.call("destroy", json!({})).ok();
    window.call("tool_exec", once).fails_with("Call destroy directly");
    window.call("tool_exec", twice.clone()).fails_with("Call destroy directly");
    home.configure(&format!("{config}allow_indirect = true"));
    window.call("tool_exec", twice).ok();
}

#[test]
fn a_denied_tool_is_refused_under_both_spellings() {
    let home = Home::new("[personas.developer]\ndeny_tools = ['git.log', 'git_blam']");
    let mut window = home.window(home.repo("app"));
    window.data("git.status", json!({}));
    for name in ["git_log", "git.log"] {
        window.call(name, json!({})).fails_with("denied to the persona developer");
    }
    assert_contains(
        &window.info()["warnings"][0],
        "git_blam, which is no tool. Did you mean git_blame?",
    );
}

#[test]
fn tools_beyond_the_listed_ones_can_be_found_and_called() {
    let home =
        Home::new("[personas.developer]\nmax_listed_tools = 19\nremove_modules = ['workspace']");
    let repo = home.repo("app");
    repo.commit("first", &[("a", "1\n")]);
    let mut window = home.window(&repo);
    assert_eq!(
        column(&window.tools(), "name")[8..],
        [
            "git_status",
            "git_diff",
            "git_log",
            "git_restore",
            "git_branch_delete",
            "git_tag",
            "git_worktree",
            "git_reset",
            "git_stash",
            "git_rebase",
            "git_cherry_pick"
        ]
    );

    let found = window.data("tool_list", json!({"module": "git"}));
    let blame =
        found["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "git_blame").unwrap();
    assert_eq!(
        (&blame["listed"], &blame["inputSchema"]["required"]),
        (&json!(false), &json!(["file"]))
    );
    assert_eq!(
        window.data("tool_exec", json!({"tool_name": "git_blame", "args": r#"{"file": "a"}"#}))["total_lines"],
        1
    );
    assert_contains(
        &window.data("tool_list", json!({"module": "gti"}))["warnings"],
        "No module gti",
    );
}
