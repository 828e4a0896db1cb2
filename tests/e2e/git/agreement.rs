//! Compares a tool's result with what the git CLI says in the same folder.

use crate::support::*;

fn letter(change: &Value) -> char {
    change["status"].as_str().unwrap().chars().next().unwrap().to_ascii_uppercase()
}

/// A change as `--name-status` prints it, less the similarity.
fn name_status(change: &Value) -> String {
    let old = change["old_path"].as_str().map(|path| format!("{path}\t")).unwrap_or_default();
    format!("{}\t{old}{}", letter(change), change["path"].as_str().unwrap())
}

fn changes(repo: &Repo, command: &str, rest: &str) -> Vec<String> {
    let lines = repo.lines(&format!("{command} --name-status --relative --diff-filter=u {rest}"));
    lines
        .iter()
        .map(|line| format!("{}{}", &line[..1], &line[line.find('\t').unwrap()..]))
        .collect()
}

#[track_caller]
pub fn status(window: &mut Client, repo: &Repo) -> Value {
    let status = window.data("git_status", json!({}));
    let listed =
        |key: &str| status[key].as_array().unwrap().iter().map(name_status).collect::<Vec<_>>();
    let conflicted = repo.lines("diff --name-only --relative --diff-filter=U");
    let mut unstaged = changes(repo, "diff", "--ignore-submodules=none");
    unstaged.retain(|line| !conflicted.iter().any(|path| line.ends_with(&format!("\t{path}"))));
    let untracked = repo
        .lines("status --short -- .")
        .into_iter()
        .filter_map(|line| Some(line.strip_prefix("?? ")?.to_owned()));

    assert_eq!(listed("staged"), changes(repo, "diff", "--cached"));
    assert_eq!(listed("unstaged"), unstaged);
    assert_eq!(status["untracked"], untracked.collect::<Value>());
    assert_eq!(status["conflicted"], json!(conflicted));
    assert_eq!(status["branch"].as_str().unwrap_or_default(), repo.git("branch --show-current"));
    status
}

/// `command` is the `git diff` or `git show` that the result stands for; `rest` its operands.
#[track_caller]
pub fn diff(result: &Value, repo: &Repo, command: &str, rest: &str) {
    let files = result["files"].as_array().unwrap();
    assert_eq!(
        files.iter().map(name_status).collect::<Vec<_>>(),
        changes(repo, command, rest),
        "{command} {rest}"
    );

    let counts = |file: &Value| match file["incomplete"].as_str() {
        Some("binary") => "-\t-".into(),
        _ => format!("{}\t{}", file["additions"], file["deletions"]),
    };
    let expected = repo.lines(&format!("{command} --numstat --relative {rest}"));
    let expected: Vec<&str> =
        expected.iter().map(|line| line.rsplit_once('\t').unwrap().0).collect();
    assert_eq!(files.iter().map(counts).collect::<Vec<_>>(), expected, "{command} {rest}");

    let text = repo.git(&format!("{command} --patch --relative {rest}")) + "\n";
    let mut in_hunks = false;
    let hunks = text.split_inclusive('\n').filter(|line| {
        in_hunks = line.starts_with("@@") || in_hunks && !line.starts_with("diff --git");
        in_hunks
    });
    assert_eq!(
        column(&result["files"], "patch").concat(),
        hunks.collect::<String>(),
        "{command} {rest}"
    );
}

#[track_caller]
pub fn show(window: &mut Client, repo: &Repo, revision: &str) {
    let shown = window.data("git_show", json!({"commit": revision}));
    assert_eq!(shown["id"], repo.git(&format!("rev-parse {revision}^{{commit}}")));
    assert_eq!(shown["body"], repo.git(&format!("log -1 --format=%b {revision}")));
    diff(&shown, repo, "show --format= --first-parent", &format!("{revision}^{{commit}}"));
}

#[track_caller]
pub fn log(window: &mut Client, repo: &Repo, mut arguments: Value, options: &str) {
    arguments["limit"] = 200.into();
    let commits = window.data("git_log", arguments)["commits"].take();
    let line = |commit: &Value| {
        ["id", "author", "email", "date", "subject"]
            .map(|key| commit[key].as_str().unwrap())
            .join("|")
    };
    let lines: Vec<String> = commits.as_array().unwrap().iter().map(line).collect();
    // Newer versions of git abbreviate the offset of UTC.
    let expected = repo
        .git(&format!("log -200 --format=%H|%aN|%aE|%aI|%s {options}"))
        .replace("Z|", "+00:00|");
    assert!(!lines.is_empty(), "git log {options} tests nothing");
    assert_eq!(lines, expected.lines().collect::<Vec<_>>(), "git log {options}");
}

#[track_caller]
pub fn blame(window: &mut Client, repo: &Repo, file: &str, lines: &str) {
    let blame = window.data("git_blame", json!({"file": file, "lines": lines}));
    let mut actual = Vec::new();
    for hunk in blame["hunks"].as_array().unwrap() {
        let id = hunk["commit"]["id"].as_str().map_or("0".repeat(40), str::to_owned);
        for (line, number) in
            hunk["lines"].as_array().unwrap().iter().zip(hunk["start_line"].as_u64().unwrap()..)
        {
            actual.push(format!("{id} {number} {}", line.as_str().unwrap()));
        }
    }
    let range = if lines.is_empty() { String::new() } else { format!("-L{lines}") };
    let porcelain = repo.lines(&format!("blame --line-porcelain {range} -- {file}"));
    let expected = porcelain.split_inclusive(|line| line.starts_with('\t')).map(|entry| {
        let header: Vec<&str> = entry[0].split(' ').collect();
        format!("{} {} {}", header[0], header[2], &entry[entry.len() - 1][1..])
    });
    assert_eq!(actual, expected.collect::<Vec<_>>(), "{file}");
}
