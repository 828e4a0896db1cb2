//! Reads agree with the git CLI.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::process::Stdio;

use super::agreement;
use crate::support::*;

/// A source file whose functions have these versions.
fn source(name: &str, versions: &[u32]) -> String {
    let function = |(n, version)| {
        format!(
            "fn {name}_{n}() {{\n    let a = {n};\n    let b = a + 1;\n    let c = b * 2;\n    use_it(c, {version});\n}}\n\n"
        )
    };
    versions.iter().enumerate().map(function).collect()
}

/// Branches, a merge, a rename, a tag, a binary file and two authors, in two folders.
fn history<'a>(home: &'a Home, name: &str) -> Repo<'a> {
    let repo = home.repo(name);
    let ignore = (".gitignore", "*.log\nbuild/\n");
    repo.commit(
        "Start",
        &[
            ("app/main.rs", &source("main", &[0; 6])),
            ("lib/util.rs", &source("util", &[0; 6])),
            ignore,
        ],
    );
    repo.commit(
        "Add more\nover two lines\n\nThe body.\n\nIts end.",
        &[("app/logo.bin", "\0\x01"), ("app/short", "no newline"), ("app/empty", "")],
    );
    repo.git("tag --annotate --message=release v1");
    repo.git("switch --quiet --create feature");
    repo.write("app/main.rs", source("main", &[0, 0, 0, 0, 1, 0]));
    repo.run(&[
        "commit",
        "--quiet",
        "--all",
        "--message",
        "Change the end",
        "--author",
        "Old Name <other@example.com>",
    ]);
    repo.commit("Touch the library", &[("lib/new.rs", "new\n")]);
    repo.git("switch --quiet main");
    repo.commit(
        "Change the start",
        &[
            ("app/main.rs", &source("main", &[2, 0, 0, 0, 0, 0])),
            (".mailmap", "Other <other@example.com>\n"),
        ],
    );
    repo.git("merge --quiet --no-edit feature");
    repo.git("mv app/main.rs app/program.rs");
    repo.commit(
        "Rename and edit",
        &[("app/program.rs", &source("main", &[2, 0, 3, 0, 1, 0])), ("app/logo.bin", "\0\x02")],
    );
    repo.git("branch stale v1");
    repo
}

/// Every kind of uncommitted change.
fn disturb(repo: &Repo) {
    repo.write("app/program.rs", source("main", &[4, 0, 3, 0, 1, 0]));
    repo.write("app/added", "added\n");
    repo.git("mv lib/util.rs lib/helpers.rs");
    repo.git("add app");
    repo.write("app/program.rs", source("main", &[4, 0, 3, 0, 1, 5, 6]));
    repo.write("app/short", "no newline still");
    repo.write("app/intended", "soon\n");
    repo.git("add --intent-to-add app/intended");
    repo.script("app/empty", "true");
    fs::remove_file(repo.path.join("lib/new.rs")).unwrap();
    for path in ["app/notes/a", "app/notes/b", "app/run.log", "app/build/out", "lib/loose", "top"] {
        repo.write(path, "x");
    }
    fs::create_dir(repo.path.join("app/hollow")).unwrap();
}

#[test]
fn status_diff_and_blame_agree_for_a_repository_and_for_its_subfolder() {
    let home = Home::new("");
    let top = history(&home, "mono");
    let folder = Repo::at(&home, top.path.join("app"));
    for is_disturbed in [false, true] {
        if is_disturbed {
            disturb(&top);
        }
        for (repo, program) in [(&top, "app/program.rs"), (&folder, "program.rs")] {
            let window = &mut home.window(repo);
            assert_eq!(agreement::status(window, repo)["clean"], !is_disturbed);
            for (arguments, rest) in [
                (json!({}), ""),
                (json!({"staged": true}), "--cached"),
                (json!({"file": program}), &format!("-- {program}")),
                (json!({"range_spec": "v1..HEAD"}), "v1..HEAD"),
                (json!({"range_spec": "v1"}), "v1"),
                (json!({"range_spec": "HEAD"}), "HEAD"),
                (json!({"range_spec": "HEAD~2...feature"}), "HEAD~2...feature"),
            ] {
                agreement::diff(&window.data("git_diff", arguments), repo, "diff", rest);
            }
            agreement::blame(window, repo, program, "");
            agreement::blame(window, repo, program, "17,36");
        }
    }
}

