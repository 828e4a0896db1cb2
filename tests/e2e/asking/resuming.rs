//! An answer counts for one call, once.

use super::*;

const CONFIG: &str = "{echo}\n[personas.developer]\nmodules = ['echo']\nconfirm_tools = ['echo']\n";

fn text(text: &str) -> Value {
    json!({"text": text})
}

#[test]
fn a_request_state_works_once_for_its_own_request_and_client() {
    let home = Home::new(CONFIG);
    let app = home.folder("app");
    let (window, other) = (&mut attended(&home, &app, true), &mut attended(&home, &app, true));
    let retry = ask(window, "echo", text("shown")).retry(accept());
    let with = |key: &str, value: Value| {
        let mut changed = retry.clone();
        changed[key] = value;
        changed
    };
    let altered = format!("0{}", retry["requestState"].as_str().unwrap());
    for wrong in [
        with("arguments", text("other")),
        with("name", json!("session_info")),
        with("requestState", json!(altered)),
    ] {
        assert_eq!(window.request("tools/call", wrong)["error"]["code"], -32602);
    }
    assert_eq!(other.request("tools/call", retry.clone())["error"]["code"], -32602);
    // An answer that nobody has asked for confirms nothing.
    let early = window.request("tools/call", with("requestState", Value::Null));
    assert_eq!(early["result"]["resultType"], "input_required");

    assert_eq!(
        window.request("tools/call", retry.clone())["result"]["content"][0]["text"],
        "shown"
    );
    assert_contains(&window.request("tools/call", retry)["error"]["message"], "it has been used");
}

#[test]
fn a_missing_or_malformed_answer_is_asked_for_again() {
    let home = Home::new(CONFIG);
    let window = &mut attended(&home, home.folder("app"), true);
    let mut asked = ask(window, "echo", text("a"));
    for unusable in [json!(1), json!({"action": "yes"}), json!({})] {
        asked = asked.answer(window, unusable).asked(window);
    }
    asked.answer(window, accept()).reply(window).ok();
}

#[test]
fn a_question_is_withdrawn_when_its_call_is_cancelled_or_its_time_is_up() {
    let home = Home::new(CONFIG);
    let window = &mut attended(&home, home.folder("app"), false);
    let expect_withdrawal = |window: &mut Client, asked: &Asked| {
        window.wait_for(|message| message["params"]["requestId"] == asked.request["id"]);
    };
    let asked = ask(window, "echo", text("a"));
    window.notify("notifications/cancelled", json!({"requestId": asked.call.id}));
    expect_withdrawal(window, &asked);

    home.configure(&format!("{CONFIG}[daemon]\nanswer_timeout_seconds = 1"));
    let asked = ask(window, "echo", text("a"));
    expect_withdrawal(window, &asked);
    asked.answer(window, accept()).reply(window).fails_with("No answer came within 1 second");
    let records = &home.json(&["audit", "--tool", "echo"])["records"];
    assert_eq!(column(records, "confirmation"), ["unanswered"; 2]);
}

#[test]
fn a_yes_to_the_last_daemon_answers_no_question_of_the_next() {
    let home = Home::new(CONFIG);
    let window = &mut attended(&home, home.folder("app"), false);
    let old = ask(window, "echo", text("old"));
    home.kill_daemon();
    window.wait_for(|message| message["params"]["requestId"] == old.request["id"]);
    assert_eq!(window.answer(old.call.id)["error"]["code"], -32099);

    let new = ask(window, "echo", text("new"));
    window.respond(&old.request["id"], accept());
    new.answer(window, json!({"action": "decline"})).reply(window).fails_with("declined");
}

#[test]
fn an_open_question_does_not_keep_the_daemon_from_stopping() {
    let home = Home::new(CONFIG);
    let window = &mut attended(&home, home.folder("app"), false);
    let asked = ask(window, "echo", text("a"));
    home.ok(&["daemon", "stop"]);
    asked.call.reply(window).fails_with("was not run");
}
