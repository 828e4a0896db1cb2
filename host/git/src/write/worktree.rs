//! Adding and removing linked worktrees.

use std::fs;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use toolbay_os::bytes_of;
use toolbay_policy::{Access, Hidden};

use super::refs::branch_ref;
use crate::checkout::Checkout;
use crate::command::{Git, Plan};
use crate::error::{Result, fail, refuse};
use crate::inert::InertRepository;
use crate::protected::Protected;
use crate::types::NewWorktree;
use crate::view::{View, resolve_argument};

impl View {
    pub(crate) fn plan_worktree(&self, NewWorktree { path, branch }: &NewWorktree) -> Result<Plan> {
        let top = self.worktree_folder(path)?;
        if fs::read_dir(&top).map_or(top.exists(), |mut entries| entries.next().is_some()) {
            fail!("{path} exists, and is not an empty folder. Name a new one.");
        }
        if let Err(protection) = Protected::default().check_new_folder(self.filter.rights(), &top) {
            refuse!("{path} could get a file that {protection}.");
        }
        let of_folder = || top.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = branch.clone().unwrap_or_else(of_folder);
        let create = |add: Git| branch_ref(&name).map(|_| add.argument("-b").argument(&name));

        // Like git: a local branch, else a revision, else a remote's branch, else a new one.
        let add = Git::new(&["worktree", "add", "--quiet"]);
        let local = branch_ref(&name).and_then(|full| self.commit(&full)).ok();
        let revision = self.commit(&name).ok().filter(|_| branch.is_some());
        let (add, start, commit) = match (local, revision) {
            (Some(tip), _) => (add, name.clone(), tip),
            (None, Some(commit)) => (add.argument("--detach"), commit.to_string(), commit),
            (None, None) => match self.remote_branch_named(&name)? {
                Some((full, tip)) => (create(add.argument("--track"))?, full, tip),
                None => (create(add)?, "HEAD".into(), self.commit("HEAD")?),
            },
        };
        self.check_no_own_file_is_copied(commit)?;
        let add = add.argument("--").argument(&top).argument(start);
        let how = if local.is_none() && revision.is_some() { ", with a detached HEAD" } else { "" };
        let folder = self.display_folder(&top);
        Ok(Plan::from(add).saying(format!("Checked out {name} in {folder}{how}.")))
    }

    pub(crate) fn plan_worktree_removal(&self, path: &str) -> Result<Plan> {
        let top = self.worktree_folder(path)?;
        if !self.checkout.linked_worktrees().contains(&top) {
            fail!(
                "{path} is not a linked worktree of this repository. The action \"list\" shows them."
            );
        }
        if self.workspace.starts_with(&top) || top == self.checkout.top() {
            fail!("{path} is the worktree that this call is in. Remove it from another one.");
        }
        let mut summary = format!("Removed {}.", self.display_folder(&top));
        if let Some(checkout) = Checkout::at(&top) {
            let worktree = InertRepository::open(&checkout, &self.workspace)?;
            let index = worktree.index_or_empty()?;
            self.check_nothing_hidden_is_lost(&top, &index)?;
            if checkout.branch().is_none() {
                let commit = worktree.head_id()?;
                summary += &format!(" Its HEAD was detached at {commit}; a branch can keep that.");
            }
        }
        Ok(Plan::from(Git::new(&["worktree", "remove", "--"]).argument(&top)).saying(summary))
    }

    /// Where a path leads, if the call may create and delete a whole checkout there.
    fn worktree_folder(&self, given: &str) -> Result<PathBuf> {
        // A guarded file is no obstacle: its copy in a worktree decides nothing.
        if !self.subtree.is_empty() || !self.pinned.is_empty() {
            refuse!(
                "a worktree holds the whole repository, of which this workspace may change only a \
                 part. Do it from a window that may change all, or in a terminal."
            );
        }
        let top = resolve_argument(given, &self.workspace)?;
        let rights = self.filter.rights();
        if !rights.worktree_folders().iter().any(|folder| top.starts_with(folder)) {
            refuse!(
                "{given} is outside the folders that the persona may write. Name one in the \
                 workspace, or the user can add its folder to write under [personas.{}.grants.{}].",
                rights.persona(),
                rights.action().module
            );
        }
        if let Err(hidden) = self.filter.check_for(rights.action(), Access::Write, &top, true) {
            refuse!("{given} {hidden}.");
        }
        self.filter.closed_folders(&top).iter().try_for_each(|folder| self.check_pin(folder))?;
        self.check_nothing_guarded_in(&top)?;
        Ok(top)
    }

    /// `deny_paths` and pins hide a worktree's copies too, but toolbay's own files have one place.
    fn check_no_own_file_is_copied(&self, commit: ObjectId) -> Result<()> {
        for delta in self.between(None, Some(commit), "".into())? {
            self.keep_going()?;
            if self.filter.check(&self.on_disk(delta.path.as_ref()), false) == Err(Hidden::Own) {
                refuse!(
                    "the worktree would hold a copy of a credential, or of one of toolbay's own \
                     files. Add the worktree in a terminal."
                );
            }
        }
        Ok(())
    }

    /// Git refuses to remove changed and untracked files, but deletes ignored ones, such as `.env`.
    fn check_nothing_hidden_is_lost(&self, top: &Path, index: &gix::index::File) -> Result<()> {
        let deny_paths = self.filter.rights().deny_paths();
        let would_be_lost = |path: &Path| {
            let relative = path.strip_prefix(top).unwrap_or(path);
            relative != ".git"
                && index.entry_by_path(bytes_of(relative).as_bstr()).is_none()
                && (deny_paths.denies(relative, false) || self.filter.check(path, false).is_err())
        };
        if self.find_file(top, would_be_lost)?.is_some() {
            refuse!(
                "{} holds an untracked file that is withheld, and would be lost. Remove the \
                 worktree in a terminal.",
                self.display_folder(top)
            );
        }
        Ok(())
    }
}