#[test]
fn log_and_show_agree_for_a_repository_and_for_its_subfolder() {
    let home = Home::new("");
    let top = history(&home, "mono");
    let folder = Repo::at(&home, top.path.join("app"));
    let middle = top.git("log -1 --format=%cI feature~1");
    for (repo, scope) in [(&top, ""), (&folder, "-- .")] {
        let window = &mut home.window(repo);
        for (arguments, options) in [
            (json!({}), ""),
            (json!({"branch": "feature"}), "feature"),
            (json!({"range_spec": "v1..main"}), "v1..main"),
            (json!({"range_spec": "feature.."}), "feature.."),
            (json!({"range_spec": "HEAD~2...feature"}), "HEAD~2...feature"),
            (json!({"author": "other"}), "--author=other"),
            (json!({"since": middle}), &format!("--since={middle}")),
            (json!({"until": middle}), &format!("--until={middle}")),
            (json!({"until": "2023-11-15"}), "--until=2023-11-15T23:59:59"),
            (json!({"since": "2023/11/15"}), "--since=2023-11-15T00:00:00"),
            (json!({"until": "2 weeks ago"}), "--until=2.weeks.ago"),
            (json!({"skip": 2}), "--skip=2"),
        ] {
            agreement::log(window, repo, arguments, &format!("{options} {scope}"));
        }
        for revision in ["HEAD", "HEAD~1", "HEAD~2", "v1", "v1~1", "feature^"] {
            agreement::show(window, repo, revision);
        }
    }

    let window = &mut home.window(&top);
    for file in ["lib", "app/main.rs", "lib/new.rs"] {
        agreement::log(window, &top, json!({"file": file}), &format!("-- {file}"));
    }
    assert_eq!(window.data("git_log", json!({"limit": 2, "skip": 1}))["next_skip"], 3);
    window.call("git_log", json!({"since": "soonish"})).fails_with("is not a date");
    window.call("git_show", json!({"commit": "v9"})).fails_with("no revision \"v9\"");
    window.call("git_blame", json!({"file": "app/short", "lines": 9})).fails_with("only 1 lines");
}

#[test]
fn ten_thousand_packed_commits_agree() {
    let home = Home::new("");
    let repo = home.repo("large");
    let mut stream = String::new();
    let mut versions = vec![[0; 5]; 60];
    for n in 1..=10_000usize {
        // Two of every fifty commits are on a side line, which the third merges.
        let (from, merge) = match n % 50 {
            47 => (n - 5, None),
            49 => (n - 3, Some(n - 1)),
            _ => (n - 1, None),
        };
        let (file, message) = (n * 7 % 60, format!("Change {n}"));
        versions[file][n / 60 % 5] = n as u32;
        let content = source(&format!("f{file}"), &versions[file]);
        let person =
            format!("Author {0} <a{0}@example.com> {1} +0200", n % 7, 1_500_000_000 + n * 600);
        write!(stream, "commit refs/heads/main\nmark :{n}\nauthor {person}\ncommitter {person}\ndata {}\n{message}\n", message.len()).unwrap();
        stream.extend((from > 0).then(|| format!("from :{from}\n")));
        stream.extend(merge.map(|other| format!("merge :{other}\n")));
        writeln!(
            stream,
            "M 100644 inline d{}/f{file}.rs\ndata {}\n{content}",
            file % 6,
            content.len()
        )
        .unwrap();
    }
    let mut import =
        repo.command().args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
    import.stdin.take().unwrap().write_all(stream.as_bytes()).unwrap();
    assert!(import.wait().unwrap().success());
    repo.git("reset --quiet --hard");
    repo.git("tag old HEAD~3000");
    repo.git("pack-refs --all");
    assert_eq!(repo.git("rev-list --count HEAD"), "10000");
    assert_contains(repo.git("count-objects -v"), "count: 0\n");
    repo.write("d1/f7.rs", source("f7", &[1, 2]));

    let folder = Repo::at(&home, repo.path.join("d1"));
    let (window, narrow) = (&mut home.window(&repo), &mut home.window(&folder));
    agreement::status(window, &repo);
    agreement::log(window, &repo, json!({"skip": 9900}), "--skip=9900");
    agreement::log(
        window,
        &repo,
        json!({"author": "Author 3", "branch": "old"}),
        "--author=a3@ old",
    );
    agreement::log(window, &repo, json!({"range_spec": "old~120..old"}), "old~120..old");
    agreement::log(window, &repo, json!({"file": "d1/f13.rs"}), "-- d1/f13.rs");
    agreement::show(window, &repo, "old");
    agreement::diff(
        &window.data("git_diff", json!({"range_spec": "old..HEAD"})),
        &repo,
        "diff",
        "old..HEAD",
    );
    agreement::status(narrow, &folder);
    agreement::log(narrow, &folder, json!({}), "-- .");
    agreement::blame(narrow, &folder, "f13.rs", "");
}

