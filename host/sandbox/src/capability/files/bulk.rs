//! Looking at many files at once, for the data and search capabilities.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::UNIX_EPOCH;

use cap_fs_ext::{DirEntryExt, DirExt, MetadataExt};
use cap_std::fs::{Dir, Metadata};
use toolbay_os::{guest_path, is_plain_name};
use toolbay_policy::Access;

use super::scope::{Error, Location, Named, Scope};

const MAX_ENTRIES: usize = 200_000;
const MAX_DEPTH: usize = 32;
/// Fewer are not worth a thread.
const PATHS_PER_THREAD: usize = 1000;

/// A file or a folder that the call may see.
#[derive(Debug, Clone)]
pub struct VisibleEntry {
    /// Where it really is.
    pub path: PathBuf,
    /// Whether it is a folder.
    pub is_folder: bool,
    /// In bytes.
    pub size: u64,
    /// In nanoseconds since 1970.
    pub modified: u128,
    /// It stays the same through a rename.
    pub identity: u64,
}

impl VisibleEntry {
    /// None for a link, a device or the like.
    fn of(path: PathBuf, metadata: &Metadata) -> Option<Self> {
        let modified = metadata
            .modified()
            .ok()?
            .into_std()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos();
        (metadata.is_file() || metadata.is_dir()).then(|| Self {
            path,
            is_folder: metadata.is_dir(),
            size: metadata.len(),
            modified,
            identity: metadata.ino(),
        })
    }
}

impl Scope {
    fn open_folder(&self, path: &str) -> Result<(PathBuf, Dir), Error> {
        let named = Named { base: "/".into(), path: path.into(), follow: true };
        let Location { path, parent, name } = self.locate(self.resolve(&named)?, Access::Read)?;
        Ok((path, parent.open_dir_nofollow(name)?))
    }

    /// Where a folder really is, and all that lies below it.
    pub(in crate::capability) fn scan(
        &self,
        folder: &str,
    ) -> Result<(PathBuf, Vec<VisibleEntry>), Error> {
        let mut found = Vec::new();
        match self.open_folder(folder) {
            Err(Error::Io(error)) if error.kind() == ErrorKind::NotFound => {
                Ok((folder.into(), found))
            }
            opened => {
                let (path, folder) = opened?;
                self.scan_into(&path, &folder, 0, &mut found).map(|()| (path, found))
            }
        }
    }

    fn scan_into(
        &self,
        path: &Path,
        folder: &Dir,
        depth: usize,
        found: &mut Vec<VisibleEntry>,
    ) -> Result<(), Error> {
        for entry in folder.entries()? {
            let entry = entry?;
            // One that has just gone is not there.
            let seen = entry
                .full_metadata()
                .ok()
                .and_then(|metadata| VisibleEntry::of(path.join(entry.file_name()), &metadata));
            let Some(seen) =
                seen.filter(|seen| self.judge(&seen.path, Access::Read, seen.is_folder).is_ok())
            else {
                continue;
            };
            if seen.is_folder
                && depth < MAX_DEPTH
                && let Ok(inner) = folder.open_dir_nofollow(entry.file_name())
            {
                self.scan_into(&seen.path, &inner, depth + 1, found)?;
            }
            found.push(seen);
            if found.len() > MAX_ENTRIES {
                return Err(io::Error::other(format!(
                    "{} has more than {MAX_ENTRIES} entries",
                    guest_path(path)
                ))
                .into());
            }
        }
        Ok(())
    }

    /// Each path's file, if the call may read it. A link is not followed.
    pub(in crate::capability) fn files(&self, paths: &[String]) -> Vec<Option<VisibleEntry>> {
        // Even counting the cores reads several files.
        if paths.len() <= PATHS_PER_THREAD {
            return self.look_at(paths);
        }
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        let mut shares = paths.chunks(paths.len().div_ceil(threads).max(PATHS_PER_THREAD));
        let first = shares.next().unwrap_or_default();
        thread::scope(|scope| {
            let others = Vec::from_iter(shares.map(|share| scope.spawn(|| self.look_at(share))));
            let mut files = self.look_at(first);
            for other in others {
                files.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
            }
            files
        })
    }

    fn look_at(&self, paths: &[String]) -> Vec<Option<VisibleEntry>> {
        let mut open: HashMap<&str, Option<(PathBuf, Dir)>> = HashMap::new();
        let look = |path| {
            let (parent, name) = str::rsplit_once(path, '/')?;
            // The files of a folder come together, and descriptors are few.
            open.retain(|folder, _| *folder == parent);
            let (real, folder) =
                open.entry(parent).or_insert_with(|| self.open_folder(parent).ok()).as_ref()?;
            let file = is_plain_name(name.as_bytes()).then(|| real.join(name))?;
            self.judge(&file, Access::Read, false).ok()?;
            VisibleEntry::of(file, &folder.symlink_metadata(name).ok()?)
                .filter(|seen| !seen.is_folder)
        };
        paths.iter().map(String::as_str).map(look).collect()
    }
}
