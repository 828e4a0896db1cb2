//! Which files are searched.

use super::plant;
use crate::support::*;

#[test]
fn gitignore_is_gits_on_the_first_scan_and_on_updates() {
    let home = Home::new("");
    let repo = home.repo("app");
    let rules = [
        (".gitignore", "plugins/*\n!plugins/app\n*.tmp\n/build\n"),
        ("src/.gitignore", "!kept.tmp\n"),
        (".git/info/exclude", "*.mine\n"),
    ];
    plant(&repo.path, &rules);
    let folders = [
        "",
        "plugins/",
        "plugins/app/",
        "plugins/other/",
        "build/",
        "src/",
        "src/build/",
        ".github/",
    ];
    let add = |round: &str| {
        for (folder, name) in folders
            .iter()
            .flat_map(|folder| ["a.py", "a.tmp", "kept.tmp", "a.mine"].map(|name| (folder, name)))
        {
            repo.write(format!("{folder}{round}{name}"), "needle\n");
        }
    };
    let unignored = || repo.lines("grep --untracked --files-with-matches needle");
    add("");
    let mut window = home.window(&repo);
    let mut agree = || {
        window.expect_files("needle", &unignored().iter().map(String::as_str).collect::<Vec<_>>())
    };
    agree();
    add("new/");
    agree();
    repo.write(".gitignore", "src/\n*.tmp\n");
    agree();
}

#[test]
fn outside_git_a_gitignore_counts_unless_it_ignores_everything() {
    let home = Home::new("");
    for (name, rules, expected) in
        [("some", "out/\n", &["src/a.c"][..]), ("all", "/*\n!/debian/\n", &["out/b.c", "src/a.c"])]
    {
        let root = home.folder(name);
        plant(&root, &[(".gitignore", rules), ("src/a.c", "needle"), ("out/b.c", "needle")]);
        home.window(&root).expect_files("needle", expected);
    }
}

#[test]
fn binaries_logs_links_and_ignored_globs_are_left_out() {
    let home = Home::new(
        "[[workspaces]]\npath = '~/app'\nignore = ['**/fixtures/**', '*.csv', 'docs/old/']",
    );
    let root = home.folder("app");
    let left_out = "run.log run.log.1 Cargo.lock a.min.js fixtures/a x/fixtures/a x/a.csv docs/old/a env/a target/a";
    left_out
        .split(' ')
        .chain(["kept", "docs/kept"])
        .for_each(|path| write(root.join(path), "needle\n"));
    plant(
        &root,
        &[
            ("blob", "needle\0"),
            ("env/pyvenv.cfg", ""),
            ("target/CACHEDIR.TAG", ""),
            ("../outside/a", "needle"),
        ],
    );
    symlink("../outside", root.join("folder")).unwrap();
    symlink("../outside/a", root.join("file")).unwrap();
    assert!(home.command("mkfifo").arg(root.join("pipe")).status().unwrap().success());
    home.window(&root).expect_files("needle", &["docs/kept", "kept"]);
}

#[test]
fn a_very_large_file_is_found_by_its_head_and_signatures() {
    let home = Home::new("");
    let filler = "    filler();\n".repeat(50_000);
    plant(
        &home.folder("app"),
        &[(
            "big.c",
            &format!(
                "/* register maps */\n{filler}int reset_device(void)\n{{\n    buried();\n}}\n"
            ),
        )],
    );
    let mut window = home.window(home.root.join("app"));
    assert_eq!(
        [window.files_with("register maps").len(), window.files_with("buried").len()],
        [1, 0]
    );
    let hit = &window.search(json!({"query": "reset_device"}))["items"][0];
    assert_eq!(hit["end_line"], 50_002);
    assert_contains(&hit["preview"], "int reset_device(void)");
}

#[test]
#[cfg(target_os = "linux")]
fn node_modules_is_neither_walked_nor_watched() {
    use std::fs;
    let home = Home::new("");
    let root = home.folder("app");
    plant(&root, &[("src/a.js", "needle\n")]);
    for package in 0..500 {
        let folder = home.folder(&format!("app/node_modules/p{package}"));
        write(folder.join("index.js"), "needle\n");
        (1..200).for_each(|n| {
            fs::hard_link(folder.join("index.js"), folder.join(format!("{n}.js"))).unwrap()
        });
    }
    assert_eq!(home.window(&root).search(json!({"query": "needle"}))["index"]["files_read"], 1);
    let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", home.daemon().unwrap())).unwrap();
    let details: String =
        descriptors.filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok()).collect();
    // The root, `src`, and a folder of the index's own.
    assert_eq!(details.matches("inotify wd:").count(), 3);
}

#[test]
fn what_a_persona_may_not_see_is_gone_from_the_very_next_answer() {
    let home = Home::new(
        "[personas.reviewer]\ndeny_paths = ['payroll/']\n[personas.devops.grants.workspace]\nread = ['ops']",
    );
    let root = home.folder("app");
    for path in [".env", "payroll/rates.py", "payroll/package.json", "ops/run.sh", "main.py"] {
        write(root.join(path), "needle\n");
    }
    let mut window = home.window(&root);
    let everything = ["main.py", "ops/run.sh", "payroll/package.json", "payroll/rates.py"];
    for (persona, visible) in [("reviewer", &everything[..2]), ("devops", &everything[1..2])] {
        window.data("persona_load", json!({"persona_name": "developer"}));
        window.expect_files("needle", &everything);
        window.data("persona_load", json!({"persona_name": persona}));
        let mut found = column(
            &window.data("workspace_search_semantic", json!({"query": "needle"}))["items"],
            "path",
        );
        found.sort();
        assert_eq!(found, visible);
        assert!(!window.data("workspace_list_roots", json!({})).to_string().contains("payroll"));
        window
            .call("workspace_search_semantic", json!({"query": "needle", "app": "payroll"}))
            .fails_with("no app payroll");
    }
}

#[test]
fn nothing_is_indexed_without_the_module_a_window_or_a_project() {
    let home = Home::new(
        "[personas.reviewer]\nremove_modules = ['workspace']\n[[workspaces]]\npath = '~/pinned'\npersona = 'reviewer'",
    );
    let mut pinned = home.window(home.folder("pinned"));
    pinned.call("workspace_search_semantic", json!({"query": "a"})).fails_with("module workspace");
    assert_contains(
        String::from_utf8_lossy(&home.run(&["index", "--workspace", "pinned"]).stderr),
        "module workspace",
    );
    let mut homeless = Client::start(home.toolbay(&["serve"])).initialize();
    homeless.call("workspace_search_semantic", json!({"query": "a"})).fails_with("--workspace DIR");
    home.window(&home.root).info();
    home.folder("passing");
    home.json(&["call", "session_info", "--workspace", "passing"]);
    assert!(!home.toolbay.join("cache/search-v1/indexes").exists());

    // An open window's workspace is indexed as soon as it is allowed.
    home.configure("");
    eventually("indexing has begun", || home.toolbay.join("cache/search-v1/indexes").exists());
}
