//! Sharing out the room for instances, and the processor, between workspaces.

use std::fs::File;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;
use toolbay_os::{KeyGuard, KeyedSemaphore};

use crate::Call;

/// How many instances exist at once, over all workspaces.
pub(crate) const INSTANCES: u32 = 512;
/// How many of them no workspace gets that has some already.
const RESERVED: u32 = 192;
/// How many calls may wait for one another, below the first.
pub const MAX_NESTING: u8 = 4;
/// How many calls one workspace has under way in each queue of a plugin.
const CALLS_PER_QUEUE: usize = 16;
/// With so many reads and writes that outlived their calls, a workspace opens no more files.
const MAX_STUCK_FILES: usize = 8;

/// Which of a plugin's queues a call waits in. Reads thus pass writes that wait for a lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Queue {
    /// A call that changes nothing.
    Read,
    /// A call that may change something.
    Write,
    /// A call that may call other tools. It reserves room for those too, so they cannot deadlock.
    Chain,
    /// A call within a chain, which does not wait.
    Nested,
    /// Reading a document, which calls in the other queues wait for.
    Extraction,
}

impl Queue {
    fn instances(self) -> u32 {
        match self {
            Self::Read | Self::Write | Self::Extraction => 1,
            Self::Chain => 1 + u32::from(MAX_NESTING),
            Self::Nested => 0,
        }
    }
}

/// What one workspace uses of the sandbox.
#[derive(Default)]
pub struct Share {
    /// It changes only under the pool's lock.
    instances: AtomicU32,
    /// By the plugin's address.
    queues: KeyedSemaphore<(usize, Queue), CALLS_PER_QUEUE>,
    /// Held by the one of its busy guests that is in the runtime's queue.
    processor: tokio::sync::Mutex<()>,
    /// Each with the call that opened it.
    files: Mutex<Vec<(Weak<File>, Weak<Call>)>>,
}

impl Share {
    /// Lets other tasks run. However many of its guests are busy, a workspace gets one turn in each
    /// of the runtime's rounds, and a guest that waits for something else takes none.
    pub(crate) async fn next_turn(self: Arc<Self>) {
        let _queued = self.processor.lock().await;
        tokio::task::yield_now().await;
    }

    /// Notes a file that a guest has opened. False if too many earlier ones hang.
    ///
    /// wasmtime reads and writes on threads of its own choosing, which keep the file until they end.
    pub(crate) fn admit_file(&self, file: &Arc<File>, call: &Arc<Call>) -> bool {
        let mut files = self.files.lock();
        files.retain(|(file, _)| file.strong_count() > 0);
        files.push((Arc::downgrade(file), Arc::downgrade(call)));
        files.iter().filter(|(_, call)| call.strong_count() == 0).count() < MAX_STUCK_FILES
    }
}

pub(crate) struct Pool {
    free: Mutex<u32>,
    released: Notify,
}

/// Room in the pool, until it is dropped.
pub(crate) struct PoolPermit {
    pool: Arc<Pool>,
    pub share: Arc<Share>,
    queue: Queue,
    instances: u32,
    queue_permit: Option<KeyGuard>,
}

impl Pool {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { free: Mutex::new(INSTANCES), released: Notify::new() })
    }

    /// `plugin` tells one plugin from another.
    pub async fn reserve(
        self: &Arc<Self>,
        share: Arc<Share>,
        plugin: usize,
        queue: Queue,
    ) -> PoolPermit {
        let pool = self.clone();
        let mut permit = PoolPermit { pool, share, queue, instances: 0, queue_permit: None };
        if queue != Queue::Nested {
            permit.queue_permit = Some(permit.share.queues.lock((plugin, queue)).await);
        }
        permit.fill().await;
        permit
    }

    /// Room for one instance that belongs to no workspace, if the pool is not short of it.
    pub fn try_reserve_one(self: &Arc<Self>) -> Option<PoolPermit> {
        let (pool, share, queue) = (self.clone(), Arc::default(), Queue::Read);
        let mut permit = PoolPermit { pool, share, queue, instances: 0, queue_permit: None };
        let is_plenty = *self.free.lock() > RESERVED;
        (is_plenty && permit.try_fill()).then_some(permit)
    }
}

impl PoolPermit {
    /// Waits for the instances that it lacks.
    ///
    /// A call that goes on after a question does not queue again: those in the queue may be waiting
    /// for the instances that it holds.
    pub async fn fill(&mut self) {
        let pool = self.pool.clone();
        loop {
            let released = pool.released.notified();
            if self.try_fill() {
                return;
            }
            released.await;
        }
    }

    /// Gives up its place in the queue, and all instances but so many.
    pub fn keep_only(&mut self, instances: u32) {
        self.queue_permit = None;
        let spare = self.instances.saturating_sub(instances);
        let mut free = self.pool.free.lock();
        *free += spare;
        self.instances -= spare;
        self.share.instances.fetch_sub(spare, Ordering::Relaxed);
        drop(free);
        self.pool.released.notify_waiters();
    }

    /// A workspace gets more only while it has less than would stay free, so busy ones even out.
    /// The last instances are for one that has no others, and for an extraction, which its calls
    /// wait for. A call that goes on after a question may take half of them.
    fn try_fill(&mut self) -> bool {
        let (mut free, lacking) = (self.pool.free.lock(), self.queue.instances() - self.instances);
        let held = self.share.instances.load(Ordering::Relaxed);
        let must_stay_free = if held == self.instances || self.queue == Queue::Extraction {
            0
        } else if self.instances > 0 {
            RESERVED / 2
        } else {
            held + RESERVED
        };
        let has_room = lacking == 0 || lacking + must_stay_free <= *free;
        if has_room {
            *free -= lacking;
            self.instances += lacking;
            self.share.instances.fetch_add(lacking, Ordering::Relaxed);
        }
        has_room
    }
}

impl Drop for PoolPermit {
    fn drop(&mut self) {
        self.keep_only(0);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn take_chain(pool: &Arc<Pool>, share: &Arc<Share>, plugin: usize) -> Option<PoolPermit> {
        tokio::task::unconstrained(pool.reserve(share.clone(), plugin, Queue::Chain)).now_or_never()
    }

    #[test]
    fn calls_that_are_all_answered_at_once_leave_room_for_another_workspace() {
        let (pool, share) = (Pool::new(), Arc::default());
        let ask = |_| {
            let mut permit = take_chain(&pool, &share, 0).unwrap();
            permit.keep_only(1);
            permit
        };
        let mut waiting: Vec<PoolPermit> = (0..128).map(ask).collect();
        let resumed = waiting.iter_mut().map(PoolPermit::try_fill).filter(|went_on| *went_on);

        assert!(resumed.count() > 60);
        assert!(take_chain(&pool, &Arc::default(), 0).is_some());
    }

    #[test]
    fn workspaces_that_take_all_they_can_leave_room_for_another() {
        let pool = Pool::new();
        let take = |share, plugin| take_chain(&pool, share, plugin);
        let greedy: Vec<Arc<Share>> = (0..20).map(|_| Arc::default()).collect();
        let asked = greedy.iter().flat_map(|share| (0..100).map(move |plugin| (share, plugin)));
        let held: Vec<PoolPermit> =
            asked.filter_map(|(share, plugin)| take(share, plugin)).collect();

        assert!(held.len() > 60 && take(&greedy[0], 0).is_none());
        assert!(take_chain(&pool, &Arc::default(), 0).is_some());
        drop(held);
        assert_eq!(*pool.free.lock(), INSTANCES);
    }
}
