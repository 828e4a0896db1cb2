//! The files of git's ignore rules that lie outside the watched folders.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, gitconfig_excludes_path};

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

/// Whether a repository's rules apply. They do not to a folder that it ignores as a whole, as a
/// repository of dotfiles in the home folder does with every project.
pub(super) fn is_in_repository(root: &Path) -> bool {
    let verdict = |folder: &Path| {
        Gitignore::new(folder.join(".gitignore"))
            .0
            .matched_path_or_any_parents(root, true)
            .map(drop)
    };
    repository_top(root).is_some()
        && !folders_above(root)
            .map(verdict)
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
}

fn repository_top(root: &Path) -> Option<&Path> {
    root.ancestors().find(|folder| folder.join(".git").exists())
}

/// Up to the top of its repository.
fn folders_above(root: &Path) -> impl Iterator<Item = &Path> {
    let top = repository_top(root).unwrap_or(root);
    root.ancestors().skip(1).take_while(move |folder| folder.starts_with(top))
}
