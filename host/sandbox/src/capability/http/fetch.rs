//! A whole request and its answer: the same traffic as `wasi:http`, in one call.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use wasmtime_wasi_http::{DEFAULT_FORBIDDEN_HEADERS, Error};

use crate::guest::Guest;

pub(crate) struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FetchError {
    #[error("There are no requests outside a tool call.")]
    NoCall,
    #[error("The request is malformed: {0}. Escape what goes into a URL.")]
    Malformed(#[from] http::Error),
    #[error("A request cannot set the header {0}.")]
    Header(http::HeaderName),
    /// A refusal or a failure that the exchange has put into words, because `wasi:http` carries
    /// only text.
    #[error("{0}")]
    Explained(String),
    #[error("The request failed: {0:?}.")]
    Other(Error),
}

impl Guest {
    pub(crate) async fn fetch(
        &mut self,
        Request { method, url, headers, body }: Request,
    ) -> Result<Response, FetchError> {
        let traffic = self.http.sender.traffic().ok_or(FetchError::NoCall)?;
        let builder = http::Request::builder().method(method.to_uppercase().as_str()).uri(url);
        let builder =
            headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        let request =
            builder.body(Full::new(Bytes::from(body)).map_err(Error::from).boxed_unsync())?;
        if let Some(name) =
            DEFAULT_FORBIDDEN_HEADERS.iter().find(|name| request.headers().contains_key(*name))
        {
            return Err(FetchError::Header(name.clone()));
        }
        let explain = |error| match error {
            Error::InternalError(Some(sentence)) => FetchError::Explained(sentence),
            other => traffic.refusal().map_or(FetchError::Other(other), FetchError::Explained),
        };
        let (head, body) = traffic.send(request, None).await.map_err(explain)?.into_parts();
        let headers = head.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
        });
        Ok(Response {
            status: head.status.as_u16(),
            headers: headers.collect(),
            body: body.collect().await.map_err(explain)?.to_bytes().into(),
        })
    }
}
