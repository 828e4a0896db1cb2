//! Noticing that a task has waited.

use std::future::poll_fn;
use std::pin::pin;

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
