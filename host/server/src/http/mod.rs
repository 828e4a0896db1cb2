//! Listening for HTTP, and what every request must pass before anything looks at it.

pub(crate) mod console;
pub(crate) mod mcp;

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::uri::Authority;
use http::{HeaderName, StatusCode, header};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

const MAX_CONNECTIONS: usize = 512;
/// For the head of a request, and so for an idle connection too.
const HEAD_DEADLINE: Duration = Duration::from_secs(30);
const BODY_DEADLINE: Duration = Duration::from_secs(120);
const MAX_HEAD_BYTES: usize = 64 << 10;

type Request = http::Request<Incoming>;
type Response = http::Response<BoxBody<Bytes, Infallible>>;

/// Answers requests until `ended`. Returns where it listens.
async fn listen<Answer: Future<Output = Response> + Send + 'static>(
    address: SocketAddr,
    ended: CancellationToken,
    answer: impl Fn(Request) -> Answer + Clone + Send + Sync + 'static,
) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind(address).await?;
    let (address, room) = (listener.local_addr()?, Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    tokio::spawn(ended.run_until_cancelled_owned(async move {
        while let Ok(place) = room.clone().acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let answer = answer.clone();
            tokio::spawn(async move {
                let service = service_fn(|request| {
                    let answering = answer(request);
                    async { Ok::<_, Infallible>(answering.await) }
                });
                let mut server = http1::Builder::new();
                server
                    .timer(TokioTimer::new())
                    .header_read_timeout(HEAD_DEADLINE)
                    .max_buf_size(MAX_HEAD_BYTES);
                let _ = server.serve_connection(TokioIo::new(stream), service).await;
                drop(place);
            });
        }
    }));
    Ok(address)
}

fn header_of(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

/// Keeps out web pages: one of another origin says so, and one that has rebound its name to this machine has that name as its `Host`.
fn check_origin(request: &Request, other_hosts: &[String]) -> Result<(), (StatusCode, String)> {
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
        return Err((StatusCode::FORBIDDEN, "This server does not go by that name. Use localhost, or add the name to http_hosts under [daemon].".into()));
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
        return Err((StatusCode::FORBIDDEN, "Requests from another origin are refused.".into()));
    }
    Ok(())
}

async fn whole_body(body: Incoming, most: usize) -> Result<Bytes, (StatusCode, String)> {
    match tokio::time::timeout(BODY_DEADLINE, Limited::new(body, most).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(_)) => Err((
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("The body is cut short, or larger than {} MiB.", most >> 20),
        )),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive.".into())),
    }
}

fn bearer(request: &Request) -> Option<&str> {
    let (scheme, token) = header_of(request, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn response(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()).boxed());
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(content_type));
    response
}

fn refusal((status, why): (StatusCode, String)) -> Response {
    let mut response = response(status, "text/plain; charset=utf-8", why + "\n");
    if status == StatusCode::UNAUTHORIZED {
        response
            .headers_mut()
            .insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
    }
    response
}
