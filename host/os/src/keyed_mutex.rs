//! A mutex for each key.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use tokio::sync::{Mutex, OwnedMutexGuard};

/// A fair, async mutex for each key. A key takes memory only while a task holds or awaits its mutex.
pub struct KeyedMutex<Key>(parking_lot::Mutex<BTreeMap<Key, Weak<Mutex<()>>>>);

impl<Key: Ord> KeyedMutex<Key> {
    /// With no key locked.
    #[expect(clippy::new_without_default, reason = "it is for statics")]
    pub const fn new() -> Self {
        Self(parking_lot::Mutex::new(BTreeMap::new()))
    }

    /// Locks a key until the guard is dropped.
    pub async fn lock(&self, key: Key) -> OwnedMutexGuard<()> {
        let mutex = {
            let mut mutexes = self.0.lock();
            mutexes.retain(|_, mutex| mutex.strong_count() > 0);
            let slot = mutexes.entry(key).or_default();
            let mutex = slot.upgrade().unwrap_or_default();
            *slot = Arc::downgrade(&mutex);
            mutex
        };
        mutex.lock_owned().await
    }
}