#[test]
fn a_repository_with_no_commits_gets_correct_answers() {
    let home = Home::new("");
    let repo = home.repo("new");
    let window = &mut home.window(&repo);
    assert_eq!(agreement::status(window, &repo)["head"], Value::Null);
    repo.write("a", "1\n");
    repo.write("b", "2\n");
    repo.git("add a");
    agreement::status(window, &repo);
    agreement::diff(&window.data("git_diff", json!({"staged": true})), &repo, "diff", "--cached");
    assert_eq!(window.data("git_log", json!({})), json!({"commits": []}));
    assert_eq!(window.data("git_branch_list", json!({})), json!({"branches": []}));
    assert_eq!(window.data("git_blame", json!({"file": "a"}))["hunks"][0]["commit"], Value::Null);
    window.call("git_show", json!({})).fails_with("no commits yet");
    home.window(home.folder("plain"))
        .call("git_status", json!({}))
        .fails_with("not in a git repository");
}

#[test]
fn other_kinds_of_checkout_agree() {
    let home = Home::new("");
    let origin = history(&home, "origin");
    origin.git("worktree add --quiet ../linked feature");
    origin.git("worktree add --quiet --detach ../detached v1");
    let url = format!("file://{}", origin.path.display());
    origin.git(&format!("clone --quiet --depth=2 {url} ../shallow"));
    origin.git("clone --quiet . ../sparse");
    Repo::at(&home, home.root.join("sparse")).git("sparse-checkout set --sparse-index app");
    origin.git("clone --quiet --config core.autocrlf=true . ../crlf");
    origin.git("clone --quiet --config core.splitIndex=true --config index.version=4 . ../split");
    origin.git("init --quiet --object-format=sha256 ../sha256");
    Repo::at(&home, home.root.join("sha256")).commit("first", &[("app/short", "a\n")]);

    for name in ["linked", "detached", "shallow", "sparse", "crlf", "split", "sha256"] {
        let repo = Repo::at(&home, home.root.join(name));
        let window = &mut home.window(&repo);
        assert_eq!(agreement::status(window, &repo)["clean"], true, "{name}");
        repo.write("app/short", if name == "crlf" { "one\r\ntwo\r\n" } else { "one\ntwo\n" });
        agreement::status(window, &repo);
        agreement::diff(&window.data("git_diff", json!({})), &repo, "diff", "");
        agreement::log(window, &repo, json!({}), "");
        agreement::show(window, &repo, "HEAD");
        if name == "shallow" {
            agreement::show(window, &repo, "HEAD~1");
            agreement::blame(window, &repo, "app/program.rs", "");
        }
    }
}

