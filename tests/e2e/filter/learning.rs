//! Learning from use. Words alone show it, so these tests need no model.

use super::*;

const MESSAGE: &str = "quokka wrangling";

fn found(window: &mut Client) -> Vec<String> {
    let mut names = window.tools_for(MESSAGE, 10);
    names.retain(|name| name != "workspace_search_semantic");
    names
}

#[test]
fn a_message_becomes_an_example_of_the_call_after_it_in_its_own_workspace_until_it_is_forgotten() {
    let home = Home::new("");
    let repo = home.repo("app");
    let [mut window, mut same] = [(); 2].map(|()| home.window(&repo));
    assert_eq!(found(&mut window), [""; 0]);
    same.call("git_branch_list", json!({})).ok();
    window.call("git_log", json!({"unknown": 1})).fails_with("unknown");
    window.call("tool_exec", json!({"tool_name": "git_status"})).ok();
    assert_eq!(found(&mut same), ["git_status"]);
    assert_eq!(found(&mut home.window(home.repo("other"))), [""; 0]);

    let stored = || {
        snapshot(&home.folder(".toolbay/state/examples"))
            .values()
            .any(|file| file.contains(MESSAGE))
    };
    eventually("it is stored", stored);
    home.ok(&["daemon", "stop"]);
    assert_eq!(found(&mut window), ["git_status"]);
    assert_contains(home.ok(&["filter", "--forget", "--workspace", "app"]), "forgotten 1 example");
    assert!(found(&mut window).is_empty() && !stored());

    home.configure("filter.learn = false");
    found(&mut window);
    window.call("git_status", json!({})).ok();
    assert!(found(&mut window).is_empty() && !stored());
}

#[test]
fn the_command_answers_a_line_and_then_learns_from_it_and_knows_servers() {
    let home = Home::new("");
    let tools = json!([
        {"name": "search", "description": "Finds things.", "server": "wiki"},
        {"name": "search", "description": "Finds things.", "server": {"name": "chat", "instructions": "Channels"}},
        {"name": "post", "description": "Sends.", "server": "chat"},
    ]);
    write(home.root.join("tools.json"), tools.to_string());
    let lines = [
        json!({"query": MESSAGE, "used": ["post", "absent"]}),
        json!({"query": MESSAGE}),
        json!({"query": "wiki"}),
        json!({"query": "channels"}),
    ];
    let answers = answers(&home.filter(&[], &lines.map(|line| format!("{line}\n")).concat()));
    assert_eq!(
        column(&json!(answers), "tools"),
        ["[]", r#"["post"]"#, r#"["search"]"#, r#"["search"]"#]
    );
    assert_contains(&answers[0]["note"], "absent is not in the tool list");
}
