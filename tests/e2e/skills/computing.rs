//! `compute` steps, as the skills of ai-workflow write them.

use super::*;

const SURVEY: &str = r#"
defaults: {unit: pots}
inputs:
  - {name: note, type: string, default: plain}
  - {name: count, type: integer, default: 2}
steps:
  - {name: history, tool: git_log}
  - {name: skipped, condition: "false", tool: git_status}
  - name: start
    compute: |
      started = datetime(2026, 3, 2, 9, tzinfo=ZoneInfo("Europe/Dublin"))
      result = {"at": started, "by_number": {1: "one"}, "failures": []}
      result |= {"counts": __import__("collections").Counter("aab"), "history": history}
    output: state
  - name: scope
    compute: |
      import yaml
      state["failures"].append("none")
      facts = {
          "there": ["history" in dir(), "skipped" in dir()],
          "inputs": [inputs.count, inputs["note"], inputs.get("other", 7), defaults.unit],
          "config": config.get("repositories", {}).get("kiln"),
          "subject": history["commits"][0]["subject"],
          "as_text": bool(re.search(r'"subject":"first"', history)) and "first" in history.lower(),
          "later": (state["at"] + timedelta(days=120)).isoformat(),
          "kept": [state["by_number"][1], state["counts"].most_common(1), len(state["history"]["commits"])],
          "path": [Path("a/b.txt").suffix, os.path.join("a", "b")],
          "yaml": yaml.safe_dump(inputs),
          "template": ["{{ inputs.note }}!", {{ inputs.count }} + 1, f"{{state}} {inputs.count}"],
      }
      result = "not this"
      print("computed")
    output: facts
  - {name: again, output: total, compute: result = 1}
  - {name: once_more, output: total, compute: result = total + 1}
  - condition: any(failure == 'none' for failure in state.failures) and not skipped and state.at.year and true
    set: {looped: "true"}
outputs:
  - {name: facts, value: "{{ facts | tojson }}"}
  - {name: rest, value: "{{ state.at }} {{ state.failures[0] }} {{ total }} {{ looped }}"}
"#;

#[test]
fn a_step_has_the_scope_and_gives_the_result_that_those_skills_expect() {
    let home = Home::new("[plugins.skills.settings.config]\nrepositories.kiln.path = '/kiln'")
        .with_python();
    // As it would be saved on Windows.
    install(&home, "survey", &format!("\u{feff}{}", SURVEY.replace('\n', "\r\n")));
    let repo = home.repo("app");
    repo.commit("first", &[]);
    let window = &mut home.window(&repo);
    let note = "\"; raise SystemExit(1) # {{ 7 * 7 }}";
    let report = window.data("skill_run", run("survey", json!({"note": note})));
    assert_eq!(
        serde_json::from_str::<Value>(report["outputs"]["facts"].as_str().unwrap()).unwrap(),
        json!({
            "there": [true, false],
            "inputs": [2, note, 7, "pots"],
            "config": {"path": "/kiln"},
            "subject": "first",
            "as_text": true,
            "later": "2026-06-30T09:00:00+01:00",
            "kept": ["one", [["a", 2]], 1],
            "path": [".txt", "a/b"],
            "yaml": format!("count: 2\nnote: '{note}'\n"),
            "template": [format!("{note}!"), 3, "{state} 2"],
        })
    );
    assert_eq!(
        report["outputs"]["rest"].as_str().unwrap().to_lowercase(),
        "2026-03-02t09:00:00+00:00 none 2 true"
    );
    assert_eq!(
        (&report["steps"][3]["printed"], &report["warnings"]),
        (&json!("computed\n"), &Value::Null)
    );

    let planned = window.data("skill_run", json!({"skill_name": "survey", "execute": false}));
    assert_eq!(
        column(&planned["steps"], "status")[2..],
        ["planned", "planned", "planned", "planned", "undecided"]
    );
}

