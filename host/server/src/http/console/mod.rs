//! The console: one page, and the few requests that it makes. All of it is on loopback, behind a token.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, any};
use http::{HeaderMap, HeaderValue, header};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::{Dispatcher, audit};
use toolbay_policy::{Places, digest};
use toolbay_provider_gateway::Gateway;
use url::form_urlencoded;

use super::{HttpError, Quota, bearer, check_origin, count_connection, read_body};
use crate::{blocking, tokens};

const MAX_BODY_BYTES: usize = 1 << 20;
/// About 1,500 records.
const ACTIVITY_BYTES: u64 = 512 << 10;
/// How many refusals, and how many changes, the page gets.
const LOG_ROWS: usize = 100;
/// When the page gives a request up, in milliseconds since 1970.
const DEADLINE: &str = "toolbay-deadline";
/// Those of the tools that the page calls by itself, to stay current.
const POLLED: [&str; 2] = ["list_contexts", "list_workbooks"];
/// The tools that the page may call. Each call goes through the gate, under its workspace's persona.
const TOOLS: [&str; 10] = [
    "activate_context",
    "create_context",
    "deactivate_context",
    "delete_context",
    "list_contexts",
    "list_workbooks",
    "persona_load",
    "rag_search_content",
    "update_context",
    "workspace_search_semantic",
];

pub(crate) struct Console {
    address: SocketAddr,
    state: Arc<ConsoleState>,
}

struct ConsoleState {
    dispatcher: Arc<Dispatcher>,
    places: Places,
    /// Valid until the daemon stops.
    token: String,
    connections: Quota,
    last_used: Mutex<Instant>,
}

#[derive(Deserialize)]
struct Switch {
    persona: String,
    module: String,
    on: bool,
}

#[derive(Deserialize)]
struct Grant {
    persona: String,
    module: String,
    toml: String,
}

#[derive(Deserialize)]
struct Call {
    workspace: String,
    tool: String,
    arguments: Map<String, Value>,
}

impl Console {
    pub async fn start(
        dispatcher: &Arc<Dispatcher>,
        places: &Places,
        shutdown: &CancellationToken,
    ) -> io::Result<Self> {
        let state = Arc::new(ConsoleState {
            dispatcher: dispatcher.clone(),
            places: places.clone(),
            token: tokens::new_secret(),
            connections: Quota::default(),
            last_used: Mutex::new(Instant::now()),
        });
        let address = (Ipv4Addr::LOCALHOST, 0).into();
        let address = super::listen(address, shutdown.clone(), router(state.clone())).await?;
        Ok(Self { address, state })
    }

    pub fn url(&self, workspace: &str) -> String {
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("token", &self.state.token)
            .append_pair("workspace", workspace)
            .finish();
        format!("http://{}/?{query}", self.address)
    }

    pub fn last_used(&self) -> Instant {
        *self.state.last_used.lock()
    }
}

fn router(state: Arc<ConsoleState>) -> Router {
    Router::new()
        .route("/", no_methods().get(page))
        .route("/api/overview", no_methods().get(overview))
        .route("/api/activity", no_methods().get(activity))
        .route("/api/refusals", no_methods().get(refusals))
        .route("/api/changes", no_methods().get(changes))
        .route("/api/grant", no_methods().post(grant))
        .route("/api/switch", no_methods().post(switch))
        .route("/api/call", no_methods().post(call))
        .fallback(no_such_page)
        .layer(middleware::from_fn(check_deadline))
        .layer(middleware::from_fn_with_state(state.clone(), authenticate))
        .layer(middleware::map_response(add_security_headers))
        .with_state(state)
}

/// A route that answers 404 to every method that is not added to it, HEAD included.
fn no_methods() -> MethodRouter<Arc<ConsoleState>> {
    any(no_such_page).head(no_such_page)
}

async fn no_such_page() -> HttpError {
    HttpError::NoSuchPage
}

/// Checks `Host`, `Origin` and the token of every request, whatever its path.
async fn authenticate(
    State(state): State<Arc<ConsoleState>>,
    mut request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    check_origin(&request, &[])?;
    // Only the page itself, which a browser asks for, has the token in its URL.
    let query = request.uri().query().filter(|_| request.uri().path() == "/").unwrap_or_default();
    let in_query = form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .find(|(name, _)| name == "token")
        .map(|(_, token)| token);
    // Comparing hashes takes the same time however much of a guess is right.
    if bearer(&request).or(in_query.as_deref()).map(digest) != Some(digest(&state.token)) {
        return Err(HttpError::InvalidConsoleToken);
    }
    count_connection(&mut request, &state.connections)?;
    *state.last_used.lock() = Instant::now();
    Ok(next.run(request).await)
}

