//! `plugin sync`, `update` and `push`, and signing in to a registry.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use super::*;
use crate::support::web::{Web, response};

#[test]
#[ignore = "needs Debian's docker-registry"]
fn a_second_home_gets_the_same_tools_and_limits_from_a_registry_and_a_policy() {
    let first = member("# Nothing yet", "");
    let registry = Registry::start(&first);
    let mut policy = "default_persona = 'team'\n[personas.team]\nmodules = ['git', 'echo', 'files']
        deny_paths = ['*.secret']\ndeny_tools = ['list_dir']\ngrants.files.read = ['.']\n"
        .to_owned();
    for name in ["echo", "files"] {
        registry.push(&first, &guest(name), &format!("team/{name}:1"));
        let (address, digest) = (&registry.address, digest_of(name));
        policy +=
            &format!("[plugins.{name}]\nsource = '{address}/team/{name}:1'\ndigest = '{digest}'\n");
    }
    write(first.root.join("team/policy.toml"), &policy);
    assert_contains(first.ok(&["plugin", "sync"]), "Fetched files");
    // A tag that has moved changes nothing.
    registry.push(&first, &guest("files"), "team/echo:1");

    let widening =
        "[personas.team]\ndeny_tools = []\ndeny_paths = ['!*.secret']\ngrants.files.write = ['.']";
    let second = member(&policy, widening);
    assert_contains(warnings(&second), "run `toolbay plugin sync`");
    second.ok(&["plugin", "sync"]);
    assert_contains(second.ok(&["plugin", "sync"]), "echo is here already");
    assert_contains(second.refused(&["plugin", "update", "echo"]), "is set by the policy");

    let [tools, same] = [&first, &second].map(|home| {
        assert!(echoes(home));
        plant(&home.folder("app"), &[("a.secret", "hidden"), ("a.txt", "open")]);
        let mut window = home.window(home.folder("app"));
        assert_eq!(window.call("read_file", json!({"path": "a.txt"})).ok().text(), "open");
        window.call("read_file", json!({"path": "a.secret"})).fails_with("deny_paths");
        window.call("list_dir", json!({"path": "."})).fails_with("policy.toml decides this");
        assert!(!window.has_tool("write_file"));
        window.tools()
    });
    assert_eq!(tools, same);
}

#[test]
#[ignore = "needs Debian's docker-registry"]
fn each_digest_that_push_prints_adds_from_a_registry_and_the_layout_is_whole() {
    let home = Home::new("");
    let registry = Registry::start(&home);
    let (pushed, address) =
        (registry.push(&home, &guest("echo"), "team/echo:1"), &registry.address);
    let manifest = pushed.split_once('@').unwrap().1;
    for digest in [manifest, &digest_of("echo")] {
        home.ok(&["plugin", "add", &format!("{address}/team/echo@{digest}")]);
        assert!(echoes(&home));
        home.ok(&["plugin", "remove", "echo"]);
    }
    let stored = |digest: &str| -> Value {
        let hex = digest.trim_start_matches("sha256:");
        let file = format!("docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]);
        serde_json::from_slice(&fs::read(registry.storage.join(file)).unwrap()).unwrap()
    };
    let config = stored(stored(manifest)["config"]["digest"].as_str().unwrap());
    assert!(config["created"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    assert_contains(&config["component"]["imports"], "wasi:io/");
    assert_contains(&config["component"]["exports"], "toolbay:plugin/tools@");
}

#[test]
#[ignore = "needs Debian's docker-registry"]
fn an_update_from_a_registry_shows_what_has_changed_before_it_asks() {
    let home = Home::new("");
    let registry = Registry::start(&home);
    // Its manifest is a text in the component, so one of the same length makes another version.
    let original = fs::read(guest("files")).unwrap();
    let version = |changes: &[(&str, &str)]| {
        let mut bytes = original.clone();
        for (old, new) in changes {
            let places = Vec::from_iter(memchr::memmem::find_iter(&bytes, old));
            assert!(!places.is_empty(), "{old}");
            places.iter().for_each(|at| bytes[*at..at + old.len()].copy_from_slice(new.as_bytes()));
        }
        write(home.root.join("version.wasm"), bytes);
        registry.push(&home, &home.root.join("version.wasm"), "team/files:1")
    };
    let pushed =
        version(&[("list_dir", "list_old"), ("Returns the content", "Skims a few letters")]);
    home.ok(&["plugin", "add", &pushed]);
    assert_contains(home.ok(&["plugin", "update"]), "files is up to date");
    version(&[]);

    let update = |answer: &str| {
        let mut command = home.toolbay(&["plugin", "update", "files"]);
        let mut running = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        running.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
        String::from_utf8(running.wait_with_output().unwrap().stdout).unwrap()
    };
    let (before, declined) = (home.config(), update("n\n"));
    for line in ["- tool list_old", "+ tool list_dir", "~ tool read_file, description: \"Skims"] {
        assert_contains(&declined, line);
    }
    assert_eq!(home.config(), before);
    assert_contains(update("y\ny\ny\n"), "files is updated");
    assert_contains(home.config(), &digest_of("files"));
    assert!(!home.config().contains("grants"), "what was withheld stays so");
}

#[test]
fn an_identity_token_is_exchanged_for_the_registrys_own() {
    let service = Web::serving(|_| response("200 OK", r#"{"access_token": "exchanged"}"#));
    let challenge = format!(
        "401 No\r\nwww-authenticate: Bearer realm=\"{}/token\",service=\"it\"",
        service.url
    );
    let registry = Web::serving(move |request| match request.header("authorization") {
        Some("Bearer exchanged") => response("404 Not Found", ""),
        _ => response(&challenge, ""),
    });
    let (home, address) = (Home::new(""), format!("127.0.0.1:{}", registry.port));
    let stored = json!({"auths": {&address: {"identitytoken": "refresh"}}});
    write(home.root.join(".docker/config.json"), stored.to_string());
    home.refused(&["plugin", "inspect", &format!("{address}/team/echo:1")]);

    let form = String::from_utf8(service.requests()[0].body.clone()).unwrap();
    assert_contains(&form, "grant_type=refresh_token&refresh_token=refresh");
    assert_contains(&form, "service=it&scope=repository%3Ateam%2Fecho%3Apull");
    let last = registry.requests().pop().unwrap();
    assert_eq!(last.target(), "/v2/team/echo/manifests/1");
    assert_eq!(last.header("authorization"), Some("Bearer exchanged"));
}
