//! Slowing down a client that sends faster than it is answered, or than it reads.
//!
//! rmcp starts a task for each request as soon as it can read one. This reads only a little ahead
//! of the answers, and the full socket then blocks the client.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tokio_util::io::InspectReader;

use super::request_ids::RequestIds;

/// How many unanswered requests are read while answers keep coming.
const READ_AHEAD: usize = 32;
/// How many while they are all stuck. It is more than a workspace accepts, so that the client is
/// refused, and its cancellations are still read.
const MAX_UNANSWERED: usize = 2048;
const MAX_UNANSWERED_BYTES: usize = 16 << 20;
const MAX_UNSENT: usize = 16;

#[derive(Clone, Copy, Default)]
struct Load {
    unanswered: usize,
    unanswered_bytes: usize,
    /// Messages that wait for the client to read.
    unsent: usize,
}

/// Counts towards a connection's load until it is dropped.
struct Counted(watch::Sender<Load>, Load);

impl Counted {
    fn new(total: &watch::Sender<Load>, own: Load) -> Self {
        total.send_modify(|total| {
            total.unanswered += own.unanswered;
            total.unanswered_bytes += own.unanswered_bytes;
            total.unsent += own.unsent;
        });
        Self(total.clone(), own)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.send_modify(|total| {
            total.unanswered -= self.1.unanswered;
            total.unanswered_bytes -= self.1.unanswered_bytes;
            total.unsent -= self.1.unsent;
        });
    }
}

struct Throttled<T> {
    inner: T,
    ids: RequestIds,
    load: watch::Sender<Load>,
    /// Since the last message.
    bytes_read: Arc<AtomicUsize>,
    /// How many requests may be unanswered at present.
    window: usize,
    paused_at: Option<Instant>,
}

/// MCP as lines on a stream.
pub(crate) fn throttled(
    reader: impl AsyncRead + Send + Unpin + 'static,
    writer: impl AsyncWrite + Send + Unpin + 'static,
) -> impl Transport<RoleServer, Error = io::Error> {
    let bytes_read = Arc::new(AtomicUsize::new(0));
    let counter = bytes_read.clone();
    let reader = InspectReader::new(reader, move |bytes| {
        _ = counter.fetch_add(bytes.len(), Ordering::Relaxed)
    });
    let inner = AsyncRwTransport::new_server(reader, writer);
    Throttled {
        inner,
        ids: RequestIds::new(),
        load: watch::Sender::default(),
        bytes_read,
        window: READ_AHEAD,
        paused_at: None,
    }
}

impl<T> Throttled<T> {
    /// rmcp drops this future whenever it has something else to do, so the state is in `self`.
    async fn wait_for_room(&mut self) {
        let mut loads = self.load.subscribe();
        loop {
            let Load { unanswered, unanswered_bytes, unsent } = *loads.borrow_and_update();
            self.window = self.window.min(READ_AHEAD.max(2 * unanswered + 1));
            let is_flowing = unsent < MAX_UNSENT && unanswered_bytes < MAX_UNANSWERED_BYTES;
            if is_flowing && unanswered < self.window {
                self.paused_at = None;
                return;
            }
            // Slow calls must not keep out a quick one, or a cancellation. So the window doubles
            // when no answer has come for a millisecond for each request in it.
            let may_widen = is_flowing && unsent == 0 && self.window < MAX_UNANSWERED;
            let paused_at = *self.paused_at.get_or_insert_with(Instant::now);
            let stuck_at = paused_at + Duration::from_millis(self.window as u64);
            tokio::select! {
                _ = loads.changed() => {}
                () = sleep_until(stuck_at), if may_widen => self.window = MAX_UNANSWERED.min(2 * self.window),
            }
        }
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Throttled<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let counted = Counted::new(&self.load, Load { unsent: 1, ..Load::default() });
        self.ids.to_client(&mut message);
        let sending = self.inner.send(message);
        async move {
            let _counted = counted;
            sending.await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.wait_for_room().await;
        let mut message = self.inner.receive().await?;
        self.ids.to_rmcp(&mut message);
        let unanswered_bytes = self.bytes_read.swap(0, Ordering::Relaxed);
        let extensions = match &mut message {
            ClientJsonRpcMessage::Request(request) => request.request.extensions_mut(),
            ClientJsonRpcMessage::Notification(note) => note.notification.extensions_mut(),
            _ => return Some(message),
        };
        // rmcp keeps a message's extensions for as long as its handler runs.
        let load = Load { unanswered: 1, unanswered_bytes, unsent: 0 };
        extensions.insert(Arc::new(Counted::new(&self.load, load)));
        Some(message)
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
