//! The types and the `repository` of the `git` interface.

use toolbay_git::{self as git, Repository};
use wasmtime::component::Resource;

use super::bindings::toolbay::plugin::git as wit;
use crate::guest::Guest;
use crate::wit::answer::Answer;
use crate::wit::convert::{Convert, records, variants};

records! {
    git::Head => wit::Head { branch, commit }
    git::Upstream => wit::Upstream { name, ahead, behind }
    git::Change => wit::Change { path, kind, old_path, executable }
    git::Status => wit::Status {
        head, upstream, in_progress, staged, unstaged, untracked, conflicted, omitted, withheld
    }
    git::Patch => wit::Patch { additions, deletions, hunks, complete }
    git::FileDiff => wit::FileDiff { change, content }
    git::Diff => wit::Diff { files, omitted, withheld }
    git::Commit => wit::Commit { id, parents, author, email, date, subject, body }
    git::History => wit::History { commits, more }
    git::BlameHunk => wit::BlameHunk { commit, start, lines }
    git::Blame => wit::Blame { hunks, total_lines }
    git::Branch => wit::Branch { name, commit, current, remote, upstream }
    wit::NewBranch => git::NewBranch { name, base, checkout }
    wit::RemoteBranch => git::RemoteBranch { remote, branch }
    git::Outcome => wit::Outcome { head, output }
}

variants! {
    git::ChangeKind => wit::ChangeKind { Added, Modified, Deleted, Renamed, TypeChanged }
    wit::Sides => git::Sides { Unstaged, Staged, Range(value) }
    git::Content => wit::Content { Text(value), Binary, TooLarge }
    wit::ResetMode => git::ResetMode { Soft, Mixed, Hard }
    wit::StashAction => git::StashAction {
        Push(value), Pop(value), Apply(value), Drop(value), List
    }
    wit::Step => git::Step { Start(value), Resume, Abort }
}

impl Convert<git::Budget> for wit::Budget {
    fn convert(self) -> git::Budget {
        let Self { files, patch_bytes } = self;
        git::Budget { source_first: false, skip: 0, files, patch_bytes }
    }
}

impl Convert<git::LogQuery> for wit::LogQuery {
    fn convert(self) -> git::LogQuery {
        let Self { revisions, path, author, since, until, skip, limit } = self;
        git::LogQuery { revisions, path, author, message: None, since, until, skip, limit }
    }
}

impl Convert<git::Operation> for wit::Operation {
    fn convert(self) -> git::Operation {
        use git::Operation;
        match self {
            Self::Add(paths) => Operation::Add(paths),
            Self::Unstage(paths) => Operation::Unstage(paths),
            Self::Commit(message) => {
                Operation::Commit(git::NewCommit { message: Some(message), ..Default::default() })
            }
            Self::CreateBranch(branch) => Operation::CreateBranch(branch.convert()),
            Self::Checkout(target) => Operation::Checkout(target),
            Self::Reset(reset) => Operation::Reset(reset.convert()),
            Self::Stash(action) => Operation::Stash(action.convert()),
            Self::Merge(step) => Operation::Merge(step.convert()),
            Self::Rebase(step) => Operation::Rebase(step.convert()),
            Self::Fetch(source) => Operation::Fetch(source.convert()),
            Self::Pull(source) => Operation::Pull(source.convert()),
            Self::Push(target) => Operation::Push(git::Publication {
                target: target.convert(),
                tag: None,
                force_with_lease: false,
            }),
        }
    }
}

impl wit::HostRepository for Guest {
    async fn open(&mut self, folder: Option<String>) -> Answer<Resource<Repository>> {
        let found = self.git_call()?.open_repository(folder).await;
        let handle = match found {
            Ok(repository) => Ok(self.table.push(repository)?),
            Err(error) => Err(error),
        };
        self.answer_git(handle)
    }

    async fn status(&mut self, this: Resource<Repository>, limit: u32) -> Answer<wit::Status> {
        let (repository, call) = self.repository(&this)?;
        self.answer_git(repository.status(call.rights(), limit).await)
    }

    async fn diff(
        &mut self,
        this: Resource<Repository>,
        sides: wit::Sides,
        path: Option<String>,
        budget: wit::Budget,
    ) -> Answer<wit::Diff> {
        let (repository, call) = self.repository(&this)?;
        self.answer_git(
            repository.diff(call.rights(), sides.convert(), path, budget.convert()).await,
        )
    }

    async fn log(
        &mut self,
        this: Resource<Repository>,
        query: wit::LogQuery,
    ) -> Answer<wit::History> {
        let (repository, call) = self.repository(&this)?;
        self.answer_git(
            repository.log(call.rights(), query.convert(), call.environment.clone()).await,
        )
    }

    async fn show(
        &mut self,
        this: Resource<Repository>,
        revision: String,
        path: Option<String>,
        budget: wit::Budget,
    ) -> Answer<(wit::Commit, wit::Diff)> {
        let (repository, call) = self.repository(&this)?;
        self.answer_git(repository.show(call.rights(), revision, path, budget.convert()).await)
    }

    async fn blame(
        &mut self,
        this: Resource<Repository>,
        path: String,
        first: u32,
        last: u32,
    ) -> Answer<wit::Blame> {
        let (repository, call) = self.repository(&this)?;
        self.answer_git(repository.blame(call.rights(), path, first, last).await)
    }

    async fn branches(
        &mut self,
        this: Resource<Repository>,
        remote: bool,
    ) -> Answer<Vec<wit::Branch>> {
        let (repository, call) = self.repository(&this)?;
        self.answer_git(repository.branches(call.rights(), remote).await)
    }

    async fn apply(
        &mut self,
        this: Resource<Repository>,
        operation: wit::Operation,
    ) -> Answer<wit::Outcome> {
        let (repository, call) = self.repository(&this)?;
        self.answer_git(call.change_repository(&repository, operation.convert()).await)
    }

    async fn drop(&mut self, this: Resource<Repository>) -> wasmtime::Result<()> {
        self.table.delete(this)?;
        Ok(())
    }
}
