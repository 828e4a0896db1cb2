//! The index of a sparse checkout, as git sees it.

use std::path::Path;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::State;
use gix::index::entry::Flags;
use toolbay_os::path_of;

use crate::error::Result;
use crate::tree_size::TreeChanges;
use crate::view::{is_under, with_folders};

/// A sparse index has one entry for a whole folder that is not checked out, which gix cannot diff.
/// This lists the files of those that are `wanted`.
pub(crate) fn expand(
    git: &gix::Repository,
    sparse: &State,
    wanted: impl Fn(&BStr) -> bool,
) -> Result<State> {
    let mut full = State::new(git.object_hash());
    full.set_timestamp(sparse.timestamp());
    for entry in sparse.entries() {
        let path = entry.path(sparse);
        if !entry.mode.is_sparse() || !wanted(path) {
            full.dangerously_push_entry(entry.stat, entry.id, entry.flags, entry.mode, path);
            continue;
        }
        TreeChanges::measure(git, None, Some(entry.id))?;
        let folder = git.index_from_tree(&entry.id)?;
        for file in folder.entries() {
            let path = [path.as_bytes(), file.path(&folder)].concat();
            let flags = file.flags | Flags::SKIP_WORKTREE;
            full.dangerously_push_entry(file.stat, file.id, flags, file.mode, path.as_bstr());
        }
    }
    full.sort_entries();
    Ok(full)
}

/// Git looks at a file outside the cone after all, if it is on disk. This is the index that says so,
/// or None if the checkout is not sparse.
pub(crate) fn with_files_on_disk(
    git: &gix::Repository,
    stored: &State,
    top: &Path,
) -> Result<Option<State>> {
    let is_on = |key| git.config_snapshot().boolean(key) == Some(true);
    if !is_on("core.sparseCheckout") || is_on("sparse.expectFilesOutsideOfPatterns") {
        return Ok(None);
    }
    let exists = |path: &BStr| top.join(path_of(path)).symlink_metadata().is_ok();
    let mut index = expand(git, stored, exists)?;
    // The entries are sorted, so one look at a missing folder answers for all its files.
    let mut missing: Option<BString> = None;
    for (entry, path) in index.entries_mut_with_paths() {
        let is_missing = missing.as_ref().is_some_and(|folder| is_under(path, folder.as_ref()));
        if entry.flags.contains(Flags::SKIP_WORKTREE) && !is_missing {
            missing = with_folders(path).find(|step| !exists(step)).map(BString::from);
            entry.flags.set(Flags::SKIP_WORKTREE, missing.is_some());
        }
    }
    Ok(Some(index))
}
