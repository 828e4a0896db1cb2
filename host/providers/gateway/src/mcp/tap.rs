//! Watching a server's messages on their way to rmcp.
//!
//! rmcp would start a task for each notification and each request. Progress could then arrive after
//! its result, and a flood would have no bound.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, GetExtensions, GetMeta, JsonRpcMessage, ServerJsonRpcMessage,
    ServerNotification,
};
use rmcp::transport::Transport;
use tokio::time::Instant;

use super::inbound::{CallLink, Inbound};
use crate::leaky_bucket::LeakyBucket;

/// Of a server's own requests, how many may await their answers.
const MAX_OPEN_REQUESTS: usize = 256;

pub(super) struct Tap<Inner> {
    inner: Inner,
    inbound: Arc<Inbound>,
    bucket: LeakyBucket,
    open_requests: Arc<AtomicUsize>,
    awaited_answers: usize,
}

impl<Inner> Tap<Inner> {
    pub fn new(inner: Inner, inbound: Arc<Inbound>) -> Self {
        Self {
            inner,
            inbound,
            bucket: LeakyBucket::new(),
            open_requests: Arc::default(),
            awaited_answers: 0,
        }
    }
}

impl<Inner: Transport<RoleClient>> Transport<RoleClient> for Tap<Inner> {
    type Error = Inner::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        if matches!(message, JsonRpcMessage::Request(_)) {
            self.awaited_answers += 1;
            self.inbound.silent_since.lock().get_or_insert_with(Instant::now);
        }
        // Here the request has its token, and the server cannot have answered yet.
        if let JsonRpcMessage::Request(call) = &message
            && let Some(link) = call.request.extensions().get::<Weak<CallLink>>()
        {
            let token = call.request.get_meta().get_progress_token();
            self.inbound.register(call.id.clone(), token, link.clone());
        }
        let is_answer = matches!(message, JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_));
        let (sending, open_requests) = (self.inner.send(message), self.open_requests.clone());
        async move {
            let sent = sending.await;
            open_requests.fetch_sub(is_answer.into(), Ordering::Relaxed);
            sent
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            self.bucket.wait().await;
            let Some(message) = self.inner.receive().await else { break };
            *self.inbound.silent_since.lock() = None;
            match &message {
                JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {
                    match self.awaited_answers.checked_sub(1) {
                        Some(left) => self.awaited_answers = left,
                        None => self.bucket.count(0),
                    }
                    return Some(message);
                }
                JsonRpcMessage::Request(_) => {
                    self.bucket.count(0);
                    if self.open_requests.fetch_add(1, Ordering::Relaxed) < MAX_OPEN_REQUESTS {
                        return Some(message);
                    }
                    self.inbound
                        .log
                        .add("toolbay: The server is stopped, for a flood of requests.");
                    break;
                }
                JsonRpcMessage::Notification(sent) => {
                    self.bucket.count(0);
                    match &sent.notification {
                        ServerNotification::SubscriptionsAcknowledgedNotification(_) => {
                            return Some(message);
                        }
                        other => self.inbound.hear(other),
                    }
                }
            }
        }
        self.inbound.closed.cancel();
        None
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.inbound.closed.cancel();
        self.inner.close().await
    }
}
