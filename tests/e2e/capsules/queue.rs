//! When capsules are built, and when they are not.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::server::Server;
use super::*;

#[test]
fn a_burst_of_a_thousand_edits_causes_one_rebuild_and_a_restart_none() {
    // Longer than the default, so that a stall of the test's own thread does not end the burst.
    let home = Home::new("[capsules]\ndebounce_ms = 2000");
    home.repo("orchard");
    let (press, _) = (home.press("orchard/press"), home.press("orchard/other"));
    ["press", "other"]
        .iter()
        .for_each(|app| write(home.root.join(format!("orchard/{app}/setup.py")), ""));
    let mut window = home.window(home.folder("orchard"));
    let builds = || home.telemetry("capsule_built", "app");
    eventually("both are built unasked", || builds().len() == 2);

    for number in 0..1000 {
        write(press.join(format!("src/{}/{}.py", number % 7, number % 300)), number.to_string());
        if number % 100 == 99 {
            write(press.join("README.md"), format!("Presses {number} apples into cider."));
            window.data("workspace_bootstrap", json!({"app": "press"}));
        }
    }
    eventually("it is built again", || builds().len() > 2);
    assert_eq!(window.capsule("press")["purpose"], "Presses 999 apples into cider.");

    home.run(&["daemon", "stop"]);
    assert_eq!(window.data("workspace_list_apps", json!({}))["apps"], json!(["other", "press"]));
    linger();
    assert_eq!(builds()[2..], ["press"]);
    window.data("workspace_bootstrap", json!({"app": "other", "force": true}));
    assert_eq!(builds()[2..], ["press", "other"]);
}

#[test]
fn the_rate_holds_back_model_calls_but_no_local_capsule_and_priority_paths_go_first() {
    let server = Server::endpoint("By a model.");
    let config = |rate: u32| {
        format!(
            "[ai]\nendpoint = '{}'\ncalls_per_minute = {rate}\n[capsules]\nconcurrency = 1\n[[workspaces]]\npath = '~/orchard'\npriority_paths = ['d', '~/orchard/b']",
            server.url
        )
    };
    let home = Home::new(&config(2));
    for app in ["a", "b", "c", "d"] {
        // Otherwise toolbay creates it, and an app whose files have just changed gives up its turn.
        write(home.press(&format!("orchard/{app}")).join(".capsule.json"), "{}");
    }
    let mut window = home.window(home.folder("orchard"));
    window.final_capsule("b");
    linger();
    let listed = window.data("workspace_list_apps", json!({}));
    assert_eq!(
        column(&listed["capsules"], "written_by"),
        ["local", "endpoint", "local", "endpoint"]
    );
    assert_eq!(server.apps(), ["d", "b"]);

    home.configure(&config(10));
    window.final_capsule("c");
    assert_eq!(server.apps(), ["d", "b", "a", "c"]);
}

#[test]
fn an_unchanged_input_never_costs_a_second_call() {
    let server = Server::endpoint("By a model.");
    let home = Home::new(&format!("[ai]\nendpoint = '{}'\ncalls_per_minute = 100", server.url));
    let press = home.press("press");
    let mut window = home.window(&press);
    window.final_capsule(".");

    write(press.join("tests/test_new.py"), "");
    window.capsule_when(".", |capsule| capsule["test_count"] == 1);
    window.data("workspace_bootstrap", json!({"force": true}));
    ["reviewer", "developer"]
        .iter()
        .for_each(|name| _ = window.data("persona_load", json!({"persona_name": name})));
    home.run(&["daemon", "stop"]);
    plant(
        &home.folder("copy"),
        &[
            ("README.md", &std::fs::read_to_string(press.join("README.md")).unwrap()),
            ("main.py", "print()"),
        ],
    );
    assert_eq!(home.window(home.folder("copy")).capsule(".")["purpose"], "By a model.");
    assert_eq!(window.capsule(".")["purpose"], "By a model.");
    assert_eq!(server.requests().len(), 1);

    write(press.join("README.md"), "Presses pears into perry.");
    eventually("the new input is sent", || server.requests().len() == 2);
}

#[test]
fn folders_that_are_worked_in_get_capsules_from_each_source_that_is_on() {
    let home = Home::new("");
    let root = home.press("press");
    let old = SystemTime::now() - Duration::from_secs(8 * 86_400);
    let files = |folder: &str, count: u32, is_old: bool| -> Vec<String> {
        let paths = (0..count).map(|number| root.join(format!("{folder}/{number}.py")));
        let make = |path: std::path::PathBuf| {
            write(&path, "");
            is_old.then(|| File::open(&path).unwrap().set_modified(old).unwrap());
            path.display().to_string()
        };
        paths.map(make).collect()
    };
    files("src/recent/deep", 6, false);
    files("src/lukewarm", 5, false);
    let opened: Value =
        files("src/opened", 3, true).iter().map(|path| json!({"absolutePath": path})).collect();
    write(
        home.root.join(".cursor/ide_state.json"),
        json!({"recentlyViewedFiles": opened}).to_string(),
    );
    write(
        home.root.join(".cursor-sessions/a.session"),
        files("src/in session", 4, true).join("\n"),
    );

    let mut window = home.window(&root);
    for (settings, expected) in [
        ("enable = true", json!([".", "src/in session", "src/opened", "src/recent"])),
        (
            "enable = true\ncursor_sessions = false\ndepth_limit = 3",
            json!([".", "src/opened", "src/recent/deep"]),
        ),
        ("enable = true\ncursor_ide = false\nrecent_files = false", json!([".", "src/in session"])),
        (
            "enable = true\nmin_score = 2\ncursor_sessions = false\nmax_per_root = 1",
            json!([".", "src/opened"]),
        ),
        ("", json!(["."])),
    ] {
        home.configure(&format!("[capsules.activity]\n{settings}"));
        eventually(settings, || window.data("workspace_list_apps", json!({}))["apps"] == expected);
    }
    assert_contains(home.telemetry("promoted", "folders").concat(), "src/recent/deep");
}
