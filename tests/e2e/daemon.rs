//! The shared process: starting it, losing it, and replacing it.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::support::*;

const PROBE: &str =
    "{probe}\n[personas.developer]\nadd_modules = ['probe']\ngrants.probe.write = ['.']\n";

#[test]
fn ten_windows_at_once_get_one_daemon_on_a_private_socket() {
    let home = Home::new("");
    let starting: Vec<Client> =
        (0..10).map(|n| Client::start(home.serve(home.folder(&n.to_string())))).collect();
    let _windows: Vec<Client> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            starting.into_iter().map(|client| scope.spawn(|| client.initialize())).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let status = home.json(&["daemon", "status"]);
    assert_eq!(status["clients"], 10);
    assert_eq!(home.log().lines().count(), 1, "{}", home.log());

    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        use std::path::Path;
        let socket = Path::new(status["socket"].as_str().unwrap());
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(socket), mode(socket.parent().unwrap())), (0o600, 0o700));
    }
    let second = home.run(&["daemon", "run"]);
    assert!(!second.status.success());
    assert_contains(String::from_utf8_lossy(&second.stderr), "already running");
}

#[test]
fn a_call_in_flight_gets_an_error_once_and_the_client_carries_on() {
    let endings: [fn(&Home); 2] =
        [Home::kill_daemon, |home| assert!(home.run(&["daemon", "stop"]).status.success())];
    for (end_daemon, modern) in
        endings.into_iter().flat_map(|ending| [(ending, false), (ending, true)])
    {
        let home = Home::new(PROBE);
        let folder = home.folder("app");
        home.settle();
        let client = Client::start(home.serve(&folder));
        let mut window = if modern { client.modern() } else { client.initialize() };
        let call = window.send_call("mark_and_spin", json!({"path": "marks"}));
        eventually("the call has started", || {
            fs::read(folder.join("marks")).is_ok_and(|marks| !marks.is_empty())
        });
        let first = home.daemon();

        end_daemon(&home);
        assert_contains(&window.answer(call)["error"]["message"], "was not repeated");
        assert_eq!(window.data("count", json!({}))["result"], 1);
        assert_ne!(home.daemon(), first);
        assert_eq!(fs::read_to_string(folder.join("marks")).unwrap(), ".");

        // Once because changes may have been missed, and once for a real one.
        window.expect_list_change();
        window.data("persona_load", json!({"persona_name": "reviewer"}));
        window.expect_list_change();
        window.forget("notifications/prompts/list_changed");
        window.expect_silence();
    }
}

#[test]
fn a_call_sent_as_the_daemon_dies_is_answered() {
    let home = Home::new("");
    let mut window = home.window(home.folder("app"));
    for _ in 0..5 {
        window.info();
        home.kill_daemon();
    }
    assert_eq!(window.info()["project"], "app");
}

#[test]
fn a_stopped_daemon_stays_stopped_and_quiet_windows_join_the_next() {
    let home = Home::new("");
    let folder = home.folder("app");
    let mut quiet = Client::start(home.toolbay(&["serve"]))
        .with_roots(Some(vec![folder.display().to_string()]))
        .initialize();
    quiet.info();
    home.run(&["daemon", "stop"]);
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(home.daemon(), None);

    home.json(&["persona", "use", "reviewer", "--workspace", "app"]);
    quiet.expect_list_change();
    assert_eq!(quiet.info()["persona"], "reviewer");
}

#[test]
fn it_exits_when_no_client_is_left() {
    let home = Home::new("daemon.idle_exit_seconds = 1");
    let mut window = home.window(home.folder("app"));
    let pid = home.daemon();
    std::thread::sleep(Duration::from_millis(2500));
    assert_eq!(home.daemon(), pid);

    window.hang_up();
    eventually("the daemon has left", || !home.toolbay.join("run/daemon.sock").exists());
    assert_contains(home.log(), "it is idle");
}

#[test]
fn it_gives_way_to_a_newer_program_but_not_to_an_older_one() {
    let home = Home::new(PROBE);
    home.settle();
    let folder = home.folder("app");
    let mut old_window = home.window(&folder);
    let short_call = old_window.send_call("sleep", json!({"ms": 500}));

    // Copied by another process: a file that this one has open for writing cannot be run.
    let newer = home.root.join("toolbay");
    assert!(
        home.command("cp")
            .arg(env!("CARGO_BIN_EXE_toolbay"))
            .arg(&newer)
            .status()
            .unwrap()
            .success()
    );
    fs::File::open(&newer).unwrap().set_modified(SystemTime::now()).unwrap();
    let mut command = home.command(&newer);
    command.arg("serve").current_dir(&folder);
    let mut new_window = Client::start(command).initialize();

    Reply(old_window.answer(short_call)["result"].take()).ok();
    assert_eq!(old_window.info(), new_window.info());
    assert_eq!(home.json(&["daemon", "status"])["program"], json!(newer));
    assert_eq!(home.log().matches("listens on").count(), 2);
}

#[test]
fn a_home_too_deep_for_a_socket_path_works() {
    let mut home = Home::new("");
    home.toolbay = home.root.join("deep/".repeat(30));
    assert_eq!(home.window(home.folder("app")).info()["project"], "app");
}

#[test]
fn a_daemon_that_cannot_start_is_an_error_and_not_a_hang() {
    let home = Home::new("");
    fs::create_dir_all(home.toolbay.join("run/daemon.sock/in-the-way")).unwrap();
    let answer = Client::start(home.serve(".")).request("ping", json!({}));
    assert_contains(&answer["error"]["message"], "daemon.log");
    assert_contains(home.log(), "cannot listen on");
}

#[test]
fn a_window_keeps_its_workspace_on_the_next_daemon() {
    let home = Home::new("");
    let (working, root, flag) = (home.folder("working"), home.folder("root"), home.folder("flag"));
    let start = |mut command: std::process::Command| {
        command.current_dir(&working);
        Client::start(command)
    };
    let mut by_root = start(home.toolbay(&["serve"]))
        .with_roots(Some(vec![root.display().to_string()]))
        .initialize();
    let mut by_flag = start(home.serve(&flag)).initialize();
    assert_eq!(
        [by_root.info()["project"].take(), by_flag.info()["project"].take()],
        ["root", "flag"]
    );

    by_root.roots = None;
    fs::remove_dir(&flag).unwrap();
    home.run(&["daemon", "stop"]);
    assert_eq!(
        [by_root.info()["project"].take(), by_flag.info()["project"].take()],
        ["root", "flag"]
    );
}

#[test]
fn a_window_survives_its_program_being_rolled_back() {
    let home = Home::new("");
    let program = home.root.join("toolbay");
    assert!(
        home.command("cp")
            .arg(env!("CARGO_BIN_EXE_toolbay"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let mut command = home.command(&program);
    command.arg("serve");
    let mut window = Client::start(command).initialize();
    fs::File::open(&program).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    home.run(&["daemon", "stop"]);
    window.info();
    assert_eq!(home.log().matches("listens on").count(), 2);
}
