//! Streamable HTTP. Each token has a service of its own, so no session can be taken over with another token.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Router};
use http::StatusCode;
use http_body_util::Full;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::{Dispatcher, Window};
use toolbay_policy::{Places, digest};

use super::{HttpError, bearer, check_origin, read_body};
use crate::blocking;
use crate::mcp::{Handler, WorkspaceSource};
use crate::protocol::{MAX_LINE_BYTES, has_too_many_values};
use crate::tokens::{Token, Tokens};

pub(crate) const PATH: &str = "/mcp";
const MAX_SESSIONS: usize = 200;
/// How often revoked tokens are looked for, and so how long a stream or a call can outlive its token.
const REVOCATION_INTERVAL: Duration = Duration::from_secs(1);
/// The variables that an HTTP client's window inherits, because git needs them. The rest of the daemon's
/// environment belongs to the window that started it.
const INHERITED_VARIABLES: [&str; 3] = ["HOME", "LANG", "PATH"];

struct Endpoint {
    dispatcher: Arc<Dispatcher>,
    address: SocketAddr,
    tokens: Mutex<Tokens>,
    /// By the token's hash.
    services: Mutex<HashMap<String, Arc<Service>>>,
    shutdown: CancellationToken,
    abort_calls: CancellationToken,
}

struct Service {
    mcp: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    revoked: CancellationToken,
}

/// The valid token that a request came with.
#[derive(Clone)]
struct Caller {
    token: Token,
    is_workspace_gone: bool,
}

pub(crate) async fn start(
    address: SocketAddr,
    dispatcher: &Arc<Dispatcher>,
    places: &Places,
    shutdown: &CancellationToken,
    abort_calls: &CancellationToken,
) -> io::Result<SocketAddr> {
    let endpoint = Arc::new(Endpoint {
        dispatcher: dispatcher.clone(),
        address,
        tokens: Mutex::new(Tokens::of(places)),
        services: Mutex::default(),
        shutdown: shutdown.clone(),
        abort_calls: abort_calls.clone(),
    });
    tokio::spawn(end_revoked_sessions(Arc::downgrade(&endpoint)));
    let router = Router::new()
        .route(PATH, any(serve))
        .fallback(serve_other_path)
        .layer(middleware::from_fn_with_state(endpoint.clone(), authenticate))
        .with_state(endpoint);
    let address = super::listen(address, shutdown.clone(), router).await?;
    tracing::info!("MCP is served at http://{address}{PATH}");
    Ok(address)
}

async fn end_revoked_sessions(endpoint: Weak<Endpoint>) {
    while let Some(endpoint) = endpoint.upgrade() {
        blocking(move || endpoint.cancel_revoked_services()).await;
        tokio::time::sleep(REVOCATION_INTERVAL).await;
    }
}

/// Checks `Host`, `Origin` and the token of every request, whatever its path.
async fn authenticate(
    State(endpoint): State<Arc<Endpoint>>,
    mut request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let mut hosts = endpoint.dispatcher.config().await.daemon().http_hosts.clone();
    hosts.extend(
        Some(endpoint.address.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| ip.to_string()),
    );
    check_origin(&request, &hosts)?;
    let hash = bearer(&request).map(digest).ok_or(HttpError::InvalidBearerToken)?;
    let caller = blocking(move || endpoint.find_caller(&hash)).await;
    request.extensions_mut().insert(caller.ok_or(HttpError::InvalidBearerToken)?);
    Ok(next.run(request).await)
}

/// Accepts [`PATH`] with any number of trailing slashes.
async fn serve_other_path(
    endpoint: State<Arc<Endpoint>>,
    caller: Extension<Caller>,
    request: Request,
) -> Result<Response, HttpError> {
    if request.uri().path().trim_end_matches('/') != PATH {
        return Err(HttpError::NotMcpPath { path: PATH });
    }
    serve(endpoint, caller, request).await
}

async fn serve(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(Caller { token, is_workspace_gone }): Extension<Caller>,
    request: Request,
) -> Result<Response, HttpError> {
    if is_workspace_gone {
        return Err(HttpError::WorkspaceGone(token.workspace.unwrap_or_default()));
    }
    let service = endpoint.service(token).await;
    let may_start_session = !request.headers().contains_key("mcp-session-id")
        && request.headers().get("mcp-method").is_none_or(|method| method == "initialize");
    if may_start_session && service.sessions.sessions.read().await.len() >= MAX_SESSIONS {
        return Err(HttpError::TooManySessions { limit: MAX_SESSIONS });
    }
    let ends_session = request.method() == http::Method::DELETE;
    let (head, body) = request.into_parts();
    let body = read_body(body, MAX_LINE_BYTES).await?;
    if has_too_many_values(&body) {
        return Err(HttpError::TooManyValues);
    }
    let mut response = service.mcp.handle(http::Request::from_parts(head, Full::new(body))).await;
    // The official Python client takes rmcp's 202 for a failure.
    if ends_session && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::OK;
    }
    Ok(response.map(Body::new))
}

impl Endpoint {
    /// Looks up a token by its hash. This blocks.
    fn find_caller(&self, hash: &str) -> Option<Caller> {
        let token = self.tokens.lock().all().iter().find(|token| token.sha256 == hash).cloned()?;
        // A folder that was replaced by a link counts as gone: the link leads to another folder.
        let is_workspace_gone = token
            .workspace
            .as_ref()
            .is_some_and(|folder| folder.canonicalize().ok().as_ref() != Some(folder));
        Some(Caller { token, is_workspace_gone })
    }

    /// This blocks.
    fn cancel_revoked_services(&self) {
        let valid: Vec<String> =
            self.tokens.lock().all().iter().map(|token| token.sha256.clone()).collect();
        self.services
            .lock()
            .extract_if(|hash, _| !valid.contains(hash))
            .for_each(|(_, service)| service.revoked.cancel());
    }

    async fn service(&self, token: Token) -> Arc<Service> {
        if let Some(service) = self.services.lock().get(&token.sha256) {
            return service.clone();
        }
        let environment = std::env::vars_os()
            .filter(|(name, _)| INHERITED_VARIABLES.iter().any(|passed| name == passed))
            .collect();
        let window = Arc::new(Window::new(
            self.dispatcher.gate().open_workspace(token.workspace).await,
            environment,
            Vec::new(),
            Vec::new(),
        ));
        let (dispatcher, shutdown, revoked) =
            (self.dispatcher.clone(), self.shutdown.clone(), self.abort_calls.child_token());
        let abort_calls = revoked.clone();
        let handler = move || {
            Ok(Handler::new(
                dispatcher.clone(),
                WorkspaceSource::Bound(window.clone()),
                &shutdown,
                abort_calls.clone(),
            ))
        };
        // `authenticate` has checked `Host` against the current configuration.
        let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        let config = config
            .with_max_request_body_bytes(MAX_LINE_BYTES)
            .with_cancellation_token(revoked.clone());
        let sessions = Arc::new(LocalSessionManager::default());
        let service = Service {
            mcp: StreamableHttpService::new(handler, sessions.clone(), config),
            sessions,
            revoked,
        };
        self.services.lock().entry(token.sha256).or_insert(service.into()).clone()
    }
}
