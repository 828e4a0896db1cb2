//! `deny_paths`, a subfolder's bounds and pins hold for the everyday operations.

use super::*;

/// `main` has `mine/a` and `other/b`. On `side`, one commit changes each.
fn with_side_branch<'a>(home: &'a Home, other: &str) -> Repo<'a> {
    let repo = home.repo("app");
    repo.commit("first", &[("mine/a", "1\n"), (other, "1\n")]);
    repo.git("switch --quiet --create side");
    repo.commit("inside", &[("mine/a", "2\n")]);
    repo.commit("outside", &[(other, "SECRET\n")]);
    repo.git("switch --quiet main");
    repo
}

#[test]
fn what_a_call_may_not_touch_is_neither_read_nor_changed() {
    let pin = "[[workspaces]]\npath = '~/app/other'\npersona = 'researcher'";
    for (config, workspace, other, refusal) in [
        ("personas.developer.deny_paths = ['other/']", "app", "other/b", "deny_paths"),
        (pin, "app", "other/b", "persona"),
        ("", "app/mine", "../other/b", "outside the workspace"),
    ] {
        let home = Home::new(config);
        let repo = with_side_branch(&home, "other/b");
        let window = &mut home.window(home.root.join(workspace));
        window.call("git_read_file", json!({"file": other, "commit": "side"})).fails_with(refusal);
        window.call("git_restore", json!({"files": other, "source": "side"})).fails_with(refusal);
        window.call("git_cherry_pick", json!({"commit": "side"})).fails_with(refusal);
        for arguments in
            [json!({"range_spec": "side"}), json!({"range_spec": "side", "stat": true})]
        {
            let diff = window.data("git_diff", arguments);
            assert!(
                diff["files"].as_array().unwrap().len() == 1 && !diff.to_string().contains("other"),
                "{diff}"
            );
        }

        window.data("git_cherry_pick", json!({"commit": "side~1"}));
        plant(&repo.path, &[("mine/a", "3\n"), ("other/b", "staged\n")]);
        repo.git("add --all");
        window.data("git_commit", json!({"amend": true}));
        window.data("git_commit", json!({"amend": true, "message": "reworded"}));
        assert_eq!(repo.lines("show --name-only --format=%s"), ["reworded", "", "mine/a"]);
        assert_eq!(repo.git("status --short"), "M  other/b");

        repo.write("other/b", "edited\n");
        window.data("git_restore", json!({"files": ".", "source": "side"}));
        assert_eq!([text_of(&repo, "mine/a"), text_of(&repo, "other/b")], ["2\n", "edited\n"]);
    }
}

#[test]
fn a_part_of_a_repository_rewrites_and_copies_no_other_part() {
    let pin = "[[workspaces]]\npath = '~/app/other'\npersona = 'reviewer'";
    for (config, workspace) in [(pin, "app"), ("", "app/mine")] {
        let home = Home::new(config);
        let repo = with_side_branch(&home, "other/b");
        let window = &mut home.window(home.root.join(workspace));
        window
            .call("git_commit", json!({"amend": true, "message": "m"}))
            .fails_with("would affect");
        window
            .call("git_worktree", json!({"action": "add", "path": "copy"}))
            .fails_with("whole repository");
        assert_eq!(
            (repo.git("log --format=%s"), repo.lines("worktree list").len()),
            ("first".into(), 1)
        );
    }
}

#[test]
fn restoring_many_files_spares_a_denied_one_among_them() {
    let home = Home::new("");
    let repo = home.repo("app");
    let write_all = |text| (0..150).for_each(|number| repo.write(format!("many/{number}"), text));
    write_all("1\n");
    repo.commit("first", &[("many/.env", "1\n")]);
    repo.git("update-index --assume-unchanged many/.env");
    write_all("2\n");
    repo.write("many/.env", "mine\n");
    home.window(&repo).data("git_restore", json!({"files": "."}));
    assert_eq!([repo.git("status --short"), text_of(&repo, "many/.env")], ["", "mine\n"]);
}

#[test]
fn a_worktree_goes_only_where_the_persona_may_write() {
    let home = Home::new(
        "[personas.developer]\ndeny_paths = ['/private/']\ngrants.git.write = ['~/trees']\n\
         [[workspaces]]\npath = '~/trees/pinned'\npersona = 'reviewer'",
    );
    let repo = home.repo("app");
    repo.commit("first", &[("private/a", "SECRET\n"), (".gitignore", ".env\n")]);
    symlink(home.folder("elsewhere"), repo.path.join("link")).unwrap();
    let window = &mut home.window(&repo);
    let at = |action: &str, path: &str| json!({"action": action, "path": path, "branch": "new"});
    for (path, message) in [
        ("../beside", "outside the folders"),
        ("link/tree", "outside the folders"),
        ("~/trees/pinned/tree", "persona reviewer"),
        ("~/trees", "persona reviewer"),
        ("private/tree", "deny_paths"),
        (".git/tree", "git's own data"),
        (".husky", "git hook"),
        (".cursor", "tells an IDE"),
    ] {
        window.call("git_worktree", at("add", path)).fails_with(message);
    }
    assert_eq!(repo.lines("worktree list").len(), 1);

    window.data("git_worktree", at("add", "tree"));
    window.call("workspace_read_file", json!({"path": "tree/private/a"})).fails_with("deny_paths");
    repo.write("tree/.env", "KEY=1");
    window.call("git_worktree", at("remove", "tree")).fails_with("would be lost");
    repo.git("worktree add --quiet ../beside");
    window.call("git_worktree", at("remove", "../beside")).fails_with("outside the folders");

    home.configure(&format!("personas.developer.deny_paths = ['{}/private']", repo.path.display()));
    window.data("git_worktree", json!({"action": "add", "path": "second"}));
    window
        .call("workspace_read_file", json!({"path": "second/private/a"}))
        .fails_with("deny_paths");
    let copy = json!({"repo": "second", "file": "second/private/a", "commit": "main"});
    window.call("git_read_file", copy).fails_with("deny_paths");
}

#[test]
fn a_part_of_a_repository_discards_no_commit_to_another_part() {
    let home = Home::new("personas.developer.grants.git.git = 'remote'");
    let repo = with_side_branch(&home, "other/b");
    repo.git("init --quiet --bare ../remote.git");
    repo.git("remote add origin ../remote.git");
    repo.git("push --quiet origin side:main");
    let window = &mut home.window(repo.path.join("mine"));
    let (push, delete) =
        (json!({"force_with_lease": true}), json!({"branch_name": "side", "force": true}));
    window.call("git_push", json!({})).fails_with("force_with_lease");
    window.call("git_push", push.clone()).fails_with("outside the workspace");
    window.call("git_branch_delete", delete.clone()).fails_with("outside the workspace");

    repo.git("branch --force side side~1");
    repo.git("push --quiet --force origin side:main");
    window.data("git_push", push);
    window.data("git_branch_delete", delete);
    assert_eq!(repo.git("rev-parse origin/main"), repo.git("rev-parse main"));
}
