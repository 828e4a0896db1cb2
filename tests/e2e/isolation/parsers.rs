//! A file that a parser aborts or hangs on costs only that file.

use crate::support::*;

fn notes(window: &mut Client) -> String {
    window.data("workspace_search_semantic", json!({"query": "a"}))["index"]["notes"].to_string()
}

#[test]
fn a_file_that_aborts_its_parser_is_indexed_as_text_named_and_remembered() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("deep.py", &python_that_aborts_the_parser("lantern")),
            ("fine.py", "def lantern(): pass"),
        ],
    );
    let mut window = with_memory_bound(&home, 200, || {
        let mut window = home.window(&root);
        promptly(|| window.expect_files("lantern", &["deep.py", "fine.py"]));
        let outline = window.data("workspace_describe_symbol", json!({"path": "deep.py"}));
        assert_contains(&outline["notes"], "the parser crashed");
        window
    });
    assert_contains(notes(&mut window), "deep.py is indexed as plain text: the parser crashed");

    home.ok(&["daemon", "stop"]);
    write(root.join("deep.py"), python_that_aborts_the_parser("lantern"));
    window.expect_files("lantern", &["deep.py", "fine.py"]);
    assert_contains(notes(&mut window), "deep.py");
    assert_eq!(home.log().matches("deep.py").count(), 1);

    home.configure("personas.developer.deny_paths = ['deep.py']");
    assert!(!notes(&mut window).contains("deep.py"));
    home.configure("");
    write(root.join("deep.py"), "mended = 1");
    window.expect_files("mended", &["deep.py"]);
    assert!(!notes(&mut window).contains("deep.py"));
}

#[test]
fn files_that_stall_their_parsers_hold_up_no_other_workspace() {
    let home = Home::new("");
    let (slow, other) = (home.folder("slow"), home.folder("other"));
    for name in ["a.rs", "b.rs"] {
        write(slow.join(name), rust_that_stalls_the_parser("lantern"));
    }
    (0..300).for_each(|number| write(other.join(format!("{number}.py")), "a = 1"));
    write(other.join("deep/last.py"), "candle = 1");
    with_memory_bound(&home, 200, || {
        let mut stalled = home.window(&slow);
        stalled.info();
        promptly(|| home.window(&other).expect_files("candle", &["deep/last.py"]));
        stalled.expect_files("lantern", &["a.rs", "b.rs"]);
        assert_contains(
            notes(&mut stalled),
            "a.rs is indexed as plain text: the parser took more than",
        );
    });
}

#[test]
fn the_handshake_and_the_list_do_not_wait_for_the_index() {
    let home = Home::new("");
    let root = home.folder("app");
    (0..20).for_each(|number| {
        write(root.join(format!("{number}.rs")), rust_that_stalls_the_parser(&format!("a{number}")))
    });
    let is_indexing = || home.json(&["index", "--workspace", "app"])["busy"] == true;
    eventually("it indexes", is_indexing);
    assert!(home.window(&root).has_tool("workspace_search_semantic"));
    assert!(is_indexing());
}
