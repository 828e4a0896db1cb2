//! The git tools. The host's git capability does the work and enforces the grant; this crate gives
//! it names, parameters and compact results that suit a model.

mod diff;
mod parameters;
mod results;

/// Reads and changes the workspace's git repository.
#[toolbay_sdk::plugin(name = "git", needs(git = "read"))]
mod git {
    use toolbay_sdk::git::{self, LogQuery, NewBranch, Operation, RemoteBranch, Sides};
    use toolbay_sdk::page::fit;
    use toolbay_sdk::{Result, given};

    use crate::diff::{self, Diff, Shown};
    use crate::parameters::{self, Files, Lines, ResetMode, StashAction, StepAction, open};
    use crate::results::{Blame, Branches, Log, Outcome, Status};

    const STATUS_PATHS: u32 = 300;
    const LOG_COMMITS: u32 = 200;
    const BLAME_LINES: u32 = 400;
    const BRANCHES: usize = 300;

    /// Shows the current branch and the staged, unstaged, untracked and conflicted files.
    #[tool(
        read_only,
        everyday,
        examples = [
            "what have I changed?",
            "which files are modified or untracked?",
            "is the working tree clean?",
        ]
    )]
    fn git_status(
        /// A folder of the workspace, or its project name.
        repo: Option<String>,
        /// A result's next_skip.
        skip: Option<u32>,
    ) -> Result<Status> {
        let skip = skip.unwrap_or(0);
        let status = open(repo)?.status(skip.saturating_add(STATUS_PATHS))?;
        Ok(fit(STATUS_PATHS as usize, |count| Status::new(&status, skip as usize, count)))
    }

    /// Shows changed lines: the unstaged ones, the staged ones, or those between two revisions.
    #[tool(
        read_only,
        everyday,
        examples = [
            "show my uncommitted changes",
            "what is different from main?",
            "review what I am about to commit",
        ]
    )]
    fn git_diff(
        repo: Option<String>,
        /// What is staged for the next commit.
        #[default(false)]
        staged: bool,
        /// Only this file or folder.
        file: Option<String>,
        /// Revisions: "v1..v2", or "main...HEAD" for a branch's work.
        range_spec: Option<String>,
        /// A result's next_skip.
        skip: Option<u32>,
    ) -> Result<Diff> {
        let sides = match (given(range_spec), staged) {
            (Some(_), true) => return Err("Give either staged or range_spec, not both.".into()),
            (Some(range), false) => Sides::Range(range),
            (None, true) => Sides::Staged,
            (None, false) => Sides::Unstaged,
        };
        let (repository, file) = (open(repo)?, given(file));
        let read =
            |skip, budget| git::diff_from(&repository, &sides, file.as_deref(), skip, budget);
        let diff = diff::read_page(skip, read)?;
        Ok(fit(diff.files.len(), |count| Diff::new(&diff, skip, count)))
    }

    /// Lists commits, newest first.
    #[tool(
        read_only,
        everyday,
        examples = [
            "show the recent commits",
            "what landed last week?",
            "what is the history of this file?",
        ]
    )]
    #[expect(clippy::too_many_arguments, reason = "they are the tool's parameters")]
    fn git_log(
        repo: Option<String>,
        /// Up to 200.
        #[default(10)]
        limit: u32,
        /// Part of a name or address.
        author: Option<String>,
        /// A date, or "2 weeks ago".
        since: Option<String>,
        until: Option<String>,
        /// A branch or revision. Default: HEAD.
        branch: Option<String>,
        /// Such as "main..feature".
        range_spec: Option<String>,
        /// Only commits to this file or folder.
        file: Option<String>,
        /// A result's next_skip.
        #[default(0)]
        skip: u32,
    ) -> Result<Log> {
        let revisions = match (given(branch), given(range_spec)) {
            (Some(_), Some(_)) => return Err("Give either branch or range_spec, not both.".into()),
            (branch, range) => branch.or(range),
        };
        let query = LogQuery {
            revisions,
            path: given(file),
            author: given(author),
            since: given(since),
            until: given(until),
            skip,
            limit: limit.min(LOG_COMMITS),
        };
        let history = open(repo)?.log(&query)?;
        Ok(fit(history.commits.len(), |count| Log::new(&history, skip, count)))
    }

    /// Shows a commit: its author, message and changes against its first parent.
    #[tool(
        read_only,
        examples = [
            "what did that commit change?",
            "show me the last commit",
            "open commit 3f2a1c",
        ]
    )]
    fn git_show(
        repo: Option<String>,
        /// A hash, branch, tag or expression such as "HEAD~2".
        #[default("HEAD")]
        commit: String,
        /// Only the changes in this file or folder.
        file: Option<String>,
        /// A result's next_skip.
        skip: Option<u32>,
    ) -> Result<Shown> {
        let revision = given(Some(commit)).unwrap_or_else(|| "HEAD".into());
        let (repository, file, mut commit) = (open(repo)?, given(file), None);
        let diff = diff::read_page(skip, |skip, budget| {
            let (shown, diff) =
                git::show_from(&repository, &revision, file.as_deref(), skip, budget)?;
            commit = Some(shown);
            Ok(diff)
        })?;
        let commit = commit.ok_or("The commit was not read.")?;
        Ok(fit(diff.files.len(), |count| Shown::new(commit.clone(), Diff::new(&diff, skip, count))))
    }

    /// Shows which commit last changed each line of a file.
    #[tool(
        read_only,
        examples = [
            "who wrote this line?",
            "when was this code last touched, and by whom?",
            "which commit introduced this bug?",
        ]
    )]
    fn git_blame(
        repo: Option<String>,
        file: String,
        /// A line or a range, such as "40-60". Default: the first 400.
        lines: Option<Lines>,
    ) -> Result<Blame> {
        let (first, wanted) = parameters::line_range(lines)?;
        let last = wanted.min(first.saturating_add(BLAME_LINES - 1));
        let blame = open(repo)?.blame(&file, first, last)?;
        Ok(fit((last - first + 1) as usize, |count| {
            Blame::new(&blame, first - 1 + count as u32, wanted)
        }))
    }

    /// Lists branches.
    #[tool(
        read_only,
        examples = [
            "which branches exist?",
            "is there a branch for this ticket?",
            "show the remote branches",
        ]
    )]
    fn git_branch_list(
        repo: Option<String>,
        /// Include remote-tracking branches.
        #[default(false)]
        all_branches: bool,
        /// Only names that contain this text.
        contains: Option<String>,
        /// A result's next_skip.
        skip: Option<usize>,
    ) -> Result<Branches> {
        let mut branches = open(repo)?.branches(all_branches)?;
        if let Some(part) = given(contains) {
            branches.retain(|branch| branch.name.contains(&part));
        }
        Ok(fit(BRANCHES, |count| Branches::new(&branches, skip.unwrap_or(0), count)))
    }

    /// Stages changes for the next commit.
    #[tool(
        everyday,
        needs(git = "write"),
        examples = [
            "stage these files",
            "commit my changes",
            "put the new file under version control",
        ]
    )]
    fn git_add(
        repo: Option<String>,
        /// Files or folders, without globs; "." is everything.
        files: Files,
    ) -> Result<Outcome> {
        apply(repo, Operation::Add(files.into()))
    }

    /// Commits the staged changes.
    #[tool(
        everyday,
        needs(git = "write"),
        examples = [
            "commit my changes",
            "save my work with a message",
            "check this in",
        ]
    )]
    fn git_commit(repo: Option<String>, message: String) -> Result<Outcome> {
        apply(repo, Operation::Commit(message))
    }

    /// Creates a branch and switches to it.
    #[tool(
        needs(git = "write"),
        examples = [
            "start a new branch for this feature",
            "branch off main",
            "begin work on a ticket",
        ]
    )]
    fn git_branch_create(
        repo: Option<String>,
        branch_name: String,
        /// Where the branch starts. Default: HEAD.
        base: Option<String>,
        /// False to stay on this branch.
        #[default(true)]
        checkout: bool,
    ) -> Result<Outcome> {
        let branch = NewBranch { name: branch_name, base: given(base), checkout };
        apply(repo, Operation::CreateBranch(branch))
    }

    /// Switches to a branch, or to a commit with a detached HEAD. Never discards changes.
    #[tool(
        needs(git = "write"),
        examples = [
            "switch to the main branch",
            "go back to the other branch",
            "check out the release tag",
        ]
    )]
    fn git_checkout(repo: Option<String>, target: String) -> Result<Outcome> {
        apply(repo, Operation::Checkout(target))
    }

    /// Unstages changes, or moves the current branch to another commit.
    #[tool(
        destructive,
        needs(git = "write"),
        examples = [
            "undo the last commit",
            "unstage this file",
            "throw away my local changes",
        ]
    )]
    fn git_reset(
        repo: Option<String>,
        /// The commit to move to. Default: HEAD.
        target: Option<String>,
        /// soft keeps the index, mixed (default) resets it, hard also discards changes.
        mode: Option<ResetMode>,
        /// Only unstage these files or folders.
        files: Option<Files>,
    ) -> Result<Outcome> {
        apply(repo, parameters::reset(given(target), mode, files)?)
    }

    /// Sets uncommitted changes aside, or brings them back.
    #[tool(
        destructive,
        needs(git = "write"),
        examples = [
            "put my changes aside for now",
            "bring back what I stashed",
            "shelve the unfinished work",
        ]
    )]
    fn git_stash(
        repo: Option<String>,
        /// Default: "push".
        action: Option<StashAction>,
        /// A label, for "push".
        message: Option<String>,
        /// Which entry; 0 is the newest.
        #[default(0)]
        index: u32,
    ) -> Result<Outcome> {
        apply(repo, Operation::Stash(parameters::stash(action, given(message), index)))
    }

    /// Merges a branch into the current one.
    #[tool(
        needs(git = "write"),
        examples = [
            "merge the feature branch",
            "bring main into this branch",
            "finish the merge now that the conflicts are resolved",
        ]
    )]
    fn git_merge(
        repo: Option<String>,
        /// The branch or revision to merge.
        branch: Option<String>,
        /// What to do with a merge that stopped on conflicts.
        action: Option<StepAction>,
    ) -> Result<Outcome> {
        apply(repo, Operation::Merge(parameters::step("branch", given(branch), action)?))
    }

    /// Replays the current branch's commits on top of another branch.
    #[tool(
        destructive,
        needs(git = "write"),
        examples = [
            "rebase onto main",
            "replay my commits on the latest code",
            "abort the rebase",
        ]
    )]
    fn git_rebase(
        repo: Option<String>,
        /// The branch or revision to build on.
        onto: Option<String>,
        /// What to do with a rebase that stopped on conflicts.
        action: Option<StepAction>,
    ) -> Result<Outcome> {
        apply(repo, Operation::Rebase(parameters::step("onto", given(onto), action)?))
    }

    /// Downloads new commits from a remote, without changing any local branch.
    #[tool(
        needs(git = "remote"),
        examples = [
            "see what is new on the remote",
            "download the latest branches",
            "refresh origin",
        ]
    )]
    fn git_fetch(
        repo: Option<String>,
        /// A configured remote. Default: the current branch's, else "origin".
        remote: Option<String>,
        branch: Option<String>,
    ) -> Result<Outcome> {
        apply(repo, Operation::Fetch(remote_branch(remote, branch)))
    }

    /// Brings the current branch up to date with a remote branch.
    #[tool(
        needs(git = "remote"),
        examples = [
            "get the latest changes",
            "update my branch from the remote",
            "sync with upstream",
        ]
    )]
    fn git_pull(
        repo: Option<String>,
        /// A configured remote. Default: the current branch's, else "origin".
        remote: Option<String>,
        branch: Option<String>,
    ) -> Result<Outcome> {
        apply(repo, Operation::Pull(remote_branch(remote, branch)))
    }

    /// Publishes a branch to a remote, under the same name. Never forces.
    #[tool(
        destructive,
        needs(git = "remote"),
        examples = [
            "push my branch",
            "publish these commits",
            "upload my work to the remote",
        ]
    )]
    fn git_push(
        repo: Option<String>,
        /// A configured remote. Default: the branch's own, else "origin".
        remote: Option<String>,
        /// Default: the current branch.
        branch: Option<String>,
    ) -> Result<Outcome> {
        apply(repo, Operation::Push(remote_branch(remote, branch)))
    }

    fn remote_branch(remote: Option<String>, branch: Option<String>) -> RemoteBranch {
        RemoteBranch { remote: given(remote), branch: given(branch) }
    }

    fn apply(repo: Option<String>, operation: Operation) -> Result<Outcome> {
        Ok(open(repo)?.apply(&operation)?.into())
    }
}
