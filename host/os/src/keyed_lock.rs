//! A semaphore or a mutex for each key.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A fair, async semaphore for each key. A key takes memory only while a task holds or awaits it.
pub struct KeyedSemaphore<Key, const PERMITS: usize>(Mutex<BTreeMap<Key, Weak<Semaphore>>>);

/// The same, for one task at a time.
pub type KeyedMutex<Key> = KeyedSemaphore<Key, 1>;

/// Gives its permit back when it is dropped.
#[must_use]
pub struct KeyGuard {
    _permit: Option<OwnedSemaphorePermit>,
}

impl<Key: Ord, const PERMITS: usize> KeyedSemaphore<Key, PERMITS> {
    /// With no key taken.
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Waits for one of a key's permits.
    pub async fn lock(&self, key: Key) -> KeyGuard {
        let semaphore = {
            let mut semaphores = self.0.lock();
            semaphores.retain(|_, semaphore| semaphore.strong_count() > 0);
            let slot = semaphores.entry(key).or_default();
            let semaphore = slot.upgrade().unwrap_or_else(|| Semaphore::new(PERMITS).into());
            *slot = Arc::downgrade(&semaphore);
            semaphore
        };
        // It is never closed.
        KeyGuard { _permit: semaphore.acquire_owned().await.ok() }
    }
}

impl<Key: Ord, const PERMITS: usize> Default for KeyedSemaphore<Key, PERMITS> {
    fn default() -> Self {
        Self::new()
    }
}
