//! An instance that is made ahead of its call. Filling Python's table of functions takes longer than
//! most scripts do.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{Mutex, OwnedMutexGuard};
use wasmtime::Store;

use crate::guest::Guest;
use crate::pool::{PoolPermit, Queue, Share};
use crate::{Plugin, Slot};

/// Past this wait for the spare, a call makes an instance of its own.
const PATIENCE: Duration = Duration::from_millis(3);

/// A plugin that keeps one instance ready for a tool's call. Each is still used only once.
pub struct WithSpare {
    plugin: Arc<Plugin>,
    /// It is locked while the next one is made.
    spare: Arc<Mutex<Option<Spare>>>,
}

/// It has run no export, and has no authority.
struct Spare {
    store: Store<Guest>,
    _room: PoolPermit,
}

impl WithSpare {
    /// The first spare is made after the first call has begun.
    pub fn new(plugin: Arc<Plugin>) -> Self {
        Self { plugin, spare: Arc::default() }
    }

    /// As [`Plugin::reserve`], for a slot that is used with [`Slot::call`].
    pub async fn reserve(&self, share: Arc<Share>, queue: Queue) -> Slot {
        let mut slot = self.plugin.reserve(share, queue).await;
        if let Ok(mut place) = tokio::time::timeout(PATIENCE, self.spare.clone().lock_owned()).await
        {
            slot.prepared = place.take().map(|spare| spare.store);
            // On another thread, so that it does not delay this call.
            let plugin = self.plugin.clone();
            tokio::task::spawn_blocking(move || Handle::current().block_on(refill(&plugin, place)));
        }
        slot
    }
}

async fn refill(plugin: &Plugin, mut place: OwnedMutexGuard<Option<Spare>>) {
    let Some(room) = plugin.sandbox.pool.try_reserve_one() else { return };
    let mut store = Guest::spare_store(&plugin.sandbox.engine);
    if let Ok(instance) = plugin.adapter.instantiate(&mut store).await {
        store.data_mut().instance = Some(instance);
        *place = Some(Spare { store, _room: room });
    }
}
