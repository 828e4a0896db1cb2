//! `diff` and `show`.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::bstr::{BStr, BString};
use gix::objs::{Kind, compute_hash};
use gix::worktree::stack::state::attributes::Source;

use crate::content::is_binary;
use crate::delta::{Delta, Side, WorktreeChanges, index_against};
use crate::error::{Result, fail};
use crate::pattern_files::PatternFiles;
use crate::refs::Range;
use crate::relevance::Relevance;
use crate::view::View;
use crate::{patch, types};

/// The largest diff, whatever a guest asks for.
const MAX_FILES: u32 = 10_000;
const MAX_PATCH_BYTES: u32 = 8 << 20;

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
                let WorktreeChanges { mut changed, conflicted, .. } =
                    self.worktree_changes(under.as_ref(), None)?;
                changed.extend(
                    conflicted.into_iter().filter(|delta| delta.old.or(delta.new).is_some()),
                );
                changed.sort_by(|a, b| a.path.cmp(&b.path));
                changed
            }
            types::Sides::Staged => self.staged(under.as_ref())?,
            types::Sides::Range(text) => match self.range(text)? {
                Some(Range { from, to, symmetric }) => {
                    let from = if symmetric { self.merge_base(from, to)? } else { from };
                    self.between(Some(from), Some(to), under.as_ref())?
                }
                None => self.worktree_against(self.commit(text)?, under.as_ref())?,
            },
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

    /// The differences under a path between a commit and the tracked files on disk.
    pub fn worktree_against(&self, commit: ObjectId, under: &BStr) -> Result<Vec<Delta>> {
        let tree = self.git.find_commit(commit)?.tree_id()?.detach();
        let indexed = index_against(&self.git, tree, under)?.into_iter();
        let mut deltas: BTreeMap<BString, Delta> =
            indexed.map(|delta| (delta.path.clone(), delta)).collect();
        let WorktreeChanges { changed, conflicted, .. } = self.worktree_changes(under, None)?;
        for Delta { path, new, .. } in changed.into_iter().chain(conflicted) {
            let mut delta = match deltas.remove(&path) {
                Some(indexed) if indexed.old_path.is_some() => Delta { new, ..indexed },
                _ => {
                    let entry = self.entry(Some(commit), path.as_ref())?;
                    Delta::at(path, entry.and_then(|(kind, id)| Side::stored(kind, id)), new)
                }
            };
            // A file that was renamed and then deleted is missing under its old name.
            if let Some(old_path) = delta.old_path.take_if(|_| new.is_none()) {
                delta.path = old_path;
            }
            if delta.old_path.is_some() || !self.is_changed_back(&delta)? {
                deltas.insert(delta.path.clone(), delta);
            }
        }
        Ok(deltas.into_values().collect())
    }

    /// Whether a file that differs from the index is, on disk, as the older side has it.
    fn is_changed_back(&self, delta: &Delta) -> Result<bool> {
        Ok(match (delta.old, delta.new) {
            (None, None) => true,
            (Some(old), Some(new)) if old.kind == new.kind && new.id.is_none() => {
                let hash =
                    |bytes: Vec<u8>| compute_hash(self.git.object_hash(), Kind::Blob, &bytes);
                self.content(delta.path.as_ref(), delta.new)?.map(hash).transpose()? == old.id
            }
            _ => false,
        })
    }

    fn render(&self, deltas: &[Delta], budget: types::Budget) -> Result<types::Diff> {
        let mut visible: Vec<&Delta> = deltas.iter().filter(|delta| self.may_show(delta)).collect();
        if budget.source_first {
            visible.sort_by_cached_key(|delta| Relevance::of(&self.display(delta.path.as_ref())));
        }
        let mut bytes_left = budget.patch_bytes.min(MAX_PATCH_BYTES) as usize;
        let index = self.git.index_or_empty()?;
        let mut attributes = self.git.attributes_only(&index, Source::WorktreeThenIdMapping)?;
        let mut diff_attribute = attributes.selected_attribute_matches(["diff"]);
        let algorithm = self.git.diff_algorithm()?;

        let mut pattern_files = PatternFiles::attributes(&self.git, &index);

        let mut files = Vec::new();
        let rest = visible.get(budget.skip as usize..).unwrap_or_default();
        for delta in rest.iter().take(budget.files.min(MAX_FILES) as usize) {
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
}
