//! How a working tree differs from its index.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::dir::EntryRef;
use gix::dir::entry::{Kind, Status};
use gix::dir::walk::{Action, Delegate, EmissionMode, ForDeletionMode};
use gix::index::State;
use gix::index::entry::Mode;
use gix::status::plumbing::index_as_worktree::traits::{FastEq, SubmoduleStatus};
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use gix::status::plumbing::index_as_worktree_with_renames::{Entry, Recorder};
use gix::submodule::config::Ignore;
use toolbay_os::{path_of, read_confined};

use crate::checkout::Checkout;
use crate::delta::{Delta, Side, WorktreeChanges, pathspecs, staged};
use crate::error::{Error, Result, fail};
use crate::inert::InertRepository;
use crate::lfs::LfsFiles;
use crate::pattern_files::PatternFiles;
use crate::sparse;
use crate::view::View;

/// With fewer, starting threads takes longer than looking at the files.
const FILES_WORTH_THREADS: usize = 1000;
const MAX_GITMODULES_BYTES: u64 = 1 << 20;
/// gix's walk recurses into each folder, and must not overflow the stack.
const MAX_FOLDER_DEPTH: usize = 200;
const MAX_SUBMODULE_DEPTH: usize = 16;

impl View {
    /// The differences under a path between the index and the working tree.
    pub fn worktree_changes(
        &self,
        under: &BStr,
        untracked: Option<EmissionMode>,
    ) -> Result<WorktreeChanges> {
        let worktree = self.scan().worktree(&self.git, under, untracked, &mut |_| {})?;
        self.keep_going()?;
        Ok(worktree)
    }

    /// An interrupted scan ends early without an error, so [`Self::keep_going`] must follow it.
    pub fn scan(&self) -> Scan<'_> {
        Scan {
            top: self.checkout.top(),
            workspace: &self.workspace,
            stopped: &self.stopped,
            depth: 0,
        }
    }
}

/// Is told of each folder before the search for untracked files reads it.
type OnFolder<'a> = &'a mut (dyn FnMut(&BStr) + Send);

/// A look at one working tree, which may be a submodule's.
#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    top: &'a Path,
    workspace: &'a Path,
    stopped: &'a AtomicBool,
    /// How many submodules it lies in.
    depth: usize,
}

