//! The clock that makes running guests yield, so that they can be timed out and cancelled.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(2);
/// Ticking on for a moment spares a burst of calls the cost of waking the thread.
const IDLE_TICKS: u32 = 25;

/// Advances the engine's epoch while any guest runs, and sleeps otherwise.
pub(crate) struct Ticker {
    /// Each running guest holds a clone.
    running: Arc<()>,
    thread: Thread,
}

impl Ticker {
    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let running = Arc::new(());
        let watched = Arc::downgrade(&running);
        let thread = thread::Builder::new().name("epoch".into()).spawn(move || {
            let mut idle = 0;
            while let holders @ 1.. = watched.strong_count() {
                idle = if holders > 1 { 0 } else { idle + 1 };
                if idle > IDLE_TICKS {
                    thread::park();
                    idle = 0;
                }
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        })?;
        Ok(Self { running, thread: thread.thread().clone() })
    }

    /// Keeps the clock going until the returned value is dropped.
    pub fn keep_ticking(&self) -> impl Send + use<> {
        let running = self.running.clone();
        self.thread.unpark();
        running
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.thread.unpark();
    }
}
