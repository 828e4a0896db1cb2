//! Amending, restoring, picking, tagging, pushing and worktrees do what git does.

use std::fs;

use super::*;

#[test]
fn only_a_commit_that_amends_is_destructive() {
    let home = Home::new("");
    let repo = home.repo("app");
    let first = repo.commit("first\n\n#12 stays", &[("a", "1\n")]);
    let window = &mut home.window(&repo);
    let tools = window.tools();
    let destructive = tools
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| tool["annotations"]["destructiveHint"] == true);
    let expected = "restore branch_delete tag worktree reset stash rebase cherry_pick".split(' ');
    assert_eq!(
        column(&destructive.cloned().collect(), "name"),
        expected.map(|name| format!("git_{name}")).collect::<Vec<_>>()
    );

    repo.write("b", "1\n");
    repo.git("add b");
    let indirectly = |args: Value| json!({"tool_name": "git_commit", "args": args});
    for amend in [json!(true), json!("true")] {
        window.call("tool_exec", indirectly(json!({"amend": amend}))).fails_with("is destructive");
    }
    crate::skills::install(&home, "mend", "steps: [{tool: git_commit, args: {amend: true}}]");
    window.call("skill_run", json!({"skill_name": "mend"})).fails_with("is destructive");
    window.call("git_commit", json!({})).fails_with("needs a message");
    assert_contains(&window.data("git_commit", json!({"amend": true}))["output"], &first);
    assert_eq!(
        repo.lines("log --name-only --format=%B"),
        ["first", "", "#12 stays", "", "", "a", "b"]
    );

    repo.write("c", "1\n");
    repo.git("add c");
    window.data("tool_exec", indirectly(json!({"message": "second", "amend": false})));
    home.configure("personas.developer.allow_indirect = true");
    window.data("tool_exec", indirectly(json!({"message": "better", "amend": true})));
    assert_eq!(repo.lines("log --format=%s"), ["better", "first"]);
}

#[test]
fn a_restore_leaves_what_git_restore_leaves() {
    let home = Home::new("");
    let many: Vec<String> = (0..150).map(|number| format!("many/{number}")).collect();
    let disturbed = |name: &str| {
        let repo = home.repo(name);
        repo.commit(
            "first",
            &[("a", "1\n"), ("src/old", "old\n"), ("src/b", "1\n"), ("-n", "1\n")],
        );
        repo.git("mv src/old src/new");
        many.iter().for_each(|path| repo.write(path, "1\n"));
        repo.commit("second", &[("a", "2\n")]);
        repo.write("a", "staged\n");
        repo.git("add a");
        many.iter().for_each(|path| repo.write(path, "2\n"));
        plant(&repo.path, &[("a", "edited\n"), ("-n", "2\n"), ("src/loose", "x")]);
        fs::remove_file(repo.path.join("src/b")).unwrap();
        repo
    };
    let state =
        |repo: &Repo| [repo.git("status --short"), repo.git("diff"), repo.git("diff --cached")];
    let cases =
        [("a", ""), ("-n", ""), (".", ""), ("a", "HEAD"), ("src", "HEAD~1"), (".", "HEAD~1")];
    for (number, (files, source)) in cases.into_iter().enumerate() {
        let (ours, gits) =
            (disturbed(&format!("ours{number}")), disturbed(&format!("gits{number}")));
        home.window(&ours).data("git_restore", json!({"files": files, "source": source}));
        let option = if source.is_empty() { String::new() } else { format!("--source={source}") };
        gits.git(&format!("restore {option} -- {files}"));
        assert_eq!(state(&ours), state(&gits), "{files} from {source}");
    }
}

#[test]
fn a_restore_destroys_nothing_that_git_does_not_have() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("was_file", "1\n"), ("was_folder/a", "1\n"), ("removed", "1\n")]);
    repo.git("rm --quiet removed");
    fs::remove_file(repo.path.join("was_file")).unwrap();
    fs::remove_dir_all(repo.path.join("was_folder")).unwrap();
    plant(
        &repo.path,
        &[("was_file/new", "x"), ("was_folder", "x"), ("removed", "x"), ("intended", "x")],
    );
    repo.git("add --intent-to-add intended");
    let (window, before) = (&mut home.window(&repo), snapshot(&repo.path));
    for (files, source) in [("was_file", ""), ("was_folder/a", ""), ("removed", "HEAD")] {
        window
            .call("git_restore", json!({"files": files, "source": source}))
            .fails_with("Move it away first");
    }
    window.call("git_restore", json!({"files": "*.rs"})).fails_with("no version of *.rs");
    window.data("git_restore", json!({"files": "intended"}));
    assert!(snapshot(&repo.path) == before);
}

