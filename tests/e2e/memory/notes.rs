//! Keys, current work, the log and the briefing.

use std::fs;

use super::*;

const KEPT: &str = "# Kept by hand\nrelease: 1.10  # not 1.1\nissues:\n- key: KILN-7\n  started: '2026-01-05T10:00:00'\n  status: Open\nwaiting: []\nnotes: Glaze is late.\n";

#[test]
fn an_update_changes_its_own_line_and_no_other_in_any_spelling_of_the_file() {
    let home = Home::new("");
    let mut window = home.window(home.folder("app"));
    let file = home.toolbay.join("data/memory/state/projects/app/current_work.yaml");
    let update =
        json!({"key": "state/current_work.yaml", "path": "issues.0.status", "value": "Done"});
    for saved in [KEPT.to_owned(), KEPT.replace('\n', "\r\n"), format!("\u{feff}{KEPT}")] {
        write(&file, &saved);
        assert_eq!(window.data("memory_update", update.clone())["previous"], "Open");
        assert_eq!(
            fs::read_to_string(&file).unwrap(),
            saved.replace("Open", "Done").replace('\u{feff}', "")
        );
    }
    window.data(
        "memory_append",
        json!({"key": WORK, "list_path": "waiting", "item": "who: Ana\nfor: 2"}),
    );
    window.data(
        "memory_append",
        json!({"key": WORK, "list_path": "waiting", "item": {"who": "Bo", "for": 5}}),
    );
    for query in ["$.waiting[?@.for > 3].who", "waiting[1].who"] {
        assert_eq!(
            window.data("memory_query", json!({"key": WORK, "query": query}))["matches"],
            json!(["Bo"])
        );
    }
}

#[test]
fn bad_input_names_its_cause_and_loses_nothing() {
    let home = Home::new("");
    let (mut window, memory) = (home.window(home.folder("app")), home.toolbay.join("data/memory"));
    window.data("memory_write", json!({"key": "kept", "content": KEPT}));
    write(memory.join("broken.yaml"), "a: [1\nb: 2");
    for (tool, arguments, message) in [
        (
            "memory_append",
            json!({"key": "kept", "list_path": "notes", "item": "x"}),
            "notes is not a list",
        ),
        ("memory_update", json!({"key": "kept", "path": "notes.x", "value": "x"}), "single value"),
        ("memory_update", json!({"key": "kept", "path": "issues.9", "value": "x"}), "from 0 to 1"),
        ("memory_update", json!({"key": "kept", "path": "", "value": "x"}), "A path has"),
        (
            "memory_update",
            json!({"key": "kept", "path": "a", "value": "x ".repeat(2 << 20)}),
            "2 MiB",
        ),
        ("memory_write", json!({"key": "kept", "content": "a: [1"}), "not valid YAML"),
        ("memory_write", json!({"key": "kept", "content": "[".repeat(5000)}), "not valid YAML"),
        (
            "memory_update",
            json!({"key": "broken", "path": "a", "value": "1"}),
            "broken.yaml is not valid YAML",
        ),
        ("memory_query", json!({"key": "kept", "query": "$.["}), "not JSONPath"),
        ("memory_read", json!({"key": "../skills/x"}), "not a key"),
        ("memory_read", json!({"key": "/etc/passwd"}), "not a key"),
        ("memory_read", json!({"key": "none"}), "Nothing is stored"),
    ] {
        window.call(tool, arguments).fails_with(message);
    }
    assert_eq!(fs::read_to_string(memory.join("broken.yaml")).unwrap(), "a: [1\nb: 2");
    let replaced = window.data("memory_write", json!({"key": "kept", "content": {"a": 1}}));
    assert_eq!(
        fs::read_to_string(
            toolbay_os::host_path(replaced["previous_copy"].as_str().unwrap()).unwrap()
        )
        .unwrap(),
        KEPT
    );

    write(memory.join(".version"), "3\n");
    window
        .call("memory_write", json!({"key": "kept", "content": "a: 2"}))
        .fails_with("newer toolbay");
}

