//! What a repository, a revision or a path must not be able to do.

use crate::support::*;

fn every_read(file: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("git_status", json!({})),
        ("git_diff", json!({})),
        ("git_diff", json!({"staged": true})),
        ("git_diff", json!({"range_spec": "HEAD~1..HEAD"})),
        ("git_diff", json!({"range_spec": "HEAD~1"})),
        ("git_log", json!({})),
        ("git_show", json!({})),
        ("git_show", json!({"commit": "HEAD~1"})),
        ("git_blame", json!({"file": file})),
        ("git_branch_list", json!({"all_branches": true})),
    ]
}

#[test]
fn a_read_runs_nothing_that_the_repository_configures_and_writes_nothing() {
    let home = Home::new("");
    home.repo("library")
        .commit("first", &[("a.txt", "1\n"), (".gitattributes", "* filter=trap diff=trap\n")]);
    let repo = home.repo("app");
    repo.git("submodule --quiet add ../library inner");
    repo.commit(
        "first",
        &[
            ("a.txt", "1\n"),
            ("b.bin", "1\n"),
            ("same.txt", "1\n"),
            (".gitattributes", "*.txt filter=trap diff=trap\n*.bin filter=long\n"),
        ],
    );
    repo.commit("second", &[("a.txt", "2\n")]);
    let inner = Repo::at(&home, repo.path.join("inner"));
    // Of the same size, so that only comparing the content can tell.
    for (repo, path, text) in [
        (&repo, "a.txt", "3\n"),
        (&repo, "b.bin", "3\n"),
        (&repo, "same.txt", "1\n"),
        (&inner, "a.txt", "3\n"),
    ] {
        repo.write(path, text);
    }

    let (trap, sprung) = (home.root.join("trap"), home.root.join("sprung"));
    repo.script("../trap", &format!("touch {}; exit 1", sprung.display()));
    let keys = "core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand filter.trap.clean filter.trap.smudge \
                filter.long.process diff.trap.textconv diff.trap.command diff.external gpg.program remote.origin.uploadpack";
    for key in keys.split_whitespace() {
        for repo in [&repo, &inner] {
            repo.git(&format!("config {key} {}", trap.display()));
        }
    }
    // In another spelling, and from an included file.
    repo.write(".git/extra", format!("[FILTER.trap]\nclean = {}\n", trap.display()));
    repo.git("config include.path extra");
    repo.script(".git/hooks/post-index-change", &trap.display().to_string());

    let before = snapshot(&repo.path);
    let window = &mut home.window(&repo);
    for (tool, arguments) in every_read("a.txt") {
        window.data(tool, arguments);
        assert!(!sprung.exists(), "{tool} ran a program");
    }
    assert_eq!(
        column(&window.data("git_status", json!({}))["unstaged"], "path"),
        ["a.txt", "b.bin", "inner"]
    );
    assert!(snapshot(&repo.path) == before, "a read changed the repository");

    repo.command().arg("status").output().unwrap();
    assert!(sprung.exists(), "the trap does not even work on git");
}

#[test]
fn a_missing_object_is_an_error_and_not_a_fetch() {
    let home = Home::new("");
    let origin = home.repo("origin");
    origin.git("config uploadpack.allowFilter true");
    origin.commit("first", &[("a", "1\n")]);
    origin.commit("second", &[("a", "2\n")]);
    origin.git(&format!(
        "clone --quiet --filter=blob:none file://{} ../partial",
        origin.path.display()
    ));
    let partial = home.root.join("partial");
    let before = snapshot(&partial);
    let window = &mut home.window(&partial);
    window.call("git_show", json!({})).fails_with("a read never fetches");
    assert_eq!(
        column(&window.data("git_log", json!({}))["commits"], "subject"),
        ["second", "first"]
    );
    assert!(snapshot(&partial) == before);
}

#[test]
fn no_argument_becomes_an_option() {
    let home = Home::new("personas.developer.grants.git.git = 'remote'");
    let repo = home.repo("app");
    repo.commit("first", &[("-n", "1\n"), ("--all", "1\n")]);
    repo.git("remote add origin ../nowhere");
    let before = snapshot(&repo.path);
    let window = &mut home.window(&repo);
    for (tool, parameter, reason) in [
        ("git_show", "commit", "starts with a dash"),
        ("git_log", "branch", "starts with a dash"),
        ("git_log", "range_spec", "starts with a dash"),
        ("git_diff", "range_spec", "starts with a dash"),
        ("git_checkout", "target", "starts with a dash"),
        ("git_reset", "target", "starts with a dash"),
        ("git_merge", "branch", "starts with a dash"),
        ("git_rebase", "onto", "starts with a dash"),
        ("git_cherry_pick", "commit", "starts with a dash"),
        ("git_push", "tag", "not a valid tag name"),
        ("git_branch_create", "branch_name", "not a valid branch name"),
        ("git_fetch", "remote", "not a remote"),
        ("git_pull", "branch", "not a valid branch name"),
        ("git_push", "branch", "not a valid branch name"),
    ] {
        window.call(tool, json!({parameter: "--output=x"})).fails_with(reason);
    }
    window.call("git_push", json!({"branch": "main:other"})).fails_with("not a valid branch name");
    window.call("git_fetch", json!({"remote": "../nowhere"})).fails_with("not a remote");
    assert!(snapshot(&repo.path) == before);

    for name in ["-n", "--all"] {
        repo.write(name, "2\n");
    }
    assert_eq!(column(&window.data("git_diff", json!({"file": "-n"}))["files"], "path"), ["-n"]);
    assert_eq!(window.data("git_blame", json!({"file": "-n"}))["total_lines"], 1);
    window.data("git_add", json!({"files": "-n"}));
    window.data("git_commit", json!({"message": "--amend $(touch x)"}));
    assert_eq!(repo.lines("show --name-only --format=%s"), ["--amend $(touch x)", "", "-n"]);
}

