//! One daemon ends, and the next takes over its windows' requests.

use std::collections::VecDeque;
use std::{fs, thread};

use crate::support::*;

/// Calls without a pause while `end_daemon` runs three times. For each call, returns whether it
/// was answered as done, and how often it ran.
fn calls_across(end_daemon: fn(&Home)) -> Vec<(bool, usize)> {
    let home =
        Home::new("{probe}\n[personas.developer]\nmodules = ['probe']\ngrants.probe.write = ['.']");
    let root = home.folder("app");
    home.settle();
    let mut window = home.window(&root);
    let runs_of = |number: usize| fs::read(root.join(number.to_string())).unwrap_or_default().len();
    let (mut waiting, mut answers) = (VecDeque::new(), Vec::new());
    for _ in 0..3 {
        // A call that still waits for its plugin when the grace period ends would be cut short.
        window.data("count", json!({}));
        thread::scope(|scope| {
            let ending = scope.spawn(|| end_daemon(&home));
            while !ending.is_finished() || !waiting.is_empty() {
                while !ending.is_finished() && waiting.len() < 8 {
                    let file = (answers.len() + waiting.len()).to_string();
                    waiting.push_back(window.send_call(
                        "file_operation",
                        json!({"name": "append", "path": file, "other": ""}),
                    ));
                }
                answers.extend(waiting.pop_front().map(|id| window.answer(id)));
            }
        });
    }
    assert_eq!(home.log().matches("listens on").count().min(3), 3);
    window.forget("notifications/tools/list_changed");
    window.forget("notifications/prompts/list_changed");
    window.forget("notifications/resources/list_changed");
    window.expect_silence();
    let outcome = |(number, answer): (usize, &Value)| {
        let is_done = answer["result"].is_object() && answer["result"]["isError"] != true;
        assert!(is_done || answer.to_string().contains("was not repeated"), "{answer}");
        (is_done, runs_of(number))
    };
    answers.iter().enumerate().map(outcome).collect()
}

#[test]
fn a_daemon_that_stops_loses_and_repeats_no_call() {
    let calls = calls_across(|home| drop(home.ok(&["daemon", "stop"])));
    assert!(!calls.is_empty() && calls.iter().all(|call| *call == (true, 1)), "{calls:?}");
}

#[test]
fn a_daemon_that_is_killed_repeats_no_call_and_each_is_answered() {
    let calls = calls_across(Home::kill_daemon);
    let is_right = |&(is_done, runs): &(bool, usize)| runs == 1 || runs == 0 && !is_done;
    assert!(!calls.is_empty() && calls.iter().all(is_right), "{calls:?}");
}
