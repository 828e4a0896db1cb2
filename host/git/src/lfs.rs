//! Git LFS, without its program. Its clean filter only replaces a file by its size and hash.

use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use gix::attrs::StateRef;
use gix::attrs::search::Outcome;
use gix::bstr::{BStr, ByteSlice};
use gix::index::State;
use gix::worktree::stack::state::attributes::Source;
use gix::{AttributeStack, ObjectId};
use sha2::{Digest, Sha256};
use toolbay_os::{ConfinedFile, path_of};

use crate::error::Result;

const VERSION_LINE: &str = "version https://git-lfs.github.com/spec/v1\n";
/// From the specification.
const MAX_POINTER_BYTES: u64 = 1024;

/// The files of a working tree that have `filter=lfs`.
pub(crate) struct LfsFiles<'a> {
    git: &'a gix::Repository,
    top: &'a Path,
    stopped: &'a AtomicBool,
    attributes: AttributeStack<'a>,
    filter: Outcome,
}

impl<'a> LfsFiles<'a> {
    /// The `.gitattributes` above each file that is asked about must have been checked.
    pub fn new(
        git: &'a gix::Repository,
        index: &State,
        top: &'a Path,
        stopped: &'a AtomicBool,
    ) -> Result<Self> {
        let attributes = git.attributes_only(index, Source::WorktreeThenIdMapping)?;
        let filter = attributes.selected_attribute_matches(["filter"]);
        Ok(Self { git, top, stopped, attributes, filter })
    }

    pub fn contains(&mut self, path: &BStr) -> Result<bool> {
        self.attributes.at_entry(path, None)?.matching_attributes(&mut self.filter);
        let is_lfs = |state| matches!(state, StateRef::Value(name) if name.as_bstr() == "lfs");
        Ok(self.filter.iter_selected().any(|found| is_lfs(found.assignment.state)))
    }

    /// Whether `stored` is the pointer to the file that is on disk.
    pub fn is_unchanged(&mut self, path: &BStr, stored: ObjectId) -> Result<bool> {
        let is_small = |header: gix::odb::find::Header| header.size() <= MAX_POINTER_BYTES;
        if !self.contains(path)? || !self.git.try_find_header(stored)?.is_some_and(is_small) {
            return Ok(false);
        }
        let stored = self.git.find_blob(stored)?.take_data();
        // Hashing takes long, and another size already says that it has changed.
        let size = self.top.join(path_of(path)).symlink_metadata()?.len();
        let may_be_same = size == stored.len() as u64 || stored.ends_with_str(size_line(size));
        Ok(may_be_same && self.pointer_to(path)? == stored)
    }

    /// What git would store for a file on disk.
    pub fn pointer_to(&self, path: &BStr) -> io::Result<Vec<u8>> {
        let mut file = ConfinedFile::open(self.top, path_of(path))?;
        let (size, mut hasher, mut part) = (file.metadata.len(), Sha256::new(), Vec::new());
        while (&mut file).take(1 << 20).read_to_end(&mut part)? > 0 {
            if size <= MAX_POINTER_BYTES && part.starts_with(VERSION_LINE.as_bytes()) {
                return Ok(part);
            }
            if self.stopped.load(Ordering::Relaxed) {
                return Err(io::ErrorKind::Interrupted.into());
            }
            hasher.update(&part);
            part.clear();
        }
        if size == 0 {
            return Ok(Vec::new());
        }
        let hash = ObjectId::from_bytes_or_panic(&hasher.finalize());
        Ok(format!("{VERSION_LINE}oid sha256:{hash}\n{}", size_line(size)).into())
    }
}

fn size_line(size: u64) -> String {
    format!("size {size}\n")
}
