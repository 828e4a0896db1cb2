//! Which files differ between commits, the index and the working tree.

use std::ops::ControlFlow;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::diff::Rewrites;
use gix::diff::index::ChangeRef as IndexChange;
use gix::index::entry::Mode;
use gix::object::tree::diff::ChangeDetached as TreeChange;
use gix::objs::tree::EntryKind;
use gix::status::tree_index::TrackRenames;
use gix::worktree::stack::state::attributes::Source;

use crate::error::Result;
use crate::inert::is_partial_clone;
use crate::pattern_files::PatternFiles;
use crate::tree_size::TreeChanges;
use crate::view::{View, literal_pathspec};
use crate::{sparse, types};

/// One version of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Side {
    pub kind: EntryKind,
    /// None for the file on disk.
    pub id: Option<ObjectId>,
}

/// A file that differs. Paths are the repository's.
#[derive(Debug, Clone)]
pub(crate) struct Delta {
    pub path: BString,
    pub old_path: Option<BString>,
    pub old: Option<Side>,
    pub new: Option<Side>,
}

/// How the working tree differs from the index.
#[derive(Clone, Default)]
pub(crate) struct WorktreeChanges {
    pub changed: Vec<Delta>,
    /// Each as it differs from our side of the conflict.
    pub conflicted: Vec<Delta>,
    /// With whether each is a folder.
    pub untracked: Vec<(BString, bool)>,
}

impl Side {
    pub fn stored(kind: impl Into<EntryKind>, id: ObjectId) -> Option<Self> {
        Some(Self { kind: kind.into(), id: Some(id) }).filter(|side| side.kind != EntryKind::Tree)
    }

    pub fn indexed(mode: Mode, id: Option<ObjectId>) -> Option<Self> {
        Some(Self { kind: mode.to_tree_entry_mode()?.kind(), id })
    }
}

impl Delta {
    pub fn at(path: impl Into<BString>, old: Option<Side>, new: Option<Side>) -> Self {
        Self { path: path.into(), old_path: None, old, new }
    }

    /// Its path, and the one before a rename.
    pub fn paths(&self) -> impl Iterator<Item = &BStr> {
        self.old_path.iter().chain([&self.path]).map(|path| path.as_bstr())
    }

    fn kind(&self) -> types::ChangeKind {
        let family = |side: Side| {
            if side.kind == EntryKind::BlobExecutable { EntryKind::Blob } else { side.kind }
        };
        match (self.old, self.new) {
            _ if self.old_path.is_some() => types::ChangeKind::Renamed,
            (None, _) => types::ChangeKind::Added,
            (_, None) => types::ChangeKind::Deleted,
            (Some(old), Some(new)) if family(old) != family(new) => types::ChangeKind::TypeChanged,
            _ => types::ChangeKind::Modified,
        }
    }
}

impl View {
    /// A rename shows lines of both its files, so both must be visible.
    pub fn may_show(&self, delta: &Delta) -> bool {
        let is_submodule =
            delta.new.or(delta.old).is_some_and(|side| side.kind == EntryKind::Commit);
        delta.paths().all(|path| self.is_visible(path, is_submodule))
    }

    pub fn change(&self, delta: &Delta) -> types::Change {
        types::Change {
            path: self.display(delta.path.as_ref()),
            kind: delta.kind(),
            executable: match delta.old.zip(delta.new).map(|(old, new)| (old.kind, new.kind)) {
                Some((EntryKind::Blob, EntryKind::BlobExecutable)) => Some(true),
                Some((EntryKind::BlobExecutable, EntryKind::Blob)) => Some(false),
                _ => None,
            },
            old_path: delta.old_path.as_ref().map(|path| self.display(path.as_ref())),
        }
    }

    /// What a commit has at a path; at the empty path, its whole tree.
    pub fn entry(
        &self,
        commit: Option<ObjectId>,
        path: &BStr,
    ) -> Result<Option<(EntryKind, ObjectId)>> {
        let Some(commit) = commit else {
            return Ok(None);
        };
        let commit = self.git.find_commit(commit)?;
        if path.is_empty() {
            return Ok(Some((EntryKind::Tree, commit.tree_id()?.detach())));
        }
        let entry = commit.tree()?.lookup_entry(path.split_str("/"))?;
        Ok(entry.map(|entry| (entry.mode().kind(), entry.object_id())))
    }

