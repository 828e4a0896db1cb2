//! Streamable HTTP. Each token has a service of its own, so no session can be taken over with another token.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Router};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::{Dispatcher, Window, threads_of};
use toolbay_os::{ThreadShare, blocking, canonical, own_variables};
use toolbay_policy::{Places, digest};

use super::service::Service;
use super::{HttpError, bearer, check_origin};
use crate::tokens::{Token, Tokens};

pub(crate) const PATH: &str = "/mcp";
/// How often revoked tokens are looked for, and so how long a stream or a call can outlive its token.
const REVOCATION_INTERVAL: Duration = Duration::from_secs(1);
/// The variables that an HTTP client's window inherits, because git needs them. The rest of the daemon's
/// environment belongs to the window that started it.
const INHERITED_VARIABLES: [&str; 3] = ["HOME", "LANG", "PATH"];

struct Endpoint {
    dispatcher: Arc<Dispatcher>,
    address: SocketAddr,
    tokens: Mutex<Tokens>,
    /// For looking tokens up, which anyone can ask for.
    threads: ThreadShare,
    /// By the token's hash.
    services: Mutex<HashMap<String, Arc<Service>>>,
    shutdown: CancellationToken,
    abort_calls: CancellationToken,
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
        threads: ThreadShare::of(&places.state),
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
        blocking(move || endpoint.drop_unused_services()).await;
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
    let token = endpoint.threads.clone().run(move || endpoint.find_token(&hash)).await;
    request.extensions_mut().insert(token.ok_or(HttpError::InvalidBearerToken)?);
    Ok(next.run(request).await)
}

/// Accepts [`PATH`] with any number of trailing slashes.
async fn serve_other_path(
    endpoint: State<Arc<Endpoint>>,
    token: Extension<Token>,
    request: Request,
) -> Result<Response, HttpError> {
    if request.uri().path().trim_end_matches('/') != PATH {
        return Err(HttpError::NotMcpPath { path: PATH });
    }
    serve(endpoint, token, request).await
}

async fn serve(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(token): Extension<Token>,
    request: Request,
) -> Result<Response, HttpError> {
    if let Some(folder) = token.workspace.clone() {
        // A folder that was replaced by a link counts as gone: the link leads to another folder.
        let check = move || match canonical(&folder) {
            Ok(real) if real == folder => Ok(()),
            _ => Err(HttpError::WorkspaceGone(folder)),
        };
        threads_of(token.workspace.as_deref()).run_with_priority(check).await?;
    }
    endpoint.service(token).await.serve(request).await
}

impl Endpoint {
    /// Looks up a token by its hash. This blocks.
    fn find_token(&self, hash: &str) -> Option<Token> {
        self.tokens.lock().all().iter().find(|token| token.sha256 == hash).cloned()
    }

    /// Ends the services of revoked tokens, and lets go of the idle ones' workspaces. This blocks.
    fn drop_unused_services(&self) {
        let valid: Vec<String> =
            self.tokens.lock().all().iter().map(|token| token.sha256.clone()).collect();
        let is_unused = |hash: &String, service: &mut Arc<Service>| {
            !valid.contains(hash) || Arc::strong_count(service) == 1 && service.is_idle()
        };
        self.services
            .lock()
            .extract_if(is_unused)
            .for_each(|(_, service)| service.revoked.cancel());
    }

    async fn service(&self, token: Token) -> Arc<Service> {
        if let Some(service) = self.services.lock().get(&token.sha256) {
            return service.clone();
        }
        let environment = own_variables(&INHERITED_VARIABLES).collect();
        let workspace = self.dispatcher.gate().open_workspace(token.workspace).await;
        let window = Window::new(workspace, environment, Vec::new(), Vec::new());
        let (shutdown, revoked) = (self.shutdown.clone(), self.abort_calls.child_token());
        let service = Service::new(self.dispatcher.clone(), window, shutdown, revoked);
        self.services.lock().entry(token.sha256).or_insert(service.into()).clone()
    }
}
