//! A policy in a running daemon.

use std::fs;

use super::*;

const POLICY: &str =
    "default_persona = 'developer'\n[personas.developer]\ndeny_tools = ['git_log']\n";

#[test]
fn an_edit_applies_at_once_and_a_fault_lifts_nothing() {
    let home = member("# Nothing yet", "");
    let (file, mut window) = (home.root.join("team/policy.toml"), home.window(home.repo("app")));
    assert!(window.has_tool("git_log"));
    write(&file, POLICY);
    window.expect_list_change();
    window.call("git_log", json!({})).fails_with("team/policy.toml decides this");
    let explained = home.ok(&["persona", "explain", "git_log", "--workspace", "app"]);
    assert_contains(explained, &format!("it is the default in the policy {}", file.display()));

    for damage in [Some("["), Some(""), None] {
        damage.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text)).unwrap();
        window.call("git_log", json!({})).fails_with("is denied").fails_with("the last valid one");
        window.call("git_status", json!({})).ok();
    }
    home.ok(&["daemon", "stop"]);
    window.call("git_status", json!({})).fails_with("nothing is granted").fails_with("policy.toml");
    write(&file, POLICY);
    window.call("git_status", json!({})).ok();
}

#[test]
fn a_command_saves_nothing_that_the_policy_would_overrule() {
    let home = member(&format!("{POLICY}[servers.own]\ncommand = 'true'"), "");
    let (before, echo) = (home.config(), guest("echo").display().to_string());
    assert_contains(home.refused(&["plugin", "add", &echo]), "does not give echo to the persona");
    assert_contains(home.refused(&["server", "add", "more", "--", "true"]), "would have no effect");
    assert_contains(home.refused(&["server", "remove", "own"]), "is a server of the policy");
    write(home.root.join("team/policy.toml"), "[sources]\nplugins = ['r.example/team']");
    assert_contains(home.refused(&["plugin", "add", &echo]), "only from: r.example/team");
    assert_eq!(home.config(), before);

    home.configure(&format!("{before}{{echo}}"));
    home.ok(&["plugin", "remove", "echo"]);
    assert!(!home.config().contains("echo"));
}

#[test]
fn neither_a_grant_nor_git_changes_a_policy_or_a_key_in_the_workspace() {
    let policy =
        "[sources]\nsigned_by = 'keys/team.pub'\n[personas.developer]\ngrants.git.git = 'remote'\n";
    let home = member(policy, "");
    let repo = home.repo("team");
    repo.commit("First", &[("keys/team.pub", "old"), ("policy.toml", "# Open")]);
    repo.git("branch open");
    repo.commit("Limit", &[("policy.toml", policy)]);
    repo.git("switch --quiet --create rekeyed");
    repo.commit("Rekey", &[("keys/team.pub", "new")]);
    repo.git("switch --quiet --create harmless main");
    repo.commit("Notes", &[("notes.txt", "notes")]);
    repo.git("switch --quiet main");
    repo.git("remote add origin .");

    let mut window = home.window(&repo);
    for (tool, arguments) in [
        ("git_checkout", json!({"target": "open"})),
        ("git_reset", json!({"target": "open", "mode": "hard"})),
        ("git_restore", json!({"files": ["."], "source": "open"})),
        ("git_merge", json!({"branch": "rekeyed"})),
        ("git_rebase", json!({"onto": "rekeyed"})),
        ("git_cherry_pick", json!({"commit": "rekeyed"})),
        ("git_pull", json!({"branch": "rekeyed"})),
    ] {
        window.call(tool, arguments).fails_with("is a policy or a key that signs plugins");
    }
    // A rebase that stopped between these two would leave the policy open.
    repo.git("switch --quiet --create detour");
    repo.commit("Open", &[("policy.toml", "# Open"), ("notes.txt", "a conflict")]);
    repo.commit("Close", &[("policy.toml", policy)]);
    window.call("git_rebase", json!({"onto": "harmless"})).fails_with("is a policy");
    repo.git("switch --quiet main");

    window.call("git_merge", json!({"branch": "harmless"})).ok();
    window.call("git_worktree", json!({"action": "add", "path": "tree", "branch": "open"})).ok();

    // An edit that is not committed yet outlives what would take it back.
    let edited = format!("{policy}deny_tools = ['git_log']");
    repo.write("policy.toml", &edited);
    window.call("git_reset", json!({"target": "HEAD", "mode": "hard"})).ok();
    window.call("git_stash", json!({"action": "push"}));
    assert_eq!(fs::read_to_string(repo.path.join("policy.toml")).unwrap(), edited);

    let signed = "[plugins.other]\npath = 'missing.wasm'\nsigned_by = '~/team/keys/team.pub'";
    repo.write(
        "policy.toml",
        "[personas.developer]\nadd_modules = ['files']\ngrants.files.write = ['.']",
    );
    home.configure(&format!("policy = '~/team/policy.toml'\n{signed}\n{{files}}"));
    home.settle();
    window.call("write_file", json!({"path": "notes.txt", "content": ""})).ok();
    for path in ["policy.toml", "keys/team.pub"] {
        assert!(window.call("write_file", json!({"path": path, "content": ""})).is_error());
    }
    assert!(window.call("move_file", json!({"from": "keys", "to": "old"})).is_error());
    assert_eq!(fs::read_to_string(repo.path.join("keys/team.pub")).unwrap(), "old");
}

#[test]
#[ignore = "needs Linux with user namespaces"]
fn the_system_wide_policy_applies_to_a_home_that_does_not_name_it() {
    let home = Home::new("default_persona = 'developer'");
    write(home.root.join("upper/toolbay/policy.toml"), "default_persona = 'reviewer'");
    let script = "mount --bind upper /etc && $0 call session_info '{}'; $0 daemon stop";
    let mut command = home.command("unshare");
    let info = succeed(command.args(["-Urm", "sh", "-c", script, &program()]));
    assert_contains(&info, "reviewer");
    assert_contains(&info, "is ignored, because the policy /etc/toolbay/policy.toml");
}
