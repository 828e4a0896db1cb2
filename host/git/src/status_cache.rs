//! The status of a large checkout, kept between calls so that only the changed files are looked at again.
//!
//! A [`ChangeMonitor`] names the files of the working tree that have changed. All else that a status
//! depends on is compared as [`Inputs`]. What is kept holds no authority: each call filters it anew.

use std::collections::BTreeSet;
use std::env::var_os;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::dir::walk::EmissionMode;
use parking_lot::Mutex;
use toolbay_os::{ChangeMonitor, FileChange, identity, path_of, version_of};

use crate::delta::{Delta, WorktreeChanges, index_against};
use crate::error::Result;
use crate::view::{View, git_path, is_under, parent};

/// With fewer tracked files, looking at them all takes only a few milliseconds.
const FILES_WORTH_CACHING: usize = 1000;
/// Each takes one of the user's 128 inotify instances.
const MAX_ENTRIES: usize = 8;
/// Bounds how long an edit can go unseen that has no event, as one through a hard link from elsewhere.
const LIFETIME: Duration = Duration::from_mins(5);
/// Each changed path is matched against every tracked file, so with more a whole scan is quicker.
const MAX_CHANGED_PATHS: usize = 32;
/// A change to one of these can change the status of other paths.
const RULE_FILES: [&str; 4] = [".git", ".gitattributes", ".gitignore", ".gitmodules"];

/// A call takes its entry out while it uses it. If it fails or is cancelled, the entry is gone.
static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// All changes under a path that are not committed.
#[derive(Clone)]
pub(crate) struct Uncommitted {
    pub staged: Vec<Delta>,
    pub worktree: WorktreeChanges,
}

struct Entry {
    top: PathBuf,
    under: BString,
    scanned_at: Instant,
    /// None if the checkout cannot be watched. The entry then keeps each call from trying again.
    monitor: Option<ChangeMonitor>,
    last: Option<LastStatus>,
}

struct LastStatus {
    inputs: Inputs,
    head_tree: ObjectId,
    /// The monitor does not see into them, so each call looks at them again.
    submodules: Vec<BString>,
    changes: Uncommitted,
}

/// What a status depends on, besides HEAD and the working tree.
#[derive(PartialEq)]
struct Inputs {
    top: Option<(u64, u64)>,
    config: BString,
    /// Of the index, and of the ignore and attribute files outside the working tree.
    versions: Vec<Option<Vec<u64>>>,
}

impl View {
    /// How the index differs from HEAD, and the working tree from the index, under a path.
    pub fn uncommitted(
        &self,
        under: &BStr,
        untracked: Option<EmissionMode>,
    ) -> Result<Uncommitted> {
        // Before the index is read: a change between the two must make the next call's inputs differ.
        let inputs = self.inputs()?;
        let Some(mut entry) = self.take_entry(under) else {
            let worktree = self.worktree_changes(under, untracked)?;
            return Ok(Uncommitted { worktree, staged: self.staged(under)? });
        };
        let changed = entry.monitor.as_mut().and_then(ChangeMonitor::take_changes);
        let changed = changed.filter(|changed| is_narrow(changed));
        let status = match entry.last.take().filter(|last| last.inputs == inputs).zip(changed) {
            Some((last, changed)) => self.update(last, &changed, &mut entry, untracked)?,
            None => self.scan_and_watch(inputs, &mut entry, untracked)?,
        };
        self.keep_going()?;
        let changes = status.changes.clone();
        entry.last = entry.monitor.is_some().then_some(status);
        let mut entries = ENTRIES.lock();
        if entries.len() < MAX_ENTRIES && !entries.iter().any(|other| other.is_for(self, under)) {
            entries.push(entry);
        }
        Ok(changes)
    }

    /// None if the status is not worth keeping, or there is no room for it.
    fn take_entry(&self, under: &BStr) -> Option<Entry> {
        let mut entries = ENTRIES.lock();
        let expired: Vec<_> =
            entries.extract_if(.., |entry| entry.scanned_at.elapsed() > LIFETIME).collect();
        let found = entries.extract_if(.., |entry| entry.is_for(self, under)).next();
        let has_room = entries.len() < MAX_ENTRIES;
        // Closing a monitor takes milliseconds, so the lock goes first.
        drop((entries, expired));

        // With these, an event's path need not be the one under which the index has the file.
        let is_on = |key: &&str| self.git.config_snapshot().boolean(*key) == Some(true);
        if ["core.ignoreCase", "core.precomposeUnicode", "core.sparseCheckout"].iter().any(is_on) {
            return None;
        }
        if found.is_some() || !has_room || self.index_size() < FILES_WORTH_CACHING {
            return found;
        }
        let top = self.checkout.top();
        ChangeMonitor::new(top).ok().map(|monitor| Entry {
            top: top.to_owned(),
            under: under.into(),
            scanned_at: Instant::now(),
            monitor: Some(monitor),
            last: None,
        })
    }

