//! Keeping conflict markers out of the commit that concludes a merge. Git itself lets them in.

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

use crate::delta::{Delta, Side};
use crate::error::{Result, fail};
use crate::in_progress::InProgress;
use crate::view::View;

/// The line between the two sides is left out, because it also underlines headings.
const MARKERS: [&[u8]; 2] = [b"<<<<<<<", b">>>>>>>"];
const MAX_NAMED_FILES: usize = 20;

impl View {
    /// Fails if an operation is in progress, and a staged file has more markers than either side.
    pub(super) fn check_conflict_markers(&self) -> Result<()> {
        let theirs = match self.in_progress() {
            Some(InProgress::Merge) => "MERGE_HEAD",
            Some(InProgress::Rebase) => "REBASE_HEAD",
            Some(InProgress::CherryPick) => "CHERRY_PICK_HEAD",
            Some(InProgress::Revert) => "REVERT_HEAD~",
            _ => return Ok(()),
        };
        let (theirs, mut marked) = (self.commit(theirs).ok(), Vec::new());
        for delta in self.staged("".into())? {
            self.keep_going()?;
            if marked.len() < MAX_NAMED_FILES && self.has_new_markers(&delta, theirs)? {
                marked.push(self.name_or_withheld(delta.path.as_ref()));
            }
        }
        if !marked.is_empty() {
            fail!(
                "Conflict markers are staged in: {}. Resolve the conflicts and stage the files \
                 again. If the markers belong there, give allow_conflict_markers.",
                marked.join(", ")
            );
        }
        Ok(())
    }

    fn has_new_markers(&self, delta: &Delta, theirs: Option<ObjectId>) -> Result<bool> {
        let mut sides = vec![delta.old];
        for path in delta.paths() {
            sides.push(self.entry(theirs, path)?.and_then(|(kind, id)| Side::stored(kind, id)));
        }
        if sides.contains(&delta.new) {
            return Ok(false);
        }
        let staged = self.count_markers(delta.path.as_ref(), delta.new);
        let has_more_of = |marker: usize| {
            let is_fewer =
                |side| self.count_markers(delta.path.as_ref(), side)[marker] < staged[marker];
            staged[marker] > 0 && sides.iter().copied().all(is_fewer)
        };
        Ok((0..MARKERS.len()).any(has_more_of))
    }

    /// A version that is too large, or that a partial clone lacks, has none.
    fn count_markers(&self, path: &BStr, side: Option<Side>) -> [usize; 2] {
        let content = self.content(path, side).ok().flatten().unwrap_or_default();
        let is_marker = |line: &[u8], marker: &[u8]| {
            let rest = line.strip_prefix(marker);
            // The attribute `conflict-marker-size` makes them longer.
            let after = rest.map(|rest| rest.iter().find(|byte| **byte != marker[0]));
            matches!(after, Some(None | Some(b' ')))
        };
        MARKERS.map(|marker| content.lines().filter(|line| is_marker(line, marker)).count())
    }
}
