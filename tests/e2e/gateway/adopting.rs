//! `server adopt`, on files as IDEs and their users write them.

use std::io::Write;
use std::process::Stdio;

use super::*;

fn config_of(home: &Home) -> Value {
    toml::from_str(&home.config()).unwrap()
}

fn secret(home: &Home, value: &Value) -> String {
    let file = &config_of(home)["credentials"][value["credential"].as_str().unwrap()]["file"];
    fs::read_to_string(file.as_str().unwrap()).unwrap()
}

#[test]
fn servers_and_their_secrets_move_and_what_cannot_stays_with_its_reason() {
    let home = Home::new("");
    let notes = home.folder("notes");
    let servers = json!({
        "git": {
            "command": "absent",
            "args": ["--api-key", "hunter2-key", notes, "postgres://me:hunter2-db@localhost/app"],
            "env": {"GITHUB_TOKEN": "hunter2-token", "LEVEL": "debug", "OTHER": "${env:MY_OTHER}"},
        },
        "My Tracker": {"url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": "Bearer hunter2-bearer", "X-Team": "a"}},
        "old": {"type": "sse", "url": "http://127.0.0.1:1/sse"},
        "asks": {"command": "absent", "env": {"KEY": "${input:key}"}},
        "off": {"command": "absent", "disabled": true},
        "limited": {"command": "absent", "excludeTools": ["drop"]},
        "keyed": {"url": "http://127.0.0.1:1/?api_key=a"},
        "socket": {"url": "ws://127.0.0.1:1/"},
        "rooted": {"command": "python", "args": ["-m", "it"], "cwd": notes},
        "boxed": {"command": "docker", "args": ["run"]},
    });
    let file = home.root.join(".cursor/mcp.json");
    let original =
        format!("\u{feff}// mine\n{:#}\n", json!({"mcpServers": servers})).replace('\n', "\r\n");
    write(&file, &original);

    let before = snapshot(&home.root);
    let plan = home.ok(&["server", "adopt", "cursor", "--dry-run"]);
    assert_eq!(snapshot(&home.root), before);
    for part in [
        "becomes the server git_server",
        "older HTTP with SSE",
        "${input:key}",
        "switched off",
        "excludeTools",
        "--no-confine",
        "its url holds a secret",
        "need its cwd",
    ] {
        assert_contains(&plan, part);
    }
    let report = home.json(&["server", "adopt", "cursor"]);
    let edited = fs::read_to_string(&file).unwrap();
    assert!(
        [&plan, &report.to_string(), &edited, &home.config()]
            .iter()
            .all(|text| !text.contains("hunter2"))
    );
    assert_eq!(fs::read_to_string(report["backup"].as_str().unwrap()).unwrap(), original);
    let rest: Value =
        serde_json::from_str(edited.strip_prefix("\u{feff}// mine\r\n").unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(rest["mcpServers"].as_object().unwrap().keys()),
        ["old", "asks", "off", "limited", "keyed", "socket", "rooted", "boxed", "toolbay"]
    );

    let config = config_of(&home);
    let (local, remote) = (&config["servers"]["git_server"], &config["servers"]["my_tracker"]);
    let secrets = [&local["args"][1], &local["env"]["GITHUB_TOKEN"], remote]
        .map(|value| secret(&home, value));
    assert_eq!(secrets, ["hunter2-key", "hunter2-token", "hunter2-bearer"]);
    assert_eq!(
        (&local["env"]["LEVEL"], &remote["headers"]),
        (&json!("debug"), &json!({"X-Team": "a"}))
    );
    assert_eq!(config["credentials"]["git_server_other"]["env"], "MY_OTHER");
    assert_eq!(
        config["personas"]["developer"]["grants"]["git_server"],
        json!({"server": "write", "write": [notes], "http": [{"host": "*"}, {"host": "localhost:5432"}]})
    );

    // The same servers in a second IDE are the ones that it has.
    write(
        home.root.join(".claude.json"),
        json!({"mcpServers": {"git": servers["git"]}}).to_string(),
    );
    assert_contains(
        home.ok(&["server", "adopt", "claude-code"]),
        "is the server git_server already",
    );
    assert_eq!(config_of(&home), config);
    write(
        home.root.join(".claude.json"),
        json!({"mcpServers": {"git": servers["git"]}}).to_string(),
    );
    home.configure(&(home.config() + "\n[personas.devops.grants.git_server]\nserver = 'read'"));
    let personas = ["--persona", "reviewer", "--persona", "devops"];
    let plan = home.ok(&[&["server", "adopt", "claude-code"][..], &personas].concat());
    assert_contains(&plan, "reviewer will have all its tools");
    assert_contains(&plan, "It may write");
    let personas = &config_of(&home)["personas"];
    assert_eq!(personas["reviewer"]["add_modules"], json!(["git_server"]));
    assert_eq!(
        personas["devops"],
        json!({"add_modules": ["git_server"], "grants": {"git_server": {"server": "read"}}})
    );
    assert_contains(home.ok(&["server", "adopt", "cursor"]), "There is no server to adopt");
}

