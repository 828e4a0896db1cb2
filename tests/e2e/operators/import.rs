//! `toolbay import`.

use std::fs;

use crate::support::*;

#[test]
fn workspace_mcp_is_carried_over_without_overwriting_loosening_or_switching_ai_on() {
    let before = "# Mine\n[capsules]\nconcurrency = 1 # slow disk\n\n[[workspaces]]\npath = '~'\npersona = 'reviewer'\n";
    let home = Home::new(before);
    let settings = json!({
        "workspaceRoot": home.folder("kiln"), "appGlobs": ["apps/*"], "ignore": ["**/*.log"], "colour": "red",
        "queue": {"maxConcurrentSummaries": 4, "summariesPerMinute": 6, "debounceMs": "soon"},
        "purpose": {"limits": {"maxFiles": 9, "chunkTokens": 100}}, "activity": {"promote": {"minScore": 2.5}},
    });
    write(home.root.join("old/config.json"), format!("\u{feff}{settings:#}").replace('\n', "\r\n"));
    let planned = home.json(&["import", "old", "--dry-run"]);
    assert_eq!(home.config(), before);
    let report = home.json(&["import", "old/config.json"]);
    assert_eq!(
        (&report["imported"], report["imported"].as_array().unwrap().len()),
        (&planned["imported"], 4)
    );
    let skipped: Vec<&str> = report["not_imported"]
        .as_array()
        .unwrap()
        .iter()
        .map(|line| line.as_str().unwrap().split(':').next().unwrap())
        .collect();
    assert_eq!(
        skipped,
        [
            "queue.maxConcurrentSummaries",
            "queue.debounceMs",
            "queue.summariesPerMinute",
            "colour",
            "purpose.limits.chunkTokens"
        ]
    );

    let config = home.config();
    assert!(
        before.lines().all(|line| config.contains(line)) && !config.contains("[ai]"),
        "{config}"
    );
    ["app_globs = [\"apps/*\"]", "max_files = 9", "min_score = 2.5"]
        .iter()
        .for_each(|part| assert_contains(&config, part));
    assert_eq!(home.window(home.folder("kiln")).info()["persona"], "reviewer");
    assert_eq!(
        (home.json(&["import", "old"])["imported"].take(), home.config()),
        (json!([]), config)
    );
}

#[test]
fn a_worktree_of_a_pinned_checkout_stays_pinned() {
    let home = Home::new("[[workspaces]]\npath = '~/kiln'\npersona = 'reviewer'\n");
    let repo = home.repo("kiln");
    repo.commit("first", &[]);
    repo.git("worktree add --quiet ../spare");
    write(
        home.root.join("old/config.json"),
        r#"{"repositories": {"extra": {"path": "../spare"}}}"#,
    );
    home.ok(&["import", "old"]);
    let info = home.window(home.root.join("spare")).info();
    assert_eq!(json!([info["project"], info["persona"]]), json!(["extra", "reviewer"]));
}

#[test]
fn ai_workflow_brings_its_personas_repositories_skills_memory_and_jobs() {
    let home = Home::new("");
    let repo = home.repo("kiln");
    let settings = json!({
        "repositories": {"pottery": {"path": repo.path, "jira_project": "KILN"}},
        "schedules": {"timezone": "Asia/Tokyo", "poll_sources": {"merges": {"type": "gitlab_mr_list", "condition": "any"}}, "jobs": [
            {"name": "daily", "skill": "look", "cron": "0 9 * * *", "inputs": {"repo": "pottery"}, "notify": ["chat"]},
            {"name": "stale", "skill": "look", "trigger": "poll", "poll_interval": "1h", "condition": "merges"},
        ]},
    });
    plant(
        &home.root.join("old"),
        &[
            ("config.json", &settings.to_string()),
            (
                "personas/potter.yaml",
                "description: Throws pots\npersona: personas/potter.md\ntools: [workflow, git_basic, jira_basic]\nskills: [look]",
            ),
            ("personas/potter.md", "Say \"slowly\".\n"),
            ("personas/developer.yaml", "tools: [git_basic]"),
            ("personas/nosy.yaml", "persona: ../secret.md\ntools: []"),
            ("../secret.md", "SECRET"),
            (
                "skills/look.yaml",
                "inputs: [{name: repo}]\nsteps: [{tool: git_status, args: {repo: '{{ inputs.repo }}'}}]",
            ),
            ("skills/tally.yaml", "steps: [{name: sum, compute: x = 1}]"),
            ("memory/state/current_work.yaml", "notes: Glaze is late"),
            ("memory/learned/tool_fixes.yaml", "tool_fixes: []"),
        ],
    );
    let kept = home.toolbay.join("data/memory/learned/tool_fixes.yaml");
    write(&kept, "tool_fixes: [mine]");

    let report = home.json(&["import", "old"]);
    assert_contains(&report["skills"][1]["problem"], "toolbay setup");
    let skipped = report["not_imported"].to_string();
    [
        "jira_basic",
        "ships a persona",
        "jira_project",
        "tool_fixes.yaml is there already",
        "no tool gitlab_mr_list",
        "its notify",
        "no ../secret.md",
    ]
    .iter()
    .for_each(|part| assert_contains(&skipped, part));
    assert_eq!(
        (fs::read_to_string(kept).unwrap().as_str(), home.config().contains("SECRET")),
        ("tool_fixes: [mine]", false)
    );

    let mut window = home.window(&repo);
    let briefing = window.data("session_start", json!({"agent": "potter"}));
    assert_eq!(
        json!([briefing["project"], briefing["instructions"], briefing["current_work"]["notes"]]),
        json!(["pottery", "Say \"slowly\".\n", "Glaze is late"])
    );
    assert_eq!(column(&window.data("cron_list", json!({}))["jobs"], "timezone"), ["Asia/Tokyo"]);
    assert_eq!(window.data("cron_run_now", json!({"name": "daily"}))["status"], "ok");
    assert_eq!(home.json(&["import", "old"])["imported"], json!([]));
    assert_contains(home.refused(&["import", "kiln"]), "is neither");
}
