//! Apps: detecting, configuring, finding and searching them.

use std::fs;
use std::path::PathBuf;

use super::plant;
use crate::support::*;

fn monorepo(home: &Home) -> PathBuf {
    let root = home.repo("src/shop").path;
    plant(
        &root,
        &[
            ("services/auth-service/go.mod", "module auth\n"),
            ("services/auth-service/main.go", "// needle\n"),
            ("services/billing/package.json", "{}\n"),
            ("services/billing/src/index.js", "// needle\n"),
            ("handbook/intro.md", "needle\n"),
            ("deploy.sh", "# needle\n"),
        ],
    );
    root
}

#[test]
fn apps_are_detected_and_the_root_has_the_rest() {
    let home = Home::new("");
    let root = monorepo(&home);
    let mut window = home.window(&root);
    window.search(json!({"query": "needle"}));
    assert_eq!(
        window.data("workspace_list_roots", json!({})),
        json!({"roots": [".", "services/auth-service", "services/billing"]})
    );

    for (name, rel) in [
        ("Auth Service", "services/auth-service"),
        ("bill", "services/billing"),
        ("biling", "services/billing"),
        ("shop", "."),
    ] {
        assert_eq!(
            column(&window.data("workspace_find_app", json!({"name": name}))["matches"], "rel"),
            [rel]
        );
    }
    assert_eq!(
        column(
            &window.data("workspace_find_app", json!({"name": "services", "limit": 1}))["matches"],
            "name"
        )
        .len(),
        1
    );

    let billing = root.join("services/billing").display().to_string();
    for (app, expected) in [
        ("billing", &["services/billing/src/index.js"][..]),
        (&billing, &["services/billing/src/index.js"]),
        ("./services/auth-service/", &["services/auth-service/main.go"]),
        ("handbook", &["handbook/intro.md"]),
        (".", &["deploy.sh", "handbook/intro.md"]),
    ] {
        assert_eq!(
            column(&window.search(json!({"query": "needle", "app": app}))["items"], "path"),
            expected,
            "{app}"
        );
    }
    window
        .call("workspace_search_semantic", json!({"query": "a", "app": "biling"}))
        .fails_with("Did you mean services/billing?");
    window
        .call("workspace_search_semantic", json!({"query": "a", "app": ".."}))
        .fails_with("outside the workspace");

    plant(&root, &[("tools/cli/Cargo.toml", "")]);
    eventually("the new app is listed", || {
        window.data("workspace_list_roots", json!({})).to_string().contains("tools/cli")
    });
}

#[test]
fn configured_globs_need_no_project_file_and_apply_at_once() {
    let home = Home::new("");
    let mut window = home.window(monorepo(&home));
    window.search(json!({"query": "needle"}));
    home.configure("[[workspaces]]\npath = '~/src/shop'\napp_globs = ['./services/*', 'handbook/', 'gone']\nignore = ['**/billing/**']");
    assert_eq!(
        window.data("workspace_list_roots", json!({}))["roots"],
        json!(["handbook", "services/auth-service"])
    );
    window.expect_files(
        "needle",
        &["deploy.sh", "handbook/intro.md", "services/auth-service/main.go"],
    );
}

#[test]
fn search_names_the_roots_that_it_does_not_cover() {
    let home = Home::new("");
    let roots = [home.folder("a"), home.folder("b")].map(|root| root.display().to_string());
    let mut window =
        Client::start(home.serve(home.folder("c"))).with_roots(Some(roots.to_vec())).initialize();
    eventually("the roots have come", || {
        window.search(json!({"query": "a"}))["other_roots_not_served"] == json!(roots)
    });
}

#[test]
fn init_and_analyze_save_globs_and_keep_the_comments_and_the_pin() {
    let config = "# mine\n[[workspaces]]\npath = '~/src' # all of them\npersona = 'reviewer'\n";
    let home = Home::new(config);
    let root = monorepo(&home);
    let run = |arguments: &[&str]| home.json(&[arguments, &["--workspace", "src/shop"]].concat());
    let stored = || fs::read_to_string(home.toolbay.join("config.toml")).unwrap();

    assert_eq!(run(&["analyze", "--dry-run"])["app_globs"], json!([".", "services/*"]));
    assert_eq!(stored(), config);
    assert_eq!(run(&["init"])["saved"], true);
    assert!(stored().starts_with(config), "{}", stored());
    let mut window = home.window(&root);
    assert_eq!(
        window.data("workspace_list_roots", json!({}))["roots"],
        json!([".", "services/auth-service", "services/billing"])
    );
    window.call("persona_load", json!({"persona_name": "developer"})).fails_with("pinned");
    home.configure(&stored().replace("reviewer", "researcher"));
    assert_eq!(window.info()["persona"], "researcher");

    plant(&root, &[("tools/cli/Cargo.toml", "")]);
    eventually("the new app is detected", || {
        run(&["init"])["suggested"] == json!([".", "services/*", "tools/*"])
    });
    assert!(!stored().contains("tools"));
    assert_eq!(run(&["analyze"])["app_globs"], json!([".", "services/*", "tools/*"]));
    assert_eq!(
        (run(&["analyze"])["saved"].take(), stored().matches("[[workspaces]]").count()),
        (json!(false), 2)
    );

    home.configure("invalid");
    assert!(!home.run(&["init", "--workspace", "src/shop"]).status.success());
    assert_eq!(stored(), "invalid");
}
