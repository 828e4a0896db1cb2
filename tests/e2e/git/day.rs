//! A whole day's work in a real clone. Once it has begun, git only checks the results.

use super::*;

const CONFIG: &str = "{files}\n[personas.developer]\nadd_modules = ['files']\n\
                      grants.files.write = ['.']\ngrants.git.git = 'remote'";

fn edit(window: &mut Client, path: &str, content: &str) {
    window.call("write_file", json!({"path": path, "content": content})).ok();
    window.data("git_add", json!({"files": path}));
}

fn skill(window: &mut Client, name: &str, inputs: Value) -> Value {
    window.data("skill_run", json!({"skill_name": name, "inputs": inputs}))
}

#[test]
fn a_clone_goes_through_a_day_with_no_shell() {
    work_a_day("");
}

#[test]
#[ignore = "needs git 2.45"]
fn so_does_one_with_reftables() {
    work_a_day("--ref-format=reftable");
}

fn work_a_day(option: &str) {
    let home = Home::new(CONFIG);
    home.settle();
    let origin = home.repo("origin");
    origin.git("switch --quiet --create master");
    origin.commit("Start", &[("kiln.py", "heat = 900\n")]);
    let (repo, server) =
        (clone(&home, &origin, "kiln", option), Repo::at(&home, home.root.join("server.git")));
    origin.commit("Cool down", &[("kiln.py", "heat = 800\n")]);
    origin.git("switch --quiet --create hotfix");
    let fix = origin.commit("Lock the door", &[("door.py", "locked = True\n")]);
    origin.git("push --quiet ../server.git master hotfix");
    let window = &mut home.window(&repo);

    window.data("git_branch_create", json!({"branch_name": "hotter"}));
    edit(window, "kiln.py", "heat = 1000\n");
    window.data("git_commit", json!({"message": "Heat pu"}));
    edit(window, "glaze.py", "blue = True\n");
    window.data("git_commit", json!({"message": "Heat up", "amend": true}));
    window.data("git_push", json!({}));

    window.data("git_checkout", json!({"target": "master"}));
    window.data("git_pull", json!({}));
    window.data("git_checkout", json!({"target": "hotter"}));
    window.call("git_rebase", json!({"onto": "master"})).fails_with("CONFLICT");
    assert_eq!(agreement::status(window, &repo)["in_progress"], "rebase");
    let theirs = window.data("git_read_file", json!({"file": "kiln.py", "commit": "master"}));
    assert_eq!(theirs["content"], "heat = 800\n");
    window.data("git_add", json!({"files": "kiln.py"}));
    window.call("git_rebase", json!({"action": "continue"})).fails_with("staged in: kiln.py");
    edit(window, "kiln.py", "heat = 950\n");
    window.data("git_rebase", json!({"action": "continue"}));

    let found = window.data("git_log", json!({"branch": "origin/hotfix", "grep": "the DOOR"}));
    assert_eq!(column(&found["commits"], "id"), [fix.as_str()]);
    window.data("git_cherry_pick", json!({"commit": fix}));
    window.data("git_tag", json!({"action": "create", "name": "v1", "message": "First firing"}));
    window.call("git_push", json!({})).fails_with("rejected");
    window.data("git_push", json!({"force_with_lease": true}));
    window.data("git_push", json!({"tag": "v1"}));
    let log = ["Lock the door", "Heat up", "Cool down", "Start"];
    assert_eq!(
        [server.lines("log --format=%s hotter"), server.lines("log --format=%s v1")],
        [log; 2]
    );

    let review = skill(window, "review_branch", json!({}));
    assert_contains(&review["outputs"]["summary"], "hotter against master: 3 file(s), +3 -1");
    skill(window, "wrap_up", json!({"summary": "Fired #1", "next_step": "Glaze"}));

    window.data("git_worktree", json!({"action": "add", "path": "trees/glaze"}));
    let tree = Repo::at(&home, repo.path.join("trees/glaze"));
    let last_session = |folder: &Repo| {
        let briefing = home.window(folder).data("session_start", json!({}));
        let summary = &briefing["current_work"]["last_session"]["summary"];
        json!([briefing["project"], briefing["branch"], summary])
    };
    assert_eq!(last_session(&tree), json!(["kiln", "glaze", null]));
    let in_tree = &mut home.window(&tree);
    edit(in_tree, "glaze.py", "blue = False\n");
    in_tree.data("git_commit", json!({"message": "Try red"}));
    skill(in_tree, "wrap_up", json!({"summary": "Tried red"}));
    home.kill_daemon();
    assert_eq!(last_session(&tree), json!(["kiln", "glaze", "Tried red"]));
    assert_eq!(last_session(&repo), json!(["kiln", "hotter", "Fired #1"]));
    assert_eq!(repo.lines("log --format=%s hotter..glaze"), ["Try red"]);
}
