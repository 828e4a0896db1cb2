//! `workspace_grep`.

use super::*;

#[test]
fn it_finds_text_as_it_is_on_disk_with_each_option() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("a.py", "one\nPick(a.b)\npicker\nfour\n"),
            ("src/b.ts", "pick\n"),
            ("src/deep/c.tsx", "pick"),
            ("Cargo.lock", "pick"),
            (".github/d.yml", "pick"),
            ("binary", "pick\n\0"),
            (".gitignore", "/build\n"),
            ("build/e.js", "pick"),
        ],
    );
    let mut window = home.window(&root);
    for (arguments, expected) in [
        (json!({}), ".github/d.yml:1 Cargo.lock:1 a.py:2 a.py:3 src/b.ts:1 src/deep/c.tsx:1"),
        (json!({"pattern": "Pick", "case_sensitive": true}), "a.py:2"),
        (json!({"whole_word": true, "path": "./a.py"}), "a.py:2"),
        (json!({"pattern": "k(a."}), "a.py:2"),
        (json!({"pattern": "^(one|f.*r)$", "regex": true}), "a.py:1 a.py:4"),
        (json!({"glob": "*.{ts,tsx}"}), "src/b.ts:1 src/deep/c.tsx:1"),
        (json!({"glob": "src/*.ts"}), "src/b.ts:1"),
        (json!({"glob": "src/*"}), "src/b.ts:1"),
        (json!({"glob": "deep"}), "src/deep/c.tsx:1"),
        (json!({"glob": "deep/*", "path": "src/"}), "src/deep/c.tsx:1"),
        (json!({"glob": "!deep", "path": root.join("src")}), "src/b.ts:1"),
        (json!({"path": "build"}), "build/e.js:1"),
    ] {
        let mut whole = json!({"pattern": "pick"});
        whole.as_object_mut().unwrap().extend(arguments.as_object().unwrap().clone());
        assert_eq!(window.grep(whole).join(" "), expected, "{arguments}");
    }
    assert_eq!(
        window.data(
            "workspace_grep",
            json!({"pattern": "pick", "context": 1, "skip": 2, "limit": 1})
        ),
        json!({
            "matches": [{"path": "a.py", "line": 2, "text": "Pick(a.b)", "before": ["one"], "after": ["picker"]}],
            "total": 6,
            "next_skip": 3,
        })
    );
    window.call("workspace_grep", json!({"pattern": "pick", "path": "binary"})).fails_with("NUL");
    write(root.join("new.txt"), "just saved");
    assert_eq!(window.grep(json!({"pattern": "just saved"})), ["new.txt:1"]);
}

#[test]
fn a_mistake_is_named_with_its_cure() {
    let home = Home::new("");
    let mut window = home.window(home.folder("app"));
    for (arguments, expected) in [
        (json!({"pattern": ""}), "is empty"),
        (json!({"pattern": "f(", "regex": true}), "leave regex out"),
        (json!({"pattern": "(\\w{999}){999}", "regex": true}), "exceeds size limit"),
        (json!({"pattern": "a\nb"}), "line break"),
        (json!({"pattern": "a\\nb", "regex": true}), "line break"),
        (json!({"pattern": "a", "glob": "{a"}), "The glob is invalid"),
        (json!({"pattern": "a", "path": "src/*.rs"}), "take no globs"),
    ] {
        window.call("workspace_grep", arguments).fails_with(expected);
    }
    assert_contains(window.data("workspace_grep", json!({"pattern": "a|b"})), "Set regex");
}

#[test]
fn a_file_gives_the_same_lines_however_it_is_saved_and_a_long_line_is_cut_around_its_match() {
    let home = Home::new("");
    let (root, text) = (home.folder("app"), "größe\nlast\n");
    let utf16 =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    write(root.join("a"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    write(root.join("b"), utf16);
    write(root.join("c"), b"gr\xf6\xdfe latin\n");
    write(root.join("d"), format!("{0}needle{0}", "é".repeat(100_000)));
    let mut window = home.window(&root);
    let found = window.data("workspace_grep", json!({"pattern": "^GRÖßE$", "regex": true}));
    assert_eq!(column(&found["matches"], "text"), ["größe"; 2]);
    for path in ["a", "b"] {
        assert_eq!(window.data("workspace_read_file", json!({"path": path}))["content"], text);
    }
    assert_contains(window.data("workspace_grep", json!({"pattern": "latin"})), "c is not UTF-8");
    assert_contains(window.data("workspace_read_file", json!({"path": "c"})), "c is not UTF-8");
    let long = window.data("workspace_grep", json!({"pattern": "needle"})).to_string();
    assert!(long.contains("…éé") && long.contains("éneedleé") && long.len() < 700, "{long}");
}
