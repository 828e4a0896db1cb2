//! Finding, in the folders that a server may see, the files that it may not see or not change.

use std::collections::BTreeMap;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use toolbay_git::Checkout;
use toolbay_os::Mount;
use toolbay_policy::Hidden;

use super::guard::Guard;

const MAX_FILES: usize = 2_000_000;
/// Linux allows 100,000 mounts.
const MAX_MOUNTS: usize = 20_000;

pub(super) type Mounts = BTreeMap<PathBuf, Mount>;

#[derive(Debug, thiserror::Error)]
#[error(
    "{} has more than {MAX_FILES} files to check, or more than {MAX_MOUNTS} to hide. Grant it smaller \
     folders, or deny whole folders rather than their files",
    .0.display()
)]
pub(super) struct TooLarge(PathBuf);

/// Why a server sees a folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Program,
    Read,
    Write,
}

pub(super) struct Walk<'a> {
    guard: &'a Guard,
    mounts: &'a mut Mounts,
    files: usize,
}

impl<'a> Walk<'a> {
    pub fn new(guard: &'a Guard, mounts: &'a mut Mounts) -> Self {
        Self { guard, mounts, files: 0 }
    }

    /// Adds a mount for each such file at or below `top`. It passes over the paths that have a mount
    /// already. This blocks.
    pub fn mask(&mut self, top: &Path, reason: Reason) -> Result<(), TooLarge> {
        let Ok(found) = top.symlink_metadata() else { return Ok(()) };
        let above = [top].into_iter().chain(self.guard.rights().workspace());
        let checkouts: Rc<[Checkout]> = above.flat_map(Checkout::all_above).collect();
        let mut remaining = vec![(top.to_owned(), found.file_type(), checkouts, reason)];
        while let Some((path, kind, mut checkouts, mut reason)) = remaining.pop() {
            self.files += 1;
            if self.files > MAX_FILES || self.mounts.len() > MAX_MOUNTS {
                return Err(TooLarge(top.to_owned()));
            }
            match self.verdict(top, &path, kind, reason) {
                // A file in `.git` can declare any other folder to be git's.
                Err(Hidden::GitData) if path.ends_with(".git") && reason != Reason::Program => {
                    self.mounts
                        .extend((reason == Reason::Write).then_some((path, Mount::ReadOnly)));
                    continue;
                }
                Err(_) => {
                    self.mounts.insert(path, Mount::Hidden);
                    continue;
                }
                Ok(()) => {}
            }
            let (protected, rights) = (&self.guard.protected, self.guard.rights());
            if reason == Reason::Write && protected.check_among(rights, &path, &checkouts).is_err()
            {
                self.mounts.insert(path.clone(), Mount::ReadOnly);
                reason = Reason::Read;
            }
            if !kind.is_dir() {
                continue;
            }
            let Ok(entries) = fs::read_dir(&path) else {
                self.mounts.insert(path, Mount::Hidden);
                continue;
            };
            if let Some(checkout) = (reason == Reason::Write).then(|| Checkout::at(&path)).flatten()
            {
                checkouts = checkouts.iter().cloned().chain([checkout]).collect();
            }
            let entries =
                entries.flatten().filter_map(|it| Some((it.path(), it.file_type().ok()?)));
            let unmounted = entries.filter(|(path, _)| !self.mounts.contains_key(path));
            remaining.extend(unmounted.map(|(path, kind)| (path, kind, checkouts.clone(), reason)));
        }
        Ok(())
    }

    fn verdict(
        &self,
        top: &Path,
        path: &Path,
        kind: FileType,
        reason: Reason,
    ) -> Result<(), Hidden> {
        // A socket or a pipe leads to another process, even on a read-only mount.
        if !(kind.is_dir() || kind.is_file() || kind.is_symlink()) {
            return Err(Hidden::Denied);
        }
        // Python's public root certificates, which `*.pem` would hide.
        if path.ends_with("site-packages/certifi/cacert.pem") && reason != Reason::Write {
            return Ok(());
        }
        let deny = self.guard.rights().deny_paths();
        let is_denied =
            |inner: &Path| reason == Reason::Program && deny.denies(inner, kind.is_dir());
        if path.strip_prefix(top).is_ok_and(is_denied) {
            return Err(Hidden::Denied);
        }
        match self.guard.filter.check(path, kind.is_dir()) {
            // The user has named the program, whichever folder it is kept in.
            Err(Hidden::Pinned { .. }) if reason == Reason::Program => Ok(()),
            verdict => verdict,
        }
    }
}
