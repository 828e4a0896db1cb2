//! When a server starts and stops, and what its faults cost.

use std::time::Duration;

use super::*;

/// A grandchild that leaves its session, ignores `SIGTERM`, and is known by the probe's path. The
/// probe itself then ignores the end of its input.
const GO_ASTRAY: &str = "
import signal, subprocess
stay = 'import os, signal, time; signal.signal(15, signal.SIG_IGN); os.fork() and os._exit(0); time.sleep(300)'
subprocess.run([sys.executable, '-c', stay, sys.argv[0]], start_new_session=True, stdin=subprocess.DEVNULL)
STATE['is_deaf'] = True";

fn starts(home: &Home) -> usize {
    // The log is written in batches.
    std::thread::sleep(Duration::from_millis(400));
    home.probe_log().matches("probe has started").count()
}

#[test]
fn it_starts_once_for_its_definitions_and_then_once_for_each_workspace_that_calls() {
    let home = Home::with_probe("", "");
    let mut first = home.window(home.folder("first"));
    eventually("its tools are listed", || first.has_tool("probe_echo"));
    eventually("it has stopped", || home.probes() == 0);
    home.ok(&["daemon", "stop"]);

    let [mut same, mut other, mut idle] =
        ["first", "other", "idle"].map(|name| home.window(home.folder(name)));
    for window in [&mut first, &mut same, &mut other, &mut idle] {
        assert!(window.has_tool("probe_echo"));
        assert_contains(window.request("resources/list", json!({})), "probe+memory://first");
        assert_contains(window.request("prompts/list", json!({})), "probe_greet");
    }
    assert_eq!((starts(&home), home.probes()), (1, 0));

    let calls = first.send_calls(8, "probe_echo", json!({"text": "at once"}));
    calls.into_iter().for_each(|id| assert_eq!(first.answer(id)["result"]["isError"], false));
    first.python("STATE['page'] = 'private'; open('note', 'w').close()").ok();
    assert_eq!(same.value_of("[STATE, os.listdir()]"), r#"[{"page": "private"}, ["note"]]"#);
    assert_eq!(other.value_of("[STATE, os.listdir()]"), "[{}, []]");
    assert_eq!((starts(&home), home.probes()), (3, 2));
}

#[test]
fn a_server_that_no_open_workspace_has_is_not_started() {
    let home = Home::new("");
    home.configure(&format!(
        "{}\n[personas.reviewer]\nadd_modules = ['probe']",
        home.probe_table("probe", true)
    ));
    let mut window = home.window(home.folder("app"));
    window.data("context_filter", json!({"message": "anything"}));
    assert_eq!(starts(&home), 0);
    window.data("persona_load", json!({"persona_name": "reviewer"}));
    eventually("its tools are listed", || window.has_tool("probe_echo"));
}

#[test]
fn its_whole_tree_ends_when_it_is_idle_loses_its_grant_or_loses_its_daemon() {
    for confine in ["", "confine = false"] {
        let home = Home::with_probe(confine, "");
        let mut window = home.window(home.folder("app"));
        let endings: [&dyn Fn(&mut Client); 5] = [
            &|_| home.kill_daemon(),
            &|_| drop(home.ok(&["daemon", "stop"])),
            &|_| home.configure_probe(confine, "grants.probe.read = ['.']"),
            &|window| drop(window.data("persona_load", json!({"persona_name": "reviewer"}))),
            &|_| {},
        ];
        for (number, end) in endings.iter().enumerate() {
            if number == 4 {
                home.configure_probe(&format!("{confine}\nidle_seconds = 3"), "");
                window.data("persona_load", json!({"persona_name": "developer"}));
            }
            window.python(GO_ASTRAY).ok();
            eventually("it has a grandchild", || home.probes() == 2);
            end(&mut window);
            eventually("both have ended", || home.probes() == 0);
        }
        window.echo();
    }
}

#[test]
fn an_edit_that_does_not_concern_it_and_a_long_call_leave_it_running() {
    let home = Home::with_probe("idle_seconds = 2", "");
    let mut window = home.window(home.folder("app"));
    window.echo();
    let id = window
        .send_call("probe_run", json!({"code": "import time; STATE['a'] = 1; time.sleep(5)"}));
    home.configure_probe("idle_seconds = 2", "instructions = 'Be brief.'");
    assert_eq!(window.answer(id)["result"]["isError"], false);
    assert_eq!(window.value_of("STATE"), r#"{"a": 1}"#);
}

#[test]
fn a_crash_fails_its_own_call_once_with_the_last_lines_and_restarts_back_off() {
    let home = Home::with_probe("", "");
    let [mut window, mut other] = ["app", "other"].map(|name| home.window(home.folder(name)));
    other.python("STATE['a'] = 1").ok();
    let crash = "open('calls', 'a').write('x'); print('out of cheese', file=sys.stderr, flush=True); os._exit(3)";
    let failed = window.python(crash).fails_with("is not repeated").fails_with("out of cheese");
    failed.fails_with("exit status: 3");
    assert_eq!(window.value_of("open('calls').read()"), "x");

    let texts: Vec<String> = (0..7).map(|_| window.python(crash).text()).collect();
    assert_contains(&texts[6], "keeps failing, and is not started again for");
    assert_eq!(other.value_of("STATE"), r#"{"a": 1}"#);
    assert_contains(home.ok(&["audit", "--json"]), "\"crash\"");
}

#[test]
fn a_call_that_hangs_times_out_and_only_a_server_that_is_deaf_is_replaced() {
    let home = Home::with_probe("timeout_ms = 3000", "");
    let mut window = home.window(home.folder("app"));
    window.python("STATE['a'] = 1; threading.Event().wait()").fails_with("gave no answer in 3s");
    assert_eq!(window.value_of("STATE"), r#"{"a": 1}"#);
    let working = "import time\nfor step in range(10): time.sleep(0.5); notify('progress', progressToken=token, progress=step)";
    window.python(working).ok();
    window.python("STATE['is_deaf'] = True; threading.Event().wait()").fails_with("gave no answer");
    assert_eq!(window.value_of("STATE"), "{}");
}

#[test]
fn junk_and_floods_cost_only_the_servers_own_calls() {
    let home = Home::with_probe("timeout_ms = 3000", "");
    let [mut window, mut other] = ["app", "other"].map(|name| home.window(home.folder(name)));
    window.python("os.write(1, b'Listening \\xff\\x1b[0m\\n{\"half\": \\n[]\\n')").ok();
    eventually("the log has the junk", || home.probe_log().contains("Listening"));
    home.settle();
    with_memory_bound(&home, 150, || {
        for (flood, expected) in [
            ("while True: os.write(1, b'x' * 65536)", "more than 16 MiB"),
            (
                "os.write(1, b'[' + b'0,' * 3_000_000 + b'0]\\n'); threading.Event().wait()",
                "500000 values",
            ),
            ("while True: os.write(1, b'junk\\n' * 1000)", "junk"),
            ("while True: notify('message', level='info', data='chatter')", "chatter"),
            ("while True: os.write(2, b'noise ' * 1000)", "noise"),
        ] {
            let id = window.send_call("probe_run", json!({"code": flood}));
            other.echo();
            assert_contains(window.answer(id), expected);
            home.ok(&["server", "update", "probe"]);
        }
    });
    assert!(fs::metadata(home.toolbay.join("state/servers/probe/log")).unwrap().len() <= 1 << 20);
}

#[test]
fn a_server_that_cannot_start_says_why_and_leaves_the_rest_working() {
    let home = Home::new("");
    write(home.root.join("servers/broken.py"), "raise SystemExit('TRACKER_URL is not set')");
    let tables = format!(
        "{}\nenv.FAMILY = 'strict'\n{}\n[servers.missing]\ncommand = 'no-such-program'",
        home.probe_table("probe", true),
        home.probe_table("broken", true).replace("probe.py", "broken.py"),
    );
    home.configure(&format!(
        "{tables}\n[personas.developer]\nadd_modules = ['probe', 'broken', 'missing']"
    ));
    let mut window = home.window(home.folder("app"));
    window.echo();
    let unknown = window.request("tools/call", json!({"name": "broken_tool"}));
    let doctor = String::from_utf8(home.run(&["doctor"]).stdout).unwrap();
    for said in [unknown.to_string(), window.info().to_string(), doctor] {
        assert_contains(&said, "TRACKER_URL is not set");
        assert_contains(&said, "no-such-program is not on this window's PATH");
    }
}

#[test]
fn a_credential_in_a_variable_is_the_calling_windows_own_and_stays_out_of_the_log() {
    let home =
        Home::with_probe("env.TOKEN = { credential = 'it' }", "[credentials.it]\nenv = 'MY_TOKEN'");
    let window = |token: &str| {
        let mut serve = home.serve(home.folder("app"));
        serve.env("MY_TOKEN", token);
        Client::start(serve).initialize()
    };
    for token in ["first-token", "second-token"] {
        assert_eq!(window(token).value_of("os.environ['TOKEN']"), token);
    }
    window("").python("").fails_with("this window has no variable MY_TOKEN");
    let tell = "print('with', os.environ['TOKEN'], file=sys.stderr, flush=True); os._exit(1)";
    window("first-token").python(tell).fails_with("with ******");
}

#[test]
fn a_deaf_server_is_replaced_although_its_client_cancels_each_call_in_time() {
    let home = Home::with_probe("timeout_ms = 2000", "");
    let mut window = home.window(home.folder("app"));
    window.python("STATE['is_deaf'] = True").ok();
    let id = window.send_call("probe_echo", json!({"text": "a"}));
    std::thread::sleep(Duration::from_millis(500));
    window.notify("notifications/cancelled", json!({"requestId": id}));
    std::thread::sleep(Duration::from_secs(2));
    window.python("").fails_with("has stopped answering, and was not called");
    window.echo();
}

#[test]
fn text_that_is_cut_through_an_emoji_arrives() {
    let home = Home::with_probe("", "");
    let mut window = home.window(home.folder("app"));
    assert_eq!(window.value_of(r"'\U0001f600 \\ud83d \ud83d'"), "\u{1f600} \\ud83d \u{fffd}");
}
