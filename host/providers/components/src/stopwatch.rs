//! The time that Python code takes for itself, without that of the tools that it calls.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// So that one which stands just short of its limit is not read in a busy loop.
const SHORTEST_SLEEP: Duration = Duration::from_millis(10);

pub(crate) struct Stopwatch(Mutex<State>);

struct State {
    counted: Duration,
    running_since: Option<Instant>,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self(Mutex::new(State { counted: Duration::ZERO, running_since: Some(Instant::now()) }))
    }

    fn elapsed(&self) -> Duration {
        let state = self.0.lock();
        state.counted + state.running_since.map(|since| since.elapsed()).unwrap_or_default()
    }

    /// Stands still until a future is done. A guest waits for only one at a time.
    pub async fn paused_for<T>(&self, future: impl Future<Output = T>) -> T {
        let counted = self.elapsed();
        *self.0.lock() = State { counted, running_since: None };
        let output = future.await;
        self.0.lock().running_since = Some(Instant::now());
        output
    }

    pub async fn reaches(&self, limit: Duration) {
        while let Some(left) = limit.checked_sub(self.elapsed()) {
            tokio::time::sleep(left.max(SHORTEST_SLEEP)).await;
        }
    }
}
