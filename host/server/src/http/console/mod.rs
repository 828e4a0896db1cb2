//! The console: one page, and the few requests that it makes. All of it is on loopback, behind a token.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use http::{HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;
use toolbay_policy::{Places, digest};
use toolbay_workspace::{Host, audit, tokens};
use url::form_urlencoded;

use super::{Request, Response, bearer, check_origin, refusal, response, whole_body};

const MAX_BODY_BYTES: usize = 1 << 20;
/// About 1,500 records.
const ACTIVITY_BYTES: u64 = 512 << 10;
/// What the page calls. Each meets the gate, under its workspace's persona.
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

type Refusal = (StatusCode, String);

pub(crate) struct Console {
    address: SocketAddr,
    state: Arc<State>,
}

struct State {
    host: Arc<Host>,
    places: Places,
    /// It lasts as long as the daemon.
    token: String,
    last_used: Mutex<Instant>,
}

#[derive(Deserialize)]
struct Switch {
    persona: String,
    module: String,
    on: bool,
}

#[derive(Deserialize)]
struct Call {
    workspace: String,
    tool: String,
    arguments: Map<String, Value>,
}

impl Console {
    pub async fn start(
        host: &Arc<Host>,
        places: &Places,
        shutdown: &CancellationToken,
    ) -> io::Result<Self> {
        let state = Arc::new(State {
            host: host.clone(),
            places: places.clone(),
            token: tokens::new_secret(),
            last_used: Mutex::new(Instant::now()),
        });
        let shared = state.clone();
        let answer = move |request| {
            let state = shared.clone();
            async move { guarded(state.answer(request).await.unwrap_or_else(refusal)) }
        };
        Ok(Self {
            address: super::listen((Ipv4Addr::LOCALHOST, 0).into(), shutdown.clone(), answer)
                .await?,
            state,
        })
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

impl State {
    async fn answer(&self, request: Request) -> Result<Response, Refusal> {
        check_origin(&request, &[])?;
        let route = (request.method().clone(), request.uri().path().to_owned());
        // Only the page itself, which a browser asks for, has the token in its URL.
        let query = form_urlencoded::parse(
            request.uri().query().filter(|_| route.1 == "/").unwrap_or_default().as_bytes(),
        );
        let in_query = query.into_owned().find(|(name, _)| name == "token").map(|(_, token)| token);
        // Comparing hashes takes the same time however much of a guess is right.
        if bearer(&request).or(in_query.as_deref()).map(digest) != Some(digest(&self.token)) {
            return Err((StatusCode::UNAUTHORIZED, "The token is missing, or is that of an earlier daemon. Run `toolbay console` again.".into()));
        }
        *self.last_used.lock() = Instant::now();
        let answer = match (route.0, route.1.as_str()) {
            (Method::GET, "/") => return Ok(page()),
            (Method::GET, "/api/overview") => Ok(self.host.overview().await),
            (Method::GET, "/api/activity") => self.activity(),
            (Method::POST, "/api/switch") => {
                let Switch { persona, module, on } = body(request).await?;
                self.host.switch_module(persona, module, on).await.map(|()| json!({}))
            }
            (Method::POST, "/api/call") => self.call(body(request).await?).await,
            _ => return Err((StatusCode::NOT_FOUND, "There is no such page.".into())),
        };
        let answer = answer.map_err(|why| (StatusCode::UNPROCESSABLE_ENTITY, why))?;
        Ok(response(StatusCode::OK, "application/json", answer.to_string()))
    }

    fn activity(&self) -> Result<Value, String> {
        let records =
            tokio::task::block_in_place(|| audit::read_last(&self.places, ACTIVITY_BYTES));
        records
            .map(|records| json!(records))
            .map_err(|error| format!("The audit log cannot be read: {error}."))
    }

    async fn call(&self, Call { workspace, tool, arguments }: Call) -> Result<Value, String> {
        let window =
            self.host.window_beside(&workspace).ok_or("That workspace is no longer open.")?;
        if !TOOLS.contains(&tool.as_str()) {
            return Err("The console does not call that tool.".into());
        }
        match self
            .host
            .call(&window, &tool, arguments)
            .await
            .map_err(|unknown| unknown.to_string())?
            .into_parts()
        {
            (_, Some(structured)) => Ok(structured),
            (texts, None) => Err(texts.join("\n")),
        }
    }
}

async fn body<T: DeserializeOwned>(request: Request) -> Result<T, Refusal> {
    let bytes = whole_body(request.into_body(), MAX_BODY_BYTES).await?;
    serde_json::from_slice(&bytes)
        .map_err(|error| (StatusCode::BAD_REQUEST, format!("The request is malformed: {error}.")))
}

/// In one piece, so that nothing is served without the token. Only its own script and style may run.
fn page() -> Response {
    let nonce = tokens::new_secret();
    let script = concat!(
        include_str!("common.js"),
        include_str!("activity.js"),
        include_str!("documents.js"),
        include_str!("overview.js")
    );
    let html = include_str!("page.html")
        .replace("{nonce}", &nonce)
        .replace("/* style */", include_str!("style.css"))
        .replace("/* script */", script);
    let mut page = response(StatusCode::OK, "text/html; charset=utf-8", html);
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    );
    page.headers_mut().extend(
        HeaderValue::try_from(policy)
            .ok()
            .map(|policy| (http::header::CONTENT_SECURITY_POLICY, policy)),
    );
    page
}

fn guarded(mut response: Response) -> Response {
    for (name, value) in [
        ("cache-control", "no-store"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