#[test]
fn branches_upstreams_and_conflicts_agree() {
    let home = Home::new("");
    let origin = history(&home, "origin");
    origin.git("clone --quiet . ../clone");
    origin.commit("Theirs", &[("app/short", "theirs\n")]);
    let repo = Repo::at(&home, home.root.join("clone"));
    repo.commit("Ours", &[("app/short", "ours\n")]);
    repo.commit("More", &[]);
    repo.git("fetch --quiet");
    assert!(!repo.command().args(["merge", "origin/main"]).output().unwrap().status.success());

    let window = &mut home.window(&repo);
    let status = agreement::status(window, &repo);
    assert_eq!(status["upstream"], json!({"name": "origin/main", "ahead": 2, "behind": 1}));
    assert_eq!(
        (&status["in_progress"], &status["conflicted"]),
        (&json!("merge"), &json!(["app/short"]))
    );
    assert_contains(&window.data("git_diff", json!({}))["files"][0]["patch"], "+<<<<<<<");

    let local = json!([{"name": "main", "commit": repo.git("rev-parse main"), "current": true, "remote": false, "upstream": "origin/main"}]);
    assert_eq!(window.data("git_branch_list", json!({}))["branches"], local);
    let all = window.data("git_branch_list", json!({"all_branches": true}));
    assert_eq!(
        column(&all["branches"], "name"),
        ["main", "origin/feature", "origin/main", "origin/stale"]
    );
}

#[test]
fn a_submodule_is_one_entry_outside_and_a_repository_inside() {
    let home = Home::new("");
    home.repo("library").commit("first", &[("a", "1\n")]);
    let repo = home.repo("app");
    repo.git("submodule --quiet add ../library vendor/library");
    repo.commit("Add the library", &[]);
    let inner = Repo::at(&home, repo.path.join("vendor/library"));
    let window = &mut home.window(&repo);
    assert_eq!(agreement::status(window, &repo)["clean"], true);
    agreement::show(window, &repo, "HEAD");

    inner.write("a", "2\n");
    assert_eq!(agreement::status(window, &repo)["clean"], false);
    agreement::status(&mut home.window(&inner), &inner);
    assert_contains(&window.data("git_diff", json!({}))["files"][0]["patch"], "-dirty");
    window
        .call("git_log", json!({"file": "vendor/library/a"}))
        .fails_with("\"vendor/library\" as repo");
    for file in ["a", "vendor/library/a"] {
        let diff = window.data("git_diff", json!({"repo": "vendor/library", "file": file}));
        assert_eq!(column(&diff["files"], "path"), ["vendor/library/a"]);
    }
    inner.commit("second", &[]);
    agreement::diff(&window.data("git_diff", json!({})), &repo, "diff", "");
}

#[test]
fn odd_names_and_contents_round_trip() {
    let home = Home::new("");
    let repo = home.repo("app");
    let latin1 = toolbay_os::path_of(b"caf\xe9.txt");
    repo.write(latin1, b"d\xe9j\xe0\n");
    repo.commit(
        "first",
        &[
            ("größe.txt", "1\n"),
            ("[id].ts", "1\n"),
            ("i.ts", "1\n"),
            ("becomes-link", "1\n"),
            (".gitattributes", "*.ts -diff\n"),
        ],
    );
    repo.write(latin1, b"d\xe9j\xe0\nvu\n");
    ["größe.txt", "[id].ts", "i.ts"].iter().for_each(|name| repo.write(name, "2\n"));
    fs::remove_file(repo.path.join("becomes-link")).unwrap();
    symlink(home.root.join(".gitconfig"), repo.path.join("becomes-link")).unwrap();

    let window = &mut home.window(&repo);
    let quoted = r#""caf\351.txt""#;
    let status = window.data("git_status", json!({}));
    assert_eq!(
        column(&status["unstaged"], "path"),
        ["[id].ts", "becomes-link", quoted, "größe.txt", "i.ts"]
    );
    assert_eq!(status["unstaged"][1]["status"], "type_changed");
    let mut only = |file: &str| window.data("git_diff", json!({"file": file}))["files"].take();
    assert_eq!(column(&only(quoted), "patch"), ["@@ -1 +1,2 @@\n d\u{fffd}j\u{fffd}\n+vu\n"]);
    assert_eq!(column(&only("[id].ts"), "incomplete"), ["binary"]);
    assert!(!only("becomes-link").to_string().contains("Tester"), "a link was followed");
    window.data("git_add", json!({"files": [quoted, "[id].ts"]}));
    assert_eq!(repo.lines("diff --cached --name-only"), ["[id].ts", quoted]);
}