impl Scan<'_> {
    pub fn worktree(
        self,
        git: &gix::Repository,
        under: &BStr,
        untracked: Option<EmissionMode>,
        on_folder: OnFolder<'_>,
    ) -> Result<WorktreeChanges> {
        let index = git.index_or_empty()?;
        let widened = sparse::with_files_on_disk(git, &index, self.top)?;
        let (shared, index) = (git.clone().into_sync(), widened.as_ref().unwrap_or(&index));
        let mut walk = || {
            let git = shared.to_thread_local();
            untracked.map(|mode| self.untracked(&git, index, under, mode, on_folder))
        };
        let (tracked, untracked) = if index.entries().len() < FILES_WORTH_THREADS {
            (self.tracked(git, index, &[under]), walk())
        } else {
            std::thread::scope(|scope| {
                let walking = scope.spawn(walk);
                let tracked = self.tracked(git, index, &[under]);
                (tracked, walking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        };
        Ok(WorktreeChanges { untracked: untracked.transpose()?.unwrap_or_default(), ..tracked? })
    }

    pub fn untracked(
        self,
        git: &gix::Repository,
        index: &State,
        under: &BStr,
        mode: EmissionMode,
        on_folder: OnFolder<'_>,
    ) -> Result<Vec<(BString, bool)>> {
        let mut walk = Untracked {
            ignores: PatternFiles::ignores(git, index),
            on_folder,
            found: Vec::new(),
            error: None,
        };
        walk.ignores.check_folder(under)?;
        let options = git.dirwalk_options()?.emit_untracked(mode);
        git.dirwalk(index, pathspecs(under), self.stopped, options, &mut walk)?;
        walk.found.sort();
        walk.error.map_or(Ok(walk.found), Err)
    }

    /// The `ignore` setting of each submodule that has one, by its path.
    fn ignored_in_submodules(self, git: &gix::Repository) -> Option<HashMap<BString, Ignore>> {
        let file = read_confined(self.top, ".gitmodules".as_ref(), MAX_GITMODULES_BYTES).ok()?;
        let modules =
            gix::submodule::File::from_bytes(&file.whole()?, None, &git.config_snapshot()).ok()?;
        let setting = |name| Some((modules.path(name).ok()?, modules.ignore(name).ok()??));
        Some(modules.names().filter_map(setting).collect())
    }

    /// The changes of the tracked files at or under any of some paths.
    pub fn tracked(
        self,
        git: &gix::Repository,
        index: &State,
        paths: &[&BStr],
    ) -> Result<WorktreeChanges> {
        PatternFiles::attributes(git, index).check_above_tracked()?;
        let has_submodules = index.entries().iter().any(|entry| entry.mode.is_submodule());
        let ignored =
            has_submodules.then(|| self.ignored_in_submodules(git)).flatten().unwrap_or_default();
        let options = gix::status::index_worktree::Options {
            dirwalk_options: None,
            thread_limit: (index.entries().len() < FILES_WORTH_THREADS).then_some(1),
            ..Default::default()
        };
        let mut recorder = Recorder { records: Vec::new() };
        let submodules = Submodules { scan: self, ignored: &ignored };
        let progress = &mut gix::progress::Discard;
        git.index_worktree_status(
            index,
            paths.iter().copied().flat_map(pathspecs),
            &mut recorder,
            FastEq,
            submodules,
            progress,
            self.stopped,
            options,
        )?;

        let mut worktree = WorktreeChanges::default();
        for record in recorder.records {
            match record {
                Entry::Modification { entry, rela_path, status, .. } => {
                    let old = Side::indexed(entry.mode, Some(entry.id));
                    let on_disk = Side::indexed(entry.mode, None);
                    let (old, new) = match status {
                        EntryStatus::NeedsUpdate(_) => continue,
                        EntryStatus::Conflict { entries, .. } => {
                            let [_, ours, _] = *entries;
                            let ours =
                                ours.and_then(|ours| Side::indexed(ours.mode, Some(ours.id)));
                            let file = self.top.join(path_of(rela_path)).symlink_metadata();
                            let on_disk = on_disk.filter(|_| file.is_ok_and(|file| !file.is_dir()));
                            worktree.conflicted.push(Delta::at(rela_path, ours, on_disk));
                            continue;
                        }
                        EntryStatus::IntentToAdd => (None, on_disk),
                        EntryStatus::Change(Change::Removed) => (old, None),
                        EntryStatus::Change(Change::Modification {
                            executable_bit_changed: true,
                            ..
                        }) => {
                            let mode = if entry.mode == Mode::FILE {
                                Mode::FILE_EXECUTABLE
                            } else {
                                Mode::FILE
                            };
                            (old, Side::indexed(mode, None))
                        }
                        EntryStatus::Change(Change::Modification { .. }) => (old, on_disk),
                        EntryStatus::Change(Change::Type { worktree_mode }) => {
                            (old, Side::indexed(worktree_mode, None))
                        }
                        EntryStatus::Change(Change::SubmoduleModification(head)) => {
                            (old, Side::indexed(entry.mode, Some(head)))
                        }
                    };
                    worktree.changed.push(Delta::at(rela_path, old, new));
                }
                Entry::DirectoryContents { .. } | Entry::Rewrite { .. } => {}
            }
        }
        worktree.changed.sort_by(|a, b| a.path.cmp(&b.path));
        if !worktree.changed.is_empty() {
            let mut lfs = LfsFiles::new(git, index, self.top, self.stopped)?;
            // One that cannot be read any more has changed.
            worktree.changed.retain(|delta| match (delta.old, delta.new) {
                (Some(Side { kind, id: Some(stored) }), Some(new)) if new.kind == kind => {
                    !lfs.is_unchanged(delta.path.as_ref(), stored).unwrap_or(false)
                }
                _ => true,
            });
        }
        worktree.conflicted.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(worktree)
    }
}

/// Collects the untracked paths, and checks each folder before gix enters it.
struct Untracked<'a> {
    ignores: PatternFiles<'a>,
    on_folder: OnFolder<'a>,
    found: Vec<(BString, bool)>,
    error: Option<Error>,
}

impl Untracked<'_> {
    fn check(&mut self, folder: &BStr) -> Result<()> {
        if folder.find_iter("/").count() >= MAX_FOLDER_DEPTH {
            fail!(
                "This repository has folders that nest more than {MAX_FOLDER_DEPTH} deep. Use git in a terminal."
            );
        }
        (self.on_folder)(folder);
        self.ignores.check_folder(folder)
    }
}

