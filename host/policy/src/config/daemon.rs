//! `[daemon]`.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU16;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

/// How the daemon runs.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DaemonSettings {
    /// How long it stays up with no client.
    pub idle_exit_seconds: u64,
    /// How long a call waits for the user to answer a question.
    pub answer_timeout_seconds: NonZeroU16,
    /// Where it serves MCP over HTTP. It is read when the daemon starts.
    pub http: Option<ListenAddress>,
    /// The names that HTTP clients may reach it by, besides those of loopback.
    pub http_hosts: Vec<String>,
}

impl Default for DaemonSettings {
    fn default() -> Self {
        Self {
            idle_exit_seconds: 600,
            answer_timeout_seconds: const { NonZeroU16::new(300).unwrap() },
            http: None,
            http_hosts: Vec::new(),
        }
    }
}

/// A port on loopback, or an IP address and a port.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ListenAddress(pub SocketAddr);

/// Text that is no [`ListenAddress`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no address to listen on; give a port, or one such as 127.0.0.1:7878")]
pub struct AddressError(String);

impl FromStr for ListenAddress {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let port = text.trim_start_matches("localhost").trim_start_matches(':').parse::<u16>();
        let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
        address.map(Self).map_err(|_| AddressError(text.into()))
    }
}

impl TryFrom<String> for ListenAddress {
    type Error = AddressError;

    fn try_from(text: String) -> Result<Self, AddressError> {
        text.parse()
    }
}