/// A daemon that was paused must not carry out what the page has since called unsaved.
async fn check_deadline(request: Request, next: Next) -> Result<Response, HttpError> {
    if deadline(request.headers()).is_some_and(|deadline| deadline < Timestamp::now()) {
        return Err(HttpError::Expired);
    }
    Ok(next.run(request).await)
}

fn deadline(headers: &HeaderMap) -> Option<Timestamp> {
    Timestamp::from_millisecond(headers.get(DEADLINE)?.to_str().ok()?.parse().ok()?).ok()
}

async fn overview(State(state): State<Arc<ConsoleState>>) -> Response {
    let mut overview = state.dispatcher.overview().await;
    if let Some(gateway) = state.dispatcher.provider::<Gateway>() {
        overview["servers"] = json!(gateway.reports(&*state.dispatcher.config().await));
    }
    overview["time"] = Timestamp::now().as_millisecond().into();
    json_response(&overview)
}

async fn activity(State(state): State<Arc<ConsoleState>>) -> Result<Response, HttpError> {
    let records = blocking(move || audit::read_last(&state.places, ACTIVITY_BYTES)).await;
    Ok(json_response(&json!(records.map_err(HttpError::AuditLog)?)))
}

async fn refusals(State(state): State<Arc<ConsoleState>>) -> Result<Response, HttpError> {
    let records = blocking(move || audit::read_refusals(&state.places, LOG_ROWS)).await;
    Ok(json_response(&json!(records.map_err(HttpError::AuditLog)?)))
}

async fn changes(State(state): State<Arc<ConsoleState>>) -> Result<Response, HttpError> {
    let changes = blocking(move || audit::read_last_changes(&state.places, LOG_ROWS)).await;
    let latest = changes.map_err(HttpError::AuditLog)?.into_iter().rev();
    let describe =
        |change: audit::Change| json!({ "time": change.time, "text": change.to_string() });
    Ok(json_response(&latest.map(describe).collect()))
}

async fn grant(
    State(state): State<Arc<ConsoleState>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, HttpError> {
    let Grant { persona, module, toml } = read_json(body).await?;
    state.dispatcher.grant_shortfall(persona, module, &toml, deadline(&headers)).await?;
    Ok(json_response(&json!({})))
}

async fn switch(
    State(state): State<Arc<ConsoleState>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, HttpError> {
    let Switch { persona, module, on } = read_json(body).await?;
    state.dispatcher.switch_module(persona, module, on, deadline(&headers)).await?;
    Ok(json_response(&json!({})))
}

async fn call(State(state): State<Arc<ConsoleState>>, body: Body) -> Result<Response, HttpError> {
    let Call { workspace, tool, arguments } = read_json(body).await?;
    let window = state.dispatcher.window_on(&workspace).await.ok_or(HttpError::WorkspaceClosed)?;
    if !TOOLS.contains(&tool.as_str()) {
        return Err(HttpError::NotConsoleTool);
    }
    let window = if POLLED.contains(&tool.as_str()) { window.for_polling() } else { window };
    match state.dispatcher.call(&window, &tool, arguments).await?.into_parts() {
        (_, Some(structured)) => Ok(json_response(&structured)),
        (texts, None) => Err(HttpError::ToolFailed(texts)),
    }
}

/// Unlike axum's `Json`, this has a deadline and accepts any content type.
async fn read_json<T: DeserializeOwned>(body: Body) -> Result<T, HttpError> {
    serde_json::from_slice(&read_body(body, MAX_BODY_BYTES).await?).map_err(HttpError::Malformed)
}

fn json_response(value: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}

/// The script and the style are inlined, so that nothing is served without the token. No others may run.
async fn page() -> Response {
    let nonce = tokens::new_secret();
    let script = concat!(
        include_str!("common.js"),
        include_str!("activity.js"),
        include_str!("search.js"),
        include_str!("contexts.js"),
        include_str!("workspaces.js"),
        include_str!("personas.js"),
        include_str!("refresh.js")
    );
    let html = include_str!("page.html")
        .replace("{nonce}", &nonce)
        .replace("/* style */", include_str!("style.css"))
        .replace("/* script */", script);
    let mut page = Html(html).into_response();
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    );
    page.headers_mut().extend(
        HeaderValue::try_from(policy).ok().map(|policy| (header::CONTENT_SECURITY_POLICY, policy)),
    );
    page
}

async fn add_security_headers(mut response: Response) -> Response {
    for (name, value) in [
        ("cache-control", "no-store"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