#[test]
fn each_project_returns_to_its_own_work_and_cannot_name_anothers() {
    let home = Home::new("[personas.developer]\ninstructions = 'Be brief.'");
    let (mut a, mut b) = (home.window(home.repo("a")), home.window(home.repo("b")));
    a.data(
        "memory_update",
        json!({"key": WORK, "path": "notes", "value": "halfway through the kiln"}),
    );
    a.data(
        "knowledge_update",
        json!({"section": "gotchas", "content": "issue: It cracks\nsolution: Cool slowly"}),
    );
    a.data("session_start", json!({"issue_key": "KILN-7"}));
    home.kill_daemon();

    let briefing = home.window(home.root.join("a")).data("session_start", json!({}));
    for (key, expected) in [
        ("project", "a"),
        ("instructions", "Be brief."),
        ("issue_key", "KILN-7"),
        ("branch", "main"),
        ("current_work", "halfway"),
        ("gotchas", "Cool slowly"),
    ] {
        assert_contains(&briefing[key], expected);
    }
    assert_contains(
        &a.data("context_filter", json!({"message": "show the diff"}))["context"]["current_work"],
        "halfway",
    );

    for (tool, arguments) in [
        ("session_start", json!({})),
        ("memory_read", json!({})),
        ("knowledge_load", json!({})),
        ("workspace_state_export", json!({})),
    ] {
        let result = b.data(tool, arguments).to_string();
        assert!(
            ["halfway", "cracks", "projects/a", "developer/a"]
                .iter()
                .all(|other| !result.contains(other)),
            "{result}"
        );
    }
    assert_eq!(content(&mut b, WORK), json!({}));
    for key in [
        "state/projects/a/current_work",
        "State\\Projects\\a\\current_work",
        "knowledge/personas/developer/a",
    ] {
        b.call("memory_read", json!({"key": key})).fails_with("another project");
        b.call("memory_write", json!({"key": key, "content": "x"})).fails_with("another project");
    }
}

#[test]
fn the_one_file_of_all_projects_is_where_each_starts() {
    let home = Home::new("");
    let global = home.toolbay.join("data/memory/state/current_work.yaml");
    write(&global, KEPT);
    let mut window = home.window(home.folder("app"));
    window.data("memory_update", json!({"key": WORK, "path": "notes", "value": "new"}));
    assert_eq!(
        (
            &content(&mut window, WORK)["issues"][0]["key"],
            fs::read_to_string(global).unwrap().as_str()
        ),
        (&json!("KILN-7"), KEPT)
    );
}

#[test]
fn two_hundred_appends_at_once_lose_none() {
    let home = Home::new("");
    let mut windows = [home.window(home.folder("a")), home.window(home.folder("b"))];
    let append =
        |number: usize| json!({"key": "shared", "list_path": "items", "item": number.to_string()});
    let asked: Vec<u64> = (0..200)
        .map(|number| windows[number % 2].send_call("memory_append", append(number)))
        .collect();
    for (number, id) in asked.into_iter().enumerate() {
        Reply(windows[number % 2].answer(id)["result"].take()).ok();
    }
    home.kill_daemon();
    let mut items: Vec<usize> = serde_json::from_value(
        content(&mut home.window(home.folder("a")), "shared")["items"].take(),
    )
    .unwrap();
    items.sort();
    assert_eq!(items, Vec::from_iter(0..200));
}

#[test]
fn the_log_is_by_the_windows_day_and_a_reviewer_only_reads() {
    let home = Home::new("");
    let keys = ["<+14>-14", "<-12>12"].map(|zone| {
        let mut command = home.serve(home.folder("app"));
        command.env("TZ", zone);
        Client::start(command)
            .initialize()
            .data("memory_session_log", json!({"action": "Fired", "details": "cone 6"}))["key"]
            .take()
    });
    assert_ne!(keys[0], keys[1]);

    let mut window = home.window(home.folder("app"));
    window.data("persona_load", json!({"persona_name": "reviewer"}));
    assert_eq!(
        column(&content(&mut window, keys[0].as_str().unwrap())["entries"], "details"),
        ["cone 6"]
    );
    let before = snapshot(&home.toolbay.join("data/memory"));
    window.call("memory_session_log", json!({"action": "x"})).fails_with("persona_load");
    window.data("knowledge_load", json!({}));
    window.call("git_log", json!({})).fails_with("git");
    assert!(snapshot(&home.toolbay.join("data/memory")) == before);
}
