//! `status`.

use gix::dir::walk::EmissionMode;
use gix::state::InProgress;

use crate::delta::Delta;
use crate::error::Result;
use crate::types;
use crate::view::View;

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
        let worktree =
            self.worktree(self.subtree.as_ref(), Some(EmissionMode::CollapseDirectory))?;
        let staged = changes(&self.staged(self.subtree.as_ref())?);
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
            in_progress: self.in_progress().map(str::to_owned),
            staged,
            unstaged,
            untracked,
            conflicted,
            omitted: tally.omitted,
            withheld: tally.withheld,
        })
    }

    pub fn in_progress(&self) -> Option<&'static str> {
        Some(match self.git.state()? {
            InProgress::ApplyMailbox => "am",
            InProgress::Bisect => "bisect",
            InProgress::CherryPick | InProgress::CherryPickSequence => "cherry-pick",
            InProgress::Merge => "merge",
            InProgress::ApplyMailboxRebase | InProgress::Rebase | InProgress::RebaseInteractive => {
                "rebase"
            }
            InProgress::Revert | InProgress::RevertSequence => "revert",
        })
    }
}