    /// The differences under a path between two commits. No commit stands for an empty tree.
    pub fn between(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        under: &BStr,
    ) -> Result<Vec<Delta>> {
        let (old, new) = (self.entry(old, under)?, self.entry(new, under)?);
        let file = |entry: Option<(EntryKind, ObjectId)>| {
            entry.and_then(|(kind, id)| Side::stored(kind, id))
        };
        let tree = |entry: Option<(EntryKind, ObjectId)>| {
            entry.filter(|(kind, _)| *kind == EntryKind::Tree).map(|(_, id)| id)
        };
        let full = |path: BString| -> BString {
            if under.is_empty() { path } else { [under.as_bytes(), b"/", &path].concat().into() }
        };

        let mut deltas = vec![Delta::at(under, file(old), file(new))];
        for change in self.diff_trees(tree(old), tree(new))? {
            deltas.push(match change {
                TreeChange::Addition { location, entry_mode, id, .. } => {
                    Delta::at(full(location), None, Side::stored(entry_mode, id))
                }
                TreeChange::Deletion { location, entry_mode, id, .. } => {
                    Delta::at(full(location), Side::stored(entry_mode, id), None)
                }
                TreeChange::Modification {
                    location,
                    previous_entry_mode,
                    previous_id,
                    entry_mode,
                    id,
                } => Delta::at(
                    full(location),
                    Side::stored(previous_entry_mode, previous_id),
                    Side::stored(entry_mode, id),
                ),
                TreeChange::Rewrite { location, entry_mode, id, copy: true, .. } => {
                    Delta::at(full(location), None, Side::stored(entry_mode, id))
                }
                TreeChange::Rewrite {
                    source_location,
                    source_entry_mode,
                    source_id,
                    location,
                    entry_mode,
                    id,
                    ..
                } => Delta {
                    path: full(location),
                    old_path: Some(full(source_location)),
                    old: Side::stored(source_entry_mode, source_id),
                    new: Side::stored(entry_mode, id),
                },
            });
        }
        // Folders have no sides.
        deltas.retain(|delta| {
            delta.old != delta.new || delta.old_path.is_some() && delta.new.is_some()
        });
        deltas.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(deltas)
    }

    fn diff_trees(&self, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<Vec<TreeChange>> {
        check_stored_attributes(&self.git)?;
        let options = (!TreeChanges::measure(&self.git, old, new)?.can_be_compared(&self.git))
            .then(|| gix::diff::Options::default().with_rewrites(Some(exact_renames())));
        let [old, new] = [old, new].map(|id| id.map(|id| self.git.find_tree(id)).transpose());
        Ok(self.git.diff_tree_to_tree(old?.as_ref(), new?.as_ref(), options)?)
    }

    /// The differences under a path between HEAD and the index.
    pub fn staged(&self, under: &BStr) -> Result<Vec<Delta>> {
        staged(&self.git, under)
    }
}

/// To compare stored files, gix takes their attributes from the index, or if there is none from HEAD.
pub(crate) fn check_stored_attributes(git: &gix::Repository) -> Result<()> {
    if git.try_index()?.is_none() {
        TreeChanges::measure(git, None, Some(git.head_tree_id_or_empty()?.detach()))?;
    }
    let index = git.index_or_load_from_head_or_empty()?;
    PatternFiles::attributes(git, &index).check_indexed()
}

pub(crate) fn pathspecs(under: &BStr) -> Option<BString> {
    (!under.is_empty()).then(|| literal_pathspec(under))
}

/// The renames that are found without reading any file.
fn exact_renames() -> Rewrites {
    Rewrites { percentage: None, ..Rewrites::default() }
}

pub(crate) fn staged(git: &gix::Repository, under: &BStr) -> Result<Vec<Delta>> {
    index_against(git, git.head_tree_id_or_empty()?.detach(), under)
}

/// The differences under a path between a tree and the index.
pub(crate) fn index_against(
    git: &gix::Repository,
    tree: ObjectId,
    under: &BStr,
) -> Result<Vec<Delta>> {
    let stored = git.index_or_empty()?;
    // The index remembers the tree that it stands for, until something is staged.
    if stored.tree().is_some_and(|cached| cached.num_entries.is_some() && cached.id == tree) {
        return Ok(Vec::new());
    }
    TreeChanges::measure(git, None, Some(tree))?;
    check_stored_attributes(git)?;
    let expanded =
        stored.is_sparse().then(|| sparse::expand(git, &stored, |_| true)).transpose()?;
    let compare =
        |renames| compare(git, tree, expanded.as_ref().unwrap_or(&stored), under, renames);
    match compare(TrackRenames::AsConfigured) {
        Err(_) if is_partial_clone(git) => compare(TrackRenames::Given(exact_renames())),
        deltas => deltas,
    }
}

fn compare(
    git: &gix::Repository,
    tree: ObjectId,
    index: &gix::index::State,
    under: &BStr,
    renames: TrackRenames,
) -> Result<Vec<Delta>> {
    let mut pathspec = git.pathspec(false, pathspecs(under), false, index, Source::IdMapping)?;
    let mut deltas = Vec::new();
    let side = |mode, id: &gix::oid| Side::indexed(mode, Some(id.to_owned()));
    git.tree_index_status(&tree, index, Some(&mut pathspec), renames, |change, _, _| {
        deltas.push(match change {
            IndexChange::Addition { location, entry_mode, id, .. } => {
                Delta::at(location.into_owned(), None, side(entry_mode, &id))
            }
            IndexChange::Deletion { location, entry_mode, id, .. } => {
                Delta::at(location.into_owned(), side(entry_mode, &id), None)
            }
            IndexChange::Modification {
                location,
                previous_entry_mode,
                previous_id,
                entry_mode,
                id,
                ..
            } => Delta::at(
                location.into_owned(),
                side(previous_entry_mode, &previous_id),
                side(entry_mode, &id),
            ),
            IndexChange::Rewrite {
                source_location,
                source_entry_mode,
                source_id,
                location,
                entry_mode,
                id,
                copy,
                ..
            } => Delta {
                path: location.into_owned(),
                old_path: (!copy).then(|| source_location.into_owned()),
                old: side(source_entry_mode, &source_id).filter(|_| !copy),
                new: side(entry_mode, &id),
            },
        });
        Ok(ControlFlow::Continue(()))
    })?;
    deltas.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(deltas)
}