#[test]
fn the_memory_helper_uses_the_memory_tools_under_the_persona() {
    let home = Home::new("").with_python();
    let skill = r#"
steps:
  - compute: |
      patterns = memory.read_memory("learned/patterns")
      patterns["runs"] = patterns.get("runs", 0) + 1
      memory.write_memory("learned/patterns", patterns)
      work = "state/current_work"
      for key, state in [("A", "new"), ("B", "1.10"), ("A", "see #12")]:
          memory.append_to_list(work, "issues", {"key": key, "state": state}, match_key="key")
      memory.append_to_list(work, "issues", {"key": "C"})
      memory.update_field(work, "notes", "yes: no")
      known = memory.check_known_issues("git_push", "it was rejected")
      result = [patterns["runs"], memory.remove_from_list(work, "issues", "key", "C"), known["matches"][0]["fix"]]
"#;
    install(&home, "remember", skill);
    let window = &mut home.window(home.folder("app"));
    let fix = json!({"tool_name": "git_push", "error_pattern": "rejected", "root_cause": "", "fix_description": "Pull"});
    window.data("learn_tool_fix", fix);
    for runs in [1, 2] {
        let report = window.data("skill_run", run("remember", json!({})));
        assert_eq!(report["steps"][0]["result"], json!([runs, 1, "Pull"]).to_string());
    }
    let work = window.data("memory_read", json!({"key": "state/current_work"}))["content"].take();
    let issues = json!([{"key": "A", "state": "see #12"}, {"key": "B", "state": "1.10"}]);
    assert_eq!((&work["issues"], &work["notes"]), (&issues, &json!("yes: no")));

    // What cannot be read must not be taken for nothing, and then be written over.
    let file = home.toolbay.join("data/memory/learned/patterns.yaml");
    write(&file, "a: [");
    window.call("skill_run", run("remember", json!({}))).fails_with("YAML");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "a: [");
    write(&file, "runs: 5");
    window.data("persona_load", json!({"persona_name": "reviewer"}));
    window
        .call("skill_run", run("remember", json!({})))
        .fails_with("the persona reviewer does not grant");
}

#[test]
fn a_failure_names_the_skill_the_step_and_the_line() {
    let home = Home::new("[plugins.skills]\npython_timeout_ms = 2000").with_python();
    let window = &mut home.window(home.folder("app"));
    let with = |code: &str, on_error: &str| {
        let steps = json!([
            {"name": "log", "tool": "memory_session_log", "args": {"action": "ran"}},
            {"name": "tally", "compute": code, "on_error": on_error},
            {"compute": "result = 'tally' in dir()"},
        ]);
        install(&home, "count", &json!({"steps": steps}).to_string());
        run("count", json!({}))
    };
    window
        .call("skill_run", with("a = 1\nreturn a", "fail"))
        .fails_with("The skill count cannot run: in the step tally: line 2: return a\nSyntaxError");
    assert_contains(&window.data("skill_list", json!({}))["unusable"], "line 2: return a");
    assert!(!home.toolbay.join("data/memory/sessions").exists());
    for (code, message) in [
        ("a = 0\nresult = 1 / a", "line 2: result = 1 / a\nZeroDivisionError"),
        ("inputs.repo", "line 1: inputs.repo\nAttributeError: repo is not set"),
        ("open(Path('/a'))", "line 1: open(Path('/a'))"),
        ("config['jira']", "line 1: config['jira']\nKeyError: 'config has no jira. The user"),
        ("while True: pass", "The Python code was stopped"),
    ] {
        let message = format!("The skill count failed at the step tally: {message}");
        window.call("skill_run", with(code, "fail")).fails_with(&message);
    }
    let steps = window.data("skill_run", with("1 / 0", "continue"))["steps"].take();
    assert_eq!((&steps[1]["status"], &steps[2]["result"]), (&json!("failed"), &json!("false")));
}

#[test]
fn runs_that_change_one_list_at_once_lose_nothing() {
    let home = Home::new("").with_python();
    let skill = "inputs: [{name: first, type: integer}]\nsteps:\n- compute: |\n    \
        for id in range(inputs.first, 20, 2):\n      \
          memory.remove_from_list('plan', 'open', 'id', str(id))\n      \
          memory.append_to_list('plan', 'done', {'id': id}, 'id')";
    install(&home, "finish", skill);
    let window = &mut home.window(home.folder("app"));
    let open: Value = (0..20).map(|id| json!({"id": id})).collect();
    window.data("memory_write", json!({"key": "plan", "content": {"open": open}}));
    for id in
        [0, 1].map(|first| window.send_call("skill_run", run("finish", json!({"first": first}))))
    {
        Reply(window.answer(id)["result"].take()).ok();
    }
    let plan = window.data("memory_read", json!({"key": "plan"}))["content"].take();
    assert_eq!((&plan["open"], plan["done"].as_array().unwrap().len()), (&json!([]), 20));
}
