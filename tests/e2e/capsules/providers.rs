//! Each provider, against a stand-in that follows its documented interface.

use std::fs;

use super::server::Server;
use super::*;

const OFTEN: &str = "[ai]\ncalls_per_minute = 100\n";

/// A `gemini` that records how it was run in the home folder, and then does as it is told.
fn gemini(home: &Home, name: &str, then: &str) -> String {
    let file = home.root.join("bin").join(name);
    write(
        &file,
        format!(
            "#!/bin/sh\ncat > ~/stdin\nprintf '%s\\n' \"$@\" > ~/arguments\necho \"$GEMINI_API_KEY [$(ls -A)] $(pwd)\" > ~/surroundings\n{then}\n"
        ),
    );
    make_executable(&file);
    file.display().to_string()
}

#[test]
fn gemini_comes_first_and_runs_in_an_empty_folder_with_the_snippets_on_stdin() {
    let (home, openai) = (Home::new(""), Server::openai("{}"));
    let program = gemini(
        &home,
        "gemini",
        r#"echo 'Loaded cached credentials.'; echo '```json'; echo '{"purpose": "By Gemini.", "role": "press"}'; echo '```'"#,
    );
    let press = home.press("press");
    write(press.join("README.md"), "Presses $(touch ~/pwned) and @/etc/passwd into cider.");
    let variables = [
        ("WORKSPACE_MCP_GEMINI_CLI", &*program),
        ("WORKSPACE_MCP_GEMINI_MODEL", "flash"),
        ("GOOGLE_API_KEY", "key"),
        ("OPENAI_BASE_URL", &openai.url),
    ];
    let capsule = home.window_with(&press, &variables).final_capsule(".");
    assert_eq!(
        json!([capsule["purpose"], capsule["ai"]["role"], capsule["written_by"]]),
        json!(["By Gemini.", "press", "gemini:flash"])
    );

    let recorded = |name: &str| fs::read_to_string(home.root.join(name)).unwrap();
    assert!(
        recorded("arguments").starts_with("-m\nflash\n-p\nThe input is JSON")
            && !recorded("arguments").contains("cider")
    );
    assert!(
        recorded("surroundings").starts_with("key [] ")
            && !recorded("surroundings").contains("press")
    );
    assert_contains(
        &serde_json::from_str::<Value>(&recorded("stdin")).unwrap()["snippets"][0]["text"],
        "@/etc/passwd into cider",
    );
    assert!(!recorded("stdin").contains('@') && openai.requests().is_empty());

    let folder = || recorded("surroundings").split_once("] ").unwrap().1.to_owned();
    let first_folder = folder();

    // With a template for its arguments, and found on the window's PATH.
    let path = format!("{}:{}", home.root.join("bin").display(), std::env::var("PATH").unwrap());
    let variables = [
        ("PATH", &*path),
        ("WORKSPACE_MCP_GEMINI_ARGS", "--model={MODEL} 'two words' $(touch ~/pwned) ; {PROMPT}"),
    ];
    home.window_with(&home.press("second"), &variables).final_capsule(".");
    assert_eq!(folder(), first_folder);
    assert!(
        recorded("arguments")
            .starts_with("--model=flash\ntwo words\n$(touch\n~/pwned)\n;\nThe input")
    );
    assert!(!home.root.join("pwned").exists());
}

