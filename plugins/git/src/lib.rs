//! The git tools. The host's git capability does the work and enforces the grant; this crate gives
//! it names, parameters and compact results that suit a model.
//!
//! A destructive tool is in every tool list. Those that return a `Value` keep an output schema out
//! of it.

mod diff;
mod file;
mod parameters;
mod results;

/// Reads and changes the workspace's git repository.
#[toolbay_sdk::plugin(name = "git", needs(git = "read"))]
mod git {
    use serde_json::{Value, json};
    use toolbay_sdk::git::{
        self, Action, BranchDeletion, Interrupted, LogQuery, NewBranch, NewCommit, NewTag,
        NewWorktree, Operation, Publication, RemoteBranch, Restoration, Sides, Step,
    };
    use toolbay_sdk::page::fit;
    use toolbay_sdk::{Result, given};

    use crate::diff::{self, Diff, ShowResult};
    use crate::file::Excerpt;
    use crate::parameters::{
        self, Files, Lines, ResetMode, StashAction, StepAction, TagAction, WorktreeAction, open,
        required,
    };
    use crate::results::{self, Blame, Branches, Log, Outcome, Status};

    const STATUS_PATHS: u32 = 300;
    const LOG_COMMITS: u32 = 200;
    const BLAME_LINES: u32 = 400;
    const REFS: usize = 300;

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
        /// A repository's folder in the workspace.
        repo: Option<String>,
        /// A result's next_skip.
        skip: Option<u32>,
    ) -> Result<Status> {
        let skip = skip.unwrap_or(0);
        let repository = open(repo)?;
        let status = repository.status(skip.saturating_add(STATUS_PATHS))?;
        // What cannot be read in the rest of the repository must not cost the workspace its status.
        let outside = git::changes_outside(&repository).unwrap_or(0);
        Ok(fit(STATUS_PATHS as usize, |count| Status::new(&status, outside, skip as usize, count)))
    }

    /// Shows changed lines: unstaged, staged, or between two revisions.
    #[tool(
        read_only,
        everyday,
        examples = [
            "show my uncommitted changes",
            "what is different from main?",
            "review what I am about to commit",
            "how many lines changed in each file?",
        ]
    )]
    fn git_diff(
        repo: Option<String>,
        #[default(false)] staged: bool,
        /// Only this file or folder.
        file: Option<String>,
        /// "v1..v2", "main...HEAD" for a branch's work, or "main" against the working tree.
        range_spec: Option<String>,
        /// Only count the lines.
        stat: Option<bool>,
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
        if stat == Some(true) {
            return Ok(diff::counts(skip.unwrap_or(0), read)?);
        }
        Ok(diff::fit_page(&diff::read_page(skip, read)?, skip, |page| page))
    }

    /// Lists commits, newest first.
    #[tool(
        read_only,
        everyday,
        examples = [
            "show the recent commits",
            "what landed last week?",
            "what is the history of this file?",
            "find the commit whose message mentions this ticket",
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
        /// Part of the message.
        grep: Option<String>,
        /// A date, or "2 weeks ago".
        since: Option<String>,
        until: Option<String>,
        /// Default: HEAD.
        branch: Option<String>,
        /// Such as "main..feature".
        range_spec: Option<String>,
        /// Only commits to this file or folder.
        file: Option<String>,
        #[default(0)] skip: u32,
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
        let history = match given(grep) {
            Some(text) => git::log_containing(&open(repo)?, &query, &text)?,
            None => open(repo)?.log(&query)?,
        };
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
    ) -> Result<ShowResult> {
        let revision = given(Some(commit)).unwrap_or_else(|| "HEAD".into());
        let (repository, file, mut commit) = (open(repo)?, given(file), None);
        let diff = diff::read_page(skip, |skip, budget| {
            let (shown, diff) =
                git::show_from(&repository, &revision, file.as_deref(), skip, budget)?;
            commit = Some(shown);
            Ok(diff)
        })?;
        let commit = commit.ok_or("The commit was not read.")?;
        Ok(diff::fit_page(&diff, skip, |page| ShowResult::new(commit.clone(), page)))
    }

    /// Reads an earlier version of a file: its content as it was at a commit, branch or tag.
    #[tool(
        read_only,
        examples = [
            "what did this file look like in the last release?",
            "how was it written a few commits ago?",
            "read the file as it is on the main branch",
        ]
    )]
    fn git_read_file(
        repo: Option<String>,
        file: String,
        /// A hash, branch, tag or expression such as "HEAD~2".
        commit: String,
        /// Counted from 1.
        start_line: Option<usize>,
        end_line: Option<usize>,
    ) -> Result<Excerpt> {
        let file = git::read_file(&open(repo)?, commit.trim(), &file)?;
        Excerpt::of(&file, start_line.unwrap_or(1).max(1), end_line.unwrap_or(usize::MAX))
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

    /// Lists branches, and names the default one. It can list the tags too.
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
        /// Include the tags' names.
        tags: Option<bool>,
        /// Only names that contain this text.
        contains: Option<String>,
        /// A result's next_skip.
        skip: Option<usize>,
    ) -> Result<Branches> {
        let repository = open(repo)?;
        let (mut branches, default) =
            (repository.branches(all_branches)?, git::default_branch(&repository)?);
        // git_tag lists them too, but a persona that only reads lacks that tool.
        let tags = if tags == Some(true) { git::tags(&repository)? } else { Vec::new() };
        let mut tags = Vec::from_iter(tags.into_iter().map(|tag| tag.name));
        if let Some(part) = given(contains) {
            branches.retain(|branch| branch.name.contains(&part));
            tags.retain(|name| name.contains(&part));
        }
        let skip = skip.unwrap_or(0);
        Ok(fit(REFS, |count| Branches::new(&branches, &tags, default.clone(), skip, count)))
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

    /// Commits the staged changes, or amends the last commit.
    #[tool(
        everyday,
        destructive_with = ["amend"],
        needs(git = "write"),
        examples = [
            "commit my changes",
            "save my work with a message",
            "check this in",
            "add this to my previous commit, or fix its message",
        ]
    )]
    fn git_commit(
        repo: Option<String>,
        /// Optional with amend.
        message: Option<String>,
        amend: Option<bool>,
        allow_conflict_markers: Option<bool>,
    ) -> Result<Outcome> {
        let (amend, allow_conflict_markers) =
            (amend == Some(true), allow_conflict_markers == Some(true));
        perform(repo, Action::Commit(NewCommit { message, amend, allow_conflict_markers }))
    }

    /// Discards the unstaged changes in files, or takes them from a revision.
    #[tool(
        destructive,
        needs(git = "write"),
        examples = [
            "undo my edits to this file",
            "bring back the file that I deleted",
            "revert this file to how it was on main",
        ]
    )]
    fn git_restore(
        repo: Option<String>,
        files: Files,
        /// A revision.
        source: Option<String>,
    ) -> Result<Value> {
        let restoration = Restoration { paths: files.into(), source: given(source) };
        Ok(json!(perform(repo, Action::Restore(restoration))?))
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

    /// Deletes a local branch.
    #[tool(
        destructive,
        needs(git = "write"),
        examples = [
            "remove the old branch",
            "clean up merged branches",
            "get rid of my feature branch",
        ]
    )]
    fn git_branch_delete(
        repo: Option<String>,
        branch_name: String,
        /// Even if it is not merged.
        force: Option<bool>,
    ) -> Result<Value> {
        let deletion = BranchDeletion { name: branch_name, force: force == Some(true) };
        Ok(json!(perform(repo, Action::DeleteBranch(deletion))?))
    }

    /// Lists, creates or deletes tags.
    #[tool(
        destructive,
        needs(git = "write"),
        examples = [
            "mark this commit as release v1.2",
            "which versions have been released?",
            "remove the wrong version tag",
        ]
    )]
    fn git_tag(
        repo: Option<String>,
        action: Option<TagAction>,
        name: Option<String>,
        /// Default: HEAD.
        target: Option<String>,
        message: Option<String>,
        skip: Option<usize>,
    ) -> Result<Value> {
        let (name, target, message) = (given(name), given(target), given(message));
        let action = match action {
            Some(TagAction::Create) => {
                Action::CreateTag(NewTag { name: required("name", name)?, target, message })
            }
            Some(TagAction::Delete) => Action::DeleteTag(required("name", name)?),
            _ if target.or(message).is_some() => {
                return Err("To make a tag, give the action \"create\".".into());
            }
            Some(TagAction::List) | None => {
                let tags = git::tags(&open(repo)?)?;
                return Ok(fit(REFS, |count| {
                    results::tags(&tags, name.as_deref(), skip.unwrap_or(0), count)
                }));
            }
        };
        Ok(json!(perform(repo, action)?))
    }

    /// Lists, adds or removes worktrees: more checkouts in other folders.
    #[tool(
        destructive,
        needs(git = "write"),
        examples = [
            "check out another branch in a separate folder",
            "work on two branches at the same time",
            "remove that second checkout",
        ]
    )]
    fn git_worktree(
        repo: Option<String>,
        action: Option<WorktreeAction>,
        path: Option<String>,
        /// Created if it is new.
        branch: Option<String>,
    ) -> Result<Value> {
        let (path, branch) = (given(path), given(branch));
        let action = match action {
            Some(WorktreeAction::Add) => {
                Action::AddWorktree(NewWorktree { path: required("path", path)?, branch })
            }
            Some(WorktreeAction::Remove) => Action::RemoveWorktree(required("path", path)?),
            None if path.or(branch).is_some() => {
                return Err("With a path, give the action \"add\" or \"remove\".".into());
            }
            Some(WorktreeAction::List) | None => {
                return Ok(results::worktrees(&git::worktrees(&open(repo)?)?));
            }
        };
        Ok(json!(perform(repo, action)?))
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
            "revert my latest commit and keep the changes",
            "unstage this file",
            "throw away my local changes",
        ]
    )]
    fn git_reset(
        repo: Option<String>,
        /// Default: HEAD.
        target: Option<String>,
        /// Default: mixed. hard discards changes.
        mode: Option<ResetMode>,
        /// Only unstage these paths.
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
        allow_conflict_markers: Option<bool>,
    ) -> Result<Outcome> {
        let step = parameters::step("branch", given(branch), action)?;
        take_step(repo, Interrupted::Merge, step, allow_conflict_markers)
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
        onto: Option<String>,
        /// After a conflict.
        action: Option<StepAction>,
        allow_conflict_markers: Option<bool>,
    ) -> Result<Outcome> {
        let step = parameters::step("onto", given(onto), action)?;
        take_step(repo, Interrupted::Rebase, step, allow_conflict_markers)
    }

    /// Applies one commit of another branch to this one.
    #[tool(
        destructive,
        needs(git = "write"),
        examples = [
            "backport that fix to the release branch",
            "copy just this commit onto my branch",
            "take a single change from the other branch",
        ]
    )]
    fn git_cherry_pick(
        repo: Option<String>,
        commit: Option<String>,
        /// After a conflict.
        action: Option<StepAction>,
        allow_conflict_markers: Option<bool>,
    ) -> Result<Value> {
        let step = parameters::step("commit", given(commit), action)?;
        Ok(json!(take_step(repo, Interrupted::CherryPick, step, allow_conflict_markers)?))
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

    /// Publishes a branch or a tag to a remote.
    #[tool(
        destructive,
        needs(git = "remote"),
        examples = [
            "push my branch",
            "publish these commits",
            "upload my work to the remote",
            "force push after the rebase",
        ]
    )]
    fn git_push(
        repo: Option<String>,
        /// A configured remote. Default: the branch's own, else "origin".
        remote: Option<String>,
        /// Default: the current branch.
        branch: Option<String>,
        /// A tag's name. A branch then goes along only if it is named.
        tag: Option<String>,
        /// Replaces the remote's branch, unless it has moved since the last fetch.
        force_with_lease: Option<bool>,
    ) -> Result<Outcome> {
        let (target, force_with_lease) =
            (remote_branch(remote, branch), force_with_lease == Some(true));
        perform(repo, Action::Push(Publication { target, tag: given(tag), force_with_lease }))
    }

    fn take_step(
        repo: Option<String>,
        operation: Interrupted,
        step: Step,
        allow_conflict_markers: Option<bool>,
    ) -> Result<Outcome> {
        match (operation, step) {
            (_, Step::Resume) if allow_conflict_markers == Some(true) => {
                perform(repo, Action::ResumeWithMarkers(operation))
            }
            (Interrupted::Merge, step) => apply(repo, Operation::Merge(step)),
            (Interrupted::Rebase, step) => apply(repo, Operation::Rebase(step)),
            (Interrupted::CherryPick, step) => perform(repo, Action::CherryPick(step)),
        }
    }

    fn remote_branch(remote: Option<String>, branch: Option<String>) -> RemoteBranch {
        RemoteBranch { remote: given(remote), branch: given(branch) }
    }

    fn apply(repo: Option<String>, operation: Operation) -> Result<Outcome> {
        Ok(open(repo)?.apply(&operation)?.into())
    }

    fn perform(repo: Option<String>, action: Action) -> Result<Outcome> {
        Ok(git::perform(&open(repo)?, &action)?.into())
    }
}
