//! `script_run`: what a script can do, and what it cannot.

use super::*;
use crate::asking::{accept, ask, attended};

fn script(window: &mut Client, code: &str) -> Reply {
    window.call("script_run", json!({"code": code}))
}

#[track_caller]
fn result(window: &mut Client, code: &str) -> Value {
    window.data("script_run", json!({"code": code}))["result"].take()
}

#[test]
fn a_script_calls_tools_and_returns_only_what_it_chooses() {
    let home = Home::new("{echo}\n[personas.developer]\nadd_modules = ['echo']").with_python();
    let repo = home.repo("app");
    repo.commit("first", &[]);
    repo.commit("second", &[]);
    let window = &mut home.window(&repo);
    let code = "commits = call_tool('git_log', limit=5)['commits']\nprint(len(commits), 'é')\n\
        result = [call_tool('echo', text=commit['subject']) for commit in commits]";
    assert_eq!(
        window.data("script_run", json!({"code": code})),
        json!({"result": ["second", "first"], "output": "2 é\n"})
    );
    let records = home.json(&["audit"])["records"].take();
    assert_eq!(column(&records, "tool"), ["git_log", "echo", "echo", "script_run"]);
    assert_eq!(column(&records, "route"), ["indirect", "indirect", "indirect", "direct"]);
}

#[test]
fn it_has_the_standard_library_yaml_and_the_windows_time_zone() {
    let home = Home::new("").with_python();
    let mut serve = home.serve(home.folder("app"));
    serve.env("TZ", "Asia/Kolkata");
    let window = &mut Client::start(serve).initialize();
    for (code, expected) in [
        ("", json!(null)),
        ("\u{feff}if True:\r\n    result = 1\r\n", json!(1)),
        ("import sys\nresult = 1\nsys.exit()\nresult = 2", json!(1)),
        (
            "import yaml\nresult = yaml.safe_load('a: [1, 2026-03-02]')",
            json!({"a": [1, "2026-03-02"]}),
        ),
        (
            "import sqlite3\nresult = sqlite3.connect(':memory:').execute('select 6 * 7').fetchone()",
            json!([42]),
        ),
        (
            "import email.utils\nresult = email.utils.parseaddr('A <a@example.com>')[1]",
            json!("a@example.com"),
        ),
        ("import asyncio\nasync def f(): return 1\nresult = asyncio.run(f())", json!(1)),
        (
            "from dataclasses import dataclass\n@dataclass\nclass A: n: int\nresult = A(1)",
            json!({"n": 1}),
        ),
        (
            "result = [{2, 1}, float('nan'), 2**70, {1: b'a'}, '\\ud800']",
            json!([[1, 2], null, "1180591620717411303424", {"1": "b'a'"}, "?"]),
        ),
        (
            "from datetime import datetime\nresult = datetime.fromtimestamp(0).astimezone()",
            json!("1970-01-01T05:30:00+05:30"),
        ),
        (
            "from datetime import datetime\nfrom zoneinfo import ZoneInfo\n\
             result = datetime(2026, 7, 1, tzinfo=ZoneInfo('America/New_York')).tzname()",
            json!("EDT"),
        ),
    ] {
        assert_eq!(result(window, code), expected, "{code}");
    }
    let draw = "import random, uuid\nresult = [random.random(), uuid.uuid4()]";
    let (first, second) = (result(window, draw), result(window, draw));
    assert!(first[0] != second[0] && first[1] != second[1], "{first}");
    result(window, "import json\njson.left_behind = 1");
    assert_eq!(result(window, "import json\nresult = hasattr(json, 'left_behind')"), false);
}

#[test]
fn a_failure_has_its_lines_and_what_was_printed() {
    let home = Home::new("").with_python();
    let window = &mut home.window(home.folder("app"));
    for (code, message) in [
        ("a = 1\nb = (", "line 2: b = (\nSyntaxError"),
        (
            "def f():\n    return {}['k']\nprint('so far')\nf()",
            "line 4: f()\nline 2: return {}['k']\nKeyError: 'k'\nIt printed:\nso far",
        ),
        ("import numpy", "No module named 'numpy'\nThis Python has the standard library"),
        ("raise SystemExit(2)", "SystemExit: 2"),
        ("def f(): f()\nf()", "RecursionError"),
        ("import functools\n@functools.cache\ndef f(n): f(n + 1)\nf(0)", "RecursionError"),
        ("result = []\nresult.append(result)", "cannot be sent as JSON"),
        ("call_tool(7)", "name must be str, not int"),
        ("call_tool('memory_read', key=object())", "cannot be sent as JSON"),
    ] {
        script(window, code).fails_with(message);
    }
}

