//! Writes do what git would, within the workspace.

use std::fs;

use crate::support::*;

#[test]
fn a_day_of_work() {
    let home = Home::new("");
    let repo = home.repo("app");
    let window = &mut home.window(&repo);
    repo.write(".gitignore", "*.log\n");
    for path in ["a", "src/b", "run.log"] {
        repo.write(path, "1\n");
    }
    window.call("git_commit", json!({"message": "m"})).fails_with("Nothing is staged");
    for file in ["*.rs", "run.log"] {
        window
            .call("git_add", json!({"files": file}))
            .fails_with("does not exist, or git ignores it");
    }
    window.data("git_add", json!({"files": "."}));
    window.data("git_reset", json!({"files": ["src"]}));
    let first = window.data("git_commit", json!({"message": "First\n\nBody"}));
    assert_eq!(first["head"], repo.git("rev-parse main"));
    assert_eq!(
        repo.lines("show --name-only --format=%B"),
        ["First", "", "Body", "", "", ".gitignore", "a"]
    );

    assert_eq!(
        window.data("git_branch_create", json!({"branch_name": "fix/one"}))["branch"],
        "fix/one"
    );
    fs::remove_file(repo.path.join("a")).unwrap();
    window.data("git_add", json!({"files": r#"["a", "src"]"#}));
    window.data("tool_exec", json!({"tool_name": "git_commit", "args": {"message": "Second"}}));
    window.data(
        "git_branch_create",
        json!({"branch_name": "kept", "base": "main", "checkout": false}),
    );
    assert_eq!(window.data("git_checkout", json!({"target": "HEAD~1"}))["branch"], Value::Null);
    window.data("git_checkout", json!({"target": "main"}));

    repo.write("a", "2\n");
    window.call("git_checkout", json!({"target": "fix/one"})).fails_with("would be overwritten");
    window.call("git_checkout", json!({"target": "a"})).fails_with("no revision");
    window.data("git_stash", json!({"message": "--later"}));
    assert_eq!(
        window.data("git_stash", json!({"action": "list"}))["output"],
        "stash@{0}: On main: --later"
    );
    window.data("git_stash", json!({"action": "pop"}));
    assert_eq!(repo.git("status --short"), " M a");
    window.call("git_stash", json!({"action": "drop"})).fails_with("no stash@{0}");

    window.data("git_reset", json!({"mode": "hard"}));
    window.data("git_merge", json!({"branch": "fix/one"}));
    assert_eq!(repo.lines("log --format=%s"), ["Second", "First"]);
    window.data("git_reset", json!({"target": "kept", "mode": "soft"}));
    assert_eq!(repo.git("status --short"), "R  a -> src/b");
}

#[test]
fn conflicts_can_be_resolved_or_aborted() {
    for (tool, parameter) in [("git_merge", "branch"), ("git_rebase", "onto")] {
        let home = Home::new("");
        let repo = home.repo("app");
        repo.commit("base", &[("a", "base\n")]);
        repo.git("branch side");
        repo.commit("theirs", &[("a", "theirs\n")]);
        repo.git("switch --quiet side");
        let ours = repo.commit("ours", &[("a", "ours\n")]);
        let window = &mut home.window(&repo);

        window.call(tool, json!({"action": "abort"})).fails_with("is in progress");
        window.call(tool, json!({parameter: "main"})).fails_with("CONFLICT");
        assert_eq!(window.data(tool, json!({"action": "abort"}))["head"], ours);
        window.call(tool, json!({parameter: "main"})).fails_with("CONFLICT");
        repo.write("a", "both\n");
        window.data("git_add", json!({"files": "a"}));
        assert_eq!(window.data(tool, json!({"action": "continue"}))["branch"], "side");
        assert_eq!(
            (repo.git("show HEAD:a"), repo.git("log --format=%s HEAD..main")),
            ("both".into(), String::new())
        );
    }
}

#[test]
fn hooks_run_with_the_environment_of_the_window_that_asked() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.script(".git/hooks/pre-commit", r#"echo "checked for $WINDOW"; test "$WINDOW" = second"#);
    let [mut first, mut second] = ["first", "second"].map(|name| {
        let mut command = home.serve(&repo);
        command.env("WINDOW", name).env("GIT_AUTHOR_NAME", name);
        Client::start(command).initialize()
    });
    repo.write("a", "1\n");
    first.data("git_add", json!({"files": "a"}));
    first.call("git_commit", json!({"message": "m"})).fails_with("checked for first");
    assert_contains(
        &second.data("git_commit", json!({"message": "m"}))["output"],
        "checked for second",
    );
    assert_eq!(repo.git("log --format=%an"), "second");
}

#[test]
fn cancelling_ends_git_and_its_hook_and_leaves_no_lock() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.write("a", "1\n");
    repo.git("add a");
    repo.script(
        ".git/hooks/pre-commit",
        "trap 'touch ../ended; exit 1' TERM; touch ../started; sleep 100 & wait",
    );
    let window = &mut home.window(&repo);
    let id = window.send_call("git_commit", json!({"message": "m"}));
    eventually("the hook runs", || home.root.join("started").exists());
    window.notify("notifications/cancelled", json!({"requestId": id}));
    eventually("the hook has ended", || {
        home.root.join("ended").exists() && !repo.path.join(".git/index.lock").exists()
    });
    assert_eq!(window.data("git_status", json!({}))["head"], Value::Null);
}

#[test]
fn parallel_writes_take_turns() {
    let home = Home::new("");
    let repo = home.repo("app");
    (0..12).for_each(|n| repo.write(n.to_string(), "1\n"));
    let window = &mut home.window(&repo);
    let calls: Vec<u64> =
        (0..12).map(|n| window.send_call("git_add", json!({"files": [n.to_string()]}))).collect();
    calls.into_iter().for_each(|id| drop(Reply(window.answer(id)["result"].take()).ok()));
    assert_eq!(repo.lines("ls-files").len(), 12);
}

#[test]
fn remotes_need_their_own_grant_and_a_push_never_forces() {
    let home = Home::new("");
    let theirs = home.repo("theirs");
    theirs.commit("first", &[("a", "1\n")]);
    theirs.git("clone --quiet --bare . ../server.git");
    theirs.git("clone --quiet ../server.git ../ours");
    let ours = Repo::at(&home, home.root.join("ours"));
    let window = &mut home.window(&ours);
    window.call("git_fetch", json!({})).fails_with("git = \"remote\"");
    home.configure("personas.developer.grants.git.git = 'remote'");

    let second = theirs.commit("second", &[("a", "2\n")]);
    theirs.git("push --quiet ../server.git main main:topic");
    assert_eq!(window.data("git_pull", json!({}))["head"], second);
    assert_eq!(window.data("git_checkout", json!({"target": "topic"}))["branch"], "topic");
    window.data("git_branch_create", json!({"branch_name": "+mine"}));
    let mine = ours.commit("mine", &[("b", "1\n")]);
    window.data("git_push", json!({}));
    assert_eq!(
        window.data("git_status", json!({}))["upstream"],
        json!({"name": "origin/+mine", "ahead": 0, "behind": 0})
    );
    window.data("git_reset", json!({"target": "HEAD~1", "mode": "hard"}));
    window.call("git_push", json!({})).fails_with("rejected");
    window.data("git_fetch", json!({"remote": "origin", "branch": "+mine"}));
    assert_eq!(ours.git("rev-parse origin/+mine"), mine);
}

#[test]
fn a_subfolder_changes_only_itself() {
    let home = Home::new("personas.developer.grants.git.git = 'remote'");
    let repo = home.repo("mono");
    repo.commit("first", &[("app/a", "1\n"), ("lib/b", "1\n"), ("lib/c", "1\n")]);
    repo.git("switch --quiet --create wide");
    repo.commit("wide", &[("lib/c", "2\n")]);
    repo.git("switch --quiet --create narrow main");
    repo.commit("narrow", &[("app/n", "1\n")]);
    repo.git("switch --quiet main");
    repo.write("lib/b", "staged\n");
    repo.git("add lib/b");
    for path in ["lib/b", "lib/new", "app/a"] {
        repo.write(path, "edited\n");
    }
    let outside = || {
        (
            snapshot(&repo.path.join("lib")),
            repo.git("status --short lib"),
            repo.git("rev-parse HEAD:lib"),
        )
    };
    let before = outside();
    let window = &mut home.window(repo.path.join("app"));

    for (tool, arguments) in [
        ("git_checkout", json!({"target": "wide"})),
        ("git_branch_create", json!({"branch_name": "x", "base": "wide"})),
        ("git_merge", json!({"branch": "wide"})),
        ("git_rebase", json!({"onto": "wide"})),
        ("git_reset", json!({"target": "wide", "mode": "hard"})),
        ("git_stash", json!({})),
        ("git_pull", json!({})),
        ("git_add", json!({"files": "../lib"})),
    ] {
        window.call(tool, arguments).fails_with("outside the workspace");
    }
    window.data("git_add", json!({"files": "."}));
    repo.write("app/a", "edited again\n");
    window.data("git_commit", json!({"message": "own part"}));
    assert_eq!(
        (repo.git("show --name-only --format="), repo.git("show HEAD:app/a")),
        ("app/a".into(), "edited".into())
    );
    window.data("git_reset", json!({"target": "HEAD~1", "mode": "hard"}));
    assert_eq!(repo.git("status --short app"), "");
    window.data("git_checkout", json!({"target": "narrow"}));
    assert!(repo.path.join("app/n").exists());
    assert_eq!(outside(), before);

    repo.git("reset --quiet");
    repo.write("app/a", "stashed\n");
    window.data("git_stash", json!({}));
    assert_eq!(repo.lines("status --short"), [" M lib/b", "?? lib/new"]);
    window.data("git_stash", json!({"action": "pop"}));
    repo.git("stash --quiet");
    window.call("git_stash", json!({"action": "pop"})).fails_with("outside the workspace");
}

#[test]
fn a_file_that_has_become_a_folder_is_added_without_what_is_denied_or_ignored() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit(
        "first",
        &[("conf", "1\n"), (".gitignore", "*.log\nbuild/\n"), ("d/a", "1\n"), ("d/.env", "1\n")],
    );
    fs::remove_file(repo.path.join("conf")).unwrap();
    for path in ["conf/a", "conf/.env", "conf/x.log", "build/out"] {
        repo.write(path, "2\n");
    }
    let window = &mut home.window(&repo);
    window.call("git_add", json!({"files": "build"})).fails_with("git ignores it");
    window.call("git_add", json!({"files": ""})).fails_with("at least one file");
    window.data("git_add", json!({"files": "."}));
    assert_eq!(repo.lines("ls-files"), [".gitignore", "conf/a", "d/.env", "d/a"]);

    fs::remove_dir_all(repo.path.join("d")).unwrap();
    repo.write("d", "3\n");
    window.data("git_add", json!({"files": "d"}));
    window.call("git_commit", json!({"message": "m"})).fails_with("replaces a folder");
}

#[test]
fn an_ignored_file_is_never_overwritten() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("a", "1\n")]);
    repo.git("switch --quiet --create old");
    repo.commit("track it", &[(".env", "theirs\n")]);
    repo.git("switch --quiet main");
    repo.commit("ignore it", &[(".gitignore", ".env\n"), (".env", "mine\n")]);
    let window = &mut home.window(&repo);
    for (tool, parameter) in
        [("git_checkout", "target"), ("git_merge", "branch"), ("git_rebase", "onto")]
    {
        window.call(tool, json!({parameter: "old"})).fails_with("would be overwritten");
        assert_eq!(fs::read_to_string(repo.path.join(".env")).unwrap(), "mine\n");
    }
}