#[test]
fn no_other_repository_or_file_is_reached() {
    let home = Home::new("");
    let (repo, other) = (home.repo("w/p"), home.repo("w/p-x"));
    repo.commit("first", &[("a", "1\n")]);
    other.commit("theirs", &[("f", "1\n")]);
    symlink(&other, repo.path.join("link")).unwrap();
    repo.write("pointer/.git", "gitdir: ../../p-x/.git\n");
    let redirected = home.repo("w/p/redirected");
    redirected.git(&format!("config core.worktree {}", other.path.display()));

    let mut command = home.serve(&repo);
    command
        .env("GIT_DIR", other.path.join(".git"))
        .env("GIT_INDEX_FILE", other.path.join(".git/index"));
    let window = &mut Client::start(command).initialize();
    for folder in [
        json!(other.path),
        json!("../p-x"),
        json!("link"),
        json!("~"),
        json!("pointer"),
        json!("redirected"),
    ] {
        window.call("git_log", json!({"repo": folder})).fails_with("Denied");
    }
    for file in [json!(other.path.join("f")), json!("../p-x/f")] {
        window.call("git_diff", json!({"file": file})).fails_with("outside the workspace");
        window.call("git_add", json!({"files": [file]})).fails_with("outside the workspace");
    }
    for name in [json!("p"), json!("."), json!(repo.path)] {
        assert_eq!(
            column(&window.data("git_log", json!({"repo": name}))["commits"], "subject"),
            ["first"]
        );
    }
    repo.write("a", "2\n");
    window.data("git_add", json!({"files": ["a"]}));
    assert_eq!(
        (repo.git("diff --cached --name-only"), other.git("status --short")),
        ("a".into(), String::new())
    );
}

#[test]
fn a_denied_file_is_withheld_on_every_route() {
    let home = Home::new("personas.developer.deny_paths = ['secrets/']");
    let repo = home.repo("app");
    let lines = "a\nb\nc\nd\ne\nf\ng\nh\n";
    repo.commit(
        "first",
        &[(".env", "SECRET=1\n"), ("secrets/SECRET", &format!("{lines}SECRET\n")), ("open", "1\n")],
    );
    repo.git("mv secrets/SECRET cleaned");
    repo.commit("second", &[(".env", "SECRET=2\n"), ("cleaned", lines), ("open", "2\n")]);
    repo.write(".env", "SECRET=3\n");
    repo.git("add .env");
    for path in [".env", "secrets/SECRET.new", "open"] {
        repo.write(path, if path == "open" { "3\n" } else { "SECRET\n" });
    }

    let window = &mut home.window(&repo);
    for (tool, arguments) in every_read("cleaned") {
        let result = window.data(tool, arguments).to_string();
        assert!(!result.contains("SECRET"), "{tool}: {result}");
    }
    let shown = window.data("git_show", json!({}));
    assert_eq!(column(&shown["files"], "path"), ["open"]);
    assert_contains(&shown["notes"], "withheld by the persona's deny_paths: 2");
    for (tool, file) in [
        ("git_diff", ".env"),
        ("git_blame", "./.env"),
        ("git_show", "secrets"),
        ("git_log", "secrets/SECRET"),
    ] {
        window.call(tool, json!({"file": file})).fails_with("deny_paths");
    }
    for revision in ["HEAD:.env", ":.env", "HEAD~1:secrets", &repo.git("rev-parse HEAD:.env")] {
        window.call("git_show", json!({"commit": revision})).fails_with("is not a commit");
    }
    let trees = window
        .call("git_diff", json!({"range_spec": "HEAD~1:secrets..HEAD"}))
        .fails_with("is not a commit");
    assert!(!trees.text().contains("SECRET"));

    window.call("git_add", json!({"files": [".env"]})).fails_with("deny_paths");
    window.data("git_add", json!({"files": ["."]}));
    assert_contains(
        &window.data("git_commit", json!({"message": "third"}))["output"],
        "Left 1 staged",
    );
    assert_eq!(repo.lines("show --name-only --format="), ["open"]);
    assert_eq!(repo.lines("status --short"), ["MM .env", "?? secrets/"]);
}

#[test]
fn a_subfolder_sees_only_itself() {
    let home = Home::new("personas.developer.deny_paths = ['/app/private']");
    let repo = home.repo("mono");
    repo.commit(
        "first",
        &[("app/a", "1\n"), ("app/private", "SECRET\n"), ("app-x/SECRET", "SECRET\n")],
    );
    repo.commit(
        "second",
        &[("app/a", "2\n"), ("app/private", "SECRET 2\n"), ("app-x/SECRET", "SECRET 2\n")],
    );
    for path in ["app-x/SECRET", "app/private", "SECRET"] {
        repo.write(path, "SECRET 3\n");
    }
    let window = &mut home.window(repo.path.join("app"));
    for (tool, arguments) in every_read("a") {
        let result = window.data(tool, arguments).to_string();
        assert!(!result.contains("SECRET"), "{tool}: {result}");
    }
    window.call("git_status", json!({"repo": ".."})).fails_with("outside the workspace");
    window
        .call("git_blame", json!({"file": "../app-x/SECRET"}))
        .fails_with("outside the workspace");
    repo.git("commit --quiet --message=SECRET app-x");
    window.call("git_show", json!({})).fails_with("changes nothing in this workspace");
    assert_eq!(
        column(&window.data("git_log", json!({}))["commits"], "subject"),
        ["second", "first"]
    );
}
