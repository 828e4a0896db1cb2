//! What never leaves the machine, and what never shows in a capsule.

use super::server::Server;
use super::*;

#[test]
fn a_disabled_workspace_sends_nothing_even_when_another_window_has_ai_on() {
    let server = Server::endpoint("By a model.");
    let home = Home::new(
        "[[workspaces]]\npath = '~/configured'\nai = false\n[[workspaces]]\npath = '~/parent/inner'\nai = false\n\
         [[workspaces]]\npath = '~/reviewed'\npersona = 'reviewer'",
    );
    let on = ("WORKSPACE_MCP_AI_ENDPOINT", &*server.url);
    write(home.press("hinted").join(".capsule.json"), r#"{"ai": {"mode": "off"}}"#);
    write(home.press("unreadable").join(".capsule.json"), r#"{"ai": {"mode": "off"},}"#);
    home.press("parent/inner");
    // Its last IDE had AI off, and a command does not overrule that.
    home.window_with(&home.press("closed"), &[("WORKSPACE_MCP_AI", "disabled")]).hang_up();
    home.toolbay(&["call", "workspace_bootstrap", "--workspace", "closed"])
        .env(on.0, on.1)
        .output()
        .unwrap();
    let _below = home.window_with(&home.press("above/below"), &[("WORKSPACE_MCP_AI", "disabled")]);
    let cases: [(&str, &[(&str, &str)]); 13] = [
        ("open", &[on]),
        ("unset", &[]),
        ("key-only", &[("OPENAI_API_KEY", "sk-1"), ("OPENAI_BASE_URL", &server.url)]),
        ("one", &[on, ("WORKSPACE_MCP_AI", "Disabled")]),
        ("other", &[on, ("WORKSPACE_MCP_AI_DISABLE", "1")]),
        ("shared", &[("WORKSPACE_MCP_AI", "disabled")]),
        ("shared", &[on]),
        ("configured", &[on]),
        ("parent", &[on]),
        ("above", &[on]),
        ("reviewed", &[on]),
        ("hinted", &[on]),
        ("unreadable", &[on]),
    ];
    let mut windows = cases.map(|(name, variables)| home.window_with(&home.press(name), variables));
    let authors =
        windows.each_mut().map(|window| window.final_capsule(".")["written_by"] == "local");
    assert_eq!(authors.iter().filter(|is_local| !**is_local).count(), 1);

    // The window that disables is idle, and so has not connected to the new daemon.
    home.run(&["daemon", "stop"]);
    assert_eq!(windows[6].final_capsule(".")["written_by"], "local");
    linger();
    assert_eq!(server.apps(), ["open"]);

    home.configure("[ai]\nenabled = false");
    windows[5].hang_up();
    windows
        .iter_mut()
        .skip(6)
        .for_each(|window| assert_eq!(window.final_capsule(".")["written_by"], "local"));
    assert_eq!(server.apps(), ["open"]);
}

#[test]
fn a_denied_file_is_in_no_snippet_and_no_capsule_whenever_it_was_denied() {
    let server = Server::endpoint("By a model.");
    let config =
        |ai: &str, denied: &str| format!("{ai}\n[personas.developer]\ndeny_paths = [{denied}]");
    let home = Home::new(&config("", ""));
    let root = home.folder("press");
    let files = [
        ("README.md", "The SECRET recipe is here."),
        ("main.py", "# A SECRET way to start\n"),
        ("app.py", "visible()"),
        (".env", "SECRET=1"),
        ("tests/test_SECRET.py", ""),
    ];
    plant(&root, &files);
    write(home.root.join("outside.json"), r#"{"description": "SECRET"}"#);
    symlink("../outside.json", root.join("package.json")).unwrap();
    let mut window = home.window(&root);
    assert_eq!(window.capsule(".")["purpose"], "The SECRET recipe is here.");

    home.configure(&config(
        &format!("[ai]\nendpoint = '{}'", server.url),
        "'README.md', 'main.py', 'tests/'",
    ));
    for tool in [
        "workspace_bootstrap",
        "workspace_list_apps",
        "workspace_list_entrypoints",
        "workspace_tests_for",
    ] {
        let text = window.call(tool, json!({})).ok().text();
        assert!(!text.contains("SECRET") && !text.contains("main.py"), "{text}");
    }
    window.final_capsule(".");
    assert_eq!(
        server.requests()[0].body["snippets"],
        json!([{"path": "app.py", "text": "visible()"}])
    );
}

#[test]
fn a_call_that_waits_for_its_turn_is_dropped_if_the_persona_changes() {
    let server = Server::endpoint("By a model.");
    let config =
        |rate: u32| format!("[ai]\nendpoint = '{}'\ncalls_per_minute = {rate}", server.url);
    let home = Home::new(&config(1));
    home.window(home.press("first")).final_capsule(".");
    let mut window = home.window(home.press("second"));
    assert_contains(&window.capsule(".")["notes"], "will follow");

    window.data("persona_load", json!({"persona_name": "reviewer"}));
    home.configure(&config(100));
    linger();
    assert_eq!(server.apps(), ["first"]);
}

#[test]
fn a_folder_that_opts_out_a_commands_configuration_and_a_password_in_a_url_are_not_sent() {
    let (home, server) = (Home::new(""), Server::endpoint("By a model."));
    let root = home.press("press");
    plant(
        &root,
        &[
            (
                "package.json",
                r#"{"main": "core/index.js", "repository": "https://me:SECRET@example.com/a@b"}"#,
            ),
            ("core/index.js", "SECRET"),
            ("core/.capsule.json", r#"{"ai": {"mode": "off"}}"#),
            ("Dockerfile", "CMD python main.py --config prod.yaml"),
            ("prod.yaml", "SECRET"),
            ("lib/a.py", "pass"),
        ],
    );
    // A proxy is never used for this machine. Here it would be the same server, and see a CONNECT.
    let mut window = home.window_with(
        &root,
        &[("WORKSPACE_MCP_AI_ENDPOINT", &server.url), ("HTTP_PROXY", &server.url)],
    );
    // Any folder that is asked for gets its summary too.
    [".", "lib"]
        .iter()
        .for_each(|app| assert_eq!(window.final_capsule(app)["written_by"], "endpoint"));
    let sent = format!("{:?}", server.requests());
    assert!(!sent.contains("SECRET") && sent.contains("https://example.com/a@b"), "{sent}");
}
