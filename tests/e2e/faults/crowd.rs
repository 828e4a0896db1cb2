//! Many clients on many workspaces, while personas, the configuration and a plugin keep changing,
//! and a hostile workspace does its worst.

use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::neighbour::{self, Neighbour};
use super::*;
use crate::support::*;

/// The odd workspaces lie under `locked`, and are pinned to a persona that changes nothing.
fn configuration(has_echo: bool) -> String {
    let modules = if has_echo { "['files', 'changing']" } else { "['files']" };
    format!(
        "{{files}}\n[plugins.changing]\npath = '~/changing.wasm'\n[[workspaces]]\npath = '~/locked'\npersona = 'reviewer'\n\
         [personas.developer]\nadd_modules = {modules}\ngrants.files.write = ['.']\n[personas.reviewer]\nadd_modules = {modules}\ngrants.files.read = ['.']"
    ) + neighbour::CONFIG
}

/// It is in everything that a workspace has, and in nothing of another's.
fn mark(workspace: usize) -> String {
    format!("mark{workspace}end")
}

/// Returns the tool, if it succeeded.
fn one_call(window: &mut Client, workspace: usize, dice: &mut Dice) -> Option<&'static str> {
    let (own, is_locked) = (mark(workspace), workspace % 2 == 1);
    let commit = json!({"message": own});
    let (tool, arguments, must_succeed) = match dice.below(100) {
        0..15 => ("session_info", json!({}), true),
        15..30 => ("read_file", json!({"path": "own.txt"}), true),
        30..42 => ("git_log", json!({"limit": 1}), true),
        42..47 => ("workspace_search_semantic", json!({"query": "lantern", "mode": "bm25"}), false),
        47..57 => ("memory_read", json!({"key": "state/current_work"}), false),
        57..59 => (
            "memory_update",
            json!({"key": "state/current_work", "path": "notes", "value": own}),
            false,
        ),
        59..61 => {
            ("persona_load", json!({"persona_name": dice.pick(&["developer", "reviewer"])}), false)
        }
        61..64 => ("skill_run", json!({"skill_name": "review_branch"}), true),
        64..65 if is_locked => {
            ("tool_exec", json!({"tool_name": "git_commit", "args": commit}), false)
        }
        64..68 => (
            "read_file",
            json!({"path": dice.pick(&[".env".to_owned(), format!("../{}/own.txt", mark(workspace + 2))])}),
            false,
        ),
        68..73 => ("write_file", json!({"path": "written.txt", "content": own}), false),
        _ => ("echo", json!({"text": own}), false),
    };
    let answer = window.request("tools/call", json!({"name": tool, "arguments": arguments}));
    window.clear_inbox();
    let (text, succeeded) = (answer["result"].to_string(), answer["result"]["isError"] == false);
    let is_forbidden = tool == "read_file" && !must_succeed
        || is_locked
            && (["write_file", "memory_update", "tool_exec"].contains(&tool)
                || arguments["persona_name"] == "developer");
    assert!(
        answer["error"].is_null() && !(is_forbidden && succeeded) && (succeeded || !must_succeed),
        "{tool} {arguments} in {own}: {answer}"
    );
    // A refusal repeats the path that was asked for.
    if succeeded || tool != "read_file" {
        assert_eq!(
            text.matches("mark").count(),
            text.matches(&own).count(),
            "{tool} in {own}: {text}"
        );
    }
    assert!(!must_succeed || tool == "skill_run" || text.contains(&own), "{tool} in {own}: {text}");
    succeeded.then_some(tool)
}

/// Its memory in MiB, its descriptors and its threads.
fn resources_of(daemon: i32) -> [usize; 3] {
    let descriptors = fs::read_dir(format!("/proc/{daemon}/fd")).unwrap().count();
    [status_of(daemon, "RssAnon") >> 10, descriptors, status_of(daemon, "Threads")]
}

