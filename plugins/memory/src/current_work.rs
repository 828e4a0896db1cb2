//! Where each worktree of a project keeps its current work.
//!
//! In version 1, they all shared the file that is now the main checkout's. So before that first
//! changes, each worktree that exists gets a copy. Later ones start afresh.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toolbay_sdk::{checkout, data};

use crate::keys::{CURRENT_WORK, as_part};

pub(crate) struct CurrentWork {
    /// The project's, relative to the memory folder.
    folder: String,
    checkout: Option<checkout::State>,
}

impl CurrentWork {
    /// `project` is spelled as a part of a path.
    pub fn of(project: &str) -> Self {
        Self { folder: format!("state/projects/{project}"), checkout: checkout::current() }
    }

    /// This worktree's own.
    pub fn file(&self) -> String {
        self.file_of(self.checkout.as_ref().and_then(|checkout| checkout.worktree.as_deref()))
    }

    /// The files that it starts from, the nearest first.
    pub fn seeds(&self, root: &Path) -> Vec<String> {
        let shared = (!self.marker(root).exists()).then(|| self.file_of(None));
        shared.into_iter().chain([format!("{CURRENT_WORK}.yaml")]).collect()
    }

    /// The caller holds the lock. If this is interrupted, the next write finishes it.
    pub fn migrate(&self, root: &Path) -> io::Result<()> {
        if self.marker(root).exists() {
            return Ok(());
        }
        let shared = root.join(self.file_of(None));
        let worktrees = self.checkout.iter().flat_map(|checkout| &checkout.worktrees);
        for own in worktrees.map(|name| root.join(self.file_of(Some(name)))) {
            if shared.exists() && !own.exists() {
                data::replace(&own, &fs::read(&shared)?)?;
            }
        }
        data::replace(&self.marker(root), b"Each worktree has its own current work.\n")
    }

    fn file_of(&self, worktree: Option<&str>) -> String {
        match worktree {
            Some(name) => format!("{}/worktrees/{}/current_work.yaml", self.folder, as_part(name)),
            None => format!("{}/current_work.yaml", self.folder),
        }
    }

    fn marker(&self, root: &Path) -> PathBuf {
        root.join(&self.folder).join(".migrated")
    }
}
