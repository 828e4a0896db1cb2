//! Judging a confined server's paths by the rules that bind a plugin.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolbay_git::{Protected, path_filter};
use toolbay_os::{Change, ChangeRequests, ThreadShare};
use toolbay_policy::{Access, PathFilter, Rights};

use crate::log::Log;

const MAX_MOVED_FILES: usize = 200_000;

/// All of it blocks.
pub(super) struct Guard {
    pub filter: PathFilter,
    pub protected: Protected,
}

impl Guard {
    pub fn new(rights: Arc<Rights>) -> Self {
        Self { filter: path_filter(rights), protected: Protected::default() }
    }

    pub fn rights(&self) -> &Rights {
        self.filter.rights()
    }

    /// Decides on a server's changes for as long as it runs.
    pub async fn serve(
        self: Arc<Self>,
        mut requests: ChangeRequests,
        threads: ThreadShare,
        log: Arc<Log>,
    ) {
        while let Some(change) = requests.next().await {
            let guard = self.clone();
            let verdict = threads.run(move || guard.judge(change)).await;
            if let Err(refusal) = &verdict {
                log.add_refusal(refusal);
            }
            requests.answer(verdict.is_ok()).await;
        }
    }

    fn judge(&self, change: Change) -> Result<(), String> {
        match change {
            Change::WriteFile(path) => self.check_write(path.as_ref(), false),
            Change::MakeFolder(path) => self.check_write(path.as_ref(), true),
            Change::Move { from, to } => self.check_move(from.into(), to.into()),
        }
    }

    /// Outside the folders for writing, the mounts decide: they are read-only, or the server's own.
    pub fn check_write(&self, path: &Path, is_folder: bool) -> Result<(), String> {
        let rights = self.rights();
        if !self.is_granted(path) {
            return Ok(());
        }
        let refusal = |reason: &dyn std::fmt::Display| format!("{} {reason}.", path.display());
        let visible = self.filter.check_for(rights.action(), Access::Write, path, is_folder);
        visible.map_err(|hidden| refusal(&hidden))?;
        self.protected.check(rights, path).map_err(|protection| refusal(&protection))
    }

    /// A move must neither take a guarded file out of its place, nor put a file there.
    fn check_move(&self, from: PathBuf, to: PathBuf) -> Result<(), String> {
        if !self.is_granted(&from) && !self.is_granted(&to) {
            return Ok(());
        }
        let (mut remaining, mut count) = (vec![(from, to)], 0);
        while let Some((from, to)) = remaining.pop() {
            let Ok(found) = from.symlink_metadata() else { continue };
            count += 1;
            if found.is_symlink() || count > MAX_MOVED_FILES {
                let path = from.display();
                return Err(format!(
                    "No link is moved, nor more than {MAX_MOVED_FILES} files: {path}."
                ));
            }
            self.check_write(&from, found.is_dir())?;
            self.check_write(&to, found.is_dir())?;
            if found.is_dir() {
                let unlisted = |error| format!("{} cannot be listed: {error}.", from.display());
                let names =
                    fs::read_dir(&from).map_err(unlisted)?.flatten().map(|it| it.file_name());
                remaining.extend(names.map(|name| (from.join(&name), to.join(&name))));
            }
        }
        Ok(())
    }

    fn is_granted(&self, path: &Path) -> bool {
        self.rights().folders().write.iter().any(|folder| path.starts_with(folder))
    }
}
