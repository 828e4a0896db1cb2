//! The status of a checkout, kept between calls so that only the changed files are looked at again.
//!
//! A [`ChangeMonitor`] names the files of the working tree that have changed. All else that a status
//! depends on is compared as [`Inputs`]. What is kept holds no authority: each call filters it anew.

use std::collections::BTreeSet;
use std::env::var_os;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::dir::walk::EmissionMode;
use parking_lot::Mutex;
use toolbay_os::{ChangeMonitor, identity, path_of, version_of};

use crate::delta::{Delta, WorktreeChanges, index_against};
use crate::error::Result;
use crate::view::{View, git_path, is_under, parent};

/// Each takes one of the user's 128 inotify instances.
const MAX_ENTRIES: usize = 8;
/// Bounds how long an edit can go unseen that has no event, as one through a new hard link elsewhere.
const LIFETIME: Duration = Duration::from_mins(5);
const SWEEP_INTERVAL: Duration = Duration::from_secs(30);
/// Each path that is looked at again is matched against every tracked file, so with more a whole scan is quicker.
const MAX_PATHS: usize = 32;
/// A change to one of these can change the status of other paths.
const RULE_FILES: [&str; 4] = [".git", ".gitattributes", ".gitignore", ".gitmodules"];

/// A call takes its entry out while it uses it. If it fails or is cancelled, the entry is gone.
static CACHE: Mutex<Cache> = Mutex::new(Cache { entries: Vec::new(), has_sweeper: false });

struct Cache {
    entries: Vec<Entry>,
    /// Whether a thread runs [`sweep`].
    has_sweeper: bool,
}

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
    /// The tracked paths that can change without an event: submodules, and files with hard links. Finding them
    /// takes about as long as a scan, so it waits until the status is asked for again.
    unmonitored: Option<BTreeSet<BString>>,
    changes: Uncommitted,
}

