//! One request, through its redirects to a whole answer, within the limits of its call.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use toolbay_net::{Addresses, Secret, Unreachable, client_for, root_cause};
use toolbay_os::detect_wait;
use toolbay_policy::Rights;
use url::Url;
use wasmtime_wasi_http::{Error, WasiBody};

use super::canned;
use crate::Call;

/// Of one call, in both directions.
const MAX_BYTES: usize = 64 << 20;
/// Of one call, redirects included.
const MAX_REQUESTS: usize = 1000;
const MAX_REDIRECTS: usize = 5;
const AT_ONCE: usize = 8;

/// With these, some servers would take a granted method for another.
const METHOD_OVERRIDES: [&str; 3] =
    ["x-http-method", "x-http-method-override", "x-method-override"];

/// What the requests of one call share.
pub(super) struct Traffic {
    call: Arc<Call>,
    bytes: AtomicUsize,
    requests: AtomicUsize,
    slots: Semaphore,
    refusal: Mutex<Option<String>>,
}

/// A request with its whole body, which a redirect may need again.
struct Outgoing {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Bytes,
}

impl Traffic {
    pub fn new(call: Arc<Call>) -> Arc<Self> {
        Arc::new(Self {
            call,
            bytes: AtomicUsize::new(0),
            requests: AtomicUsize::new(0),
            slots: Semaphore::new(AT_ONCE),
            refusal: Mutex::default(),
        })
    }

    pub fn refusal(&self) -> Option<String> {
        self.refusal.lock().clone()
    }

    fn refuse(&self, why: &str) -> Error {
        *self.refusal.lock() = Some(format!("Denied: {why}"));
        Error::HttpRequestDenied
    }

    /// The call's deadline bounds it, and the guest may be less patient.
    pub async fn send(
        &self,
        request: Request<WasiBody>,
        timeout: Option<Duration>,
    ) -> Result<Response<WasiBody>, Error> {
        *self.refusal.lock() = None;
        let (mut parts, body) = request.into_parts();
        if let Some(name) = METHOD_OVERRIDES.iter().find(|name| parts.headers.contains_key(**name))
        {
            return Err(self.refuse(&format!("a request cannot set the header {name}.")));
        }
        parts.headers.remove(header::CONTENT_LENGTH);
        let url = parts.uri.to_string().parse().map_err(|_| Error::HttpRequestUriInvalid)?;
        let request = Outgoing {
            method: parts.method,
            url,
            headers: parts.headers,
            body: self.collect(body).await?,
        };

        let (_slot, has_waited) = detect_wait(self.slots.acquire()).await;
        if has_waited {
            self.call.authority.renew().await;
        }
        let answer = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), self.follow(request));
        let response = answer.await.map_err(|_| Error::HttpResponseTimeout)??;
        Ok(response.map(|body| Full::new(body).map_err(Error::from).boxed_unsync()))
    }

    async fn follow(&self, mut request: Outgoing) -> Result<Response<Bytes>, Error> {
        // An answer may repeat the secret even after a redirect, as when a URL carries it.
        let mut secret = None;
        for hop in 0..=MAX_REDIRECTS {
            let place = &request.url[url::Position::BeforeHost..url::Position::AfterPort];
            let refuse = |why: &str| match hop {
                0 => self.refuse(why),
                _ => self.refuse(&format!("the request was redirected, and {why}")),
            };
            if self.requests.fetch_add(1, Ordering::Relaxed) >= MAX_REQUESTS {
                return Err(self.refuse(&format!("a call sends at most {MAX_REQUESTS} requests.")));
            }
            let decide = |rights: Arc<Rights>| {
                let decision = rights.http().decide(request.method.as_str(), &request.url);
                decision.map_err(|why| refuse(&why.to_string()))
            };
            let approved = decide(self.call.rights())?;
            if let Some(canned) = &self.call.canned {
                return canned::reply(canned, &request.method, &request.url)
                    .map_err(|why| Error::InternalError(Some(why.to_string())));
            }
            let failed = |cause: String| {
                Error::InternalError(Some(format!("{place} cannot be reached: {cause}.")))
            };
            let addresses =
                if approved.must_be_public { Addresses::PublicOnly } else { Addresses::Any };
            let client = match client_for(&request.url, addresses, &self.call.environment).await {
                Ok(client) => client,

                Err(Unreachable::NotPublic) => {
                    return Err(refuse(&format!(
                        "{place} is on this machine or a private network, which a wildcard does \
                         not grant. The user can grant it by name."
                    )));
                }
                Err(cause) => return Err(failed(cause.to_string())),
            };

            let mut headers = request.headers.clone();
            if let Some(credential) = approved.credential.clone().filter(|_| hop == 0) {
                let read = Secret::read(&credential, &self.call.environment).await;
                // The keychain may have waited for the user.
                if decide(self.call.authority.renew().await)? != approved {
                    return Err(refuse("its grant changed while the request waited. Try again."));
                }
                secret
                    .insert(read.map_err(|why| Error::InternalError(Some(why.to_string())))?)
                    .attach(&mut headers);
            }
            if secret.is_some() {
                Secret::keep_answer_plain(&mut headers);
            }
            let sent = client
                .request(request.method.clone(), request.url.clone())
                .headers(headers)
                .body(request.body.clone())
                .send();
            let response = sent.await.map_err(|error| failed(root_cause(&error.without_url())))?;
            let (mut parts, body) = Response::from(response).into_parts();

            if let Some(next) = request.redirected(parts.status, &parts.headers) {
                request = next;
                continue;
            }
            let body = self
                .collect(body.map_err(|error| failed(root_cause(&error.without_url()))))
                .await?;
            let body = match &secret {
                Some(secret) => secret.conceal(&mut parts.headers, body),
                None => body,
            };
            return Ok(Response::from_parts(parts, body));
        }
        Err(self.refuse(&format!("the request was redirected more than {MAX_REDIRECTS} times.")))
    }

    async fn collect(
        &self,
        mut body: impl BodyExt<Data = Bytes, Error = Error> + Unpin,
    ) -> Result<Bytes, Error> {
        let mut whole = Vec::new();
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame?.into_data() else { continue };
            if self.bytes.fetch_add(data.len(), Ordering::Relaxed) + data.len() > MAX_BYTES {
                return Err(self.refuse(&format!(
                    "a call sends and receives at most {} MiB. Ask for less.",
                    MAX_BYTES >> 20
                )));
            }
            whole.extend_from_slice(&data);
        }
        Ok(whole.into())
    }
}

impl Outgoing {
    /// The request that an answer asks for instead, by the rules of the Fetch standard.
    fn redirected(&self, status: StatusCode, answered: &HeaderMap) -> Option<Self> {
        let becomes_get = match status.as_u16() {
            301 | 302 => self.method == Method::POST,
            303 => self.method != Method::HEAD,
            307 | 308 => false,
            _ => return None,
        };
        let url = self.url.join(answered.get(header::LOCATION)?.to_str().ok()?).ok()?;
        let mut headers = self.headers.clone();
        if url.origin() != self.url.origin() {
            headers.remove(header::AUTHORIZATION);
            headers.remove(header::COOKIE);
        }
        if becomes_get {
            headers.remove(header::CONTENT_TYPE);
            return Some(Self { method: Method::GET, url, headers, body: Bytes::new() });
        }
        Some(Self { method: self.method.clone(), url, headers, body: self.body.clone() })
    }
}
