//! Malformed, huge and deeply nested input gets a refusal that names its cause, in bounded memory.

use std::fs;

use super::*;
use crate::support::*;

const MEMORY_CAP_MIB: usize = 512;

fn assert_unharmed(home: &Home, window: &mut Client, daemon: i32) {
    assert_eq!((window.info()["project"].as_str(), home.daemon()), (Some("app"), Some(daemon)));
    assert!(
        status_of(daemon, "VmHWM") >> 10 < MEMORY_CAP_MIB,
        "{} MiB",
        status_of(daemon, "VmHWM") >> 10
    );
}

/// A few bytes changed, dropped, repeated or cut off.
fn mutated(original: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..=dice.below(3) {
        let at = dice.below(bytes.len().max(1)).min(bytes.len());
        let end = (at + dice.below(12)).min(bytes.len());
        match dice.below(8) {
            0 => bytes.truncate(at),
            1 | 2 => drop(bytes.drain(at..end)),
            3 => drop(bytes.splice(at..at, bytes[at..end].repeat(dice.below(300)))),
            _ => drop(
                bytes.splice(
                    at..(at + 1).min(end),
                    dice.pick(&[
                        "\"", "{", "}", "[", "]", ":", ",", "-", "\\", "0", "1e999", "null", "é",
                        "\0", "{{", "*", " ",
                    ])
                    .bytes(),
                ),
            ),
        }
    }
    bytes
}

#[test]
fn in_messages() {
    let home = Home::new("");
    let (mut window, mut dice) = (home.window(home.repo("app")), Dice::new(3));
    home.settle();
    let daemon = home.daemon().unwrap();
    let originals = [
        (
            "tools/call",
            json!({"name": "git_log", "arguments": {"limit": 1, "range_spec": "a..b"}, "_meta": {"progressToken": 1}}),
        ),
        (
            "tools/call",
            json!({"name": "memory_update", "arguments": {"key": "a/b", "path": "c.0[1]", "value": "d: [1]"}}),
        ),
        (
            "tools/call",
            json!({"name": "tool_exec", "arguments": {"tool_name": "memory_query", "args": "{\"key\": \"a/b\", \"query\": \"$..c[?@.d]\"}"}}),
        ),
        ("prompts/get", json!({"name": "review_branch", "arguments": {"base": "main"}})),
        ("resources/read", json!({"uri": "skills://events"})),
        (
            "completion/complete",
            json!({"ref": {"type": "ref/prompt", "name": "wrap_up"}, "argument": {"name": "a", "value": ""}}),
        ),
    ];
    for id in 1000..1000 + sized(300, 20_000) {
        let (method, params) = dice.pick(&originals);
        let params = String::from_utf8_lossy(&mutated(params.to_string().as_bytes(), &mut dice))
            .into_owned();
        window.write_line(&format!(
            r#"{{"jsonrpc": "2.0", "id": {id}, "method": "{method}", "params": {params}}}"#
        ));
        let answer = window.wait_for(|message| message["method"].is_null());
        assert!(
            (answer["id"] == id || answer["id"].is_null())
                && !answer.to_string().contains("crashed"),
            "{params}: {answer}"
        );
    }
    for query in
        [format!("$[?{}", "(".repeat(2000)), format!("${}{}", "[?@".repeat(30), "]".repeat(30))]
    {
        window
            .call("memory_query", json!({"key": "a", "query": query}))
            .fails_with("at most 8 filters");
    }
    // The most values that fit in one message.
    window.write_line(&format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {{"name": "session_info", "arguments": {{"a": [{}0]}}}}}}"#, "0,".repeat(7 << 20)));
    assert_contains(&window.answer(1)["error"]["message"], "values");
    assert_unharmed(&home, &mut window, daemon);
}

#[test]
fn in_the_configuration() {
    let home = Home::new("");
    let mut window = home.window(home.folder("app"));
    home.settle();
    let daemon = home.daemon().unwrap();
    for (text, cause) in [
        (format!("a = {}", "[".repeat(500_000)), "config.toml:1"),
        (format!("a = {}", "{a = ".repeat(100_000)), "config.toml:1"),
        (format!("[{}a]", "a.".repeat(400_000)), "config.toml"),
        (format!("# {}", "x".repeat(2 << 20)), "larger than 1 MiB"),
        (
            format!(
                "[[workspaces]]\npath = '/'\nignore = ['{}']",
                "{a,".repeat(100_000) + &"}".repeat(100_000)
            ),
            "config.toml:3",
        ),
        (
            format!(
                "[personas.a]\ndeny_paths = ['{}']",
                "{a,".repeat(100_000) + &"}".repeat(100_000)
            ),
            "config.toml:2",
        ),
    ] {
        home.configure(&text);
        let notice = window.info()["toolbay_notice"].take();
        assert!(
            notice.as_str().is_some_and(|notice| notice.contains(cause) && notice.len() < 2000),
            "{text:.40}: {:.300}",
            notice.to_string()
        );
    }
    assert_unharmed(&home, &mut window, daemon);
}

