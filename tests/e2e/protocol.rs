//! MCP as clients speak it, well or badly.

use crate::support::*;

const EVERYTHING: &str = "{echo}\n{files}\n{probe}\n[personas.developer]\nadd_modules = ['echo', 'files', 'probe']\n\
    max_listed_tools = 100\ngrants = { git.git = 'remote', files.write = ['.'], probe = { write = ['.'], git = 'write' } }";

/// Fails on anything in a schema that some client is known to reject.
fn lint(schema: &Value, place: &str) {
    let keywords = schema.as_object().unwrap_or_else(|| panic!("{place} is a bare {schema}"));
    assert!(!keywords.contains_key("$ref") && !schema["type"].is_array(), "{place}: {schema}");
    match schema["type"].as_str() {
        Some("object") => assert!(schema["properties"].is_object(), "{place} has no properties"),
        Some("array") => assert!(keywords.contains_key("items"), "{place} has no items"),
        Some("integer" | "number") => {
            assert!(!keywords.contains_key("format"), "{place} has a format")
        }
        _ => {}
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        lint(property, &format!("{place}.{name}"));
    }
    let alternatives = ["anyOf", "allOf", "oneOf"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_array())
        .flatten();
    let rest = keywords.get("additionalProperties").filter(|rest| **rest != false);
    alternatives.chain(keywords.get("items")).chain(rest).for_each(|part| lint(part, place));
}

#[test]
fn every_listed_tool_is_acceptable_to_every_client() {
    let home = Home::new(EVERYTHING);
    home.settle();
    let list = home.window(home.repo("app")).request("tools/list", json!({}))["result"].take();
    assert_eq!(list["nextCursor"], Value::Null);
    let names = column(&list["tools"], "name");
    assert!(
        ["git_push", "echo", "move_file", "kinds"]
            .iter()
            .all(|name| names.contains(&name.to_string()))
    );

    for (tool, name) in list["tools"].as_array().unwrap().iter().zip(&names) {
        assert!(
            name.len() <= 40 && name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        );
        assert!(tool["description"].as_str().is_some_and(|text| !text.is_empty()), "{name}");
        for schema in [&tool["inputSchema"]].into_iter().chain(tool.get("outputSchema")) {
            assert_eq!(schema["type"], "object", "{name}");
            assert!(
                ["anyOf", "allOf", "oneOf"].iter().all(|keyword| schema[keyword].is_null()),
                "{name}"
            );
            assert!(jsonschema::meta::is_valid(schema), "{name}");
            lint(schema, name);
        }
    }
}

#[test]
fn structured_results_conform_to_their_listed_schemas() {
    let home = Home::new(EVERYTHING);
    home.settle();
    let repo = home.repo("app");
    repo.commit("first", &[("a", "1\n")]);
    repo.write("a", "1\n2\n");
    repo.git("switch --quiet --detach");
    let mut window = home.window(&repo);
    let tools = window.tools();
    // With a notice in each result, too.
    for config in [EVERYTHING, "invalid"] {
        home.configure(config);
        for (name, arguments) in [
            ("git_status", json!({})),
            ("git_diff", json!({})),
            ("git_log", json!({})),
            ("git_show", json!({})),
            ("git_blame", json!({"file": "a"})),
            ("git_branch_list", json!({})),
            ("git_reset", json!({})),
            ("list_dir", json!({"path": "."})),
            ("context", json!({})),
            ("long_list", json!({"items": 200_000})),
        ] {
            let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
            jsonschema::validate(&tool["outputSchema"], &window.data(name, arguments))
                .unwrap_or_else(|error| panic!("{name}: {error}"));
        }
    }
}

#[test]
fn every_revision_is_served() {
    let home = Home::new("");
    let folder = home.folder("app");
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        assert_eq!(
            Client::start(home.serve(&folder)).initialize_as(revision).info()["project"],
            "app"
        );
    }
    let mut modern = Client::start(home.serve(&folder)).modern();
    assert_contains(
        &modern.request("server/discover", json!({}))["result"]["supportedVersions"],
        "2026-07-28",
    );
    assert_eq!(modern.info()["project"], "app");
}

#[test]
fn an_unknown_tool_is_a_protocol_error_and_bad_arguments_are_a_result() {
    let home = Home::new(EVERYTHING);
    let mut window = home.window(home.repo("app"));
    let unknown = window.request("tools/call", json!({"name": "git_stats"}));
    assert_eq!(unknown["error"]["code"], -32602);
    assert_contains(&unknown["error"]["message"], "Did you mean git_status?");
    window
        .call("tool_exec", json!({"tool_name": "git_stats"}))
        .fails_with("Did you mean git_status?");

    window.call("git_log", json!({"limit": "many"})).fails_with("limit is not of type \"integer\"");
    window.call("git_log", json!({"limit": -1})).fails_with("limit is less than");
    window.call("git_log", json!({"count": 1})).fails_with("It takes: repo, limit");
    window.call("git_blame", json!({})).fails_with("\"file\" is a required property");
    window.data("git_log", json!({"limit": null, "author": null, "repo": ""}));
    let as_strings = json!({"number": "7", "flag": "true", "map": "{\"a\": 1}", "text": "7"});
    assert_eq!(window.call("kinds", as_strings).text(), "7 true {\"a\": 1} 7");
}

