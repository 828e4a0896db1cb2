//! An operation that has stopped halfway.

use crate::view::View;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InProgress {
    Am,
    Rebase,
    CherryPick,
    Merge,
    Revert,
    Bisect,
}

impl InProgress {
    /// Git's subcommand for it.
    pub fn command(self) -> &'static str {
        match self {
            Self::Am => "am",
            Self::Rebase => "rebase",
            Self::CherryPick => "cherry-pick",
            Self::Merge => "merge",
            Self::Revert => "revert",
            Self::Bisect => "bisect",
        }
    }
}

impl View {
    pub fn in_progress(&self) -> Option<InProgress> {
        // With reftables, the refs are in another folder than the files.
        let (files, refs) = (self.checkout.git_folder.as_path(), self.git.git_dir());
        let signs = [
            (files, "rebase-apply/applying", InProgress::Am),
            (files, "rebase-apply", InProgress::Rebase),
            (files, "rebase-merge", InProgress::Rebase),
            (refs, "CHERRY_PICK_HEAD", InProgress::CherryPick),
            (files, "MERGE_HEAD", InProgress::Merge),
            (refs, "REVERT_HEAD", InProgress::Revert),
            (files, "BISECT_LOG", InProgress::Bisect),
        ];
        let mut found = signs.into_iter().filter(|(folder, name, _)| folder.join(name).exists());
        found.next().map(|(.., operation)| operation)
    }
}
