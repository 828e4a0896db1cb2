//! A session with a server.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    ClientRequest, GetExtensions, ProtocolVersion, ServerCapabilities, SubscriptionFilter,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, PeerRequestOptions, RequestHandle, RunningService,
    Subscription, serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::time::timeout;
use toolbay_net::root_cause;

use super::inbound::{CallLink, Handler, Inbound};
use super::tap::Tap;
use crate::error::Cause;

/// For a request that any working server answers at once.
const BRIEF: Duration = Duration::from_secs(3);
const MAX_SUBSCRIPTIONS: usize = 64;

pub(crate) struct Connection {
    service: RunningService<RoleClient, Handler>,
    pub inbound: Arc<Inbound>,
    pub capabilities: ServerCapabilities,
    pub instructions: Option<String>,
    is_stateless: bool,
    /// By URI, and under none for its lists. Before 2026-07-28 there is nothing to hold.
    subscriptions: Mutex<HashMap<Option<String>, Option<Subscription>>>,
}

/// A request that has been sent. The server is told if it is dropped before its answer has come.
pub(crate) struct Pending(Option<RequestHandle<RoleClient>>);

impl Connection {
    /// With `may_probe`, it first tries 2026-07-28. Some older servers end at that.
    pub async fn open(
        transport: impl Transport<RoleClient> + 'static,
        inbound: Arc<Inbound>,
        may_sample: bool,
        may_probe: bool,
    ) -> Result<Self, Cause> {
        let mut info = json!({
            "protocolVersion": ProtocolVersion::V_2025_11_25,
            "clientInfo": { "name": "toolbay", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": { "roots": {}, "elicitation": { "form": {} } },
        });
        if may_sample {
            info["capabilities"]["sampling"] = json!({});
        }
        let info = serde_json::from_value(info).map_err(Cause::not_started)?;
        let lifecycle = match may_probe {
            true => ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                legacy_version: None,
            },
            false => ClientLifecycleMode::Initialize,
        };
        let (handler, tap) =
            (Handler { inbound: inbound.clone(), info }, Tap::new(transport, inbound.clone()));
        let service = serve_client_with_lifecycle(handler, tap, lifecycle).await?;
        let server = service.peer_info().ok_or(Cause::EndedAtStart)?;
        let connection = Self {
            service,
            inbound,
            capabilities: server.capabilities.clone(),
            instructions: server.instructions.clone(),
            is_stateless: !server.protocol_version.has_initialize(),
            subscriptions: Mutex::default(),
        };
        if connection.is_stateless {
            let lists = json!({
                "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true,
            });
            connection.listen(None, lists).await;
        }
        Ok(connection)
    }

    pub async fn send(
        &self,
        method: &str,
        params: &Value,
        link: Option<&Arc<CallLink>>,
    ) -> Result<Pending, Cause> {
        let request = serde_json::from_value(json!({ "method": method, "params": params }));
        let mut request: ClientRequest = request.map_err(Cause::unusable)?;
        if let Some(link) = link {
            request.extensions_mut().insert(Arc::downgrade(link));
        }
        let options = PeerRequestOptions::no_options();
        Ok(Pending(Some(self.service.send_cancellable_request(request, options).await?)))
    }

    /// For a request that asks the user nothing. The caller sets the deadline.
    pub async fn request(&self, method: &str, params: &Value) -> Result<Value, Cause> {
        self.send(method, params, None).await?.result().await
    }

    /// Whether it still answers at all, if only with an error.
    pub async fn is_responsive(&self) -> bool {
        let method = if self.is_stateless { "server/discover" } else { "ping" };
        let answer = timeout(BRIEF, self.request(method, &json!({}))).await;
        matches!(answer, Ok(Ok(_) | Err(Cause::Rejected(_))))
    }

    /// Asks to hear when a resource changes, if the server offers that.
    pub async fn subscribe(&self, uri: &str) {
        let is_offered = self.capabilities.resources.as_ref().and_then(|offer| offer.subscribe);
        let (key, is_new) = {
            let (key, known) = (Some(uri.to_owned()), self.subscriptions.lock());
            let is_new = known.len() < MAX_SUBSCRIPTIONS && !known.contains_key(&key);
            (key, is_new)
        };
        if is_offered != Some(true) || !is_new {
            return;
        }
        if self.is_stateless {
            return self.listen(key, json!({ "resourceSubscriptions": [uri] })).await;
        }
        self.subscriptions.lock().insert(key, None);
        // Without it, clients only miss the updates.
        let _ = timeout(BRIEF, self.request("resources/subscribe", &json!({ "uri": uri }))).await;
    }

    async fn listen(&self, key: Option<String>, filter: Value) {
        let Ok(filter) = serde_json::from_value::<SubscriptionFilter>(filter) else { return };
        let subscription = timeout(BRIEF, self.service.listen(filter)).await;
        self.subscriptions.lock().insert(key, subscription.ok().and_then(Result::ok));
    }

    /// Fails the requests that are under way, and ends the session.
    pub fn close(&self) {
        self.inbound.closed.cancel();
        self.service.cancellation_token().cancel();
    }
}

impl Pending {
    /// This may be dropped and called again.
    pub async fn result(&mut self) -> Result<Value, Cause> {
        let received = (&mut self.0.as_mut().ok_or(Cause::Ended)?.rx).await;
        self.0 = None;
        serde_json::to_value(received.map_err(|_| Cause::Ended)??).map_err(Cause::unusable)
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let Some(request) = self.0.take() {
            tokio::spawn(timeout(BRIEF, request.cancel(Some("The call is cancelled.".into()))));
        }
    }
}

impl From<ServiceError> for Cause {
    fn from(error: ServiceError) -> Self {
        match error {
            _ if error.is_authorization_required() || error.auth_challenge().is_some() => {
                Self::Unauthorized
            }
            ServiceError::McpError(error) => Self::Rejected(error.message.into()),
            ServiceError::TransportClosed | ServiceError::Cancelled { .. } => Self::Ended,
            ServiceError::TransportSend(error) if error.error.is::<std::io::Error>() => Self::Ended,
            ServiceError::TransportSend(error) => Self::Unreachable(root_cause(&error)),
            other => Self::unusable(other),
        }
    }
}

impl From<ClientInitializeError> for Cause {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            _ if error.is_authorization_required() || error.auth_challenge().is_some() => {
                Self::Unauthorized
            }
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            ClientInitializeError::ConnectionClosed(_) => Self::EndedAtStart,
            ClientInitializeError::TransportError { error, .. } => {
                match error.error.is::<std::io::Error>() {
                    true => Self::EndedAtStart,
                    false => Self::Unreachable(root_cause(&error)),
                }
            }
            other => Self::unusable(other),
        }
    }
}
