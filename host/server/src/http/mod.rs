//! Listening for HTTP, and the checks that the MCP endpoint and the console share.

mod connections;
pub(crate) mod console;
mod error;
pub(crate) mod mcp;
mod service;

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use bytes::Bytes;
use http::uri::Authority;
use http::{HeaderName, header};
use http_body_util::{BodyExt, Limited};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use self::connections::{Anonymous, Connection, Quota};
use self::error::HttpError;

/// How long a request's head may take to arrive. It also closes idle connections.
const HEAD_DEADLINE: Duration = Duration::from_secs(30);
const BODY_DEADLINE: Duration = Duration::from_secs(120);
const MAX_HEAD_BYTES: usize = 64 << 10;

/// Serves a router until `shutdown`, and returns the address that it listens on.
///
/// `axum::serve` is not used, because it cannot limit the connections or a request's head.
async fn listen(
    address: SocketAddr,
    shutdown: CancellationToken,
    router: Router,
) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind(address).await?;
    let (address, anonymous) = (listener.local_addr()?, Arc::new(Anonymous::default()));
    tokio::spawn(shutdown.run_until_cancelled_owned(async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    drop(tokio::spawn(serve(stream, anonymous.admit(), router.clone())))
                }
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    }));
    Ok(address)
}

async fn serve(stream: TcpStream, connection: Arc<Connection>, router: Router) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|mut request: http::Request<_>| {
        request.extensions_mut().insert(connection.clone());
        router.clone().call(request)
    });
    let mut server = http1::Builder::new();
    server.timer(TokioTimer::new()).header_read_timeout(HEAD_DEADLINE).max_buf_size(MAX_HEAD_BYTES);
    let served = server.serve_connection(TokioIo::new(stream), service);
    connection.evicted.run_until_cancelled(served).await;
}

/// Counts a request's connection against the token that the request has shown.
fn count_connection(request: &mut Request, quota: &Quota) -> Result<(), HttpError> {
    // Taken out, because a session keeps its first request's extensions.
    let connection = request.extensions_mut().remove::<Arc<Connection>>();
    connection.map_or(Ok(()), |connection| connection.count_against(quota))
}

fn header_of(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

/// Refuses requests from web pages. `Origin` reveals a cross-origin request, and `Host` reveals DNS rebinding.
fn check_origin(request: &Request, other_hosts: &[String]) -> Result<(), HttpError> {
    let authority = header_of(request, header::HOST).unwrap_or_default();
    let is_known = authority.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        let is_named = other_hosts
            .iter()
            .map(String::as_str)
            .chain(["localhost"])
            .any(|known| known.eq_ignore_ascii_case(host));
        is_named || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    });
    if !is_known {
        return Err(HttpError::UnknownHost);
    }
    let is_own = |origin: &str| {
        origin.split_once("://").is_some_and(|(_, origin)| origin.eq_ignore_ascii_case(authority))
    };
    if !request
        .headers()
        .get_all(header::ORIGIN)
        .iter()
        .all(|origin| origin.to_str().is_ok_and(is_own))
    {
        return Err(HttpError::ForeignOrigin);
    }
    Ok(())
}

async fn read_body(body: Body, limit: usize) -> Result<Bytes, HttpError> {
    match tokio::time::timeout(BODY_DEADLINE, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(_)) => Err(HttpError::BodyTooLarge { limit }),
        Err(_) => Err(HttpError::BodyTimeout),
    }
}

fn bearer(request: &Request) -> Option<&str> {
    let (scheme, token) = header_of(request, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
