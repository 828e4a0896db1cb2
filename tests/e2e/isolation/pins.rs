//! A pinned folder keeps its limits, whichever window, link, worktree or entry leads to it.

use std::fs;

use crate::support::*;

const REFUSED: &str = "the persona reviewer";

fn pin(path: &str) -> String {
    format!("[[workspaces]]\npath = '~/{path}'\npersona = 'reviewer'\n")
}

#[track_caller]
fn assert_commit_is_refused(window: &mut Client, repo: &Repo<'_>, named: &str) {
    let head = repo.git("rev-parse HEAD");
    repo.write("new.txt", &head);
    repo.git("add new.txt");
    window.call("git_commit", json!({"message": "m", "repo": named})).fails_with(REFUSED);
    assert_eq!(repo.git("rev-parse HEAD"), head);
}

#[test]
fn through_a_window_on_its_parent() {
    let home = Home::new(&pin("src/production"));
    let (pinned, open) = (home.repo("src/production"), home.repo("src/open"));
    pinned.commit("first", &[("api/a.py", "1")]);
    pinned.git("worktree add --quiet ../tree");
    write(home.root.join("src/impostor/.git"), "gitdir: ../production/.git");
    symlink("production", home.root.join("src/link")).unwrap();
    let mut window = home.window(home.root.join("src"));

    for named in ["production", "production/api", "link", "impostor"] {
        assert_commit_is_refused(&mut window, &pinned, named);
    }
    assert_commit_is_refused(&mut window, &Repo::at(&home, home.root.join("src/tree")), "tree");
    window
        .call("git_branch_create", json!({"branch_name": "b", "repo": "production"}))
        .fails_with(REFUSED);

    assert_contains(window.data("git_log", json!({"repo": "production"})), "first");
    open.write("a", "1");
    window.data("git_add", json!({"files": ["a"], "repo": "open"}));
    window.data("git_commit", json!({"message": "m", "repo": "open"}));
}

#[test]
fn as_a_folder_of_a_repository_that_is_open_to_changes() {
    let home = Home::new(&pin("app/production"));
    let repo = home.repo("app");
    let first = repo.commit("first", &[("production/a", "1"), ("b", "1")]);
    repo.commit("second", &[("production/a", "2")]);
    let mut window = home.window(&repo);
    let pinned = || fs::read_to_string(repo.path.join("production/a")).unwrap();

    plant(&repo.path, &[("production/a", "3"), ("b", "3")]);
    window.call("git_add", json!({"files": ["production/a"]})).fails_with(REFUSED);
    window.data("git_add", json!({"files": ["."]}));
    assert_eq!(repo.lines("diff --cached --name-only"), ["b"]);
    repo.git("add production");
    window.data("git_commit", json!({"message": "third"}));
    assert_eq!(repo.lines("show --name-only --format="), ["b"]);

    let affected = "would affect files in production";
    window.call("git_stash", json!({})).fails_with(affected);
    window.call("git_checkout", json!({"target": first})).fails_with(affected);
    window.call("git_reset", json!({"target": first, "mode": "hard"})).fails_with(affected);
    repo.write("b", "4");
    window.data("git_reset", json!({"target": "HEAD", "mode": "hard"}));
    assert_eq!((&*pinned(), repo.lines("status --short")), ("3", vec!["M  production/a".into()]));
}

#[test]
fn for_files_search_and_capsules() {
    let personas = "{files}\n[personas.developer]\nadd_modules = ['files']\ngrants.files.write = ['.']\n\
                    [personas.reviewer]\nadd_modules = ['files']\ndeny_paths = ['/private']\n\
                    grants.files.write = ['notes']\ngrants.files.read = ['.']\n[personas.sealed]\n";
    let sealed = "[[workspaces]]\npath = '~/src/sealed'\npersona = 'sealed'\n";
    let home = Home::new(&format!("{personas}{}{sealed}", pin("src/deep/production")));
    let root = home.folder("src");
    let (open, shown) = ("open/a.py", "deep/production/a.py");
    for path in
        [open, shown, "deep/production/private/a.py", "deep/production/notes/n.md", "sealed/a.py"]
    {
        write(root.join(path), if path.ends_with("py") { "lantern = 1" } else { "" });
    }
    for app in ["open", "deep/production", "sealed"] {
        write(root.join(app).join("setup.py"), "");
    }
    home.settle();
    let mut window = home.window(&root);

    window.call("read_file", json!({"path": shown})).ok();
    window.call("write_file", json!({"path": "deep/production/notes/n.md", "content": "x"})).ok();
    window.call("write_file", json!({"path": shown, "content": "x"})).fails_with(REFUSED);
    window.call("move_file", json!({"from": "deep", "to": "moved"})).fails_with("");
    window.call("read_file", json!({"path": "deep/production/private/a.py"})).fails_with(REFUSED);
    window.call("read_file", json!({"path": "sealed/a.py"})).fails_with("the persona sealed");
    window.call("workspace_describe_symbol", json!({"path": "sealed/a.py"})).fails_with("sealed");

    window.expect_files("lantern", &[shown, open]);
    let apps = window.data("workspace_list_apps", json!({})).to_string();
    assert!(apps.contains("deep/production") && !apps.contains("sealed"), "{apps}");
    let has_capsule_file = |app: &str| root.join(app).join(".capsule.json").exists();
    assert_eq!(["open", "deep/production", "sealed"].map(has_capsule_file), [true, false, false]);

    home.configure(personas);
    window.expect_files("lantern", &[shown, "deep/production/private/a.py", open, "sealed/a.py"]);
}

