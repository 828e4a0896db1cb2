//! The functions that 0.2 adds to the `git` interface.

use toolbay_git::{self as git, Budget, Operation, Repository, Step};
use wasmtime::component::Resource;

use super::bindings::toolbay::plugin::git as wit;
use crate::guest::Guest;
use crate::wit::answer::Answer;
use crate::wit::convert::{Convert, records};

records! {
    git::File => wit::File { path, content }
    git::Tag => wit::Tag { name, commit, subject }
    git::Worktree => wit::Worktree { path, branch, current, missing }
    wit::NewCommit => git::NewCommit { message, amend, allow_conflict_markers }
    wit::Restoration => git::Restoration { paths, source }
    wit::BranchDeletion => git::BranchDeletion { name, force }
    wit::NewTag => git::NewTag { name, target, message }
    wit::NewWorktree => git::NewWorktree { path, branch }
    wit::Publication => git::Publication { target, tag, force_with_lease }
}

impl Convert<Operation> for wit::Action {
    fn convert(self) -> Operation {
        match self {
            Self::Commit(commit) => Operation::Commit(commit.convert()),
            Self::Restore(restoration) => Operation::Restore(restoration.convert()),
            Self::CherryPick(step) => Operation::CherryPick(step.convert()),
            Self::ResumeWithMarkers(interrupted) => match interrupted {
                wit::Interrupted::Merge => Operation::Merge(Step::ResumeWithMarkers),
                wit::Interrupted::Rebase => Operation::Rebase(Step::ResumeWithMarkers),
                wit::Interrupted::CherryPick => Operation::CherryPick(Step::ResumeWithMarkers),
            },
            Self::DeleteBranch(deletion) => Operation::DeleteBranch(deletion.convert()),
            Self::CreateTag(tag) => Operation::CreateTag(tag.convert()),
            Self::DeleteTag(name) => Operation::DeleteTag(name),
            Self::AddWorktree(worktree) => Operation::AddWorktree(worktree.convert()),
            Self::RemoveWorktree(path) => Operation::RemoveWorktree(path),
            Self::Push(publication) => Operation::Push(publication.convert()),
        }
    }
}

impl wit::Host for Guest {
    async fn changes_outside(&mut self, repository: Resource<Repository>) -> Answer<u32> {
        let (repository, call) = self.repository(&repository)?;
        self.answer_git(repository.changes_outside(call.rights()).await)
    }

    async fn diff_from(
        &mut self,
        repository: Resource<Repository>,
        sides: wit::Sides,
        path: Option<String>,
        skip: u32,
        budget: wit::Budget,
    ) -> Answer<wit::Diff> {
        let (repository, call) = self.repository(&repository)?;
        let budget = Budget { source_first: true, skip, ..budget.convert() };
        self.answer_git(repository.diff(call.rights(), sides.convert(), path, budget).await)
    }

    async fn show_from(
        &mut self,
        repository: Resource<Repository>,
        revision: String,
        path: Option<String>,
        skip: u32,
        budget: wit::Budget,
    ) -> Answer<(wit::Commit, wit::Diff)> {
        let (repository, call) = self.repository(&repository)?;
        let budget = Budget { source_first: true, skip, ..budget.convert() };
        self.answer_git(repository.show(call.rights(), revision, path, budget).await)
    }

    async fn log_containing(
        &mut self,
        repository: Resource<Repository>,
        query: wit::LogQuery,
        text: String,
    ) -> Answer<wit::History> {
        let (repository, call) = self.repository(&repository)?;
        let query = git::LogQuery { message: Some(text), ..query.convert() };
        self.answer_git(repository.log(call.rights(), query, call.environment.clone()).await)
    }

    async fn read_file(
        &mut self,
        repository: Resource<Repository>,
        revision: String,
        path: String,
    ) -> Answer<wit::File> {
        let (repository, call) = self.repository(&repository)?;
        self.answer_git(repository.read_file(call.rights(), revision, path).await)
    }

    async fn default_branch(&mut self, repository: Resource<Repository>) -> Answer<Option<String>> {
        let (repository, call) = self.repository(&repository)?;
        self.answer_git(repository.default_branch(call.rights()).await)
    }

    async fn tags(&mut self, repository: Resource<Repository>) -> Answer<Vec<wit::Tag>> {
        let (repository, call) = self.repository(&repository)?;
        self.answer_git(repository.tags(call.rights()).await)
    }

    async fn worktrees(&mut self, repository: Resource<Repository>) -> Answer<Vec<wit::Worktree>> {
        let (repository, call) = self.repository(&repository)?;
        self.answer_git(repository.worktrees(call.rights()).await)
    }

    async fn perform(
        &mut self,
        repository: Resource<Repository>,
        action: wit::Action,
    ) -> Answer<wit::Outcome> {
        let (repository, call) = self.repository(&repository)?;
        self.answer_git(call.change_repository(&repository, action.convert()).await)
    }
}
