//! What a released toolbay has stored opens, whole, in this one. Add a folder for each release, and change none.

use std::process::Command;

use crate::support::*;

/// A copy of a release's fixture.
fn home_of(release: &str) -> Home {
    let home = Home::new("");
    let fixture = checkout().join(format!("tests/fixtures/home-{release}/."));
    succeed(Command::new("cp").arg("-R").arg(fixture).arg(&home.toolbay));
    // The one file in which the folder's path matters.
    let default = toolbay_policy::digest("default");
    let choice = format!("data/.workspaces/workbook/{default}/active-context.json");
    replace_in(&home, &choice, "HOME", home.toolbay.to_str().unwrap());
    home
}

fn replace_in(home: &Home, file: &str, old: &str, new: &str) {
    let file = home.toolbay.join(file);
    write(&file, std::fs::read_to_string(&file).unwrap().replace(old, new));
}

/// Stands in for the server that the fixture has signed in to, and serves no MCP.
fn sign_in_metadata_only(request: &web::Request) -> Vec<u8> {
    if request.target() != "/.well-known/oauth-authorization-server" {
        return web::response("404 Not Found", "");
    }
    let url = format!("http://{}", request.header("host").unwrap());
    let metadata = json!({"issuer": url, "authorization_endpoint": url, "token_endpoint": url});
    web::response("200 OK\r\ncontent-type: application/json", metadata.to_string())
}

#[test]
fn the_home_of_0_1_0() {
    check_what_every_release_has_stored(&home_of("0.1.0"));
}

#[test]
fn the_home_of_0_2_0() {
    let home = home_of("0.2.0");
    let tracker = web::Web::serving(sign_in_metadata_only);
    for file in ["config.toml", "state/servers/tracker/sign-in.json"] {
        replace_in(&home, file, "http://127.0.0.1:36913", &tracker.url);
    }
    let changes = home.json(&["audit", "--changes"]).to_string();
    assert_contains(&changes, r#""before":["recipes/"],"after":["prices/","recipes/"]"#);
    check_what_every_release_has_stored(&home);

    let mut window = Client::start(home.toolbay(&["serve"])).initialize();
    assert!(window.call("tracker_whoami", json!({})).is_error());
    let token = "Bearer 39ad8bf80fb3e6e178a776588b0b5b1a0322032e05b5ab9c785788a4e0cb7bd3";
    assert!(tracker.requests().iter().any(|sent| sent.header("authorization") == Some(token)));
    let found = window.data("context_filter", json!({"message": "quokka wrangling"}));
    assert_eq!(found["tools"][0]["name"], "list_contexts");
    // Another folder has had that name.
    assert_contains(&home.window(home.folder("studio")).info()["project"], "studio-");
    // Only what this test has changed is logged as new.
    let later = home.json(&["audit", "--changes"]).to_string();
    assert_eq!(later.matches("deny_paths").count(), changes.matches("deny_paths").count());
}

fn check_what_every_release_has_stored(home: &Home) {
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
