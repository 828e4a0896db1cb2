//! Which workspace a client gets.

use std::path::Path;

use crate::support::*;

fn workspace_of(client: Client) -> String {
    client.initialize().info()["workspace"].as_str().unwrap().to_owned()
}

fn uri(folder: &Path) -> String {
    format!("file://{}", folder.display())
}

#[test]
fn every_spelling_of_a_root_is_the_same_workspace() {
    let home = Home::new("");
    let folder = home.folder("my app #1");
    symlink(&folder, home.root.join("link")).unwrap();
    let (bare, escaped) =
        (folder.display().to_string(), format!("{}/my%20app%20%231", home.root.display()));
    for root in [
        format!("file://{escaped}"),
        format!("file://{escaped}/"),
        format!("file://localhost{escaped}"),
        uri(&folder),
        uri(&home.root.join("link")),
        escaped.clone(),
        bare.clone(),
    ] {
        let client = Client::start(home.toolbay(&["serve"])).with_roots(Some(vec![root.clone()]));
        assert_eq!(workspace_of(client), bare, "{root}");
    }
}

#[test]
fn the_first_signal_that_names_a_folder_wins() {
    let home = Home::new("");
    let [flag, root, claude, cursor, working] =
        ["flag", "root", "claude", "cursor", "working"].map(|name| home.folder(name));
    for (given, expected) in [&flag, &root, &claude, &cursor, &working].into_iter().enumerate() {
        let mut command = if given == 0 { home.serve(&flag) } else { home.toolbay(&["start"]) };
        command.current_dir(&working);
        if given <= 2 {
            command.env("CLAUDE_PROJECT_DIR", &claude);
        }
        if given <= 3 {
            command
                .env("WORKSPACE_FOLDER_PATHS", format!("{},{}", cursor.display(), flag.display()));
        }
        let mut roots = vec!["https://example.com/".into(), uri(&home.root.join("gone"))];
        roots.extend((given <= 1).then(|| uri(&root)));
        assert_eq!(
            Path::new(&workspace_of(Client::start(command).with_roots(Some(roots)))),
            expected
        );
    }
}

#[test]
fn a_client_that_never_answers_for_its_roots_is_served_anyway() {
    let home = Home::new("");
    let mut command = home.toolbay(&["serve"]);
    command.current_dir(home.folder("working"));
    assert_eq!(
        Path::new(&workspace_of(Client::start(command).with_roots(None))),
        home.root.join("working")
    );
}

#[test]
fn the_home_folder_and_the_root_are_no_workspace() {
    let home = Home::new("");
    home.repo("");
    for folder in [&home.root, Path::new("/")] {
        let mut command = home.toolbay(&["serve"]);
        command.current_dir(folder);
        let mut client = Client::start(command).initialize();
        let info = client.info();
        assert_eq!((&info["workspace"], &info["branch"]), (&json!("default"), &Value::Null));
        assert!(!client.has_tool("git_status"));
        client.call("git_status", json!({})).fails_with("--workspace DIR");
    }
}

#[test]
fn an_unexpanded_variable_is_ignored_with_a_warning() {
    let home = Home::new("");
    let folder = home.folder("app");
    let mut client = Client::start(home.serve("${workspaceFolder}"))
        .with_roots(Some(vec![uri(&folder)]))
        .initialize();
    let info = client.info();
    assert_eq!(info["workspace"], json!(folder));
    assert_contains(&info["warnings"][0], "did not fill in the variable");
}

#[test]
fn a_second_client_leaves_the_first_where_it_was() {
    let home = Home::new("");
    let (a, b) = (home.folder("a"), home.folder("b"));
    let open = |roots: &[&Path]| {
        let roots = roots.iter().map(|root| uri(root)).collect();
        Client::start(home.toolbay(&["serve"])).with_roots(Some(roots)).initialize()
    };
    let mut first = open(&[&a]);
    let before = first.info();
    let second = open(&[&b, &a]).info();
    assert_eq!([&second["workspace"], &second["roots"][1]["workspace"]], [&json!(b), &json!(a)]);
    assert_eq!(first.info(), before);
    first.expect_silence();
}

#[test]
fn a_client_that_changes_its_roots_changes_its_workspace() {
    let home = Home::new("[[workspaces]]\npath = '~/b'\npersona = 'reviewer'");
    let (a, b) = (home.folder("a"), home.folder("b"));
    let mut client =
        Client::start(home.toolbay(&["serve"])).with_roots(Some(vec![uri(&a)])).initialize();
    assert!(client.has_tool("git_commit"));
    client.roots = Some(vec![uri(&b)]);
    client.notify("notifications/roots/list_changed", json!({}));
    client.expect_list_change();
    assert_eq!(client.info()["workspace"], json!(b));
    assert!(!client.has_tool("git_commit"));
}

#[test]
fn two_folders_of_one_name_are_two_projects_for_good() {
    let home = Home::new("[[workspaces]]\npath = '~/work/server'\nproject = 'backend'");
    let folders =
        ["work/api", "play/api", "work/server", "play/backend"].map(|name| home.folder(name));
    let project =
        |folder: &Path| home.window(folder).info()["project"].as_str().unwrap().to_owned();
    let projects = folders.each_ref().map(|folder| project(folder));
    assert_eq!((&*projects[0], &*projects[2]), ("api", "backend"));
    assert!(projects[1].starts_with("api-") && projects[3].starts_with("backend-"), "{projects:?}");

    home.run(&["daemon", "stop"]);
    assert_eq!(project(&folders[1]), projects[1]);
}

#[test]
fn only_a_real_linked_worktree_inherits_the_main_checkouts_entry() {
    let home = Home::new(
        "default_persona = 'researcher'\n[[workspaces]]\npath = '~/main'\npersona = 'developer'\nproject = 'shop'",
    );
    let main = home.repo("main");
    main.commit("first", &[("a", "1")]);
    assert_eq!(home.window(home.folder("linked")).info()["persona"], "researcher");
    main.git("worktree add --quiet -b side ../linked");
    let info = home.window(home.root.join("linked")).info();
    assert_eq!(
        [&info["persona"], &info["project"], &info["branch"]],
        ["developer", "shop", "side"]
    );

    std::fs::copy(home.root.join("linked/.git"), home.folder("copy").join(".git")).unwrap();
    let info = home.window(home.root.join("copy")).info();
    assert_eq!([&info["persona"], &info["project"]], ["researcher", "copy"]);
}
