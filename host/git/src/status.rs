//! `status`.

use std::collections::HashSet;

use gix::bstr::BStr;
use gix::config::tree::Status;
use gix::dir::walk::EmissionMode;
use gix::status::UntrackedFiles;

use crate::delta::Delta;
use crate::error::Result;
use crate::status_cache::Uncommitted;
use crate::types;
use crate::view::{View, is_under};

/// The most paths in a list, whatever a guest asks for.
const MAX_PATHS: u32 = 10_000;

/// Counts what the lists leave out.
struct Tally {
    limit: usize,
    omitted: u32,
    withheld: u32,
}

impl Tally {
    fn list<T, U>(
        &mut self,
        all: &[T],
        is_visible: impl Fn(&T) -> bool,
        show: impl Fn(&T) -> U,
    ) -> Vec<U> {
        let visible: Vec<&T> = all.iter().filter(|item| is_visible(item)).collect();
        self.withheld += (all.len() - visible.len()) as u32;
        self.omitted += visible.len().saturating_sub(self.limit) as u32;
        visible.into_iter().take(self.limit).map(show).collect()
    }
}

impl View {
    pub fn status(&self, limit: u32) -> Result<types::Status> {
        let mut tally = Tally { limit: limit.min(MAX_PATHS) as usize, omitted: 0, withheld: 0 };
        let mut changes = |deltas: &[Delta]| {
            tally.list(deltas, |delta| self.may_show(delta), |delta| self.change(delta))
        };
        let Uncommitted { staged, worktree } =
            self.uncommitted(self.subtree.as_ref(), self.untracked_mode()?)?;
        let staged = changes(&staged);
        let unstaged = changes(&worktree.changed);
        let conflicted =
            changes(&worktree.conflicted).into_iter().map(|change| change.path).collect();
        let untracked = tally.list(
            &worktree.untracked,
            |(path, is_folder)| self.is_visible(path.as_ref(), *is_folder),
            |(path, is_folder)| match self.display(path.as_ref()) {
                workspace if workspace.is_empty() => "./".into(),
                folder if *is_folder && !folder.ends_with('"') => folder + "/",
                file => file,
            },
        );
        Ok(types::Status {
            head: self.head()?,
            upstream: self.upstream()?,
            in_progress: self.in_progress().map(|operation| operation.command().into()),
            staged,
            unstaged,
            untracked,
            conflicted,
            omitted: tally.omitted,
            withheld: tally.withheld,
        })
    }

    /// How many paths have changed in the rest of the repository.
    pub fn changes_outside(&self) -> Result<u32> {
        let Uncommitted { staged, worktree } =
            self.uncommitted("".into(), self.untracked_mode()?)?;
        let tracked = staged.iter().chain(&worktree.changed).chain(&worktree.conflicted);
        let untracked =
            worktree.untracked.iter().map(|(path, is_folder)| (path.as_ref(), *is_folder));
        let subtree = self.subtree.as_ref();
        let counts = |&(path, is_folder): &(&BStr, bool)| {
            !is_under(path, subtree)
                && !is_under(subtree, path)
                && self.filter.check(&self.on_disk(path), is_folder).is_ok()
        };
        let paths = tracked.flat_map(Delta::paths).map(|path| (path, false)).chain(untracked);
        Ok(paths.filter(counts).collect::<HashSet<_>>().len() as u32)
    }

    /// By `status.showUntrackedFiles`.
    fn untracked_mode(&self) -> Result<Option<EmissionMode>> {
        let key = &Status::SHOW_UNTRACKED_FILES;
        let value = self.git.config_snapshot().string(key);
        Ok(match value.map(|value| key.try_into_show_untracked_files(value)).transpose()? {
            Some(UntrackedFiles::None) => None,
            Some(UntrackedFiles::Files) => Some(EmissionMode::Matching),
            Some(UntrackedFiles::Collapsed) | None => Some(EmissionMode::CollapseDirectory),
        })
    }
}
