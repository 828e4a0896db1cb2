//! The files that the host reads by itself may be links, pipes, huge, or made to explode.

use std::path::Path;

use crate::support::*;

const NAMES: [&str; 8] = [
    ".gitignore",
    "sub/.gitignore",
    ".gitattributes",
    ".mailmap",
    ".gitmodules",
    "CODEOWNERS",
    ".capsule.json",
    "package.json",
];

#[test]
fn no_file_that_is_read_for_its_name_can_hang_the_daemon_or_fill_its_memory() {
    let home = Home::new("");
    make_huge(home.root.join("huge"));
    let link = |path: &Path| symlink(home.root.join("huge"), path).unwrap();
    let hazards: [&dyn Fn(&Path); 3] = [&link, &|path| make_pipe(path), &|path| make_huge(path)];
    with_memory_bound(&home, 200, || {
        for (number, hazard) in hazards.into_iter().enumerate() {
            let repo = home.repo(&format!("app{number}"));
            let head = repo.commit("first", &[("sub/a.py", "lantern = 1\n")]);
            repo.git(&format!("update-index --add --cacheinfo 160000,{head},module"));
            repo.write("sub/a.py", "lantern = 2\n");
            NAMES.iter().for_each(|name| hazard(&repo.path.join(name)));
            let mut window = home.window(&repo);

            promptly(|| window.expect_files("lantern", &["sub/a.py"]));
            for (tool, arguments) in [
                ("git_log", json!({})),
                ("workspace_list_apps", json!({})),
                ("workspace_owners", json!({})),
            ] {
                promptly(|| window.data(tool, arguments));
            }
            // Git ignores a link. Without the other rules, an answer could be wrong.
            for (tool, arguments) in [
                ("git_status", json!({})),
                ("git_diff", json!({})),
                ("git_blame", json!({"file": "sub/a.py"})),
            ] {
                let reply = promptly(|| window.call(tool, arguments));
                if number == 0 {
                    reply.ok()
                } else {
                    reply.fails_with("of this repository")
                };
            }
            std::fs::remove_file(repo.path.join(".gitattributes")).unwrap();
            let status = promptly(|| window.call("git_status", json!({})));
            if number == 0 {
                status.ok()
            } else {
                status.fails_with(".gitignore")
            };
        }
    });
}

#[test]
fn rules_that_are_too_deep_or_too_many_are_passed_over() {
    let home = Home::new("");
    let (root, braces) = (home.folder("app"), "{a,".repeat(15_000) + &"}".repeat(15_000));
    plant(
        &root,
        &[
            (".gitignore", &format!("\u{feff}ignored.py\r\n{braces}")),
            (".capsule.json", &json!({"indexing": {"exclude": [braces]}}).to_string()),
            ("many/.gitignore", &"*a*b*\n".repeat(500_000)),
            ("many/a.py", "lantern"),
            ("ignored.py", "lantern"),
        ],
    );
    with_memory_bound(&home, 200, || {
        let mut window = home.window(&root);
        promptly(|| window.expect_files("lantern", &["many/a.py"]));
        let found = window.data("workspace_search_semantic", json!({"query": "lantern"}));
        assert_contains(&found["index"]["notes"], "in ./many is passed over");
    });
}

#[test]
fn folders_nested_as_deep_as_paths_allow_overflow_no_stack() {
    let home = Home::new("");
    let repo = home.repo("app");
    let deepest = "a/".repeat(1900) + "a.py";
    repo.write(&deepest, "lantern");
    with_memory_bound(&home, 200, || {
        let mut window = home.window(&repo);
        window.expect_files("lantern", &[&deepest]);
        window.call("git_add", json!({"files": ["."]})).fails_with("nest more than 200 deep");
        repo.commit("deep", &[]);
        window.data("git_show", json!({}));
        window.call("git_status", json!({})).fails_with("nest more than 200 deep");
    });
    succeed(home.command("rm").arg("-r").arg(repo.path.join("a")));
}

#[test]
fn a_commit_that_unpacks_to_a_billion_files_is_refused() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("a", "1\n")]);
    let commit = repo.commit_of_a_billion_files();

    with_memory_bound(&home, 200, || {
        let mut window = home.window(&repo);
        promptly(|| window.call("git_show", json!({"commit": commit})))
            .fails_with("a million files");
        repo.git(&format!("update-ref HEAD {commit}"));
        promptly(|| window.call("git_status", json!({}))).fails_with("a million files");
    });
}

#[test]
fn a_hung_file_costs_a_few_threads_and_no_other_workspace_anything() {
    let home = Home::new("");
    let (hung, other) = (home.repo("hung"), home.repo("other"));
    other.commit("first", &[("a.py", "lantern")]);
    with_memory_bound(&home, 200, || {
        make_pipe(hung.path.join(".git/refs/heads/main"));
        for _ in 0..3 {
            let mut window = home.window(&hung);
            for _ in 0..4 {
                let calls = window.send_calls(15, "git_log", json!({}));
                std::thread::sleep(std::time::Duration::from_millis(200));
                window.cancel(calls);
            }
        }
        assert!(status_of(home.daemon().unwrap(), "Threads") < 80);

        let mut window = promptly(|| home.window(&other));
        promptly(|| window.data("git_status", json!({})));
        promptly(|| window.data("memory_write", json!({"key": "note", "content": "a: 1"})));
        home.configure("personas.developer.deny_paths = ['b']");
        promptly(|| window.expect_files("lantern", &["a.py"]));
    });
}

#[test]
fn gits_own_files_are_checked_and_may_be_links() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[("a.py", "lantern")]);
    plant(&home.root, &[("excludes", "private.py"), ("app/private.py", "lantern")]);
    std::fs::remove_file(repo.path.join(".git/info/exclude")).unwrap();
    symlink(home.root.join("excludes"), repo.path.join(".git/info/exclude")).unwrap();
    with_memory_bound(&home, 200, || {
        let mut window = home.window(&repo);
        window.expect_files("lantern", &["a.py"]);
        for name in ["shallow", "info/exclude", "config"] {
            make_huge(repo.path.join(".git").join(name));
            promptly(|| window.call("git_status", json!({})))
                .fails_with(&format!("{name} is not a regular"));
        }
    });
}

#[test]
fn codeowners_takes_time_and_memory_in_proportion_to_its_size() {
    let home = Home::new("");
    let root = home.folder("app");
    let (section, lines) = ("@team ".repeat(200_000), "*\n?*?*z?\n*?\n".repeat(100_000));
    write(root.join("CODEOWNERS"), format!("{} @a\n[s] {section}\n{lines}", "*?".repeat(1 << 20)));
    let owners = with_memory_bound(&home, 200, || {
        promptly(|| home.window(&root).data("workspace_owners", json!({"path": "a"})))
    });
    assert_eq!(owners["owners"], json!(["@team"]));
}
