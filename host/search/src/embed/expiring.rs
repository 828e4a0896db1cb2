//! A large value that is dropped while nobody uses it.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::os;

/// The value, and when it was last used.
type Slot<T> = Mutex<Option<(T, Instant)>>;

pub(super) struct Expiring<T> {
    slot: Arc<Slot<T>>,
    /// None keeps the value for good.
    idle_limit: Option<Duration>,
}

impl<T: Send + 'static> Expiring<T> {
    pub fn new(idle_limit: Option<Duration>) -> Self {
        Self { slot: Arc::default(), idle_limit }
    }

    /// Lends the value to `work`, after making it if there is none.
    pub fn with<R, E>(
        &self,
        make: impl FnOnce() -> Result<T, E>,
        work: impl FnOnce(&mut T) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut slot = self.slot.lock();
        let (value, used_at) = match &mut *slot {
            Some(kept) => kept,
            empty => {
                let made = empty.insert((make()?, Instant::now()));
                self.drop_when_idle();
                made
            }
        };
        let result = work(value);
        *used_at = Instant::now();
        result
    }

    fn drop_when_idle(&self) {
        let Some(limit) = self.idle_limit else { return };
        let slot = Arc::downgrade(&self.slot);
        // Without a thread, the value only stays.
        let _ = thread::Builder::new().name("expire".into()).spawn(move || {
            while let Some(wait) = expire(&slot, limit) {
                thread::sleep(wait);
            }
            os::release_free_memory();
        });
    }
}

/// Drops the value if it has been idle for `limit`. Otherwise says how long that may still take.
fn expire<T>(slot: &Weak<Slot<T>>, limit: Duration) -> Option<Duration> {
    let slot = slot.upgrade()?;
    let mut slot = slot.lock();
    let left = limit.checked_sub(slot.as_ref()?.1.elapsed());
    if left.is_none() {
        *slot = None;
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_value_is_dropped_and_then_made_again() {
        let holders = Arc::new(());
        let expiring = Expiring::new(Some(Duration::from_millis(10)));
        for _ in 0..2 {
            let count =
                expiring.with(|| Ok(holders.clone()), |it| Ok::<_, ()>(Arc::strong_count(it)));
            assert_eq!(count, Ok(2));
            let deadline = Instant::now() + Duration::from_secs(30);
            while Arc::strong_count(&holders) > 1 {
                assert!(Instant::now() < deadline, "the value has stayed");
                thread::sleep(Duration::from_millis(1));
            }
        }
    }

    #[test]
    fn a_value_that_is_there_is_not_made_again() {
        let expiring = Expiring::new(None);
        let get = |made| expiring.with(|| Ok(made), |value| Ok::<_, ()>(*value));
        assert_eq!([get(1), get(2)], [Ok(1), Ok(1)]);
    }
}
