//! The paths that a write is given, and those that it gives to git.

use std::collections::BTreeSet;

use gix::bstr::{BStr, BString};

use crate::error::{Result, fail};
use crate::view::{View, with_folders};

/// So many paths are given to git one by one.
pub(super) const FEW_NAMES: usize = 100;

impl View {
    pub(super) fn paths(&self, given: &[String]) -> Result<Vec<BString>> {
        if given.is_empty() || given.iter().any(String::is_empty) {
            fail!("Name at least one file or folder; \".\" is everything.");
        }
        given.iter().map(|path| self.path(Some(path))).collect()
    }
}

/// For each of `paths`, the highest folder that holds none of `others`, if there are many.
pub(super) fn widest<'a>(
    paths: &BTreeSet<&'a BStr>,
    others: &BTreeSet<&BStr>,
) -> BTreeSet<&'a BStr> {
    if paths.len() <= FEW_NAMES {
        return paths.clone();
    }
    let mixed: BTreeSet<&BStr> = others.iter().flat_map(|path| with_folders(path)).collect();
    let widen = |&path: &&'a BStr| {
        with_folders(path).find(|folder| !mixed.contains(folder)).unwrap_or(path)
    };
    paths.iter().map(widen).collect()
}

pub(super) fn is_under_any(path: &BStr, folders: &BTreeSet<&BStr>) -> bool {
    with_folders(path).chain(["".into()]).any(|folder| folders.contains(folder))
}
