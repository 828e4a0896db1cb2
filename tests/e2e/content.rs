//! What plugins offer besides text: content blocks, templates, completions and logs.

use crate::support::*;

pub const FIXTURES: &str = "{fixtures}\n[personas.developer]\nmodules = ['fixtures']\ngrants.fixtures = { tools = true, data = 'write', sampling = true, read = ['.'] }";

#[test]
fn every_content_type_arrives_within_its_limits() {
    let home = Home::new(FIXTURES);
    let mut window = home.window(home.folder("app"));
    let content = window.call("test_multiple_content_types", json!({})).ok().0["content"].take();
    assert_eq!(column(&content, "type"), ["text", "image", "resource", "resource_link"]);
    assert_eq!(
        (&content[1]["data"], &content[2]["resource"]["blob"]),
        (&json!("iVBORw0KGgo="), &json!("iVBORw0KGgo="))
    );
    assert_contains(home.ok(&["call", "test_multiple_content_types"]), "Several:\n[image/png]");

    let cut =
        window.call("sized_content", json!({"image_bytes": 3 << 20, "text_bytes": 1 << 20})).ok();
    assert_eq!(
        (
            cut.0["content"][0]["data"].as_str().unwrap().len(),
            cut.0["content"][1]["text"].as_str().unwrap().len()
        ),
        (4 << 20, 256 << 10)
    );
    assert_contains(&cut.0["content"][2]["text"], "was cut");
    window
        .call("sized_content", json!({"image_bytes": 7 << 20, "text_bytes": 0}))
        .fails_with("larger than 8 MiB");

    let messages = window.request("prompts/get", json!({"name": "test_prompt_with_image"}))["result"]["messages"].take();
    assert_eq!(
        (column(&messages, "role"), &messages[0]["content"]["type"]),
        (vec!["user".into(), "assistant".into()], &json!("image"))
    );
}

#[test]
fn templates_and_completions_are_behind_the_gate() {
    let home = Home::new(FIXTURES);
    home.settle();
    let mut window = home.window(home.folder("app"));
    let template = "test://template/{id}/data";
    let complete = |window: &mut Client, reference: Value, name: &str, value: &str| {
        window.request(
            "completion/complete",
            json!({"ref": reference, "argument": {"name": name, "value": value}}),
        )
    };
    assert_eq!(
        column(
            &window.request("resources/templates/list", json!({}))["result"]["resourceTemplates"],
            "uriTemplate"
        ),
        [template]
    );
    assert_eq!(
        window.request("resources/read", json!({"uri": "test://template/a%20b/data"}))["result"]["contents"]
            [0]["text"],
        "The data of a b."
    );
    let found = complete(&mut window, json!({"type": "ref/resource", "uri": template}), "id", "x")
        ["result"]["completion"]
        .take();
    assert_eq!(
        json!([found["values"][99], found["values"][100], found["total"], found["hasMore"]]),
        json!(["x99", null, 150, true])
    );

    home.configure("{fixtures}");
    assert_eq!(
        window.request("resources/templates/list", json!({}))["result"]["resourceTemplates"],
        json!([])
    );
    for reference in [
        json!({"type": "ref/resource", "uri": template}),
        json!({"type": "ref/prompt", "name": "test_prompt_with_arguments"}),
    ] {
        assert_contains(
            &complete(&mut window, reference, "id", "x")["error"]["message"],
            "does not have",
        );
    }
    crate::skills::install(
        &home,
        "fire",
        "inputs: [{name: cone, enum: [Low, high, lowest]}]\nsteps: [{description: Fire}]",
    );
    assert_eq!(
        complete(&mut window, json!({"type": "ref/prompt", "name": "fire"}), "cone", "lo")["result"]
            ["completion"]["values"],
        json!(["Low", "lowest"])
    );
}

#[test]
fn a_log_reaches_only_a_client_that_asks_for_its_level() {
    let home = Home::new(FIXTURES);
    home.settle();
    let mut window = home.window(home.folder("app"));
    window.call("test_tool_with_logging", json!({})).ok();
    window.expect_silence();
    window.request("logging/setLevel", json!({"level": "warning"}));
    window.call("test_tool_with_logging", json!({})).ok();
    assert_eq!(
        window.wait_for(|message| message["method"] == "notifications/message")["params"],
        json!({"level": "warning", "logger": "fixtures", "data": "Done"})
    );
    window.expect_silence();
}
