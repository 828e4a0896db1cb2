//! The data capability. Its folders are in the call's rights, so their files are the files capability's.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use toolbay_os::KeyedMutex;
use toolbay_policy::{Access, DataFolders, paths};
use wasmtime::component::{HasSelf, Linker, Resource};

use super::files::Seen;
use crate::bindings::toolbay::plugin::data::{self, Entry, Part};
use crate::guest::Guest;

/// What a guest's lock holds.
pub struct Lock {
    /// For the daemons of other homes. It is dropped first, so the next turn finds it free.
    _file: Option<File>,
    _turn: OwnedMutexGuard<()>,
}

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    data::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl Guest {
    fn data_folders(&mut self) -> Result<DataFolders, String> {
        let folders = self.call.as_ref().and_then(|call| call.rights.data_folders().cloned());
        folders.ok_or_else(|| {
            self.refusal
                .insert(
                    "Denied: this tool has no data: its plugin does not declare the need.".into(),
                )
                .clone()
        })
    }

    fn may_write_data(&self) -> bool {
        self.call.as_ref().is_some_and(|call| call.rights.data() == Some(Access::Write))
    }

    /// Makes a folder on first use; one of the user's own only for a call that may write there.
    fn data_folder(&mut self, part: Part) -> Result<PathBuf, String> {
        let folders = self.data_folders()?;
        let (folder, may_create) = match part {
            Part::Shared => (folders.shared, !folders.is_shared_chosen || self.may_write_data()),
            Part::Workspace => (folders.workspace, true),
            Part::Project => (folders.project, true),
            Part::Scratch => (folders.scratch, true),
        };
        match folder.is_dir() {
            true => Ok(()),
            false if may_create => paths::create_private_folder(&folder).map_err(|error| format!("The data folder {} cannot be made: {error}.", folder.display())),
            false => Err(format!("The data folder {} does not exist. The user can correct its variable, or data_dir.", folder.display())),
        }
        .map(|()| folder)
    }
}

impl data::Host for Guest {
    async fn folder(&mut self, part: Part) -> wasmtime::Result<Result<String, String>> {
        Ok(self.data_folder(part).map(|folder| folder.to_string_lossy().into_owned()))
    }

    async fn is_writable(&mut self) -> wasmtime::Result<bool> {
        Ok(self.may_write_data())
    }

    async fn take_lock(&mut self) -> wasmtime::Result<Result<Resource<Lock>, String>> {
        match self.data_folder(Part::Shared) {
            Ok(_) if self.holds_lock => Ok(Err("This call has the lock already.".into())),
            Ok(folder) => {
                let lock = self.table.push(lock(&folder).await)?;
                self.holds_lock = true;
                Ok(Ok(lock))
            }
            Err(why) => Ok(Err(why)),
        }
    }

    async fn scan(&mut self, folder: String) -> wasmtime::Result<Result<Vec<Entry>, String>> {
        let path = PathBuf::from(&folder);
        let scanned = self.in_scope(move |scope| scope.scan(&path)).await;
        let (base, found) = match scanned {
            Ok(scanned) => scanned,
            Err(error) => {
                return Ok(Err(self
                    .refusal
                    .clone()
                    .unwrap_or_else(|| format!("{folder} cannot be listed: {error}."))));
            }
        };
        let entry = |Seen { path, is_folder, size, modified, identity }| {
            let path = path.strip_prefix(&base).ok()?.to_str()?.to_owned();
            Some(Entry {
                path,
                is_folder,
                size,
                modified_ms: (modified / 1_000_000).try_into().ok()?,
                identity,
            })
        };
        Ok(Ok(found.into_iter().filter_map(entry).collect()))
    }
}

impl data::HostLock for Guest {
    async fn drop(&mut self, lock: Resource<Lock>) -> wasmtime::Result<()> {
        self.table.delete(lock)?;
        self.holds_lock = false;
        Ok(())
    }
}

async fn lock(folder: &Path) -> Lock {
    static LOCKS: KeyedMutex<PathBuf> = KeyedMutex::new();
    let turn = LOCKS.lock(folder.to_owned()).await;
    // Some network drives have no locks. The turn is then all that there is.
    let file = File::open(folder).ok();
    while file.as_ref().is_some_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    Lock { _file: file, _turn: turn }
}
