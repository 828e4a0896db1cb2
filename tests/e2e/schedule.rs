//! Jobs in the real daemon. `host/providers/schedule/src/tests.rs` has those that need to set the clock.

use std::time::Duration;

use crate::skills::install;
use crate::support::*;

const DEVOPS: &str = "default_persona = 'devops'\nswitch_to = ['developer']\n";

fn runs(window: &mut Client, name: &str) -> Value {
    window.data("cron_status", json!({"name": name}))["jobs"][0]["runs"].take()
}

#[test]
fn a_poll_runs_its_skill_for_each_new_item_with_no_window_open() {
    let home = Home::new(&format!("{DEVOPS}[daemon]\nidle_exit_seconds = 1"));
    let note = "steps: [{tool: memory_append, args: {key: seen, list_path: all, item: \"{{ inputs.triggered_items | map(attribute='subject') | join('+') }}\"}}]";
    install(&home, "note", note);
    let repo = home.repo("app");
    repo.commit("one", &[]);
    let job =
        json!({"name": "commits", "skill": "note", "poll_interval": "1s", "poll_tool": "git_log"});
    home.window(&repo).data("cron_add", job);
    let seen =
        || std::fs::read_to_string(home.toolbay.join("data/memory/seen.yaml")).unwrap_or_default();
    eventually("the first commit is seen", || seen().contains("one"));
    // Longer than it would stay up without a job.
    std::thread::sleep(Duration::from_secs(3));
    repo.commit("two", &[]);
    eventually("the second is seen", || seen().contains("two"));
    assert_eq!(seen(), "all:\n- one\n- two\n");

    home.window(&repo).data("cron_enable", json!({"name": "commits", "enabled": false}));
    eventually("the daemon leaves", || !home.toolbay.join("run/daemon.sock").exists());
    assert_eq!(column(&runs(&mut home.window(&repo), "commits"), "status"), ["ok", "ok"]);
}

#[test]
fn the_items_of_a_run_that_fails_come_again_until_one_succeeds() {
    let home = Home::new(DEVOPS);
    install(&home, "read", "steps: [{tool: memory_read, args: {key: ready}}]");
    let repo = home.repo("app");
    repo.commit("one", &[]);
    let window = &mut home.window(&repo);
    let job = json!({"name": "j", "skill": "read", "poll_interval": "1h", "poll_tool": "git_log", "enabled": false});
    window.data("cron_add", job);
    let run_twice = |window: &mut Client| {
        (0..2).for_each(|_| drop(window.call("cron_run_now", json!({"name": "j"}))))
    };
    run_twice(window);
    window.data("memory_write", json!({"key": "ready", "content": "a: 1"}));
    run_twice(window);
    assert_eq!(column(&runs(window, "j"), "status"), ["ok", "failed", "failed"]);
}

#[test]
fn a_job_keeps_its_persona_and_is_judged_at_each_run() {
    let home = Home::new(DEVOPS);
    install(&home, "branch", "steps: [{tool: git_branch_create, args: {branch_name: sneaked}}]");
    let repo = home.repo("app");
    repo.commit("first", &[]);
    let mut window = home.window(&repo);
    assert_contains(
        &window.data("cron_add", json!({"name": "job", "skill": "branch", "poll_interval": "1s"}))
            ["warning"],
        "does not grant",
    );
    let expect_run = |part: &str| {
        eventually(part, || {
            std::fs::read_to_string(home.toolbay.join("state/jobs.json")).unwrap().contains(part)
        });
    };
    // The workspace's new persona could make the branch.
    window.data("persona_load", json!({"persona_name": "developer"}));
    expect_run("the persona devops does not grant");
    home.configure(&format!(
        "{DEVOPS}[personas.devops]\nremove_modules = ['schedule']\ngrants.git.git = 'write'"
    ));
    expect_run("lost the module schedule");
    home.configure("default_persona = 'developer'\n[personas.devops]\ngrants.git.git = 'write'");
    expect_run("pinned to the persona developer");

    home.configure(&format!("{DEVOPS}[personas.developer]\nadd_modules = ['schedule']"));
    window.call("cron_run_now", json!({"name": "job"})).fails_with("only that persona");
    assert_contains(runs(&mut window, "job"), "Only the persona devops sees it");
    window.data("cron_remove", json!({"name": "job"}));
    assert_eq!(repo.git("branch --format=%(refname:short)"), "main");
}