impl Delegate for Untracked<'_> {
    fn emit(&mut self, entry: EntryRef<'_>, _: Option<Status>) -> Action {
        if entry.status == Status::Untracked {
            let is_folder = entry.disk_kind.is_some_and(|kind| kind.is_dir());
            self.found.push((entry.rela_path.into_owned(), is_folder));
        }
        if self.error.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn can_recurse(
        &mut self,
        entry: EntryRef<'_>,
        for_deletion: Option<ForDeletionMode>,
        is_root: bool,
    ) -> bool {
        // gix would enter an ignored folder below a pathspec, although nothing in it is untracked.
        if matches!(entry.status, Status::Ignored(_)) {
            return false;
        }
        if entry.status == Status::Untracked && entry.disk_kind == Some(Kind::Repository) {
            // It is not entered, but it becomes a plain folder if its `.git` goes.
            (self.on_folder)(&entry.rela_path);
        }
        entry.status.can_recurse(entry.disk_kind, entry.pathspec_match, for_deletion, is_root)
            && self.check(&entry.rela_path).map_err(|error| self.error = Some(error)).is_ok()
    }
}

/// Replaces gix's own submodule status, which would open each one with its filters switched on.
#[derive(Clone)]
struct Submodules<'a> {
    scan: Scan<'a>,
    ignored: &'a HashMap<BString, Ignore>,
}

impl SubmoduleStatus for Submodules<'_> {
    /// The commit that a changed submodule has checked out.
    type Output = ObjectId;

    fn status(&mut self, entry: &gix::index::Entry, path: &BStr) -> gix::Result<Option<ObjectId>> {
        // One that cannot be opened counts as not checked out, and so as unchanged.
        Ok(self.changed_head(entry.id, path).unwrap_or(None))
    }
}

impl Submodules<'_> {
    fn changed_head(&self, recorded: ObjectId, path: &BStr) -> Result<Option<ObjectId>> {
        let ignore = self.ignored.get(path).copied().unwrap_or_default();
        let top = self.scan.top.join(path_of(path));
        let Some(checkout) = Checkout::at(&top).filter(|_| ignore != Ignore::All) else {
            return Ok(None);
        };
        let git = InertRepository::open(&checkout, self.scan.workspace)?;
        let head = git.head_id()?.detach();
        if head != recorded || ignore == Ignore::Dirty || self.scan.depth == MAX_SUBMODULE_DEPTH {
            return Ok((head != recorded).then_some(head));
        }
        let untracked = (ignore != Ignore::Untracked).then_some(EmissionMode::CollapseDirectory);
        let inner = Scan { top: &top, depth: self.scan.depth + 1, ..self.scan };
        let inner = inner.worktree(&git, "".into(), untracked, &mut |_| {})?;
        let clean =
            inner.changed.is_empty() && inner.conflicted.is_empty() && inner.untracked.is_empty();
        Ok((!clean || !staged(&git, "".into())?.is_empty()).then_some(head))
    }
}
