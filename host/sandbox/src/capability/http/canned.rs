//! Replies that stand in for the network while a plugin is tested.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{Method, Response};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

/// The reply to one request.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CannedReply {
    /// The whole URL, with its query.
    pub url: String,
    method: Option<String>,
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Text as it is; anything else as JSON.
    #[serde(default)]
    body: Value,
}

pub(super) fn reply(
    canned: &[CannedReply],
    method: &Method,
    url: &Url,
) -> Result<Response<Bytes>, String> {
    let fits = |reply: &&CannedReply| {
        Url::parse(&reply.url).as_ref() == Ok(url)
            && reply.method.as_deref().unwrap_or("GET").eq_ignore_ascii_case(method.as_str())
    };
    let reply = canned.iter().find(fits).ok_or_else(|| {
        format!("The case has no reply to {method} {url}. Add one under [[case.http]].")
    })?;
    let body = match &reply.body {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let builder = Response::builder().status(reply.status.unwrap_or(200));
    let builder =
        reply.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
    builder.body(body.into()).map_err(|error| format!("The case's reply is malformed: {error}."))
}
