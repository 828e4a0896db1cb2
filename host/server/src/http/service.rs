//! The MCP service of one token, and its limits. They go by what a request is, not by its headers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::response::Response;
use http::{Method, StatusCode};
use http_body_util::Full;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::{Dispatcher, Window};

use super::{HttpError, Quota, count_connection, read_body};
use crate::mcp::{Handler, SuspendedCalls, WorkspaceSource};
use crate::protocol::{MAX_LINE_BYTES, has_too_many_values, without_null_params};

const MAX_SESSIONS: usize = 200;
/// The bodies of the requests that are under way are counted in these units, at least one each.
const UNIT_BYTES: u64 = 32 << 10;
const MAX_UNITS: usize = 2048;
/// How long a request waits for earlier ones to make room.
const ROOM_DEADLINE: Duration = Duration::from_secs(30);
/// How long a token with no session and no request keeps its workspace open.
const KEPT_IDLE: Duration = Duration::from_secs(60);

pub(super) struct Service {
    mcp: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    suspended: Arc<SuspendedCalls>,
    /// Held from counting the sessions until a new one is among them.
    starting: tokio::sync::Mutex<()>,
    connections: Quota,
    room: Arc<Semaphore>,
    last_used: Mutex<Instant>,
    /// Ends its streams and calls.
    pub revoked: CancellationToken,
}

impl Service {
    pub fn new(
        dispatcher: Arc<Dispatcher>,
        window: Window,
        shutdown: CancellationToken,
        revoked: CancellationToken,
    ) -> Self {
        let (window, abort_calls) = (Arc::new(window), revoked.clone());
        let suspended = Arc::<SuspendedCalls>::default();
        let shared = suspended.clone();
        let handler = move || {
            let source = WorkspaceSource::Bound(window.clone(), shared.clone());
            Ok(Handler::new(dispatcher.clone(), source, &shutdown, abort_calls.clone()))
        };
        // `Host` has been checked against the current configuration.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(MAX_LINE_BYTES)
            .with_cancellation_token(revoked.clone());
        let sessions = Arc::new(LocalSessionManager::default());
        Self {
            mcp: StreamableHttpService::new(handler, sessions.clone(), config),
            sessions,
            suspended,
            starting: tokio::sync::Mutex::default(),
            connections: Quota::default(),
            room: Semaphore::new(MAX_UNITS).into(),
            last_used: Mutex::new(Instant::now()),
            revoked,
        }
    }

    pub async fn serve(&self, mut request: Request) -> Result<Response, HttpError> {
        *self.last_used.lock() = Instant::now();
        count_connection(&mut request, &self.connections)?;
        let (mut head, body) = request.into_parts();
        let mut room = self.reserve(body.size_hint().upper().unwrap_or(u64::MAX)).await?;
        let body = read_body(body, MAX_LINE_BYTES).await?;
        if has_too_many_values(&body) {
            return Err(HttpError::TooManyValues);
        }
        // rmcp keeps the head for as long as the request's handler runs, even without a connection.
        head.extensions.insert(Arc::new(room.split(units(body.len() as u64) as usize)));
        drop(room);

        let message = serde_json::from_slice::<Value>(&body).unwrap_or_default();
        let may_start_session = !message.is_object() || message["method"] == "initialize";
        let body = without_null_params(message).map_or(body, Bytes::from);

        let mut _starting = None;
        if head.method == Method::POST && may_start_session {
            _starting = Some(self.starting.lock().await);
            if self.sessions.sessions.read().await.len() >= MAX_SESSIONS {
                return Err(HttpError::TooManySessions { limit: MAX_SESSIONS });
            }
        }
        let ends_session = head.method == Method::DELETE;
        let mut response = self.mcp.handle(http::Request::from_parts(head, Full::new(body))).await;
        // The official Python client takes rmcp's 202 for a failure.
        if ends_session && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::OK;
        }
        Ok(response.map(Body::new))
    }

    /// Whether no client would notice if it were dropped.
    pub fn is_idle(&self) -> bool {
        self.last_used.lock().elapsed() > KEPT_IDLE
            && self.room.available_permits() == MAX_UNITS
            && self.suspended.is_empty()
            && self.sessions.sessions.try_read().is_ok_and(|sessions| sessions.is_empty())
    }

    async fn reserve(&self, bytes: u64) -> Result<OwnedSemaphorePermit, HttpError> {
        let room = self.room.clone().acquire_many_owned(units(bytes));
        let room = tokio::time::timeout(ROOM_DEADLINE, room).await;
        room.ok().and_then(Result::ok).ok_or(HttpError::TooManyRequests)
    }
}

fn units(bytes: u64) -> u32 {
    bytes.clamp(1, MAX_LINE_BYTES as u64).div_ceil(UNIT_BYTES) as u32
}
