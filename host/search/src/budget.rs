//! One budget of threads for all background work, whichever workspace it is for.

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct Budget {
    counts: Mutex<Counts>,
    changed: Condvar,
}

#[derive(Default)]
struct Counts {
    threads: usize,
    /// Work goes in the order of its tickets, so that a large workspace cannot starve a small one.
    tickets: usize,
    finished: usize,
    /// How many indexes are reading files. Embedding waits for them: they make results exist at all.
    urgent: usize,
}

/// Undoes a count when it is dropped, even in a panic.
struct Held<'a>(&'a Budget, fn(&mut Counts));

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.change(self.1);
    }
}

impl Budget {
    pub fn threads(&self) -> usize {
        self.counts.lock().threads
    }

    pub fn set_threads(&self, threads: usize) {
        self.change(|counts| counts.threads = threads);
    }

    /// Runs one small piece of work when its turn comes.
    pub fn spend<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut counts = self.counts.lock();
        let ticket = counts.tickets;
        counts.tickets += 1;
        self.changed.wait_while(&mut counts, |counts| ticket >= counts.finished + counts.threads);
        drop(counts);
        let _turn = Held(self, |counts| counts.finished += 1);
        work()
    }

    /// The same, once nothing urgent is going on.
    pub fn spend_at_leisure<T>(&self, work: impl FnOnce() -> T) -> T {
        self.changed.wait_while(&mut self.counts.lock(), |counts| counts.urgent > 0);
        self.spend(work)
    }

    /// Holds back leisurely work until the returned value is dropped.
    pub fn urgently(&self) -> impl Drop {
        self.change(|counts| counts.urgent += 1);
        Held(self, |counts| counts.urgent -= 1)
    }

    fn change(&self, change: impl FnOnce(&mut Counts)) {
        change(&mut self.counts.lock());
        self.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn no_more_work_runs_at_once_than_there_are_threads() {
        let budget = Budget::default();
        budget.set_threads(2);
        let (running, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
            std::thread::sleep(std::time::Duration::from_millis(2));
            running.fetch_sub(1, SeqCst);
        };
        std::thread::scope(|scope| {
            (0..6).for_each(|_| _ = scope.spawn(|| (0..10).for_each(|_| budget.spend(work))))
        });
        assert_eq!(most.into_inner(), 2);
    }
}
