//! The tools' results. Whatever is cut or withheld, a note says so and how to get further.

use schemars::JsonSchema;
use serde::Serialize;
use toolbay_sdk::git::{self, ChangeKind, Content};

const MESSAGE_CHARACTERS: usize = 8000;
const LINE_CHARACTERS: usize = 300;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Status {
    #[serde(flatten)]
    head: Head,
    #[serde(skip_serializing_if = "Option::is_none")]
    upstream: Option<Upstream>,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_progress: Option<String>,
    clean: bool,
    staged: Vec<Change>,
    unstaged: Vec<Change>,
    untracked: Vec<String>,
    conflicted: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Head {
    /// Null when HEAD is detached.
    branch: Option<String>,
    /// Null before the first commit.
    head: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Upstream {
    name: String,
    ahead: u32,
    behind: u32,
}

#[derive(Serialize, JsonSchema)]
struct Change {
    path: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_path: Option<String>,
    /// Present if the executable bit has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    executable: Option<bool>,
}

impl From<git::Status> for Status {
    fn from(status: git::Status) -> Self {
        let listed = status.staged.len()
            + status.unstaged.len()
            + status.untracked.len()
            + status.conflicted.len();
        let omitted = (status.omitted > 0).then(|| {
            format!(
                "{} more paths are not listed. git_diff with file shows one folder.",
                status.omitted
            )
        });
        Self {
            head: status.head.into(),
            upstream: status.upstream.map(|git::Upstream { name, ahead, behind }| Upstream {
                name,
                ahead,
                behind,
            }),
            in_progress: status.in_progress,
            clean: listed == 0 && status.withheld == 0,
            staged: status.staged.into_iter().map(Change::from).collect(),
            unstaged: status.unstaged.into_iter().map(Change::from).collect(),
            untracked: status.untracked,
            conflicted: status.conflicted,
            notes: omitted.into_iter().chain(withheld(status.withheld)).collect(),
        }
    }
}

impl From<git::Head> for Head {
    fn from(head: git::Head) -> Self {
        Self { branch: head.branch, head: head.commit }
    }
}

impl From<git::Change> for Change {
    fn from(change: git::Change) -> Self {
        let status = match change.kind {
            ChangeKind::Added => "added",
            ChangeKind::Modified => "modified",
            ChangeKind::Deleted => "deleted",
            ChangeKind::Renamed => "renamed",
            ChangeKind::TypeChanged => "type_changed",
        };
        Self { path: change.path, status, old_path: change.old_path, executable: change.executable }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Diff {
    files: Vec<FileDiff>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct FileDiff {
    #[serde(flatten)]
    change: Change,
    additions: u32,
    deletions: u32,
    patch: String,
    /// Why the patch is missing or partial.
    #[serde(skip_serializing_if = "Option::is_none")]
    incomplete: Option<&'static str>,
}

impl From<git::Diff> for Diff {
    fn from(diff: git::Diff) -> Self {
        let files: Vec<FileDiff> = diff.files.into_iter().map(FileDiff::from).collect();
        let cut = files.iter().any(|file| file.incomplete == Some("cut")).then(|| {
            let next = match files.len() {
                1 => "Read the file itself, or compare fewer commits",
                _ => "Give file to see one file or folder",
            };
            format!("The patches were cut at their size limit. {next}.")
        });
        let omitted = (diff.omitted > 0).then(|| {
            format!("{} more files are not listed. Give file to see one folder.", diff.omitted)
        });
        Self {
            files,
            notes: [cut, omitted, withheld(diff.withheld)].into_iter().flatten().collect(),
        }
    }
}

impl From<git::FileDiff> for FileDiff {
    fn from(file: git::FileDiff) -> Self {
        let (additions, deletions, patch, incomplete) = match file.content {
            Content::Text(patch) => {
                (patch.additions, patch.deletions, patch.hunks, (!patch.complete).then_some("cut"))
            }
            Content::Binary => (0, 0, String::new(), Some("binary")),
            Content::TooLarge => (0, 0, String::new(), Some("too large")),
        };
        Self { change: file.change.into(), additions, deletions, patch, incomplete }
    }
}

#[derive(Serialize, JsonSchema)]
struct Commit {
    id: String,
    author: String,
    email: String,
    date: String,
    subject: String,
}

impl From<git::Commit> for Commit {
    fn from(commit: git::Commit) -> Self {
        let git::Commit { id, author, email, date, subject, .. } = commit;
        Self { id, author, email, date, subject: shorten(subject, LINE_CHARACTERS) }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Log {
    commits: Vec<Commit>,
    /// Present when older commits match: pass it as `skip` to get them.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_skip: Option<u32>,
}

impl Log {
    pub(crate) fn new(history: git::History, skipped: u32) -> Self {
        let next_skip = history.more.then(|| skipped.saturating_add(history.commits.len() as u32));
        Self { commits: history.commits.into_iter().map(Commit::from).collect(), next_skip }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Shown {
    #[serde(flatten)]
    commit: Commit,
    body: String,
    parents: Vec<String>,
    #[serde(flatten)]
    diff: Diff,
}

impl Shown {
    pub(crate) fn new(mut commit: git::Commit, diff: git::Diff) -> Self {
        Self {
            body: shorten(std::mem::take(&mut commit.body), MESSAGE_CHARACTERS),
            parents: std::mem::take(&mut commit.parents),
            commit: commit.into(),
            diff: diff.into(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Blame {
    hunks: Vec<BlameHunk>,
    total_lines: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct BlameHunk {
    start_line: u32,
    lines: Vec<String>,
    /// Null for lines that are not committed yet.
    commit: Option<Commit>,
}

impl Blame {
    pub(crate) fn new(blame: git::Blame, last_shown: u32, last_wanted: u32) -> Self {
        let last_wanted = last_wanted.min(blame.total_lines);
        let rest = (last_shown < last_wanted).then(|| {
            format!(
                "Cut after line {last_shown}. Give lines \"{}-{last_wanted}\" for more.",
                last_shown + 1
            )
        });
        let hunks = blame.hunks.into_iter().map(|hunk| BlameHunk {
            start_line: hunk.start,
            lines: hunk.lines.into_iter().map(|line| shorten(line, LINE_CHARACTERS)).collect(),
            commit: hunk.commit.map(Commit::from),
        });
        Self { hunks: hunks.collect(), total_lines: blame.total_lines, notes: Vec::from_iter(rest) }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Branches {
    branches: Vec<Branch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Branch {
    name: String,
    commit: String,
    current: bool,
    remote: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    upstream: Option<String>,
}

impl Branches {
    pub(crate) fn new(branches: Vec<git::Branch>, limit: usize) -> Self {
        let omitted = (branches.len() > limit).then(|| {
            format!(
                "{} more branches are not listed. Give contains to find them.",
                branches.len() - limit
            )
        });
        let branches = branches.into_iter().take(limit).map(|branch| {
            let git::Branch { name, commit, current, remote, upstream } = branch;
            Branch { name, commit, current, remote, upstream }
        });
        Self { branches: branches.collect(), notes: Vec::from_iter(omitted) }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Outcome {
    #[serde(flatten)]
    head: Head,
    /// What git printed.
    output: String,
}

impl From<git::Outcome> for Outcome {
    fn from(outcome: git::Outcome) -> Self {
        Self { head: outcome.head.into(), output: outcome.output }
    }
}

fn withheld(count: u32) -> Option<String> {
    (count > 0).then(|| format!("Changed paths withheld by the persona's deny_paths: {count}."))
}

fn shorten(mut text: String, characters: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(characters) {
        text.replace_range(end.., "… [cut]");
    }
    text
}
