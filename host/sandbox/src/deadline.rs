//! Running a guest against its deadline, which stands still while a question is open.

use std::future::poll_fn;
use std::ops::ControlFlow;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::Call;
use crate::epoch::Ticker;
use crate::pool::PoolPermit;

/// None if the guest has run for longer than `time_left`.
///
/// While the guest, or a call that it has made, waits for an answer, its slot is free for others.
/// It goes on only once it has its instances back, and the gate has allowed it again.
pub(crate) async fn run_in_time<T>(
    guest: impl Future<Output = T>,
    mut time_left: Duration,
    permit: &mut PoolPermit,
    ticker: &Ticker,
    call: Option<&Call>,
) -> Option<T> {
    let (mut guest, mut is_resuming) = (pin!(guest), false);
    let mut waiting = call.and_then(|call| call.waiting.clone());
    loop {
        let started = Instant::now();
        let until_it_asks = async {
            if let Some(call) = call.filter(|_| is_resuming) {
                permit.fill().await;
                call.authority.renew().await;
            }
            let _ticking = ticker.keep_ticking();
            // A question can only arise within a poll of the guest, so this needs no wake-up.
            poll_fn(|context| match guest.as_mut().poll(context) {
                Poll::Ready(output) => Poll::Ready(ControlFlow::Break(output)),
                Poll::Pending => {
                    let instances = waiting.as_ref().and_then(|waiting| *waiting.borrow());
                    instances
                        .map_or(Poll::Pending, |count| Poll::Ready(ControlFlow::Continue(count)))
                }
            })
            .await
        };
        // Epochs make a busy guest yield; the timeout also ends one that waits in the host.
        match timeout(time_left, until_it_asks).await.ok()? {
            ControlFlow::Break(output) => return Some(output),
            ControlFlow::Continue(instances) => permit.keep_only(instances.into()),
        }
        (time_left, is_resuming) = (time_left.saturating_sub(started.elapsed()), true);
        let _ = waiting.as_mut()?.wait_for(Option::is_none).await;
    }
}
