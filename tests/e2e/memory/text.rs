//! No text that a caller gives is lost to YAML's syntax without a word.

use super::*;
use crate::skills::install;

const TEXTS: [&str; 12] = [
    "mended in change #36 last week",
    "\"Retry\" #35 is flaky",
    "#12 comes first",
    "see PR # 7",
    "!urgent call back",
    "&more to come",
    "*starred* item",
    "1.10",
    "[WIP] #3 parser",
    "'tis the season",
    "# Plan\nShip it",
    "first: a #1\nsecond: b # later",
];

/// Whether each word of the text is in what was stored, or else in what the call has said.
#[track_caller]
fn assert_kept_or_named(window: &mut Client, key: &str, text: &str, reply: &Reply) {
    if reply.is_error() {
        return assert_contains(reply.text(), "not valid YAML");
    }
    let result = &reply.0["structuredContent"];
    let heard = json!([content(window, key), result["warning"], result["warnings"]]).to_string();
    for word in text.split([' ', '\n', '"', ':', '[', ']']) {
        assert!(heard.contains(word), "{text:?} has lost {word:?}: {heard}");
    }
}

#[test]
fn the_usual_texts_come_back_whole() {
    let home = Home::new("");
    let window = &mut home.window(home.folder("app"));
    window.data("memory_write", json!({"key": "a", "content": format!("summary: {}", TEXTS[0])}));
    assert_eq!(content(window, "a")["summary"], TEXTS[0]);
    for text in &TEXTS[..11] {
        window.data("memory_update", json!({"key": "a", "path": "note", "value": text}));
        assert_eq!(content(window, "a")["note"], *text);
    }
}

#[test]
fn every_tool_and_skill_keeps_a_text_or_says_what_it_drops() {
    let home = Home::new("");
    let window = &mut home.window(home.folder("app"));
    let steps = [
        "tool: memory_write\n  args: {key: k, content: '{{ inputs.text }}'}",
        "tool: memory_write\n  args: {key: k, content: \"a: {{ inputs.text }}\\nb: see #{{ inputs.text }}\"}",
        "tool: memory_append\n  args: {key: k, list_path: a, item: \"b: 1\\n# {{ inputs.text }}\"}",
        "tool: memory_update\n  args:\n    key: k\n    path: a\n    value: Fixed #{{ inputs.text }}",
        "tool: memory_update #{{ a comment }}\n  args:\n    key: k\n    path: a\n    value: Fixed #36 for {{ inputs.text }}",
        "tool: memory_update\n  args:\n    key: k\n    path: a\n    value: see PR # {{ inputs.text }}",
    ];
    for (number, step) in steps.iter().enumerate() {
        install(
            &home,
            &format!("s{number}"),
            &format!(
                "inputs: [{{name: text}}]\noutputs: [{{name: said, value: ok}}]\nsteps:\n- {step}"
            ),
        );
    }
    for text in TEXTS
        .into_iter()
        .flat_map(|text| [text.to_owned(), format!("summary: {text}"), format!("a: {text}\nb: 2")])
    {
        let skills = (0..steps.len()).map(|number| {
            ("skill_run", json!({"skill_name": format!("s{number}"), "inputs": {"text": text}}))
        });
        let tools = [
            ("memory_write", json!({"key": "k", "content": text})),
            ("memory_update", json!({"key": "k", "path": "a", "value": text})),
            ("memory_append", json!({"key": "k", "list_path": "a", "item": text})),
        ];
        for (tool, arguments) in tools.into_iter().chain(skills) {
            write(home.toolbay.join("data/memory/k.yaml"), "");
            let reply = window.call(tool, arguments);
            assert_kept_or_named(window, "k", &text, &reply);
        }
        let knowledge = "knowledge/personas/developer/app";
        write(home.toolbay.join(format!("data/memory/{knowledge}.yaml")), "{}");
        let reply = window.call("knowledge_update", json!({"section": "a", "content": text}));
        assert_kept_or_named(window, knowledge, &text, &reply);
    }
}
