//! What the four tools may see, and that they stop.

use super::*;

const CODE: &str = "def leak(): leak()";

#[test]
fn none_shows_what_the_persona_may_not_see_and_a_change_applies_at_once() {
    let home = Home::new("");
    let repo = home.repo("app");
    let files =
        ["src/a.py", "src/keys/b.py", "lib/c.py", "src/pinned/d.py", "src/.env", "../out.py"];
    repo.commit(CODE, &files.map(|path| (path, CODE)));
    symlink("../../out.py", repo.path.join("src/link.py")).unwrap();
    symlink("keys", repo.path.join("src/alias")).unwrap();
    let mut window = home.window(&repo);
    let seen = |window: &mut Client| {
        let all = [
            window.grep(json!({"pattern": "leak"})),
            window.symbols(json!({"name": "leak"})),
            window.references("leak"),
        ];
        assert!(all[0] == all[1] && all[0] == all[2], "{all:?}");
        all[0].join(" ")
    };
    assert_eq!(seen(&mut window), "lib/c.py:1 src/a.py:1 src/keys/b.py:1 src/pinned/d.py:1");

    home.configure(
        "[personas.developer]\ndeny_paths = ['keys/']\ngrants.workspace = { read = ['src'], search = true }\n\
         [personas.closed]\nmodules = []\n[[workspaces]]\npath = '~/app/src/pinned'\npersona = 'closed'",
    );
    assert_eq!(seen(&mut window), "src/a.py:1");
    for path in files[1..].iter().chain(&["src/link.py", "src/alias/b.py", ".git/HEAD", "src/keys"])
    {
        for (tool, mut arguments) in [
            ("workspace_read_file", json!({})),
            ("workspace_grep", json!({"pattern": "leak"})),
            ("workspace_find_symbol", json!({"name": "leak"})),
            ("workspace_find_references", json!({"name": "leak"})),
        ] {
            arguments["path"] = json!(path);
            let reply = window.call(tool, arguments);
            let is_refusal = ["withheld", "outside"].iter().any(|why| reply.text().contains(why));
            assert!(reply.is_error() && is_refusal, "{tool} {path}: {}", reply.text());
        }
    }
    assert_eq!(window.grep(json!({"pattern": "leak", "glob": ".env"})), [""; 0]);
}

#[test]
fn a_pipe_a_huge_file_and_a_deep_folder_cost_only_themselves() {
    let home = Home::new("");
    let root = home.folder("app");
    plant(&root, &[("a.py", CODE), (&("d/".repeat(200) + "deep.py"), CODE)]);
    succeed(home.command("mkfifo").arg(root.join("pipe.py")));
    std::fs::File::create(root.join("huge.py")).unwrap().set_len(1 << 40).unwrap();
    let mut window = home.window(&root);
    let found = window.data("workspace_grep", json!({"pattern": "leak"}));
    assert_eq!(found["total"], 1);
    for part in ["huge.py is left out: it has more than 1024 MiB", "over 128 folders deep"] {
        assert_contains(&found["notes"], part);
    }
    window.call("workspace_read_file", json!({"path": "pipe.py"})).fails_with("not a regular file");
}

/// Only three such calls of a workspace run at once, so a fourth is answered only if they stop.
#[test]
fn a_cancelled_call_stops() {
    let home = Home::new("[personas.developer]\ndeny_tools = ['workspace_search_semantic']");
    let root = home.folder("app");
    write(root.join("0.log"), "word and word\n".repeat(1_000_000));
    for copy in 1..2000 {
        std::fs::hard_link(root.join("0.log"), root.join(format!("{copy}.log"))).unwrap();
    }
    write(root.join("small.txt"), "word");
    let mut window = home.window(&root);
    let slow = json!({"name": "workspace_grep", "arguments": {"pattern": "word"}});
    let calls = [(); 3].map(|()| window.send("tools/call", slow.clone()));
    std::thread::sleep(std::time::Duration::from_millis(500));
    for call in calls {
        window.notify("notifications/cancelled", json!({"requestId": call}));
    }
    assert_eq!(window.grep(json!({"pattern": "word", "path": "small.txt"})), ["small.txt:1"]);
}

#[test]
fn a_pinned_folder_that_forbids_only_the_search_still_has_symbols() {
    let home = Home::new(
        "[personas.exact]\nmodules = ['workspace']\ndeny_tools = ['workspace_search_semantic']\n\
         [[workspaces]]\npath = '~/app/pinned'\npersona = 'exact'",
    );
    let root = home.folder("app");
    plant(&root, &[("a.py", CODE), ("pinned/b.py", CODE)]);
    home.json(&["index", "--wait", "--workspace", "app"]);
    assert_eq!(home.window(&root).symbols(json!({"name": "leak"})), ["a.py:1", "pinned/b.py:1"]);
}
