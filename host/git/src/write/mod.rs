//! From a typed operation to the git commands that carry it out.
//!
//! The host builds every argument. A guest's text reaches git only as a resolved revision, a valid
//! ref name, a configured remote, a literal path, or a message.

mod bounds;
mod commit;
mod conflict_markers;
mod history;
mod index;
mod obstacles;
mod paths;
mod refs;
mod remote;
mod restore;
mod worktree;

use crate::command::Plan;
use crate::error::Result;
use crate::types::Operation;
use crate::view::View;

impl View {
    pub fn plan(&self, operation: Operation) -> Result<Plan> {
        let plan = match operation {
            Operation::Add(paths) => self.plan_add(&paths),
            Operation::Unstage(paths) => self.plan_unstage(&paths),
            Operation::Commit(commit) => self.plan_commit(commit),
            Operation::Restore(restoration) => self.plan_restore(&restoration),
            Operation::Stash(action) => self.plan_stash(action),
            Operation::CreateBranch(branch) => self.plan_branch(&branch),
            Operation::DeleteBranch(deletion) => self.plan_branch_deletion(&deletion),
            Operation::CreateTag(tag) => self.plan_tag(tag),
            Operation::DeleteTag(name) => self.plan_tag_deletion(&name),
            Operation::AddWorktree(worktree) => self.plan_worktree(&worktree),
            Operation::RemoveWorktree(path) => self.plan_worktree_removal(&path),
            Operation::Checkout(target) => self.plan_checkout(&target),
            Operation::Reset((target, mode)) => self.plan_reset(&target, mode),
            Operation::Merge(step) => self.plan_merge(step),
            Operation::Rebase(step) => self.plan_rebase(step),
            Operation::CherryPick(step) => self.plan_cherry_pick(step),
            Operation::Fetch(source) => self.plan_fetch(&source),
            Operation::Pull(source) => self.plan_pull(&source),
            Operation::Push(publication) => self.plan_push(&publication),
        }?;
        Ok(Plan { spares_submodules: self.has_closed_paths(), ..plan })
    }
}
