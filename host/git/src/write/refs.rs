//! The names of branches and tags, and operations that change nothing else.

use crate::command::{Git, Plan};
use crate::error::{Result, fail};
use crate::types;
use crate::view::View;

impl View {
    pub(crate) fn plan_branch_deletion(&self, deletion: &types::BranchDeletion) -> Result<Plan> {
        let types::BranchDeletion { name, force } = deletion;
        let full = branch_ref(name)?;
        if !self.has_ref(&full) {
            fail!("There is no local branch {name}. git_branch_list shows them.");
        }
        let delete = Git::new(&["branch", "--delete"]).flag_if(*force, "--force");
        let plan = Plan::from(delete.argument("--").argument(name));
        if *force {
            self.confine_discarded(self.commit(&full)?, self.head_commit()?)?;
            return Ok(plan);
        }
        Ok(plan.on_failure("If it is not merged, force deletes it, with its commits."))
    }

    pub(crate) fn plan_tag(
        &self,
        types::NewTag { name, target, message }: types::NewTag,
    ) -> Result<Plan> {
        if self.has_ref(&tag_ref(&name)?) {
            fail!("The tag {name} exists. To move it, delete it first.");
        }
        let commit = self.commit(target.as_deref().unwrap_or("HEAD"))?;
        let tag = match message {
            // By default, git would drop the lines that start with `#`.
            Some(message) => Git::new(&["tag", "--cleanup=whitespace", "--file=-"]).input(message),
            None => Git::new(&["tag"]),
        };
        let tag = tag.argument("--").argument(&name).argument(commit.to_string());
        Ok(Plan::from(tag).saying(format!("Tagged {commit} as {name}.")))
    }

    pub(crate) fn plan_tag_deletion(&self, name: &str) -> Result<Plan> {
        self.existing_tag(name)?;
        Ok(Git::new(&["tag", "--delete", "--"]).argument(name).into())
    }

    /// The full name of a tag whose short name a guest gave.
    pub(super) fn existing_tag(&self, name: &str) -> Result<String> {
        let full = tag_ref(name)?;
        if !self.has_ref(&full) {
            fail!("There is no tag {name}. git_tag lists them.");
        }
        Ok(full)
    }

    pub(super) fn has_ref(&self, full_name: &str) -> bool {
        self.git.try_find_reference(full_name).is_ok_and(|found| found.is_some())
    }
}

/// The full name of a branch whose short name a guest gave.
pub(super) fn branch_ref(name: &str) -> Result<String> {
    full_name("branch", "heads", name)
}

fn tag_ref(name: &str) -> Result<String> {
    full_name("tag", "tags", name)
}

fn full_name(kind: &str, folder: &str, name: &str) -> Result<String> {
    let full = format!("refs/{folder}/{name}");
    if name.starts_with('-')
        || matches!(name, "@" | "HEAD")
        || gix::validate::reference::name(full.as_str().into()).is_err()
    {
        fail!(
            "{name:?} is not a valid {kind} name. Use letters, digits, -, _ and /, and start with \
             a letter."
        );
    }
    Ok(full)
}
