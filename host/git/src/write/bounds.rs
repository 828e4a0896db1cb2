//! Keeping a write to the part of the repository that the call may change.

use std::collections::BTreeSet;
use std::path::Path;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use toolbay_os::{path_of, strip_folded_prefix};

use crate::command::Git;
use crate::delta::Delta;
use crate::error::{Result, refuse};
use crate::inert::is_partial_clone;
use crate::view::{View, is_under, with_folders};

impl View {
    /// Whether the call may change only a part of the repository: the workspace is one folder of
    /// it, or has a pinned folder or a guarded file.
    pub(super) fn is_partial(&self) -> bool {
        !self.subtree.is_empty() || self.has_closed_paths()
    }

    pub(super) fn has_closed_paths(&self) -> bool {
        self.closed_paths().next().is_some()
    }

    fn closed_paths(&self) -> impl Iterator<Item = &BStr> {
        self.pinned.iter().chain(&self.guarded).map(AsRef::as_ref)
    }

    /// Refuses to change a whole folder on this machine, if a guarded file lies in it.
    pub(super) fn check_nothing_guarded_in(&self, folder: &Path) -> Result<()> {
        let mut guarded = self.filter.rights().own_files().guarded.iter();
        guarded
            .find(|file| strip_folded_prefix(file, folder).is_some())
            .map_or(Ok(()), |file| refuse_guarded(&self.display_folder(file)))
    }

    /// Limits a command that restores files to that part.
    pub(super) fn in_own_part(&self, command: Git) -> Result<Git> {
        let index = self.git.index_or_empty()?;
        let is_file = |path: &&BStr| {
            index.entry_by_path(path).is_some_and(|entry| !entry.mode.is_submodule())
        };
        let above = self.pinned.iter().flat_map(|folder| with_folders(folder.as_ref()));
        self.confine_paths(above.filter(is_file))?;
        Ok(command.paths([self.subtree.as_ref()], self.closed_paths()))
    }

    /// Refuses to go from one commit to another if that changes anything outside that part.
    pub(super) fn confine(&self, from: Option<ObjectId>, to: ObjectId) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        self.confine_paths(
            self.between(from, Some(to), "".into())?.iter().flat_map(|delta| delta.paths()),
        )
    }

    /// The same for replaying the commits that `tip` has and `onto` lacks. Git may stop at any one.
    pub(super) fn confine_each(&self, tip: ObjectId, onto: ObjectId) -> Result<()> {
        for commit in self.git.rev_walk([tip]).with_hidden([onto]).all()? {
            self.keep_going()?;
            let commit = commit?;
            // A rebase leaves merges out.
            if commit.parent_ids.len() < 2 {
                self.confine(commit.parent_ids.first().copied(), commit.id)?;
            }
        }
        Ok(())
    }

    /// The same for giving up the commits that `tip` has and `kept` lacks.
    pub(super) fn confine_discarded(&self, tip: ObjectId, kept: Option<ObjectId>) -> Result<()> {
        let kept = kept.filter(|_| self.is_partial());
        self.confine(kept.and_then(|kept| self.merge_base(kept, tip).ok()), tip)
    }

    /// The same for merging what changed from `base` to `theirs` into HEAD.
    pub(super) fn confine_merge(&self, base: Option<ObjectId>, theirs: ObjectId) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        self.confine_paths(self.merged_paths(base, theirs)?.iter().map(AsRef::as_ref))
    }

    /// The paths that such a merge changes. Git follows renames, so a change lands elsewhere if HEAD
    /// has moved its file or its folder.
    pub(super) fn merged_paths(
        &self,
        base: Option<ObjectId>,
        theirs: ObjectId,
    ) -> Result<Vec<BString>> {
        let incoming = self.between(base, Some(theirs), "".into())?;
        let incoming: BTreeSet<&BStr> = incoming.iter().flat_map(Delta::paths).collect();
        let head = self.head_commit()?;
        let folders: BTreeSet<&BStr> = incoming
            .iter()
            .flat_map(|path| with_folders(path).filter(move |step| step != path))
            .collect();
        let is_gone = |folder: &&BStr| self.entry(head, folder).is_ok_and(|entry| entry.is_none());
        let gone: BTreeSet<&BStr> = folders.into_iter().filter(is_gone).collect();
        let follows = |old: &BString| {
            incoming.contains(old.as_bstr())
                || old
                    .rsplit_once_str("/")
                    .is_some_and(|(folder, _)| gone.contains(folder.as_bstr()))
        };
        let ours = self.between(base, head, "".into())?;
        let moved = ours.iter().filter(|delta| delta.old_path.as_ref().is_some_and(follows));
        // Git fetches what a partial clone lacks, and may then find that a deleted file was moved.
        let may_have_moved = is_partial_clone(&self.git)
            && ours.iter().any(|delta| delta.new.is_none() && follows(&delta.path));
        let added = ours.iter().filter(|delta| may_have_moved && delta.old.is_none());
        let elsewhere = moved.chain(added).map(|delta| delta.path.as_ref());
        Ok(incoming.iter().copied().chain(elsewhere).map(BString::from).collect())
    }

    /// Refuses while anything outside that part is staged, or with `worktree`, changed at all.
    pub(super) fn confine_uncommitted(&self, worktree: bool) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        self.confine_paths(self.staged("".into())?.iter().flat_map(|delta| delta.paths()))?;
        let scanned = self.worktree_changes("".into(), None)?;
        let changed = scanned.changed.iter().filter(|_| worktree).chain(&scanned.conflicted);
        self.confine_paths(changed.flat_map(|delta| delta.paths()))
    }

    pub(super) fn confine_paths<'a>(&self, paths: impl Iterator<Item = &'a BStr>) -> Result<()> {
        let (inside, outside): (Vec<_>, Vec<_>) =
            paths.partition(|path| is_under(path, self.subtree.as_ref()));
        // A file that takes the place of a folder above it removes it.
        let is_affected = |folder: &&BString| {
            let holds = |one: &[u8], other: &[u8]| {
                strip_folded_prefix(path_of(other), path_of(one)).is_some()
            };
            inside.iter().any(|path| holds(folder, path) || holds(path, folder))
        };
        if let Some(folder) = self.pinned.iter().find(is_affected) {
            refuse!(
                "this would affect files in {}, where the configuration sets a persona that does not \
                 allow it. Do it in a terminal.",
                self.display(folder.as_ref())
            );
        }
        if let Some(file) = self.guarded.iter().find(is_affected) {
            return refuse_guarded(&self.display(file.as_ref()));
        }
        let outside = outside.len();
        if outside > 0 {
            refuse!(
                "this would affect {outside} file(s) outside the workspace, which is one folder of the repository. \
                 Do it from a window on the repository's root, or in a terminal."
            );
        }
        Ok(())
    }
}

fn refuse_guarded(file: &str) -> Result<()> {
    refuse!(
        "this would affect {file}, which is a policy or a key that signs plugins. Do it in a terminal."
    )
}
