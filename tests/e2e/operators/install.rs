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
    symlink(&file, home.folder("app").join(".mcp.json")).unwrap();
    assert_contains(
        home.refused(&["install", "claude-code", "--workspace", "app"]),
        "leads out of the project",
    );
}

#[test]
fn a_users_entry_in_vs_code_does_not_depend_on_one_open_folder() {
    let home = Home::new("");
    assert_eq!(home.json(&["install", "vscode"])["entry"]["args"], json!(["serve"]));
    let released =
        json!({"command": program(), "args": ["serve", "--workspace", "${workspaceFolder}"]});
    write(
        home.root.join(".config/Code/User/mcp.json"),
        json!({"servers": {"toolbay": released}}).to_string(),
    );
    assert_contains(home.json(&["doctor"]), "starts only in a window with one folder");
    assert_eq!(home.json(&["install", "vscode"])["entry"]["args"], json!(["serve"]));
}

#[test]
fn codex_and_gemini_are_told_to_pass_on_the_agent_the_proxies_and_the_credentials() {
    let home = Home::new("");
    let (codex, gemini) =
        (home.root.join(".codex/config.toml"), home.root.join(".gemini/settings.json"));
    write(
        &codex,
        "[mcp_servers.toolbay]\nenv_vars = ['MINE', { name = 'NO_PROXY', source = 'local' }]\n",
    );
    write(
        &gemini,
        r#"{"mcpServers": {"toolbay": {"env": {"HTTPS_PROXY": "http://mine.example"}}}}"#,
    );
    let install =
        || ["codex", "gemini"].map(|client| home.json(&["install", client])["changed"].take());
    install();
    home.configure("[credentials.jira]\nscheme = 'bearer'\nenv = 'JIRA_TOKEN'");
    assert_eq!(
        home.json(&["doctor"]).to_string().matches("does not pass on JIRA_TOKEN.").count(),
        2
    );
    assert_eq!([install(), install()], [[true; 2], [false; 2]]);

    let written = fs::read_to_string(codex).unwrap();
    assert_contains(
        &written,
        r#"['MINE', { name = 'NO_PROXY', source = 'local' }, "SSH_AUTH_SOCK", "#,
    );
    assert!(
        written.contains("JIRA_TOKEN") && written.matches("NO_PROXY").count() == 1,
        "{written}"
    );
    let settings: Value = serde_json::from_slice(&fs::read(gemini).unwrap()).unwrap();
    let variables = &settings["mcpServers"]["toolbay"]["env"];
    assert_eq!(
        ["SSH_AUTH_SOCK", "JIRA_TOKEN", "HTTPS_PROXY"].map(|name| variables[name].clone()),
        ["$SSH_AUTH_SOCK", "$JIRA_TOKEN", "http://mine.example"]
    );
}

#[test]
fn install_and_doctor_say_when_a_host_has_not_trusted_the_folder() {
    let home = Home::new("");
    let app = home.repo("app").path.display().to_string();
    for (client, file, trusting) in [
        (
            "claude-code",
            ".claude.json",
            json!({"projects": {&app: {"hasTrustDialogAccepted": true}}}).to_string(),
        ),
        ("codex", ".codex/config.toml", format!("[projects.'{app}']\ntrust_level = 'trusted'")),
        (
            "gemini",
            ".gemini/trustedFolders.json",
            json!({"/": "DO_NOT_TRUST", format!("{app}/src"): "TRUST_PARENT"}).to_string(),
        ),
    ] {
        let said = || {
            let commands: [&[&str]; 2] = [&["install", client], &["doctor"]];
            commands.map(|command| {
                let output = home.run(&[command, &["--workspace", "app"]].concat());
                String::from_utf8(output.stdout)
                    .unwrap()
                    .contains(&format!("has not trusted {app}"))
            })
        };
        assert_eq!(said(), [true; 2], "{client}");
        write(home.root.join(file), trusting);
        assert_eq!(said(), [false; 2], "{client}");
    }
}
