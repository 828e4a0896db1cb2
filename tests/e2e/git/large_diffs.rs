//! A diff that takes more than one result.

use super::*;

#[test]
fn source_files_get_the_patches_and_the_rest_can_be_paged() {
    let home = Home::new("");
    let repo = home.repo("app");
    repo.commit("first", &[]);
    for number in 0..45 {
        repo.write(format!(".github/workflows/{number}.yml"), "- run: make \"test\"\n".repeat(100));
        repo.write(format!("packages/{number}/CHANGELOG.md"), "- A small change\n".repeat(100));
    }
    (0..10).for_each(|number| repo.write(format!("src/{number}.rs"), "fn main() {}\n".repeat(20)));
    repo.commit("second", &[]);
    let mut expected = repo.lines("diff --name-only HEAD~1");
    expected.sort();

    for (client, lists_all) in
        [("unknown", true), ("claude-code", true), ("codex-mcp-client", false)]
    {
        let mut window = Client::start(home.serve(&repo)).named(client).initialize();
        for (tool, mut arguments) in
            [("git_diff", json!({"range_spec": "HEAD~1..HEAD"})), ("git_show", json!({}))]
        {
            let mut page = window.data(tool, arguments.clone());
            let files = page["files"].as_array().unwrap();
            assert_eq!(files.len() == 100, lists_all, "{client}");
            let is_whole = |file: &&Value| file["incomplete"].is_null();
            let is_source = |file: &&Value| file["path"].as_str().unwrap().starts_with("src/");
            assert_eq!(files.iter().filter(is_whole).filter(is_source).count(), 10, "{client}");

            let mut whole = Vec::new();
            loop {
                assert!(page["toolbay_notice"].is_null());
                whole.extend(column(
                    &page["files"].as_array().unwrap().iter().filter(is_whole).cloned().collect(),
                    "path",
                ));
                arguments["skip"] = page["next_skip"].take();
                if arguments["skip"].is_null() {
                    break;
                }
                page = window.data(tool, arguments.clone());
            }
            whole.sort();
            assert_eq!(whole, expected, "{client}");
        }
    }

    let stat = home.window(&repo).data("git_diff", json!({"range_spec": "HEAD~1", "stat": true}));
    let line = |file: &Value| {
        format!("{}\t{}\t{}", file["additions"], file["deletions"], file["path"].as_str().unwrap())
    };
    assert_eq!(
        stat["files"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(),
        repo.lines("diff --numstat HEAD~1")
    );
    assert!(!stat.to_string().contains("patch"), "{stat}");
}
