//! Measuring how two trees differ before gix lists that.
//!
//! A tree can name another many times, so a few kilobytes of history can stand for a billion files.

use std::collections::HashMap;

use gix::ObjectId;
use gix::bstr::BString;
use gix::objs::tree::EntryMode;

use crate::error::{Result, fail};
use crate::inert::is_partial_clone;

/// Roughly the memory that the list may take: a million files with paths of 100 bytes.
const MAX_LIST_BYTES: usize = 300 << 20;
const BYTES_PER_ENTRY: usize = 200;
/// gix keeps every file in memory that it compares to find renames.
const MAX_COMPARED_BYTES: u64 = 128 << 20;

/// The files that only one of two trees has.
#[derive(Default)]
pub(crate) struct TreeChanges {
    added: Vec<ObjectId>,
    removed: Vec<ObjectId>,
}

impl TreeChanges {
    /// Fails if the differences are too many to list. None stands for an empty tree.
    pub fn measure(
        git: &gix::Repository,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
    ) -> Result<Self> {
        let (mut changes, mut bytes) = (Self::default(), 0);
        let mut pending = vec![(old, new, 0)];
        while let Some((old, new, folder_length)) = pending.pop() {
            let mut sides: HashMap<BString, [Option<(EntryMode, ObjectId)>; 2]> = HashMap::new();
            for (side, tree) in [old, new].into_iter().enumerate() {
                let Some(tree) = tree else { continue };
                let tree = git.find_tree(tree)?;
                // Reading takes time, even where few entries differ.
                bytes += tree.data.len() / 4;
                for entry in tree.iter() {
                    let entry = entry?;
                    let twin = sides.entry(entry.filename().into()).or_default()[side]
                        .replace((entry.mode(), entry.object_id()));
                    if twin.is_some() {
                        fail!(
                            "A tree of this repository has two entries of one name. `git fsck` names it."
                        );
                    }
                }
            }
            for (name, sides) in sides.into_iter().filter(|(_, [old, new])| old != new) {
                let length = folder_length + name.len() + 1;
                bytes += BYTES_PER_ENTRY + length;
                let ids_of = |is_tree| {
                    sides.map(|side| Some(side.filter(|side| side.0.is_tree() == is_tree)?.1))
                };
                match ids_of(false) {
                    [Some(removed), None] => changes.removed.push(removed),
                    [None, Some(added)] => changes.added.push(added),
                    _ => {}
                }
                let [old, new] = ids_of(true);
                pending.extend(old.or(new).map(|_| (old, new, length)));
            }
            if bytes > MAX_LIST_BYTES {
                fail!(
                    "This covers more than a million files. Name a folder, or use git in a terminal."
                );
            }
        }
        Ok(changes)
    }

    /// Whether renames among the files can be found by their content. They may be too large for
    /// that, and a partial clone may lack some.
    pub fn can_be_compared(&self, git: &gix::Repository) -> bool {
        let (mut bytes, may_lack_some) = (0, is_partial_clone(git));
        let fits = |id: &ObjectId| match git.try_find_header(*id).ok().flatten() {
            Some(header) => {
                bytes += header.size();
                bytes <= MAX_COMPARED_BYTES
            }
            // Otherwise it is the commit of a submodule.
            None => !may_lack_some,
        };
        self.added.is_empty()
            || self.removed.is_empty()
            || self.added.iter().chain(&self.removed).all(fits)
    }
}
