//! Replies that stand in for the network while a plugin is tested.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

/// The reply to one request.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CannedReply {
    /// The whole URL, with its query.
    pub url: String,
    /// Default: GET.
    pub method: Option<String>,
    /// Default: 200.
    pub status: Option<u16>,
    /// The response headers.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Text as it is; anything else as JSON.
    #[serde(default)]
    pub body: Value,
}
