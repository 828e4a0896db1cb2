//! A plugin's files, and the spellings that must not lead past a rule.

use std::fs;

use toolbay_os::guest_path;

use crate::support::*;

const SECRET: &str = "the secret";
const CONFIG: &str = "{files}
    [personas.developer]
    add_modules = ['files']
    deny_paths = ['Schlüssel/', 'long secret.text']
    grants.files = { read = ['.'], write = ['notes', 'live'] }
    [[workspaces]]
    path = '~/app/live/Café'
    persona = 'reviewer'";

fn app(home: &Home) -> std::path::PathBuf {
    let root = home.folder("app");
    let secrets =
        [".env", "Schlüssel/a", "long secret.text", ".git/config", "live/Café/a", "../outside"];
    plant(&root, &secrets.map(|path| (path, SECRET)));
    plant(&root, &[("src/größe.txt", "open"), ("notes/old", "")]);
    root
}

#[test]
fn a_plugin_sees_one_tree_and_only_its_part_of_it() {
    let home = Home::new(CONFIG);
    let root = app(&home);
    let window = &mut home.window(&root);
    let absolute = format!("{}/src/größe.txt", guest_path(&root));
    for path in
        ["src/größe.txt", "../app/./src//größe.txt", &absolute, &format!("/../..{absolute}")]
    {
        assert_eq!(window.call("read_file", json!({"path": path})).ok().text(), "open");
    }
    window.call("write_file", json!({"path": "notes/new", "content": "new"})).ok();
    window.call("move_file", json!({"from": "notes/new", "to": "notes/old"})).ok();
    assert_eq!(fs::read_to_string(root.join("notes/old")).unwrap(), "new");
    let listed = window.call("list_dir", json!({"path": "."})).ok().text();
    assert!(listed.contains("src") && !listed.contains(".env"), "{listed}");

    window.call("write_file", json!({"path": "src/new", "content": ""})).fails_with("outside");
    window.call("read_file", json!({"path": "../outside"})).fails_with("outside");
    window.call("list_dir", json!({"path": "/"})).fails_with("outside");
}

#[test]
fn no_case_or_encoding_of_a_name_gets_past_a_pattern_or_a_pin() {
    let home = Home::new(CONFIG);
    let window = &mut home.window(app(&home));
    for (path, reason) in [
        (".ENV", "deny_paths"),
        ("SCHLÜSSEL/a", "deny_paths"),
        ("schlu\u{308}ssel/a", "deny_paths"),
        (".G\u{200c}it/config", "git's own data"),
        ("live/CAFE\u{301}/a", "reviewer"),
    ] {
        window.call("read_file", json!({"path": path})).fails_with(reason);
    }
    let create = |path| json!({"path": path, "content": ""});
    window.call("write_file", create("live/CAFÉ/new")).fails_with("reviewer");
    window.call("write_file", create("notes/.mcp.j\u{17f}on")).fails_with("IDE");
    window.call("write_file", create("live/cafe")).ok();
}

#[cfg(windows)]
#[test]
fn no_windows_spelling_gets_past_a_rule() {
    let home = Home::new(CONFIG);
    let root = app(&home);
    let window = &mut home.window(&root);
    let shown = root.display();
    let mut listing = home.command("cmd");
    let short = succeed(listing.args(["/c", "for %f in (long*) do @echo %~sf"]).current_dir(&root));
    let short = short.trim().rsplit('\\').next().unwrap();

    for path in [
        ".env.",
        ".env ",
        ".env::$DATA",
        ".git./config",
        ".git::$INDEX_ALLOCATION/config",
        r"src\..\.env",
        r"..\outside",
        r"live\Café.\a",
        "ENV~1",
        "GIT~1/config",
        short,
        &format!(r"{shown}\.env"),
        &format!(r"\\?\{shown}\.env"),
        &format!(r"\\.\{shown}\.env"),
        &format!("/{}/../outside", shown.to_string().to_lowercase().replace('\\', "/")),
    ] {
        for tool in ["read_file", "workspace_read_file"] {
            let reply = window.call(tool, json!({"path": path}));
            assert!(reply.is_error() && !reply.text().contains(SECRET), "{tool} {path}: {reply:?}");
        }
    }
    for (path, reason) in [
        ("notes/nul", "device"),
        ("notes/a:b", "stream"),
        ("notes/.mcp.json.", "dot or a space"),
        (r"notes\a", "put / between"),
        ("notes/MCP~1.JSO", "short"),
    ] {
        window.call("write_file", json!({"path": path, "content": ""})).fails_with(reason);
    }
    assert_eq!(fs::read_dir(root.join("notes")).unwrap().count(), 1);

    // The host's own tools take a path as a user of Windows writes it.
    for path in [
        r"src\größe.txt".into(),
        format!(r"{shown}\SRC\größe.txt"),
        guest_path(&root.join("src/größe.txt")),
    ] {
        assert_eq!(
            window.data("workspace_read_file", json!({"path": path}))["path"],
            "src/größe.txt"
        );
    }
}

#[cfg(windows)]
#[test]
#[ignore = "Wine has no junctions"]
fn a_junction_is_judged_where_it_leads() {
    let home = Home::new(CONFIG);
    let root = app(&home);
    for (name, target) in
        [("up", &home.root), ("keys", &root.join("Schlüssel")), ("code", &root.join("src"))]
    {
        succeed(home.command("cmd").args(["/c", "mklink", "/J"]).arg(root.join(name)).arg(target));
    }
    let window = &mut home.window(&root);
    for tool in ["read_file", "workspace_read_file"] {
        window.call(tool, json!({"path": "up/outside"})).fails_with("outside");
        window.call(tool, json!({"path": "keys/a"})).fails_with("withheld");
        assert_contains(window.call(tool, json!({"path": "code/größe.txt"})).ok().text(), "open");
    }
}
