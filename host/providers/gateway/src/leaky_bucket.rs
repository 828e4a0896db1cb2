//! Slowing down a server that floods.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// What each message costs: 2,000 a second pass, or 8 MiB.
const PER_MESSAGE: Duration = Duration::from_micros(500);
const PER_KIB: Duration = Duration::from_micros(125);
const BURST: Duration = Duration::from_secs(1);

/// Limits the rate of what nobody has asked for.
pub(crate) struct LeakyBucket {
    empty_at: Instant,
}

impl LeakyBucket {
    pub fn new() -> Self {
        Self { empty_at: Instant::now() }
    }

    pub fn count(&mut self, bytes: usize) {
        let cost = PER_MESSAGE + PER_KIB * (bytes >> 10) as u32;
        self.empty_at = self.empty_at.max(Instant::now()) + cost;
    }

    /// Waits until more may be read.
    pub async fn wait(&self) {
        if self.empty_at > Instant::now() + BURST {
            sleep_until(self.empty_at - BURST).await;
        }
    }
}
