//! A repository as one call may see it: the workspace's part of it, less the denied files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gix::bstr::{BStr, BString, ByteSlice};
use toolbay_os::{
    bytes_of, check_reach, is_plain_name, path_of, slashed_lossy, strip_folded_prefix,
};
use toolbay_policy::{PathFilter, Rights, paths};

use crate::checkout::{Checkout, path_filter};
use crate::error::{Error, Result, fail, refuse};
use crate::inert::InertRepository;

pub(crate) struct View {
    pub git: InertRepository,
    /// The workspace's folder within the repository; empty if the whole repository is inside it.
    pub subtree: BString,
    /// The folders in it whose own persona does not allow the call.
    pub pinned: Vec<BString>,
    /// The policies and signers' keys in it, which no write may change.
    pub guarded: Vec<BString>,
    pub stopped: Arc<AtomicBool>,
    pub checkout: Checkout,
    pub workspace: PathBuf,
    folder: PathBuf,
    pub filter: PathFilter,
}

pub(crate) fn workspace_of(rights: &Rights) -> Result<&Path> {
    rights.workspace().ok_or_else(|| Error::Invalid("This window has no folder.".into()))
}

/// Where a folder that the caller has named really is.
pub(crate) fn resolve_argument(given: &str, workspace: &Path) -> Result<PathBuf> {
    match paths::expand_argument(given.as_ref(), workspace) {
        Ok(path) => Ok(paths::resolve(&path)),
        Err(reason) => refuse!("{given} {reason}."),
    }
}

impl View {
    /// `folder` is the one that the caller named.
    pub fn open(
        rights: Arc<Rights>,
        folder: PathBuf,
        checkout: Checkout,
        stopped: Arc<AtomicBool>,
    ) -> Result<Self> {
        let workspace = workspace_of(&rights)?.to_owned();
        let subtree = workspace.strip_prefix(checkout.top()).map(git_path).unwrap_or_default();
        let filter = path_filter(rights);
        check_pins(&filter, &workspace, &folder, &checkout)?;
        let mut pinned = pinned_folders(&filter, checkout.top());
        pinned.retain(|folder| is_under(folder.as_ref(), subtree.as_ref()));
        let guarded = filter.rights().own_files().guarded.iter();
        let guarded = guarded.filter_map(|file| strip_folded_prefix(file, checkout.top()));
        let guarded = guarded.map(git_path).collect();
        let git = InertRepository::open(&checkout, &workspace)?;
        Ok(Self { git, subtree, pinned, guarded, stopped, checkout, workspace, folder, filter })
    }

    /// Refuses a folder on this machine that is pinned to a persona which does not allow the call.
    pub fn check_pin(&self, folder: &Path) -> Result<()> {
        let pinned = self.filter.pinned_rights(self.filter.rights().action(), folder);
        pinned
            .map(drop)
            .map_err(|hidden| Error::Denied(format!("{} {hidden}.", slashed_lossy(folder))))
    }

    /// The text of a path anywhere on this machine: from the workspace, if it lies inside.
    pub fn display_folder(&self, folder: &Path) -> String {
        match folder.strip_prefix(&self.workspace) {
            Ok(inner) if inner.as_os_str().is_empty() => ".".into(),
            inner => slashed_lossy(inner.unwrap_or(folder)).into(),
        }
    }

    /// A path for a message, which must not name a file that the call may not see.
    pub fn name_or_withheld(&self, path: &BStr) -> String {
        if self.is_visible(path, false) { self.display(path) } else { "A withheld file".into() }
    }

