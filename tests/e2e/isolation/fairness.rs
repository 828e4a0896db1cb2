//! Whatever one workspace queues, the others are served.

use crate::support::*;

const PROBE: &str = "{probe}\ntimeout_ms = 600000\n[personas.developer]\nadd_modules = ['probe']\n";

#[test]
fn calls_behind_a_slow_hook_hold_up_neither_other_workspaces_nor_reads() {
    let home = Home::new("");
    let skill = "description: stage\nsteps: [{tool: git_add, args: {files: [x]}}]";
    write(home.toolbay.join("data/skills/stage.yaml"), skill);
    let (slow, other) = (home.repo("slow"), home.repo("other"));
    for repo in [&slow, &other] {
        repo.commit("first", &[]);
        repo.write("x", "1");
        repo.git("add x");
    }
    slow.hold_commits(&home.root);
    with_memory_bound(&home, 300, || {
        let (mut busy, mut window) = (home.window(&slow), home.window(&other));
        let mut queued = vec![busy.send_call("git_commit", json!({"message": "m"}))];
        eventually("the hook runs", || home.root.join("entered").exists());
        queued.extend(busy.send_calls(40, "skill_run", json!({"skill_name": "stage"})));
        queued.extend(busy.send_calls(100, "git_add", json!({"files": ["x"]})));

        promptly(|| busy.data("git_status", json!({})));
        promptly(|| window.data("session_start", json!({})));
        promptly(|| window.data("skill_run", json!({"skill_name": "stage"})));
        promptly(|| window.data("git_commit", json!({"message": "m"})));
        assert_contains(promptly(|| window.request("prompts/list", json!({}))), "stage");

        write(home.root.join("released"), "");
        queued.into_iter().for_each(|id| assert_eq!(busy.answer(id)["result"]["isError"], false));
    });
}

#[test]
fn many_workspaces_that_spin_and_sleep_leave_room_for_the_same_plugin() {
    let home = Home::new(PROBE);
    with_memory_bound(&home, 400, || {
        let mut greedy: Vec<Client> =
            (0..6).map(|n| home.window(home.folder(&format!("w{n}")))).collect();
        for window in &mut greedy {
            window.send_calls(100, "sleep", json!({"ms": 600_000}));
        }
        greedy[0].cancel(2..102);
        greedy[0].send_calls(100, "spin", json!({}));
        greedy.iter_mut().for_each(|window| drop(window.info()));
        let mut window = home.window(home.folder("other"));
        promptly(|| (0..20).for_each(|_| assert_eq!(window.data("count", json!({}))["result"], 1)));
    });
}

#[test]
fn past_its_limit_a_workspace_is_refused_and_can_still_cancel() {
    let home = Home::new(PROBE);
    with_memory_bound(&home, 300, || {
        let mut window = home.window(home.folder("app"));
        let sleepers = window.send_calls(1100, "sleep", json!({"ms": 600_000}));
        assert_contains(window.wait_for(|message| message["id"].is_u64()), "1024 calls under way");
        promptly(|| home.window(home.folder("other")).data("count", json!({})));
        window.cancel(sleepers);
        eventually("there is room again", || !window.call("count", json!({})).is_error());
    });
}

#[test]
fn a_large_workspace_that_is_searched_all_the_time_does_not_keep_another_from_its_vectors() {
    let home = Home::new("").with_model();
    let (large, small) = (home.folder("large"), home.folder("small"));
    for number in 0..3000 {
        write(large.join(format!("{number}.txt")), format!("word{number} ").repeat(150));
    }
    write(small.join("a.txt"), "lantern");
    let (mut busy, mut window) = (home.window(&large), home.window(&small));
    let embedded = |window: &mut Client| {
        let found = window.data("workspace_search_semantic", json!({"query": "a", "mode": "bm25"}));
        found["index"]["embedded"].as_u64().unwrap()
    };
    eventually("the large one is being embedded", || embedded(&mut busy) > 0);
    write(small.join("b.txt"), "candle");
    eventually("the small one has its vectors", || {
        (embedded(&mut window), embedded(&mut busy)).0 == 2
    });
    assert!(embedded(&mut busy) < 3000);
}