#[test]
fn a_file_is_read_as_a_revision_has_it() {
    let home = Home::new("");
    let repo = home.repo("app");
    let long: String = (1..=3000).map(|number| format!("line {number}\n")).collect();
    repo.write("latin", b"caf\xe9\n");
    repo.write("wide", b"\xff\xfea\0\r\0\n\0b\0");
    repo.commit(
        "first",
        &[("src/long", &long), ("saved", "\u{feff}a\r\nb"), ("blob", "\0"), ("empty", "")],
    );
    let mut window = Client::start(home.serve(&repo)).named("codex-mcp-client").initialize();
    for (file, range) in [
        ("saved", None),
        ("wide", None),
        ("empty", None),
        ("latin", None),
        ("src/long", Some((7, 9))),
    ] {
        let (start, end) = range.unzip();
        let mut stored = window.data(
            "git_read_file",
            json!({"file": file, "commit": "HEAD", "start_line": start, "end_line": end}),
        );
        let mut on_disk = window.data(
            "workspace_read_file",
            json!({"path": file, "start_line": start, "end_line": end}),
        );
        assert_eq!(stored["notes"].take().is_null(), on_disk["notes"].take().is_null());
        assert_eq!(stored, on_disk);
    }

    repo.git("rm --quiet -r src");
    repo.commit("second", &[]);
    let (mut whole, mut next) = (String::new(), json!(1));
    while !next.is_null() {
        let mut page = window.data(
            "git_read_file",
            json!({"file": "src/long", "commit": "HEAD~1", "start_line": next}),
        );
        (whole, next) = (whole + page["content"].as_str().unwrap(), page["next_start_line"].take());
    }
    assert_eq!(whole, long);
    for (arguments, message) in [
        (json!({"file": "src/long", "commit": "HEAD"}), "HEAD has no file"),
        (json!({"file": "src", "commit": "HEAD~1"}), "is a folder"),
        (json!({"file": "blob", "commit": "HEAD"}), "not text"),
        (json!({"file": "saved", "commit": "HEAD:saved"}), "not a commit"),
        (json!({"file": "saved", "commit": "HEAD", "start_line": 3}), "only 2 lines"),
    ] {
        window.call("git_read_file", arguments).fails_with(message);
    }
}

#[test]
fn staged_conflict_markers_are_refused_unless_the_call_insists() {
    const EXAMPLE: &str = "<<<<<<< ours\n=======\n>>>>>>> theirs\n";
    for (tool, parameter, concluding) in [
        ("git_merge", "branch", json!({"action": "continue"})),
        ("git_merge", "branch", json!({"message": "Merge"})),
        ("git_rebase", "onto", json!({"action": "continue"})),
        ("git_cherry_pick", "commit", json!({"action": "continue"})),
    ] {
        let home = Home::new("");
        let repo = home.repo("app");
        repo.commit("base", &[("a", "base\n"), ("manual", EXAMPLE)]);
        repo.git("branch side");
        repo.commit(
            "theirs",
            &[("a", "theirs\n"), ("manual", &format!("{EXAMPLE}more\n")), ("new", EXAMPLE)],
        );
        repo.git("switch --quiet side");
        repo.commit("ours", &[("a", "ours\n"), ("manual", &format!("title\n{EXAMPLE}"))]);
        let window = &mut home.window(&repo);
        window.call(tool, json!({parameter: "main"})).fails_with("CONFLICT");
        window.data("git_add", json!({"files": "."}));

        let (tool, mut arguments) =
            (if concluding["action"].is_null() { "git_commit" } else { tool }, concluding);
        window.call(tool, arguments.clone()).fails_with("staged in: a. ");
        arguments["allow_conflict_markers"] = true.into();
        window.data(tool, arguments);
        assert_contains(repo.git("show HEAD:a"), "<<<<<<<");
        assert_eq!(window.data("git_status", json!({}))["in_progress"], Value::Null);
    }
}