/// What may have changed since the last status.
struct Suspects {
    paths: BTreeSet<BString>,
    /// Whether a file has appeared or gone, which may change what is untracked.
    has_name_changes: bool,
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
        let scan = || {
            let worktree = self.worktree_changes(under, untracked)?;
            Ok(Uncommitted { worktree, staged: self.staged(under)? })
        };
        let Some(mut entry) = self.take_entry(under) else { return scan() };
        let changes = match entry.monitor {
            Some(_) => self.refresh(&mut entry, untracked)?,
            None => scan()?,
        };
        keep(entry);
        Ok(changes)
    }

    fn refresh(&self, entry: &mut Entry, untracked: Option<EmissionMode>) -> Result<Uncommitted> {
        // Before the index is read: a change between the two must make the next call's inputs differ.
        let inputs = self.inputs()?;
        let mut last =
            entry.last.take().filter(|last| last.inputs == inputs && !entry.has_expired());
        let suspects = last.as_mut().and_then(|last| self.suspects(last, entry));
        let status = match last.zip(suspects) {
            Some((last, suspects)) => self.update(last, &suspects, entry, untracked)?,
            None => self.scan_and_watch(inputs, entry, untracked)?,
        };
        self.keep_going()?;
        let changes = status.changes.clone();
        entry.last = entry.monitor.is_some().then_some(status);
        Ok(changes)
    }

    /// None if the status cannot be kept, or there is no room for it.
    fn take_entry(&self, under: &BStr) -> Option<Entry> {
        // With these, an event's path need not be the one under which the index has the file.
        let is_on = |key: &&str| self.git.config_snapshot().boolean(*key) == Some(true);
        if ["core.ignoreCase", "core.precomposeUnicode", "core.sparseCheckout"].iter().any(is_on) {
            return None;
        }
        let (top, entries) = (self.checkout.top(), &mut CACHE.lock().entries);
        let found = entries.extract_if(.., |entry| entry.is_for(top, under)).next();
        if found.is_some() || entries.len() == MAX_ENTRIES {
            return found;
        }
        ChangeMonitor::new(top).ok().map(|monitor| Entry {
            top: top.to_owned(),
            under: under.into(),
            scanned_at: Instant::now(),
            monitor: Some(monitor),
            last: None,
        })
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
        let (under, mut last_folder) = (under.as_bstr(), None);
        entry.watch(under);
        let paths = index.entries().iter().map(|file| file.path(&index));
        for folder in paths.filter(|path| is_under(path, under)).map(parent) {
            if last_folder.replace(folder) != Some(folder) {
                entry.watch(folder);
            }
        }
        let worktree =
            self.scan().worktree(&self.git, under, untracked, &mut |folder| entry.watch(folder))?;
        let head_tree = self.git.head_tree_id_or_empty()?.detach();
        let staged = index_against(&self.git, head_tree, under)?;
        Ok(LastStatus {
            inputs,
            head_tree,
            unmonitored: None,
            changes: Uncommitted { staged, worktree },
        })
    }

    /// None if only a whole scan is right, or quicker.
    fn suspects(&self, last: &mut LastStatus, entry: &mut Entry) -> Option<Suspects> {
        let changes = entry.monitor.as_mut()?.take_changes()?;
        if changes.iter().any(|change| RULE_FILES.iter().any(|name| change.path.ends_with(name))) {
            return None;
        }
        let unmonitored = match &mut last.unmonitored {
            Some(known) => known,
            unknown => unknown.insert(self.find_unmonitored(entry)?),
        };
        let mut paths: BTreeSet<_> = changes.iter().map(|change| git_path(&change.path)).collect();
        // A new hard link may be to any other file.
        let monitor = entry.monitor.as_ref()?;
        if paths.difference(unmonitored).any(|path| monitor.can_miss(path_of(path))) {
            return None;
        }
        paths.retain(|path| is_under(path.as_ref(), entry.under.as_ref()));
        paths.extend(unmonitored.iter().cloned());
        let has_name_changes = changes.iter().any(|change| change.is_name_change);
        (paths.len() <= MAX_PATHS).then_some(Suspects { paths, has_name_changes })
    }

    /// With too many, the monitor is of no use and is given up.
    fn find_unmonitored(&self, entry: &mut Entry) -> Option<BTreeSet<BString>> {
        let (index, monitor) = (self.git.index_or_empty().ok()?, entry.monitor.as_ref()?);
        let files = index.entries().iter().map(|file| (file.path(&index), file.mode));
        let found = files.filter(|(path, mode)| {
            is_under(path, entry.under.as_ref())
                && (mode.is_submodule() || monitor.can_miss(path_of(path)))
        });
        let found: BTreeSet<_> =
            found.map(|(path, _)| path.to_owned()).take(MAX_PATHS + 1).collect();
        entry.monitor.take_if(|_| found.len() > MAX_PATHS).is_none().then_some(found)
    }

    /// Looks again at only what may have changed.
    fn update(
        &self,
        mut last: LastStatus,
        suspects: &Suspects,
        entry: &mut Entry,
        untracked: Option<EmissionMode>,
    ) -> Result<LastStatus> {
        let (under, Uncommitted { staged, worktree }) = (entry.under.clone(), &mut last.changes);
        let under = under.as_bstr();
        let head_tree = self.git.head_tree_id_or_empty()?.detach();
        if head_tree != last.head_tree {
            (*staged, last.head_tree) = (index_against(&self.git, head_tree, under)?, head_tree);
        }

        let paths: Vec<&BStr> = suspects.paths.iter().map(|path| path.as_bstr()).collect();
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
        if let Some(mode) = untracked.filter(|_| suspects.has_name_changes) {
            let watch = &mut |folder: &BStr| entry.watch(folder);
            worktree.untracked = self.scan().untracked(&self.git, &index, under, mode, watch)?;
        }
        Ok(last)
    }
}

/// Puts an entry into the cache, unless another call has taken its place meanwhile.
fn keep(entry: Entry) {
    // As a local, it is released before an unwanted entry closes its monitor.
    let mut cache = CACHE.lock();
    let is_known = cache.entries.iter().any(|other| other.is_for(&entry.top, entry.under.as_ref()));
    if cache.entries.len() < MAX_ENTRIES && !is_known {
        cache.entries.push(entry);
    }
    if !cache.has_sweeper {
        cache.has_sweeper = thread::Builder::new().name("status".into()).spawn(sweep).is_ok();
    }
}

/// Gives the watches of expired entries back to the system, until no entry is left.
fn sweep() {
    let mut goes_on = true;
    while goes_on {
        thread::sleep(SWEEP_INTERVAL);
        let mut cache = CACHE.lock();
        let expired: Vec<_> = cache.entries.extract_if(.., |entry| entry.has_expired()).collect();
        goes_on = !cache.entries.is_empty();
        cache.has_sweeper = goes_on;
        // Closing a monitor takes milliseconds, so the lock goes first.
        drop((cache, expired));
    }
}

impl Entry {
    fn is_for(&self, top: &Path, under: &BStr) -> bool {
        self.top == top && self.under == under
    }

    fn has_expired(&self) -> bool {
        self.scanned_at.elapsed() > LIFETIME
    }

    fn watch(&mut self, folder: &BStr) {
        self.monitor.take_if(|monitor| monitor.watch(path_of(folder)).is_err());
    }
}
