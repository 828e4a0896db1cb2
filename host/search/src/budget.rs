//! One budget of threads for all background work, shared out in turns of equal time.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

const TURN: Duration = Duration::from_millis(50);
/// A thread that is stuck on one slow or hung file stops counting after this, so others go on.
const LEASE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Budget {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    threads: usize,
    /// Turns are given in the order of their tickets.
    next_ticket: u64,
    now_serving: u64,
    /// The tickets that have a turn, with its start. The oldest is first.
    running: Vec<(u64, Instant)>,
}

/// One thread's right to work, until it is dropped.
struct Turn<'a> {
    budget: &'a Budget,
    ticket: u64,
    started: Instant,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.budget.queue.lock().running.retain(|(ticket, _)| *ticket != self.ticket);
        self.budget.changed.notify_all();
    }
}

impl Budget {
    pub fn threads(&self) -> usize {
        self.queue.lock().threads
    }

    pub fn set_threads(&self, threads: usize) {
        self.queue.lock().threads = threads;
        self.changed.notify_all();
    }

    /// Yields small pieces of work, each while the calling thread has a turn.
    pub fn in_turns<T>(&self, work: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        let mut turn: Option<Turn<'_>> = None;
        work.inspect(move |_| {
            turn.take_if(|turn| turn.started.elapsed() >= TURN);
            turn.get_or_insert_with(|| self.wait_for_turn());
        })
    }

    fn wait_for_turn(&self) -> Turn<'_> {
        let mut queue = self.queue.lock();
        let ticket = queue.next_ticket;
        queue.next_ticket += 1;
        loop {
            let now = Instant::now();
            queue.running.retain(|(_, started)| now < *started + LEASE);
            if ticket == queue.now_serving && queue.running.len() < queue.threads {
                queue.now_serving += 1;
                queue.running.push((ticket, now));
                self.changed.notify_all();
                return Turn { budget: self, ticket, started: now };
            }
            let oldest = queue.running.first().map_or(now, |(_, started)| *started);
            self.changed.wait_until(&mut queue, oldest + LEASE);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    fn budget(threads: usize) -> Budget {
        let budget = Budget::default();
        budget.set_threads(threads);
        budget
    }

    #[test]
    fn work_waits_for_a_thread_but_not_for_one_that_hangs() {
        let budget = budget(2);
        let hung = [budget.wait_for_turn(), budget.wait_for_turn()];
        let third = budget.wait_for_turn();
        assert!(third.started >= hung[0].started + LEASE);
    }

    #[test]
    fn slow_pieces_get_no_more_time_than_quick_ones() {
        let (budget, slow_pieces) = (budget(1), Mutex::new(Some(0)));
        thread::scope(|scope| {
            let count = || slow_pieces.lock().as_mut().map(|count| *count += 1);
            let slow = std::iter::from_fn(count);
            scope.spawn(|| budget.in_turns(slow).for_each(|()| thread::sleep(TURN)));
            assert_eq!(budget.in_turns(0..10_000).count(), 10_000);
            assert!(slow_pieces.lock().take() < Some(100));
        });
    }
}