#[test]
fn tags_and_branches_are_made_listed_and_deleted() {
    let home = Home::new("");
    let repo = home.repo("app");
    let first = repo.commit("first", &[]);
    repo.git("branch merged");
    repo.git("switch --quiet --create unmerged");
    let second = repo.commit("second", &[]);
    repo.git("switch --quiet main");
    let window = &mut home.window(&repo);

    window.data("git_tag", json!({"action": "create", "name": "v1"}));
    window.data("git_tag", json!({"action": "create", "name": "v2", "target": "unmerged", "message": "#2 is out\n\n--all"}));
    assert_eq!(
        repo.lines("tag --format=%(objecttype):%(contents:subject)"),
        ["commit:first", "tag:#2 is out"]
    );
    assert_eq!(
        window.data("git_tag", json!({}))["tags"],
        json!([{"name": "v1", "commit": first, "message": null}, {"name": "v2", "commit": second, "message": "#2 is out"}])
    );
    for (arguments, message) in [
        (json!({"action": "create", "name": "v1"}), "exists"),
        (json!({"action": "create", "name": "--force"}), "not a valid tag name"),
        (
            json!({"action": "create", "name": "v3", "target": "--points-at=HEAD"}),
            "starts with a dash",
        ),
        (json!({"action": "create"}), "needs a name"),
        (json!({"name": "v3", "message": "m"}), "give the action"),
        (json!({"action": "delete", "name": "main"}), "no tag main"),
    ] {
        window.call("git_tag", arguments).fails_with(message);
    }
    window.data("git_tag", json!({"action": "delete", "name": "v1"}));
    assert_eq!(repo.lines("tag"), ["v2"]);

    window.data("git_branch_delete", json!({"branch_name": "merged"}));
    for (name, message) in [
        ("unmerged", "not fully merged"),
        ("main", "cannot delete"),
        ("v2", "no local branch"),
        ("-D", "not a valid"),
    ] {
        window.call("git_branch_delete", json!({"branch_name": name})).fails_with(message);
    }
    let deleted =
        window.data("git_branch_delete", json!({"branch_name": "unmerged", "force": true}));
    assert_contains(&deleted["output"], &second[..7]);
    assert_eq!(repo.lines("branch --format=%(refname:short)"), ["main"]);
}

#[test]
fn a_push_goes_where_git_would_send_it_and_forces_only_with_a_lease() {
    let home = Home::new(REMOTE);
    let origin = home.repo("origin");
    origin.commit("first", &[]);
    origin.git("branch feat");
    let (repo, server) =
        (clone(&home, &origin, "app", ""), Repo::at(&home, home.root.join("server.git")));
    repo.git("switch --quiet --create local --track origin/feat");
    repo.git("config push.default upstream");
    repo.git("config remote.origin.push +refs/heads/*:refs/heads/*");
    let mine = repo.commit("mine", &[("a", "1\n")]);
    let window = &mut home.window(&repo);
    window.data("git_push", json!({}));
    assert_eq!(server.lines("branch --format=%(refname:short)"), ["feat", "main"]);
    assert_eq!(server.git("rev-parse feat"), mine);

    window.data("git_commit", json!({"amend": true, "message": "reworded"}));
    window.call("git_push", json!({})).fails_with("rejected");
    let theirs = origin.commit("theirs", &[]);
    origin.git("push --quiet --force ../server.git main:feat");
    window.call("git_push", json!({"force_with_lease": true})).fails_with("stale info");
    assert_eq!(server.git("rev-parse feat"), theirs);
    window.data("git_fetch", json!({}));
    let pushed = window.data("git_push", json!({"force_with_lease": true}));
    assert_eq!(pushed["head"], server.git("rev-parse feat"));

    server.git("tag v1 main");
    repo.git("tag v1");
    window.call("git_push", json!({"tag": "v1", "force_with_lease": true})).fails_with("no lease");
    window
        .call("git_push", json!({"tag": "v1", "branch": "local", "force_with_lease": true}))
        .fails_with("already exists");
    window.call("git_push", json!({"tag": "+v1"})).fails_with("no tag +v1");
}

