//! Committing and amending.

use std::collections::BTreeSet;
use std::sync::Arc;

use gix::bstr::BStr;

use crate::command::{Git, Plan};
use crate::delta::Delta;
use crate::error::{Result, fail, refuse};
use crate::in_progress::InProgress;
use crate::types::NewCommit;
use crate::view::{View, with_folders};

impl View {
    /// Commits the staged changes that the call can see. Others stay staged.
    pub(crate) fn plan_commit(&self, new: NewCommit) -> Result<Plan> {
        let NewCommit { message, amend, allow_conflict_markers } = new;
        let commit = Git::new(&["commit", "--quiet"]).flag_if(amend, "--amend");
        let commit = match message.filter(|message| !message.trim().is_empty()) {
            Some(message) => commit.argument("--file=-").input(message),
            None if amend => commit.argument("--no-edit"),
            None => fail!("A commit needs a message."),
        };
        if !allow_conflict_markers {
            self.check_conflict_markers()?;
        }
        if matches!(
            self.in_progress(),
            Some(InProgress::Merge | InProgress::CherryPick | InProgress::Revert)
        ) && !amend
        {
            // Such a commit must record the whole result.
            self.confine_uncommitted(false)?;
            return Ok(Plan::from(commit)
                .saying("Committed all that was staged, as concluding it requires."));
        }
        let own = self.staged(self.subtree.as_ref())?;
        let visible: BTreeSet<&BStr> =
            own.iter().filter(|delta| self.may_show(delta)).flat_map(Delta::paths).collect();
        let summary = if amend {
            self.check_not_in_rebase_conflict()?;
            let head = self.commit("HEAD")?;
            let parents =
                self.parents(&self.git.find_commit(head)?, self.git.shallow_commits()?.as_ref());
            self.confine(parents.first().copied(), head)?;
            format!("Replaced the commit {head}, adding {} path(s).", visible.len())
        } else if visible.is_empty() {
            fail!("Nothing is staged. Stage the changes with git_add first.");
        } else {
            format!("Committed {} path(s).", visible.len())
        };
        self.commit_only(commit, &visible, summary)
    }

    /// HEAD is then someone else's commit, and git would fold the user's own into it.
    fn check_not_in_rebase_conflict(&self) -> Result<()> {
        let has_stopped_to_edit = self.checkout.git_folder.join("rebase-merge/amend").exists();
        if self.in_progress() == Some(InProgress::Rebase)
            && self.commit("REBASE_HEAD").is_ok()
            && !has_stopped_to_edit
        {
            fail!(
                "A rebase has stopped on a conflict, so the last commit is not the one being \
                 replayed. Call git_rebase with the action \"continue\" first."
            );
        }
        Ok(())
    }

    fn commit_only(&self, commit: Git, visible: &BTreeSet<&BStr>, summary: String) -> Result<Plan> {
        let all = self.staged("".into())?;
        let others: BTreeSet<&BStr> =
            all.iter().flat_map(Delta::paths).filter(|path| !visible.contains(path)).collect();
        if others.is_empty() {
            return Ok(Plan::from(commit).saying(summary));
        }
        if others.iter().flat_map(|path| with_folders(path)).any(|path| visible.contains(path)) {
            refuse!(
                "A staged file replaces a folder that holds withheld files. Commit it in a \
                 terminal."
            );
        }
        // `git commit -- paths` would take them from the working tree, unstaged edits included.
        // So commit from a copy of the index that lacks the others, then catch up with any hook.
        let copy = Arc::new(
            tempfile::Builder::new()
                .prefix("index-")
                .tempfile_in(&self.checkout.git_folder)?
                .into_temp_path(),
        );
        std::fs::copy(self.git.index_path(), &*copy)?;
        let summary = format!(
            "{summary} Left {} staged that this workspace or persona cannot see.",
            others.len()
        );
        let mut commands = vec![self.reset(&others)?.index(copy.clone()), commit.index(copy)];
        // Git takes no paths to mean all of them.
        if !visible.is_empty() {
            commands.push(self.reset(visible)?);
        }
        Ok(Plan::new(commands, summary))
    }
}
