//! Where each worktree of a project keeps its current work.
//!
//! In version 1, they all shared the file that is now the main checkout's. So before that first
//! changes, a copy is kept, which the worktrees of that time start from. Later ones start afresh.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use toolbay_sdk::checkout::{self, LinkedWorktree};
use toolbay_sdk::data;

use crate::keys::{CURRENT_WORK, as_part};

pub(crate) struct CurrentWork {
    /// The project's, relative to the memory folder.
    folder: String,
    worktree: Option<LinkedWorktree>,
}

impl CurrentWork {
    /// `project` is spelled as a part of a path.
    pub fn of(project: &str) -> Self {
        let worktree = checkout::current().and_then(|checkout| checkout.worktree);
        Self { folder: format!("state/projects/{project}"), worktree }
    }

    /// This worktree's own.
    pub fn file(&self) -> String {
        let Some(LinkedWorktree { name, added }) = &self.worktree else { return self.main_file() };
        // Whole seconds, as a backup may keep no more of a time.
        format!("{}/worktrees/{}-{}/current_work.yaml", self.folder, as_part(name), added / 1000)
    }

    /// The files that it starts from, the nearest first.
    pub fn seeds(&self, root: &Path) -> Vec<String> {
        let added = |worktree: &LinkedWorktree| UNIX_EPOCH + Duration::from_millis(worktree.added);
        let shared = match root.join(self.kept_copy()).metadata() {
            Ok(copy) => {
                let times = self.worktree.as_ref().map(added).zip(copy.modified().ok());
                let has_shared_it = times.is_some_and(|(added, copied)| added <= copied);
                (has_shared_it && copy.len() > 0).then(|| self.kept_copy())
            }
            Err(_) => Some(self.main_file()),
        };
        shared.into_iter().chain([format!("{CURRENT_WORK}.yaml")]).collect()
    }

    /// The caller holds the lock.
    pub fn migrate(&self, root: &Path) -> io::Result<()> {
        let (shared, copy) = (root.join(self.main_file()), root.join(self.kept_copy()));
        if copy.exists() {
            return Ok(());
        }
        data::replace(&copy, &if shared.exists() { fs::read(shared)? } else { Vec::new() })
    }

    fn main_file(&self) -> String {
        format!("{}/current_work.yaml", self.folder)
    }

    /// Empty if the project had no current work in version 1.
    fn kept_copy(&self) -> String {
        format!("{}/.migrated", self.folder)
    }
}
