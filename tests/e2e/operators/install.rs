//! `toolbay install`.

use std::fs;

use crate::support::*;

const CLIENTS: [(&str, &str, &str, &str); 7] = [
    ("cursor", ".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"),
    ("vscode", ".config/Code/User/mcp.json", ".vscode/mcp.json", "servers"),
    ("claude-code", ".claude.json", ".mcp.json", "mcpServers"),
    (
        "claude-desktop",
        ".config/Claude/claude_desktop_config.json",
        "../.config/Claude/claude_desktop_config.json",
        "mcpServers",
    ),
    ("codex", ".codex/config.toml", ".codex/config.toml", "mcp_servers"),
    ("zed", ".config/zed/settings.json", ".zed/settings.json", "context_servers"),
    ("gemini", ".gemini/settings.json", ".gemini/settings.json", "mcpServers"),
];

#[test]
fn each_entry_starts_a_server_on_the_workspace() {
    let home = Home::new("");
    let project = home.folder("app");
    for (client, of_user, of_project, key) in CLIENTS {
        for (file, option) in [
            (home.root.join(of_user), &[][..]),
            (project.join(of_project), &["--workspace", "app"]),
        ] {
            let before = fs::read(&file).ok();
            home.ok(&[&["install", client, "--dry-run"], option].concat());
            assert_eq!(fs::read(&file).ok(), before);
            home.ok(&[&["install", client], option].concat());
            let text = fs::read_to_string(&file).unwrap();
            let settings: Value = if client == "codex" {
                toml::from_str(&text).unwrap()
            } else {
                serde_json::from_str(&text).unwrap()
            };
            let entry = &settings[key]["toolbay"];

            // As the IDE would, which need not pass on any variable.
            let mut command = std::process::Command::new(entry["command"].as_str().unwrap());
            command.env_clear().envs(
                entry["env"]
                    .as_object()
                    .unwrap()
                    .iter()
                    .map(|(name, value)| (name, value.as_str().unwrap())),
            );
            command.args(entry["args"].as_array().unwrap().iter().map(|argument| {
                argument.as_str().unwrap().replace("${workspaceFolder}", project.to_str().unwrap())
            }));
            command.current_dir(&project);
            assert_eq!(Client::start(command).initialize().info()["project"], "app", "{client}");
        }
    }
}

#[test]
fn all_else_in_the_file_stays_however_it_was_saved() {
    let home = Home::new("");
    let json = "// Mine\n{\n\t\"theme\": \"é\", /* dark */\n\t\"big\": 1.10,\n\t\"context_servers\": {\n\t\t// Theirs\n\t\t\"other\": { \"command\": \"x\" },\n\t},\n}\n";
    let toml = "# Mine\nmodel = 'x' # this one\n\n[mcp_servers.other]\ncommand = 'x'\n\n[profiles.a]\nmodel = 'y'\n";
    for (client, file, text) in
        [("zed", ".config/zed/settings.json", json), ("codex", ".codex/config.toml", toml)]
    {
        for saved in [text.to_owned(), text.replace('\n', "\r\n"), format!("\u{feff}{text}")] {
            let file = home.root.join(file);
            write(&file, &saved);
            assert_eq!(
                [0, 1].map(|_| home.json(&["install", client])["changed"].take()),
                [true, false]
            );
            let installed = fs::read_to_string(&file).unwrap();
            assert!(
                saved.split_inclusive('\n').all(|line| installed.contains(line)),
                "{installed}"
            );
            home.ok(&["install", client, "--remove"]);
            assert_eq!(fs::read_to_string(&file).unwrap(), saved);
        }
    }
    let file = home.root.join(".codex/config.toml");
    write(&file, "[a]\n# b = 1\n[mcp_servers.toolbay]\ncommand = 'x'\n[c]\n");
    home.ok(&["install", "codex", "--remove"]);
    assert_eq!(fs::read_to_string(file).unwrap(), "[a]\n# b = 1\n[c]\n");

    let file = home.root.join(".cursor/mcp.json");
    write(
        &file,
        r#"{"mcpServers": {"toolbay": {"command": "old", "args": ["serve", "--workspace", "/x"], "env": {"KEY": "1"}, "disabled": true}}}"#,
    );
    home.ok(&["install", "cursor"]);
    let entry =
        serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap()["mcpServers"]["toolbay"]
            .take();
    assert_eq!(
        json!([entry["args"][2], entry["env"]["KEY"], entry["disabled"], entry["command"]]),
        json!(["/x", "1", true, env!("CARGO_BIN_EXE_toolbay")])
    );
}

#[test]
fn a_file_that_is_not_understood_is_left_alone() {
    let home = Home::new("");
    let file = home.root.join(".cursor/mcp.json");
    for (content, message) in [
        (&b"{\"a\": 1 \"b\": 2}"[..], "line 1"),
        (b"[]", "not a JSON object"),
        (b"{\"mcpServers\": []}", "mcpServers is not an object"),
        (b"{\"mcpServers\": {}, \"mcpServers\": {}}", "twice"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ] {
        write(&file, content);
        assert_contains(home.refused(&["install", "cursor"]), message);
        assert_eq!(fs::read(&file).unwrap(), content);
    }
    std::os::unix::fs::symlink(&file, home.folder("app").join(".mcp.json")).unwrap();
    assert_contains(
        home.refused(&["install", "claude-code", "--workspace", "app"]),
        "leads out of the project",
    );
}