#[test]
fn a_change_does_not_follow_its_file_out_of_the_subfolder() {
    let home = Home::new("");
    let repo = home.repo("mono");
    let text = "1\n2\n3\n4\n5\n";
    repo.commit("first", &[("app/x", text), ("app/stays", "0\n"), ("lib/y", "y\n")]);
    repo.git("switch --quiet --create side");
    repo.commit("edit", &[("app/x", &format!("{text}6\n"))]);
    repo.git("switch --quiet main");
    repo.write("app/x", format!("0\n{text}"));
    repo.git("stash --quiet");
    repo.git("mv app/x lib/x");
    repo.commit("move", &[]);
    let window = &mut home.window(repo.path.join("app"));
    window.call("git_merge", json!({"branch": "side"})).fails_with("outside the workspace");
    window.call("git_stash", json!({"action": "pop"})).fails_with("outside the workspace");
}

#[test]
fn a_branch_keeps_to_its_own_remote() {
    let home = Home::new("personas.developer.grants.git.git = 'remote'");
    let seed = home.repo("seed");
    seed.commit("first", &[("a", "1\n")]);
    for words in [
        "clone -q --bare . ../origin.git",
        "branch topic",
        "clone -q --bare . ../fork.git",
        "clone -q ../origin.git ../app",
    ] {
        seed.git(words);
    }
    let repo = Repo::at(&home, home.root.join("app"));
    repo.git("remote add --fetch fork ../fork.git");
    let window = &mut home.window(&repo);
    window.data("git_branch_create", json!({"branch_name": "topic", "base": "fork/topic"}));
    let tip = repo.commit("mine", &[]);
    window.data("git_checkout", json!({"target": "main"}));
    window.data("git_push", json!({"branch": "topic"}));
    assert_eq!(
        (repo.git("rev-parse fork/topic"), repo.git("ls-remote origin topic")),
        (tip, String::new())
    );
}
