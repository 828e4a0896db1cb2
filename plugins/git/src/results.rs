//! The tools' results. Whatever is cut or withheld, a note says so and how to get further.
//!
//! Their schemas are in every client's tool list. Hence the fields have plain comments, which stay out
//! of a schema, and a field that is left out when it is `None` says that it is never null.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use toolbay_sdk::git::{self, ChangeKind};

const LINE_CHARACTERS: usize = 300;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Status {
    #[serde(flatten)]
    head: Head,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Upstream")]
    upstream: Option<Upstream>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    in_progress: Option<String>,
    clean: bool,
    staged: Vec<Change>,
    unstaged: Vec<Change>,
    untracked: Vec<String>,
    conflicted: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "usize")]
    next_skip: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Head {
    // Null when HEAD is detached.
    branch: Option<String>,
    // Null before the first commit.
    head: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Upstream {
    name: String,
    ahead: u32,
    behind: u32,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Change {
    path: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    old_path: Option<String>,
    // Present if the executable bit has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "bool")]
    executable: Option<bool>,
}

impl Status {
    /// With up to `count` paths of each list, after its first `skip`.
    pub(crate) fn new(
        status: &git::Status,
        changes_outside: u32,
        skip: usize,
        count: usize,
    ) -> Self {
        let git::Status { staged, unstaged, untracked, conflicted, .. } = status;
        let lengths = [staged.len(), unstaged.len(), untracked.len(), conflicted.len()];
        let beyond = lengths.iter().map(|length| length.saturating_sub(skip).saturating_sub(count));
        let omitted = status.omitted as usize + beyond.sum::<usize>();
        // The host lists only so many, and past those a page is empty.
        let has_more = omitted > 0 && lengths.iter().any(|length| *length > skip);
        let note = (omitted > 0).then(|| {
            format!("{omitted} more paths are not listed. Give next_skip as skip; git_diff with file shows one folder.")
        });
        let outside = (changes_outside > 0).then(|| {
            format!("Changed paths outside this workspace, which is one folder of the repository: {changes_outside}.")
        });
        let upstream = status.upstream.clone();
        Self {
            head: status.head.clone().into(),
            upstream: upstream.map(|git::Upstream { name, ahead, behind }| Upstream {
                name,
                ahead,
                behind,
            }),
            in_progress: status.in_progress.clone(),
            clean: lengths == [0; 4] && status.withheld == 0,
            staged: part_of(staged, skip, count),
            unstaged: part_of(unstaged, skip, count),
            untracked: part_of(untracked, skip, count),
            conflicted: part_of(conflicted, skip, count),
            next_skip: has_more.then(|| skip + count),
            notes: note.into_iter().chain(withheld(status.withheld)).chain(outside).collect(),
        }
    }
}

fn part_of<Item: Clone + Into<Shown>, Shown>(
    list: &[Item],
    skip: usize,
    count: usize,
) -> Vec<Shown> {
    list.iter().skip(skip).take(count).cloned().map(Into::into).collect()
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
pub(crate) struct Commit {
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
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u32")]
    next_skip: Option<u32>,
}

impl Log {
    pub(crate) fn new(history: &git::History, skipped: u32, count: usize) -> Self {
        let has_more = history.more || count < history.commits.len();
        let next_skip = has_more.then(|| skipped.saturating_add(count as u32));
        Self { commits: part_of(&history.commits, 0, count), next_skip }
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
    pub(crate) fn new(blame: &git::Blame, last_shown: u32, last_wanted: u32) -> Self {
        let last_wanted = last_wanted.min(blame.total_lines);
        let rest = (last_shown < last_wanted).then(|| {
            format!(
                "Cut after line {last_shown}. Give lines \"{}-{last_wanted}\" for more.",
                last_shown + 1
            )
        });
        let shown = blame.hunks.iter().take_while(|hunk| hunk.start <= last_shown);
        let hunks = shown.map(|hunk| {
            let lines = hunk.lines.iter().take((last_shown - hunk.start + 1) as usize);
            BlameHunk {
                start_line: hunk.start,
                lines: lines.map(|line| shorten(line.clone(), LINE_CHARACTERS)).collect(),
                commit: hunk.commit.clone().map(Commit::from),
            }
        });
        Self { hunks: hunks.collect(), total_lines: blame.total_lines, notes: Vec::from_iter(rest) }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Branches {
    branches: Vec<Branch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
    // The branch that work is merged into.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    default_branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "usize")]
    next_skip: Option<usize>,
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
    #[schemars(with = "String")]
    upstream: Option<String>,
}

impl Branches {
    pub(crate) fn new(
        branches: &[git::Branch],
        tags: &[String],
        default_branch: Option<String>,
        skip: usize,
        count: usize,
    ) -> Self {
        let after_page = |total: usize| total.saturating_sub(skip).saturating_sub(count);
        let omitted = after_page(branches.len()) + after_page(tags.len());
        let kind = if tags.is_empty() { "branches" } else { "names" };
        let note = format!(
            "{omitted} more {kind} are not listed. Give contains to find them, or next_skip as skip."
        );
        Self {
            branches: part_of(branches, skip, count),
            tags: part_of(tags, skip, count),
            default_branch,
            next_skip: (omitted > 0).then(|| skip + count),
            notes: Vec::from_iter((omitted > 0).then_some(note)),
        }
    }
}

impl From<git::Branch> for Branch {
    fn from(git::Branch { name, commit, current, remote, upstream }: git::Branch) -> Self {
        Self { name, commit, current, remote, upstream }
    }
}

/// Up to `count` of the tags whose names contain `part`, after the first `skip`.
pub(crate) fn tags(tags: &[git::Tag], part: Option<&str>, skip: usize, count: usize) -> Value {
    let mut rest = tags.iter().filter(|tag| tag.name.contains(part.unwrap_or_default())).skip(skip);
    let describe =
        |tag: &git::Tag| json!({ "name": tag.name, "commit": tag.commit, "message": tag.subject });
    let mut page = json!({ "tags": rest.by_ref().take(count).map(describe).collect::<Value>() });
    if rest.next().is_some() {
        page["next_skip"] = (skip + count).into();
    }
    page
}

pub(crate) fn worktrees(worktrees: &[git::Worktree]) -> Value {
    let describe = |git::Worktree { path, branch, current, missing }: &git::Worktree| json!({ "path": path, "branch": branch, "current": current, "missing": missing });
    json!({ "worktrees": worktrees.iter().map(describe).collect::<Value>() })
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Outcome {
    #[serde(flatten)]
    head: Head,
    // What git printed.
    output: String,
}

impl From<git::Outcome> for Outcome {
    fn from(outcome: git::Outcome) -> Self {
        Self { head: outcome.head.into(), output: outcome.output }
    }
}

pub(crate) fn withheld(count: u32) -> Option<String> {
    (count > 0).then(|| format!("Changed paths withheld by the persona's deny_paths: {count}."))
}

pub(crate) fn shorten(mut text: String, characters: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(characters) {
        text.replace_range(end.., "… [cut]");
    }
    text
}
