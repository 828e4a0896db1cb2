//! A plugin's own questions, and its settings.

use super::*;
use crate::content::FIXTURES;

const GREET: &str = "test_input_required_result_elicitation";
const ROOTS: &str = "test_input_required_result_list_roots";

#[test]
fn a_form_names_its_plugin_and_its_answer_is_checked() {
    let home = Home::new(FIXTURES);
    for is_modern in BOTH_FAMILIES {
        let window = &mut attended(&home, home.folder("app"), is_modern);
        let asked = ask(window, GREET, json!({}));
        assert_eq!(asked.message(), "The plugin fixtures asks:\n\nWho are you?");
        let reply = asked.answer(window, filled_in(json!({"name": "Zoë"}))).reply(window);
        assert_eq!(reply.ok().text(), "Hello, Zoë!");
        assert_eq!(
            answered(window, GREET, json!({}), json!({"action": "decline"})).ok().text(),
            "Hello!"
        );
        answered(window, GREET, json!({}), filled_in(json!({"name": 7})))
            .fails_with("does not fit the form");
    }
    home.window(home.folder("app"))
        .call(GREET, json!({}))
        .fails_with("no client with MCP elicitation");
    let mut modern = Client::start(home.serve(home.folder("app"))).modern();
    let error = modern.request("tools/call", json!({"name": GREET}))["error"].take();
    assert_eq!(
        json!([error["code"], error["data"]["requiredCapabilities"]]),
        json!([-32021, {"elicitation": {}}])
    );
}

#[test]
fn the_clients_model_takes_a_grant_and_is_not_asked_where_ai_is_off() {
    let home = Home::new(FIXTURES);
    let prompt = json!({"prompt": "Which colour?"});
    for is_modern in BOTH_FAMILIES {
        let window = &mut attended(&home, home.folder("app"), is_modern);
        let asked = ask(window, "test_sampling", prompt.clone());
        assert_eq!(asked.request["params"]["messages"][0]["content"]["text"], "Which colour?");
        assert_eq!(
            asked.answer(window, sampled("Blue")).reply(window).ok().text(),
            "LLM response: Blue"
        );
    }
    let window = &mut attended(&home, home.folder("app"), false);
    home.configure(&format!("{FIXTURES}\n[[workspaces]]\npath = '~/app'\nai = false"));
    window.call("test_sampling", prompt.clone()).fails_with("switches AI off");
    home.configure(&FIXTURES.replace("sampling = true", "sampling = false"));
    window.call("test_sampling", prompt).fails_with("set sampling = true");
}

#[test]
fn a_plugin_is_told_only_of_the_roots_that_it_may_read() {
    let home = Home::new(&FIXTURES.replace("read = ['.']", "read = ['.', '~/granted']"));
    let [app, granted, other] = ["app", "granted", "other"].map(|name| home.folder(name));
    let uris = [&app, &other, &granted].map(|folder| format!("file://{}", folder.display()));
    let mut window = Client::start(home.serve(&app)).with_roots(Some(uris.into())).initialize();
    assert_eq!(window.data(ROOTS, json!({}))["result"], json!([app, granted]));
    assert_eq!(home.window(&app).data(ROOTS, json!({}))["result"], json!([app]));
}

#[test]
fn a_plugin_that_waits_keeps_its_time_and_is_stopped_if_the_rules_have_changed() {
    let config = FIXTURES.replace("{fixtures}", "{fixtures}\ntimeout_ms = 1500");
    let home = Home::new(&config);
    let window = &mut attended(&home, home.folder("app"), true);
    let [kept, stopped] = [0; 2].map(|_| ask(window, GREET, json!({})));
    std::thread::sleep(std::time::Duration::from_millis(1600));
    kept.answer(window, filled_in(json!({"name": "A"}))).reply(window).ok();
    home.configure(&format!("{config}\ndeny_tools = ['test_*']"));
    stopped.answer(window, filled_in(json!({"name": "B"}))).reply(window).fails_with("is denied");
}

#[test]
fn a_plugin_cannot_ask_without_end_or_under_the_data_lock() {
    let home = Home::new(
        "{probe}\n[personas.developer]\nmodules = ['probe']\nconfirm_tools = ['count']\ngrants.probe = { data = 'write', tools = true }",
    );
    let window = &mut attended(&home, home.folder("app"), true);
    window.call("ask", json!({"locked": true})).fails_with("while it has the data lock");
    window
        .call("ask", json!({"locked": true, "tool": "count"}))
        .fails_with("cannot be asked from here");
    window.call("ask", json!({"of_model": true})).fails_with("does not declare the need");
    let nested = json!({"type": "object", "properties": {"inner": {"type": "object"}}});
    window
        .call("ask", json!({"schema": nested.to_string()}))
        .fails_with("MCP cannot carry this form");
    let mut call = Call::start(window, "ask", json!({"times": 51}));
    for _ in 0..50 {
        call = call.asked(window).answer(window, accept());
    }
    call.reply(window).fails_with("at most 50 times");
}

#[test]
fn settings_are_checked_by_plugin_add_and_by_doctor() {
    let home = Home::new("");
    let component = guest("issues").display().to_string();
    assert_contains(home.ok(&["plugin", "inspect", &component]), "api: The address of another");
    write(
        home.toolbay.join("config.toml"),
        format!("[plugins.issues]\npath = '{component}'\nsettings = {{ api = 7 }}\n"),
    );
    let before = home.config();
    assert_contains(home.refused(&["plugin", "add", &component, "--yes"]), "api is not of type");
    assert_contains(home.refused(&["plugin", "add", &component, "--setting", "api"]), "KEY=VALUE");
    assert_eq!(home.config(), before);
    assert_contains(
        home.json(&["doctor"]),
        "The settings of issues do not fit: api is not of type",
    );

    home.ok(&[
        "plugin",
        "add",
        &component,
        "--yes",
        "--setting",
        "api=8080",
        "--setting",
        "retries=3",
    ]);
    let settings =
        &toml::from_str::<Value>(&home.config()).unwrap()["plugins"]["issues"]["settings"];
    assert_eq!(*settings, json!({"api": "8080", "retries": 3}));
    assert!(!home.json(&["doctor"]).to_string().contains("do not fit"));
}
