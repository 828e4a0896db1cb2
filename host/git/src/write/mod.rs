//! From a typed operation to the git commands that carry it out.
//!
//! The host builds every argument. A guest's text reaches git only as a resolved revision, a valid
//! ref name, a configured remote, a literal path, or a message.

mod history;
mod index;
mod remote;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};

use self::index::with_folders;
use crate::command::{Git, Plan};
use crate::error::{Result, fail, refuse};
use crate::types;
use crate::view::{View, is_under};

impl View {
    pub fn plan(&self, operation: types::Operation) -> Result<Plan> {
        let plan = match operation {
            types::Operation::Add(paths) => self.plan_add(&paths),
            types::Operation::Unstage(paths) => self.plan_unstage(&paths),
            types::Operation::Commit(message) => self.plan_commit(message),
            types::Operation::Stash(action) => self.plan_stash(action),
            types::Operation::CreateBranch(branch) => self.plan_branch(&branch),
            types::Operation::Checkout(target) => self.plan_checkout(&target),
            types::Operation::Reset((target, mode)) => self.plan_reset(&target, mode),
            types::Operation::Merge(step) => self.plan_merge(step),
            types::Operation::Rebase(step) => self.plan_rebase(step),
            types::Operation::Fetch(source) => self.plan_fetch(&source),
            types::Operation::Pull(source) => self.plan_pull(&source),
            types::Operation::Push(target) => self.plan_push(&target),
        }?;
        Ok(Plan { spares_submodules: !self.pinned.is_empty(), ..plan })
    }

    /// Whether the call may change only a part of the repository: the workspace is one folder of
    /// it, or has a pinned folder.
    fn is_partial(&self) -> bool {
        !self.subtree.is_empty() || !self.pinned.is_empty()
    }

    /// Limits a command that restores files to that part.
    fn in_own_part(&self, command: Git) -> Result<Git> {
        let index = self.git.index_or_empty()?;
        let is_file = |path: &&BStr| {
            index.entry_by_path(path).is_some_and(|entry| !entry.mode.is_submodule())
        };
        let above = self.pinned.iter().flat_map(|folder| with_folders(folder.as_ref()));
        self.confine_paths(above.filter(is_file))?;
        Ok(command.paths([self.subtree.as_ref()], self.pinned.iter().map(AsRef::as_ref)))
    }

    /// Refuses to go from one commit to another if that changes anything outside that part.
    fn confine(&self, from: Option<ObjectId>, to: ObjectId) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        self.confine_paths(
            self.between(from, Some(to), "".into())?.iter().flat_map(|delta| delta.paths()),
        )
    }

    /// The same for merging what changed from `base` to `theirs` into HEAD. Git follows renames, so
    /// a change lands outside if HEAD has moved its file, or its folder, there.
    fn confine_merge(&self, base: Option<ObjectId>, theirs: ObjectId) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        let incoming = self.between(base, Some(theirs), "".into())?;
        let incoming = || incoming.iter().flat_map(|delta| delta.paths());
        let head = self.head_commit()?;
        let follows = |old: &BString| {
            let folder = old.rsplit_once_str("/").map_or(&b""[..], |(folder, _)| folder).as_bstr();
            let is_gone = || self.entry(head, folder).is_ok_and(|entry| entry.is_none());
            incoming().any(|path| path == old)
                || incoming().any(|path| is_under(path, folder)) && is_gone()
        };
        let ours = self.between(base, head, "".into())?;
        let moved = ours.iter().filter(|delta| delta.old_path.as_ref().is_some_and(follows));
        self.confine_paths(incoming().chain(moved.map(|delta| delta.path.as_ref())))
    }

    /// Git overwrites an ignored file, such as a `.env`, when a commit brings one of its name.
    fn keep_untracked(&self, base: Option<ObjectId>, theirs: ObjectId) -> Result<()> {
        let index = self.git.index_or_empty()?;
        for delta in
            self.between(base, Some(theirs), "".into())?.iter().filter(|delta| delta.new.is_some())
        {
            let path = delta.path.as_ref();
            let is_file = self.on_disk(path).symlink_metadata().is_ok_and(|file| !file.is_dir());
            if is_file && index.entry_by_path(path).is_none() {
                let name = if self.is_visible(path, false) {
                    self.display(path)
                } else {
                    "A withheld file".into()
                };
                fail!("{name} is not tracked, and would be overwritten. Move it away first.");
            }
        }
        Ok(())
    }

    /// Refuses while anything outside that part is staged, or with `worktree`, changed at all.
    fn confine_uncommitted(&self, worktree: bool) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        self.confine_paths(self.staged("".into())?.iter().flat_map(|delta| delta.paths()))?;
        let scanned = self.worktree("".into(), None)?;
        let changed = scanned.changed.iter().filter(|_| worktree).chain(&scanned.conflicted);
        self.confine_paths(changed.flat_map(|delta| delta.paths()))
    }

    fn confine_paths<'a>(&self, paths: impl Iterator<Item = &'a BStr>) -> Result<()> {
        let (inside, outside): (Vec<_>, Vec<_>) =
            paths.partition(|path| is_under(path, self.subtree.as_ref()));
        // A file that takes the place of a folder above it removes it.
        let is_affected = |folder: &&BString| {
            inside
                .iter()
                .any(|path| is_under(path, folder.as_ref()) || is_under(folder.as_ref(), path))
        };
        if let Some(folder) = self.pinned.iter().find(is_affected) {
            refuse!(
                "this would affect files in {}, where the configuration sets a persona that does not \
                 allow it. Do it in a terminal.",
                self.display(folder.as_ref())
            );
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

/// The full name of a branch whose short name a guest gave.
fn branch_ref(name: &str) -> Result<String> {
    let full = format!("refs/heads/{name}");
    if name.starts_with('-')
        || name == "@"
        || gix::validate::reference::branch_name(full.as_str().into()).is_err()
    {
        fail!(
            "{name:?} is not a valid branch name. Use letters, digits, -, _ and /, and start \
             with a letter."
        );
    }
    Ok(full)
}
