//! At most so many calls in any minute.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const MINUTE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Rate(Mutex<VecDeque<Instant>>);

impl Rate {
    /// Counts a call, or says when there will be room for one.
    pub fn take(&self, per_minute: NonZeroUsize) -> Result<(), Instant> {
        self.take_at(Instant::now(), per_minute)
    }

    fn take_at(&self, now: Instant, per_minute: NonZeroUsize) -> Result<(), Instant> {
        let mut calls = self.0.lock();
        calls.retain(|call| *call + MINUTE > now);
        match calls.len().checked_sub(per_minute.get()) {
            Some(oldest_in_the_way) => Err(calls[oldest_in_the_way] + MINUTE),
            None => {
                calls.push_back(now);
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_waits_until_the_oldest_is_a_minute_old() {
        let (rate, start) = (Rate::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let results =
            [0, 20, 30, 60, 61].map(|seconds| rate.take_at(at(seconds), 2.try_into().unwrap()));
        assert_eq!(results, [Ok(()), Ok(()), Err(at(60)), Ok(()), Err(at(80))]);
    }
}