#[test]
fn it_has_no_files_sockets_environment_or_other_capability() {
    let server = web::Web::serving(|_| web::response("200 OK", "reached"));
    let home = Home::new(
        "[plugins.skills]\nsettings.config.word = 'private'\n[personas.developer.grants.skills]\n\
         data = 'write'\ntools = true\nwrite = ['.']\ngit = 'write'\nhttp = [{ host = '127.0.0.1:*' }]",
    )
    .with_python();
    install(&home, "kept", "steps: [{description: Nothing}]");
    let repo = home.repo("app");
    repo.write("a.txt", "text");
    let window = &mut attended(&home, &repo, true);
    let (workspace, data) = (repo.path.display(), home.toolbay.join("data/skills"));
    let (url, port) = (&server.url, server.port);
    for (code, message) in [
        (format!("open('{workspace}/a.txt').read()"), "no files, network or programs"),
        (format!("open('{workspace}/new.txt', 'w')"), "no files, network or programs"),
        (format!("open({:?})", data.join("kept.yaml")), "no files, network or programs"),
        (format!("import os; os.listdir('{workspace}')"), "no files, network or programs"),
        (format!("import socket; socket.create_connection(('127.0.0.1', {port}))"), "no sockets"),
        (format!("import _socket; _socket.socket().connect(('127.0.0.1', {port}))"), "Error"),
        (format!("import urllib.request as r; r.urlopen('{url}')"), "Denied"),
        ("import subprocess; subprocess.run(['true'])".into(), "no files, network or programs"),
        ("import toolbay; toolbay.data.folder()".into(), "Denied"),
        ("import toolbay; toolbay.git.Repository()".into(), "ToolError"),
        ("import toolbay; toolbay.ask_user('Sure?')".into(), "ToolError"),
    ] {
        script(window, &code).fails_with(message);
    }
    let seen =
        "import os, toolbay\nresult = [os.environ.keys() & {'HOME', 'PATH'}, toolbay.settings()]";
    assert_eq!(result(window, seen), json!([[], {}]));
    assert!(server.requests().is_empty() && !repo.path.join("new.txt").exists());
}

#[test]
fn time_memory_output_and_calls_are_capped() {
    let config = "[plugins.skills]\npython_timeout_ms = 1000";
    let home = Home::new(config).with_python();
    let window = &mut home.window(home.folder("app"));
    for code in [
        "while True: pass",
        "import time; time.sleep(600)",
        "while True:\n  try: call_tool('no_such_tool')\n  except BaseException: pass",
    ] {
        script(window, code).fails_with("raise python_timeout_ms under [plugins.skills]");
    }
    home.configure("");
    for (code, message) in [
        ("a = bytearray(10**9)", "more than its 256 MiB of memory"),
        ("a = []\nwhile True: a.append(bytes(10**7))", "raise memory_mb under [plugins.skills]"),
        ("result = 'x' * 9_000_000", "more than 8 MiB"),
        ("for _ in range(1001): call_tool('persona_list')", "at most 1000 calls"),
        (
            "for _ in range(2): call_tool('script_run', code='[call_tool(\"persona_list\") for _ in range(600)]')",
            "at most 1000 calls",
        ),
        (
            "call_tool('script_run', code='call_tool(\"script_run\", code=\"1\")')",
            "nest at most 4 deep",
        ),
    ] {
        script(window, code).fails_with(message);
    }
    let printed =
        window.data("script_run", json!({"code": "for _ in range(10**4): print('é' * 99)"}));
    let printed = printed["output"].as_str().unwrap();
    assert!(printed.len() < 66_000 && printed.ends_with("… (cut)"), "{}", printed.len());
}

#[test]
fn the_time_of_its_tools_is_not_its_own() {
    let home = Home::new("[plugins.skills]\npython_timeout_ms = 2000").with_python();
    let repo = home.repo("app");
    repo.write("a", "");
    repo.script(".git/hooks/pre-commit", "sleep 3");
    let code = "call_tool('git_add', files='a')\nresult = call_tool('git_commit', message='Slow')['branch']";
    assert_eq!(result(&mut home.window(&repo), code), "main");
}

