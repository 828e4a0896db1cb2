//! What is kept for each app of a workspace: its capsule, and when its files last changed.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use toolbay_llm::Question;
use toolbay_search::ancestors;

use crate::capsules::capsule::Stored;

/// An app that never stops changing still gets a new capsule this often.
const LONGEST_BURST: Duration = Duration::from_secs(60);

/// The capsules of one workspace.
#[derive(Default)]
pub(crate) struct AppEntries {
    /// By relative folder.
    pub by_app: Mutex<HashMap<String, Arc<AppEntry>>>,
    /// Folders that get a capsule for being worked in.
    pub promoted: Mutex<Vec<String>>,
    /// Wakes the queue to look at every app.
    pub pass_wanted: Notify,
    /// Wakes the queue to recompute its debounce deadline.
    pub burst_began: Notify,
    pub builds: Concurrency,
}

/// One app's capsule, and what decides when it is built again.
#[derive(Default)]
pub(crate) struct AppEntry {
    /// Held while its capsule is checked or built.
    pub built: tokio::sync::Mutex<Option<Arc<Stored>>>,
    /// When its files started to change, and when they last did.
    pub burst: Mutex<Option<(Instant, Instant)>>,
    /// When a tool last wanted it.
    pub asked: Mutex<Option<Instant>>,
    /// What the plugin wanted to ask a model, with the digest of the input that it is from.
    pub question: Mutex<Option<(Arc<Question>, String)>>,
}

impl AppEntries {
    /// Hears of relative paths that have changed.
    pub fn note_changes(&self, paths: &[String]) {
        let (now, mut entries) = (Instant::now(), self.by_app.lock());
        // Once the root's changes have settled, the queue looks for new apps.
        entries.entry(String::new()).or_default();
        for entry in
            paths.iter().flat_map(|path| ancestors(path)).filter_map(|folder| entries.get(folder))
        {
            let mut burst = entry.burst.lock();
            if burst.is_none() {
                self.burst_began.notify_one();
            }
            burst.get_or_insert((now, now)).1 = now;
        }
    }

    pub fn promoted(&self) -> Vec<String> {
        self.promoted.lock().clone()
    }

    pub fn entry(&self, app: &str) -> Arc<AppEntry> {
        self.by_app.lock().entry(app.to_owned()).or_default().clone()
    }
}

impl AppEntry {
    /// When its files will have been left alone for long enough, if they have changed.
    pub fn settles_at(&self, debounce: Duration) -> Option<Instant> {
        self.burst
            .lock()
            .map(|(first, last)| (last + debounce).min(first + LONGEST_BURST.max(debounce)))
    }

    pub fn is_changing(&self, debounce: Duration) -> bool {
        self.settles_at(debounce).is_some_and(|settled| settled > Instant::now())
    }
}

/// Bounds the capsules that are built at once.
#[derive(Default)]
pub(crate) struct Concurrency(Mutex<Option<(NonZeroUsize, Arc<Semaphore>)>>);

impl Concurrency {
    pub async fn acquire(&self, limit: NonZeroUsize) -> Option<OwnedSemaphorePermit> {
        let semaphore = {
            let mut current = self.0.lock();
            current.take_if(|(made_for, _)| *made_for != limit);
            current
                .get_or_insert_with(|| (limit, Semaphore::new(limit.get().min(64)).into()))
                .1
                .clone()
        };
        semaphore.acquire_owned().await.ok()
    }
}
