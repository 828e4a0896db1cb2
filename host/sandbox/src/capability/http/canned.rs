//! Answering a request from the replies of a plugin's test.

use bytes::Bytes;
use http::{Method, Response};
use serde_json::Value;
use toolbay_types::CannedReply;
use url::Url;

#[derive(Debug, thiserror::Error)]
pub(super) enum CannedError {
    #[error("The case has no reply to {0} {1}. Add one under [[case.http]].")]
    Missing(Method, String),
    #[error("The case's reply is malformed: {0}.")]
    Malformed(#[from] http::Error),
}

pub(super) fn reply(
    canned: &[CannedReply],
    method: &Method,
    url: &Url,
) -> Result<Response<Bytes>, CannedError> {
    let fits = |reply: &&CannedReply| {
        Url::parse(&reply.url).as_ref() == Ok(url)
            && reply.method.as_deref().unwrap_or("GET").eq_ignore_ascii_case(method.as_str())
    };
    let reply = canned
        .iter()
        .find(fits)
        .ok_or_else(|| CannedError::Missing(method.clone(), url.to_string()))?;
    let body = match &reply.body {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let builder = Response::builder().status(reply.status.unwrap_or(200));
    let builder =
        reply.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
    Ok(builder.body(body.into())?)
}
