//! Guests that misbehave.

use std::time::Duration;

use crate::support::*;

fn home(plugin_keys: &str) -> Home {
    Home::new(&format!(
        "{{echo}}\n{{probe}}\n{plugin_keys}\n[personas.developer]\nadd_modules = ['echo', 'probe']\n\
         grants.probe = {{ write = ['.'], git = 'write' }}"
    ))
}

#[test]
fn each_fault_is_a_clear_error_and_the_next_call_works() {
    let home = home("timeout_ms = 1500\nmemory_mb = 16");
    let mut window = home.window(home.folder("app"));
    for (tool, arguments, cause, advice) in [
        ("spin", json!({}), "deadline of 1500 ms", "timeout_ms under [plugins.probe]"),
        ("sleep", json!({"ms": 3_600_000}), "deadline of 1500 ms", "timeout_ms"),
        ("allocate", json!({}), "more than its 16 MiB", "memory_mb under [plugins.probe]"),
        ("crash", json!({}), "the probe gave up", "bug in the plugin probe"),
        ("recurse", json!({}), "stack exhausted", "bug in the plugin probe"),
    ] {
        window.call(tool, arguments).fails_with(cause).fails_with(advice);
        assert_eq!(window.data("count", json!({}))["result"], 1, "an instance was reused");
    }
}

#[test]
fn endless_loops_leave_room_for_other_calls() {
    let home = home("timeout_ms = 600000");
    home.settle();
    let mut window = home.window(home.folder("app"));
    let loops: Vec<u64> = (0..100).map(|_| window.send_call("spin", json!({}))).collect();
    assert_eq!(window.call("echo", json!({"text": "hi"})).text(), "hi");
    for id in loops {
        window.notify("notifications/cancelled", json!({"requestId": id}));
    }
    assert_eq!(window.data("count", json!({}))["result"], 1);
}

#[test]
fn cancelling_or_hanging_up_stops_the_guest() {
    let home = home("timeout_ms = 600000");
    let folder = home.folder("app");
    for (round, name) in ["cancelled", "abandoned"].into_iter().enumerate() {
        let beats = || folder.join(name).metadata().map_or(0, |file| file.len());
        let mut window = home.window(&folder);
        let id = window.send_call("heartbeat", json!({"path": name}));
        eventually("the guest runs", || beats() > 3);
        match name {
            "cancelled" => window.notify("notifications/cancelled", json!({"requestId": id})),
            _ => drop(window),
        }
        eventually("the call is on record", || {
            column(&home.json(&["audit"])["records"], "outcome") == ["cancelled"].repeat(round + 1)
        });
        std::thread::sleep(Duration::from_millis(100));
        let last = beats();
        std::thread::sleep(Duration::from_millis(300));
        assert_eq!(beats(), last);
    }
}

#[test]
fn what_a_guest_prints_goes_to_the_log_and_is_bounded() {
    let home = home("");
    let mut window = home.window(home.folder("app"));
    assert_eq!(window.call("print", json!({"lines": 5000})).text(), "printed");
    assert_contains(home.log(), "printed by the probe");
    assert!(home.log().len() < 10_000);
}

#[test]
fn a_huge_result_is_cut_and_says_how_to_narrow_it() {
    let home = home("");
    let mut window = home.window(home.folder("app"));
    let text = window.call("long_text", json!({"characters": 3_000_000})).ok();
    assert_eq!(text.0["content"][0]["text"], "é".repeat(128 << 10));
    assert_contains(text.text(), "cut from 5860 KiB to the limit of 256 KiB. Ask for less");

    let list = window.data("long_list", json!({"items": 1_000_000}));
    assert_eq!(list["result"][1000], 1000);
    assert_contains(&list["toolbay_notice"], "limit of 256 KiB");
    assert!(list.to_string().len() < 257 << 10);
}

#[test]
fn a_result_beyond_what_the_host_accepts_is_an_error() {
    let home = home("memory_mb = 1024");
    home.window(home.folder("app"))
        .call("long_text", json!({"characters": 34_000_000}))
        .fails_with("more than 64 MiB");
}

#[test]
fn a_plugin_has_nothing_that_it_did_not_declare() {
    let home = home("");
    let repo = home.repo("app");
    repo.write("a.txt", "content");
    let mut command = home.serve(&repo);
    command.env("API_TOKEN", "secret");
    let mut window = Client::start(command).initialize();

    assert_eq!(window.data("surroundings", json!({}))["result"], json!([]));
    window
        .call("undeclared_read", json!({"path": repo.path.join("a.txt")}))
        .fails_with("no access to files");
    window.call("undeclared_git", json!({})).fails_with("no git \"read\" access");

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    window
        .call("connect", json!({"port": listener.local_addr().unwrap().port()}))
        .fails_with("ermission denied");
    assert!(listener.accept().is_err());
}

#[test]
fn a_read_only_tool_is_held_to_it() {
    let home = home("");
    let repo = home.repo("app");
    repo.write("a.txt", "content");
    let before = snapshot(&repo.path);
    let mut window = home.window(&repo);
    window.call("read_only_write", json!({"path": "a.txt"})).fails_with("may write (none)");
    window.call("read_only_stage", json!({})).fails_with("no git \"write\" access");
    assert_eq!(snapshot(&repo.path), before);
}