#[test]
fn malformed_messages_are_answered_and_the_session_goes_on() {
    let home = Home::new("");
    let mut window = home.window(home.folder("app"));
    for (line, id, code) in [
        ("not json", Value::Null, -32700),
        ("[]", Value::Null, -32600),
        (r#"{"jsonrpc": "2.0", "id": {}, "method": "ping"}"#, Value::Null, -32600),
        (r#"{"id": "a", "method": "ping"}"#, json!("a"), -32600),
        (
            r#"{"jsonrpc": "2.0", "id": "b", "method": "tools/call", "params": 1}"#,
            json!("b"),
            -32600,
        ),
        (
            r#"{"jsonrpc": "2.0", "id": "c", "method": "tools/call", "params": {"name": "\ud800"}}"#,
            json!("c"),
            -32700,
        ),
        (
            r#"{"jsonrpc": "2.0", "id": "d", "method": "tools/call", "params": {"name": 1}}"#,
            json!("d"),
            -32602,
        ),
        (r#"{"jsonrpc": "2.0", "id": "e", "method": "tools/cal"}"#, json!("e"), -32601),
    ] {
        window.write_line(line);
        assert_eq!(window.wait_for(|message| message["id"] == id)["error"]["code"], code, "{line}");
    }
    window.write_line("");

    let huge = window.send_call("session_start", json!({"issue_key": "x".repeat(17 << 20)}));
    assert_contains(&window.answer(huge)["error"]["message"], "longer than 16 MiB");
    let nested = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    window.write_line(&format!(
        r#"{{"jsonrpc":"2.0","id":900,"method":"tools/call","params":{{"name":"session_info","arguments":{{"a":{nested}}}}}}}"#
    ));
    assert_contains(&window.answer(900)["error"]["message"], "recursion limit");
    assert_eq!(window.info()["project"], "app");
}

#[test]
fn a_client_that_hangs_up_early_still_gets_its_answers() {
    let home = Home::new("");
    let mut window = home.window(home.repo("app"));
    let asked = window.send_call("session_info", json!({}));
    window.hang_up();
    assert_eq!(window.answer(asked)["result"]["isError"], false);
}

#[test]
fn null_counts_as_left_out_and_a_cursor_that_is_not_ours_is_refused() {
    let home = Home::new("");
    let app = home.folder("app");
    for mut window in [home.window(&app), Client::start(home.serve(&app)).modern()] {
        let answer =
            window.request("tools/call", json!({"name": "session_info", "arguments": null}));
        assert_eq!(answer["result"]["structuredContent"]["project"], "app", "{answer}");
        for method in ["tools/list", "prompts/list", "resources/list", "resources/templates/list"] {
            assert_eq!(
                window.request(method, json!({"cursor": "x"}))["error"]["code"],
                -32602,
                "{method}"
            );
            assert!(
                window.request(method, json!({"cursor": null}))["result"].is_object(),
                "{method}"
            );
        }
    }
}

#[test]
fn a_call_that_the_daemon_does_not_survive_has_no_reserved_code_on_2026_07_28() {
    let home =
        Home::new("{probe}\n[personas.developer]\nmodules = ['probe']\ngrants.probe.write = ['.']");
    let app = home.folder("app");
    let mut window = Client::start(home.serve(&app)).modern();
    let id = window.send_call("mark_and_spin", json!({"path": "mark"}));
    eventually("the call runs", || app.join("mark").exists());
    home.kill_daemon();
    assert_eq!(window.answer(id)["error"]["code"], -31099);
}

#[test]
fn a_host_that_may_ignore_list_changes_is_told_of_tool_exec() {
    let home = Home::new("");
    for (name, is_told) in [("codex-mcp-client", true), ("unknown", true), ("claude-code", false)] {
        let mut window = Client::start(home.serve(home.folder("app"))).named(name).initialize();
        for (tool, arguments) in [
            ("persona_load", json!({"persona_name": "devops"})),
            ("session_start", json!({"agent": "reviewer"})),
        ] {
            assert_eq!(
                window.call(tool, arguments).ok().text().contains("tool_exec"),
                is_told,
                "{name}"
            );
        }
    }
}

#[test]
fn a_sentence_that_a_host_has_split_into_words_does_not_become_a_skills_inputs() {
    let home = Home::new("");
    let prompt = |name: &str, arguments: Value| {
        let mut window = Client::start(home.serve(home.folder("app"))).named(name).initialize();
        let answer =
            window.request("prompts/get", json!({"name": "wrap_up", "arguments": arguments}));
        answer["result"]["messages"][0]["content"]["text"].as_str().unwrap().to_owned()
    };
    let words = json!({"summary": "fixed", "next_step": "the"});
    let split = prompt("claude-code", words.clone());
    assert!(split.contains("all that the user typed") && !split.contains(r#""fixed""#), "{split}");
    assert_contains(prompt("unknown", words), r#"{"summary":"fixed","next_step":"the"}"#);
    assert_contains(prompt("claude-code", json!({"summary": "done"})), r#"{"summary":"done"}"#);
}
