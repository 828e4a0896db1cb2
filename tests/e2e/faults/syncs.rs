//! A write reaches the disk before it is acknowledged. No test can cut the power, so this one reads the system calls.

use std::path::Path;
use std::process::Stdio;

use crate::support::*;

/// The new content is synced, then renamed into place, and then its folder is synced.
#[track_caller]
fn assert_replaced_durably(calls: &[&str], file: &Path) {
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    let is_its_rename =
        |call: &&str| call.contains("rename") && call.contains(&format!("{}\"", name(file)));
    let rename = calls.iter().rposition(is_its_rename).unwrap_or_else(|| panic!("{calls:#?}"));
    let temporary = name(calls[rename].split('"').nth(1).unwrap().as_ref());
    let syncs = |calls: &[&str], path: &str| {
        calls.iter().any(|call| call.contains("sync(") && call.contains(&format!("{path}>")))
    };
    assert!(syncs(&calls[..rename], &temporary), "{file:?} is not synced: {calls:#?}");
    let folder = file.parent().unwrap().to_str().unwrap();
    assert!(syncs(&calls[rename..], folder), "{folder} is not synced: {calls:#?}");
}

#[test]
#[ignore = "needs strace"]
fn strace_sees_each_store_synced_before_the_answer() {
    let home = Home::new(
        "[personas.developer]\nadd_modules = ['workbook', 'schedule']\ngrants.workbook.data = 'write'",
    );
    let mut strace = home.command("strace");
    strace.args(["-f", "--seccomp-bpf", "-y", "-e", "trace=/sync$,/^rename", "-o", "trace"]);
    strace.args([&program(), "daemon", "run"]).stderr(Stdio::null());
    let _daemon = Running(strace.spawn().unwrap());
    eventually("the daemon runs", || home.daemon().is_some());

    let mut window = home.window(home.folder("app"));
    let workbook = window.data("create_workbook", json!({"name": "Log"}))["workbookId"].take();
    let document =
        format!("data/workbook/workbooks/{}/documents/a.txt", workbook.as_str().unwrap());
    let workspace = toolbay_policy::digest(home.root.join("app").to_str().unwrap());
    let trace = || std::fs::read_to_string(home.root.join("trace")).unwrap();
    for (tool, arguments, file) in [
        ("memory_write", json!({"key": "log", "content": "a: 1"}), "data/memory/log.yaml"),
        (
            "add_workbook_file",
            json!({"workbook_id": "Log", "filename": "a.txt", "content": "a"}),
            &document,
        ),
        ("session_start", json!({"issue_key": "1"}), &format!("state/workspaces/{workspace}.json")),
        (
            "cron_add",
            json!({"name": "job", "tool": "session_info", "poll_interval": "300d"}),
            "state/jobs.json",
        ),
    ] {
        let earlier = trace().len();
        window.data(tool, arguments);
        let trace = trace();
        assert_replaced_durably(
            &Vec::from_iter(trace[earlier..].lines()),
            &home.toolbay.join(file),
        );
    }
    home.ok(&["daemon", "stop"]);
}
