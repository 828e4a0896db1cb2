//! The subjects of the latest commits, each with the files that it has changed. Search ranks by them.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::diff::tree::recorder::Change;
use gix::diff::tree::{Recorder, State, Visit, visit};
use gix::objs::tree::EntryKind;
use gix::revision::walk::Sorting;
use serde::{Deserialize, Serialize};
use toolbay_policy::{GitAccess, Rights};

use crate::checkout::Checkout;
use crate::error::Result;
use crate::repository::require;
use crate::view::{View, workspace_of};

/// A commit that changes more says little of any one file.
const MAX_FILES: usize = 15;
/// A larger commit is not even searched for files that have moved.
const MAX_ENTRIES: usize = 2000;
const MAX_SUBJECT_BYTES: usize = 200;
const MAX_PATH_BYTES: usize = 1000;

/// One commit. Its paths start at the workspace, and are only those that the reader may see.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommitSubject {
    /// Its hash.
    pub id: String,
    /// Empty if it has no files.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subject: String,
    /// What it has added or changed. Empty for a merge, and for a commit of many files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The old and the new path of each file that it has moved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<(String, String)>,
}

impl Checkout {
    /// Up to `limit` commits, the newest first. Those that are `known` are not compared again.
    /// `keep_going` is asked before each. This blocks.
    pub fn subjects(
        &self,
        rights: Arc<Rights>,
        limit: usize,
        known: &HashMap<&str, &CommitSubject>,
        mut keep_going: impl FnMut() -> bool,
    ) -> Result<Vec<CommitSubject>> {
        require(&rights, GitAccess::Read)?;
        let workspace = workspace_of(&rights)?;
        let folder = if self.top().starts_with(workspace) { self.top() } else { workspace }.into();
        let view = View::open(rights, folder, self.clone(), Arc::default())?;
        let walk = view.git.rev_walk(view.head_commit()?);
        let commits = walk.sorting(Sorting::ByCommitTime(Default::default())).all()?;
        // A partial clone lacks the older objects.
        let read = |id: ObjectId| match known.get(&*id.to_string()) {
            Some(&known) => Some(known.clone()),
            None => view.subject_of(id).ok(),
        };
        let ids = commits.take(limit).take_while(|_| keep_going());
        Ok(ids.map_while(|commit| read(commit.ok()?.id)).collect())
    }
}

impl View {
    fn subject_of(&self, id: ObjectId) -> Result<CommitSubject> {
        let mut found = CommitSubject { id: id.to_string(), ..CommitSubject::default() };
        let commit = self.git.find_commit(id)?;
        let parents = Vec::from_iter(commit.parent_ids().map(gix::Id::detach));
        // The parent of a shallow clone's oldest commit is missing.
        if parents.len() > 1 || parents.iter().any(|parent| !self.git.has_object(parent)) {
            return Ok(found);
        }
        let changes = self.changes(parents.first().copied(), id)?;
        let shown = |path: &BString| {
            let whole = match self.subtree.is_empty() {
                true => path.clone(),
                false => [&**self.subtree, b"/", path].concat().into(),
            };
            let is_shown = whole.len() <= MAX_PATH_BYTES && self.is_visible(whole.as_ref(), false);
            is_shown.then(|| self.display(whole.as_ref()))
        };
        let moves = moves_among(&changes).into_iter();
        found.moves = moves.filter_map(|(old, new)| shown(old).zip(shown(new))).collect();
        if changes.len() <= MAX_FILES {
            let kept = changes.iter().filter_map(|change| match change {
                Change::Addition { path, .. } | Change::Modification { path, .. } => Some(path),
                Change::Deletion { .. } => None,
            });
            found.files = kept.filter_map(shown).collect();
        }
        if !found.files.is_empty() {
            let line = commit.message_raw_sloppy().trim_start().lines().next().unwrap_or_default();
            found.subject = line[..line.len().min(MAX_SUBJECT_BYTES)].to_str_lossy().into();
        }
        Ok(found)
    }

    /// The files that differ in the workspace's folder, by their paths in that. None if they are
    /// too many.
    fn changes(&self, old: Option<ObjectId>, new: ObjectId) -> Result<Vec<Change>> {
        let tree_of = |commit| -> Result<_> {
            Ok(match self.entry(commit, self.subtree.as_ref())? {
                Some((EntryKind::Tree, id)) => self.git.find_tree(id)?,
                _ => self.git.empty_tree(),
            })
        };
        let (old, new, mut recorder) = (tree_of(old)?, tree_of(Some(new))?, Bounded::default());
        let entries = |tree| gix::objs::TreeRefIter::from_bytes(tree, self.git.object_hash());
        let (old, new, objects) = (entries(&old.data), entries(&new.data), &self.git.objects);
        if gix::diff::tree(old, new, State::default(), objects, &mut recorder).is_err() {
            return Ok(Vec::new());
        }
        let mut changes = recorder.0.records;
        changes.retain(|change| match change {
            Change::Addition { entry_mode, .. }
            | Change::Deletion { entry_mode, .. }
            | Change::Modification { entry_mode, .. } => !entry_mode.is_tree(),
        });
        Ok(changes)
    }
}

/// A file counts as moved if one with its content, or else with its name, has been added.
fn moves_among(changes: &[Change]) -> Vec<(&BString, &BString)> {
    fn name_of(path: &BString) -> &[u8] {
        path.rsplit_str("/").next().unwrap_or(path)
    }
    // None where several files share the key.
    let mut added: HashMap<&[u8], Option<&BString>> = HashMap::new();
    for change in changes {
        if let Change::Addition { path, oid, .. } = change {
            for key in [oid.as_bytes(), name_of(path)] {
                added.entry(key).and_modify(|only| *only = None).or_insert(Some(path));
            }
        }
    }
    let moved = changes.iter().filter_map(|change| {
        let Change::Deletion { path, oid, .. } = change else { return None };
        Some((path, [oid.as_bytes(), name_of(path)].iter().find_map(|key| *added.get(key)?)?))
    });
    moved.collect()
}

/// A few kilobytes of trees can stand for a billion files, so this gives up early.
#[derive(Default)]
struct Bounded(Recorder);

impl Visit for Bounded {
    fn pop_front_tracked_path_and_set_current(&mut self) {
        self.0.pop_front_tracked_path_and_set_current();
    }

    fn push_back_tracked_path_component(&mut self, component: &BStr) {
        self.0.push_back_tracked_path_component(component);
    }

    fn push_path_component(&mut self, component: &BStr) {
        self.0.push_path_component(component);
    }

    fn pop_path_component(&mut self) {
        self.0.pop_path_component();
    }

    fn visit(&mut self, change: visit::Change) -> visit::Action {
        if self.0.records.len() == MAX_ENTRIES || self.0.path().len() > 4 * MAX_PATH_BYTES {
            return ControlFlow::Break(());
        }
        self.0.visit(change)
    }
}
