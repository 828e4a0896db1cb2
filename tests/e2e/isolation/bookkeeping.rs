//! The configuration, the audit log, closed workspaces and the clock.

use std::fs;
use std::process::Stdio;

use crate::support::*;

fn project(home: &Home, name: &str) -> String {
    plant(&home.folder(name), &[("x/package.json", "{}"), ("x/a.js", "1")]);
    home.folder(name).display().to_string()
}

#[test]
fn commands_that_edit_the_configuration_at_once_are_all_saved() {
    let home = Home::new("");
    let folders: Vec<String> = (0..8).map(|number| project(&home, &format!("w{number}"))).collect();
    promptly(|| {
        std::thread::scope(|scope| {
            for folder in &folders {
                scope.spawn(|| home.ok(&["init", "--workspace", folder]));
            }
        });
    });
    folders.iter().for_each(|folder| assert_contains(home.config(), folder));
}

#[test]
fn an_editors_save_during_a_command_is_kept() {
    let home = Home::new("");
    home.settle();
    let count = || fs::read_dir(&home.toolbay).unwrap().count();
    for number in 0..10 {
        home.configure("# before\n");
        write(home.root.join("saved"), "default_persona = 'reviewer'\n");
        let (mut init, before) = (
            home.toolbay(&["init", "--workspace", &project(&home, &format!("w{number}"))]),
            count(),
        );
        let mut init = init.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // Until its temporary file is there.
        while count() == before && init.try_wait().unwrap().is_none() {}
        fs::rename(home.root.join("saved"), home.toolbay.join("config.toml")).unwrap();
        init.wait().unwrap();
        assert_contains(home.config(), "reviewer");
    }
}

#[test]
fn an_audit_log_that_cannot_be_written_is_reported_and_catches_up() {
    let home = Home::new("");
    let log = home.folder(".toolbay/state/audit.jsonl");
    let mut window = home.window(home.folder("app"));
    let problem = "audit.jsonl cannot be written";
    assert_contains(&window.info()["warnings"], problem);
    assert_contains(home.ok(&["daemon", "status"]), problem);
    let doctor = home.run(&["doctor"]);
    assert!(!doctor.status.success());
    assert_contains(String::from_utf8(doctor.stdout).unwrap(), problem);

    window.data("persona_list", json!({}));
    eventually("a write has failed", || home.log().contains("the audit log cannot be written"));
    fs::remove_dir(&log).unwrap();
    assert_eq!(window.info()["warnings"], Value::Null);
    assert_eq!(
        column(&home.json(&["audit", "--tool", "persona_list"])["records"], "outcome"),
        ["ok"]
    );
}

fn threads_named(daemon: i32, prefix: &str) -> usize {
    let threads = fs::read_dir(format!("/proc/{daemon}/task")).unwrap().flatten();
    let names = threads.filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok());
    names.filter(|name| name.starts_with(prefix)).count()
}

#[test]
fn closed_workspaces_are_let_go_with_their_threads() {
    let home = Home::new("");
    let mut windows: Vec<_> =
        (0..40).map(|number| home.window(home.folder(&format!("w{number}")))).collect();
    windows.iter_mut().for_each(|window| drop(window.data("workspace_list_roots", json!({}))));
    let daemon = home.daemon().unwrap();
    let indexes = || threads_named(daemon, "index");
    assert!(indexes() >= 40);
    windows.truncate(1);
    eventually("sixteen are left beside the open one", || {
        home.json(&["daemon", "status"])["workspaces"].as_array().unwrap().len() == 17
            && indexes() == 17
    });
}

#[test]
fn the_threads_of_a_burst_leave_while_open_workspaces_are_polled() {
    let home = Home::new("[[workspaces]]\npath = '~/pinned'\npersona = 'reviewer'");
    let _polled: Vec<_> =
        (0..30).map(|number| home.window(home.folder(&format!("open{number}")))).collect();
    let hang = |number| {
        let repo = home.repo(&format!("hung{number}"));
        repo.commit("first", &[]);
        let pipe = repo.path.join(".git/refs/heads/main");
        make_pipe(&pipe);
        let mut window = home.window(&repo);
        window.send_calls(16, "git_log", json!({}));
        (window, pipe)
    };
    let hung: Vec<_> = (0..6).map(hang).collect();
    let daemon = home.daemon().unwrap();
    eventually("the burst has its threads", || threads_named(daemon, "tokio") > 90);

    for (_, pipe) in &hung {
        // A writer lets the waiting readers in, and they read to the end when it closes.
        let _writer = fs::File::options().read(true).write(true).open(pipe).unwrap();
        fs::remove_file(pipe).unwrap();
    }
    let workers = std::thread::available_parallelism().unwrap().get();
    eventually("they have left", || threads_named(daemon, "tokio") < workers + 45);
}

#[test]
fn the_memory_of_a_burst_is_given_back_while_a_call_hangs() {
    let home = Home::new("");
    let repo = home.repo("hung");
    repo.commit("first", &[]);
    make_pipe(repo.path.join(".git/refs/heads/main"));
    let (mut hung, mut window) = (home.window(&repo), home.window(home.folder("app")));
    home.settle();
    hung.send_call("git_log", json!({}));
    let daemon = home.daemon().unwrap();
    let mib = || status_of(daemon, "RssAnon") >> 10;
    let before = mib();
    // The allocator would give a few large blocks back by itself, but keeps many small ones.
    let small_blocks = json!({"unknown": vec![json!({"a": "b"}); 100_000]});
    for _ in 0..4 {
        window.call("session_info", small_blocks.clone()).fails_with("unknown");
    }
    eventually("it has shrunk", || mib() < before + 20);
}

#[test]
fn a_job_from_before_the_clock_was_set_back_runs() {
    let home = Home::new("default_persona = 'devops'");
    let mut window = home.window(home.folder("app"));
    let job =
        json!({"name": "job", "tool": "session_info", "poll_interval": "1s", "enabled": false});
    window.data("cron_add", job);
    home.ok(&["daemon", "stop"]);
    let file = home.toolbay.join("state/jobs.json");
    let mut stored: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    stored["jobs"][0]["enabled"] = true.into();
    stored["jobs"][0]["next_run"] = "2999-01-01T00:00:00Z".into();
    write(&file, stored.to_string());
    eventually("it has run", || {
        window.data("cron_status", json!({})).to_string().contains("\"ok\"")
    });
}

#[test]
fn a_long_call_keeps_only_its_own_version_of_a_plugin_that_is_replaced_again_and_again() {
    let home = Home::new(
        "{probe}\n[plugins.changing]\npath = '~/changing.wasm'\n\
         [personas.developer]\nmodules = ['probe', 'changing']\ngrants.probe.write = ['.']",
    );
    // A custom section makes other bytes of the same plugin.
    let echo = fs::read(guest("echo")).unwrap();
    let versions = [echo.clone(), [&echo[..], b"\0\x02\x01x"].concat()];
    write(home.root.join("changing.wasm"), &versions[1]);
    home.settle();
    let app = home.folder("app");
    let mut window = home.window(&app);
    window.send_call("heartbeat", json!({"path": "beats"}));
    eventually("the call runs", || app.join("beats").exists());

    let open_files =
        || fs::read_dir(format!("/proc/{}/fd", home.daemon().unwrap())).unwrap().count();
    let before = open_files();
    for version in versions.iter().cycle().take(40) {
        write(home.root.join("changing.wasm"), version);
        home.ok(&["call", "echo", r#"{"text": "a"}"#]);
    }
    assert!(open_files() < before + 20, "from {before} to {}", open_files());
}
