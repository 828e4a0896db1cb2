//! IDE windows, and the IDEs' own files.

use std::fs;

use super::slashed;
use crate::support::*;

#[test]
fn two_windows_share_a_daemon_and_have_their_own_personas() {
    let home = Home::new("[[workspaces]]\npath = '~/live site'\npersona = 'reviewer'");
    let (app, live) = (home.folder("app"), home.folder("live site"));
    let mut developing = home.window(&app);
    // As VS Code spells it.
    let uri = slashed(&live).to_lowercase().replace(':', "%3A").replace(' ', "%20");
    let uri =
        if cfg!(windows) { format!("file:///{uri}") } else { format!("file://{}", live.display()) };
    let mut reviewing =
        Client::start(home.toolbay(&["serve"])).with_roots(Some(vec![uri])).initialize();

    for (window, folder, persona) in
        [(&mut developing, &app, "developer"), (&mut reviewing, &live, "reviewer")]
    {
        let info = window.info();
        assert_eq!([&info["workspace"], &info["persona"]], [&slashed(folder), persona]);
        assert_eq!(window.has_tool("git_commit"), persona == "developer");
    }
    reviewing.call("memory_write", json!({"key": "a", "content": "b: c"})).fails_with("reviewer");
    assert_eq!(home.json(&["daemon", "status"])["clients"], 2);
    assert_contains(home.refused(&["daemon", "run"]), "already running");

    home.configure("[[workspaces]]\npath = '~/app'\npersona = 'researcher'");
    developing.expect_list_change();
    assert_eq!(developing.info()["persona"], "researcher");
    developing.hang_up();
}

#[cfg(not(target_os = "linux"))]
#[test]
fn a_pin_holds_however_its_folder_is_spelled() {
    let home = Home::new("[[workspaces]]\npath = '~/LIVE'\npersona = 'reviewer'");
    let live = home.folder("Live").display().to_string();
    let mut spellings = vec![live.to_lowercase()];
    if cfg!(windows) {
        spellings.extend([format!(r"\\?\{live}"), format!("{live}. "), live.replace('\\', "/")]);
    }
    for spelling in spellings {
        let info = home.window(&spelling).info();
        assert_eq!([&info["project"], &info["persona"]], ["Live", "reviewer"], "{spelling}");
    }
}

#[test]
fn an_ides_entry_and_toolbays_files_go_where_the_system_keeps_them() {
    let home = Home::new("");
    let (apps, zed, config, data) = match std::env::consts::OS {
        "windows" => ("AppData/Roaming", "AppData/Roaming/Zed", "AppData/Roaming", "AppData/Local"),
        "macos" => ("Library/Application Support", ".config/zed", ".config", ".local/share"),
        _ => (".config", ".config/zed", ".config", ".local/share"),
    };
    for (ide, file) in [
        ("vscode", format!("{apps}/Code/User/mcp.json")),
        ("claude-desktop", format!("{apps}/Claude/claude_desktop_config.json")),
        ("zed", format!("{zed}/settings.json")),
        ("cursor", ".cursor/mcp.json".into()),
    ] {
        home.ok(&["install", ide]);
        assert_contains(fs::read_to_string(home.root.join(file)).unwrap(), "\"serve\"");
    }

    write(home.root.join(config).join("toolbay/config.toml"), "default_persona = 'devops'");
    share(
        &home.toolbay.join("cache/plugins-v1"),
        &home
            .folder(if cfg!(windows) { "AppData/Local/toolbay/cache" } else { ".cache/toolbay" })
            .join("plugins-v1"),
    );
    let run =
        |arguments: &[&str]| home.toolbay(arguments).env_remove("TOOLBAY_HOME").output().unwrap();
    let written = run(&["call", "memory_write", r#"{"key": "a", "content": "b: c"}"#]);
    let info = run(&["call", "session_info"]);
    run(&["daemon", "stop"]);
    assert!(written.status.success(), "{written:?}");
    assert_contains(String::from_utf8_lossy(&info.stdout), "devops");
    assert!(home.root.join(data).join("toolbay/data/memory").is_dir());
}
