//! `[servers]` in the configuration, and the commands that edit it.

use super::*;

#[test]
fn a_server_is_added_listed_and_removed() {
    let home = Home::new("# mine\n");
    home.probe();
    let options: &[&str] = if *CAN_CONFINE { &["--read", "."] } else { &["--no-confine"] };
    let add = [
        &["server", "add", "probe", "--env", "A=b=c"],
        options,
        &["--", &PYTHON, "servers/probe.py"],
    ]
    .concat();
    let said = home.ok(&add);
    assert_contains(&said, "It has 5 tool(s), and marks 3 as read-only");
    assert_contains(&said, "set server = \"write\"");
    assert_contains(home.refused(&add), "there is a server probe already");
    let call =
        ["call", "probe_run", r#"{"code": "result = os.environ['A']"}"#, "--workspace", "servers"];
    assert_eq!(home.ok(&call), "b=c\n");

    let listed = &home.json(&["server", "list"])["servers"][0];
    assert_eq!(
        (&listed["tools"], &listed["running_in"]),
        (&json!(5), &json!([home.folder("servers")]))
    );
    assert_contains(home.ok(&["server", "list"]), "developer");
    assert_contains(home.ok(&["doctor"]), "probe works, with 5 tool(s)");
    assert_contains(home.refused(&["server", "logs", "prbe"]), "Did you mean probe?");
    assert_contains(home.refused(&["server", "login", "probe"]), "is a local server");

    assert_contains(home.ok(&["server", "remove", "probe"]), "What it has stored stays in");
    assert!(home.config().starts_with("# mine\n") && !home.config().contains("probe"));
    eventually("it has stopped", || home.probes() == 0);
    assert!(!home.toolbay.join("state/servers/probe/definitions.json").exists());
}

#[test]
fn a_large_server_pushes_no_everyday_tool_off_the_list_and_its_unlisted_tools_are_counted() {
    let home = Home::new("[credentials.key]\nenv = 'PATH'");
    let more =
        "\nTOOLS += [{'name': f'tool{n}', 'inputSchema': TEXT} for n in range(30)]\nSTATE = {}";
    write(
        home.probe(),
        fs::read_to_string(home.probe()).unwrap().replacen("\nSTATE = {}", more, 1),
    );
    home.repo("app");
    let listed = || column(&home.json(&["tools", "--workspace", "app"])["tools"], "name");
    let before = listed();

    let add = "server add probe --all-tools --no-confine --secret KEY=key --workspace app --";
    let add = [Vec::from_iter(add.split(' ')), vec![&PYTHON, "servers/probe.py"]].concat();
    assert_contains(home.ok(&add), "raise max_listed_tools under [personas.developer]");
    let after = listed();
    assert!(after.contains(&"probe_tool29".into()) && !after.contains(&"probe_echo".into()));
    assert!(before.iter().all(|tool| after.contains(tool)), "{after:?}");
    assert_contains(
        home.ok(&["server", "remove", "probe"]),
        "[credentials.key] and its secret stay",
    );
}

#[test]
fn a_command_finds_the_tools_of_a_server_that_has_never_run() {
    let home = Home::with_probe("", "");
    assert_eq!(home.ok(&["call", "probe_echo", r#"{"text": "first"}"#]), "first\n");
}

#[test]
fn a_mistake_in_its_table_names_the_line_and_the_cure() {
    let home = Home::new("");
    for (table, expected) in [
        ("[servers.a]", "needs either a command or a url"),
        ("[servers.a]\ncommand = 'a'\nurl = 'https://a.example'", "needs either"),
        ("[servers.a]\nurl = 'a.example'", "starts with https://"),
        ("[servers.a]\ncommand = 'a'\ncredential = 'b'", "env = { VARIABLE"),
        ("[servers.a]\ncommand = 'a'\nenv.B = { credential = 'b' }", "no [credentials.b]"),
        ("[servers.a]\ncommand = 'a'\nenv.B = 1", "a text in quotes"),
        ("[servers.a]\ncomand = 'a'", "command"),
        ("[servers.a]\ncommand = 'a'\nidle_seconds = 0", "between 1 and"),
        ("[servers.Memory]\ncommand = 'a'", "Another module has that name"),
        (
            "[servers.a-b]\ncommand = 'a'\n[servers.a_b]\ncommand = 'a'",
            "Another module has that name",
        ),
        ("[servers.'../a']\ncommand = 'a'", "with a letter first"),
    ] {
        home.configure(table);
        let error = home.refused(&["server", "list"]);
        assert_contains(&error, expected);
        assert_contains(&error, "config.toml:");
    }
}
