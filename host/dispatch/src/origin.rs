//! What a workspace's folder is, and so which project it belongs to.

use std::path::{Path, PathBuf};

use toolbay_git::Checkout;
use toolbay_policy::{Folder, WorkspacePolicy, paths};

use crate::projects::{Detected, Projects};

/// It can change: an empty folder may become a linked worktree.
pub(crate) struct Origin {
    pub folder: Option<Folder>,
    own_project: Detected,
    /// The main checkout's top and its project, if the folder shares that.
    repository: Option<(PathBuf, Detected)>,
}

impl Origin {
    /// This blocks.
    pub fn of(folder: Option<Folder>, shares_project: bool, projects: &Projects) -> Self {
        // All worktrees of a repository are one project.
        let in_main_checkout = folder.as_ref().map(|Folder { root, linked }| {
            linked.as_ref().map_or(root.as_path(), |linked| &linked.origin)
        });
        let top = folder.as_ref().filter(|_| shares_project).and_then(repository_above);
        let repository = top.map(|top| (top.clone(), projects.detect(Some(&top))));
        Self { own_project: projects.detect(in_main_checkout), repository, folder }
    }

    /// A subfolder that the configuration gives personas of its own also keeps its memory apart.
    pub fn project(&self, policy: &WorkspacePolicy) -> &str {
        let linked = self.folder.as_ref().and_then(|folder| folder.linked.as_ref());
        let is_set_apart = |top: &PathBuf| {
            let is_inside = |entry: &Path, top: &Path| entry.starts_with(top) && entry != top;
            policy.folder_with_personas().is_some_and(|entry| match linked {
                Some(linked) if entry.starts_with(&linked.top) => is_inside(entry, &linked.top),
                _ => is_inside(entry, top),
            })
        };
        let shared = self.repository.as_ref().filter(|(top, _)| !is_set_apart(top));
        shared.map_or(&self.own_project, |(_, project)| project).name(policy.policy())
    }
}

/// The top of the main checkout, if a folder is a subfolder of a project's repository. This blocks.
pub(crate) fn repository_above(folder: &Folder) -> Option<PathBuf> {
    let checkout = Checkout::find(&folder.root).filter(|checkout| checkout.top() != folder.root)?;
    is_project(checkout.top()).then(|| checkout.main_top().unwrap_or(checkout.top()).to_owned())
}

/// False for `/` and the home folder, even if that is a repository of dotfiles. This blocks.
pub(crate) fn is_project(folder: &Path) -> bool {
    folder.parent().is_some()
        && std::env::home_dir().is_none_or(|home| paths::resolve(&home) != folder)
}
