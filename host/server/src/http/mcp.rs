//! Streamable HTTP. Each token has a service of its own, so no session can be taken over with another token.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use http::StatusCode;
use http_body_util::Full;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;
use toolbay_policy::{Places, digest};
use toolbay_workspace::tokens::{Token, Tokens};
use toolbay_workspace::{Host, Window};

use super::{Request, Response, bearer, check_origin, refusal, whole_body};
use crate::mcp::{Handler, WorkspaceSource};
use crate::protocol::{MAX_LINE_BYTES, has_too_many_values, too_many_values};

pub(crate) const PATH: &str = "/mcp";
const MAX_SESSIONS: usize = 200;
/// How long a stream or a call outlives its token.
const REVOCATION_INTERVAL: Duration = Duration::from_secs(1);
/// All that an HTTP client's window has of the daemon's environment, which is some other window's. Git needs these.
const INHERITED_VARIABLES: [&str; 3] = ["HOME", "LANG", "PATH"];

struct Endpoint {
    host: Arc<Host>,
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

pub(crate) async fn start(
    address: SocketAddr,
    host: &Arc<Host>,
    places: &Places,
    shutdown: &CancellationToken,
    abort_calls: &CancellationToken,
) -> io::Result<SocketAddr> {
    let endpoint = Arc::new(Endpoint {
        host: host.clone(),
        address,
        tokens: Mutex::new(Tokens::of(places)),
        services: Mutex::default(),
        shutdown: shutdown.clone(),
        abort_calls: abort_calls.clone(),
    });
    tokio::spawn(end_revoked_sessions(Arc::downgrade(&endpoint)));
    let answer = move |request| {
        let endpoint = endpoint.clone();
        async move { endpoint.answer(request).await.unwrap_or_else(refusal) }
    };
    let address = super::listen(address, shutdown.clone(), answer).await?;
    tracing::info!("MCP is served at http://{address}{PATH}");
    Ok(address)
}

async fn end_revoked_sessions(endpoint: Weak<Endpoint>) {
    while let Some(endpoint) = endpoint.upgrade() {
        let valid: Vec<String> =
            endpoint.tokens.lock().all().iter().map(|token| token.sha256.clone()).collect();
        endpoint
            .services
            .lock()
            .extract_if(|hash, _| !valid.contains(hash))
            .for_each(|(_, service)| service.revoked.cancel());
        drop(endpoint);
        tokio::time::sleep(REVOCATION_INTERVAL).await;
    }
}

impl Endpoint {
    async fn answer(&self, request: Request) -> Result<Response, (StatusCode, String)> {
        let mut hosts = self.host.policy().await.daemon().http_hosts.clone();
        hosts.extend(
            Some(self.address.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| ip.to_string()),
        );
        check_origin(&request, &hosts)?;
        let hash = bearer(&request).map(digest);
        let token = self
            .tokens
            .lock()
            .all()
            .iter()
            .find(|token| Some(&token.sha256) == hash.as_ref())
            .cloned();
        let token = token.ok_or((
            StatusCode::UNAUTHORIZED,
            "The bearer token is missing, wrong or revoked. `toolbay token create` makes one."
                .into(),
        ))?;
        if request.uri().path().trim_end_matches('/') != PATH {
            return Err((StatusCode::NOT_FOUND, format!("MCP is served at {PATH}.")));
        }
        // A link under the old name would lead to another folder.
        if let Some(folder) = token
            .workspace
            .as_ref()
            .filter(|folder| folder.canonicalize().ok().as_ref() != Some(folder))
        {
            return Err((
                StatusCode::GONE,
                format!("This token's workspace, {}, is gone. Make a new token.", folder.display()),
            ));
        }
        let service = self.service(token).await;
        let may_start_session = !request.headers().contains_key("mcp-session-id")
            && request.headers().get("mcp-method").is_none_or(|method| method == "initialize");
        if may_start_session && service.sessions.sessions.read().await.len() >= MAX_SESSIONS {
            return Err((
                StatusCode::TOO_MANY_REQUESTS,
                format!(
                    "A token has at most {MAX_SESSIONS} sessions. End one, or wait five minutes for the idle ones to end."
                ),
            ));
        }
        let ends_session = request.method() == http::Method::DELETE;
        let (head, body) = request.into_parts();
        let body = whole_body(body, MAX_LINE_BYTES).await?;
        if has_too_many_values(&body) {
            return Err((StatusCode::PAYLOAD_TOO_LARGE, too_many_values()));
        }
        let mut response =
            service.mcp.handle(http::Request::from_parts(head, Full::new(body))).await;
        // The official Python client takes rmcp's 202 for a failure.
        if ends_session && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::OK;
        }
        Ok(response)
    }

    async fn service(&self, token: Token) -> Arc<Service> {
        if let Some(service) = self.services.lock().get(&token.sha256) {
            return service.clone();
        }
        let environment = std::env::vars_os()
            .filter(|(name, _)| INHERITED_VARIABLES.iter().any(|passed| name == passed))
            .collect();
        let window = Arc::new(Window::new(
            self.host.open(token.workspace).await,
            environment,
            Vec::new(),
            Vec::new(),
        ));
        let (host, shutdown, revoked) =
            (self.host.clone(), self.shutdown.clone(), self.abort_calls.child_token());
        let abort_calls = revoked.clone();
        let handler = move || {
            Ok(Handler::new(
                host.clone(),
                WorkspaceSource::Bound(window.clone()),
                &shutdown,
                abort_calls.clone(),
            ))
        };
        // `check_origin` has done this, with the names of the moment.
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