    /// How many files are tracked. An index that cannot be read is reported by the scan.
    fn index_size(&self) -> usize {
        self.git.index_or_empty().map_or(0, |index| index.entries().len())
    }

    fn inputs(&self) -> Result<Inputs> {
        let (config, top) = (self.git.config_snapshot(), self.checkout.top());
        let common = &self.checkout.common_folder;
        let user_file = |key, name| {
            let default = || gix::path::env::xdg_config(name, &mut |variable| var_os(variable));
            Result::Ok(config.trusted_path(key)?.or_else(default).map(|file| top.join(file)))
        };
        let files = [
            Some(self.git.index_path()),
            Some(common.join("info/exclude")),
            Some(common.join("info/attributes")),
            user_file("core.excludesFile", "ignore")?,
            user_file("core.attributesFile", "attributes")?,
            gix::attrs::Source::System.storage_location(&mut |variable| var_os(variable)),
        ];
        let version = |file: Option<PathBuf>| Some(version_of(&file?.metadata().ok()?).collect());
        Ok(Inputs {
            top: identity(top),
            config: config.plumbing().to_bstring(),
            versions: files.map(version).into(),
        })
    }

    /// Looks at everything. Each folder is watched before it is read, so that no change falls between the two.
    fn scan_and_watch(
        &self,
        inputs: Inputs,
        entry: &mut Entry,
        untracked: Option<EmissionMode>,
    ) -> Result<LastStatus> {
        if let Some(monitor) = &mut entry.monitor {
            monitor.reset();
            entry.scanned_at = Instant::now();
        }
        let (index, under) = (self.git.index_or_empty()?, entry.under.clone());
        let (under, mut submodules, mut last_folder) = (under.as_bstr(), Vec::new(), None);
        entry.watch(under);
        for file in index.entries().iter().filter(|file| is_under(file.path(&index), under)) {
            let path = file.path(&index);
            submodules.extend(file.mode.is_submodule().then(|| path.to_owned()));
            if last_folder.replace(parent(path)) != Some(parent(path)) {
                entry.watch(parent(path));
            }
        }
        let worktree =
            self.scan().worktree(&self.git, under, untracked, &mut |folder| entry.watch(folder))?;
        let head_tree = self.git.head_tree_id_or_empty()?.detach();
        let staged = index_against(&self.git, head_tree, under)?;
        Ok(LastStatus { inputs, head_tree, submodules, changes: Uncommitted { staged, worktree } })
    }

    /// Looks again at only what may have changed.
    fn update(
        &self,
        mut last: LastStatus,
        changed: &[FileChange],
        entry: &mut Entry,
        untracked: Option<EmissionMode>,
    ) -> Result<LastStatus> {
        let (under, Uncommitted { staged, worktree }) = (entry.under.clone(), &mut last.changes);
        let under = under.as_bstr();
        let head_tree = self.git.head_tree_id_or_empty()?.detach();
        if head_tree != last.head_tree {
            (*staged, last.head_tree) = (index_against(&self.git, head_tree, under)?, head_tree);
        }

        let mut paths: BTreeSet<_> = changed.iter().map(|change| git_path(&change.path)).collect();
        paths.extend(last.submodules.iter().cloned());
        let paths = paths.iter().map(|path| path.as_bstr()).filter(|path| is_under(path, under));
        let paths: Vec<&BStr> = paths.collect();
        if paths.is_empty() {
            return Ok(last);
        }
        let index = self.git.index_or_empty()?;
        let found = self.scan().tracked(&self.git, &index, &paths)?;
        for (kept, found) in
            [(&mut worktree.changed, found.changed), (&mut worktree.conflicted, found.conflicted)]
        {
            kept.retain(|delta| !paths.iter().any(|path| is_under(delta.path.as_ref(), path)));
            kept.extend(found);
            kept.sort_by(|a, b| a.path.cmp(&b.path));
        }
        if let Some(mode) = untracked.filter(|_| changed.iter().any(|it| it.is_name_change)) {
            let watch = &mut |folder: &BStr| entry.watch(folder);
            worktree.untracked = self.scan().untracked(&self.git, &index, under, mode, watch)?;
        }
        Ok(last)
    }
}

impl Entry {
    fn is_for(&self, view: &View, under: &BStr) -> bool {
        self.top == view.checkout.top() && self.under == under
    }

    fn watch(&mut self, folder: &BStr) {
        self.monitor.take_if(|monitor| monitor.watch(path_of(folder)).is_err());
    }
}

/// Whether looking at the changed paths alone is right, and quicker than a whole scan.
fn is_narrow(changed: &[FileChange]) -> bool {
    let paths: BTreeSet<_> = changed.iter().map(|change| &change.path).collect();
    let is_rule_file = |path: &&PathBuf| RULE_FILES.iter().any(|name| path.ends_with(name));
    paths.len() <= MAX_CHANGED_PATHS && !paths.iter().any(is_rule_file)
}
