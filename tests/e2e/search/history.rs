//! Ranking by the subjects of commits. Their words are in no file, so only history can find them.

use super::*;

fn index(home: &Home, folder: &str) -> Value {
    home.json(&["index", "--wait", "--workspace", folder])
}

#[test]
fn a_subject_finds_its_files_through_a_move_and_follows_new_commits() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("Retry flaky uploads", &[("old/a.py", "one = 1"), ("gone.py", "two = 2")]);
    let many = Vec::from_iter((0..40).map(|number| format!("many/{number}.py")));
    repo.commit("Reformat everything", &Vec::from_iter(many.iter().map(|path| (&**path, "x = 1"))));
    repo.git("mv old src");
    repo.git("rm --quiet gone.py");
    repo.commit("Tidy", &[]);
    assert_eq!(index(&home, "app")["commits"], 2);
    let mut window = home.window(&repo);
    let found = window.search(json!({"query": "flaky uploads"}));
    assert_eq!(column(&found["items"], "path"), ["src/a.py"]);
    assert_eq!(found["items"][0]["reason"], "history");
    assert_eq!(window.files_with("reformat everything"), [""; 0]);

    repo.commit("Throttle the crawler", &[("b.py", "three = 3")]);
    window.expect_files("throttle crawler", &["b.py"]);
    repo.git("commit --quiet --amend --message Unrelated");
    window.expect_files("throttle crawler", &[]);
    home.ok(&["daemon", "stop"]);
    window.expect_files("flaky uploads", &["src/a.py"]);
}

#[test]
fn it_counts_only_where_git_log_is_allowed_and_for_files_that_may_be_seen() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("Retry flaky uploads", &[("a.py", "one = 1")]);
    repo.commit("Rotate flaky secrets", &[("private/b.py", "two = 2")]);
    let mut window = home.window(&repo);
    for (persona, commits, expected) in [
        ("", 2, &["a.py", "private/b.py"][..]),
        ("deny_paths = ['private/']", 1, &["a.py"]),
        ("remove_modules = ['git']", 0, &[]),
        ("deny_tools = ['git_log']", 0, &[]),
        ("allow_tools = ['workspace_*']", 0, &[]),
    ] {
        home.configure(&format!("[personas.developer]\n{persona}"));
        assert_eq!(index(&home, "app")["commits"], commits, "{persona}");
        let mut found = window.files_with("flaky things");
        found.sort();
        assert_eq!(found, expected, "{persona}");
    }
}

#[test]
fn a_subfolder_a_folder_of_repositories_and_a_shallow_clone_each_have_theirs() {
    let home = Home::new("");
    let repo = home.repo("all/mono");
    repo.commit("Retry flaky uploads", &[("web/a.py", "one = 1"), ("api/b.py", "two = 2")]);
    repo.commit("Throttle the crawler", &[("api/b.py", "two = 3")]);
    let url = format!("file://{}", repo.path.display());
    repo.run(&["clone", "--quiet", "--depth=1", &url, "../shallow"]);
    assert_eq!(index(&home, "all/mono/web")["commits"], 1);
    home.window(repo.path.join("web")).expect_files("flaky uploads", &["a.py"]);
    assert_eq!(index(&home, "all")["commits"], 2);
    home.window(home.root.join("all")).expect_files("throttle crawler", &["mono/api/b.py"]);
}
