//! What `skill_list` and `toolbay import` say that a skill lacks, and mapping a tool that is missing.

use super::*;

const FOREIGN: &str = r#"
steps:
  - {name: issue, tool: jira_view_issue, args: {issue_key: "KILN-7"}}
  - {tool: slack_post}
  - {tool: kubectl_get_pods}
  - name: parse
    compute: |
      import json, subprocess, xml.dom.minidom
      from scripts.common.parsers import parse_branches
      try:
          import optional_extra
      except ImportError:
          optional_extra = None
      def first(lines): return [line for line in lines if line][0]
      earlier = maybe if 'maybe' in dir() else None
      result = jira_utils.title(issue), memory.add_open_mr(1), memory.read_memory("a")
  - {name: load, compute: "call_tool('gitlab_mr_list', text=(Path.home() / 'a').read_text())"}
"#;

fn entry(window: &mut Client, name: &str) -> Value {
    let listed = window.data("skill_list", json!({}));
    listed["skills"].as_array().unwrap().iter().find(|skill| skill["name"] == name).unwrap().clone()
}

fn lacks() -> Value {
    json!({
        "tools": ["jira_view_issue", "slack_post", "gitlab_mr_list"],
        "files": ["load"],
        "imports": ["scripts.common.parsers", "subprocess"],
        "names": ["jira_utils", "memory.add_open_mr"],
    })
}

#[test]
fn the_list_says_exactly_what_each_skill_lacks() {
    let home = Home::new("").with_python();
    install(&home, "foreign", FOREIGN);
    let window = &mut home.window(home.folder("app"));
    let found = entry(window, "foreign");
    assert_eq!(
        json!([found["available"], found["lacks"], found["refused_tools"]]),
        json!([false, lacks(), ["kubectl_get_pods"]])
    );
    assert_contains(&found["refusal"], "[plugins.skills.settings.tools]");
    assert_eq!(window.data("skill_check", json!({"content": FOREIGN, "name": "foreign"})), found);
    assert_contains(
        &window.data("skill_check", json!({"content": "steps: ["}))["problem"],
        "not valid YAML",
    );

    install(&home, "foreign", "steps: [{compute: import yaml}]");
    let found = entry(window, "foreign");
    assert_eq!((&found["available"], &found["lacks"]), (&json!(true), &Value::Null));
}

#[test]
fn a_missing_tool_is_mapped_to_another_which_the_gate_decides_on() {
    let mapped = "{echo}\n[plugins.skills.settings.tools]\nlook = 'memory_read'\n\
        jira_view_issue = { tool = 'echo', args = { issue_key = 'text' } }\n";
    let home = Home::new(&format!("{mapped}[personas.developer]\nadd_modules = ['echo']"));
    install(
        &home,
        "view",
        "steps: [{tool: jira_view_issue, args: {issue_key: KILN-7}}, {tool: look}]",
    );
    let window = &mut home.window(home.folder("app"));
    let found = entry(window, "view");
    assert_eq!(json!([found["available"], found["tools"]]), json!([true, ["echo", "memory_read"]]));
    let step = window.data("skill_run", run("view", json!({})))["steps"][0].take();
    assert_eq!(json!([step["tool"], step["result"]]), json!(["echo", "KILN-7"]));

    home.configure(mapped);
    window.call("skill_run", run("view", json!({}))).fails_with("echo belongs to the module echo");
    home.configure("[plugins.skills.settings.tools]\nlook = 7");
    window.call("skill_run", run("view", json!({}))).fails_with("give a tool's name");
}

#[test]
fn an_import_says_which_skills_can_run_and_brings_their_config() {
    let home = Home::new("").with_python();
    let settings = json!({"repositories": {"kiln": {"path": "~/kiln", "jira_project": "KILN", "wiki": null}}, "slack": {"token": "s3cret"}});
    plant(
        &home.root.join("old"),
        &[
            ("config.json", &settings.to_string()),
            ("skills/foreign.yaml", FOREIGN),
            ("skills/typo.yaml", "steps: [{name: sum, compute: 'x = ('}]"),
            ("skills/pods.yaml", "steps: [{tool: kubectl_get_pods}]"),
            (
                "skills/key.yaml",
                "steps:\n- compute: result = config['repositories']['kiln']['jira_project']",
            ),
        ],
    );
    let planned = home.json(&["import", "old", "--dry-run"])["skills"].take();
    assert!(!home.toolbay.join("data/skills/key.yaml").exists());
    assert_eq!(column(&planned, "name"), ["foreign", "key", "pods", "typo"]);
    let can_run = planned.as_array().unwrap().iter().map(|skill| skill["can_run"].clone());
    assert_eq!(
        (can_run.collect::<Value>(), &planned[0]["lacks"]),
        (json!([false, true, true, false]), &lacks())
    );

    let printed = home.ok(&["import", "old"]);
    [
        "Skills that can run:\n  key\n  pods\n",
        "foreign: There is no tool jira_view_issue, slack_post, gitlab_mr_list.",
        "in the step sum: line 1",
    ]
    .iter()
    .for_each(|part| assert_contains(&printed, part));
    assert!(!home.config().contains("s3cret"));
    let report = home.window(home.folder("app")).data("skill_run", run("key", json!({})));
    assert_eq!(report["steps"][0]["result"], "KILN");
}