#[test]
fn in_skills() {
    let home = Home::new("");
    let (mut window, mut dice) = (home.window(home.repo("app")), Dice::new(4));
    home.settle();
    let (daemon, file) = (home.daemon().unwrap(), home.toolbay.join("data/skills/odd.yaml"));
    let step = |template: String| format!("steps: [{{description: \"{template}\"}}]");
    for text in [
        format!("steps: {}", "[".repeat(500_000)),
        (0..1000).map(|depth| format!("{}a:\n", " ".repeat(depth))).collect(),
        step(format!("{{{{ {} }}}}", "(".repeat(100_000))),
        step(format!("{{{{ 1{} }}}}", " + 1".repeat(200_000))),
        step(format!("{{{{ a{} }}}}", ".a".repeat(200_000))),
        step(format!("{{% if a %}}{}{{% endif %}}", "{% elif a %}".repeat(50_000))),
        step(format!("{{{{ '}}}}'{} }}}}", " + 1".repeat(20_000))),
        format!(
            "a: &a {}\nb: &b [{}]\nsteps: [{{description: a}}]",
            "x".repeat(90_000),
            "*a, ".repeat(90)
        ),
        format!("steps: [{{? {}: 1}}]", "k".repeat(100_000)),
        step("{% if a %}".repeat(50_000)),
        step("{{ 'x' * 2000000000 }}".into()),
        step("{% macro a() %}{{ a() }}{% endmacro %}{{ a() }}".into()),
    ] {
        write(&file, &text);
        let refusal = window
            .call("skill_run", json!({"skill_name": "odd"}))
            .fails_with("The skill odd")
            .text();
        assert!(refusal.len() < 2000, "{refusal:.300}");
        assert_contains(window.data("skill_list", json!({})), "review_branch");
    }
    write(&file, step(format!("{{{{ 0{} }}}}", " + 1".repeat(500))));
    assert_contains(window.data("skill_run", json!({"skill_name": "odd"})), "500");
    let original = fs::read(checkout().join("plugins/skills/shipped/review_branch.yaml")).unwrap();
    for _ in 0..sized(60, 3000) {
        let text = mutated(&original, &mut dice);
        write(&file, &text);
        let said = window.call("skill_run", json!({"skill_name": "odd"})).text();
        assert!(!said.contains("was stopped"), "{said}\n{}", String::from_utf8_lossy(&text));
        window.clear_inbox();
    }
    assert_unharmed(&home, &mut window, daemon);
}

#[test]
fn in_components() {
    let home = Home::cold("");
    let (file, mut dice) = (home.root.join("odd.wasm"), Dice::new(5));
    let inspect = || home.run(&["plugin", "inspect", "odd.wasm"]);
    let header = b"\0asm\x0d\0\x01\0";
    let around = |depth: usize| {
        let length = header.len() + depth * (header.len() + 6);
        let length = (0..5).map(move |group| {
            (length >> (7 * group)) as u8 & 0x7f | if group < 4 { 0x80 } else { 0 }
        });
        header.iter().copied().chain([4]).chain(length)
    };
    let nested: Vec<u8> = (0..20_000).rev().flat_map(around).chain(*header).collect();
    let echo = fs::read(guest("echo")).unwrap();
    // The sections at the end hold its types, imports and exports.
    let (code, ending) = echo.split_at(echo.len() - 3000);
    let odd = (0..sized(4, 100)).map(|_| [code, &mutated(ending, &mut dice)].concat());
    for bytes in odd {
        write(&file, bytes);
        let output = inspect();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success()
                || output.status.code() == Some(1) && said.contains("is no usable plugin"),
            "{:?}: {said:.500}",
            output.status
        );
    }
    write(&file, [&echo[..], &nested[8..]].concat());
    assert_contains(String::from_utf8(inspect().stderr).unwrap(), "more than 500 modules");
    fs::File::create(&file).unwrap().set_len(1 << 40).unwrap();
    assert_contains(String::from_utf8(inspect().stderr).unwrap(), "larger than 128 MiB");
}
