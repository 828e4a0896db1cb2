//! What passes through the gateway, and the gate on its way.

use super::*;
use crate::asking::{BOTH_FAMILIES, answered, ask, attended, filled_in, sampled};

const FAMILIES: [&str; 2] = ["env.FAMILY = 'legacy'", "env.FAMILY = 'modern'"];
const WRITE: &str = "grants.probe.server = 'write'";

fn form() -> Value {
    let schema = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    json!({"method": "elicitation/create", "params": {"message": "Who?", "requestedSchema": schema}})
}

#[test]
fn only_read_only_tools_are_offered_until_the_grant_says_write() {
    let home = Home::with_probe("", "");
    let mut window = home.window(home.folder("app"));
    window.echo();
    let note = json!({"text": "a note"});
    window.call("probe_save_note", note.clone()).fails_with("set server = \"write\"");
    assert!(window.has_tool("probe_echo") && !window.has_tool("probe_unmarked"));

    home.configure_probe("", WRITE);
    let exec = |tool: &str| json!({"tool_name": tool, "args": note});
    assert_eq!(window.call("tool_exec", exec("probe_save_note")).ok().text(), "a note");
    window.call("tool_exec", exec("probe_unmarked")).fails_with("is destructive");
    // Its `scale` is required too, but has a default.
    window.call("probe_unmarked", note.clone()).ok();
    window.call("probe_unmarked", json!({"scale": 2})).fails_with("\"text\" is a required");
    window.call("probe_echo", json!({})).fails_with("It takes: text");
    home.configure_probe("assume_destructive = false", WRITE);
    window.call("tool_exec", exec("probe_unmarked")).ok();
}

#[test]
fn personas_lists_confirmations_skills_jobs_and_the_audit_log_treat_its_tools_as_any() {
    let home = Home::with_probe("", "deny_tools = ['probe_ask']\nconfirm_tools = ['probe_run']");
    let skill = "name: repeat\ndescription: Repeats\nsteps:\n  - name: one\n    tool: probe_echo\n    args: {text: from a skill}\n    output: said\noutputs:\n  - name: said\n    value: '{{ said }}'";
    write(home.toolbay.join("data/skills/repeat.yaml"), skill);
    let mut window = attended(&home, home.folder("app"), false);
    window.echo();
    window.call("probe_ask", json!({})).fails_with("is denied");
    let asked = ask(&mut window, "probe_run", json!({"code": "result = 1"}));
    assert_contains(asked.message(), "toolbay: run probe_run?");
    asked
        .answer(&mut window, json!({"action": "decline"}))
        .reply(&mut window)
        .fails_with("declined");
    assert_contains(
        window.call("skill_run", json!({"skill_name": "repeat"})).ok().text(),
        "from a skill",
    );

    home.configure_probe("", "allow_tools = ['probe_echo']");
    window.python("").fails_with("not among the allow_tools");
    window.data("persona_load", json!({"persona_name": "reviewer"}));
    window
        .call("probe_echo", json!({"text": ""}))
        .fails_with("Call persona_load with \"developer\"");
    let audit = home.ok(&["audit", "--json"]);
    for part in ["probe_echo", "deny_tools", "allow_tools", "declined"] {
        assert_contains(&audit, part);
    }
    assert_contains(home.ok(&["stats", "--json"]), "probe_echo");

    home.configure(&format!(
        "default_persona = 'devops'\n{}\n[personas.devops]\nadd_modules = ['probe']",
        home.probe_table("probe", true)
    ));
    let job = json!({"name": "job", "tool": "probe_echo", "inputs": {"text": "hi"}, "poll_interval": "1s"});
    window.data("cron_add", job);
    eventually("the job has run", || {
        window.data("cron_status", json!({})).to_string().contains("\"ok\"")
    });
}

