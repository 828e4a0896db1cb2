//! On generated trees, `workspace_grep` gives the lines that `git grep` gives.

use std::cell::RefCell;
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const FOLDERS: &[&str] =
    &["", "", "src/", "src/deep/", "src-2/", ".hidden/", "a b/", "node_modules/"];
const NAMES: &[&str] = &["a.rs", "b.rs", "c.log", "é.txt", "Makefile", "x.min.js", ".dot"];
const RULES: &[&str] =
    &["*.log", "!c.log", "/a.rs", "deep/", "src/*.rs", "**/b.*", "!b.rs", ".*/", "src"];
const PIECES: &[&str] =
    &["pick", "Pick", "picker", "_", "a.b", "axb", "(", "12", " ", " ", "\n", "\n", "\t"];
/// With whether each is a regular expression.
const PATTERNS: &[(&str, bool)] = &[
    ("pick", false),
    ("a.b", false),
    ("k p", false),
    ("(", false),
    ("a.b", true),
    ("^pick", true),
    ("(er|12)$", true),
    ("p[a-z]+k|[0-9]{2}", true),
];

#[test]
fn it_agrees_with_git_grep_page_by_page() {
    let home = Home::new("");
    let repo = home.repo("app");
    let window = RefCell::new(home.window(&repo));
    let file =
        (select(FOLDERS), select(NAMES), vec(select(PIECES), 0..40), prop::bool::weighted(0.1));
    let ignores = vec((select(FOLDERS), vec(select(RULES), 1..3)), 0..3);
    let query = (select(PATTERNS), any::<[bool; 2]>(), select(&["", "*.rs"]), 1..20usize);
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(19),
        failure_persistence: None,
        ..Config::default()
    };
    let trees = (vec(file, 1..25), ignores, vec(query, 3));
    let result = TestRunner::new(config).run(&trees, |(files, ignores, queries)| {
        for entry in
            fs::read_dir(&repo.path).unwrap().flatten().filter(|it| it.file_name() != ".git")
        {
            fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())).unwrap();
        }
        for (folder, name, pieces, is_binary) in files {
            repo.write(
                [folder, name].concat(),
                pieces.concat() + if is_binary { "\0" } else { "" },
            );
        }
        for (folder, rules) in ignores {
            repo.write([folder, ".gitignore"].concat(), rules.join("\n"));
        }
        for ((pattern, regex), [case_sensitive, whole_word], glob, limit) in queries {
            let mut git = repo.command();
            git.args(["grep", "--untracked", "-I", "-n", "-z", if regex { "-E" } else { "-F" }]);
            git.args((!case_sensitive).then_some("-i")).args(whole_word.then_some("-w"));
            git.args(["-e", pattern, "--"]).args((!glob.is_empty()).then_some(glob));
            let printed = String::from_utf8(git.output().unwrap().stdout).unwrap();
            let expected = Vec::from_iter(printed.lines().map(|line| {
                let [path, line, text] =
                    line.splitn(3, '\0').collect::<Vec<_>>().try_into().unwrap();
                json!({"path": path, "line": line.parse::<u32>().unwrap(), "text": text})
            }));
            let arguments = json!({
                "pattern": pattern, "regex": regex, "case_sensitive": case_sensitive,
                "whole_word": whole_word, "glob": glob, "limit": limit,
            });
            let found = window.borrow_mut().all_pages("workspace_grep", "matches", arguments);
            prop_assert_eq!(found, (json!(expected), expected.len()));
        }
        Ok(())
    });
    result.unwrap();
}