#[test]
fn a_workspace_has_its_own_jobs_and_a_wrong_one_is_refused() {
    let home = Home::new(DEVOPS);
    let (mut a, mut b) = (home.window(home.repo("a")), home.window(home.repo("b")));
    let job = json!({"name": "job", "tool": "session_info", "cron": "30 8 * * mon-fri"});
    assert_eq!(a.data("cron_add", job.clone())["timezone"], "UTC");
    assert_contains(
        a.data("cron_run_now", json!({"name": "job"}))["output"].as_str().unwrap(),
        r#""project":"a""#,
    );
    a.data("session_start", json!({"project": "b"}));
    assert_contains(
        &a.data("cron_run_now", json!({"name": "job"}))["output"],
        "is for the project a",
    );
    assert_eq!(b.data("cron_list", json!({}))["jobs"], json!([]));
    b.call("cron_remove", json!({"name": "job"})).fails_with("no job job");
    for (change, message) in [
        (json!({}), "already"),
        (json!({"cron": "61 * * * *"}), "five fields"),
        (json!({"cron": "0 0 30 2 *"}), "never comes"),
        (json!({"timezone": "Mars/Olympus"}), "no time zone"),
        (json!({"poll_interval": "1h"}), "either cron or poll_interval"),
        (json!({"cron": "", "poll_interval": "soon"}), "not an interval"),
        (json!({"tool": "git_commit"}), "does not grant"),
        (json!({"tool": "git_log", "inputs": {"limit": "x"}}), "limit"),
        (json!({"tool": "", "skill": "wrapup"}), "Did you mean wrap_up?"),
        (json!({"tool": "", "skill": "wrap_up"}), "summary"),
        (json!({"poll_tool": "memory_append"}), "not read-only"),
        (json!({"poll_tool": "git_log", "poll_condition": "often"}), "not a condition"),
    ] {
        let mut wrong = job.clone();
        change.as_object().unwrap().iter().for_each(|(key, value)| wrong[key] = value.clone());
        a.call("cron_add", wrong).fails_with(message);
    }
}

#[test]
fn a_run_is_never_overlapped_and_one_that_a_crash_ends_says_so() {
    let home = Home::new(&format!("{DEVOPS}{{probe}}\n[personas.devops]\nadd_modules = ['probe']"));
    let mut window = home.window(home.folder("app"));
    window.data(
        "cron_add",
        json!({"name": "slow", "tool": "sleep", "inputs": {"ms": 25_000}, "poll_interval": "1s"}),
    );
    eventually("a run is skipped", || {
        column(&runs(&mut window, "slow"), "status")
            .ends_with(&["skipped".into(), "running".into()])
    });
    window.data("cron_enable", json!({"name": "slow", "enabled": false}));
    home.kill_daemon();
    assert_eq!(
        column(&runs(&mut home.window(home.folder("app")), "slow"), "status").last().unwrap(),
        "interrupted"
    );
}

#[test]
fn a_job_has_the_environment_of_its_workspaces_latest_window() {
    let home = Home::new(&format!("{DEVOPS}[personas.devops]\ngrants.git.git = 'write'"));
    let repo = home.repo("app");
    repo.commit("first", &[]);
    repo.script(".git/hooks/pre-commit", r#"echo "checked for $WINDOW"; false"#);
    repo.write("a", "1\n");
    repo.git("add a");
    let open = |folder: &str, name: &str| {
        let mut serve = home.serve(home.folder(folder));
        serve.env("WINDOW", name);
        let mut window = Client::start(serve).initialize();
        window.info();
        window
    };
    let [mut first, _second, _elsewhere] =
        [open("app", "first"), open("app", "second"), open("other", "elsewhere")];
    let job = json!({"name": "j", "tool": "git_commit", "inputs": {"message": "m"}, "poll_interval": "1s"});
    first.data("cron_add", job);
    eventually("it has run", || runs(&mut first, "j").to_string().contains("checked for"));
    assert_contains(runs(&mut first, "j"), "checked for second");
}