#[test]
fn questions_pass_between_both_families_in_both_directions() {
    for family in FAMILIES {
        let home = Home::with_probe(family, "grants.probe.sampling = true");
        for is_modern in BOTH_FAMILIES {
            let mut window = attended(&home, home.folder("app"), is_modern);
            let asked = ask(&mut window, "probe_ask", form());
            assert_eq!(asked.message(), "The server probe asks:\n\nWho?");
            let call = asked.answer(&mut window, filled_in(json!({"name": "Ada"})));
            assert_contains(call.reply(&mut window).ok().text(), r#"{"name": "Ada"}"#);

            let messages = json!([{"role": "user", "content": {"type": "text", "text": "2+2?"}}]);
            let request = json!({"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 9}});
            assert_contains(
                answered(&mut window, "probe_ask", request, sampled("four")).ok().text(),
                "four",
            );
            let roots = window.call("probe_ask", json!({"method": "roots/list"})).ok().text();
            assert_contains(roots, &format!("file://{}", home.folder("app").display()));
        }
        home.window(home.folder("app"))
            .call("probe_ask", form())
            .fails_with("no client with MCP elicitation");
    }
}

#[test]
fn the_clients_model_is_asked_only_with_that_grant_and_while_ai_is_on() {
    let messages = json!([{"role": "user", "content": {"type": "text", "text": "2+2?"}}]);
    let request = json!({"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 9}});
    let home = Home::with_probe("", "");
    let mut window = attended(&home, home.folder("app"), false);
    window.call("probe_ask", request.clone()).fails_with("takes sampling = true");
    home.configure_probe(
        "",
        "grants.probe.sampling = true\n[[workspaces]]\npath = '~/app'\nai = false",
    );
    window.call("probe_ask", request).fails_with("switches AI off");
}

#[test]
fn progress_arrives_before_the_result_and_a_cancellation_reaches_the_server() {
    for family in FAMILIES {
        let home = Home::with_probe(family, "");
        let mut window = home.window(home.folder("app"));
        let with_progress = |code: &str| json!({"name": "probe_run", "arguments": {"code": code}, "_meta": {"progressToken": 7}});
        let code = "for step in range(1, 51): notify('progress', progressToken=token, progress=step, total=50)";
        window.request("tools/call", with_progress(code));
        for step in 1..=50 {
            let progress = window.wait_for(|message| message["method"] == "notifications/progress");
            assert_eq!(progress["params"]["progress"].as_f64(), Some(step.into()));
        }

        let code = "notify('progress', progressToken=token, progress=1); cancelled.wait()";
        let id = window.send("tools/call", with_progress(code));
        window.wait_for(|message| message["method"] == "notifications/progress");
        window.notify("notifications/cancelled", json!({"requestId": id}));
        assert_eq!(window.value_of("cancelled.wait(30)"), "true");
    }
}

#[test]
fn a_result_keeps_its_image_its_text_and_its_structure() {
    let home = Home::with_probe("", "");
    let mut window = home.window(home.folder("app"));
    let mut reply = json!({
        "content": [
            {"type": "text", "text": "a dot"},
            {"type": "image", "data": "AAAA", "mimeType": "image/png"},
            {"type": "resource_link", "uri": "memory://dot", "name": "dot"},
        ],
        "structuredContent": {"size": 1},
    });
    let got = window.python(&format!("reply = {reply}")).ok().0;
    reply["content"][2]["uri"] = "probe+memory://dot".into();
    assert_eq!(
        (&got["content"], &got["structuredContent"]),
        (&reply["content"], &reply["structuredContent"])
    );
    assert_contains(window.value_of("'x' * 3_000_000"), "This result was cut");
    window.python("raise ValueError('no such issue')").fails_with("ValueError: no such issue");
    window.python("reply = {'content': [{'type': 'hologram'}]}").fails_with("unusable result");
}

#[test]
fn prompts_resources_and_completions_have_the_servers_name_and_meet_the_gate() {
    for family in FAMILIES {
        let home = Home::with_probe(family, "");
        let mut window = home.window(home.folder("app"));
        window.echo();
        let greet = json!({"name": "probe_greet", "arguments": {"who": "Ada"}});
        assert_contains(window.request("prompts/list", json!({})), "probe_greet");
        assert_contains(window.request("prompts/get", greet.clone()), "Hello Ada");
        assert_contains(window.request("resources/list", json!({})), "\"probe+memory://first\"");
        assert_contains(
            window.request("resources/templates/list", json!({})),
            "\"probe+memory://{id}\"",
        );
        let read = json!({"uri": "probe+memory://7"});
        assert_contains(window.request("resources/read", read.clone()), "This is memory://7");
        let typed = json!({"ref": {"type": "ref/prompt", "name": "probe_greet"}, "argument": {"name": "who", "value": "A"}});
        assert_eq!(
            window.request("completion/complete", typed)["result"]["completion"]["values"],
            json!(["Ada"])
        );

        window.request("resources/subscribe", read.clone());
        window.python("notify('resources/updated', uri='memory://7')").ok();
        let update =
            window.wait_for(|message| message["method"] == "notifications/resources/updated");
        assert_eq!(update["params"]["uri"], read["uri"]);

        home.configure_probe(family, "deny_tools = ['probe_*']");
        assert_contains(&window.request("resources/read", read)["error"], "is denied");
        assert_contains(&window.request("prompts/get", greet)["error"], "is denied");
        assert!(!window.request("resources/list", json!({})).to_string().contains("probe+"));
    }
}

#[test]
fn names_and_schemas_are_portable_and_never_collide() {
    let home = Home::new("");
    let more = r##"
for name in ["get-item", "get_item", "info", "a.very.long.name." * 5, "検索"]:
    TOOLS.append({"name": name, "inputSchema": TEXT, "annotations": READ_ONLY})
linked = {"type": "object", "properties": {"text": {"$ref": "#/$defs/t"}}, "$defs": {"t": {"type": ["string", "null"]}}}
TOOLS.append({"name": "linked", "inputSchema": linked, "annotations": READ_ONLY})
invalid = {"type": "object", "properties": {"text": {"type": "string", "required": True}}}
TOOLS += [{"name": "invalid", "inputSchema": invalid, "annotations": READ_ONLY}, {"name": 7}]
STATE = {}"##;
    write(
        home.probe(),
        fs::read_to_string(home.probe()).unwrap().replacen("\nSTATE = {}", more, 1),
    );
    let table = home.probe_table("session", true);
    home.configure(&format!("{table}\n[personas.developer]\nmodules = ['session']"));
    let mut window = home.window(home.folder("app"));
    for tool in ["session_get_item", "session_invalid", "session_linked"] {
        assert_eq!(window.call(tool, json!({"text": "a"})).ok().text(), "a");
    }
    let listed = home.json(&["tools"]);
    let own: Vec<&Value> = listed["tools"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| tool["module"] == "session")
        .collect();
    assert_eq!(own.len(), 10, "{listed}");
    for tool in own {
        let name = tool["name"].as_str().unwrap();
        assert!(
            name.len() <= 40
                && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        );
        assert!(!tool["inputSchema"].to_string().contains("$ref"));
    }
    assert_eq!(window.info()["persona"], "developer");
    assert!(!window.info().to_string().contains("is not offered"));
}

#[test]
fn the_filter_finds_a_tool_by_what_its_server_says_of_itself() {
    let home = Home::with_probe("env.INSTRUCTIONS = 'Everything about beekeeping.'", "");
    let mut window = home.window(home.folder("app"));
    let found = window.data("context_filter", json!({"message": "beekeeping", "limit": 1}));
    assert!(column(&found["tools"], "name")[0].starts_with("probe_"), "{found}");
}

#[test]
fn a_script_gets_a_servers_structure_and_its_refusals() {
    let home = Home::with_probe("", "").with_python();
    let window = &mut home.window(home.folder("app"));
    let code = r#"
both = "reply = {**text('Seven pots.'), 'structuredContent': {'pots': 7}}"
result = [call_tool('probe_echo', text='hello'), call_tool('probe_run', code=both)]"#;
    assert_eq!(
        window.data("script_run", json!({"code": code}))["result"],
        json!(["hello", {"pots": 7}])
    );
    let code = "call_tool('probe_save_note', text='hello')";
    window.call("script_run", json!({"code": code})).fails_with("ToolError: probe_save_note needs");
}
