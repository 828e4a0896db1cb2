//! What a briefing tells of earlier work.

use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use super::*;

fn briefing(home: &Home, workspace: impl AsRef<std::path::Path>) -> Value {
    home.window(workspace).data("session_start", json!({}))
}

fn copy_fixture(from: &str, to: &std::path::Path) {
    std::fs::create_dir_all(to).unwrap();
    succeed(
        Command::new("cp")
            .arg("-R")
            .arg(checkout().join("tests/fixtures").join(from).join("."))
            .arg(to),
    );
}

#[test]
fn the_log_and_the_fixes_are_this_projects() {
    let home = Home::new("");
    home.settle();
    for name in ["a", "b"] {
        let window = &mut home.window(home.folder(name));
        window.data("memory_session_log", json!({"action": format!("Worked on {name}")}));
        let fix = json!({"tool_name": "memory_read", "error_pattern": "Nothing is stored", "root_cause": "", "fix_description": format!("Ask {name}")});
        assert_eq!(window.data("learn_tool_fix", fix)["learned"]["project"], name);
    }
    let log = home.toolbay.join("data/memory/sessions");
    write(
        log.join("2020-01-01.yaml"),
        "entries: [{action: Began, project: b}, {action: Of nobody}]",
    );
    write(log.join("2020-01-02.yaml"), "[");
    let told = briefing(&home, home.folder("b"));
    assert_eq!(column(&told["session_log"], "action"), ["Began", "Worked on b"]);
    assert_eq!(column(&told["known_fixes"], "fix_applied"), ["Ask b"]);
    home.window(home.folder("b"))
        .call("memory_read", json!({"key": "none"}))
        .fails_with("Known fix: Ask b\nKnown fix: Ask a (Learned in the project a.)");
}

#[test]
fn a_stored_branch_gives_way_to_the_one_that_is_checked_out() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[]);
    let window = &mut home.window(&repo);
    let branch = |report: Value| json!([report["branch"], report["branch_note"]]);
    window.data("session_start", json!({"branch": "planned"}));
    repo.commit("second", &[]);
    assert_eq!(branch(window.data("session_start", json!({}))), json!(["planned", null]));
    repo.git("switch --quiet --create planned");
    assert_eq!(branch(window.info()), json!(["planned", null]));

    repo.git("switch --quiet main");
    let moved =
        json!(["main", "The session was on the branch planned, but main is checked out now."]);
    assert_eq!(branch(window.info()), moved);
    assert_eq!(branch(window.data("session_start", json!({}))), moved);
    assert_eq!(branch(window.data("session_start", json!({}))), json!(["main", null]));

    window.data("skill_run", json!({"skill_name": "wrap_up", "inputs": {"summary": "Done"}}));
    repo.git("switch --quiet planned");
    let note = "The last session ended on the branch main, but planned is checked out now.";
    assert_eq!(branch(window.data("session_start", json!({}))), json!(["planned", note]));
}

#[test]
fn the_worktrees_that_shared_their_work_in_version_1_each_keep_it() {
    let home = Home::new(
        "[[workspaces]]\npath = '~/app'\nproject = 'default'\n[[workspaces]]\npath = '~/clone'\nproject = 'default'",
    );
    let memory = home.toolbay.join("data/memory");
    copy_fixture("home-0.1.0/data/memory", &memory);
    let repo = home.repo("app");
    repo.commit("first", &[]);
    ["busy", "idle"]
        .iter()
        .for_each(|name| _ = repo.git(&format!("worktree add --quiet ../{name}")));
    let clone = home.repo("clone");
    clone.commit("first", &[]);
    clone.git("worktree add --quiet ../of-clone");
    let tasks = |name: &str| {
        let work = briefing(&home, home.root.join(name))["current_work"].take();
        column(work.get("follow_ups").unwrap_or(&json!([])), "task").join(", ")
    };
    let before = snapshot(&memory);
    assert_eq!(["app", "busy", "idle"].map(tasks), ["Order glaze"; 3]);
    assert!(snapshot(&memory) == before);

    for name in ["app", "busy"] {
        let item = json!({"key": WORK, "list_path": "follow_ups", "item": {"task": name}});
        home.window(home.root.join(name)).data("memory_append", item);
    }
    repo.git("worktree add --quiet ../later");
    repo.git("worktree move ../busy ../moved");
    let expected = ["Order glaze, app", "Order glaze, busy", "Order glaze", ""];
    assert_eq!(["app", "moved", "idle", "later"].map(tasks), expected);
    assert_eq!(tasks("of-clone"), "Order glaze");
    assert_eq!(std::fs::read_to_string(memory.join(".version")).unwrap(), "2\n");
}

#[test]
fn a_subfolder_that_was_a_project_in_version_1_stays_one() {
    let home = Home::new("");
    let (repo, states) = (home.repo("kiln"), home.toolbay.join("state/workspaces"));
    copy_fixture("memory-2", &home.toolbay.join("data/memory"));
    let fixtures = checkout().join("tests/fixtures");
    for (name, state) in
        [("old", "home-0.1.0/state/workspaces/default.json"), ("new", "workspace-2.json")]
    {
        let key = toolbay_policy::digest(home.folder(&format!("kiln/{name}")).to_str().unwrap());
        write(states.join(format!("{key}.json")), std::fs::read(fixtures.join(state)).unwrap());
    }
    let old = briefing(&home, repo.path.join("old"));
    assert_eq!([&old["project"], &old["issue_key"]], ["old", "KILN-7"]);
    home.run(&["daemon", "stop"]);
    assert_eq!(briefing(&home, repo.path.join("old"))["project"], "old");

    let new = briefing(&home, repo.path.join("new"));
    let kept = [
        &new["project"],
        &new["issue_key"],
        &new["current_work"]["notes"],
        &new["known_fixes"][0]["fix_applied"],
    ];
    assert_eq!(kept, ["kiln", "KILN-8", "Fire the pots", "List the keys first"]);
    repo.commit("first", &[]);
    repo.git("worktree add --quiet ../side");
    let notes = || briefing(&home, home.root.join("side"))["current_work"]["notes"].take();
    // The fixture's worktree had the same name, but was added at another time.
    assert_eq!(notes(), Value::Null);
    let written_once = std::fs::File::open(repo.path.join(".git/worktrees/side/commondir"));
    written_once.unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(1798675200)).unwrap();
    assert_eq!(notes(), "Mix the glaze");
}