#[test]
fn large_results_are_bounded_and_say_how_to_go_on() {
    let home = Home::new("");
    let repo = home.repo("app");
    let long: String = (0..50_000).map(|n| format!("line {n}\n")).collect();
    (0..400).for_each(|n| repo.write(format!("many/{n:03}"), "x\n"));
    repo.commit("first", &[("long", &long), ("huge", &"x\n".repeat(5 << 20))]);
    (0..400).for_each(|n| repo.write(format!("many/{n:03}"), "yy\n"));
    let window = &mut home.window(&repo);

    assert_contains(&window.data("git_status", json!({}))["notes"], "100 more paths");
    let shown = window.data("git_show", json!({}));
    assert_eq!(column(&shown["files"], "incomplete")[..2], ["too large", "cut"]);
    assert_eq!(shown["files"][1]["additions"], 50_000);
    assert_contains(&shown["notes"], "202 more files are not listed. Give file");
    assert!(shown.to_string().len() < 100_000);
    assert_contains(&window.data("git_blame", json!({"file": "long"}))["notes"], "401-50000");
}

#[test]
fn the_projects_name_is_not_its_package_and_a_wrong_path_is_not_no_change() {
    let home = Home::new("");
    let repo = home.repo("shop");
    repo.commit(
        "first",
        &[("README.md", "1\n"), ("shop/main.py", "1\n"), ("run", "#!/bin/sh\ntrue\n")],
    );
    repo.write("README.md", "2\n");
    repo.script("run", "true");
    repo.git("mv shop/main.py shop/app.py");
    let window = &mut home.window(&repo);
    let diff = window.data("git_diff", json!({"repo": "shop", "file": "README.md"}));
    assert_eq!(column(&diff["files"], "path"), ["README.md"]);
    assert_eq!(window.data("git_diff", json!({"file": "run"}))["files"][0]["executable"], true);
    agreement::blame(window, &repo, "shop/app.py", "");
    for tool in ["git_diff", "git_log"] {
        window.call(tool, json!({"file": "*.md"})).fails_with("take no globs");
    }
    window.call("git_log", json!({"range_spec": "HEAD^!"})).fails_with("A..B");
}

#[test]
fn a_date_is_in_the_time_zone_of_the_window_that_asks() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("Start", &[]);
    // It is from 01:13 UTC on 15 November.
    assert_eq!(repo.git("log --format=%ct"), "1700010800");
    for (zone, count) in [("UTC", 1), ("EST5", 0), (":/usr/share/zoneinfo/America/Lima", 0)] {
        let mut serve = home.serve(&repo);
        serve.env("TZ", zone);
        let log = Client::start(serve).initialize().data("git_log", json!({"since": "2023-11-15"}));
        assert_eq!(log["commits"].as_array().unwrap().len(), count, "{zone}");
    }
}

#[test]
fn a_window_without_a_time_zone_does_not_get_that_of_the_window_that_started_the_daemon() {
    let home = Home::new("");
    let repo = home.repo("app");
    // It is from 01:13 UTC on 15 November, so the two zones disagree on its day.
    repo.commit("Start", &[]);
    let [after_one, after_the_other] = ["UTC", "EST5"].map(|zone| {
        home.run(&["daemon", "stop"]);
        succeed(home.toolbay(&["tools"]).env("TZ", zone));
        let mut serve = home.serve(&repo);
        serve.env_remove("TZ");
        Client::start(serve).initialize().data("git_log", json!({"since": "2023-11-15"}))
    });
    assert_eq!(after_one, after_the_other);
}
