//! Capsules: for each app, what it is for, where it starts and how it is tested.
//!
//! A [`Job`] builds one through the capsule plugin, and never waits for a model. If the plugin asks
//! for a summary that is not known, the queue gets it when the rate allows, and has the capsule
//! built again. A capsule is served only under the same persona and settings that it was built under.

mod activity;
mod capsule;
mod capsule_file;
mod deferred;
mod job;
mod queue;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::task::AbortOnDropHandle;
use toolbay_search::ancestors;

pub(crate) use self::capsule::Capsule;
pub(crate) use self::job::{Job, Reason};
pub(crate) use self::queue::start_queue;
use crate::model::Question;

/// An app that never stops changing still gets a new capsule this often.
const LONGEST_BURST: Duration = Duration::from_secs(60);

/// The capsules of one workspace.
#[derive(Default)]
pub(crate) struct Capsules {
    shared: Arc<Shared>,
    queue: OnceLock<AbortOnDropHandle<()>>,
}

#[derive(Default)]
struct Shared {
    /// By relative folder.
    slots: Mutex<HashMap<String, Arc<Slot>>>,
    /// Folders that get a capsule for being worked in.
    promoted: Mutex<Vec<String>>,
    /// Has the queue look at every app.
    woken: Notify,
    /// Has it look at when the next burst ends.
    touched: Notify,
}

/// One app's place.
#[derive(Default)]
struct Slot {
    /// Held while its capsule is checked or built.
    built: tokio::sync::Mutex<Option<Arc<capsule::Stored>>>,
    /// When its files started to change, and when they last did.
    burst: Mutex<Option<(Instant, Instant)>>,
    /// When a tool last wanted it.
    asked: Mutex<Option<Instant>>,
    /// What the plugin wanted to ask a model, with the digest of the input that it is from.
    question: Mutex<Option<(Arc<Question>, String)>>,
}

impl Capsules {
    pub fn wake(&self) {
        self.shared.woken.notify_one();
    }

    /// Hears of changed paths.
    pub fn listener(&self) -> impl Fn(&[String]) + Send + Sync + use<> {
        let shared = self.shared.clone();
        move |paths| {
            let (now, mut slots) = (Instant::now(), shared.slots.lock());
            // The root's burst has new apps found.
            slots.entry(String::new()).or_default();
            for slot in
                paths.iter().flat_map(|path| ancestors(path)).filter_map(|folder| slots.get(folder))
            {
                let mut burst = slot.burst.lock();
                if burst.is_none() {
                    shared.touched.notify_one();
                }
                burst.get_or_insert((now, now)).1 = now;
            }
        }
    }

    pub fn promoted(&self) -> Vec<String> {
        self.shared.promoted.lock().clone()
    }

    fn slot(&self, app: &str) -> Arc<Slot> {
        self.shared.slots.lock().entry(app.to_owned()).or_default().clone()
    }
}

impl Slot {
    /// When its files will have been left alone for long enough, if they have changed.
    fn settles_at(&self, debounce: Duration) -> Option<Instant> {
        self.burst
            .lock()
            .map(|(first, last)| (last + debounce).min(first + LONGEST_BURST.max(debounce)))
    }

    fn is_changing(&self, debounce: Duration) -> bool {
        self.settles_at(debounce).is_some_and(|settled| settled > Instant::now())
    }
}

/// Bounds the capsules that are built at once, over all workspaces.
#[derive(Default)]
pub(crate) struct Concurrency(Mutex<Option<(NonZeroUsize, Arc<Semaphore>)>>);

impl Concurrency {
    async fn enter(&self, limit: NonZeroUsize) -> Option<OwnedSemaphorePermit> {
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
