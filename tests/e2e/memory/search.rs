//! `memory_search`.

use super::*;

fn found(window: &mut Client, query: &str) -> Value {
    window.data("memory_search", json!({"query": query}))["results"].take()
}

fn add(window: &mut Client, key: &str, item: &str) {
    window.data("memory_append", json!({"key": key, "list_path": "notes", "item": item}));
}

#[test]
fn a_note_is_found_by_its_meaning_as_soon_as_it_is_written() {
    let home = Home::new("").with_model();
    let window = &mut home.window(home.folder("app"));
    add(window, WORK, "The invoice totals are rounded twice");
    add(window, WORK, "Users cannot sign in once their token has expired");
    add(window, "ideas", "Bake bread on Sunday");
    let best = found(window, "authentication problem")[0].take();
    assert_eq!([&best["key"], &best["path"]], [WORK, "notes.1"]);
    assert_contains(&best["text"], "Users cannot sign in once their token has expired");
    add(window, "ideas", "Take the dog to the vet");
    assert_contains(&found(window, "pet's doctor appointment")[0]["text"], "dog");
    let few = window.data("memory_search", json!({"query": "notes", "limit": 2}));
    assert_eq!(few["results"].as_array().unwrap().len(), 2);
}

#[test]
fn it_covers_what_the_workspace_may_read_and_nothing_else() {
    let home = Home::new("");
    let (a, b) = (&mut home.window(home.folder("a")), &mut home.window(home.folder("b")));
    assert_eq!(found(a, "cobalt"), json!([]));
    add(a, WORK, "cobalt for a");
    add(b, WORK, "cobalt for b");
    add(b, "shared", "cobalt for all");
    a.data("knowledge_learn", json!({"learning": "cobalt stains"}));
    a.data("learn_tool_fix", json!({"tool_name": "t", "error_pattern": "e", "root_cause": "", "fix_description": "less cobalt"}));
    a.data("memory_write", json!({"key": "replaced", "content": "a: cobalt"}));
    let keys = |window: &mut Client| {
        let results = found(window, "cobalt");
        let mut keys = column(&results, "key");
        keys.sort();
        (keys, results.to_string())
    };
    assert_contains(keys(a).0.concat(), "replaced");
    a.data("memory_write", json!({"key": "replaced", "content": "a: iron"}));
    let (of_a, text) = keys(a);
    assert_eq!(of_a, ["knowledge/personas/developer/a", "learned/tool_fixes", "shared", WORK]);
    assert!(!text.contains("for b"));
    let (of_b, text) = keys(b);
    assert_eq!(of_b, ["learned/tool_fixes", "shared", WORK]);
    assert!(!text.contains("for a\"") && text.contains("for b"));

    a.data("persona_load", json!({"persona_name": "reviewer"}));
    write(home.toolbay.join("data/memory/broken.yaml"), "\u{feff}a: [cobalt\r\n");
    assert_eq!(keys(a).0, ["broken", "learned/tool_fixes", "shared", WORK]);
    assert_contains(
        &a.data("memory_search", json!({"query": "cobalt"}))["notes"],
        "broken: it is not valid YAML",
    );
    a.call("memory_search", json!({"query": " "})).fails_with("empty");
}

#[test]
fn comments_and_keys_without_a_value_are_found() {
    let home = Home::new("");
    let window = &mut home.window(home.folder("app"));
    let content = "# Zanzibar rollout\nstep: one\nquokka:\n";
    window.data("memory_write", json!({"key": "plan", "content": content}));
    for word in ["Zanzibar", "quokka"] {
        assert!(found(window, word)[0]["text"].as_str().unwrap().contains(word));
    }
}
