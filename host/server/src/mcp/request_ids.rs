//! Ids for the daemon's own requests that no other daemon uses.
//!
//! A relay outlives its daemon, and rmcp counts each connection's requests from zero. The user's yes
//! to a question of the last daemon would thus answer another question of the next.

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerNotification};
use uuid::Uuid;

pub(super) struct RequestIds {
    prefix: String,
}

impl RequestIds {
    pub fn new() -> Self {
        Self { prefix: format!("{:08x}-", Uuid::new_v4().as_fields().0) }
    }

    /// Puts the client's form of an id in place of rmcp's.
    pub fn to_client(&self, message: &mut ServerJsonRpcMessage) {
        let id = match message {
            ServerJsonRpcMessage::Request(request) => Some(&mut request.id),
            ServerJsonRpcMessage::Notification(sent) => match &mut sent.notification {
                ServerNotification::CancelledNotification(cancelled) => {
                    cancelled.params.request_id.as_mut()
                }
                _ => None,
            },
            _ => None,
        };
        if let Some(id) = id {
            *id = RequestId::String(format!("{}{id}", self.prefix).into());
        }
    }

    /// The reverse. An answer to another daemon gets an id that rmcp never uses.
    pub fn to_rmcp(&self, message: &mut ClientJsonRpcMessage) {
        let id = match message {
            ClientJsonRpcMessage::Response(response) => Some(&mut response.id),
            ClientJsonRpcMessage::Error(error) => error.id.as_mut(),
            _ => None,
        };
        if let Some(id) = id {
            let own =
                id.to_string().strip_prefix(&self.prefix).and_then(|count| count.parse().ok());
            *id = RequestId::Number(own.unwrap_or(-1));
        }
    }
}
