//! `context_filter` and `apply_tool_filter`.

use super::*;

#[test]
fn each_step_of_a_request_gets_its_tool_and_the_workspace_adds_its_context() {
    let home = Home::new("[personas.developer]\ngrants.git.git = 'remote'").with_model();
    let repo = home.repo("shop");
    plant(&repo.path, &[("login.py", "def check_password(user): pass"), (".env", "password=1")]);
    let mut window = home.window(&repo.path);
    for (message, expected) in [
        ("who is responsible for this line of code?", &["git_blame"][..]),
        ("revert what I just committed", &["git_reset"]),
        ("how can this package be tested?", &["workspace_tests_for"]),
        (
            "Shelve my edits, get the newest version from upstream, and then tell me which team owns the API.",
            &["git_stash", "git_pull", "workspace_owners"],
        ),
        (
            "1. make a branch\n2. stage everything\n3. commit\n4. push",
            &["git_branch_create", "git_add", "git_commit", "git_push"],
        ),
    ] {
        let found = window.tools_for(message, expected.len() + 2);
        assert!(
            expected.iter().all(|tool| found.contains(&tool.to_string())),
            "{message}: {found:?}"
        );
    }

    window.data("session_start", json!({"issue_key": "SHOP-1"}));
    window.expect_files("password", &["login.py"]);
    let result = window.filter(json!({"message": "check the password"}));
    let context = &result["context"];
    assert_eq!(
        json!([
            context["project"],
            context["issue_key"],
            context["branch"],
            column(&context["code"], "path")
        ]),
        json!(["shop", "SHOP-1", "main", ["login.py"]])
    );
    assert!(
        result["tools"].as_array().unwrap().len() == 10
            && result["tokens_saved"].as_u64() > Some(1000),
        "{result}"
    );

    let best = window.filter(json!({"message": "is the working tree dirty?", "limit": 1}))["tools"]
        [0]
    .take();
    assert!(best["inputSchema"]["properties"].is_object() && best["call_directly"].is_null());
    assert_contains(
        window.call("tool_exec", json!({"tool_name": best["name"], "args": {}})).ok().text(),
        "untracked",
    );
    assert_eq!(
        window.filter(json!({"message": "git reset", "limit": 1}))["tools"][0]["call_directly"],
        true
    );
    window.call("context_filter", json!({"message": " "})).fails_with("empty");
    assert_eq!(window.tools_for(&"push, ".repeat(200_000), 1), ["git_push"]);
}

#[test]
fn everyday_git_and_the_search_of_memory_are_found_from_a_users_words() {
    let home = Home::new("[personas.developer]\ngrants.git.git = 'remote'").with_model();
    let mut window = home.window(home.repo("shop"));
    for (message, expected) in [
        ("I want to see config.py the way it was two commits ago", "git_read_file"),
        ("label this as version 3.0", "git_tag"),
        ("throw away what I changed in README.md", "git_restore"),
        ("get that one bugfix commit from develop over here", "git_cherry_pick"),
        ("I no longer need the branch login-form", "git_branch_delete"),
        ("give me a second working directory for the hotfix", "git_worktree"),
        ("I forgot a file in my last commit", "git_commit"),
        ("send the v2 tag to origin", "git_push"),
        ("which commit talks about the timeout?", "git_log"),
        ("do my notes say anything about caching?", "memory_search"),
    ] {
        let found = window.tools_for(message, 5);
        assert!(found.contains(&expected.into()), "{message}: {found:?}");
    }
}

#[test]
fn every_shipped_tool_has_examples() {
    let home = Home::new(
        "[personas.developer]\nadd_modules = ['workbook']\nmax_listed_tools = 99\ngrants.git.git = 'remote'\ngrants.workbook = { data = 'write', read = ['.'] }",
    );
    home.repo("app");
    for tool in home.json(&["tools", "--workspace", "app"])["tools"].as_array().unwrap() {
        assert!(tool["examples"].as_array().is_some_and(|examples| examples.len() >= 3), "{tool}");
    }
}

