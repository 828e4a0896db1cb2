//! The format of a skill, and what a run does.

use super::*;

const FIRING: &str = r#"
name: firing
description: Plan a firing of the kiln
defaults: {shelf: top}
inputs:
  - {name: piece, type: string, required: true}
  - {name: commits, type: integer, default: 1}
  - {name: cone, type: string, default: low, enum: [low, high]}
  - {name: pretend, type: boolean, default: false}
steps:
  - name: leave
    condition: "{{ inputs.pretend }}"
    then:
      - return: "Not firing {{ inputs.piece }}"
  - name: history
    tool: git_log
    args: {limit: "{{ inputs.commits }}"}
  - name: missing
    tool: git_show
    args: {commit: nowhere}
    on_error: auto_heal
  - name: work_out
    set:
      seen: history.commits | length
      hours: "{{ seen * 4 }}"
  - name: save
    tool: memory_append
    args:
      key: firings
      list_path: all
      item: |
        piece: "{{ inputs.piece }}"
        hours: {{ hours }}
  - name: warn
    condition: inputs.get('cone') == 'high'
    description: Open the vent for {{ inputs.piece }}
outputs:
  - name: plan
    value: "{{ hours }} h on {{ defaults.shelf }} in {{ project }} at {{ workspace_uri }}, {{ missing | default('no tag') }}"
"#;

fn kiln(home: &Home) -> Client {
    let repo = home.repo("my app");
    ["one", "two", "three"].iter().for_each(|message| _ = repo.commit(message, &[]));
    home.window(repo)
}

#[test]
fn a_skill_runs_alike_however_its_file_was_saved_and_values_stay_text() {
    let home = Home::new("");
    let mut window = kiln(&home);
    let piece = "a \"jug\"\nhours: 99 {{ 7 * 7 }}";
    let spellings = [
        FIRING.into(),
        FIRING.replace('\n', "\r\n"),
        format!("\u{feff}# A title\n---{FIRING}\n\n"),
        FIRING.replace("steps:", "Steps:").replace("tool:", "TOOL:"),
    ];
    for text in &spellings {
        install(&home, "firing", text);
        let inputs = json!({"piece": piece, "commits": "2", "cone": "high"}).to_string();
        let report = window.data("skill_run", run("firing", inputs.into()));
        assert_eq!(
            column(&report["steps"], "status"),
            ["skipped", "done", "failed", "done", "done", "done"]
        );
        assert_eq!(
            report["outputs"]["plan"],
            format!("8 h on top in my app at file://{}/my%20app, no tag", home.root.display())
        );
        assert_eq!(report["steps"][5]["instruction"], format!("Open the vent for {piece}"));
    }
    assert_eq!(
        window.data("memory_read", json!({"key": "firings"}))["content"]["all"],
        json!(vec![json!({"piece": piece, "hours": 8}); 4])
    );
    assert_eq!(
        home.json(&["audit", "--tool", "git_show"])["records"].as_array().unwrap().len(),
        8,
        "auto_heal tries twice"
    );
}

#[test]
fn an_early_return_a_dry_run_and_wrong_inputs_change_nothing() {
    let home = Home::new("");
    install(&home, "firing", FIRING);
    let mut window = kiln(&home);
    assert_eq!(
        window.data("skill_run", run("firing", json!({"piece": "jug", "pretend": "True"})))["returned"],
        "Not firing jug"
    );
    let plan = window.data(
        "skill_run",
        json!({"skill_name": "firing", "inputs": {"piece": "jug"}, "execute": false}),
    );
    assert_eq!(
        column(&plan["steps"], "status"),
        ["skipped", "planned", "planned", "planned", "planned", "skipped"]
    );
    assert_eq!(plan["steps"][1]["args"], json!({"limit": 1}));
    for (inputs, message) in [
        (json!({}), "needs the input piece"),
        (json!({"piece": "jug", "commits": "many"}), "commits must be of the type integer"),
        (json!({"piece": "jug", "cone": "hot"}), "cone must be one of"),
        (json!({"piece": "jug", "peace": 1}), "no input peace"),
    ] {
        window.call("skill_run", run("firing", inputs)).fails_with(message);
    }
    assert_eq!(column(&home.json(&["audit"])["records"], "tool"), ["skill_run"; 6]);
}

