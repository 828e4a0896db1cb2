//! The daemon's part in handing a session over to the next daemon.
//!
//! It sends a [`RECEIPT`] before it acts on a request, and takes no message once it is stopping.
//! What it has taken is still answered. The relay sends the rest to the next daemon.

use std::pin::Pin;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, CustomNotification, ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::protocol::{RECEIPT, needs_receipt};

type Sending<Error> = Pin<Box<dyn Future<Output = Result<(), Error>> + Send>>;

pub(crate) struct Handover<T: Transport<RoleServer>> {
    inner: T,
    shutdown: CancellationToken,
    /// A request whose receipt is on its way. rmcp drops `receive` whenever it has other work.
    held: Option<(ClientJsonRpcMessage, Sending<T::Error>)>,
}

impl<T: Transport<RoleServer>> Handover<T> {
    pub fn new(inner: T, shutdown: &CancellationToken) -> Self {
        Self { inner, shutdown: shutdown.clone(), held: None }
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Handover<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if self.held.is_none() {
            let message = self.shutdown.run_until_cancelled(self.inner.receive()).await??;
            let Some(receipt) = receipt_for(&message) else { return Some(message) };
            self.held = Some((message, Box::pin(self.inner.send(receipt))));
        }
        let sent = self.held.as_mut()?.1.as_mut().await;
        self.held.take().filter(|_| sent.is_ok()).map(|(message, _)| message)
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        // An unfinished receipt has its turn at the stream before all else.
        self.held = None;
        self.inner.close().await
    }
}

fn receipt_for(message: &ClientJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
    let ClientJsonRpcMessage::Request(request) = message else { return None };
    needs_receipt(request.request.method()).then(|| {
        let receipt = CustomNotification::new(RECEIPT, Some(json!({ "requestId": request.id })));
        ServerJsonRpcMessage::notification(ServerNotification::CustomNotification(receipt))
    })
}
