//! What the writes take and return.

use super::reads::Head;

/// A branch to create.
#[derive(Debug, Clone)]
pub struct NewBranch {
    /// Its name.
    pub name: String,
    /// Where it starts; HEAD by default.
    pub base: Option<String>,
    /// Whether to switch to it.
    pub checkout: bool,
}

/// What a reset changes besides the branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResetMode {
    /// Nothing.
    Soft,
    /// The index.
    Mixed,
    /// The index and the working tree.
    Hard,
}

/// What to do with the stash. A number counts entries from the newest, 0.
#[derive(Debug, Clone)]
pub enum StashAction {
    /// Saves the uncommitted changes of tracked files, with a message.
    Push(Option<String>),
    /// Applies an entry and drops it.
    Pop(u32),
    /// Applies an entry and keeps it.
    Apply(u32),
    /// Forgets an entry.
    Drop(u32),
    /// Lists the entries.
    List,
}

/// A step of a merge, a rebase or a cherry-pick.
#[derive(Debug, Clone)]
pub enum Step {
    /// Begins, with this revision.
    Start(String),
    /// Goes on once the conflicts are resolved and staged.
    Resume,
    /// Goes on although a staged file has conflict markers.
    ResumeWithMarkers,
    /// Returns to the state before it began.
    Abort,
}

/// A branch of a configured remote.
#[derive(Debug, Clone)]
pub struct RemoteBranch {
    /// The remote's name, never a URL; by default the upstream's, else `origin`.
    pub remote: Option<String>,
    /// By default the current branch, or its upstream.
    pub branch: Option<String>,
}

/// A commit to make.
#[derive(Debug, Clone, Default)]
pub struct NewCommit {
    /// None keeps the message of the commit that is amended.
    pub message: Option<String>,
    /// Whether it replaces the last commit.
    pub amend: bool,
    /// Whether it may conclude a merge or the like although a staged file has conflict markers.
    pub allow_conflict_markers: bool,
}

/// Files to restore in the working tree.
#[derive(Debug, Clone)]
pub struct Restoration {
    /// Files or folders.
    pub paths: Vec<String>,
    /// The revision to take them from; the index by default.
    pub source: Option<String>,
}

/// A branch to delete.
#[derive(Debug, Clone)]
pub struct BranchDeletion {
    /// Its name.
    pub name: String,
    /// Whether to delete it although it is not merged.
    pub force: bool,
}

/// A tag to create.
#[derive(Debug, Clone)]
pub struct NewTag {
    /// Its name.
    pub name: String,
    /// The revision that it names; HEAD by default.
    pub target: Option<String>,
    /// With one, the tag is annotated.
    pub message: Option<String>,
}

/// A linked worktree to create.
#[derive(Debug, Clone)]
pub struct NewWorktree {
    /// Its folder, which must be missing or empty.
    pub path: String,
    /// What to check out there, or to create from HEAD; by default the folder's name.
    pub branch: Option<String>,
}

/// What to push.
#[derive(Debug, Clone)]
pub struct Publication {
    /// With a tag, a branch is pushed only if this names one.
    pub target: RemoteBranch,
    /// The name of a tag.
    pub tag: Option<String>,
    /// Whether to replace the remote's branch, if it is still as it was last fetched.
    pub force_with_lease: bool,
}

/// A change to a repository.
#[derive(Debug, Clone)]
pub enum Operation {
    /// Stages the changes under these paths.
    Add(Vec<String>),
    /// Takes the changes under these paths out of the index.
    Unstage(Vec<String>),
    /// Commits the staged changes.
    Commit(NewCommit),
    /// Discards changes in the working tree.
    Restore(Restoration),
    /// Creates a branch.
    CreateBranch(NewBranch),
    /// Deletes a local branch.
    DeleteBranch(BranchDeletion),
    /// Creates a tag.
    CreateTag(NewTag),
    /// Deletes the local tag of this name.
    DeleteTag(String),
    /// Creates a linked worktree.
    AddWorktree(NewWorktree),
    /// Deletes the linked worktree in this folder, if it has no changes.
    RemoveWorktree(String),
    /// Switches to a branch, or detaches HEAD at a revision.
    Checkout(String),
    /// Moves the current branch to a revision.
    Reset((String, ResetMode)),
    /// Uses the stash.
    Stash(StashAction),
    /// Merges into the current branch.
    Merge(Step),
    /// Replays the current branch on another.
    Rebase(Step),
    /// Applies one commit to the current branch.
    CherryPick(Step),
    /// Updates remote-tracking branches.
    Fetch(RemoteBranch),
    /// Fetches and integrates.
    Pull(RemoteBranch),
    /// Publishes a branch or a tag.
    Push(Publication),
}

/// The result of an operation.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// HEAD afterwards.
    pub head: Head,
    /// What git and its hooks printed, shortened if long.
    pub output: String,
}
