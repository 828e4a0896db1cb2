//! A call that has waited is decided again, under the persona and configuration of that moment.

use std::fs::File;
use std::path::Path;

use crate::support::web::{Web, response};
use crate::support::*;

const PINNED: &str = "default_persona = 'reviewer'";

/// A script that creates `entered`, and then waits until `released` exists.
fn held_script(home: &Home) -> String {
    let root = home.root.display();
    format!(
        "touch {root}/entered; for _ in $(seq 600); do [ -e {root}/released ] && break; sleep \
         0.1; done"
    )
}

#[track_caller]
fn reply(window: &mut Client, id: u64) -> Reply {
    Reply(window.answer(id)["result"].take())
}

#[test]
fn calls_that_wait_for_a_checkout_change_nothing_once_the_workspace_is_pinned() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("a", "1")]);
    repo.script(".git/hooks/pre-commit", &held_script(&home));
    repo.write("a", "2");
    repo.git("add a");
    let mut window = home.window(&repo.path);

    let commit = window.send_call("git_commit", json!({"message": "slow hook"}));
    eventually("the hook runs", || home.root.join("entered").exists());
    // Fifteen wait for the checkout's lock, and the rest for one of the plugin's sixteen slots.
    let queued: Vec<u64> = (0..20)
        .map(|number| {
            let arguments = json!({"branch_name": format!("late{number}"), "checkout": false});
            window.send_call("git_branch_create", arguments)
        })
        .collect();
    window.expect_silence();
    home.configure(PINNED);
    write(home.root.join("released"), "");

    reply(&mut window, commit).ok();
    for id in queued {
        reply(&mut window, id).fails_with("which the persona reviewer does not grant");
    }
    assert_eq!(repo.lines("branch --list late*"), [""; 0]);
    let records = &home.json(&["audit", "--tool", "git_branch_create"])["records"];
    assert_eq!(column(records, "decision"), ["refused"; 20]);
    assert_eq!(column(records, "outcome"), ["grant"; 20]);
    assert_eq!(column(records, "persona"), ["reviewer"; 20]);
}

#[test]
fn a_call_that_waits_for_a_slot_is_refused_once_its_tool_is_denied() {
    let config = |denied| {
        format!("[personas.developer]\nmodules = ['probe']\ndeny_tools = [{denied}]\n{{probe}}")
    };
    let home = Home::new(&config(""));
    let mut window = home.window(home.folder("app"));
    window.call("count", json!({})).ok();
    window.clear_inbox();

    let sleepers: Vec<u64> =
        (0..16).map(|_| window.send_call("sleep", json!({"ms": 25_000}))).collect();
    window.expect_silence();
    let queued = window.send_call("count", json!({}));
    window.expect_silence();
    home.configure(&config("'count'"));
    window.notify("notifications/cancelled", json!({"requestId": sleepers[0]}));

    reply(&mut window, queued).fails_with("count is denied to the persona developer");
}

/// Saves `config` while a write to memory waits for the data lock, and expects its refusal.
#[track_caller]
fn assert_waiting_write_is_refused(home: &Home, app: &Path, config: &str, reason: &str) {
    let mut window = home.window(app);
    window.data("memory_write", json!({"key": "note", "content": "text: before"}));
    window.clear_inbox();
    let folder = home.toolbay.join("data/memory");
    let before = snapshot(&folder);

    let lock = File::open(&folder).unwrap();
    lock.lock().unwrap();
    let queued = window.send_call("memory_write", json!({"key": "note", "content": "text: after"}));
    window.expect_silence();
    home.configure(config);
    drop(lock);

    reply(&mut window, queued).fails_with(reason);
    assert_eq!(snapshot(&folder), before);
    let records = &home.json(&["audit", "--tool", "memory_write"])["records"];
    assert_eq!(column(records, "outcome"), ["ok", "grant"]);
}

#[test]
fn a_call_that_waits_for_the_data_lock_writes_nothing_once_the_workspace_is_pinned() {
    let home = Home::new("");
    let reason = "which the persona reviewer does not grant";
    assert_waiting_write_is_refused(&home, &home.folder("app"), PINNED, reason);
}

#[test]
fn a_call_that_waits_for_the_data_lock_does_not_write_to_a_project_that_its_workspace_has_left() {
    let home = Home::new("");
    let app = home.folder("app");
    let moved = format!("[[workspaces]]\npath = {app:?}\nproject = 'other'");
    assert_waiting_write_is_refused(&home, &app, &moved, "The project or the data folder changed");
}

#[test]
fn a_request_that_waits_for_its_credential_is_not_sent_once_its_grant_has_changed() {
    let web = Web::serving(|_| response("200 OK", ""));
    let config = |grant: &str| {
        format!(
            "[personas.developer]\nmodules = ['probe']\n\
         grants.probe.http = [{{ {grant} }}]\n\
         [credentials.c]\nscheme = 'bearer'\nkeychain = 'tracker'\n{{probe}}"
        )
    };
    let host = format!("host = '127.0.0.1:{}'", web.port);
    for (changed, reason) in
        [("host = '127.0.0.1:1'", "is not granted"), (&host, "its grant changed")]
    {
        let home = Home::new(&config(&format!("{host}, credential = 'c'")));
        // It stands in for a keychain that waits for the user to unlock it.
        let programs = home.repo("bin");
        for name in ["secret-tool", "security"] {
            programs.script(name, &format!("{}; echo secret", held_script(&home)));
        }
        let mut command = home.serve(home.folder("app"));
        command
            .env("PATH", format!("{}:{}", programs.path.display(), std::env::var("PATH").unwrap()));
        let mut window = Client::start(command).initialize();

        let queued = window.send_call("fetch", json!({"url": web.url}));
        eventually("the secret is looked up", || home.root.join("entered").exists());
        home.configure(&config(changed));
        write(home.root.join("released"), "");

        reply(&mut window, queued).fails_with(reason);
    }
    assert_eq!(web.requests().len(), 0);
}
