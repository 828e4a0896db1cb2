//! `blame`, of the file as it is on disk, so that line numbers match the editor's.

use std::cell::Cell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use gix::blame::BlameRanges;
use gix::bstr::{BStr, ByteSlice};
use gix::diff::blob::{InternedInput, diff_with_slider_heuristics};
use gix::objs::tree::EntryKind;
use gix::objs::{Data, Find, FindHeader, Header, Kind};
use gix::{ObjectId, oid};

use crate::content::{MAX_FILE_BYTES, is_binary};
use crate::delta::{Side, check_stored_attributes};
use crate::error::{Result, fail};
use crate::types;
use crate::view::View;

/// The most lines in an answer, whatever a guest asks for.
const MAX_LINES: usize = 10_000;
/// How much is read to follow a file through one commit. See [`crate::tree_size`] for why.
const MAX_BYTES_PER_COMMIT: usize = 64 << 20;

impl View {
    pub fn blame(&self, given: &str, first: u32, last: u32) -> Result<types::Blame> {
        let path = self.path(Some(given))?;
        let path = path.as_bstr();
        let head = self.head_commit()?;
        let staged = self.staged(self.subtree.as_ref())?;
        let renamed = staged.iter().find(|delta| delta.path == path && self.may_show(delta));
        let old_path =
            renamed.and_then(|delta| delta.old_path.as_ref()).map_or(path, |old| old.as_bstr());
        let committed = match self.entry(head, old_path)? {
            Some((EntryKind::Tree | EntryKind::Commit, _)) => {
                fail!("{given} is a folder. Name a file in it.")
            }
            Some((kind, id)) => Some(Side { kind, id: Some(id) }),
            None if self.git.index_or_empty()?.entry_by_path(path).is_some() => None,
            None => {
                fail!("Git does not track a file {given}. Paths start at the workspace's root.")
            }
        };
        let on_disk = self
            .on_disk(path)
            .symlink_metadata()
            .ok()
            .map(|_| Side { kind: EntryKind::Blob, id: None });
        let (Some(old), Some(new)) =
            (self.content(path, committed)?, self.content(path, on_disk.or(committed))?)
        else {
            fail!(
                "{given} is larger than {} MiB. git_log with file shows its history.",
                MAX_FILE_BYTES >> 20
            );
        };
        if is_binary(&new) {
            fail!("{given} is not text. git_log with file shows its history.");
        }

        let lines: Vec<&[u8]> = new.lines().collect();
        let start = first.saturating_sub(1) as usize;
        if start >= lines.len().max(1) {
            fail!("{given} has only {} lines.", lines.len());
        }
        let wanted = start..(last as usize).clamp(start, lines.len()).min(start + MAX_LINES);
        let in_head = self.lines_in_head(&old, &new, wanted.clone())?;
        let origins = match head {
            Some(head) => self.origins(old_path, head, &in_head)?,
            None => HashMap::new(),
        };

        let mailmap = self.mailmap();
        let mut described = HashMap::new();
        let mut hunks: Vec<types::BlameHunk> = Vec::new();
        let mut previous = None;
        for (number, line_in_head) in wanted.zip(in_head) {
            let origin = line_in_head.and_then(|line| origins.get(&line)).copied();
            if previous.replace(origin) != Some(origin) {
                let commit = origin.map(|id| match described.entry(id) {
                    Entry::Occupied(known) => Ok(types::Commit::clone(known.get())),
                    Entry::Vacant(slot) => {
                        self.describe(id, &mailmap).map(|commit| slot.insert(commit).clone())
                    }
                });
                hunks.push(types::BlameHunk {
                    commit: commit.transpose()?,
                    start: number as u32 + 1,
                    lines: Vec::new(),
                });
            }
            if let Some(hunk) = hunks.last_mut() {
                hunk.lines.push(lines[number].to_str_lossy().into_owned());
            }
        }
        Ok(types::Blame { hunks, total_lines: lines.len() as u32 })
    }

    /// For each wanted line of the working file, its index in HEAD's version, if it is there.
    fn lines_in_head(
        &self,
        old: &[u8],
        new: &[u8],
        wanted: Range<usize>,
    ) -> Result<Vec<Option<u32>>> {
        let input = InternedInput::new(old, new);
        let diff = diff_with_slider_heuristics(self.git.diff_algorithm()?, &input);
        let mut kept = (0..input.before.len() as u32).filter(|&line| !diff.is_removed(line));
        let all =
            (0..wanted.end as u32).map(|line| if diff.is_added(line) { None } else { kept.next() });
        Ok(all.collect::<Vec<_>>().split_off(wanted.start))
    }

    /// The commit that last changed each of these lines of HEAD's version.
    fn origins(
        &self,
        path: &BStr,
        head: ObjectId,
        lines: &[Option<u32>],
    ) -> Result<HashMap<u32, ObjectId>> {
        let (Some(first), Some(last)) =
            (lines.iter().flatten().min(), lines.iter().flatten().max())
        else {
            return Ok(HashMap::new());
        };
        let options = gix::blame::Options {
            diff_algorithm: self.git.diff_algorithm()?,
            ranges: BlameRanges::from_one_based_inclusive_range(first + 1..=last + 1)?,
            rewrites: Some(gix::diff::Rewrites::default()),
            ..Default::default()
        };
        let bytes_read = Cell::new(0);
        let history =
            History { view: self, shallow: self.git.shallow_commits()?, bytes_read: &bytes_read };
        check_stored_attributes(&self.git)?;
        let mut blobs = self.git.diff_resource_cache_for_tree_diff()?;
        let start = gix::blame::Start::Commit(head);
        // With no commit graph, so that `history` sees each commit.
        let blamed = gix::blame::file(history, start, None, &mut blobs, path, options);
        if bytes_read.get() > MAX_BYTES_PER_COMMIT {
            fail!("A commit in this file's history is too large to follow. Use git in a terminal.");
        }
        let entries = blamed?.entries;
        let lines = entries.iter().flat_map(|entry| {
            entry.range_in_blamed_file().map(|line| (line as u32, entry.commit_id))
        });
        Ok(lines.collect())
    }
}

/// The objects as blame should see them. On its own, it can be neither stopped nor bounded, nor
/// told where a shallow clone ends.
struct History<'a> {
    view: &'a View,
    shallow: Option<gix::shallow::Commits>,
    /// Since the last commit.
    bytes_read: &'a Cell<usize>,
}

impl Find for History<'_> {
    fn try_find<'a>(&self, id: &oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        let objects = &self.view.git.objects;
        if self.view.keep_going().is_err() || self.bytes_read.get() > MAX_BYTES_PER_COMMIT {
            return Ok(None);
        }
        if !self.shallow.as_ref().is_some_and(|boundary| boundary.contains(&id.to_owned())) {
            let found = objects.try_find(id, buffer)?;
            self.bytes_read.update(|bytes| match &found {
                Some(object) if object.kind != Kind::Commit => bytes + object.data.len().max(1024),
                _ => 0,
            });
            return Ok(found);
        }
        let commit = self.view.git.find_commit(id)?;
        let lines = commit.data.lines_with_terminator();
        *buffer = lines.filter(|line| !line.starts_with(b"parent ")).flatten().copied().collect();
        Ok(Some(Data { kind: Kind::Commit, object_hash: id.kind(), data: buffer }))
    }
}

impl FindHeader for History<'_> {
    fn try_header(&self, id: &oid) -> gix::Result<Option<Header>> {
        self.view.git.objects.try_header(id)
    }
}
