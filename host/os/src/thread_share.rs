//! Keeping blocking work off the async runtime, and bounding the threads that one folder can take.
//!
//! A thread that waits for a hung file cannot be stopped. So each workspace has a share of threads,
//! and once those are stuck, only its own work waits.

use std::collections::BTreeMap;
use std::future::pending;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

const THREADS: usize = 16;
const RESERVED_THREADS: usize = 4;

tokio::task_local! {
    static SHARE: ThreadShare;
}

/// The threads that may block for one folder.
#[derive(Clone)]
pub struct ThreadShare(Arc<Semaphores>);

struct Semaphores {
    ordinary: Arc<Semaphore>,
    reserved: Arc<Semaphore>,
}

impl ThreadShare {
    /// The one share of a folder. It outlives a workspace for as long as one of its threads runs.
    pub fn of(folder: &Path) -> Self {
        static SHARES: Mutex<BTreeMap<PathBuf, Weak<Semaphores>>> = Mutex::new(BTreeMap::new());
        let mut shares = SHARES.lock();
        Self(shares.get(folder).and_then(Weak::upgrade).unwrap_or_else(|| {
            let [ordinary, reserved] =
                [THREADS, RESERVED_THREADS].map(|n| Semaphore::new(n).into());
            let share = Arc::new(Semaphores { ordinary, reserved });
            shares.retain(|_, share| share.strong_count() > 0);
            shares.insert(folder.to_owned(), Arc::downgrade(&share));
            share
        }))
    }

    /// Counts a future's [`blocking`] work against this share. Tasks that it spawns do not count.
    pub fn scope<F: Future>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        SHARE.scope(self.clone(), future)
    }

    /// [`blocking`], on one of this share's threads.
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        run_on(Some(self.clone()), |share| &share.ordinary, work).await
    }

    /// The same on one of a few other threads, for a brief look that must not queue behind the rest.
    pub async fn run_with_priority<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        run_on(Some(self.clone()), |share| &share.reserved, work).await
    }
}

/// Runs file or process work on a thread that may block. Within a [`ThreadShare::scope`], it first
/// waits for one of that share's. Once it has started, it finishes even if the future is dropped.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    run_on(SHARE.try_get().ok(), |share| &share.ordinary, work).await
}

/// The same for a task that holds a lock which other workspaces wait for. It does not queue behind
/// its workspace's other work.
pub async fn blocking_with_priority<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    run_on(SHARE.try_get().ok(), |share| &share.reserved, work).await
}

async fn run_on<T: Send + 'static>(
    share: Option<ThreadShare>,
    threads: fn(&Semaphores) -> &Arc<Semaphore>,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let permit = match &share {
        Some(share) => threads(&share.0).clone().acquire_owned().await.ok(),
        None => None,
    };
    let counted = move || {
        let _held = (share, permit);
        work()
    };
    match tokio::task::spawn_blocking(counted).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this future too.
        Err(_) => pending().await,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::time::Duration;

    use tokio::time::timeout;

    use super::*;

    #[tokio::test]
    async fn cancelled_work_on_a_hung_folder_keeps_no_more_threads_than_its_share() {
        static DRIVE: Mutex<()> = Mutex::new(());
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        std::mem::forget(DRIVE.lock());
        let hang = || {
            STARTED.fetch_add(1, SeqCst);
            DRIVE.try_lock_for(Duration::from_secs(3)).is_some()
        };
        for _ in 0..100 {
            let call = ThreadShare::of("hung".as_ref()).scope(blocking(hang));
            assert!(timeout(Duration::from_millis(1), call).await.is_err());
        }
        assert!(STARTED.load(SeqCst) <= THREADS);
        assert_eq!(ThreadShare::of("other".as_ref()).run(|| 1).await, 1);
    }
}
