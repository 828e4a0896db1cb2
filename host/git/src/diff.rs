//! `diff` and `show`.

use std::io::Read;

use gix::bstr::{BStr, ByteSlice};
use gix::objs::tree::EntryKind;
use gix::worktree::stack::state::attributes::Source;
use toolbay_os::{bytes_of, path_of, read_confined, read_link_confined};

use crate::delta::{Delta, Side, Worktree};
use crate::error::{Result, fail};
use crate::pattern_files::PatternFiles;
use crate::view::View;
use crate::{patch, types};

/// The largest file that is compared or blamed.
pub(crate) const MAX_FILE_BYTES: u64 = 8 << 20;
/// The largest diff, whatever a guest asks for.
const MAX_BUDGET: types::Budget = types::Budget { skip: 0, files: 10_000, patch_bytes: 8 << 20 };

impl View {
    pub fn diff(
        &self,
        sides: &types::Sides,
        path: Option<&str>,
        budget: types::Budget,
    ) -> Result<types::Diff> {
        let under = self.path(path)?;
        let deltas = match sides {
            types::Sides::Unstaged => {
                let Worktree { mut changed, conflicted, .. } =
                    self.worktree(under.as_ref(), None)?;
                changed.extend(
                    conflicted.into_iter().filter(|delta| delta.old.or(delta.new).is_some()),
                );
                changed.sort_by(|a, b| a.path.cmp(&b.path));
                changed
            }
            types::Sides::Staged => self.staged(under.as_ref())?,
            types::Sides::Range(text) => {
                let Some(range) = self.range(text)? else {
                    fail!(
                        "{text:?} is not a range. Write A..B, or A...B to start from their merge \
                         base."
                    );
                };
                let from = if range.symmetric {
                    self.merge_base(range.from, range.to)?
                } else {
                    range.from
                };
                self.between(Some(from), Some(range.to), under.as_ref())?
            }
        };
        if deltas.is_empty() {
            self.expect_on_disk(under.as_ref())?;
        }
        self.render(&deltas, budget)
    }

    pub fn show(
        &self,
        revision: &str,
        path: Option<&str>,
        budget: types::Budget,
    ) -> Result<(types::Commit, types::Diff)> {
        let id = self.commit(revision)?;
        let parents =
            self.parents(&self.git.find_commit(id)?, self.git.shallow_commits()?.as_ref());
        let parent = parents.first().copied();
        let subtree = self.subtree.as_ref();
        if !self.subtree.is_empty()
            && self.entry(parent, subtree)? == self.entry(Some(id), subtree)?
        {
            fail!(
                "The commit {id} changes nothing in this workspace, which is one folder of the \
                 repository. git_log lists those that do."
            );
        }
        let deltas = self.between(parent, Some(id), self.path(path)?.as_ref())?;
        Ok((self.describe(id, &self.mailmap())?, self.render(&deltas, budget)?))
    }

    fn render(&self, deltas: &[Delta], budget: types::Budget) -> Result<types::Diff> {
        let visible: Vec<&Delta> = deltas.iter().filter(|delta| self.may_show(delta)).collect();
        let mut bytes_left = budget.patch_bytes.min(MAX_BUDGET.patch_bytes) as usize;
        let index = self.git.index_or_empty()?;
        let mut attributes = self.git.attributes_only(&index, Source::WorktreeThenIdMapping)?;
        let mut diff_attribute = attributes.selected_attribute_matches(["diff"]);
        let algorithm = self.git.diff_algorithm()?;

        let mut pattern_files = PatternFiles::attributes(&self.git, &index);

        let mut files = Vec::new();
        let rest = visible.get(budget.skip as usize..).unwrap_or_default();
        for delta in rest.iter().take(budget.files.min(MAX_BUDGET.files) as usize) {
            self.keep_going()?;
            let path = delta.path.as_ref();
            pattern_files.check_above(path)?;
            attributes.at_entry(path, None)?.matching_attributes(&mut diff_attribute);
            let opaque =
                diff_attribute.iter_selected().any(|found| found.assignment.state.is_unset());
            let content = match (self.content(path, delta.old)?, self.content(path, delta.new)?) {
                (Some(old), Some(new)) if opaque || is_binary(&old) || is_binary(&new) => {
                    types::Content::Binary
                }
                (Some(old), Some(mut new)) => {
                    // Only a submodule with changes of its own differs from itself.
                    if delta.old == delta.new
                        && delta.old_path.is_none()
                        && new.starts_with(b"Subproject")
                    {
                        new.splice(new.len() - 1.., *b"-dirty\n");
                    }
                    let patch = patch::unified(&old, &new, algorithm, bytes_left)?;
                    bytes_left -= patch.hunks.len();
                    types::Content::Text(patch)
                }
                _ => types::Content::TooLarge,
            };
            files.push(types::FileDiff { change: self.change(delta), content });
        }
        let (omitted, withheld) = (rest.len() - files.len(), deltas.len() - visible.len());
        Ok(types::Diff { files, omitted: omitted as u32, withheld: withheld as u32 })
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
                None => fail!(
                    "This clone lacks a version of {}, and a read never fetches. Running the \
                     same git command in a terminal gets it.",
                    self.display(path)
                ),
            },
            Some(Side { id: None, .. }) => self.working_file(path)?,
        })
    }

    /// Follows no link: a link's content is its target's name.
    fn working_file(&self, path: &BStr) -> Result<Option<Vec<u8>>> {
        let (top, relative) = (self.checkout.top(), path_of(path));
        if let Ok(target) = read_link_confined(top, relative) {
            return Ok(Some(bytes_of(&target).to_vec()));
        }
        let Some(stored) = read_confined(top, relative, MAX_FILE_BYTES)?.whole() else {
            return Ok(None);
        };
        // With the drivers gone, this only converts line endings, encodings and `$Id$`.
        let (mut filters, index) = self.git.filter_pipeline(None)?;
        PatternFiles::attributes(&self.git, &index).check_above(path)?;
        let mut bytes = Vec::new();
        filters.convert_to_git(&*stored, relative, &index)?.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }
}

/// Git's own test.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].find_byte(0).is_some()
}
