//! Repositories as people really set them up.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::*;

/// Git LFS's clean filter, and a sign that it has run.
const LFS_CLEAN: &str = r#"touch "$HOME/ran"; file=$(mktemp); cat > "$file"
if grep -q '^version https' "$file"; then cat "$file"; else
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' "$(sha256sum < "$file" | cut -c-64)" "$(wc -c < "$file")"
fi; rm "$file""#;

#[test]
fn a_file_under_lfs_is_compared_by_its_size_and_hash() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.script(".git/lfs-clean", LFS_CLEAN);
    repo.git("config filter.lfs.clean .git/lfs-clean");
    let large = "clay".repeat(3 << 20);
    let attributes = (".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n");
    repo.commit(
        "first",
        &[attributes, ("touched.bin", &large), ("edited.bin", "blue"), ("fetched.bin", "red")],
    );
    repo.write("fetched.bin", repo.git("show HEAD:fetched.bin") + "\n");
    repo.git("add --all");
    repo.write("edited.bin", "gold");
    for name in ["touched.bin", "fetched.bin"] {
        let earlier = SystemTime::now() - Duration::from_secs(60);
        File::open(repo.path.join(name)).unwrap().set_modified(earlier).unwrap();
    }
    fs::remove_file(home.root.join("ran")).unwrap();

    let window = &mut home.window(&repo);
    assert_eq!(column(&window.data("git_status", json!({}))["unstaged"], "path"), ["edited.bin"]);
    let diff = window.data("git_diff", json!({}));
    assert!(!home.root.join("ran").exists());
    agreement::diff(&diff, &repo, "diff", "");
    agreement::status(window, &repo);
}

#[test]
fn a_partial_clone_merges_a_rename_and_says_what_it_lacks() {
    let home = Home::new("");
    let origin = home.repo("origin");
    let text = "a line of text\n".repeat(30);
    origin.commit("first", &[("old", &text), ("other", "1\n")]);
    origin.git("switch --quiet --create renamed");
    origin.git("mv old new");
    origin.commit("rename and edit", &[("new", &format!("{text}more\n"))]);
    origin.git("switch --quiet main");
    origin.commit("second", &[("other", "2\n")]);
    origin.commit("third", &[("other", "3\n")]);
    for (name, tool, parameter) in [
        ("a", "git_merge", "branch"),
        ("b", "git_rebase", "onto"),
        ("c", "git_cherry_pick", "commit"),
    ] {
        let repo = clone(&home, &origin, name, "--filter=blob:none");
        let window = &mut home.window(&repo);
        for (tool, arguments) in [
            ("git_show", json!({"commit": "origin/renamed"})),
            ("git_diff", json!({"range_spec": "origin/renamed"})),
            ("git_read_file", json!({"file": "new", "commit": "origin/renamed"})),
            ("git_blame", json!({"file": "other"})),
        ] {
            window.call(tool, arguments).fails_with("partial clone");
        }
        window.data(tool, json!({parameter: "origin/renamed"}));
        assert_eq!(repo.lines("ls-files"), ["new", "other"]);
    }
}

#[test]
#[ignore = "needs git 2.45"]
fn reftables_are_read_as_git_reads_them() {
    for object_format in ["sha1", "sha256"] {
        let home = Home::new("");
        let repo = Repo::at(&home, home.folder("app"));
        repo.git(&format!("init --quiet --ref-format=reftable --object-format={object_format}"));
        let window = &mut home.window(&repo);
        agreement::status(window, &repo);
        repo.commit("first", &[("a", "1\n")]);
        // More than a block of refs, and then tables that add to those and delete from them.
        let creations: String =
            (0..600).map(|number| format!("create refs/heads/topic/{number} HEAD\n")).collect();
        write(home.root.join("refs"), creations);
        succeed(
            repo.command()
                .args(["update-ref", "--stdin"])
                .stdin(File::open(home.root.join("refs")).unwrap()),
        );
        repo.git("tag --message=one v1");
        repo.git("branch --quiet --delete topic/57");
        repo.commit("second", &[("a", "2\n")]);
        plant(
            &repo.path,
            &[(".git/info/exclude", "ignored\n"), ("ignored", ""), ("new/loose", "")],
        );

        agreement::status(window, &repo);
        agreement::log(window, &repo, json!({"range_spec": "v1..HEAD"}), "v1..HEAD");
        assert_eq!(window.info()["branch"], "main");
        let branches = window.data("git_branch_list", json!({"contains": "/5"}));
        assert_eq!(
            column(&branches["branches"], "name"),
            repo.lines("branch --format=%(refname:short) --list */5*")
        );

        for text in ["3\n", "4\n"] {
            repo.write("a", text);
            window.data("git_stash", json!({}));
        }
        window.data("git_stash", json!({"action": "pop", "index": 1}));
        assert_eq!(text_of(&repo, "a"), "3\n");
        window.call("git_show", json!({"commit": "HEAD@{1}"})).fails_with("as a hash");
    }
}