#[test]
fn worktrees_are_added_listed_and_removed() {
    let home = Home::new("[personas.developer]\ngrants.git.write = ['~/trees']");
    let origin = home.repo("origin");
    origin.commit("first", &[("a", "1\n")]);
    origin.git("branch theirs");
    origin.git("tag v1");
    let repo = clone(&home, &origin, "app", "");
    repo.git("branch mine");
    let window = &mut home.window(&repo);
    let outside = home.root.join("trees/one").display().to_string();
    for (path, branch) in [
        (&*outside, "mine"),
        ("wt/two", "theirs"),
        ("wt/three", "v1"),
        ("wt/--four", "new"),
        ("wt/five", ""),
    ] {
        window.data("git_worktree", json!({"action": "add", "path": path, "branch": branch}));
    }
    assert_eq!(repo.git("rev-parse --abbrev-ref theirs@{upstream}"), "origin/theirs");
    let listed = window.data("git_worktree", json!({}))["worktrees"].take();
    assert_eq!(
        column(&listed, "path"),
        [".", "wt/--four", "wt/five", "wt/three", "wt/two", &outside]
    );
    assert_eq!(column(&listed, "branch"), ["main", "new", "five", "null", "theirs", "mine"]);
    assert_contains(&window.data("git_add", json!({"files": "."}))["output"], "Staged 0");

    repo.write("wt/two/a", "2\n");
    for (action, path, message) in [
        ("add", "wt", "not an empty folder"),
        ("add", "a", "not an empty folder"),
        ("remove", "wt/two", "modified or untracked"),
        ("remove", ".", "not a linked worktree"),
    ] {
        window.call("git_worktree", json!({"action": action, "path": path})).fails_with(message);
    }
    fs::remove_dir_all(repo.path.join("wt/five")).unwrap();
    for path in ["wt/five", "wt/three", &outside] {
        window.data("git_worktree", json!({"action": "remove", "path": path}));
    }
    assert_eq!(repo.lines("worktree list").len(), 3);
}

#[test]
fn an_ignored_file_does_not_make_room_for_a_folder_nor_the_reverse() {
    for (incoming, ignored) in [("conf", "conf/.env"), ("cache/keep", "cache")] {
        let home = Home::new("");
        let repo = home.repo("app");
        repo.commit("first", &[("a", "1\n")]);
        repo.git("switch --quiet --create side");
        repo.commit("add it", &[(incoming, "theirs\n")]);
        repo.git("switch --quiet main");
        repo.commit("ignore it", &[(".gitignore", ".env\ncache\n"), (ignored, "mine\n")]);
        let window = &mut home.window(&repo);
        window.call("git_cherry_pick", json!({"commit": "side"})).fails_with("in the way");
        window.call("git_merge", json!({"branch": "side"})).fails_with("in the way");
        assert_eq!(text_of(&repo, ignored), "mine\n");
    }
}

#[test]
fn no_commit_is_lost_without_a_word() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("a", "1\n")]);
    repo.git("tag v1");
    repo.git("branch side");
    repo.commit("theirs", &[("a", "2\n")]);
    repo.git("switch --quiet side");
    repo.commit("mine", &[("a", "3\n")]);
    let window = &mut home.window(&repo);
    window.call("git_rebase", json!({"onto": "main"})).fails_with("CONFLICT");
    repo.write("a", "4\n");
    window.data("git_add", json!({"files": "a"}));
    window.call("git_commit", json!({"amend": true})).fails_with("\"continue\" first");
    window.data("git_rebase", json!({"action": "continue"}));
    window.data("git_commit", json!({"amend": true}));
    assert_eq!(repo.lines("log --format=%s"), ["mine", "theirs", "first"]);

    let mut said = |arguments| window.data("git_worktree", arguments)["output"].to_string();
    assert!(said(json!({"action": "add", "path": "old", "branch": "v1"})).contains("detached"));
    assert!(said(json!({"action": "remove", "path": "old"})).contains(&repo.git("rev-parse v1")));

    window.data("persona_load", json!({"persona_name": "reviewer"}));
    assert_eq!(window.data("git_branch_list", json!({"tags": true}))["tags"], json!(["v1"]));
}
