//! What the reads take and return.

/// What HEAD points to.
#[derive(Debug, Clone)]
pub struct Head {
    /// None when HEAD is detached.
    pub branch: Option<String>,
    /// None before the first commit.
    pub commit: Option<String>,
}

/// The branch that a local branch follows.
#[derive(Debug, Clone)]
pub struct Upstream {
    /// For example `origin/main`.
    pub name: String,
    /// Commits that only the local branch has.
    pub ahead: u32,
    /// Commits that only the upstream has.
    pub behind: u32,
}

/// How a file changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// Its content or its mode differs.
    Modified,
    /// It is gone.
    Deleted,
    /// It has another path.
    Renamed,
    /// A file became a link, or the reverse.
    TypeChanged,
}

/// A changed file.
#[derive(Debug, Clone)]
pub struct Change {
    /// Its path now, or the last one that it had.
    pub path: String,
    /// How it changed.
    pub kind: ChangeKind,
    /// The path before a rename.
    pub old_path: Option<String>,
    /// Whether it is executable now, if that has changed.
    pub executable: Option<bool>,
}

/// The state of the working tree.
#[derive(Debug, Clone)]
pub struct Status {
    /// What is checked out.
    pub head: Head,
    /// What the branch follows.
    pub upstream: Option<Upstream>,
    /// An unfinished operation, such as `merge` or `rebase`.
    pub in_progress: Option<String>,
    /// Between HEAD and the index.
    pub staged: Vec<Change>,
    /// Between the index and the working tree.
    pub unstaged: Vec<Change>,
    /// A folder with no tracked file appears once, ending in `/`.
    pub untracked: Vec<String>,
    /// Files with unresolved conflicts.
    pub conflicted: Vec<String>,
    /// Paths beyond the limit.
    pub omitted: u32,
    /// Changed paths that the persona may not see.
    pub withheld: u32,
}

/// The two states that a diff compares.
#[derive(Debug, Clone)]
pub enum Sides {
    /// The index and the working tree.
    Unstaged,
    /// HEAD and the index.
    Staged,
    /// `A..B`, or `A...B` to start from their merge base, or `A` and the working tree.
    Range(String),
}

/// How large a diff may be.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// Whether source files come before the others, and so get the patch text first.
    pub source_first: bool,
    /// The files to pass over.
    pub skip: u32,
    /// The most files to list.
    pub files: u32,
    /// The most patch text, over all files.
    pub patch_bytes: u32,
}

/// The changed lines of a text file.
#[derive(Debug, Clone)]
pub struct Patch {
    /// Lines added.
    pub additions: u32,
    /// Lines removed.
    pub deletions: u32,
    /// Unified hunks with three lines of context.
    pub hunks: String,
    /// False if the budget ended before the hunks did.
    pub complete: bool,
}

/// What can be said about a changed file's content.
#[derive(Debug, Clone)]
pub enum Content {
    /// A text file.
    Text(Patch),
    /// Not text.
    Binary,
    /// Too large to compare.
    TooLarge,
}

/// One file of a diff.
#[derive(Debug, Clone)]
pub struct FileDiff {
    /// Which file.
    pub change: Change,
    /// What changed in it.
    pub content: Content,
}

/// The difference between two states.
#[derive(Debug, Clone)]
pub struct Diff {
    /// By path, unless the budget puts source first.
    pub files: Vec<FileDiff>,
    /// Files beyond the budget.
    pub omitted: u32,
    /// Changed files that the persona may not see.
    pub withheld: u32,
}

/// A commit.
#[derive(Debug, Clone)]
pub struct Commit {
    /// The full hash.
    pub id: String,
    /// The parents' full hashes.
    pub parents: Vec<String>,
    /// The author's name, after `.mailmap`.
    pub author: String,
    /// The author's address, after `.mailmap`.
    pub email: String,
    /// The author date, in RFC 3339.
    pub date: String,
    /// The message's first paragraph, on one line.
    pub subject: String,
    /// The rest of the message.
    pub body: String,
}

/// Which commits to list.
#[derive(Debug, Clone)]
pub struct LogQuery {
    /// A revision, `A..B` or `A...B`; HEAD by default.
    pub revisions: Option<String>,
    /// Only commits that change this file or folder.
    pub path: Option<String>,
    /// Part of `Name <address>`, in any letter case.
    pub author: Option<String>,
    /// Part of the message, in any letter case.
    pub message: Option<String>,
    /// The earliest commit date, such as `2026-03-01` or `2 weeks ago`.
    pub since: Option<String>,
    /// The latest commit date.
    pub until: Option<String>,
    /// Matching commits to pass over.
    pub skip: u32,
    /// The most commits to return.
    pub limit: u32,
}

/// A page of commits.
#[derive(Debug, Clone)]
pub struct History {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// Whether older commits match too.
    pub more: bool,
}

/// Adjacent lines that one commit last changed.
#[derive(Debug, Clone)]
pub struct BlameHunk {
    /// None for lines that are not committed yet.
    pub commit: Option<Commit>,
    /// The number of the first line.
    pub start: u32,
    /// The lines, without their endings.
    pub lines: Vec<String>,
}

/// The origin of a file's lines.
#[derive(Debug, Clone)]
pub struct Blame {
    /// In file order.
    pub hunks: Vec<BlameHunk>,
    /// The length of the whole file.
    pub total_lines: u32,
}

/// A branch.
#[derive(Debug, Clone)]
pub struct Branch {
    /// For example `main` or `origin/main`.
    pub name: String,
    /// The full hash of its tip.
    pub commit: String,
    /// Whether it is checked out here.
    pub current: bool,
    /// Whether it is a remote-tracking branch.
    pub remote: bool,
    /// The name of the branch that it follows.
    pub upstream: Option<String>,
}

/// A file at a revision.
#[derive(Debug, Clone)]
pub struct File {
    /// As results spell it.
    pub path: String,
    /// As git stores it.
    pub content: Vec<u8>,
}

/// A tag.
#[derive(Debug, Clone)]
pub struct Tag {
    /// For example `v1.0`.
    pub name: String,
    /// The full hash of its commit. None if it names something else.
    pub commit: Option<String>,
    /// The first line of its message, if it has one.
    pub subject: Option<String>,
}

/// A working tree of the repository.
#[derive(Debug, Clone)]
pub struct Worktree {
    /// From the workspace if it lies inside, else absolute.
    pub path: String,
    /// None when its HEAD is detached.
    pub branch: Option<String>,
    /// Whether it is the one that was opened.
    pub current: bool,
    /// Whether its folder is gone.
    pub missing: bool,
}
