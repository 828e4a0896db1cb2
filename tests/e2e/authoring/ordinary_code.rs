//! The plugins of tests/authored, which are written as a newcomer would and use every helper.

use super::*;

/// Builds one, runs its cases, and adds it.
fn with_kit(language: &str) -> Home {
    let home = Home::new("").with_python();
    let (authored, kit) = (checkout().join("tests/authored"), home.folder("kit"));
    for file in fs::read_dir(authored.join(language)).unwrap().map(Result::unwrap) {
        if file.path().is_file() {
            fs::copy(file.path(), kit.join(file.file_name())).unwrap();
        }
    }
    let cases = [kit.join("cases.toml"), authored.join("both.toml")];
    write(&cases[0], cases.each_ref().map(|file| fs::read_to_string(file).unwrap()).concat());
    assert_contains(succeed(&mut author(&home, &kit, &["test"])), "cases passed");
    assert!(kit.join(".sdk/toolbay").is_dir());
    home.ok(&["plugin", "add", "kit/kit.wasm", "--yes", "--methods", "POST"]);
    home
}

fn schema_of(home: &Home, tool: &str, schema: &str) -> Value {
    let tools = home.json(&["plugin", "inspect", "kit"])["tools"].take();
    tools.as_array().unwrap().iter().find(|found| found["name"] == tool).unwrap()[schema].clone()
}

fn posts_through_the_host(home: &Home, libraries: &[&str]) {
    let server =
        web::Web::serving(|_| web::response("201 Created\r\nset-cookie: seen=1", r#"{"id": 7}"#));
    let window = &mut home.window(home.folder("app"));
    for library in libraries {
        let answer = window.data("post_with", json!({"library": library, "url": server.url}));
        assert_eq!(answer["result"][0], 201, "{library}");
        assert_contains(&answer["result"][1], "7");
        let sent = server.requests().pop().unwrap();
        assert!(
            serde_json::from_slice::<Value>(&sent.body).unwrap().get("a").is_some(),
            "{sent:?}"
        );
    }
}

fn has_the_optional_exports(home: &Home) {
    let window = &mut home.window(home.folder("app"));
    let mut get = |method: &str, params| window.request(method, params)["result"].take();
    let prompts = column(&get("prompts/list", json!({}))["prompts"], "name");
    assert!(prompts.contains(&"throw".into()), "{prompts:?}");
    let prompt = json!({"name": "ask_about", "arguments": {"topic": "clay"}});
    let messages = get("prompts/get", prompt)["messages"].take();
    assert_eq!(
        json!([messages[0]["content"]["text"], messages[1]["role"]]),
        json!(["About clay?", "assistant"])
    );
    assert_contains(get("resources/list", json!({})), "kit://notes/one");
    assert_contains(get("resources/templates/list", json!({})), "kit://notes/{name}");
    let content = get("resources/read", json!({"uri": "kit://notes/a%20b"}))["contents"][0].take();
    assert_eq!(
        json!([content["text"], content["mimeType"]]),
        json!([r#"{"name":"a b"}"#, "application/json"])
    );
    let typed = json!({"ref": {"type": "ref/prompt", "name": "ask_about"}, "argument": {"name": "topic", "value": "pot"}});
    assert_eq!(get("completion/complete", typed)["completion"]["values"], json!(["pottery"]));
    assert_eq!(window.data("session_start", json!({}))["kit"], "ready");

    // Only a terminal gets the frames, and what was printed.
    assert!(
        !window.call("explode", json!({})).fails_with("no such pot").text().contains("about to")
    );
    let failed = home.run(&["call", "explode"]);
    assert_contains(
        String::from_utf8([failed.stdout, failed.stderr].concat()).unwrap(),
        "about to fail\nplugin.",
    );
}

/// What a build says of a source that it must refuse.
fn refusal(file: &str, source: &str) -> String {
    let home = Home::new("");
    write(home.folder("bad").join(file), source);
    let built = author(&home, &home.root, &["build", "bad"]).output().unwrap();
    assert!(!built.status.success() && !home.root.join("bad/bad.wasm").exists());
    String::from_utf8(built.stderr).unwrap()
}

#[test]
fn in_python() {
    let home = with_kit("python");
    posts_through_the_host(&home, &["requests", "httpx", "urllib", "fetch"]);
    has_the_optional_exports(&home);
    let schema = schema_of(&home, "fire", "inputSchema");
    let (given, glazes) = (&schema["properties"], json!(["matt", "gloss"]));
    assert_eq!(
        json!([
            schema["required"],
            given["pot"]["description"],
            given["day"]["description"],
            given["days"]["description"]
        ]),
        json!([["pot", "day"], "What goes into the kiln.", "When it goes in.", "In the kiln."])
    );
    assert_eq!(given["glaze"], json!({"type": "string", "enum": glazes, "default": "matt"}));
    assert_eq!(given["pot"]["properties"]["size"]["required"], json!(["height"]));
    assert_eq!(schema_of(&home, "fire", "outputSchema")["properties"]["glaze"]["enum"], glazes);
}

#[test]
fn a_package_with_native_code_is_named() {
    let said = refusal("plugin.py", "from pydantic import BaseModel");
    assert_contains(&said, "plugin.py:1");
    assert_contains(&said, "pydantic needs native code (pydantic_core/");
    assert_contains(
        refusal("plugin.py", "def later():\n    import pydantic"),
        "pydantic needs native",
    );
}

#[test]
#[ignore = "needs Node.js, which `make nodejs` installs"]
fn in_typescript_with_nodejs() {
    let home = with_kit("js");
    posts_through_the_host(&home, &["global", "fetch"]);
    has_the_optional_exports(&home);
    let schema = schema_of(&home, "fire", "inputSchema");
    assert_eq!(
        json!([schema["required"], schema["properties"]["glaze"]["description"]]),
        json!([["name"], "How it is finished."])
    );
    let count = schema_of(&home, "with_zod_3", "inputSchema")["properties"]["count"].take();
    assert_eq!(count, json!({"type": "integer", "default": 2, "description": "How many."}));
}

#[test]
#[ignore = "needs Node.js, which `make nodejs` installs"]
fn an_invalid_schema_fails_the_build_with_nodejs() {
    let source = r#"import { plugin } from "toolbay";
        const parameters = { count: { type: "whole number" } };
        export default plugin({ name: "bad", tools: { tally: { description: "Counts.", parameters, run() {} } } });"#;
    assert_contains(refusal("plugin.js", source), "tally could never run: its schema is invalid");
}
