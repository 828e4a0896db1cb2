//! `toolbay doctor` and `toolbay persona explain`.

use crate::support::*;

/// The messages of one check and status.
fn found(report: &Value, check: &str, status: &str) -> String {
    let findings = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["check"] == check && finding["status"] == status);
    findings.map(|finding| finding["message"].as_str().unwrap()).collect()
}

#[test]
fn a_sound_installation_has_no_warning() {
    let home = Home::new("").with_model();
    home.ok(&["install", "zed"]);
    let report = home.json(&["doctor", "--workspace", home.repo("app").path.to_str().unwrap()]);
    assert_eq!(
        column(&report["findings"], "check"),
        ["configuration", "git", "daemon", "plugins", "index", "model", "device", "python", "ides"]
    );
    assert_eq!(column(&report["findings"], "status"), ["ok"; 9], "{report}");
}

#[test]
fn each_fault_comes_with_its_fix() {
    let home = Home::new(
        "[plugins.bad]\npath = '~/bad.wasm'\n[clusters.gone]\n[clusters.down]\n[personas.developer]\nadd_modules = ['gitt']",
    );
    let kubeconfig = json!({
        "clusters": [{"name": "c", "cluster": {"server": format!("http://127.0.0.1:{}", web::free_port())}}],
        "users": [{"name": "u", "user": {}}], "contexts": [{"name": "down", "context": {"cluster": "c", "user": "u"}}],
    });
    plant(
        &home.root,
        &[
            ("bad.wasm", "text"),
            (".kube/config", &kubeconfig.to_string()),
            (".cursor/mcp.json", r#"{"mcpServers": {"toolbay": {"command": "/moved/toolbay"}}}"#),
        ],
    );
    let report = home.json(&["doctor"]);
    for (check, status, part) in [
        ("plugins", "fault", "toolbay plugin remove"),
        ("configuration", "warning", "Did you mean git?"),
        ("model", "warning", "toolbay setup"),
        ("clusters", "fault", "toolbay cluster remove gone"),
        ("clusters", "fault", "is unreachable"),
        ("ides", "fault", "toolbay install cursor"),
    ] {
        assert_contains(found(&report, check, status), part);
    }
    home.configure("default_persnoa = 'reviewer'");
    assert_contains(home.refused(&["doctor"]), "fault");
    assert_contains(
        found(&home.json(&["doctor"]), "configuration", "fault"),
        "config.toml:1: unknown key `default_persnoa`. Did you mean default_persona?",
    );
}

#[test]
fn explain_agrees_with_the_gate_and_says_why() {
    let home = Home::new("[personas.developer]\ndeny_tools = ['git_log']");
    let repo = home.repo("app");
    for (tool, verdict, reason) in [
        ("git.commit", [true, true, true], r#"needs { git = "write" }"#),
        ("git_reset", [true, true, false], "destructive"),
        ("memory_query", [true, false, true], "max_listed_tools"),
        ("git_log", [false; 3], "is denied"),
        ("git_push", [false; 3], r#"set git = "remote""#),
        ("cron_add", [false; 3], r#"persona_load with "devops""#),
    ] {
        let why =
            home.json(&["persona", "explain", tool, "--workspace", repo.path.to_str().unwrap()]);
        assert_eq!(
            json!([why["available"], why["listed"], why["indirect"]]),
            json!(verdict),
            "{tool}"
        );
        assert_contains(
            why["reasons"]
                .as_array()
                .unwrap()
                .iter()
                .map(|line| line.as_str().unwrap())
                .collect::<String>(),
            reason,
        );
    }
    assert_contains(home.refused(&["persona", "explain", "git_stats"]), "Did you mean git_status?");
}

#[test]
fn a_missing_or_empty_credential_is_a_fault() {
    let home =
        Home::new("[credentials.gone]\nfile = '~/gone'\n[credentials.blank]\nfile = '~/blank'");
    write(home.root.join("blank"), "\n");
    let faults = found(&home.json(&["doctor"]), "credentials", "fault");
    assert_contains(&faults, "of the credential gone cannot be read");
    assert_contains(&faults, "of the credential blank is empty");
}
