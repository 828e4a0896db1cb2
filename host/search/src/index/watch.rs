//! Hearing of changes. Only the folders that are indexed are watched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::barrier::Barrier;
use crate::files::{is_noise, parent};
use crate::{Hints, os};

/// How soon watching is tried again after the system has run out of watches.
const RETRY: Duration = Duration::from_secs(300);

/// Why a workspace is not watched.
#[derive(Debug, thiserror::Error)]
pub(super) enum WatchError {
    #[error(transparent)]
    Start(notify::Error),
    #[error("the system is out of file watches; raise fs.inotify.max_user_watches")]
    OutOfWatches,
    #[error("it has more than {limit} folders; raise max_watches under [search]")]
    TooManyFolders { limit: usize },
    #[error("its folder is gone")]
    RootGone,
}

pub(super) struct Watches {
    root: PathBuf,
    watcher: Result<RecommendedWatcher, WatchError>,
    watched: BTreeSet<String>,
    is_root_gone: bool,
    limit: usize,
    started: Instant,
}

impl Watches {
    /// `changed` gets relative paths. The empty one means that anything may have changed.
    pub fn new(
        root: &Path,
        limit: usize,
        barrier: Arc<Barrier>,
        changed: impl Fn(Vec<String>) + Send + 'static,
    ) -> Self {
        let (base, markers) = (root.to_owned(), barrier.folder.clone());
        let handle = move |event: notify::Result<Event>| match event {
            Ok(event) if event.paths.first().is_some_and(|path| barrier.note(path)) => {}
            Ok(event) if !event.need_rescan() => {
                changed(event.paths.iter().filter_map(|path| affected(&base, path)).collect())
            }
            _ => changed(vec![String::new()]),
        };
        // Not accesses: indexing itself opens every file.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(handle, config).map_err(WatchError::Start);
        if let (Ok(watcher), Ok(())) = (&mut watcher, std::fs::create_dir_all(&markers)) {
            // Without it, a lookup of a symbol only takes longer.
            let _ = watcher.watch(&markers, RecursiveMode::NonRecursive);
        }
        Self {
            root: root.to_owned(),
            watcher,
            watched: BTreeSet::new(),
            is_root_gone: false,
            limit,
            started: Instant::now(),
        }
    }

    /// Why changes go unheard, if they do.
    pub fn failure(&self) -> Option<&WatchError> {
        let gone = self.is_root_gone.then_some(&WatchError::RootGone);
        self.watcher.as_ref().err().or(gone)
    }

    /// Whether new watches under this limit may succeed where these have failed.
    pub fn is_worth_replacing(&self, limit: usize) -> bool {
        self.is_root_gone
            || self.watcher.is_err() && (limit != self.limit || self.started.elapsed() > RETRY)
    }

    pub fn add(&mut self, folder: &str) {
        let Ok(watcher) = &mut self.watcher else { return };
        let mode = match os::WATCHES_RECURSIVELY {
            true if !self.watched.is_empty() => return,
            true => RecursiveMode::Recursive,
            false => RecursiveMode::NonRecursive,
        };
        self.watched.insert(folder.to_owned());
        // Some watches are no better than none, so a failure gives them all back to other programs.
        match watcher.watch(&self.root.join(folder), mode) {
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                self.watcher = Err(WatchError::OutOfWatches);
            }
            _ if self.watched.len() > self.limit => {
                self.watcher = Err(WatchError::TooManyFolders { limit: self.limit });
            }
            Err(_) if folder.is_empty() => self.is_root_gone = true,
            // A folder that has just gone, or cannot be read, has nothing to index either.
            _ => {}
        }
    }

    pub fn remove(&mut self, folder: &str) {
        if let (true, Ok(watcher)) = (self.watched.remove(folder), &mut self.watcher) {
            let _ = watcher.unwatch(&self.root.join(folder));
        }
    }
}

/// What has to be looked at again when a path has changed.
fn affected(root: &Path, path: &Path) -> Option<String> {
    let relative = &*os::slashed(path.strip_prefix(root).ok()?)?;
    match relative.rsplit('/').next()? {
        // These decide about their whole folder.
        ".gitignore" | Hints::FILE | "CACHEDIR.TAG" | "pyvenv.cfg" => {
            Some(parent(relative).to_owned())
        }
        name if is_noise(name) && path.is_file() => None,
        _ => Some(relative.to_owned()),
    }
}