#[test]
fn a_mistake_anywhere_in_the_file_is_named_before_any_step_runs() {
    let home = Home::new("");
    let mut window = home.window(home.folder("app"));
    let aliases: String =
        (0..30).map(|n| format!("a{}: &a{} [*a{n}, *a{n}]\n", n + 1, n + 1)).collect();
    for (rest, message) in [
        ("- {name: b, compute: 'result = 1', args: {a: 1}}", "in the step b: a step has one of"),
        (
            "- {name: b, tool: git_log, conditon: 'false'}",
            "in the step b: unknown field `conditon`",
        ),
        ("- {name: b, tool: git_log, args: {limit: '{{ 1 +'}}", "in the step b: syntax error"),
        ("- {name: b, tool: git_log, on_error: retry}", "unknown variant `retry`"),
        ("- {name: b, tool: git_log, set: {a: '1'}}", "one of tool"),
        ("- {name: inputs, tool: git_log}", "inputs cannot be replaced"),
        ("- [", "not valid YAML"),
        (&format!("a0: &a0 [x]\n{aliases}"), "not valid YAML"),
        (&format!("# {}", "x".repeat(1 << 20)), "larger than 1 MiB"),
    ] {
        install(
            &home,
            "bad",
            &format!("steps:\n- {{tool: memory_session_log, args: {{action: ran}}}}\n{rest}"),
        );
        window.call("skill_run", json!({"skill_name": "bad"})).fails_with(message);
        assert_contains(
            window.data("skill_list", json!({}))["unusable"][0]["problem"].as_str().unwrap(),
            message,
        );
    }
    assert!(!home.toolbay.join("data/memory/sessions").exists());
}

#[test]
fn a_failure_names_its_step_and_what_was_done() {
    let home = Home::new("");
    let mut window = kiln(&home);
    for (second, message) in [
        ("{name: b, tool: git_show, args: {commit: nowhere}}", "nowhere"),
        (
            "{name: b, description: '{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}'}",
            "fuel",
        ),
    ] {
        install(&home, "two", &format!("steps: [{{name: a, tool: git_status}}, {second}]"));
        window
            .call("skill_run", json!({"skill_name": "two"}))
            .fails_with("failed at the step b")
            .fails_with(message)
            .fails_with("not undone: a.");
    }
    install(&home, "two", "steps: [{description: '{{ stauts }}'}]");
    assert_contains(&window.data("skill_run", json!({"skill_name": "two"}))["warnings"], "stauts");
}

#[test]
fn the_shipped_skills_review_a_branch_and_wrap_up() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("a.txt", "1\n")]);
    let mut window = home.window(&repo);
    assert_eq!(
        window.data("skill_run", run("review_branch", json!({})))["returned"],
        "main has no commits beyond main."
    );
    repo.git("switch --quiet --create glaze");
    repo.commit("Add a glaze", &[("a.txt", "1\nblue\n")]);
    repo.write("b.txt", "");
    let review = window.data("skill_run", run("review_branch", json!({})));
    ["glaze against main: 1 file(s), +1 -0", "Add a glaze", "Uncommitted", "+blue"]
        .iter()
        .for_each(|part| assert_contains(&review["outputs"], part));
    assert_eq!(review["warnings"], Value::Null);

    window.data("skill_run", run("wrap_up", json!({"summary": "Glaze: mixed #2"})));
    let saved = window.data("session_start", json!({}))["current_work"]["last_session"].take();
    assert_eq!(
        json!([saved["summary"], saved["branch"], saved["uncommitted_files"]]),
        json!(["Glaze: mixed #2", "glaze", 1])
    );
}
