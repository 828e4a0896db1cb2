//! The commands for a terminal, and the audit log.

use std::process::Output;

use crate::support::*;

fn stdout(output: &Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn stderr(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn the_terminal_has_the_same_tools_and_gate_as_a_window() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("a", "1")]);
    let run = |arguments: &[&str]| home.toolbay(arguments).current_dir(&repo).output().unwrap();
    let mut window = home.window(&repo);
    window.info();

    assert_contains(stdout(&run(&["persona", "use", "reviewer"])), "reviewer");
    window.expect_list_change();
    assert_contains(stdout(&run(&["persona", "list"])), "* reviewer");
    assert_eq!(
        column(&home.json(&["tools", "--workspace", "app"])["tools"], "name"),
        column(&window.tools(), "name")
    );
    assert_contains(
        stdout(&run(&["call", "git_log", r#"{"limit": 1}"#])),
        "\"subject\": \"first\"",
    );
    assert_eq!(
        home.json(&["call", "git_status", "--workspace", "app"])["structuredContent"],
        window.data("git_status", json!({}))
    );
    assert_contains(
        stderr(&run(&["call", "git_commit", r#"{"message": "m"}"#])),
        "persona_load with \"developer\"",
    );
    assert_eq!(home.json(&["persona", "show", "developer"])["grants"]["git"]["git"], "write");
}

#[test]
fn mistakes_name_their_cause() {
    let home = Home::new("");
    for (arguments, cause) in [
        (&["daemon", "status"][..], "no daemon is running"),
        (&["call", "git_log", "limit=1"], "must be a JSON object"),
        (&["call", "session_inf"], "Did you mean session_info?"),
        (&["tools", "--workspace", "gone"], "no such folder"),
        (&["persona", "use", "reviwer"], "Did you mean reviewer?"),
        (&["persona", "show", "reviwer"], "Did you mean reviewer?"),
    ] {
        assert_contains(stderr(&home.run(arguments)), cause);
    }
}

#[test]
fn results_cannot_steer_the_terminal() {
    let home = Home::new("{echo}\n[personas.developer]\nadd_modules = ['echo']");
    assert_eq!(
        stdout(&home.run(&["call", "echo", r#"{"text": "a\u001b[2J\nb"}"#])),
        "a\u{fffd}[2J\nb\n"
    );
}

#[test]
fn every_call_and_refusal_is_on_record_without_its_arguments() {
    let home = Home::new("{echo}\n[personas.developer]\nadd_modules = ['echo']");
    let repo = home.repo("app");
    let mut window = home.window(&repo);
    window.call("echo", json!({"text": "PRIVATE"})).ok();
    window
        .call("tool_exec", json!({"tool_name": "git_push", "args": {"remote": "PRIVATE"}}))
        .fails_with("remote");
    window.call("git_status", json!({"repo": "../PRIVATE"})).fails_with("outside the workspace");
    window.call("git_log", json!({"limit": "PRIVATE"})).fails_with("limit");
    window.request("tools/call", json!({"name": "nothing"}));
    home.window(home.folder("other")).info();

    let records = home.json(&["audit", "--workspace", "app"])["records"].take();
    assert_eq!(column(&records, "tool"), ["echo", "git_push", "git_status", "git_log", "nothing"]);
    assert_eq!(
        column(&records, "decision"),
        ["allowed", "refused", "refused", "allowed", "refused"]
    );
    assert_eq!(
        column(&records, "outcome"),
        ["ok", "grant", "capability", "arguments", "unknown_tool"]
    );
    assert_eq!(
        [&records[0]["workspace"], &records[0]["persona"], &records[1]["route"]],
        [&json!(repo.path), &json!("developer"), &json!("indirect")]
    );
    assert_eq!(records[0]["digest"], toolbay_policy::digest(std::fs::read(guest("echo")).unwrap()));
    assert!(records[0]["duration_us"].as_u64() > Some(0));

    home.run(&["daemon", "stop"]);
    assert_contains(
        stdout(&home.run(&["audit", "--refused", "--limit", "1"])),
        "refused: unknown_tool",
    );
    assert!(!format!("{:?}", snapshot(&home.toolbay.join("state"))).contains("PRIVATE"));
}

#[test]
fn cluster_add_checks_the_context_and_keeps_the_rest_of_the_file() {
    let home = Home::new("# Mine\r\ndefault_persona = 'devops' # on call\r\n");
    let context = |name: &str| format!("contexts:\n- name: {name}\n  context: {{cluster: c}}\n");
    plant(
        &home.root,
        &[
            ("a", &format!("{}current-context: stage-admin", context("stage-admin"))),
            ("b", &context("prod-admin")),
        ],
    );
    let cluster = |arguments: &str| {
        let output = home
            .toolbay(&["cluster"])
            .args(arguments.split(' '))
            .env("KUBECONFIG", "a:missing:b")
            .output()
            .unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    for (arguments, succeeds, says) in [
        ("add stage", true, "is the context stage-admin"),
        ("add stage", true, "already"),
        ("add stage --context prod-admin", false, "already the context stage-admin"),
        ("add prod --context prod-admn", false, "Did you mean prod-admin?"),
        ("add pr.od --context prod-admin", false, "cannot be named"),
        ("add prod --kubeconfig b", false, "give --context"),
        ("add prod --kubeconfig b --context prod-admin", true, "without Secrets"),
        ("remove stage", true, "removed"),
        ("list", true, "prod  prod-admin"),
    ] {
        let (succeeded, said) = cluster(arguments);
        assert!(succeeded == succeeds && said.contains(says), "{arguments}: {said}");
    }
    let expected = format!(
        "# Mine\r\ndefault_persona = 'devops' # on call\r\n\r\n[clusters.prod]\r\ncontext = \"prod-admin\"\r\nkubeconfig = \"{}/b\"\r\n",
        home.root.display()
    );
    assert_eq!(std::fs::read_to_string(home.toolbay.join("config.toml")).unwrap(), expected);
    assert_contains(home.json(&["call", "k8s_clusters"]), "prod");
}
