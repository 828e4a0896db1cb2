//! Changes of authority in the audit log.

use super::*;

#[test]
fn each_change_of_authority_is_recorded_once_and_no_secret_is() {
    let home = member("# Nothing yet", "");
    let mut window = home.window(home.folder("app"));
    let mut seen = 0;
    let mut news = || {
        home.settle();
        let all = home.ok(&["audit", "--changes"]);
        let new = Vec::from_iter(all.lines().skip(1 + seen));
        seen += new.len();
        new.join("\n")
    };
    assert_contains(news(), "team/policy.toml: set to");

    write(home.root.join("team/policy.toml"), "[personas.reviewer]\nremove_modules = ['git']");
    assert_contains(news(), "personas.reviewer.modules: -\"git\"");
    window.call("persona_load", json!({"persona_name": "reviewer"})).ok();
    assert_contains(news(), "app].loaded: \"developer\" → \"reviewer\"");

    home.ok(&["plugin", "add", guest("files").to_str().unwrap(), "--yes"]);
    let added = news();
    assert_contains(&added, "personas.developer.grants.files.write: set to [\".\"]");
    assert_contains(&added, &format!("plugins.files.loaded: set to \"{}", digest_of("files")));

    let secret = home.ok(&["token", "create", "laptop"]);
    home.ok(&["token", "revoke", "laptop"]);
    let tokens = news();
    assert!(
        tokens.contains("laptop.workspace: set to") && tokens.contains("laptop.workspace: removed")
    );

    // While no daemon runs.
    home.ok(&["daemon", "stop"]);
    let server = "[servers.own]\ncommand = 'true'\nargs = ['hunter2']\nenv.KEY = 'hunter2'";
    home.configure(&format!("{}\n{server}", home.config()));
    assert_contains(news(), "servers.own.command: set to \"true\"");
    home.ok(&["daemon", "stop"]);
    assert_eq!(news(), "");

    home.configure("hunter2 = 1");
    assert_contains(news(), "configuration.problem: set to");
    let all = home.json(&["audit"])["changes"].to_string();
    assert!(!all.contains("hunter2") && !all.contains(secret.trim()), "{all}");
}

#[test]
fn a_log_of_changes_that_cannot_be_written_is_reported() {
    let home = Home::new("");
    home.folder(".toolbay/state/audit-changes.jsonl");
    let created = home.run(&["token", "create"]);
    assert_contains(String::from_utf8(created.stderr).unwrap(), "the audit log cannot record it");
    assert_contains(home.json(&["doctor"]), "audit-changes.jsonl cannot be written");
}