#[test]
fn two_workspaces_get_only_their_own_tools_cached_or_not() {
    let home = Home::new("[[workspaces]]\npath = '~/b'\npersona = 'reviewer'").with_model();
    let (mut a, mut b) = (home.window(home.repo("a")), home.window(home.repo("b")));
    let ask = |window: &mut Client| {
        let result = window.filter(json!({"message": "commit my changes", "limit": 50}));
        (column(&result["tools"], "name").contains(&"git_commit".into()), result["cached"] == true)
    };
    home.settle();
    assert_eq!(
        [ask(&mut a), ask(&mut b), ask(&mut a), ask(&mut b)],
        [(true, false), (false, false), (true, true), (false, true)]
    );

    a.data("persona_load", json!({"persona_name": "reviewer"}));
    assert_eq!(ask(&mut a), (false, false));
    a.data("persona_load", json!({"persona_name": "developer"}));
    home.configure("[personas.developer]\ndeny_tools = ['git_commit']");
    assert_eq!(ask(&mut a), (false, false));
}

#[test]
fn the_cache_is_bounded_in_entries_and_in_time() {
    let home = Home::new("search.embeddings = false\n[filter]\ncache_entries = 2");
    let mut window = home.window(home.repo("app"));
    home.settle();
    let mut is_cached =
        |message: &str| window.filter(json!({"message": message}))["cached"] == true;
    assert_eq!(
        ["a", "b", "a", "c", "b", "a"].map(&mut is_cached),
        [false, false, true, false, true, false]
    );
    home.configure("search.embeddings = false\n[filter]\ncache_seconds = 1");
    assert!(!is_cached("a"));
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert!(!is_cached("a"));
}

#[test]
fn a_filter_narrows_one_workspace_until_it_is_lifted_or_expires() {
    let config =
        "[personas.developer]\npinned_tools = ['git.log', 'git_push']\n[filter]\nlimit = 1\n";
    let home = Home::new(config);
    let repo = home.repo("a");
    let (mut window, mut twin, mut other) =
        (home.window(&repo), home.window(&repo), home.window(home.repo("b")));
    let (all, _, _) = (window.tools(), twin.tools(), other.tools());
    let narrow = |window: &mut Client| {
        let result = window.data("apply_tool_filter", json!({"message": "blame"}));
        window.expect_list_change();
        let names = column(&window.tools(), "name");
        assert_eq!(
            (&names[8..], &result["tools"]),
            (&["git_log", "git_blame"].map(String::from)[..], &json!(names))
        );
    };

    narrow(&mut window);
    twin.expect_list_change();
    assert_eq!((twin.tools(), other.tools()), (window.tools(), all.clone()));
    other.expect_silence();
    window.call("git_status", json!({})).ok();
    window
        .call("tool_exec", json!({"tool_name": "git_reset"}))
        .fails_with("apply_tool_filter with an empty message");
    assert_eq!(window.tools_for("blame", 3), ["git_blame", "git_log"]);

    for (tool, arguments) in [
        ("apply_tool_filter", json!({"message": ""})),
        ("persona_load", json!({"persona_name": "developer"})),
    ] {
        window.data(tool, arguments);
        window.expect_list_change();
        assert_eq!(window.tools(), all);
        narrow(&mut window);
    }
    home.configure(&format!("{config}expiry_seconds = 1"));
    window.data("apply_tool_filter", json!({"message": "blame"}));
    window.expect_list_change();
    assert_eq!(window.tools(), all);
}

#[test]
fn among_two_thousand_tools_few_are_listed_and_the_filter_finds_the_rest() {
    let home = Home::new(
        "{crowd}\n[personas.developer]\nmodules = ['crowd']\npinned_tools = ['barrel_count']",
    );
    let mut window = home.window(home.folder("app"));
    // It waits for the plugin to say what it has.
    assert_eq!(window.tools_for("cancel my flight", 1), ["flight_cancel"]);
    assert_eq!(column(&window.tools(), "name")[8..], ["invoice_delete", "barrel_count"]);

    let result =
        window.filter(json!({"message": "cancel my flight and renew the lease", "limit": 4}));
    let mut names = column(&result["tools"], "name");
    names[..2].sort();
    assert_eq!([&names[0], &names[1], &names[3]], ["flight_cancel", "lease_renew", "barrel_count"]);
    assert_eq!(
        json!([
            result["method"],
            result["device"],
            result["tools_permitted"],
            result["context"]["code"]
        ]),
        json!(["bm25", null, 2009, []])
    );
    assert_eq!(
        window.call("tool_exec", json!({"tool_name": "lease_renew", "args": {}})).ok().text(),
        "lease_renew"
    );
}
