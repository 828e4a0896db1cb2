//! Naming a root gets what a window on that root would, and no more.

use super::*;
use crate::asking::{accept, ask};
use crate::skills::install;
use crate::streamable_http::{INITIALIZE, post, token};

#[test]
fn each_call_ends_as_it_does_in_a_window_on_the_named_root() {
    let home = Home::new(&format!(
        "{{files}}\n[personas.developer]\nadd_modules = ['files']\ngrants.files.write = ['.']\nallow_indirect = true\n\
         [personas.reviewer]\nadd_modules = ['files']\ngrants.files.read = ['.']\ndeny_paths = ['private/']\ndeny_tools = ['git_blame']\n\
         [personas.researcher]\ndeny_tools = ['tool_exec']\ngrants.memory.data = 'read'\n{PERSONAS}"
    ));
    home.settle();
    let repos = ["app", "review", "study"].map(|name| repo(&home, name));
    let several = &mut window_on(&home, &["app", "review", "study"]);
    several.data(
        "memory_update",
        json!({"key": "state/current_work", "path": "notes", "value": "of app"}),
    );
    let commit = json!({"message": "m"});
    let calls = [
        ("git_log", json!({})),
        ("git_blame", json!({"file": "a.txt"})),
        ("git_commit", commit.clone()),
        ("git_status", json!({"repo": "../app"})),
        ("git_read_file", json!({"file": "private/key.txt", "commit": "HEAD"})),
        ("read_file", json!({"path": "a.txt"})),
        ("read_file", json!({"path": "../app/a.txt"})),
        ("write_file", json!({"path": "c.txt", "content": ""})),
        ("workspace_grep", json!({"pattern": "e"})),
        ("memory_read", json!({"key": "state/current_work"})),
        ("memory_read", json!({"key": "state/projects/app/current_work"})),
        ("persona_load", json!({"persona_name": "developer"})),
        ("session_start", json!({"project": "app"})),
        ("tool_list", json!({})),
        ("tool_exec", json!({"tool_name": "git_commit", "args": commit})),
        ("tool_exec", json!({"tool_name": "memory_read", "args": {}})),
        ("skill_run", json!({"skill_name": "wrap_up", "inputs": {"summary": "s"}})),
    ];
    for root in &repos[1..] {
        let (own, before) = (&mut home.window(root), snapshot(&root.path));
        for (tool, arguments) in &calls {
            let expected = own.call(tool, arguments.clone());
            let mut spellings = vec![
                at(root, arguments.clone()),
                at(root.path.file_name().unwrap(), arguments.clone()),
            ];
            if *tool == "tool_exec" {
                let inner = at(root, arguments["args"].clone());
                spellings.extend(
                    [inner.clone(), inner.to_string().into()]
                        .map(|args| json!({"tool_name": arguments["tool_name"], "args": args})),
                );
            }
            for arguments in spellings {
                let reply = several.call(tool, arguments);
                let text = reply.text();
                let without_notes = text.split("\nThis holds for the root").next().unwrap();
                assert_eq!(
                    (reply.is_error(), without_notes),
                    (expected.is_error(), &*expected.text()),
                    "{tool}"
                );
            }
        }
        assert!(snapshot(&root.path) == before);
    }
    assert_eq!(repos[0].git("log --format=%s"), "app");

    several
        .call("git_commit", at("review", commit.clone()))
        .fails_with("These roots have git_commit, for their own files: app");
    let last = home.json(&["audit"])["records"].as_array().unwrap().last().unwrap().clone();
    assert_eq!([&last["workspace"], &last["persona"]], [&json!(repos[1].path), &json!("reviewer")]);
    several.data("git_commit", commit);
    assert_eq!(repos[0].git("log -1 --format=%s"), "m");
}

#[test]
fn only_the_client_names_a_root_and_only_one_of_its_own() {
    let home = Home::new(&format!(
        "{{probe}}\n[personas.reviewer]\nadd_modules = ['probe', 'schedule']\ngrants.probe.tools = true\n{PERSONAS}"
    ));
    home.settle();
    let [app, _, other] = ["app", "review", "other"].map(|name| repo(&home, name));
    let window = &mut window_on(&home, &["review", "app"]);
    for root in
        [json!(other.path), json!("other"), json!(app.path.join("private")), json!(".."), json!(7)]
    {
        window
            .call("git_log", json!({"root": root}))
            .fails_with("is not a root of this window. It has: review, app");
    }
    let inner = json!({"tool_name": "git_log", "args": {"root": "app"}});
    window.call("tool_exec", at("review", inner.clone())).fails_with("two different roots");

    let takes_no_root = "cannot take these arguments";
    install(&home, "cross", "steps: [{tool: git_log, args: {root: app}}]");
    window.call("skill_run", json!({"skill_name": "cross"})).fails_with(takes_no_root);
    for (name, arguments) in [("git_log", json!({"root": "app"})), ("tool_exec", inner)] {
        window
            .call("relay", json!({"name": name, "arguments": arguments.to_string()}))
            .fails_with(takes_no_root);
    }
    let job =
        json!({"name": "cross", "tool": "git_log", "inputs": {"root": "app"}, "cron": "0 0 1 1 *"});
    window.call("cron_add", job).fails_with(takes_no_root);

    let own = window.call("own_root", json!({"root": "app"})).ok().text();
    assert_eq!(own, format!("app in {}", home.root.join("review").display()));
}

#[test]
fn over_http_the_token_alone_names_the_workspace() {
    let home = Home::new("");
    let (other, authorization) = (repo(&home, "other"), token(&home, "app"));
    let (url, _daemon) = home.serve_http();
    let _window = window_on(&home, &["app", "other"]);
    let opened = post(&url, &authorization, INITIALIZE);
    let session = opened.lines().find(|line| line.starts_with("mcp-session-id")).unwrap();
    let params = json!({"name": "git_log", "arguments": {"root": other.path}});
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params});
    let answer = post(&url, &format!("{authorization}{session}\r\n"), &call.to_string());
    assert_contains(answer, "is not a root of this window. It has: app");
}

#[test]
fn a_call_that_waits_ends_with_its_root_and_with_no_other() {
    let home = Home::new("personas.developer.confirm_tools = ['git_commit']");
    let [kept, removed] = ["kept", "removed"].map(|name| repo(&home, name));
    let window = &mut window_on(&home, &["kept", "removed"]);
    let [first, second] = ["kept", "removed"]
        .map(|root| ask(window, "git_commit", at(root, json!({"message": "m"}))));
    assert_contains(second.message(), removed.path.to_str().unwrap());
    change_roots(window, &home, &["kept"]);
    first.answer(window, accept()).reply(window).ok();
    second.answer(window, accept()).reply(window).fails_with("no longer a root");
    assert_eq!([kept, removed].map(|repo| repo.git("log -1 --format=%s")), ["m", "removed"]);
}
