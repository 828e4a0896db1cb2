//! The data capability. Its folders are among the call's rights, so the files capability serves
//! their files.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use toolbay_os::{KeyGuard, KeyedMutex, blocking, blocking_with_priority, lock_file_of, slashed};
use toolbay_policy::{Access, paths};

use super::error::{Result, denied};
use super::files::VisibleEntry;
use crate::guest::Guest;

/// How often a lock that another process holds is tried again.
const LOCK_RETRY: Duration = Duration::from_millis(2);

/// One of a module's folders.
pub(crate) enum Part {
    Shared,
    Workspace,
    Project,
    Scratch,
}

/// A file or folder below a scanned one.
pub(crate) struct Entry {
    pub path: String,
    pub is_folder: bool,
    pub size: u64,
    pub modified_ms: u64,
    pub identity: u64,
}

/// What a guest's lock holds.
pub struct Lock {
    /// Keeps out the daemons of other homes. It is dropped first, so the next call finds it free.
    _file: Option<File>,
    _guards: [KeyGuard; 2],
}

#[derive(Debug, thiserror::Error)]
enum DataError {
    #[error("The data folder {} cannot be made: {}.", .0.display(), .1)]
    NotCreated(PathBuf, io::Error),
    #[error("The data folder {} does not exist. The user can correct its variable, or data_dir.", .0.display())]
    Missing(PathBuf),
    #[error("This call has the lock already.")]
    AlreadyLocked,
    #[error("{0} cannot be listed: {1}.")]
    NotListed(String, io::Error),
}

impl Guest {
    pub(crate) fn may_write_data(&self) -> bool {
        self.rights().is_some_and(|rights| rights.data() == Some(Access::Write))
    }

    /// Makes a folder on first use. One that the user has chosen is made only for a call that may
    /// write there.
    pub(crate) async fn data_folder(&mut self, part: Part) -> Result<PathBuf> {
        let folders = self.rights().and_then(|rights| rights.data_folders().cloned());
        let folders = folders.ok_or_else(|| {
            denied("this tool has no data: its plugin does not declare the need.")
        })?;
        let (folder, may_create) = match part {
            Part::Shared => (folders.shared, !folders.is_shared_chosen || self.may_write_data()),
            Part::Workspace => (folders.workspace, true),
            Part::Project => (folders.project, true),
            Part::Scratch => (folders.scratch, true),
        };
        let prepare = move || match folder.is_dir() {
            true => Ok(folder),
            false if may_create => match paths::create_private_folder(&folder) {
                Ok(()) => Ok(folder),
                Err(error) => Err(DataError::NotCreated(folder, error)),
            },
            false => Err(DataError::Missing(folder)),
        };
        Ok(blocking(prepare).await?)
    }

    pub(crate) async fn lock_data(&mut self) -> Result<Lock> {
        let folder = self.data_folder(Part::Shared).await?;
        if self.holds_lock {
            return Err(DataError::AlreadyLocked.into());
        }
        // Judging a write looks at the workspace once. If that hangs, it must not be under the lock.
        let judged = folder.clone();
        let _ = self.with_scope(move |scope| scope.judge(&judged, Access::Write, true)).await;
        let workspace = self.rights().and_then(|rights| rights.workspace().map(Path::to_owned));
        let lock = lock(folder, workspace).await;
        if let Some(call) = self.call.clone() {
            call.authority.renew().await;
        }
        self.holds_lock = true;
        Ok(lock)
    }

    pub(crate) async fn scan(&mut self, folder: String) -> Result<Vec<Entry>> {
        let path = folder.clone();
        let scanned = self.with_scope(move |scope| scope.scan(&path)).await;
        let (base, found) = scanned
            .map_err(|error| error.or_failed(|error| DataError::NotListed(folder, error)))?;
        Ok(found.into_iter().filter_map(|seen| Entry::below(&base, seen)).collect())
    }
}

impl Entry {
    fn below(
        base: &Path,
        VisibleEntry { path, is_folder, size, modified, identity }: VisibleEntry,
    ) -> Option<Self> {
        let path = slashed(path.strip_prefix(base).ok()?)?.into_owned();
        let modified_ms = (modified / 1_000_000).try_into().ok()?;
        Some(Self { path, is_folder, size, modified_ms, identity })
    }
}

async fn lock(folder: PathBuf, workspace: Option<PathBuf>) -> Lock {
    // One call of each workspace is in line for the lock, so that the workspaces take turns.
    static NEXT_IN_LINE: KeyedMutex<(PathBuf, Option<PathBuf>)> = KeyedMutex::new();
    static LOCKS: KeyedMutex<PathBuf> = KeyedMutex::new();
    let turn = NEXT_IN_LINE.lock((folder.clone(), workspace)).await;
    let guard = LOCKS.lock(folder.clone()).await;
    loop {
        let folder = folder.clone();
        match blocking_with_priority(move || try_lock(&folder)).await {
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
            // Some network drives have no locks. The mutex is then all that there is.
            locked => return Lock { _file: locked.ok(), _guards: [guard, turn] },
        }
    }
}

fn try_lock(folder: &Path) -> std::result::Result<File, TryLockError> {
    let file = lock_file_of(folder).map_err(TryLockError::Error)?;
    file.try_lock().map(|()| file)
}