    /// Ends long work once nobody waits for it.
    pub fn keep_going(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) {
            fail!("The call was cancelled.");
        }
        Ok(())
    }

    /// Whether the call may see a path of the repository.
    pub fn is_visible(&self, path: &BStr, is_folder: bool) -> bool {
        // Trees and indexes are data from the repository, and can hold any name.
        let is_plain = path.split_str("/").all(is_plain_name);
        is_plain
            && is_under(path, self.subtree.as_ref())
            && self.filter.check(&self.on_disk(path), is_folder).is_ok()
    }

    pub fn on_disk(&self, path: &BStr) -> PathBuf {
        self.checkout.top().join(path_of(path))
    }

    /// A path of the repository as results spell it.
    pub fn display(&self, path: &BStr) -> String {
        let absolute = self.on_disk(path);
        let relative = bytes_of(absolute.strip_prefix(&self.workspace).unwrap_or(&absolute));
        match relative.to_str() {
            Ok(text) => text.to_owned(),
            Err(_) => gix::quote::ansi_c::quote(relative.as_bstr()).to_string(),
        }
    }

    /// The repository's path for one that a guest gave; by default all that the workspace covers.
    pub fn path(&self, given: Option<&str>) -> Result<BString> {
        let Some(given) = given else {
            return Ok(self.subtree.clone());
        };
        let unquoted = gix::quote::ansi_c::undo(given.into()).ok().map(|(bytes, _)| bytes);
        let unquoted = unquoted.filter(|bytes| !bytes.is_utf8());
        let relative = path_of(unquoted.as_deref().unwrap_or(given.into()));

        // Results give paths from the workspace, but callers also give them from `repo`.
        let mut absolute = paths::absolute_from(relative, &self.workspace);
        if !absolute.starts_with(&self.folder) {
            absolute = paths::absolute_from(relative, &self.folder);
        }
        if let Err(reason) = check_reach(&absolute, &self.workspace) {
            refuse!("{given} {reason}.");
        }
        if let Some(real) =
            paths::spellings(&absolute).find(|path| path.starts_with(&self.workspace))
        {
            absolute = real;
        }
        let path = absolute.strip_prefix(self.checkout.top()).ok();
        let Some(path) = path.filter(|_| absolute.starts_with(&self.workspace)) else {
            refuse!("{given} is outside the workspace or this repository.");
        };
        if let Err(hidden) = self.filter.check(&absolute, absolute.is_dir()) {
            refuse!("{given} {hidden}.");
        }
        let inner = absolute.parent().and_then(Checkout::find);
        if let Some(inner) = inner.filter(|inner| {
            inner.top().starts_with(self.checkout.top()) && inner.top() != self.checkout.top()
        }) {
            let folder = slashed_lossy(inner.top().strip_prefix(&self.workspace)?);
            fail!("{given} is in the repository {folder}. Give \"{folder}\" as repo.");
        }
        Ok(git_path(path))
    }

    /// For a result that is empty: tells a mistyped path from one that has not changed.
    pub fn expect_on_disk(&self, path: &BStr) -> Result<()> {
        if self.on_disk(path).symlink_metadata().is_err() {
            fail!(
                "There is no {}. Paths start at the workspace's root, and take no globs.",
                self.display(path)
            );
        }
        Ok(())
    }
}

/// Refuses a repository that is pinned to a persona which does not allow the call.
fn check_pins(
    filter: &PathFilter,
    workspace: &Path,
    folder: &Path,
    checkout: &Checkout,
) -> Result<()> {
    // A `.git` file can name any repository in the workspace. A linked worktree has its own entries.
    let data = checkout.main_top().is_none().then_some(&checkout.common_folder);
    let touched = [folder, checkout.top()].into_iter().chain(data.map(PathBuf::as_path));
    for path in touched.filter(|path| path.starts_with(workspace)) {
        if let Err(hidden) = filter.pinned_rights(filter.rights().action(), path) {
            refuse!("this repository {hidden}.");
        }
    }
    Ok(())
}

fn pinned_folders(filter: &PathFilter, top: &Path) -> Vec<BString> {
    let folders = filter.closed_folders(top).into_iter();
    folders.filter_map(|folder| folder.strip_prefix(top).ok().map(git_path)).collect()
}

/// A relative path as git spells it.
pub(crate) fn git_path(path: &Path) -> BString {
    bytes_of(path).into_owned().into()
}

/// Whether a path is `folder` or lies below it. Everything lies below the empty path.
pub(crate) fn is_under(path: &BStr, folder: &BStr) -> bool {
    let rest = path.strip_prefix(folder.as_bytes());
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
}

/// The folder that holds a path. That of the top is the top.
pub(crate) fn parent(path: &BStr) -> &BStr {
    path[..path.rfind_byte(b'/').unwrap_or(0)].as_bstr()
}

/// Each folder above a path, from the top, and then the path.
pub(crate) fn with_folders(path: &BStr) -> impl Iterator<Item = &BStr> {
    path.find_iter("/").map(|slash| &path[..slash]).chain([path])
}

/// A pathspec that matches exactly this file or folder, whatever characters its name has.
pub(crate) fn literal_pathspec(path: &BStr) -> BString {
    [b":(top,literal)", path.as_bytes()].concat().into()
}
