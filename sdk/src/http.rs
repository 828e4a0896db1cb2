//! Outgoing requests, for a plugin that declares `needs(http = ["api.example.com"])`.
//!
//! The host attaches the user's credential and follows redirects. This module is only a short way
//! to `wasi:http`; any other client of that works too.
//!
//! ```no_run
//! # fn main() -> toolbay_sdk::Result<()> {
//! let found: serde_json::Value = toolbay_sdk::http::Request::get("https://api.example.com/search")
//!     .query("text", "open & mine")
//!     .send()?
//!     .json()?;
//! # Ok(()) }
//! ```

use std::io::{Read, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

use crate::{Error, Result};

/// A request that is being put together.
#[derive(Debug, Clone)]
#[must_use = "it does nothing until it is sent"]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, Vec<u8>)>,
    body: Vec<u8>,
}

/// A whole answer, whatever its status.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
}

/// Text as one part of a path or query, whatever characters it has.
pub fn escape(text: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, ESCAPED).to_string()
}

impl Request {
    /// A request with any method.
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        Self {
            method: method.to_uppercase(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
        }
    }

    /// A GET.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    /// A POST.
    pub fn post(url: impl Into<String>) -> Self {
        Self::new("POST", url)
    }

    /// Adds a parameter, escaped, to the query.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        let separator = if self.url.contains('?') { '&' } else { '?' };
        self.url += &format!("{separator}{}={}", escape(name), escape(value));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Sets the body to a value's JSON.
    pub fn json(self, value: &impl Serialize) -> Result<Self> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(value)?))
    }

    /// Sends it, and waits for the whole answer.
    pub fn send(self) -> Result<Response> {
        let request = self.head()?;
        let body = request.body().expect("it is taken once");
        let answer = outgoing_handler::handle(request, None).map_err(describe)?;
        // If the host stops reading, its answer says why.
        let _ = body.write().expect("it is taken once").write_all(&self.body);
        let _ = OutgoingBody::finish(body, None);

        answer.subscribe().block();
        let response = answer
            .get()
            .and_then(std::result::Result::ok)
            .expect("it is ready")
            .map_err(describe)?;
        let headers = response.headers().entries().into_iter();
        let headers = headers
            .map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned()))
            .collect();
        let (incoming, mut body) = (response.consume().expect("it is taken once"), Vec::new());
        incoming.stream().expect("it is taken once").read_to_end(&mut body)?;
        Ok(Response { status: response.status(), headers, body })
    }

    fn head(&self) -> Result<OutgoingRequest> {
        let malformed = |()| {
            format!(
                "{} {} is not a valid request. Escape what goes into a URL.",
                self.method, self.url
            )
        };
        let (scheme, rest) = self.url.split_once("://").ok_or(()).map_err(malformed)?;
        let rest = rest.split_once('#').map_or(rest, |(rest, _)| rest);
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let headers = Fields::from_list(&self.headers)
            .map_err(|error| format!("A header cannot be sent: {error}."))?;
        let request = OutgoingRequest::new(headers);
        request
            .set_method(&Method::Other(self.method.clone()))
            .and(request.set_scheme(Some(&Scheme::Other(scheme.to_lowercase()))))
            .and(request.set_authority(Some(authority)))
            .and(
                request.set_path_with_query(Some(&format!(
                    "/{}",
                    path.strip_prefix('/').unwrap_or(path)
                ))),
            )
            .map_err(malformed)?;
        Ok(request)
    }
}

impl Response {
    /// The body as text. A status of 300 or above is an error, which quotes the start of the body.
    pub fn text(self) -> Result<String> {
        let text = String::from_utf8_lossy(&self.body).into_owned();
        if self.status >= 300 {
            return Err(format!("The server answered {}: {text:.500}", self.status).into());
        }
        Ok(text)
    }

    /// The same, parsed as JSON.
    pub fn json<T: DeserializeOwned>(self) -> Result<T> {
        Ok(serde_json::from_str(&self.text()?)
            .map_err(|error| format!("The server's answer is not what was expected: {error}."))?)
    }
}

fn describe(code: ErrorCode) -> Error {
    match code {
        ErrorCode::InternalError(Some(sentence)) => sentence.into(),
        // If the tool then fails, the host adds why.
        ErrorCode::HttpRequestDenied => "The request was refused.".into(),
        other => format!("The request failed: {other:?}.").into(),
    }
}