#[test]
fn only_a_server_that_cannot_be_confined_is_adopted_without() {
    let home = Home::new("");
    let servers = json!({"boxed": {"command": "/absent/docker"}, "plain": {"command": "absent"}});
    write(home.root.join(".cursor/mcp.json"), json!({"mcpServers": servers}).to_string());
    let plan = home.ok(&["server", "adopt", "cursor", "--no-confine"]);
    assert_eq!(plan.matches("all of your own authority").count(), 1);
    assert_eq!(
        config_of(&home)["servers"],
        json!({"boxed": {"command": "/absent/docker", "confine": false}, "plain": servers["plain"]})
    );
}

#[test]
fn each_ides_own_spelling_is_read() {
    let plain = json!({"command": "absent", "args": ["a"]});
    for (ide, file, text, expected) in [
        (
            "vscode",
            ".config/Code/User/mcp.json",
            r#"{"servers": {"it": {"type": "stdio", "command": "absent", "args": ["a"],},}}"#,
            plain.clone(),
        ),
        (
            "cursor",
            ".cursor/mcp.json",
            r#"{"mcpServers": {"it": {"command": "absent a"}}}"#,
            plain.clone(),
        ),
        (
            "zed",
            ".config/zed/settings.json",
            r#"{"context_servers": {"it": {"command": {"path": "absent", "args": ["a"]}, "settings": {}}}}"#,
            plain.clone(),
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"mcpServers": {"it": {"command": "absent", "args": ["."], "env": {"A": "$B"}}}}"#,
            json!({"command": "absent", "args": ["${workspaceFolder}"], "env": {"A": {"credential": "it_a"}}}),
        ),
        (
            "codex",
            ".codex/config.toml",
            "model = 'a'\n[mcp_servers.it]\nurl = 'http://127.0.0.1:1/'\nbearer_token_env_var = 'B'\ntool_timeout_sec = 600",
            json!({"url": "http://127.0.0.1:1/", "credential": "it_token", "timeout_ms": 600_000}),
        ),
    ] {
        let home = Home::new("");
        write(home.root.join(file), text);
        home.ok(&["server", "adopt", ide]);
        assert_eq!(config_of(&home)["servers"]["it"], expected, "{ide}");
        let edited = fs::read_to_string(home.root.join(file)).unwrap();
        assert!(
            edited.contains("toolbay")
                && !edited.contains("absent")
                && !edited.contains("127.0.0.1"),
            "{edited}"
        );
    }
}

#[test]
fn a_projects_entries_are_confirmed_one_by_one_and_keep_that_projects_paths() {
    let home = Home::new("");
    let entry =
        json!({"command": "absent", "args": ["./tools/server.py", "${workspaceFolder}/data"]});
    let project = home.folder("app");
    write(
        project.join(".mcp.json"),
        json!({"mcpServers": {"first": entry, "second": entry}}).to_string(),
    );
    let adopt = ["server", "adopt", "claude-code", "--workspace", "app"];
    assert_contains(home.ok(&adopt), "Nothing is changed");
    assert_eq!(home.config(), "");

    let mut asked = home
        .toolbay(&adopt)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    asked.stdin.take().unwrap().write_all(b"n\ny\n").unwrap();
    assert!(asked.wait().unwrap().success());
    let arguments = [project.join("tools/server.py"), project.join("data")];
    assert_eq!(
        config_of(&home)["servers"],
        json!({"second": {"command": "absent", "args": arguments}})
    );
    assert_contains(fs::read_to_string(project.join(".mcp.json")).unwrap(), "\"first\"");
}

#[test]
fn a_file_that_cannot_be_read_or_edited_is_left_alone() {
    let home = Home::new("");
    let file = home.root.join(".cursor/mcp.json");
    for (text, expected) in [
        (r#"{"mcpServers": {"a": "#, "cannot be read"),
        (r#"{"mcpServers": {"a": {"command": "b"}, "a": {"command": "c"}}}"#, "it has a twice"),
    ] {
        write(&file, text);
        assert_contains(home.refused(&["server", "adopt", "cursor"]), expected);
        assert_eq!(
            (fs::read_to_string(&file).unwrap(), home.config()),
            (text.into(), String::new())
        );
    }
}
