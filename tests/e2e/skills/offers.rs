//! Skills as prompts and in the filter, and what a run tells its clients.

use super::*;

const STOCK: &str = "description: Count the pottery stock on the shelves\ninputs: [{name: shelf, type: integer, required: true}]\n\
    steps: [{name: look, tool: git_branch_list}, {name: note, tool: memory_session_log, args: {action: counted}}]";

fn prompts(window: &mut Client) -> Vec<String> {
    column(&window.request("prompts/list", json!({}))["result"]["prompts"], "name")
}

#[test]
fn a_skill_is_a_prompt_wherever_all_its_tools_are_permitted() {
    let home = Home::new("");
    let mut window = home.window(home.repo("app"));
    assert_eq!(prompts(&mut window), ["review_branch", "wrap_up"]);
    window.expect_silence();
    install(&home, "stock", STOCK);
    window.wait_for(|message| message["method"] == "notifications/prompts/list_changed");
    let get = |window: &mut Client, arguments| {
        window.request("prompts/get", json!({"name": "stock", "arguments": arguments}))
    };
    let message =
        get(&mut window, json!({"shelf": "3"}))["result"]["messages"][0]["content"]["text"].take();
    assert_contains(
        message.as_str().unwrap(),
        r#"skill_run with {"skill_name":"stock","inputs":{"shelf":3}}"#,
    );
    assert_contains(&get(&mut window, json!({}))["error"]["message"], "shelf");

    window.data("persona_load", json!({"persona_name": "reviewer"}));
    assert_eq!(prompts(&mut window), ["review_branch"]);
    assert_contains(&get(&mut window, json!({"shelf": "3"}))["error"]["message"], "does not grant");
}

#[test]
fn the_filter_adds_the_tools_of_the_skill_that_a_message_matches() {
    let home = Home::new("");
    home.settle();
    let mut window = home.window(home.repo("app"));
    let ask = json!({"message": "count the pottery stock", "limit": 6});
    assert_eq!(window.data("context_filter", ask.clone())["skill"], Value::Null);
    install(&home, "stock", STOCK);
    let found = window.data("context_filter", ask);
    assert_eq!(found["skill"]["name"], "stock");
    ["skill_run", "git_branch_list", "memory_session_log"]
        .iter()
        .for_each(|tool| assert_contains(column(&found["tools"], "name").join(" "), tool));
    assert_eq!(
        window.data("context_filter", json!({"message": "who wrote this line?"}))["skill"],
        Value::Null
    );
}

#[test]
fn progress_goes_to_the_caller_and_events_to_its_workspace_alone() {
    let home = Home::new("");
    install(&home, "stock", STOCK);
    home.settle();
    let repo = home.repo("a");
    let (mut caller, mut beside, mut other) =
        (home.window(&repo), home.window(&repo), home.window(home.repo("b")));
    let events = |window: &mut Client| {
        let read = window.request("resources/read", json!({"uri": "skills://events"}));
        column(
            &serde_json::from_str::<Value>(read["result"]["contents"][0]["text"].as_str().unwrap())
                .unwrap()["events"],
            "event",
        )
    };
    [&mut beside, &mut other].into_iter().for_each(|window| assert!(events(window).is_empty()));
    caller.request("tools/call", json!({"name": "skill_run", "arguments": run("stock", json!({"shelf": 1})), "_meta": {"progressToken": "t"}}));
    for (done, step) in [(0.0, json!("look")), (1.0, json!("note")), (2.0, Value::Null)] {
        let progress =
            caller.wait_for(|message| message["method"] == "notifications/progress")["params"]
                .take();
        assert_eq!(
            (progress["progress"].as_f64(), &progress["message"], &progress["progressToken"]),
            (Some(done), &step, &json!("t"))
        );
    }
    let expected = ["skill:started", "skill:step", "skill:step", "skill:completed"];
    assert_eq!(
        expected.map(|_| {
            beside.wait_for(|message| message["method"] == "notifications/skills_changed")["params"]
                ["event"]
                .take()
        }),
        expected
    );
    assert_eq!(
        (events(&mut beside), events(&mut other)),
        (expected.map(String::from).into(), vec![])
    );
    other.expect_silence();
}