#[test]
fn openai_and_the_endpoint_get_the_documented_requests() {
    let home = Home::new("");
    let (openai, endpoint) =
        (Server::openai(r#"{"purpose": "By OpenAI."}"#), Server::endpoint("By the endpoint."));
    let base = format!("{}/v1/", openai.url);
    let variables = [
        ("WORKSPACE_MCP_AI_ENDPOINT", &*endpoint.url),
        ("WORKSPACE_MCP_AI_AUTH", "Bearer token"),
        ("OPENAI_API_KEY", "sk-1"),
        ("OPENAI_BASE_URL", &base),
        ("WORKSPACE_MCP_AI_MODEL", "small"),
    ];

    let capsule = home.window_with(&home.press("first"), &variables).final_capsule(".");
    assert_eq!(
        json!([capsule["purpose"], capsule["written_by"]]),
        json!(["By OpenAI.", "openai:small"])
    );
    let [request] = &openai.requests()[..] else { panic!("not one request") };
    assert!(
        request.head.starts_with("post /v1/chat/completions ")
            && request.head.contains("authorization: bearer sk-1")
    );
    assert_eq!(request.body["model"], "small");
    assert_contains(&request.body["messages"][1]["content"], "apples into cider");

    let capsule = home.window_with(&home.press("second"), &variables[..2]).final_capsule(".");
    assert_eq!(
        json!([capsule["purpose"], capsule["ai"]["confidence"], capsule["written_by"]]),
        json!(["By the endpoint.", 0.85, "endpoint"])
    );
    let [request] = &endpoint.requests()[..] else { panic!("not one request") };
    assert_contains(&request.head, "authorization: bearer token");
    assert_eq!(
        json!([
            request.body["app"],
            request.body["snippets"][0]["path"],
            request.body["limits"]["maxFiles"]
        ]),
        json!(["second", "README.md", 25])
    );
}

#[test]
fn every_failure_falls_through_to_the_next_provider_and_at_last_to_the_local_result() {
    let home = Home::new(&format!("{OFTEN}timeout_ms = 1500"));
    let (endpoint, elsewhere) = (Server::endpoint("By the endpoint."), Server::endpoint("Never."));
    let redirect = format!("307 Temporary Redirect\r\nlocation: {}", elsewhere.url);
    let cases = [
        (
            "exit 1",
            Server::answering("429 Too Many Requests", r#"{"error": {"message": "sk-secret"}}"#),
            ["exit status: 1", "429"],
        ),
        ("sleep 60", Server::answering("", ""), ["within 1500 ms", "within 1500 ms"]),
        (
            "echo It presses.",
            Server::answering("200 OK", "<html>"),
            ["not JSON with a purpose", "not a chat completion"],
        ),
        ("kill -9 $$", Server::openai("I cannot help."), ["SIGKILL", "not JSON with a purpose"]),
        ("true", Server::answering(&redirect, ""), ["not JSON with a purpose", "307"]),
    ];
    for (number, (script, openai, expected)) in cases.iter().enumerate() {
        let program = gemini(&home, &format!("gemini{number}"), script);
        let variables = [
            ("WORKSPACE_MCP_GEMINI_CLI", &*program),
            ("OPENAI_BASE_URL", &openai.url),
            ("WORKSPACE_MCP_AI_ENDPOINT", &endpoint.url),
        ];
        assert_eq!(
            home.window_with(&home.press(&format!("p{number}")), &variables).final_capsule(".")["written_by"],
            "endpoint"
        );
        let outcomes = home.telemetry("model_call", "outcome");
        outcomes[3 * number..]
            .iter()
            .zip(expected)
            .for_each(|(outcome, expected)| assert_contains(outcome, expected));
    }
    assert!(elsewhere.requests().is_empty());

    let busy = &cases[0].1;
    let mut window = home.window_with(
        &home.press("last"),
        &[("WORKSPACE_MCP_GEMINI_CLI", "/no/gemini"), ("OPENAI_BASE_URL", &busy.url)],
    );
    let capsule = window.final_capsule(".");
    assert_eq!(
        json!([capsule["purpose"], capsule["written_by"]]),
        json!(["Presses apples into cider.", "local"])
    );
    ["/no/gemini cannot be run", "429"]
        .iter()
        .for_each(|why| assert_contains(&capsule["notes"], why));
    linger();
    assert!(busy.requests().len() == 2 && !capsule.to_string().contains("sk-secret"));
    window.data("workspace_bootstrap", json!({"force": true}));
    eventually("force has it tried again", || busy.requests().len() == 3);
}

#[test]
fn no_query_waits_for_a_model() {
    let silent = Server::answering("", "");
    let home = Home::new(&format!("{OFTEN}timeout_ms = 600000\nendpoint = '{}'", silent.url));
    let mut window = home.window(home.press("press"));
    eventually("the model is asked", || silent.requests().len() == 1);
    for arguments in [json!({}), json!({"force": true, "intent": "press"})] {
        assert_eq!(window.data("workspace_bootstrap", arguments)["written_by"], "local");
    }
    assert_eq!(silent.requests().len(), 1);
}

#[test]
fn a_plugin_has_the_model_only_if_it_declares_and_is_granted_it() {
    let server = Server::endpoint("By a model.");
    let config = |grant: &str| {
        format!(
            "[ai]\ncalls_per_minute = 1\nendpoint = '{}'\n{{probe}}\n[personas.developer]\nmodules = ['probe']\n{grant}",
            server.url
        )
    };
    let home = Home::new(&config(""));
    let mut window = home.window(home.folder("empty"));
    window
        .call("summarize", json!({"text": "a"}))
        .fails_with("set model = true under [personas.developer.grants.probe]");

    home.configure(&config("grants.probe.model = true"));
    window.call("summarize_undeclared", json!({"text": "a"})).fails_with("Denied");
    window.call("summarize", json!({"text": "a".repeat(300_000)})).fails_with("256 KiB");
    (0..2).for_each(|_| {
        assert_eq!(window.call("summarize", json!({"text": "a"})).ok().text(), "By a model.")
    });
    window.call("summarize", json!({"text": "b"})).fails_with("calls_per_minute");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_plugins_snippets_go_to_no_further_provider_once_the_rules_have_changed() {
    let (home, second) = (Home::new(""), Server::endpoint("By a model."));
    let file = home.toolbay.join("config.toml");
    let first = web::Web::serving(move |_| {
        write(&file, std::fs::read_to_string(&file).unwrap() + "\ndeny_paths = ['src/']");
        web::response("500 Internal Server Error", "")
    });
    home.configure("{probe}\n[personas.developer]\nmodules = ['probe']\ngrants.probe.model = true");
    let variables = [
        ("OPENAI_BASE_URL", &*first.url),
        ("OPENAI_API_KEY", "key"),
        ("WORKSPACE_MCP_AI_ENDPOINT", &second.url),
    ];
    let mut window = home.window_with(&home.folder("empty"), &variables);
    assert!(window.call("summarize", json!({"text": "a"})).is_error());
    assert_eq!((first.requests().len(), second.requests().len()), (1, 0));
}
