//! The files that a call may not see, whichever capability it looks through.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Rights;

/// Why a path is hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Hidden {
    #[error("is withheld by the persona's deny_paths")]
    Denied,
    /// Its objects hold every denied file, and its configuration runs programs.
    #[error("is git's own data, which only the git tools reach")]
    GitData,
    #[error("is one of toolbay's own files or a credential, which no grant covers")]
    Own,
}

/// What is hidden from one call, within its grants.
pub struct PathFilter {
    rights: Arc<Rights>,
    /// The folders that `deny_paths` is matched from.
    roots: Vec<PathBuf>,
    /// The workspace's git folders, which need not be named `.git`.
    git_folders: Vec<PathBuf>,
}

impl PathFilter {
    /// `tops` and `git_folders` are those of the repositories that the workspace is in. This blocks.
    pub fn new(rights: Arc<Rights>, tops: Vec<PathBuf>, mut git_folders: Vec<PathBuf>) -> Self {
        let workspace = rights.workspace();
        let granted = rights.folders().read.iter().map(PathBuf::as_path);
        let roots = granted
            .filter(|folder| !workspace.is_some_and(|root| folder.starts_with(root)))
            .chain(workspace)
            .chain(tops.iter().map(PathBuf::as_path));
        let mut roots: Vec<PathBuf> = roots.map(Path::to_owned).collect();
        roots.dedup();
        // A worktree can lie inside its bare repository; the rest of that is outside the workspace.
        git_folders.retain(|folder| !workspace.is_some_and(|root| root.starts_with(folder)));
        Self { rights, roots, git_folders }
    }

    /// The rights that it is for.
    pub fn rights(&self) -> &Rights {
        &self.rights
    }

    /// Judges an absolute path that has no link, `.` or `..` in it.
    pub fn check(&self, path: &Path, is_folder: bool) -> Result<(), Hidden> {
        let rights = self.rights();
        if path.iter().any(|name| name.eq_ignore_ascii_case(".git"))
            || is_under_any(path, &self.git_folders)
        {
            return Err(Hidden::GitData);
        }
        if !rights.is_own_data(path) && is_under_any(path, &rights.own_files().hidden) {
            return Err(Hidden::Own);
        }
        let deny = rights.deny_paths();
        let denies_from =
            |root: &Path| path.strip_prefix(root).is_ok_and(|rest| deny.denies(rest, is_folder));
        // A repository may also lie below the workspace. The disk is asked only after a match.
        let denies_from_repository = |top: &Path| denies_from(top) && top.join(".git").exists();
        if self.roots.iter().any(|root| denies_from(root))
            || deny.is_anchored()
                && (deny.denies_absolute(path, is_folder)
                    || path.ancestors().any(denies_from_repository))
        {
            return Err(Hidden::Denied);
        }
        Ok(())
    }
}

/// Like `starts_with`, but ignoring letter case, as some file systems do.
pub fn is_under_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| {
        let mut names = path.iter();
        folder
            .iter()
            .all(|wanted| names.next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
    })
}
