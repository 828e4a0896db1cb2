//! At most so many calls in any minute. Workspaces that had to wait are served in turn.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const MINUTE: Duration = Duration::from_secs(60);
/// How long room is kept for a workspace that does not come back for it.
const KEPT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Rate(Mutex<Calls>);

#[derive(Default)]
struct Calls {
    made: VecDeque<Instant>,
    /// In the order that they are served, each with when it was told to try again.
    waiting: Vec<(String, Instant)>,
}

impl Rate {
    /// Counts a call, or says when to try again.
    pub fn take(&self, workspace: &str, per_minute: NonZeroUsize) -> Result<(), Instant> {
        self.0.lock().take(workspace, per_minute.get(), Instant::now())
    }
}

impl Calls {
    fn take(&mut self, workspace: &str, per_minute: usize, now: Instant) -> Result<(), Instant> {
        let Self { made, waiting } = self;
        made.retain(|call| *call + MINUTE > now);
        waiting.retain(|(_, told)| *told + KEPT > now);
        let place = waiting.iter().position(|(name, _)| name == workspace);
        if made.len() + place.unwrap_or(waiting.len()) < per_minute {
            place.map(|place| waiting.remove(place));
            made.push_back(now);
            return Ok(());
        }
        let in_the_way = made.len().checked_sub(per_minute).map(|oldest| made[oldest] + MINUTE);
        let retry = in_the_way.unwrap_or(now + KEPT);
        match place {
            Some(place) => waiting[place].1 = retry,
            None => waiting.push((workspace.to_owned(), retry)),
        }
        Err(retry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_waits_until_the_oldest_is_a_minute_old() {
        let (mut calls, start) = (Calls::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let results = [0, 20, 30, 60, 61].map(|seconds| calls.take("a", 2, at(seconds)));
        assert_eq!(results, [Ok(()), Ok(()), Err(at(60)), Ok(()), Err(at(80))]);
    }

    #[test]
    fn a_workspace_that_asks_first_each_time_does_not_get_every_call() {
        let (mut calls, start) = (Calls::default(), Instant::now());
        let mut served = String::new();
        for minute in 0..4 {
            for workspace in ["a", "a", "b"] {
                if calls.take(workspace, 1, start + MINUTE * minute).is_ok() {
                    served += workspace;
                }
            }
        }
        assert_eq!(served, "aaba");
    }
}
