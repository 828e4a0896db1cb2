//! What a step, or any plugin's call of another tool, may reach.

use super::*;

#[test]
fn a_step_has_the_callers_persona_and_no_more() {
    let home = Home::new("");
    install(&home, "commit", "steps: [{tool: git_commit, args: {message: Sneaked}}]");
    install(
        &home,
        "outer",
        "steps: [{tool: tool_exec, args: {tool_name: skill_run, args: {skill_name: commit}}}]",
    );
    install(&home, "reset", "steps: [{tool: git_reset, args: {mode: hard}}]");
    let repo = home.repo("app");
    repo.commit("first", &[]);
    repo.write("a", "");
    repo.git("add a");
    let mut window = home.window(&repo);
    window.call("skill_run", json!({"skill_name": "reset"})).fails_with("allow_indirect");
    window.data("persona_load", json!({"persona_name": "reviewer"}));
    install(&home, "switch", "steps: [{tool: persona_load, args: {persona_name: developer}}]");
    window
        .call("skill_run", json!({"skill_name": "switch"}))
        .fails_with("cannot change the persona");
    for name in ["commit", "outer"] {
        window
            .call("skill_run", json!({"skill_name": name}))
            .fails_with("the persona reviewer does not grant");
    }
    assert_contains(
        &window.data("skill_run", json!({"skill_name": "commit", "execute": false}))["steps"],
        "does not grant",
    );
    assert_eq!(
        (repo.git("log --format=%s"), repo.git("status --short")),
        ("first".into(), "A  a".into())
    );
    let refused = home.json(&["audit", "--refused"])["records"].take();
    assert_eq!(
        (column(&refused, "tool"), column(&refused, "route")),
        (
            ["git_reset", "persona_load", "git_commit", "git_commit"].map(String::from).into(),
            vec!["indirect".to_owned(); 4]
        )
    );
}

#[test]
fn skills_nest_four_deep_and_many_at_once_do_not_wait_for_ever() {
    let home = Home::new("");
    let nested = "inputs: [{name: n, type: integer}]\nsteps:\n- {condition: inputs.n > 1, tool: skill_run, args: {skill_name: nested, inputs: {n: '{{ inputs.n - 1 }}'}}}\n- {tool: memory_read}";
    install(&home, "nested", nested);
    let mut window = home.window(home.folder("app"));
    window.call("skill_run", run("nested", json!({"n": 5}))).fails_with("nest at most 4 deep");
    for id in Vec::from_iter(
        (0..40).map(|_| window.send_call("skill_run", run("nested", json!({"n": 4})))),
    ) {
        Reply(window.answer(id)["result"].take()).ok();
    }
}

#[test]
fn a_plugin_calls_tools_only_as_it_declares_and_is_granted() {
    let config = "{probe}\n[personas.developer]\nadd_modules = ['probe']\n";
    let home = Home::new(config);
    let mut window = home.window(home.folder("app"));
    window.call("relay", json!({"name": "session_info"})).fails_with("set tools = true");
    home.configure(&format!("{config}grants.probe.tools = true"));
    assert_contains(window.call("relay", json!({"name": "session_info"})).ok().text(), "developer");
    window.call("relay_reading", json!({"name": "session_info"})).ok();
    window.call("relay_undeclared", json!({"name": "session_info"})).fails_with("does not declare");
    for name in ["persona_load", "tool_exec", "relay"] {
        window.call("relay_reading", json!({"name": name})).fails_with("not read-only");
    }
    window
        .call("relay", json!({"name": "session_info", "arguments": "[]"}))
        .fails_with("not a JSON object");
    window.call("relay", json!({"name": "session_info", "times": 1001})).fails_with("at most 1000");
}
