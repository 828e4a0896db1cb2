//! The files of git's ignore rules that lie outside the watched folders.

use std::path::{Path, PathBuf};

use ignore::gitignore::gitconfig_excludes_path;

use crate::files;

pub(super) struct OuterRules(Vec<PathBuf>);

impl OuterRules {
    pub fn of(root: &Path) -> Self {
        let above = folders_above(root).map(|folder| folder.join(".gitignore"));
        let excludes = repository_top(root).map(|top| top.join(".git/info/exclude"));
        Self(above.chain(excludes).chain(gitconfig_excludes_path()).collect())
    }

    /// Changes when one of them does.
    pub fn stamp(&self) -> u64 {
        self.0
            .iter()
            .filter_map(|file| file.metadata().ok())
            .fold(0, |sum, file| sum ^ files::stamp(&file))
    }
}

pub(super) fn repository_top(root: &Path) -> Option<&Path> {
    root.ancestors().find(|folder| folder.join(".git").exists())
}

/// Up to the top of its repository.
pub(super) fn folders_above(root: &Path) -> impl Iterator<Item = &Path> {
    let top = repository_top(root).unwrap_or(root);
    root.ancestors().skip(1).take_while(move |folder| folder.starts_with(top))
}
