//! Watching a module's data folder for changes by other programs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;
use toolbay_os::blocking;

/// A copy or a save is a burst of changes.
const DEBOUNCE: Duration = Duration::from_millis(300);
/// How often a folder is looked at that cannot be watched.
const POLL: Duration = Duration::from_secs(5);

/// By module, persona and folder. Windows that agree in all three share one.
#[derive(Default)]
pub(crate) struct DataWatches(Mutex<HashMap<(String, String, PathBuf), Weak<DataWatch>>>);

pub(crate) struct DataWatch {
    folder: PathBuf,
    /// With the identity of the folder that it watches, which another may have replaced.
    watcher: Mutex<Option<((u64, u64), RecommendedWatcher)>>,
    signal: Arc<Signal>,
}

#[derive(Default)]
struct Signal {
    has_changed: AtomicBool,
    woken: Notify,
}

impl DataWatches {
    pub fn watch(&self, module: &str, persona: &str, folder: &Path) -> Arc<DataWatch> {
        let mut watches = self.0.lock();
        watches.retain(|_, watch| watch.strong_count() > 0);
        let slot = watches.entry((module.into(), persona.into(), folder.into())).or_default();
        let watch = slot.upgrade().unwrap_or_else(|| {
            Arc::new(DataWatch {
                folder: folder.into(),
                watcher: Mutex::default(),
                signal: Arc::default(),
            })
        });
        *slot = Arc::downgrade(&watch);
        watch
    }
}

impl DataWatch {
    /// Returns for one of the windows that wait, once the folder may have changed.
    pub async fn changed(self: &Arc<Self>) {
        let watch = self.clone();
        match blocking(move || watch.start()).await {
            // It may have changed before it was watched.
            Some(true) => return,
            None => return tokio::time::sleep(POLL).await,
            Some(false) => {}
        }
        loop {
            self.signal.woken.notified().await;
            tokio::time::sleep(DEBOUNCE).await;
            if self.signal.has_changed.swap(false, Ordering::Relaxed) {
                return;
            }
        }
    }

    /// Whether watching has begun just now. None if it cannot. This blocks.
    fn start(&self) -> Option<bool> {
        let mut watcher = self.watcher.lock();
        let identity = toolbay_os::identity(&self.folder);
        watcher.take_if(|(watched, _)| Some(*watched) != identity);
        if watcher.is_some() {
            return Some(false);
        }
        let (signal, folder) = (self.signal.clone(), self.folder.clone());
        let hear = move |event: notify::Result<Event>| {
            // A plugin's own scratch work must not have it called again.
            let is_hidden = |path: &PathBuf| {
                path.strip_prefix(&folder).is_ok_and(|rest| {
                    rest.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
                })
            };
            if !event
                .is_ok_and(|event| !event.paths.is_empty() && event.paths.iter().all(is_hidden))
            {
                signal.has_changed.store(true, Ordering::Relaxed);
                signal.woken.notify_one();
            }
        };
        // Not accesses: the plugin itself reads everything.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut started = RecommendedWatcher::new(hear, config).ok()?;
        started.watch(&self.folder, RecursiveMode::Recursive).ok()?;
        *watcher = Some((identity?, started));
        Some(true)
    }
}