#[test]
fn through_an_inner_entry() {
    let home = Home::new(&(pin("app") + "[[workspaces]]\npath = '~/app/api'\nai = false"));
    let repo = home.repo("app");
    repo.commit("first", &[("api/a.py", "1")]);
    assert_commit_is_refused(&mut home.window(repo.path.join("api")), &repo, ".");
}

#[test]
fn through_another_spelling_of_its_copy_in_a_worktree() {
    let grant =
        "{files}\n[personas.developer]\nadd_modules = ['files']\ngrants.files.write = ['.']";
    let home = Home::new(&format!("{grant}\n{}", pin("app/production")));
    let repo = home.repo("app");
    repo.commit("first", &[("production/a", "")]);
    repo.git("worktree add --quiet ../tree");
    let window = &mut home.window(home.root.join("tree"));
    let create = |path| json!({"path": path, "content": ""});
    window.call("write_file", create("PRODUCTION/b")).fails_with("reviewer");
    window.call("write_file", create("b")).ok();
}

#[test]
fn through_a_link_that_is_retargeted() {
    let home = Home::new(&pin("current"));
    let (repos, link) =
        (["one", "two", "three"].map(|name| home.repo(name)), home.root.join("current"));
    let point_to = |repo: &Repo<'_>| {
        repo.commit("first", &[]);
        let _ = fs::remove_file(&link);
        symlink(&repo.path, &link).unwrap();
    };
    point_to(&repos[0]);
    let (mut earlier, mut already_open) = (home.window(&link), home.window(&repos[2]));
    assert_eq!(already_open.info()["persona"], "developer");

    point_to(&repos[1]);
    assert_commit_is_refused(&mut home.window(&link), &repos[1], ".");
    point_to(&repos[2]);
    eventually("the open window is pinned", || already_open.info()["persona"] == "reviewer");
    home.configure(&(pin("current") + "# edited"));
    assert_commit_is_refused(&mut earlier, &repos[0], ".");
}

#[test]
fn through_a_worktree_that_is_added_into_an_open_folder() {
    let home = Home::new(&pin("production"));
    let (repo, tree) = (home.repo("production"), Repo::at(&home, home.folder("tree")));
    repo.commit("first", &[]);
    let mut window = home.window(&tree);
    assert_eq!(window.info()["persona"], "developer");
    repo.git("worktree add --quiet ../tree");
    assert_commit_is_refused(&mut window, &tree, ".");
    eventually("the window is pinned", || window.info()["persona"] == "reviewer");
}

#[test]
fn through_a_link_that_is_retargeted_onto_another_entry() {
    let home = Home::new(&(pin("current") + "[[workspaces]]\npath = '~/next'\nai = false"));
    let (repo, link) = (home.repo("next"), home.root.join("current"));
    repo.commit("first", &[]);
    assert_eq!(home.window(&repo).info()["persona"], "developer");
    symlink(&repo.path, &link).unwrap();
    let mut window = home.window(&link);
    assert_commit_is_refused(&mut window, &repo, ".");
    assert_contains(&window.info()["warnings"], "Two [[workspaces]] entries lead to");
}

#[test]
fn through_a_worktree_of_a_checkout_whose_git_folder_lies_elsewhere() {
    let home = Home::new(&pin("production"));
    let repo = Repo::at(&home, home.folder("production"));
    repo.git("init --quiet --separate-git-dir ../store");
    repo.commit("first", &[]);
    repo.git("worktree add --quiet ../tree");
    let tree = Repo::at(&home, home.root.join("tree"));
    assert_commit_is_refused(&mut home.window(&tree), &tree, ".");
}

#[test]
fn through_a_worktree_of_a_clone_with_nothing_checked_out() {
    let home = Home::new(&pin("production"));
    let origin = home.repo("origin");
    origin.commit("first", &[]);
    origin.git("clone --quiet --no-checkout --separate-git-dir ../store . ../production");
    Repo::at(&home, home.root.join("production")).git("worktree add --quiet ../tree");
    let tree = Repo::at(&home, home.root.join("tree"));
    assert_commit_is_refused(&mut home.window(&tree), &tree, ".");
}

