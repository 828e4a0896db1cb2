//! Results fit their client, and the rest can be had.

use crate::support::*;

const PROBE: &str =
    "{probe}\n[personas.developer]\nadd_modules = ['probe']\ngrants.probe.tools = true\n";

fn codex(home: &Home, workspace: impl AsRef<std::path::Path>) -> Client {
    Client::start(home.serve(workspace)).named("codex-mcp-client").modern()
}

/// All that `result_read` returns, from the call that a notice names.
fn rest(window: &mut Client, notice: &str) -> String {
    let (mut text, mut notice) = (String::new(), notice.to_owned());
    while let Some((_, call)) = notice.split_once("call tool_exec with ") {
        let reply = window
            .call("tool_exec", serde_json::from_str(call.trim_end_matches('.')).unwrap())
            .ok();
        assert!(reply.text().len() <= 10_000);
        let [part, next] = column(&reply.0["content"], "text").try_into().unwrap();
        (text, notice) = (text + &part, next);
    }
    text
}

/// The results of a tool, page after page, none of which the host has had to cut.
fn pages(window: &mut Client, tool: &str, mut arguments: Value, parameter: &str) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let page = window.data(tool, arguments.clone());
        assert!(page["toolbay_notice"].is_null() && page.to_string().len() <= 10_000, "{page}");
        arguments[parameter] = page[format!("next_{parameter}")].clone();
        pages.push(page);
        if arguments[parameter].is_null() {
            assert!(pages.len() > 1, "{tool} had only one page");
            return pages;
        }
    }
}

fn all(pages: &[Value], list: &str, key: &str) -> Vec<String> {
    pages.iter().flat_map(|page| column(&page[list], key)).collect()
}

#[test]
fn the_limit_follows_the_client_unless_the_persona_sets_one() {
    let home = Home::new(PROBE);
    let app = home.folder("app");
    let long = json!({"characters": 60_000});
    let size = |name: &str| {
        let mut window = Client::start(home.serve(&app)).named(name).initialize();
        window.call("long_text", long.clone()).ok().text().len()
    };
    let whole = size("unknown");
    for (name, limit) in
        [("claude-code", 40_000), ("codex-mcp-client", 10_000), ("gemini-cli-mcp-client", 38_000)]
    {
        assert!((limit - 300..=limit).contains(&size(name)), "{name}");
    }

    home.configure(&format!("{PROBE}max_result_bytes = 2000"));
    assert!([size("unknown"), size("claude-code")].iter().all(|size| (1700..=2000).contains(size)));
    assert_eq!(home.ok(&["call", "long_text", &long.to_string()]).trim_end().len(), whole);
    // The plugin gets all of it, and only its own result is cut.
    let relayed = json!({"name": "long_text", "arguments": long.to_string()});
    let cut = home.window(&app).call("relay", relayed).ok().text();
    assert_contains(cut, &format!("cut from {} KiB", whole.div_ceil(1024)));
}

#[test]
fn a_cut_result_keeps_its_schema_and_the_rest_can_be_read_under_the_same_persona() {
    let home = Home::new(PROBE);
    let window = &mut codex(&home, home.folder("app"));
    let cut = window.data("long_list", json!({"items": 10_000}));
    assert!(cut.to_string().len() <= 10_000 && cut["result"][100] == 100);
    let notice = cut["toolbay_notice"].as_str().unwrap();
    let shown = json!({"result": cut["result"]}).to_string();
    let whole = shown.trim_end_matches("]}").to_owned() + &rest(window, notice);
    assert_eq!(whole, json!({"result": Vec::from_iter(0..10_000)}).to_string());

    let call = notice.split_once("tool_exec with ").unwrap().1.trim_end_matches('.');
    let call: Value = serde_json::from_str(call).unwrap();
    codex(&home, home.folder("other")).call("tool_exec", call.clone()).fails_with("no such result");
    window.call("persona_load", json!({"persona_name": "reviewer"})).ok();
    window.call("tool_exec", call).fails_with("no such result");
}

