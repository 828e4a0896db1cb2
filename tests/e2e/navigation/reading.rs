//! `workspace_read_file`.

use super::*;

#[test]
fn it_gives_the_lines_that_are_asked_for_or_says_why_not() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(&root, &[("src/a.txt", "one\n\nthree\nfour"), ("empty", ""), ("binary", "\0")]);
    let mut window = home.window(&root);
    let mut read = |path: &str, start: Value, end: Value| {
        window.call(
            "workspace_read_file",
            json!({"path": path, "start_line": start, "end_line": end}),
        )
    };
    for (path, start, end, expected) in [
        ("src/a.txt", json!(null), json!(null), (1, 4, "one\n\nthree\nfour")),
        ("src/a.txt", json!(2), json!(3), (2, 3, "\nthree\n")),
        ("src/a.txt", json!(4), json!(99), (4, 4, "four")),
        ("src/a.txt", json!(0), json!(1), (1, 1, "one\n")),
        ("empty", json!(null), json!(null), (1, 0, "")),
    ] {
        let lines = &read(path, start, end).ok().0["structuredContent"];
        assert_eq!(
            json!([lines["start_line"], lines["end_line"], lines["content"]]),
            json!(expected)
        );
    }
    read("src/a.txt", json!(5), json!(null)).fails_with("has only 4 line(s)");
    read("src/a.txt", json!(3), json!(2)).fails_with("is before start_line");
    for (path, why) in [("src", "is a folder"), ("absent", "There is no"), ("binary", "not text")] {
        read(path, json!(null), json!(null)).fails_with(why);
    }
}

#[test]
fn every_page_fits_the_client_and_none_is_lost() {
    let home = Home::new("[personas.developer]\nmax_result_bytes = 2000");
    let text: String = (0..300).map(|number| format!("def pick(): pick(\"{number}\")\n")).collect();
    write(home.root.join("app/a.py"), &text);
    let mut window = home.window(home.root.join("app"));
    let (mut read, mut next) = (String::new(), json!(1));
    while !next.is_null() {
        let page = window.data("workspace_read_file", json!({"path": "a.py", "start_line": next}));
        assert!(page.to_string().len() <= 2000);
        read += page["content"].as_str().unwrap();
        next = page["next_start_line"].clone();
    }
    assert_eq!(read, text);

    let lines = Vec::from_iter((1..=300).map(|line| line.to_string()));
    for (tool, key, arguments, line) in [
        ("workspace_grep", "matches", json!({"pattern": "pick", "context": 2}), "line"),
        ("workspace_find_references", "references", json!({"name": "pick"}), "line"),
        ("workspace_find_symbol", "symbols", json!({"name": "pick", "body": true}), "start_line"),
    ] {
        let (items, total) = window.all_pages(tool, key, arguments);
        assert_eq!((column(&items, line), total), (lines.clone(), 300), "{tool}");
    }
}
