//! The bytes of a file, at a revision or on disk.

use std::io::Read;

use gix::bstr::{BStr, ByteSlice};
use gix::objs::tree::EntryKind;
use toolbay_os::{bytes_of, path_of, read_confined, read_link_confined};

use crate::delta::Side;
use crate::error::{Error, Result, fail, refuse};
use crate::inert::is_partial_clone;
use crate::lfs::LfsFiles;
use crate::pattern_files::PatternFiles;
use crate::types;
use crate::view::View;

/// The largest file that is read, compared or blamed.
pub(crate) const MAX_FILE_BYTES: u64 = 8 << 20;

impl View {
    pub fn read_file(&self, revision: &str, given: &str) -> Result<types::File> {
        let path = self.path(Some(given))?;
        let (path, commit) = (path.as_bstr(), self.commit(revision)?);
        let (kind, id) = match self.entry(Some(commit), path)? {
            Some((EntryKind::Tree | EntryKind::Commit, _)) => {
                fail!("{given} is a folder in {revision}. Name a file in it.")
            }
            Some(entry) => entry,
            None => fail!(
                "{revision} has no file {given}. Paths start at the workspace's root, and git_log \
                 with file shows the commits that have it."
            ),
        };
        // The path has been judged by what is on disk now, which may be a folder.
        if !self.is_visible(path, false) {
            refuse!("{given} is withheld by the persona's deny_paths.");
        }
        match self.content(path, Side::stored(kind, id))? {
            Some(content) => Ok(types::File { path: self.display(path), content }),
            None => fail!(
                "{given} is larger than {} MiB in {revision}. Use git in a terminal.",
                MAX_FILE_BYTES >> 20
            ),
        }
    }

    /// The error for something that is not among the objects.
    pub fn lacks(&self, what: &str) -> Error {
        Error::Invalid(match is_partial_clone(&self.git) {
            true => format!(
                "This partial clone lacks {what}, and a read never fetches. Running the same git \
                 command in a terminal gets it."
            ),
            false => format!("This repository lacks {what}. `git fsck` shows what is missing."),
        })
    }

    /// The bytes of one side, as git would store them; none if there are too many.
    pub fn content(&self, path: &BStr, side: Option<Side>) -> Result<Option<Vec<u8>>> {
        Ok(match side {
            None | Some(Side { kind: EntryKind::Commit, id: None }) => Some(Vec::new()),
            Some(Side { kind: EntryKind::Commit, id: Some(id) }) => {
                Some(format!("Subproject commit {id}\n").into())
            }
            Some(Side { id: Some(id), .. }) => match self.git.try_find_header(id)? {
                Some(header) if header.size() > MAX_FILE_BYTES => None,
                Some(_) => Some(self.git.find_blob(id)?.take_data()),
                None => return Err(self.lacks(&format!("a version of {}", self.display(path)))),
            },
            Some(Side { id: None, .. }) => self.working_file(path)?,
        })
    }

    /// Follows no link: a link's content is its target's name.
    fn working_file(&self, path: &BStr) -> Result<Option<Vec<u8>>> {
        let (top, relative) = (self.checkout.top(), path_of(path));
        if let Ok(target) = read_link_confined(top, relative) {
            return Ok(Some(bytes_of(&target).into_owned()));
        }
        // With the drivers gone, this only converts line endings, encodings and `$Id$`.
        let (mut filters, index) = self.git.filter_pipeline(None)?;
        PatternFiles::attributes(&self.git, &index).check_above(path)?;
        let mut lfs = LfsFiles::new(&self.git, &index, top, &self.stopped)?;
        if lfs.contains(path)? {
            return Ok(Some(lfs.pointer_to(path)?));
        }
        let Some(stored) = read_confined(top, relative, MAX_FILE_BYTES)?.whole() else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        filters.convert_to_git(&*stored, relative, &index)?.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }
}

/// Git's own test.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].find_byte(0).is_some()
}