#[test]
fn the_git_tools_page_through_everything() {
    let home = Home::new("");
    let repo = home.repo("app");
    let names: Vec<String> =
        (0..350).map(|number| format!("a-file-with-a-rather-long-name-{number:03}")).collect();
    let lines: String =
        (0..500).map(|number| format!("line {number} of the file with many lines\n")).collect();
    (0..80).for_each(|number| _ = repo.commit(&format!("Commit {number}"), &[]));
    repo.commit("Lines", &[("lines", &lines)]);
    for name in &names {
        repo.write(name, "one\ntwo\n");
        repo.write(
            format!(".git/refs/heads/{name}"),
            std::fs::read(repo.path.join(".git/refs/heads/main")).unwrap(),
        );
    }
    repo.git("add .");
    let window = &mut codex(&home, &repo);

    assert_eq!(all(&pages(window, "git_status", json!({}), "skip"), "staged", "path"), names);
    let branches = pages(window, "git_branch_list", json!({"contains": "file"}), "skip");
    assert_eq!(all(&branches, "branches", "name"), names);
    let commits = pages(window, "git_log", json!({"limit": 200}), "skip");
    assert_eq!(all(&commits, "commits", "id"), repo.lines("log --format=%H"));
    let diff = pages(window, "git_diff", json!({"staged": true}), "skip");
    assert_eq!(all(&diff, "files", "path"), names);
    assert_eq!(all(&diff, "files", "patch"), ["@@ -0,0 +1,2 @@\n+one\n+two\n"; 350]);

    let blame = window.data("git_blame", json!({"file": "lines"}));
    let shown = blame["hunks"][0]["lines"].as_array().unwrap().len();
    assert_contains(&blame["notes"], &format!("{}-500", shown + 1));
    assert!(blame.to_string().len() <= 10_000 && shown > 200);

    // One patch is larger than a page.
    let overview = window.data("git_show", json!({}));
    assert_eq!(
        json!([overview["files"][0]["incomplete"], overview["next_skip"]]),
        json!(["cut", 0])
    );
    let whole = window.data("git_show", json!({"skip": 0}));
    assert_contains(rest(window, whole["toolbay_notice"].as_str().unwrap()), "+line 499 of");
}

#[test]
fn the_workbook_tools_page_through_everything() {
    let home = Home::new("default_persona = 'researcher'");
    let window = &mut codex(&home, home.folder("app"));
    let created = window.data("create_workbook", json!({"name": "Orchard"}));
    let id = &created["workbookId"];
    let long: String = (0..300)
        .map(|number| {
            format!("Row {number}: the \"pears\" of this row are ripe for the harvest.\n")
        })
        .collect();
    for number in 0..70 {
        let content = if number == 0 { &long } else { "Apples." };
        window.data(
            "add_workbook_file",
            json!({"workbook_id": id, "filename": format!("{number}.txt"), "content": content}),
        );
    }
    for (tool, arguments) in [
        ("list_files_in_workbook", json!({"workbook_id": id})),
        ("list_all_workbook_files", json!({})),
        ("search_workbooks", json!({"query": "txt"})),
    ] {
        assert_eq!(
            all(&pages(window, tool, arguments, "offset"), "files", "filename").len(),
            70,
            "{tool}"
        );
    }
    let parts = pages(
        window,
        "rag_read_file",
        json!({"workbook_id": id, "file_path": "documents/0.txt"}),
        "offset",
    );
    assert_eq!(column(&parts.into(), "content").concat().trim_end(), long.trim_end());
    let found =
        pages(window, "rag_grep", json!({"pattern": "pears", "max_results": 500}), "offset");
    assert_eq!(
        all(&found, "results", "line"),
        Vec::from_iter((1..=300).map(|line| line.to_string()))
    );
}

#[test]
fn the_default_tool_list_is_small() {
    let home = Home::new("");
    let listed = home.window(home.repo("app")).tools();
    assert!(listed.to_string().len() < 16_000, "{} bytes", listed.to_string().len());
}
