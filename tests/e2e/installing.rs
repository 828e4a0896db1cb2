//! `toolbay plugin add`, `remove`, `list`, `inspect` and `push`, and replacing a plugin that is in use.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::support::*;

fn place(home: &Home, name: &str, file: &str) -> String {
    fs::copy(guest(name), home.root.join("staged")).unwrap();
    fs::rename(home.root.join("staged"), home.root.join(file)).unwrap();
    home.root.join(file).display().to_string()
}

/// Returns the questions.
fn add(home: &Home, arguments: &[&str], answers: &str) -> String {
    let mut adding = home
        .toolbay(&["plugin", "add"])
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    adding.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
    let output = adding.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn add_grants_only_what_is_confirmed_and_an_update_gets_no_more() {
    let before = "# Mine\n[personas.developer] # too\nmax_listed_tools = 99\n";
    let home = Home::new(before);
    let mut window = home.window(home.folder("app"));
    let offered = |window: &mut Client| {
        home.ok(&["tools"]);
        ["echo", "read_file", "write_file"].map(|name| window.has_tool(name))
    };
    let file = place(&home, "echo", "mine.wasm");
    assert_eq!(add(&home, &[&file, "--name", "mine"], ""), "");
    assert_eq!(offered(&mut window), [true, false, false]);

    place(&home, "files", "mine.wasm");
    assert_eq!(offered(&mut window), [false; 3]);
    assert_contains(
        add(&home, &[&file, "--name", "mine"], ""),
        "May mine read the workspace's files, under the persona developer?",
    );
    assert_eq!(offered(&mut window), [false; 3]);
    add(&home, &[&file], "y\nn\n");
    assert_eq!(offered(&mut window), [false, true, false]);
    assert!(!add(&home, &[&file, "--name", "mine"], "YES\n").contains("read"));
    assert_eq!(offered(&mut window), [false, true, true]);

    let inspected = home.json(&["plugin", "inspect", "mine"]);
    assert_eq!(
        (&inspected["needs"], &inspected["digest"]),
        (
            &json!({"files": "write"}),
            &json!(format!("sha256:{}", toolbay_policy::digest(fs::read(&file).unwrap())))
        )
    );
    assert_eq!(
        home.json(&["plugin", "list"])["plugins"].as_array().unwrap().last().unwrap()["personas"],
        json!(["developer"])
    );
    home.ok(&["plugin", "remove", "mine"]);
    assert!(
        home.config().starts_with(before)
            && !home.config().contains("mine")
            && fs::exists(file).unwrap(),
        "{}",
        home.config()
    );
    assert_eq!(offered(&mut window), [false; 3]);
}

#[test]
fn a_need_of_any_host_is_narrowed_and_its_terms_can_be_changed() {
    let home = Home::new("[credentials.forge]\nscheme = 'bearer'\nenv = 'TOKEN'\n");
    let file = place(&home, "issues", "issues.wasm");
    assert_contains(
        home.refused(&["plugin", "add", &file, "--credential", "forge"]),
        "name one with --host",
    );
    let question = add(&home, &[&file, "--host", "forge.example", "--credential", "forge"], "y\n");
    assert_contains(question, "send requests to forge.example (with the credential forge)");
    add(&home, &[&file, "--host", "forge.example", "--methods", "get,post"], "y\n");
    add(&home, &[&file, "--yes"], "");
    let expected =
        json!([{"host": "forge.example", "methods": ["GET", "POST"], "credential": "forge"}]);
    assert_eq!(home.json(&["persona", "show"])["grants"]["issues"]["http"], expected);
}

#[test]
fn a_wrong_add_changes_nothing() {
    let home = Home::new("");
    let (echo, git) =
        (place(&home, "echo", "echo.wasm"), place(&home, "toolbay_plugin_git", "git.wasm"));
    write(home.root.join("text.wasm"), "text");
    for (arguments, message) in [
        (&["missing.wasm"][..], "cannot be read"),
        (&["text.wasm"], "not a WebAssembly component"),
        (&["notes"], "not a reference"),
        (&[&git], "the module git is another plugin's"),
        (&[&echo, "--name", "../x"], "cannot be named"),
        (&[&echo, "--persona", "develper"], "Did you mean developer?"),
        (&[&echo, "--credential", "none"], "no [credentials.none]"),
    ] {
        assert_contains(home.refused(&[&["plugin", "add"], arguments].concat()), message);
    }
    assert_contains(home.refused(&["plugin", "remove", "git"]), "remove_modules");
    assert_eq!(home.config(), "");
}

#[test]
fn a_replaced_file_changes_the_tools_while_a_call_finishes_and_a_broken_one_changes_nothing() {
    let home = Home::new("");
    let file = place(&home, "probe", "mine.wasm");
    home.configure(&format!("[plugins.mine]\npath = '{file}'\n[personas.developer]\nmodules = ['mine']\ngrants.mine.write = ['.']"));
    home.settle();
    let mut window = home.window(home.folder("app"));
    write(&file, "half a build");
    eventually("it is reported", || {
        window.info()["warnings"].to_string().contains("The version before it is still in use")
    });
    assert_eq!(window.data("count", json!({}))["result"], 1);
    window.expect_silence();

    let beating = window.send_call("heartbeat", json!({"path": "beats"}));
    let beats = || fs::read(home.root.join("app/beats")).unwrap_or_default().len();
    eventually("the call runs", || beats() > 0);
    place(&home, "echo", "mine.wasm");
    window.expect_list_change();
    assert_eq!(
        (
            window.has_tool("count"),
            window.call("echo", json!({"text": "hi"})).text(),
            window.info()["warnings"].take()
        ),
        (false, "hi".into(), Value::Null)
    );
    let so_far = beats();
    eventually("the old one goes on", || beats() > so_far);
    window.notify("notifications/cancelled", json!({"requestId": beating}));
}

#[test]
#[ignore = "needs Debian's docker-registry"]
fn a_plugin_from_a_registry_is_pinned_and_altered_bytes_are_refused() {
    let home = Home::new("");
    let registry = Registry::start(&home);
    let (reference, echo) = (format!("{}/team/echo:1", registry.address), || {
        home.run(&["call", "echo", r#"{"text": "hi"}"#])
    });
    let digest = toolbay_policy::digest(fs::read(guest("echo")).unwrap());

    home.ok(&["plugin", "push", &place(&home, "echo", "built.wasm"), &reference]);
    home.ok(&["plugin", "add", &reference]);
    assert_contains(home.config(), &format!("digest = \"sha256:{digest}\""));

    // The tag moves.
    home.ok(&["plugin", "push", &place(&home, "files", "built.wasm"), &reference]);
    assert_eq!(home.json(&["plugin", "inspect", &reference])["name"], "files");
    assert_eq!(echo().stdout, b"hi\n");
    for command in [&["plugin", "add", &reference, "--yes"][..], &["plugin", "update", "--yes"]] {
        assert_contains(home.refused(command), "now holds the plugin files, and not echo");
    }

    // The copy is altered, and then the registry's.
    home.ok(&["daemon", "stop"]);
    place(&home, "files", &format!(".toolbay/data/.plugins/echo-{digest}.wasm"));
    assert_contains(String::from_utf8(echo().stderr).unwrap(), "its bytes have been altered");
    home.ok(&["plugin", "push", &place(&home, "echo", "built.wasm"), &reference]);
    let blob = registry
        .storage
        .join(format!("docker/registry/v2/blobs/sha256/{}/{digest}/data", &digest[..2]));
    let (good, config) = (fs::read(&blob).unwrap(), home.config());
    write(&blob, [&good[..good.len() - 1], b"!"].concat());
    assert_contains(home.refused(&["plugin", "add", &reference]), "altered");
    assert_eq!(home.config(), config);

    write(&blob, good);
    home.ok(&["plugin", "add", &reference]);
    assert_eq!(echo().stdout, b"hi\n");
    assert_contains(home.refused(&["plugin", "add", &format!("{reference}.5")]), "cannot fetch");
}
