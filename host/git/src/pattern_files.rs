//! Checking `.gitignore` and `.gitattributes` before gix reads them.
//!
//! gix opens these by itself. It follows no link, but would wait on a pipe and read any size.

use std::collections::HashMap;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::State;
use toolbay_os::path_of;

use crate::error::{Result, fail};
use crate::view::parent;

/// Of all the files of one name that apply to one folder.
const MAX_BYTES: u64 = 2 << 20;

/// The files of one name in a working tree.
pub(crate) struct PatternFiles<'a> {
    name: &'static str,
    git: &'a gix::Repository,
    index: &'a State,
    /// For each folder that has been checked, the bytes in it and above it.
    totals: HashMap<BString, u64>,
}

impl<'a> PatternFiles<'a> {
    pub fn attributes(git: &'a gix::Repository, index: &'a State) -> Self {
        Self { name: ".gitattributes", git, index, totals: HashMap::new() }
    }

    pub fn ignores(git: &'a gix::Repository, index: &'a State) -> Self {
        Self { name: ".gitignore", ..Self::attributes(git, index) }
    }

    /// Checks those that apply to a file.
    pub fn check_above(&mut self, path: &BStr) -> Result<()> {
        self.check_folder(parent(path))
    }

    /// Checks those that the index has. gix reads no others to compare stored files.
    pub fn check_indexed(&mut self) -> Result<()> {
        let (index, name) = (self.index, self.name);
        let paths = index.entries().iter().map(|entry| entry.path(index));
        paths.filter(|path| path.ends_with_str(name)).try_for_each(|path| self.check_above(path))
    }

    /// Checks those that apply to any tracked file.
    pub fn check_above_tracked(&mut self) -> Result<()> {
        let index = self.index;
        let runs = index.entries().chunk_by(|a, b| parent(a.path(index)) == parent(b.path(index)));
        runs.into_iter().try_for_each(|run| self.check_above(run[0].path(index)))
    }

    /// Checks those that apply within a folder.
    pub fn check_folder(&mut self, folder: &BStr) -> Result<()> {
        let above =
            std::iter::successors(Some(folder), |path| (!path.is_empty()).then(|| parent(path)));
        let unchecked: Vec<_> = above.take_while(|path| !self.totals.contains_key(*path)).collect();
        for folder in unchecked.into_iter().rev() {
            let path: BString = match folder.is_empty() {
                true => self.name.into(),
                false => [folder.as_bytes(), b"/", self.name.as_bytes()].concat().into(),
            };
            let total = self.totals.get(parent(folder)).unwrap_or(&0) + self.size(path.as_ref())?;
            // The path is not named, because the persona may not be allowed to see it.
            if total > MAX_BYTES {
                fail!(
                    "The {} files for one folder of this repository have more than {} MiB in all. \
                     Shorten them, or use git in a terminal.",
                    self.name,
                    MAX_BYTES >> 20
                );
            }
            self.totals.insert(folder.into(), total);
        }
        Ok(())
    }

    /// The larger of its versions on disk and in the index.
    fn size(&self, path: &BStr) -> Result<u64> {
        let file =
            self.git.workdir().and_then(|top| top.join(path_of(path)).symlink_metadata().ok());
        let on_disk = match file {
            Some(file) if file.is_file() => file.len(),
            Some(file) if !file.is_dir() && !file.is_symlink() => {
                fail!("A {} of this repository is a pipe or a device. Remove it.", self.name)
            }
            _ => 0,
        };
        let stored = self.index.entry_by_path(path);
        let stored = stored.and_then(|entry| self.git.try_find_header(entry.id).ok()?);
        Ok(on_disk.max(stored.map_or(0, |header| header.size())))
    }
}