#[test]
fn a_file_outside_a_sparse_cone_counts_once_it_is_on_disk() {
    for option in ["--no-sparse-index", "--sparse-index"] {
        let home = Home::new("");
        let repo = home.repo("app");
        repo.commit(
            "first",
            &[
                ("in/a", "1\n"),
                ("out/b", "1\n"),
                ("out/c", "1\n"),
                ("out/same", "1\n"),
                ("far/d", "1\n"),
            ],
        );
        repo.git(&format!("sparse-checkout set {option} in"));
        let window = &mut home.window(&repo);
        assert_eq!(window.data("git_status", json!({}))["clean"], true);
        plant(&repo.path, &[("out/b", "2\n"), ("out/same", "1\n"), ("out/new", "")]);
        // Before git has had a look, and with that brought the index up to date.
        let (status, diff) =
            (window.data("git_status", json!({})), window.data("git_diff", json!({})));
        assert_eq!(column(&status["unstaged"], "path"), ["out/b"]);
        assert_eq!(agreement::status(window, &repo), status);
        agreement::diff(&diff, &repo, "diff", "");
    }
}

#[test]
fn untracked_files_are_shown_as_configured() {
    let home = Home::new("");
    let repo = home.repo("app");
    plant(&repo.path, &[("top", ""), ("new/a", ""), ("new/deep/b", "")]);
    let window = &mut home.window(&repo);
    for (setting, count) in [("no", 0), ("normal", 2), ("all", 3)] {
        repo.git(&format!("config status.showUntrackedFiles {setting}"));
        assert_eq!(agreement::status(window, &repo)["untracked"].as_array().unwrap().len(), count);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs root, or sudo without a password"]
fn a_repository_of_another_owner_takes_safe_directory() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("a", "1\n")]);
    let give_to = |owner: u32| {
        let is_root = rustix::process::geteuid().is_root();
        let mut chown = std::process::Command::new(if is_root { "env" } else { "sudo" });
        succeed(chown.args(["chown", "-R", &owner.to_string()]).arg(&repo.path));
    };
    give_to(12345);
    let window = &mut home.window(&repo);
    assert!(!repo.command().arg("status").output().unwrap().status.success());
    let refusal = window.call("git_status", json!({})).fails_with("another user").text();
    let advice = refusal.split('`').nth(1).unwrap();
    repo.git(advice.strip_prefix("git ").unwrap());
    agreement::status(window, &repo);
    give_to(rustix::process::geteuid().as_raw());
}

#[test]
fn a_subfolder_has_its_repositorys_project_and_hears_of_changes_outside() {
    let home = Home::new("[[workspaces]]\npath = '~/repo/vault'\npersona = 'reviewer'");
    let repo = home.repo("repo");
    repo.commit("first", &[("src/a.py", "1\n"), ("tests/a.py", "1\n"), ("vault/a", "")]);
    repo.git("worktree add --quiet ../tree");
    let window = &mut home.window(repo.path.join("src"));
    assert_eq!(window.data("git_status", json!({"repo": "repo"}))["notes"], Value::Null);
    repo.write("tests/a.py", "2\n");
    let status = window.data("git_status", json!({}));
    assert_contains(
        &status["notes"],
        "outside this workspace, which is one folder of the repository: 1",
    );
    assert!(!status.to_string().contains("a.py"));

    let project = |folder: &str| home.window(home.folder(folder)).info()["project"].take();
    let projects = ["repo/src", "tree/src", "repo/vault", "later/app"].map(project);
    assert_eq!(projects, ["repo", "repo", "vault", "app"]);
    // What is stored under a project's name stays with its folder, and dotfiles are no project.
    home.repo("later");
    home.repo(".");
    home.run(&["daemon", "stop"]);
    assert_eq!(["later/app", "notes"].map(project), ["app", "notes"]);
}
