//! The files of git's ignore rules that lie outside the watched folders.

use std::path::{Path, PathBuf};

use ignore::gitignore::gitconfig_excludes_path;

use crate::files;
use crate::ignore_rules::{folders_above, repository_top};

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