#[test]
fn it_reaches_what_the_persona_would_through_a_skill_and_no_more() {
    let home = Home::new("").with_python();
    let repo = home.repo("app");
    repo.commit("first", &[]);
    repo.write("a", "");
    repo.git("add a");
    let window = &mut home.window(&repo);
    let reset = "result = call_tool('git_reset', mode='soft')['branch']";
    script(window, reset).fails_with("allow_indirect");
    home.configure("[personas.developer]\nallow_indirect = true");
    assert_eq!(result(window, reset), "main");

    window.data("persona_load", json!({"persona_name": "reviewer"}));
    assert_eq!(result(window, "result = call_tool('git_status')['clean']"), false);
    let commit = "try:\n  call_tool('git_commit', message='Sneaked')\nexcept ToolError as error:\n  result = error";
    assert_contains(result(window, commit), "the persona reviewer does not grant");
    for call in [
        "'persona_load', persona_name='developer'",
        "'session_start', agent='developer'",
        "'tool_exec', tool_name='persona_load', args={'persona_name': 'developer'}",
    ] {
        script(window, &format!("call_tool({call})")).fails_with("cannot change the persona");
    }
    assert_eq!(
        (window.info()["persona"].take(), repo.git("log --format=%s")),
        (json!("reviewer"), "first".into())
    );
    let refused = home.json(&["audit", "--refused"])["records"].take();
    assert_eq!(column(&refused, "tool")[..3], ["git_reset", "git_commit", "persona_load"]);
}

#[test]
fn the_user_is_asked_about_a_confirmed_tool_for_as_long_as_it_takes() {
    let config = "[plugins.skills]\npython_timeout_ms = 2000\n[personas.developer]\nconfirm_tools = ['memory_write']";
    let home = Home::new(config).with_python();
    let code =
        json!({"code": "result = call_tool('memory_write', key='plan', content='a: 1')['key']"});
    for is_modern in [false, true] {
        let window = &mut attended(&home, home.folder("app"), is_modern);
        let declined =
            ask(window, "script_run", code.clone()).answer(window, json!({"action": "decline"}));
        declined.reply(window).fails_with("The user declined memory_write");
        let asked = ask(window, "script_run", code.clone());
        assert_contains(asked.message(), "memory_write, called through another tool");
        std::thread::sleep(std::time::Duration::from_millis(2500));
        assert_contains(asked.answer(window, accept()).reply(window).ok().text(), "plan");
    }
    home.window(home.folder("app")).call("script_run", code).fails_with("cannot be asked");
}

#[test]
fn without_the_interpreter_the_rest_works_and_the_error_says_how_to_get_it() {
    let home = Home::new("");
    install(
        &home,
        "sum",
        "steps: [{tool: memory_session_log, args: {action: ran}}, {compute: result = 1}]",
    );
    install(&home, "plain", "steps: [{tool: memory_read}]");
    let window = &mut home.window(home.folder("app"));
    script(window, "result = 1").fails_with("toolbay setup");
    window
        .call("skill_run", run("sum", json!({})))
        .fails_with("did not start")
        .fails_with("toolbay setup");
    assert!(!home.toolbay.join("data/memory/sessions").exists());
    window.call("skill_run", run("plain", json!({}))).ok();
    assert_contains(&window.data("skill_list", json!({}))["skills"], "toolbay setup");

    let home = home.with_python();
    assert_eq!(result(window, "result = 1"), 1);
    window.call("skill_run", run("sum", json!({}))).ok();
    drop(home);
}

#[test]
fn it_gets_a_large_result_whole_or_not_at_all() {
    let config =
        "{files}\n[personas.developer]\nadd_modules = ['files']\ngrants.files.read = ['.']";
    let home = Home::new(config).with_python();
    write(home.folder("app").join("large"), "x".repeat(1 << 20));
    write(home.folder("app").join("huge"), "x".repeat(9 << 20));
    let window = &mut home.window(home.folder("app"));
    assert_eq!(result(window, "result = len(call_tool('read_file', path='large'))"), 1 << 20);
    script(window, "call_tool('read_file', path='huge')")
        .fails_with("ToolError: The call has succeeded, but");
}

#[test]
fn an_interpreter_that_was_made_ahead_is_as_fresh_as_any() {
    let home = Home::new("").with_python();
    let window = &mut home.window(home.folder("app"));
    for _ in 0..4 {
        let code = "import json\nresult = hasattr(json, 'mark')\njson.mark = 1";
        assert_eq!(result(window, code), false);
    }
}
