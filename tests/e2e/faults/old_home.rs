//! What a released toolbay has stored opens, whole, in this one. Add a folder for each release, and change none.

use std::process::Command;

use crate::support::*;

#[test]
fn the_home_of_0_1_0() {
    let home = Home::new("");
    succeed(
        Command::new("cp")
            .arg("-R")
            .arg(checkout().join("tests/fixtures/home-0.1.0/."))
            .arg(&home.toolbay),
    );
    // The one file that names the folder it is in.
    let choice = home
        .toolbay
        .join("data/.workspaces/workbook")
        .join(toolbay_policy::digest("default"))
        .join("active-context.json");
    write(
        &choice,
        std::fs::read_to_string(&choice).unwrap().replace("HOME", home.toolbay.to_str().unwrap()),
    );
    let stats = home.json(&["stats"]);
    assert_eq!(stats["workspaces"]["default"]["skills"]["count_pots"]["runs"], 1);
    assert_eq!(
        json!(home.json(&["audit"])["records"].as_array().unwrap().len()),
        stats["total"]["calls"]
    );
    assert_eq!(column(&home.json(&["token", "list"])["tokens"], "name"), ["laptop"]);

    // The workspace `default` is the same on every machine.
    let mut window = Client::start(home.toolbay(&["serve"])).initialize();
    let briefing = window.data("session_start", json!({}));
    let kept = ["persona", "issue_key", "instructions", "warnings"].map(|key| &briefing[key]);
    assert_eq!(json!(kept), json!(["potter", "KILN-7", "Work slowly.", null]));
    assert_eq!(
        (&briefing["current_work"]["follow_ups"][0]["task"], &briefing["lessons"][0]["learning"]),
        (&json!("Order glaze"), &json!("Clay shrinks"))
    );
    let known = window.data("check_known_issues", json!({}));
    assert_eq!(
        (&known["fixes"][0]["fix_applied"], &known["patterns"][0]["observations"]),
        (&json!("List the keys first"), &json!(2))
    );

    assert_eq!(window.data("get_active_context", json!({}))["active"]["name"], "Glazes only");
    assert_eq!(
        column(&window.data("rag_search_content", json!({"query": "cobalt"}))["results"], "path"),
        ["documents/blue/cobalt.md"]
    );
    assert_eq!(
        column(&window.data("list_workbooks", json!({"context_id": "all"}))["workbooks"], "name")
            .len(),
        2
    );
    assert_contains(window.data("list_workbook_trash", json!({})), "old.md");

    let job = window.data("cron_status", json!({}))["jobs"][0].take();
    assert_eq!(
        json!([job["cron"], job["timezone"], job["runs"][0]["status"]]),
        json!(["30 8 * * 1-5", "Europe/Lisbon", "ok"])
    );
    assert_eq!(window.data("cron_run_now", json!({"name": "morning"}))["status"], "ok");
    assert!(snapshot(&home.toolbay).keys().all(|file| !file.ends_with(".damaged")));
}