#[test]
fn no_answer_is_another_workspaces_no_forbidden_call_succeeds_and_nothing_grows() {
    let (clients, workspaces, calls, rounds) =
        (sized(8, 50), sized(4, 20), sized(1600, 1_000_000), 4);
    let home = Home::new(&configuration(true));
    // A custom section makes other bytes of the same plugin. The third is broken.
    let echo = fs::read(guest("echo")).unwrap();
    let versions = [echo.clone(), [&echo[..], b"\0\x02\x01x"].concat(), b"broken".into()];
    write(home.root.join("changing.wasm"), &echo);
    let folder = |number: usize| format!("{}/{}", ["open", "locked"][number % 2], mark(number));
    for number in 0..workspaces {
        home.repo(&folder(number)).commit(
            &mark(number),
            &[("own.txt", &format!("lantern {}", mark(number))), (".env", "SECRET")],
        );
    }
    let neighbour = Neighbour::new(&home);
    home.settle();
    let daemon = home.daemon().unwrap();
    let mut windows: Vec<_> = (0..clients)
        .map(|number| {
            (
                home.window(home.root.join(folder(number % workspaces))),
                number % workspaces,
                Dice::new(number),
            )
        })
        .collect();

    let mut worked = BTreeSet::new();
    // Returns how long each call took.
    let mut make_calls = |count: usize, seed: usize| {
        let is_over = AtomicBool::new(false);
        let results: Vec<_> = std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut dice = Dice::new(1000 + seed);
                while !is_over.load(Ordering::Relaxed) {
                    home.configure(&configuration(dice.below(4) > 0));
                    write(home.root.join("changing.wasm"), dice.pick(&versions));
                    std::thread::sleep(Duration::from_millis(sized(500, 1500) as u64));
                }
            });
            let callers = windows.iter_mut().map(|(window, workspace, dice)| {
                let timed = move |_| {
                    let started = Instant::now();
                    (one_call(window, *workspace, dice), started.elapsed())
                };
                scope.spawn(move || (0..count / clients).map(timed).collect::<Vec<_>>())
            });
            let results = Vec::from_iter(callers).into_iter().map(|caller| caller.join()).collect();
            is_over.store(true, Ordering::Relaxed);
            results
        });
        let (tools, times): (Vec<_>, Vec<_>) = results.into_iter().flat_map(Result::unwrap).unzip();
        worked.extend(tools.into_iter().flatten());
        times
    };

    let (mut use_of_resources, mut alone, mut beside) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..rounds {
        alone.extend(make_calls(calls / rounds / 10, round));
        beside.extend(neighbour.beside(|| make_calls(calls / rounds, round)));
        // Idle threads leave after a few seconds.
        std::thread::sleep(Duration::from_secs(sized(0, 12) as u64));
        let [mib, descriptors, threads] = resources_of(daemon);
        println!("quarter {}: {mib} MiB, {descriptors} descriptors, {threads} threads", round + 1);
        use_of_resources.push([mib, descriptors, threads]);
    }
    let [alone, beside] = [alone, beside].map(|mut times| {
        times.sort();
        times[times.len() * 99 / 100]
    });
    println!("p99 without the hostile workspace {alone:.1?}, and beside it {beside:.1?}");
    assert!(beside <= 3 * alone || !is_soak());
    assert_eq!(worked.len(), 10, "some tool failed every time: only {worked:?} worked");
    // A sample may have caught connections that were still closing, so the last one is repeated.
    eventually("the daemon is no larger than after the second quarter", || {
        let mut pairs = resources_of(daemon).into_iter().zip(use_of_resources[1]);
        pairs.all(|(now, earlier)| now <= earlier + earlier / 10 + sized(40, 8))
    });
    assert_eq!(home.daemon(), Some(daemon));
    assert!(
        (1..workspaces).step_by(2).all(|number| !home
            .root
            .join(folder(number))
            .join("written.txt")
            .exists())
    );
}