#[test]
fn through_a_forged_git_file_that_claims_the_worktrees_of_a_bare_repository() {
    let other = "[[workspaces]]\npath = '~/other'\npersona = 'developer'\n";
    let home = Home::new(&format!("{other}{}", pin("app.git")));
    let origin = home.repo("origin");
    origin.commit("first", &[]);
    origin.git("clone --quiet --bare . ../app.git");
    origin.git("-C ../app.git worktree add --quiet ../tree");
    fs::write(home.folder("other").join(".git"), "gitdir: ../app.git").unwrap();
    let tree = Repo::at(&home, home.root.join("tree"));
    assert_commit_is_refused(&mut home.window(&tree), &tree, ".");
}

#[test]
fn through_a_forged_git_file_that_claims_its_worktrees() {
    for (init, claimed) in [("", "production"), (" --separate-git-dir ../store", "store")] {
        let home = Home::new(&format!(
            "[[workspaces]]\npath = '~/other'\nai = false\n{}",
            pin("production")
        ));
        let repo = Repo::at(&home, home.folder("production"));
        repo.git(&format!("init --quiet{init}"));
        repo.commit("first", &[]);
        repo.git("worktree add --quiet ../tree");
        fs::write(home.folder("other").join(".git"), format!("gitdir: ../{claimed}")).unwrap();
        let tree = Repo::at(&home, home.root.join("tree"));
        assert_commit_is_refused(&mut home.window(&tree), &tree, ".");
    }
}

#[test]
fn through_a_push_to_another_name_of_its_repository() {
    let home =
        Home::new(&format!("personas.developer.grants.git.git = 'remote'\n{}", pin("app.git")));
    let clone = home.repo("clone");
    clone.commit("first", &[]);
    clone.git("init --quiet --bare ../app.git");
    fs::write(home.folder("alias").join(".git"), "gitdir: ../app.git").unwrap();
    let mut window = home.window(&clone);
    for url in ["../app", "../app/", "../alias", "../alias/.git"] {
        clone.git(&format!("config remote.origin.url {url}"));
        window.call("git_push", json!({})).fails_with(REFUSED);
    }
}

#[test]
fn through_a_push_from_a_clone() {
    let home =
        Home::new(&format!("personas.developer.grants.git.git = 'remote'\n{}", pin("production")));
    let repo = home.repo("production");
    repo.commit("first", &[]);
    repo.git("clone --quiet . ../clone");
    let mut window = home.window(home.root.join("clone"));
    window.data("git_branch_create", json!({"branch_name": "new"}));
    window.call("git_push", json!({})).fails_with(REFUSED);
    window.data("git_fetch", json!({}));
    assert_eq!(repo.lines("branch --list new"), [""; 0]);
}

#[test]
fn through_a_hard_reset_of_the_repository_around_it() {
    let home = Home::new(&["app/nested", "app/a/untracked", "app/module"].map(pin).concat());
    let (repo, module) = (home.repo("app"), home.repo("module"));
    module.commit("first", &[("file", "committed")]);
    repo.git("submodule --quiet add ../module");
    repo.git("config submodule.recurse true");
    let tracks_nested = repo.commit("first", &[("nested/file", "old")]);
    repo.git("rm --quiet -r nested");
    let has_file_a = repo.commit("second", &[("a", "a file")]);
    repo.git("rm --quiet a");
    repo.commit("third", &[]);
    home.repo("app/nested");
    let pinned = ["nested/file", "a/untracked/file", "module/file"];
    pinned.iter().for_each(|path| repo.write(path, "mine"));

    let mut window = home.window(&repo);
    let mut reset =
        |target: &str| window.call("git_reset", json!({"target": target, "mode": "hard"}));
    reset(&tracks_nested).fails_with("would affect files in nested");
    reset(&has_file_a).fails_with("would affect files in a/untracked");
    reset("HEAD").ok();
    repo.git(&format!("reset --quiet --mixed {has_file_a}"));
    reset("HEAD").fails_with("would affect files in a/untracked");
    assert_eq!(pinned.map(|path| fs::read_to_string(repo.path.join(path)).unwrap()), ["mine"; 3]);
}

#[test]
fn while_a_slow_save_has_emptied_the_configuration() {
    let home = Home::new(&pin("app"));
    let mut window = home.window(home.folder("app"));
    home.settle();
    home.configure("");
    let asked = window.send_call("session_info", json!({}));
    std::thread::sleep(std::time::Duration::from_millis(400));
    home.configure(&pin("app"));
    assert_eq!(window.answer(asked)["result"]["structuredContent"]["persona"], "reviewer");
}
