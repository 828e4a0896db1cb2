//! Taking turns by key.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use tokio::sync::{Mutex, OwnedMutexGuard};

/// A lock for each key, which exists while someone holds it or waits. They get it in the order in which they ask.
pub struct Turns<Key>(parking_lot::Mutex<BTreeMap<Key, Weak<Mutex<()>>>>);

impl<Key: Ord> Turns<Key> {
    /// With nobody waiting.
    #[expect(clippy::new_without_default, reason = "it is for statics")]
    pub const fn new() -> Self {
        Self(parking_lot::Mutex::new(BTreeMap::new()))
    }

    /// The turn lasts until the guard is dropped.
    pub async fn take(&self, key: Key) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.0.lock();
            turns.retain(|_, turn| turn.strong_count() > 0);
            let slot = turns.entry(key).or_default();
            let turn = slot.upgrade().unwrap_or_default();
            *slot = Arc::downgrade(&turn);
            turn
        };
        turn.lock_owned().await
    }
}
