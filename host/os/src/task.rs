//! Keeping blocking work off the async runtime, and noticing that a task has waited.

use std::future::{pending, poll_fn};
use std::pin::pin;

/// Runs file or process work on a thread that may block. It finishes even if the future is dropped.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this future too.
        Err(_) => pending().await,
    }
}

/// Returns a future's output, and whether the task had to wait for it.
pub async fn detect_wait<F: Future>(future: F) -> (F::Output, bool) {
    let (mut future, mut has_waited) = (pin!(future), false);
    let output = poll_fn(|context| {
        let poll = future.as_mut().poll(context);
        has_waited |= poll.is_pending();
        poll
    })
    .await;
    (output, has_waited)
}
